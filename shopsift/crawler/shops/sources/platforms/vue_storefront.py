"""Reads the catalogue search of Vue Storefront 1, which is a proxy for Elasticsearch.

Each call asks for the products after the last id that was seen, so the limit of 10,000 results
does not apply. The proxy adds tax and applies the dates of a sale. A shop that leaves this to the
browser gives no offers here. The proxy may be on a subdomain, which then serves the pictures too.
The name of the index is in the shop's script bundle, so it is guessed unless the page has it too.
"""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from babel.core import get_global

from shopsift.crawler.http.call import Call
from shopsift.crawler.shops.sources.platforms import answers
from shopsift.crawler.shops.sources.platforms.platform import Answer
from shopsift.errors import PageError
from shopsift.extract.apis import listed
from shopsift.extract.apis.listed import Listed
from shopsift.extract.apis.values import (
    as_count,
    as_currency,
    as_description,
    as_name,
    as_rounded,
    as_url,
)
from shopsift.extract.html.document import Document
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.values.locales import domain_country
from shopsift.extract.variants.controls import UNNAMED
from shopsift.extract.variants.variant import Variant, as_dict, as_text, dicts_in, stock, url_with
from shopsift.records import Offer

NAME = "Vue Storefront"
_PER_PAGE = 200
_DEFAULT_INDEX = "vue_storefront_catalog"
_INDEX = re.compile(r"\b(vue_storefront_catalog\w*)", re.ASCII)
_STORE_CODE = re.compile(r'\bstoreView"?:\{[^{}]*?\bstoreCode"?:"(\w+)"', re.ASCII)
_RESIZED = re.compile(r"(https?://[a-z0-9.-]+/)img/\d+/\d+/(?:resize|fit)/")
_CURRENCY = re.compile(r'\bcurrencyCode"?:"(\w+)"')
# These are Magento's codes for the products that have a page, as the storefront filters them.
_SHOWN = ({"terms": {"visibility": [2, 3, 4]}}, {"terms": {"status": [0, 1]}})
_DISABLED = 2
_SIMPLE_TYPES = ("simple", "virtual", "downloadable")
_BARCODES = ("product_main_ean", "ean", "gtin", "barcode")


def recognise(document: Document, headers: Mapping[str, str]) -> list[Call]:
    is_named = document.meta.get("generator", "").lower() == "vue storefront"
    # Later versions have the name too, but are built on Nuxt and have no such search.
    if not (is_named or document.mentions(b"/dist/vsf-")) or document.mentions(b"/_nuxt/"):
        return []
    code = answers.in_scripts(document, _STORE_CODE)
    segment = urlsplit(document.url).path.strip("/").partition("/")[0]
    folder = segment if segment and segment in (code, document.language) else None
    # The default theme says that it is in English, whatever it is in.
    suffix = code or folder or _country_language(document.host) or document.language
    named = answers.in_scripts(document, _INDEX)
    context = {
        "root": answers.site_root(document.url) + (f"{folder}/" if folder else ""),
        "proxy": _proxy(document),
        "index": named or "_".join(filter(None, [_DEFAULT_INDEX, suffix])),
        "currency": as_currency(answers.in_scripts(document, _CURRENCY)),
        "language": document.language,
        "after": 0,
        "page": 1,
    }
    return [_call(context)]


def fallback(call: Call) -> Call | None:
    context = call.context
    # The default index is not in the language of a folder.
    is_in_folder = context["root"] != answers.site_root(context["root"])
    if context["page"] > 1 or context["index"] == _DEFAULT_INDEX or is_in_folder:
        return None
    return _call({**context, "index": _DEFAULT_INDEX})


def read(call: Call, data: Any, headers: Mapping[str, str]) -> Answer:
    context, result = call.context, as_dict(as_dict(data).get("hits"))
    if not isinstance(result.get("hits"), list):
        raise PageError("not a result of Vue Storefront's search")
    items = [as_dict(hit.get("_source")) for hit in dicts_in(result["hits"])]
    found = [each for item in items for each in _offers(item, context)]
    # Elasticsearch answers with what it has when time runs out or a shard fails.
    is_partial = bool(data.get("timed_out") or as_dict(data.get("_shards")).get("failed"))
    # The total counts what comes after the last id. Elasticsearch 7 puts it into an object.
    total = as_count(as_dict(result.get("total")).get("value", result.get("total")))
    if len(items) >= total if total is not None else not items:
        return Answer(found, is_cut_short=is_partial)
    ids = [key for item in items if (key := as_count(item.get("id"))) is not None]
    is_in_order = bool(ids) and ids == sorted(ids) and ids[0] > context["after"]
    if not is_in_order or context["page"] >= answers.MOST_PAGES:
        return Answer(found, is_cut_short=True)
    following = _call({**context, "after": ids[-1], "page": context["page"] + 1})
    return Answer(found, [following], is_partial)


