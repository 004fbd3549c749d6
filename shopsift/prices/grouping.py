"""Aggregates statistics by shop, category, class, product or offer, summed panel by panel."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.prices.history import History
from shopsift.prices.panel import Array, OfferBlock

# Each named sum is an array with a value for each group, or a sparse matrix with a row for each.
Sums = dict[str, Any]
_Block = TypeVar("_Block", bound=OfferBlock)
OFFER_LABELS = ("product_id", "name", "shop", "offer_id")


@dataclass(frozen=True)
class Groups:
    """An assignment of a panel's offers to groups."""

    # The number of each offer's group.
    of: Array
    # A row for each group, with the columns that name it in the output.
    labels: pa.Table

    def total(self, offers: Array, weights: Array | None = None) -> Array:
        """Return how many of these offers are in each group, or the sum of their weights."""
        return np.bincount(self.of[offers], weights, len(self.labels))

    def histogram(self, offers: Array, values: Array, limit: int) -> sparse.csr_array:
        """Return a matrix that counts each group's whole values. Those over `limit` count as it."""
        counts, shape = np.ones(len(offers), np.int64), (len(self.labels), limit + 1)
        return sparse.csr_array((counts, (self.of[offers], np.minimum(values, limit))), shape)


def grouped(
    history: History, panels: Iterable[_Block], by: str
) -> Iterator[Iterable[tuple[_Block, Groups]]]:
    """Yield batches of panels, each panel with its groups. A batch's panels share their groups.

    A product or an offer lies within one panel, so by those each panel is a batch. A shop or a
    category spans panels, so by those there is only one batch.
    """
    if by == "offer":
        for panel in panels:
            yield [(panel, Groups(np.arange(len(panel.offers)), panel.offers.select(OFFER_LABELS)))]
    elif by == "product":
        for panel in panels:
            labels = panel.offers.select(["product_id", "name"]).filter(starts(panel.product))
            yield [(panel, Groups(panel.product, labels))]
    elif by == "all":
        labels = pa.table({"group": ["all"]})
        yield ((panel, Groups(np.zeros(len(panel.offers), int), labels)) for panel in panels)
    else:
        names = history.offers[by].unique().sort()
        labels = pa.table({by: names})
        yield ((p, Groups(np.asarray(pc.index_in(p.offers[by], names)), labels)) for p in panels)


def summarise(
    history: History,
    panels: Iterable[_Block],
    by: str,
    count: Callable[[_Block, Groups], Sums],
    finish: Callable[[Sums], dict[str, Any]] = dict,
) -> Iterator[pa.Table]:
    """Yield tables of a statistic for each group.

    `count` returns one panel's sums. They are added up over the panels, and `finish` turns the
    totals into columns, which must have the same number of rows for each group.
    """
    for batch in grouped(history, panels, by):
        sums: Sums = {}
        for panel, groups in batch:
            for name, value in count(panel, groups).items():
                sums[name] = sums[name] + value if name in sums else value
        figures, size = pa.table(finish(sums)), len(groups.labels)
        labels = groups.labels.take(np.arange(size).repeat(len(figures) // size))
        yield pa.table(labels.columns + figures.columns, labels.schema.names + figures.schema.names)


def histogram_entries(histogram: sparse.csr_array) -> tuple[Array, Array, Array]:
    """Return the group, value and count of each non-zero entry, sorted by group and value."""
    histogram.sum_duplicates()
    return (
        np.arange(histogram.shape[0]).repeat(np.diff(histogram.indptr)),
        histogram.indices,
        histogram.data,
    )


def running_sums(groups: Array, values: Array) -> Array:
    """Return cumulative sums that start again with each group. `groups` must be sorted."""
    sums, first = np.cumsum(values), starts(groups)
    return np.asarray(sums - (sums - values)[first][np.cumsum(first) - 1])


def first_of_each(groups: Array, values: Array, size: int) -> Array:
    """Return the first value of each of `size` groups, or NaN for a group that has none."""
    firsts, is_first = np.full(size, np.nan), starts(groups)
    firsts[groups[is_first]] = values[is_first]
    return firsts


def medians(histogram: sparse.csr_array) -> Array:
    """Return the median value of each row of a histogram."""
    groups, values, counts = histogram_entries(histogram)
    past_half = 2 * running_sums(groups, counts) - histogram.sum(axis=1)[groups]
    low, high = (
        first_of_each(groups[kept], values[kept], histogram.shape[0])
        for kept in (past_half >= 0, past_half > 0)
    )
    return np.asarray((low + high) / 2)
