"""Reads the category listings of PrestaShop 1.7 and later, which answer in JSON when asked to.

There is no list of all products, so the categories are those that the recognised page links to.
That misses a product that is only in other categories, or is hidden from listings, and so a
product's absence here does not show that it is gone. A product that is in several categories is
given once for each.

Prices follow the dates of a sale, and have tax if the shop shows them with it. A listing has no
stock and no barcodes. It gives only one combination of a product that has several, and it has the
price even of a product whose page hides that. So a product is left to its page if it has
combinations, or cannot be put into the cart.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from shopsift.crawler.http.call import Call
from shopsift.crawler.shops.sources.platforms import answers
from shopsift.crawler.shops.sources.platforms.platform import Answer
from shopsift.errors import PageError
from shopsift.extract.apis.prestashop import offers
from shopsift.extract.apis.values import (
    as_count,
    as_currency,
)
from shopsift.extract.html.document import Document
from shopsift.extract.variants.variant import (
    as_dict,
    as_text,
    dicts_in,
    json_values,
    parameters_of,
    url_with,
)

NAME = "PrestaShop"
_PER_PAGE, _MOST_CATEGORIES = 100, 1000
# Version 1.6 has neither this object nor listings in JSON.
_SETTINGS = re.compile(r"\bvar prestashop\s*=\s*(?=\{)")
_CATEGORY_PATH = re.compile(r"\d+-[^/.]+/?")
_MENU_ITEM = re.compile(r"category-\d+")
_ROUTING = ("controller", "id_category", "id_lang")


def recognise(document: Document, headers: Mapping[str, str]) -> list[Call]:
    if not document.mentions(b"var prestashop"):
        return []
    found = (v for each in document.scripts for v, _ in json_values(each.text or "", _SETTINGS))
    settings = as_dict(next(found, None))
    if not settings or as_dict(settings.get("configuration")).get("show_prices") is False:
        return []
    front = as_dict(as_dict(settings.get("urls")).get("pages")).get("index")
    root = answers.on_own_host(front, document.url) or answers.site_root(document.url)
    categories = _categories(document, urlsplit(root).path.removesuffix("index.php"))
    if not categories:
        return []
    context = {
        # The other categories wait until one has shown that the shop answers in JSON.
        "category": categories[0],
        "others": categories[1:_MOST_CATEGORIES],
        "has_too_many": len(categories) > _MOST_CATEGORIES,
        "currency": as_currency(as_dict(settings.get("currency")).get("iso_code")),
        "language": document.language,
        "size": _PER_PAGE,
        "page": 1,
    }
    return [_call(context)]


def fallback(call: Call) -> Call | None:
    """Try the next category with the shop's own size of page, if the first call has failed."""
    context = call.context
    if "others" not in context or not context["size"]:
        return None
    turned = [*context["others"], context["category"]]
    return _call({**context, "category": turned[0], "others": turned[1:], "size": None})


def read(call: Call, data: Any, headers: Mapping[str, str]) -> Answer:
    products, pagination = as_dict(data).get("products"), as_dict(as_dict(data).get("pagination"))
    if not isinstance(products, list | dict) or not (pagination or "rendered_products" in data):
        raise PageError("not a listing of PrestaShop's")
    context, items = dict(call.context), dicts_in(products)
    others, has_too_many = context.pop("others", []), context.pop("has_too_many", False)
    ids = (each.get("id_product") for each in items)
    turn = answers.turn_page(context, ids, has_more=_has_more(pagination, context["page"]))
    following = [turn.context] if turn.context else []
    following += [{**context, "category": each} for each in others]
    return Answer(
        [each for item in items for each in offers(item, context)],
        list(map(_call, following)),
        turn.is_cut_short or has_too_many,
    )


def _categories(document: Document, folder: str) -> list[str]:
    """Return the URLs of the categories that a page links to in its own language."""
    found: dict[str, None] = {}
    for href, anchors in document.anchors.values():
        url = answers.on_own_host(href, document.url)
        if not url or not (parts := urlsplit(url)).path.startswith(folder):
            continue
        query = parameters_of(url)
        # The main menu marks its categories, which finds them where URLs have no numbers.
        items = (item for anchor in anchors if (item := anchor.getparent()) is not None)
        if query.get("controller") == "category" and "id_category" in query:
            routing = {name: query[name] for name in _ROUTING if name in query}
            found[url_with(url.partition("?")[0], routing)] = None
        elif _CATEGORY_PATH.fullmatch(parts.path.removeprefix(folder)) or any(
            _MENU_ITEM.fullmatch(item.get("id", "")) for item in items
        ):
            found[url.partition("?")[0]] = None
    return list(found)


def _call(context: Mapping[str, Any]) -> Call:
    # The page's number is always given, so a cache never mistakes this for the category's page.
    query = {"resultsPerPage": as_text(context["size"]), "page": str(context["page"])}
    return Call(url_with(context["category"], query), None, {"Accept": "application/json"}, context)


def _has_more(pagination: dict[str, Any], page: int) -> bool | None:
    if (pages := as_count(pagination.get("pages_count"))) is not None:
        return page < pages
    shown, total = (as_count(pagination.get(name)) for name in ("items_shown_to", "total_items"))
    return None if shown is None or total is None else shown < total
