"""Reads the GraphQL API of Magento 2.3.4 and later, which gives a hundred products to a call.

The first call finds the store view that the recognised page belongs to. Prices are that view's:
in its currency, with its sales, and with tax if it shows any. The search engine behind the API
returns no more than 10,000 results, so a larger catalogue is read in ranges of price. The API has
no barcodes, no brands and no backorders.
"""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode, urljoin

from shopsift.crawler.http.call import Call
from shopsift.crawler.shops.sources.platforms import answers
from shopsift.crawler.shops.sources.platforms.platform import Answer
from shopsift.errors import PageError
from shopsift.extract.apis.magento import id_of, offers
from shopsift.extract.apis.values import (
    as_count,
    as_name,
)
from shopsift.extract.html.document import Document
from shopsift.extract.variants.variant import as_dict, as_text, dicts_in

NAME = "Magento"
_PER_PAGE, _FEW_PER_PAGE, _WINDOW = 100, 20, 10_000
# The bounds of a range of prices are in hundredths.
_FIRST_BOUND, _MOST_RANGES = 2000, 300
_SIGNS = (b"text/x-magento-init", b"data-mage-init", b"/magento_theme/")
_BASE_URL = re.compile(r"""\bBASE_URL\s*=\s*["']([^"']+)["']""")
_LANGUAGE_FOLDER = re.compile(r"(?<=[^/]/)[a-z]{2}(?:[-_][a-z]{2})?/$", re.IGNORECASE)
_STORE = "{code locale base_link_url secure_base_link_url}"
_ARTICLE = (
    "id sku stock_status image{url} price_range{maximum_price{final_price{value}}"
    " minimum_price{final_price{value currency} regular_price{value}}}"
)
_PRODUCTS = (
    "{total_count page_info{total_pages} items{__typename name url_key url_suffix "
    + _ARTICLE
    + " short_description{html} description{html} categories{name}"
    " ...on CustomizableProductInterface{options{required}}"
    " ...on ConfigurableProduct{configurable_options{attribute_id attribute_code label position}"
    " variants{attributes{code label value_index} product{" + _ARTICLE + "}}}}}"
)


def recognise(document: Document, headers: Mapping[str, str]) -> list[Call]:
    if not any(map(document.mentions, _SIGNS)):
        return []
    named = as_name(answers.in_scripts(document, _BASE_URL))
    root = _folder(named, document.url) or answers.site_root(document.url)
    context = {
        "endpoint": _LANGUAGE_FOLDER.sub("", root) + "graphql",
        "root": root,
        "language": document.language,
        "is_post": True,
    }
    return [_call(f"{{storeConfig{_STORE} availableStores{_STORE}}}", context)]


def fallback(call: Call) -> Call | None:
    context = call.context
    if "page" not in context:
        # A firewall may refuse a POST, and version 2.3 has no list of store views.
        again = {**context, "is_post": False}
        return _call(f"{{storeConfig{_STORE}}}", again) if context["is_post"] else None
    # A shop may refuse a large page, or take too long over it.
    is_smaller = context["page"] == 1 and context["size"] > _FEW_PER_PAGE
    return _products_call({**context, "size": _FEW_PER_PAGE}) if is_smaller else None


def read(call: Call, data: Any, headers: Mapping[str, str]) -> Answer:
    context, result = call.context, as_dict(as_dict(data).get("data"))
    if "page" not in context:
        first = {"page": 1, "size": _PER_PAGE, "low": 0, "high": None, "ranges": 1}
        return Answer(calls=[_products_call({**context, **_store_view(result, context), **first})])
    products = as_dict(result.get("products"))
    if not isinstance(products.get("items"), list):
        raise PageError("not a list of Magento's products")
    items = dicts_in(products["items"])
    is_full = (as_count(products.get("total_count")) or 0) >= _WINDOW
    if is_full and context["page"] == 1 and (narrower := _narrower(context)):
        return Answer(calls=[narrower])
    pages = as_count(as_dict(products.get("page_info")).get("total_pages"))
    turn = answers.turn_page(
        context,
        map(id_of, items),
        has_more=None if pages is None else context["page"] < pages,
        last=_WINDOW // context["size"],
    )
    following = _products_call(turn.context) if turn.context else None
    # A range that stays full shows that the server may ignore ranges, so no other is tried.
    is_stuck = is_full or turn.is_cut_short
    if not (following or is_stuck) and context["high"]:
        following = _range_call(context, context["high"], None)
        is_stuck = not following
    return Answer(
        [each for item in items for each in offers(item, context)],
        [following] if following else [],
        # GraphQL gives null in place of a product that it has failed to load.
        is_stuck or len(items) < len(products["items"]),
    )


def _call(query: str, context: Mapping[str, Any]) -> Call:
    headers = {"Store": context["store"]} if context.get("store") else {}
    if not context["is_post"]:
        return Call(f"{context['endpoint']}?{urlencode({'query': query})}", None, headers, context)
    headers["Content-Type"] = "application/json"
    return Call(context["endpoint"], json.dumps({"query": query}), headers, context)


def _products_call(context: Mapping[str, Any]) -> Call:
    bounds = (("from", context["low"]), ("to", context["high"]))
    price = " ".join(f'{name}:"{bound / 100:.2f}"' for name, bound in bounds if bound)
    wanted = price and f"price:{{{price}}}"
    arguments = f"filter:{{{wanted}}} pageSize:{context['size']} currentPage:{context['page']}"
    return _call(f"{{products({arguments}){_PRODUCTS}}}", context)


def _narrower(context: Mapping[str, Any]) -> Call | None:
    """Return the call for the lower part of a range of prices, if the range can be divided."""
    low, high = context["low"], context["high"]
    middle = (low + high) // 2 if high else max(4 * low, _FIRST_BOUND)
    return _range_call(context, low, middle) if middle > low else None


def _range_call(context: Mapping[str, Any], low: int, high: int | None) -> Call | None:
    """Return a range's first call. Ranges share their bounds, so no price falls between two."""
    if context["ranges"] >= _MOST_RANGES:
        return None
    fresh = {"page": 1, "digest": None, "longest": 0, "ranges": context["ranges"] + 1}
    return _products_call({**context, **fresh, "low": low, "high": high})


def _store_view(result: dict[str, Any], context: Mapping[str, Any]) -> dict[str, Any]:
    """Return the code, the folder and the language of the view that best fits the known page."""
    views = []
    for store in [as_dict(result.get("storeConfig")), *dicts_in(result.get("availableStores"))]:
        bases = (store.get(name) for name in ("secure_base_link_url", "base_link_url"))
        root = next(filter(None, (_folder(each, context["root"]) for each in bases)), None)
        code, locale = as_text(store.get("code")), as_text(store.get("locale"))
        # A view on another host is another shop, with prices of its own.
        if root and re.fullmatch(r"\w+", code, re.ASCII):
            views.append({"store": code, "root": root, "language": locale.split("_")[0] or None})
    if not views:
        raise PageError("no store view of Magento's is on this host")
    return max(views, key=lambda view: [view[key] == context[key] for key in ("root", "language")])


def _folder(value: Any, page_url: str) -> str | None:
    url = answers.on_own_host(value, page_url)
    return url and urljoin(url, ".")
