"""The view on which one searches for the product to join another one with."""

import sqlite3

from flask import Blueprint, abort, url_for
from flask.typing import ResponseReturnValue

from shopsift.records import Row
from shopsift.search.lookups import find_product
from shopsift.search.product_search import Filters, ProductSearch
from shopsift.search.query import Query
from shopsift.web.answers import answers_now
from shopsift.web.language import _
from shopsift.web.replies import argument, back_argument, pagination, reply
from shopsift.web.site import site

views = Blueprint("join", __name__)
_MOST_WORDS = 6


@views.get("/join")
def join() -> ResponseReturnValue:
    """Show a product, and those that fit `q`. Without `q`, those that begin alike."""
    page_range = pagination()
    with site().products.reading() as index:
        product = find_product(index, argument("product") or "") or abort(
            404, _("The catalogue has no product or offer of that id.")
        )
        words = argument("q") or _words_shared_with_others(index, product["name"])
        search = ProductSearch(index, query := Query(words), Filters(), None)
        found = (each["product_id"] for each in search.results(*page_range.values()))
        others = [find_product(index, each) for each in found if each != product["product_id"]]
        has_more = page_range["offset"] + page_range["limit"] < search.total()
    data = {"product": _choice(product), "results": [_choice(each) for each in others if each]}
    back = back_argument() or url_for("web.product.product", name=product["product_id"])
    return reply("join.html", data | page_range, words=words, query=query, back=back, more=has_more)


def _words_shared_with_others(index: sqlite3.Connection, name: str) -> str:
    """Return the longest start of a product's name that finds another product too."""
    words = name.split()[:_MOST_WORDS]
    starts = (" ".join(words[:count]) for count in range(len(words), 0, -1))
    found = (s for s in starts if ProductSearch(index, Query(s), Filters(), None).total() > 1)
    return next(found, " ".join(words))


def _choice(product: Row) -> Row:
    """Add the id of the offer that stands for the product in an answer."""
    offer = answers_now().representative(product) or product["offers"][0]
    return product | {"offer_id": offer["offer_id"]}
