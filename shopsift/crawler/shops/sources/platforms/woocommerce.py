"""Reads WooCommerce's Store API, which gives a hundred products to a call.

Its prices are in minor units, follow the dates of a sale, and have tax if the shop's pages show
them with it. Variations are in a list of their own and lack their product's code, brand and
category, so the calls carry those along. The API has no barcodes.
"""

import re
from collections.abc import Mapping
from typing import Any

from shopsift.crawler.http.call import Call
from shopsift.crawler.shops.sources.platforms import answers
from shopsift.crawler.shops.sources.platforms.platform import Answer
from shopsift.errors import PageError
from shopsift.extract.apis.listed import Listed
from shopsift.extract.apis.values import as_count
from shopsift.extract.apis.woocommerce import parent_of, simple_offers, variation_offers
from shopsift.extract.html.document import Document
from shopsift.extract.variants.variant import (
    as_dict,
    as_text,
    dicts_in,
)

NAME = "WooCommerce"
_PER_PAGE = 100
# Once this many products wait for their variations, these are asked for, so calls stay small.
_MOST_PARENTS = 100
_ROUTE, _OLD_ROUTE = "wc/store/v1/products", "wc/store/products"
_RELATION = "https://api.w.org/"
_LINK_HEADER = re.compile(r'<([^<>]+)>;\s*rel="https://api\.w\.org/"')


def recognise(document: Document, headers: Mapping[str, str]) -> list[Call]:
    if not document.mentions(b"woocommerce"):
        return []
    links = [each.get("href") for each in document.link_tags if each.get("rel") == _RELATION]
    links += _LINK_HEADER.findall(headers.get("link", ""))
    if not links and not document.mentions(b"/wp-content/"):
        return []
    root = next(filter(None, (answers.on_own_host(each, document.url) for each in links)), None)
    if root and "rest_route=" not in root:
        root = root.partition("?")[0].rstrip("/") + "/"
    if root:
        first, second = root + _ROUTE, root + _OLD_ROUTE
    else:
        site = answers.site_root(document.url)
        first, second = f"{site}wp-json/{_ROUTE}", f"{site}?rest_route=/{_ROUTE}"
    # The API of a shop in several languages may list the products of all of them.
    language = None if len(document.translations) > 1 else document.language
    return [_call({"endpoint": first, "second": second, "language": language, "page": 1})]


def fallback(call: Call) -> Call | None:
    second = call.context.get("second")
    return _call({**call.context, "endpoint": second, "second": None}) if second else None


def read(call: Call, data: Any, headers: Mapping[str, str]) -> Answer:
    items = dicts_in(data)
    if not isinstance(data, list) or (data and not any("prices" in each for each in items)):
        raise PageError("not a list of WooCommerce's products")
    context: dict[str, Any] = {**call.context, "second": None}
    pages = as_count(headers.get("x-wp-totalpages"))
    has_more = None if pages is None else context["page"] < pages
    turn = answers.turn_page(context, (each.get("id") for each in items), has_more=has_more)
    if "filter" in context:
        return _read_variations(call, items, turn)
    found, parents = list[Listed](), dict(context.get("parents", {}))
    for item in items:
        if item.get("is_password_protected") or not as_dict(item.get("prices")):
            continue
        key = as_text(as_count(item.get("id")))
        if key and item.get("type") == "variable" and (parent := parent_of(item, call.url)):
            parents[key] = parent
        else:
            found += simple_offers(item, call.url, context["language"])
    calls, is_split = [], bool(context.get("is_split"))
    if parents and (len(parents) >= _MOST_PARENTS or not turn.context):
        is_split = is_split or len(parents) >= _MOST_PARENTS
        wanted = "type=variation" + f"&parent={','.join(parents)}" * is_split
        shared = {name: context[name] for name in ("endpoint", "language")}
        calls.append(_call({**shared, "filter": wanted, "parents": parents, "page": 1}))
        parents = {}
    if turn.context:
        calls.append(_call({**turn.context, "parents": parents, "is_split": is_split}))
    return Answer(found, calls, turn.is_cut_short)


def _call(context: Mapping[str, Any]) -> Call:
    endpoint, page = context["endpoint"], context["page"]
    query = [context.get("filter"), f"per_page={_PER_PAGE}", f"page={page}" if page > 1 else None]
    mark = "&" if "?" in endpoint else "?"
    return Call(endpoint + mark + "&".join(filter(None, query)), context=context)


def _read_variations(call: Call, items: list[dict[str, Any]], turn: answers.Turn) -> Answer:
    """Read the variations that products name. The list also has those of unpublished products."""
    parents = {
        key: {**parent, "options": dict(parent["options"])}
        for key, parent in call.context["parents"].items()
    }
    found = []
    for item in items:
        if parent := parents.get(as_text(item.get("parent"))):
            found += variation_offers(item, parent, call.url, call.context["language"])
    waiting = {key: parent for key, parent in parents.items() if parent["options"]}
    if waiting and turn.context:
        return Answer(found, [_call({**turn.context, "parents": waiting})])
    return Answer(found, is_cut_short=bool(waiting))
