"""Views of one product: its offers, why they were matched, and their price history."""

import sqlite3
from typing import Any

from flask import Blueprint, abort, redirect, url_for
from flask.typing import ResponseReturnValue

from shopsift.reports.prices.charts import Chart, chart, drawn
from shopsift.reports.prices.history_index import histories_of
from shopsift.reports.prices.shop_lines import MAX_LINES, OfferHistory, ShopLine, shop_lines
from shopsift.search.lookups import find_offer, find_product
from shopsift.search.related_products import as_pack, other_packs, possible_matches, related_ids
from shopsift.store.own_shop import own_shop
from shopsift.store.review_decisions import decisions_of
from shopsift.web.language import _, whole_number
from shopsift.web.replies import is_api, number, reply
from shopsift.web.site import site
from shopsift.web.template_filters import amount, day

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
    return reply("product.html", found, related=related, pack=as_pack(found))


@views.get("/<name>/prices")
def prices(name: str) -> ResponseReturnValue:
    """Show the price history. It is a request of its own, since its index may not be ready."""
    with site().products.reading() as index:
        found, days = _product_or_404(index, name), number("days", 365, 36_500)
    with site().histories.reading() as index:
        histories = histories_of(index, found["offers"], days)
    data = {"product_id": found["product_id"], "offers": list(map(_as_json, histories))}
    groups = shop_lines(histories, own_shop(site().store))
    charts = [(_chart(lines, currency), lines) for currency, lines in groups.items()]
    return reply("product_prices.html", data, name=found["name"], charts=charts)


def _product_or_404(index: sqlite3.Connection, name: str) -> dict[str, Any]:
    found = find_product(index, name)
    return found or abort(404, _("The catalogue has no product or offer of that id."))


def _as_json(history: OfferHistory) -> dict[str, Any]:
    prices = {str(when): price for when, price in history.points}
    return {"shop": history.offer["shop"], "currency": history.currency, "prices": prices}


def _chart(lines: list[ShopLine], currency: str | None) -> Chart:
    caption, shown = ", ".join(filter(None, (_("Price"), currency))), lines[:MAX_LINES]
    if len(lines) > len(shown):
        counts = {"caption": caption, "all": whole_number(len(lines))}
        if any(line.is_own for line in shown):
            caption = _("%(caption)s: my shop and the cheapest of %(all)s shops", **counts)
        else:
            caption = _("%(caption)s: the cheapest of %(all)s shops", **counts)
    return chart(caption, drawn(shown), write_price=amount, write_day=day)
