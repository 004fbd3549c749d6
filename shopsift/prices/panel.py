"""The price panel, a set of matrices of offers by days, and conversions to and from its arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shopsift.dedup.arrays.sorted_keys import run_numbers
from shopsift.store.schemas import PRICE

Array = NDArray[Any]

# The state of an offer on a day. The first two say nothing of the offer: no crawl of its source
# ended that day without it (NO_CRAWL), or one did (MISSED). GONE means that it was found to be
# gone, or had not yet come. Comparisons such as `state > MISSED` rely on the order.
NO_CRAWL, MISSED, GONE, SOLD_OUT, UNPRICED, PRICED = range(6)


@dataclass(frozen=True)
class OfferBlock:
    """The rows of `select_offers` that belong to some products, with all offers of each."""

    offers: pa.Table

    @cached_property
    def product(self) -> Array:
        """Return the number of each offer's product, counted from 0."""
        return run_numbers(factorize(self.offers["key"]))

    @cached_property
    def seller(self) -> Array:
        """Return a number for each offer, from 0, that one shop's offers of a product share."""
        return run_numbers(self.product, factorize(self.offers["shop"]))

    def offer_columns(self, rows: Array, *names: str) -> dict[str, Any]:
        """Return the named columns of `offers` at these rows."""
        return {name: self.offers[name].take(rows) for name in names}


@dataclass(frozen=True)
class Panel(OfferBlock):
    """Panel data of some products: a row for each offer, a column for each day with a crawl.

    `state`, the prices and `promotion` are matrices of that shape. The offers' `currency` is that
    of their prices here.
    """

    # Each column's day, counted from 1970. A day may repeat if each crawl has its own column.
    days: Array
    state: Array
    # Prices are whole millionths, so that they compare exactly. A missing price is 0.
    price: Array
    regular_price: Array
    member_price: Array
    # This has each promotion's position in `promotions`, whose first item is None.
    promotion: Array
    promotions: Sequence[str | None]


def factorize(column: pa.ChunkedArray) -> Array:
    """Return an integer for each value, the same one for equal values. Null counts as a value."""
    return np.asarray(column.combine_chunks().dictionary_encode("encode").indices)


def millionths(prices: pa.ChunkedArray) -> Array:
    """Return decimal prices as whole millionths, with 0 for null."""
    # A price has 18 digits, so it lies whole in the lower 64 bits of Arrow's 128-bit decimal.
    filled = prices.fill_null(0).combine_chunks()
    return np.frombuffer(filled.buffers()[1], np.int64)[2 * filled.offset :: 2][: len(filled)]


def as_prices(amounts: Array) -> pa.Array:
    """Return whole millionths as decimal prices, with null for 0."""
    words = np.stack([amounts.astype(np.int64), np.zeros(len(amounts), np.int64)], axis=1)
    known = pa.array(amounts > 0, pa.bool_()).buffers()[1]
    return pa.Array.from_buffers(PRICE, len(amounts), [known, pa.py_buffer(words.tobytes())])


def as_days(days: Array) -> pa.Array:
    """Return days counted from 1970 as ISO dates."""
    return pa.array(days.astype(np.int32)).cast(pa.date32()).cast(pa.string())


def as_figures(values: Array) -> pa.Array:
    """Return the values rounded to two decimal places, with null for NaN and infinity."""
    # Adding 0.0 turns a negative zero into a positive one.
    return pa.array(np.round(values, 2) + 0.0, pa.float64(), mask=~np.isfinite(values))


def ratio(part: Array, whole: Array) -> Array:
    """Divide without warnings. Division by zero gives NaN or infinity."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(part / whole)
