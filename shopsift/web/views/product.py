"""Views of one product: its offers, why they were matched, and their price history."""

import sqlite3
from contextlib import suppress
from decimal import Decimal
from typing import Any

from flask import Blueprint, abort, redirect, url_for
from flask.typing import ResponseReturnValue

from shopsift.errors import InputError
from shopsift.prices.history import open_history
from shopsift.prices.query import PriceQuery
from shopsift.reports.prices.charts import chart, lines_of
from shopsift.search.lookups import find_offer, find_product
from shopsift.search.related_products import as_pack, other_packs, possible_matches, related_ids
from shopsift.store.review_decisions import decisions_of
from shopsift.text import as_text
from shopsift.web.replies import is_api, number, reply
from shopsift.web.site import site

views = Blueprint("product", __name__, url_prefix="/products")
_RIVAL_FIELDS = ("offer_id", "product_id", "shop", "name", "price", "currency", "url")


@views.get("/<name>")
def product(name: str) -> ResponseReturnValue:
    with site().products.reading() as index:
        found = _product_or_404(index, name)
        if found["product_id"] != name and not is_api():
            return redirect(url_for(".product", name=found["product_id"]))
        for offer in found["offers"]:
            refused = {"confidence": offer.pop("rival_confidence"), "refusal": offer.pop("refusal")}
            rival = find_offer(index, offer["rival"])
            offer["rival"] = rival and {field: rival[field] for field in _RIVAL_FIELDS} | refused
        decisions = decisions_of(site().decisions.events())
        found["possible_matches"] = possible_matches(index, found, decisions)
        found["other_packs"] = other_packs(index, found)
        related = related_ids(index, found)
    by_id = {offer["offer_id"]: offer for offer in found["offers"]}
    return reply("product.html", found, by_id=by_id, related=related, pack=as_pack(found))


@views.get("/<name>/prices")
def prices(name: str) -> ResponseReturnValue:
    """Show the price history. It is a request of its own, since reading the store is slow."""
    with site().products.reading() as index:
        product_id, days = _product_or_404(index, name)["product_id"], number("days", 365, 36_500)
    lines, query = {}, PriceQuery(products=(product_id,))
    # A shop has no history while all of its prices are dated in the future.
    with suppress(InputError), open_history(site().store, query) as history:
        history.load(since := history.days_before(history.last_day, days))
        lines = lines_of(next(history.panels(since)), 0)
    series = [
        {"shop": line.label, "currency": currency, "prices": _by_day(line.points)}
        for currency, its_lines in lines.items()
        for line in its_lines
    ]
    data = {"product_id": product_id, "offers": series}
    charts = [chart(f"Price, {c}" if c else "Price", it, in_steps=True) for c, it in lines.items()]
    return reply("product_prices.html", data, charts=charts)


def _product_or_404(index: sqlite3.Connection, name: str) -> dict[str, Any]:
    found = find_product(index, name)
    return found or abort(404, "The catalogue has no product or offer of that id.")


def _by_day(points: list[Any]) -> dict[str, str | None]:
    return {str(day): price and as_text(Decimal(f"{price:.6f}")) for day, price in points}
