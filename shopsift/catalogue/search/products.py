"""Finding products in their index."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from shopsift.catalogue.search.product_index import MOST_SHOPS, PRODUCT_COLUMNS
from shopsift.catalogue.search.query import Query
from shopsift.errors import InputError
from shopsift.records import PRICE_STEP, as_row
from shopsift.store.schemas import PRICE, PRODUCT_OFFER, texts

Row = dict[str, Any]
SORTS = ("relevance", "price")
_OFFER = pa.struct(
    [*PRODUCT_OFFER, ("in_stock", pa.bool_()), *texts("name"), ("regular_price", PRICE)]
)
_RESULTS = pa.schema(
    [
        *texts(" ".join(PRODUCT_COLUMNS)),
        pa.field("min_price", PRICE),
        *texts("currency cheapest_shop cheapest_url"),
        pa.field("shop_count", pa.int64()),
        pa.field("offer_count", pa.int64()),
        pa.field("offers", pa.list_(_OFFER)),
    ]
)
_CONDITIONS = {
    "shop": "shop = :shop",
    "min_price": "price >= :min_price",
    "max_price": "price <= :max_price",
    "currency": "currency = :currency",
    "in_stock": "in_stock",
}
# Lowest for the best. What many shops sell counts up to double.
_RANK = f"bm25(words, 3, 1) * (2 - 2.0 / (1 + {MOST_SHOPS} - (words.rowid >> 32)))"


@dataclass(frozen=True, kw_only=True)
class Filters:
    """One offer must fit them all."""

    shop: str | None = None
    min_price: Decimal | None = None
    max_price: Decimal | None = None
    currency: str | None = None
    in_stock: bool = False


class ProductSearch:
    """A query without text finds every product."""

    schema = _RESULTS

    def __init__(
        self, index: sqlite3.Connection, query: Query, filters: Filters, sort: str | None = None
    ) -> None:
        self._index, self._by_price = index, sort == "price"
        self._values = {
            name: int(value / PRICE_STEP) if isinstance(value, Decimal) else value
            for name, value in as_row(filters).items()
            if value is not None and value is not False
        }
        self._values |= {"currency": filters.currency.upper()} if filters.currency else {}
        self._fits = " AND ".join(["true", *(_CONDITIONS[name] for name in self._values)])
        self._expressions = query.expressions(index) if query.text else None
        if filters.shop and filters.shop not in shops_in(index):
            raise InputError(f"the store has no offers of the shop {filters.shop[:200]}")

    def total(self) -> int:
        match = self._expressions and self._expressions.within_words
        return int(self._select("count(*)", match, "").fetchone()[0])

    def is_whole(self) -> bool:
        """Unlike pages, products have no limit."""
        return True

    def results(self, start: int = 0, count: int | None = None) -> Iterator[Row]:
        end = None if count is None else start + count
        if self._by_price:
            tiers = [self._expressions.within_words if self._expressions else None]
            order = f"(SELECT min(cheapness) {self._its_offers})"
        elif self._expressions:
            tiers, order = [*self._expressions.tiers], f"{_RANK}, 1"
        else:
            tiers, order = [None], "1"
        ending = f"ORDER BY {order} LIMIT {-1 if end is None else end}"
        found = chain.from_iterable(self._select("words.rowid", each, ending) for each in tiers)
        for (number,) in islice(found, start, end):
            product = _product(self._index, number, self._fits, self._values)
            offers = [{name: offer[name] for name in _OFFER.names} for offer in product["offers"]]
            yield product | {"offers": offers}

    @property
    def _its_offers(self) -> str:
        return f"FROM offers WHERE product = words.rowid AND {self._fits}"

    def _select(self, what: str, match: str | None, ending: str) -> sqlite3.Cursor:
        source = "words WHERE words MATCH :match" if match else "products AS words WHERE true"
        fitting = f"AND EXISTS (SELECT 1 {self._its_offers})" if self._values else ""
        statement = f"SELECT {what} FROM {source} {fitting} {ending}"
        return self._index.execute(statement, self._values | {"match": match})


def parse_limit(text: str) -> Decimal:
    """A price as it is typed into a filter: `1 299,90 €`."""
    number = "".join(text.split()).strip("€$£").replace(",", ".")
    if not re.fullmatch(r"\d{1,12}(\.\d{0,6})?", number):
        raise InputError(f"{text[:50]!r} is not a price, such as 12.50")
    return Decimal(number)


def product_named(index: sqlite3.Connection, name: str) -> Row | None:
    """By its id, by one that was merged into it, or by an offer's. With all that is known."""
    redirect = "SELECT new_product_id FROM redirects WHERE product_id = ?"
    while merged := index.execute(redirect, (name,)).fetchone():
        (name,) = merged
    found = index.execute(
        "SELECT number FROM products WHERE product_id = ?1"
        " UNION ALL SELECT product FROM offers WHERE offer_id = ?1",
        (name,),
    ).fetchone()
    return _product(index, found[0], "true", {}) if found else None


def offer_named(index: sqlite3.Connection, offer_id: str | None) -> Row | None:
    found = index.execute(
        "SELECT offers.*, product_id FROM offers JOIN products ON number = product"
        " WHERE offer_id = ?",
        (offer_id,),
    ).fetchone()
    return _offer(found) if found else None


def shops_in(index: sqlite3.Connection) -> dict[str, Row]:
    rows = index.execute("SELECT * FROM shops")
    return {row["shop"]: {**row, "last_seen": _time(row["last_seen"])} for row in rows}


def totals_in(index: sqlite3.Connection) -> Row:
    currencies = [currency for (currency,) in index.execute("SELECT * FROM currencies")]
    return {**index.execute("SELECT * FROM totals").fetchone(), "currencies": currencies}


def _product(index: sqlite3.Connection, number: int, fits: str, values: Row) -> Row:
    _, *described = index.execute("SELECT * FROM products WHERE number = ?", (number,)).fetchone()
    statement = f"SELECT * FROM offers WHERE product = {number} AND {fits} ORDER BY cheapness"
    offers = list(map(_offer, index.execute(statement, values)))
    best = offers[0] if offers[0]["listed"] and offers[0]["price"] is not None else {}
    currencies = list(dict.fromkeys(offer["currency"] for offer in offers))

    def place(offer: Row) -> tuple[Any, ...]:
        price = offer["price"]
        return not offer["listed"], price is None, currencies.index(offer["currency"]), price or 0

    return {
        **dict(zip(PRODUCT_COLUMNS, described, strict=True)),
        "min_price": best.get("price"),
        "currency": best.get("currency"),
        "cheapest_shop": best.get("shop"),
        "cheapest_url": best.get("url"),
        "shop_count": len({offer["shop"] for offer in offers}),
        "offer_count": len(offers),
        "offers": sorted(offers, key=place),
    }


def _offer(row: sqlite3.Row) -> Row:
    offer = dict(zip(row.keys(), row, strict=True))
    del offer["product"], offer["cheapness"]
    for name in ("price", "regular_price"):
        offer[name] = None if offer[name] is None else offer[name] * PRICE_STEP
    flags = {name: bool(offer[name]) for name in ("listed", "in_stock")}
    return offer | flags | {"last_seen": _time(offer["last_seen"])}


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds // 1000, UTC)
