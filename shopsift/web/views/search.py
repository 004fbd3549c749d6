"""Views that search products and pages, and download the results."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qs

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from shopsift.catalogue.tables import reader_of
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
from shopsift.spark_batch.current_catalogue import current_catalogue
from shopsift.store.runs import latest_run
from shopsift.web.language import _
from shopsift.web.replies import argument, download, is_api, pagination, posted, reply
from shopsift.web.site import site

views = Blueprint("search", __name__)
_BOOLEANS = {"1": True, "true": True, "on": True, "0": False, "false": False}
_LIMITS = ("min_price", "max_price")


@views.get("/search")
def start() -> ResponseReturnValue:
    return products()


@views.get("/products")
def products() -> ResponseReturnValue:
    problems: dict[str, str] = {}
    with site().products.reading() as index:
        form: dict[str, Any] = {
            "shops": list(shops_in(index)),
            "totals": totals_in(index),
            "limits_in": None,
            "in_stock": _BOOLEANS.get((argument("in_stock") or "").lower()),
        }
        for name in _LIMITS:
            with _keeping_the_form(problems, name):
                _limit(name)
        with _keeping_the_form(problems):
            query, page_range = _query(), pagination()
            found = _product_search(index, query)
        if problems:
            return render_template("products.html", problems=problems, **form), 400
        data, form["limits_in"] = _answer(found, page_range), found.limits_in
    _log_search("products", query, page_range)
    return reply("products.html", data, query=query, problems=problems, **form)


@views.get("/pages")
def pages() -> ResponseReturnValue:
    problems: dict[str, str] = {}
    with site().pages.reading() as index:
        shops = shops_with_pages(index)
        with _keeping_the_form(problems):
            query, page_range = _query(), pagination()
            found = PageSearch(index, query, argument("shop"))
        if problems:
            return render_template("pages.html", problems=problems, shops=shops), 400
        data = _answer(found, page_range)
    _log_search("pages", query, page_range)
    return reply("pages.html", data, query=query, problems=problems, shops=shops)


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
    if (run := latest_run(site().store)) is None:
        abort(404, _("There is no catalogue yet: add a shop or a file, or update it."))
    with current_catalogue(site().store, run) as table:
        return download(table, "catalogue", ending)


@views.post("/clicks")
def clicks() -> ResponseReturnValue:
    kind, target = posted("kind"), posted("target")
    if kind not in ("products", "pages") or not target or len(target) > MAX_URL_LENGTH:
        raise InputError("a click has a kind (products or pages), a q and a target")
    site().log.clicked(kind, Query(posted("q") or ""), target)
    return "", 204


@contextmanager
def _keeping_the_form(problems: dict[str, str], field: str = "") -> Iterator[None]:
    """Note what is wrong with a field, for the page to show beside what was typed."""
    try:
        yield
    except InputError as error:
        if is_api():
            raise
        problems[field] = str(error)


def _limit(name: str) -> Decimal | None:
    return typed_price(text) if (text := argument(name)) else None


def _query() -> Query:
    return Query(request.args.get("q", ""))


def _product_search(index: sqlite3.Connection, query: Query) -> ProductSearch:
    sort, in_stock = argument("sort"), _BOOLEANS.get((argument("in_stock") or "0").lower())
    if sort not in (None, *SORTS):
        raise InputError(f"sort must be {' or '.join(SORTS)}")
    if in_stock is None:
        raise InputError("in_stock must be 1 or 0")
    low, high = map(_limit, _LIMITS)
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