def _proxy(document: Document) -> str:
    """Return the root of the subdomain that resizes the shop's pictures, or else the shop's own."""
    pictures = document.root.xpath("//img/@src | //img/@data-src")
    roots = (match[1] for each in pictures if (match := _RESIZED.match(str(each))))
    suffix = f".{document.host.removeprefix('www.')}/"
    return next((each for each in roots if each.endswith(suffix)), answers.site_root(document.url))


def _country_language(host: str) -> str | None:
    likely = get_global("likely_subtags").get(f"und_{domain_country(host)}")
    return str(likely).partition("_")[0] if likely else None


def _call(context: Mapping[str, Any]) -> Call:
    wanted = [*_SHOWN, {"range": {"id": {"gt": context["after"]}}}]
    request = json.dumps({"query": {"bool": {"filter": wanted}}}, separators=(",", ":"))
    query = urlencode({"from": 0, "request": request, "size": _PER_PAGE, "sort": "id:asc"})
    path = f"api/catalog/{context['index']}/product/_search"
    return Call(f"{context['proxy']}{path}?{query}", context=context)


def _offers(item: dict[str, Any], context: Mapping[str, Any]) -> list[Listed]:
    root, path = context["root"], as_name(item.get("url_path") or item.get("url_key"))
    url = path and as_url(root + quote(path.lstrip("/"), safe="/%,+()"), root)
    # An option that must be filled in may add to the price.
    if not url or any(each.get("is_require") for each in dicts_in(item.get("custom_options"))):
        return []
    product = Offer(
        url=url,
        name=as_name(item.get("name")),
        brand=as_text(item.get("brand_label")) or None,
        description=as_description(item.get("description")),
        category=as_text(next(iter(dicts_in(item.get("category"))), {}).get("name")) or None,
        currency=context["currency"],
        image_url=_image(item, root),
        language=context["language"],
    )
    if item.get("type_id") == "configurable":
        group_id = read_code(as_text(item.get("sku"))) or as_text(item.get("id"))
        return listed.variants(product, group_id, _children(item, url))
    article = _article(item, {}, url) if item.get("type_id") in _SIMPLE_TYPES else None
    return listed.simple(product, as_text(item.get("id")), article) if article else []


def _children(item: dict[str, Any], url: str) -> dict[str, Variant]:
    """Return a product's variants, or none of them if one cannot be named or priced."""
    children = {}
    for child in dicts_in(item.get("configurable_children")):
        if as_count(child.get("status")) == _DISABLED:
            continue
        options = {
            as_text(option.get("label")) or UNNAMED: _choice(option, child)
            for option in dicts_in(item.get("configurable_options"))
        }
        sku = as_text(child.get("sku"))
        article = _article(child, options, url_with(url, {"childSku": sku}))
        if not (article and sku and options and all(options.values())):
            return {}
        children[as_text(child.get("id")) or sku] = article
    return children


def _choice(option: dict[str, Any], child: dict[str, Any]) -> str:
    chosen = as_text(child.get(as_text(option.get("attribute_code"))))
    values = (v for v in dicts_in(option.get("values")) if as_text(v.get("value_index")) == chosen)
    return as_text(next(values, {}).get("label"))


def _article(item: dict[str, Any], options: dict[str, str], url: str) -> Variant | None:
    """Return an article, or None if the index leaves in doubt what a visitor pays for it."""
    if "price_incl_tax" not in item and "priceInclTax" not in item:
        return None
    price = _amount(item, "price_incl_tax", "priceInclTax")
    # Themes differ on which they show when Magento's final price is below the proxy's own.
    if price and (final := as_rounded(item.get("final_price_incl_tax"))) and final < price:
        return None
    is_in_stock = as_dict(item.get("stock")).get("is_in_stock")
    return Variant(
        options,
        price=price,
        regular_price=_amount(item, "original_price_incl_tax", "originalPriceInclTax"),
        sku=read_code(as_text(item.get("sku"))),
        gtin=next(filter(None, (read_gtin(as_text(item.get(name))) for name in _BARCODES)), None),
        availability=stock(bool(is_in_stock)) if isinstance(is_in_stock, int) else None,
        url=url,
        image_url=_image(item, url),
    )


def _amount(item: dict[str, Any], name: str, old_name: str) -> Decimal | None:
    return as_rounded(item.get(name, item.get(old_name)))


def _image(item: dict[str, Any], base: str) -> str | None:
    path = as_text(item.get("image"))
    return as_url(f"/img/800/800/resize{path}", base) if path.startswith("/") else None
