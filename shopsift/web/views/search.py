"""Views that search products and pages, and download the results."""

import sqlite3
from urllib.parse import parse_qs

from flask import Blueprint, abort, g, request
from flask.typing import ResponseReturnValue

from shopsift.catalogue.tables import read_table, reader_of
from shopsift.errors import InputError
from shopsift.records import MAX_URL_LENGTH
from shopsift.search.lookups import shops_in, totals_in
from shopsift.search.page_search import PageSearch, shops_with_pages
from shopsift.search.product_search import (
    SORTS,
    Filters,
    ProductSearch,
    typed_price,
)
from shopsift.search.query import Query
from shopsift.store.runs import latest_run
from shopsift.web.replies import argument, download, is_api, pagination, posted, reply
from shopsift.web.site import site

views = Blueprint("search", __name__)
_BOOLEANS = {"1": True, "true": True, "on": True, "0": False, "false": False}


@views.get("/")
def home() -> ResponseReturnValue:
    if not is_api():
        return products()
    with site().products.reading() as index:
        return reply("", totals_in(index) | {"shops": len(shops_in(index))})


@views.get("/products")
def products() -> ResponseReturnValue:
    query, page_range = _query(), pagination()
    with site().products.reading() as index:
        found = _product_search(index, query)
        data = _answer(found, page_range)
        shown = {"shops": list(shops_in(index)), "totals": totals_in(index)}
    _log_search("products", query, page_range)
    return reply(
        "products.html",
        data,
        query=query,
        filters=found.filters,
        limits_in=found.limits_in,
        **shown,
    )


@views.get("/pages")
def pages() -> ResponseReturnValue:
    query, page_range = _query(), pagination()
    with site().pages.reading() as index:
        found = PageSearch(index, query, argument("shop"))
        data = _answer(found, page_range)
        shops = shops_with_pages(index)
    _log_search("pages", query, page_range)
    return reply("pages.html", data, query=query, shops=shops)


@views.get("/products.<ending>")
def products_file(ending: str) -> ResponseReturnValue:
    with site().products.reading() as index:
        found = _product_search(index, _query())
        return download(reader_of(found.results(), found.schema), "products", ending)


@views.get("/pages.<ending>")
def pages_file(ending: str) -> ResponseReturnValue:
    with site().pages.reading() as index:
        found = PageSearch(index, _query(), argument("shop"))
        return download(reader_of(found.results(), found.schema), "pages", ending)


@views.get("/catalogue.<ending>")
def catalogue(ending: str) -> ResponseReturnValue:
    if latest_run(site().store) is None:
        abort(404, "There is no catalogue yet: add a shop or a file, or update it.")
    with read_table(site().store, "products") as table:
        return download(table, "catalogue", ending)


@views.post("/clicks")
def clicks() -> ResponseReturnValue:
    kind, target = posted("kind"), posted("target")
    if kind not in ("products", "pages") or not target or len(target) > MAX_URL_LENGTH:
        raise InputError("a click has a kind (products or pages), a q and a target")
    site().log.clicked(kind, Query(posted("q") or ""), target)
    return "", 204


def _query() -> Query:
    return Query(request.args.get("q", ""))


def _product_search(index: sqlite3.Connection, query: Query) -> ProductSearch:
    sort, in_stock = argument("sort"), _BOOLEANS.get((argument("in_stock") or "0").lower())
    if sort not in (None, *SORTS):
        raise InputError(f"sort must be {' or '.join(SORTS)}")
    if in_stock is None:
        raise InputError("in_stock must be 1 or 0")
    low, high = (typed_price(t) if t else None for t in map(argument, ("min_price", "max_price")))
    filters = Filters(
        shop=argument("shop"),
        min_price=low,
        max_price=high,
        currency=argument("currency"),
        in_stock=in_stock,
    )
    return ProductSearch(index, query, filters, sort)


def _answer(found: PageSearch | ProductSearch, page_range: dict[str, int]) -> dict[str, object]:
    results = list(found.results(page_range["offset"], page_range["limit"]))
    return {"total": found.total(), "whole": found.is_whole(), **page_range, "results": results}


def _log_search(kind: str, query: Query, page_range: dict[str, int]) -> None:
    """Log the search, unless it only pages or filters the last one, or came from another site."""
    path, _, arguments = (request.referrer or "").partition("?")
    is_again = path == request.base_url and parse_qs(arguments).get("q") == [request.args.get("q")]
    if not (page_range["offset"] or is_again or g.is_cross_site):
        site().log.searched(kind, query)
