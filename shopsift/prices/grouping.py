"""Statistics by shop, category, product or offer, from sums that panels add to."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.prices.history import History
from shopsift.prices.panel import Array, Panel

# Arrays with a value, or sparse matrices with a row, for each group.
Sums = dict[str, Any]
OFFER_LABELS = ("product_id", "name", "shop", "offer_id")


@dataclass(frozen=True)
class Groups:
    # Each of a panel's offers -> its group.
    of: Array
    labels: pa.Table

    def total(self, offers: Array, weights: Array | None = None) -> Array:
        """How often each group's offers are among these, or the sum of their weights."""
        return np.bincount(self.of[offers], weights, len(self.labels))

    def tally(self, offers: Array, values: Array, limit: int) -> sparse.csr_array:
        """How often each group has each whole number up to `limit`."""
        counts, shape = np.ones(len(offers), np.int64), (len(self.labels), limit + 1)
        return sparse.csr_array((counts, (self.of[offers], np.minimum(values, limit))), shape)


def grouped(
    history: History, panels: Iterable[Panel], by: str
) -> Iterator[Iterable[tuple[Panel, Groups]]]:
    """Lots of panels that share their groups. A product or an offer lies in one panel."""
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
    panels: Iterable[Panel],
    by: str,
    count: Callable[[Panel, Groups], Sums],
    finish: Callable[[Sums], dict[str, Any]] = dict,
) -> Iterator[pa.Table]:
    """`finish` gives columns with the same number of rows for each group."""
    for lot in grouped(history, panels, by):
        sums: Sums = {}
        for panel, groups in lot:
            for name, value in count(panel, groups).items():
                sums[name] = sums[name] + value if name in sums else value
        figures, size = pa.table(finish(sums)), len(groups.labels)
        labels = groups.labels.take(np.arange(size).repeat(len(figures) // size))
        yield pa.table(labels.columns + figures.columns, labels.schema.names + figures.schema.names)


def entries(tally: sparse.csr_array) -> tuple[Array, Array, Array]:
    """The groups, values and counts, in that order of sorting."""
    tally.sum_duplicates()
    return np.arange(tally.shape[0]).repeat(np.diff(tally.indptr)), tally.indices, tally.data


def running_sums(groups: Array, values: Array) -> Array:
    """Sums that start anew with each group."""
    sums, first = np.cumsum(values), starts(groups)
    return np.asarray(sums - (sums - values)[first][np.cumsum(first) - 1])


def first_of_each(groups: Array, values: Array, size: int) -> Array:
    """NaN for a group that has none."""
    firsts, is_first = np.full(size, np.nan), starts(groups)
    firsts[groups[is_first]] = values[is_first]
    return firsts


def medians(tally: sparse.csr_array) -> Array:
    groups, values, counts = entries(tally)
    past_half = 2 * running_sums(groups, counts) - tally.sum(axis=1)[groups]
    low, high = (
        first_of_each(groups[kept], values[kept], tally.shape[0])
        for kept in (past_half >= 0, past_half > 0)
    )
    return np.asarray((low + high) / 2)
