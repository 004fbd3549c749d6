"""Searches the index of products with BM25, and filters and sorts the results."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, islice

import pyarrow as pa

from shopsift.errors import InputError
from shopsift.records import PRICE_STEP, Row, as_row
from shopsift.search.lookups import product_at, shops_in, spelt_as_in, totals_in
from shopsift.search.product_index import MAX_SHOPS, POSITION_BITS, PRODUCT_COLUMNS, currencies_in
from shopsift.search.query import Query
from shopsift.store.schemas import PRICE, PRODUCT_OFFER, PRODUCTS, texts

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
        *map(PRODUCTS.field, ("state", "price_seen", "is_from_price")),
        pa.field("is_sold_out", pa.bool_()),
    ]
)
_CONDITIONS = {
    "shop": "shop = :shop",
    "min_price": "price_counts AND price >= :min_price",
    "max_price": "price_counts AND price <= :max_price",
    # A price that names no currency is taken to be in the one that the limits are in.
    "limits_in": "coalesce(currency = :limits_in, true)",
    "currency": "currency = :currency",
    "in_stock": "in_stock",
}
# The best match has the lowest rank. The number of shops boosts a score, up to double.
_RANK = f"bm25(words, 3, 1) * (2 - 2.0 / (1 + {MAX_SHOPS} - (words.rowid >> {POSITION_BITS})))"


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Conditions on offers. A product is found only if one offer meets them all."""

    shop: str | None = None
    min_price: Decimal | None = None
    max_price: Decimal | None = None
    currency: str | None = None
    in_stock: bool = False


class ProductSearch:
    """One search of the products. A query without text finds every product."""

    schema = _RESULTS

    def __init__(
        self, index: sqlite3.Connection, query: Query, filters: Filters, sort: str | None = None
    ) -> None:
        if filters.shop:
            filters = replace(filters, shop=spelt_as_in(shops_in(index), filters.shop))
        self._index, self.filters, self._by_price = index, filters, sort == "price"
        self._values = {
            name: int(value / PRICE_STEP) if isinstance(value, Decimal) else value
            for name, value in as_row(filters).items()
            if value is not None and value is not False
        }
        self._values |= {"currency": filters.currency.upper()} if filters.currency else {}
        # Price limits are in one currency: the one that is asked for, or else the commonest.
        self.limits_in = None
        if not filters.currency and self._values.keys() & {"min_price", "max_price"}:
            self.limits_in = next(filter(None, currencies_in(index, filters.shop)), None)
        self._values |= {"limits_in": self.limits_in} if self.limits_in else {}
        self._condition = " AND ".join(["true", *(_CONDITIONS[name] for name in self._values)])
        self._expressions = query.expressions() if query.text else None
        if filters.shop and filters.shop not in shops_in(index):
            raise InputError(f"the store has no offers of the shop {filters.shop[:200]}")
        if filters.currency and filters.currency.upper() not in totals_in(index)["currencies"]:
            raise InputError(f"the store has no prices in {filters.currency[:20]}")

    def total(self) -> int:
        match = self._expressions and self._expressions.within_words
        return int(self._select("count(*)", match, "").fetchone()[0])

    def is_whole(self) -> bool:
        """Return True: unlike `PageSearch`, this never cuts its results off."""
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
            product = product_at(self._index, number, self._condition, self._values)
            offers = [{name: offer[name] for name in _OFFER.names} for offer in product["offers"]]
            yield product | {"offers": offers}

    @property
    def _its_offers(self) -> str:
        """Return the SQL, from `FROM` on, for the current product's offers that fit the filters."""
        return f"FROM offers WHERE product = words.rowid AND {self._condition}"

    def _select(self, what: str, match: str | None, ending: str) -> sqlite3.Cursor:
        source = "words WHERE words MATCH :match" if match else "products AS words WHERE true"
        fitting = f"AND EXISTS (SELECT 1 {self._its_offers})" if self._values else ""
        statement = f"SELECT {what} FROM {source} {fitting} {ending}"
        return self._index.execute(statement, self._values | {"match": match})


def typed_price(text: str) -> Decimal:
    """Parse a price that a user typed, such as `1 299,90 €`, or raise `InputError`."""
    number = "".join(text.split()).strip("€$£").replace(",", ".")
    if not re.fullmatch(r"\d{1,12}(\.\d{0,6})?", number):
        raise InputError(f"{text[:50]!r} is not a price, such as 12.50")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number):
        readings = f"{number.replace('.', '')} or {number}0"
        raise InputError(f"{text!r} can be read in two ways: write {readings}")
    return Decimal(number)
