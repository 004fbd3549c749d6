"""Naming the platform that a page is built with."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from shopsift.crawler.http.call import Call
from shopsift.crawler.shops.sources.platforms import PLATFORMS
from shopsift.extract.heuristics.vocabulary import pattern
from shopsift.extract.html.document import Document

# These are found in the addresses of a page's scripts and stylesheets, and in its `generator`. A
# page that only writes about a platform has none of them.
_TRACES = {
    "OpenCart": r"catalog/view/(?:theme|javascript|stylesheet)/",
    "PrestaShop": r"^prestashop|/modules/(?:ps_\w+|blockcart)/",
    "Magento": r"/skin/frontend/|/js/mage/|/static/(?:version\d+/)?frontend/",
    "ShopRoller": r"shoproller",
    "Shopware": r"^shopware|/bundles/storefront/|/js/storefront/",
    "BigCommerce": r"\.bigcommerce\.com/",
    "nopCommerce": r"^nopcommerce",
    "Salesforce Commerce": r"/on/demandware\.",
    "WooCommerce": r"^woocommerce|/plugins/woocommerce/",
    "Ecwid": r"app\.ecwid\.com/",
    "VirtueMart": r"/com_virtuemart/",
    "Voog": r"\.voog\.com/",
    "Wix": r"^wix\.com|static\.parastorage\.com/",
    "Squarespace": r"\.squarespace\.com/",
    "Bitrix": r"/bitrix/(?:js|cache|templates)/",
}
_PATTERNS = {name: re.compile(trace, re.MULTILINE) for name, trace in _TRACES.items()}
# Many sites that are built with these sell nothing.
_FOR_ANY_SITE = {"WooCommerce", "Ecwid", "VirtueMart", "Voog", "Wix", "Squarespace", "Bitrix"}
_NAMES = pattern(", ".join({*_TRACES, *(each.NAME for each in PLATFORMS)}).lower())


class Trace(NamedTuple):
    name: str
    # This asks for the start of the platform's public catalogue, if a plain GET can.
    call: Call | None = None

    @property
    def is_only_for_shops(self) -> bool:
        return self.name not in _FOR_ANY_SITE


def trace_of(document: Document, headers: Mapping[str, str]) -> Trace | None:
    for platform in PLATFORMS:
        if calls := platform.recognise(document, headers):
            return Trace(platform.NAME, calls[0] if calls[0].body is None else None)
    files = [each.get("src", "") for each in document.scripts]
    files += [e.get("href", "") for e in document.link_tags if e.get("rel") == "stylesheet"]
    text = "\n".join([document.meta.get("generator", ""), *files]).lower()
    return next((Trace(name) for name, trace in _PATTERNS.items() if trace.search(text)), None)


def platforms_named_in(text: str) -> set[str]:
    """Return the platforms that a text in lower case speaks of."""
    return set(_NAMES.findall(text))


def lists_products(trace: Trace, data: object, headers: Mapping[str, str]) -> bool:
    """Return whether the answer to a trace's call has a product. It may raise `PageError`."""
    assert trace.call
    platform = next(each for each in PLATFORMS if trace.name == each.NAME)
    answer = platform.read(trace.call, data, headers)
    # A product with variants is listed only by a further call.
    return bool(answer.listed or answer.calls)
