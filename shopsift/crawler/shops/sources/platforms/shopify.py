"""Reads a Shopify shop's `/products.json`, which gives 250 products to a call.

It has neither barcodes nor a currency. Its prices are those of the market that the language folder
and the visitor's country select, as on the pages, so the currency is the recognised page's.
Shopify pages no list beyond 25,000 items.
"""

import re
from collections.abc import Mapping
from typing import Any

from shopsift.crawler.http.call import Call
from shopsift.crawler.shops.sources.platforms import answers
from shopsift.crawler.shops.sources.platforms.platform import Answer
from shopsift.errors import PageError
from shopsift.extract.apis.shopify import offers
from shopsift.extract.apis.values import as_currency
from shopsift.extract.html.document import Document
from shopsift.extract.variants.variant import (
    as_dict,
    dicts_in,
)

NAME = "Shopify"
_PER_PAGE, _WINDOW = 250, 25_000
# A storefront shows no more of one product's variants, though the product may have more.
_MOST_VARIANTS = 250
_LIST, _SECOND_LIST = "products.json", "collections/all/products.json"
_SHOP = re.compile(r"""\bShopify\.shop\s*=\s*["']([\w.-]+)""")
_FOLDER = re.compile(r"""\bShopify\.routes\.root\s*=\s*["']\\?/([\w-]+\\?/)["']""")
_CURRENCY = re.compile(r'\bShopify\.currency\s*=\s*\{[^{}]*?"active"\s*:\s*"(\w+)"')


def recognise(document: Document, headers: Mapping[str, str]) -> list[Call]:
    is_served = headers.get("powered-by", "").lower() == "shopify"
    # Other sites embed Shopify's buttons and pictures, but only its own pages name the shop so.
    if not (is_served or (document.mentions(b"shopify.shop") and _names_shop(document))):
        return []
    context = {
        "root": answers.site_root(document.url) + (answers.in_scripts(document, _FOLDER) or ""),
        "list": _LIST,
        "currency": as_currency(answers.in_scripts(document, _CURRENCY)),
        "language": document.language,
        "page": 1,
    }
    return [_call(context)]


def fallback(call: Call) -> Call | None:
    if call.context["list"] != _LIST or call.context["page"] > 1:
        return None
    return _call({**call.context, "list": _SECOND_LIST})


def read(call: Call, data: Any, headers: Mapping[str, str]) -> Answer:
    products = as_dict(data).get("products")
    items = dicts_in(products)
    if not isinstance(products, list) or (products and not any("handle" in e for e in items)):
        raise PageError("not a list of Shopify's products")
    # No total is given and a short page proves nothing, so only an empty page ends the list.
    ids = (each.get("id") for each in items)
    turn = answers.turn_page(call.context, ids, has_more=bool(items), last=_WINDOW // _PER_PAGE)
    lacks_variants = any(len(dicts_in(each.get("variants"))) >= _MOST_VARIANTS for each in items)
    return Answer(
        [each for item in items for each in offers(item, call.context)],
        [_call(turn.context)] if turn.context else [],
        turn.is_cut_short or lacks_variants,
    )


def _names_shop(document: Document) -> bool:
    return answers.in_scripts(document, _SHOP) is not None


def _call(context: Mapping[str, Any]) -> Call:
    url = f"{context['root']}{context['list']}?limit={_PER_PAGE}&page={context['page']}"
    return Call(url, context=context)
