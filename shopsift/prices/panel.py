"""Some products' offers by day, as matrices, and the array helpers that their readers share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shopsift.dedup.arrays.sorted_keys import run_numbers
from shopsift.store.schemas import PRICE

Array = NDArray[Any]

# The first two say nothing of the offer: there was no crawl, or one that failed or was partial.
NO_CRAWL, MISSED, GONE, SOLD_OUT, UNPRICED, PRICED = range(6)


@dataclass(frozen=True)
class Panel:
    """A row for each offer of some whole products, and a column for each day with a crawl."""

    # As `select_offers` gives them, with the `currency` of each one's prices.
    offers: pa.Table
    # Counted from 1970. Where each crawl has a column of its own, a day may repeat.
    days: Array
    state: Array
    # In millionths, so that equal prices are equal. 0 where there is none.
    price: Array
    regular_price: Array

    @cached_property
    def product(self) -> Array:
        """Each offer's product, numbered from 0."""
        return run_numbers(codes(self.offers["key"]))

    @cached_property
    def seller(self) -> Array:
        """The same for each product in each shop."""
        return run_numbers(self.product, codes(self.offers["shop"]))

    def about(self, rows: Array, *names: str) -> dict[str, Any]:
        return {name: self.offers[name].take(rows) for name in names}


def codes(column: pa.ChunkedArray) -> Array:
    """Equal numbers for equal values."""
    return np.asarray(column.combine_chunks().dictionary_encode("encode").indices)


def millionths(prices: pa.ChunkedArray) -> Array:
    # Eighteen digits fit in a decimal's lower word.
    filled = prices.fill_null(0).combine_chunks()
    return np.frombuffer(filled.buffers()[1], np.int64)[2 * filled.offset :: 2][: len(filled)]


def as_prices(amounts: Array) -> pa.Array:
    words = np.stack([amounts.astype(np.int64), np.zeros(len(amounts), np.int64)], axis=1)
    known = pa.array(amounts > 0, pa.bool_()).buffers()[1]
    return pa.Array.from_buffers(PRICE, len(amounts), [known, pa.py_buffer(words.tobytes())])


def as_days(days: Array) -> pa.Array:
    return pa.array(days.astype(np.int32)).cast(pa.date32()).cast(pa.string())


def as_figures(values: Array) -> pa.Array:
    """To two places, and null where there is nothing to go by."""
    return pa.array(np.round(values, 2) + 0.0, pa.float64(), mask=~np.isfinite(values))


def ratio(part: Array, whole: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(part / whole)
