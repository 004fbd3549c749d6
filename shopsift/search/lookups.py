"""Looks up products, offers and shops in the product index."""

import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from shopsift.records import PRICE_STEP, UNAVAILABLE, Row
from shopsift.search.product_index import PRODUCT_COLUMNS, currencies_in
from shopsift.store.offer_states import PRICED_STATES, State

_FLAGS = ("listed", "in_stock", "is_from_price", "is_vat_computed")


def find_product(index: sqlite3.Connection, name: str) -> Row | None:
    """Return a product with all its offers, or None.

    `name` is its id, the id of a product that was merged into it, or the id of one of its offers.
    """
    redirect = "SELECT new_product_id FROM redirects WHERE product_id = ?"
    while merged := index.execute(redirect, (name,)).fetchone():
        (name,) = merged
    found = index.execute(
        "SELECT number FROM products WHERE product_id = ?1"
        " UNION ALL SELECT product FROM offers WHERE offer_id = ?1",
        (name,),
    ).fetchone()
    return product_at(index, found[0], "true", {}) if found else None


def find_offer(index: sqlite3.Connection, offer_id: str | None) -> Row | None:
    found = index.execute(
        "SELECT offers.*, product_id FROM offers JOIN products ON number = product"
        " WHERE offer_id = ?",
        (offer_id,),
    ).fetchone()
    return _offer(found) if found else None


def shops_in(index: sqlite3.Connection) -> dict[str, Row]:
    """Return each shop's counts of offers, and the time when it was last seen, by its name."""
    rows = index.execute("SELECT * FROM shops")
    return {row["shop"]: {**row, "last_seen": _time(row["last_seen"])} for row in rows}


def spelt_as_in(shops: Iterable[str], typed: str) -> str:
    """Return the one of the shops that was typed, in any letter case, or else what was typed."""
    return next((shop for shop in shops if shop.casefold() == typed.casefold()), typed)


def totals_in(index: sqlite3.Connection) -> Row:
    """Return the counts of products, offers and unmatched offers, and the currencies in use."""
    currencies = list(filter(None, currencies_in(index)))
    return {**index.execute("SELECT * FROM totals").fetchone(), "currencies": currencies}


def product_at(index: sqlite3.Connection, number: int, condition: str, values: Row) -> Row:
    """Return the product of that number, with those of its offers that fit an SQL condition.

    `values` has the condition's parameters. At least one offer must fit.
    """
    _, *described = index.execute("SELECT * FROM products WHERE number = ?", (number,)).fetchone()
    statement = f"SELECT * FROM offers WHERE product = {number} AND {condition} ORDER BY cheapness"
    rows = index.execute(statement, values).fetchall()
    offers = list(map(_offer, rows))
    state = offers[0]["state"]
    best = offers[0] if state in PRICED_STATES and rows[0]["is_comparable"] else {}
    currencies = list(dict.fromkeys(offer["currency"] for offer in offers))

    def sort_key(offer: Row) -> tuple[Any, ...]:
        price, rank = offer["price"], list(State).index(offer["state"])
        return (
            rank,
            price is None,
            offer["is_from_price"],
            currencies.index(offer["currency"]),
            price or 0,
        )

    return {
        **dict(zip(PRODUCT_COLUMNS, described, strict=True)),
        "min_price": best.get("price"),
        "currency": best.get("currency"),
        "cheapest_shop": best.get("shop"),
        "cheapest_url": best.get("url"),
        "state": state,
        "price_seen": best.get("last_seen"),
        "is_from_price": best.get("is_from_price", False),
        "is_sold_out": offers[0]["availability"] in UNAVAILABLE and state in PRICED_STATES,
        "shop_count": len({offer["shop"] for offer in offers}),
        "offer_count": len(offers),
        "offers": sorted(offers, key=sort_key),
    }


def _offer(row: sqlite3.Row) -> Row:
    offer = dict(zip(row.keys(), row, strict=True))
    del offer["product"], offer["cheapness"], offer["is_comparable"], offer["price_counts"]
    for name in ("price", "regular_price", "member_price", "unit_price"):
        offer[name] = None if offer[name] is None else offer[name] * PRICE_STEP
    flags = {name: bool(offer[name]) for name in _FLAGS}
    return offer | flags | {"last_seen": _time(offer["last_seen"])}


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds // 1000, UTC)
