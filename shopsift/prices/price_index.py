"""Matched-model price indices: Jevons, chained Jevons and GEKS-Jevons."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.errors import InputError
from shopsift.importers.class_tables import folded
from shopsift.prices.grouping import grouped
from shopsift.prices.history import History
from shopsift.prices.panel import PRICED, Array, Panel, as_days, as_figures, ratio
from shopsift.prices.size_changes import UnitPriceSeries, size_changes
from shopsift.prices.weighted_index import weighted_levels

# Every pair of periods is compared, so a long history gets longer periods.
_MAX_DEFAULT_PERIODS = 62
_MAX_PAIRS = 60_000_000
# This is what `_indices` returns.
_Figures = tuple[Array, Array]


def period_of(history: History, since: date) -> str:
    """Return the period that the query asks for, or else one that suits the history's length."""
    days = (history.last_day - since).days + 1
    default = (
        "day"
        if days <= _MAX_DEFAULT_PERIODS
        else "week"
        if days <= 7 * _MAX_DEFAULT_PERIODS
        else "month"
    )
    return history.query.period or default


def index(history: History, since: date, by: str) -> Iterator[pa.Table]:
    """Yield the three indices for each group and period. A group's first period is 100.

    With weights, each class of a group has its own indices, and the group's are their mean.
    """
    period, query = period_of(history, since), history.query
    packs = history.pack_panels(since, every_crawl=True)
    changes = [change for panel in packs for change in size_changes(panel)]
    series = UnitPriceSeries(history.pack_panels(since), changes)
    strata, weights = _strata(history, by)
    for batch in grouped(history, map(series.applied_to, history.panels(since)), by):
        sums: dict[int, Array] = {}
        found: dict[int, _Figures] = {}
        for panel, groups in batch:
            periods, logs, priced = _by_period(panel, period)
            stratum = np.asarray(pc.index_in(panel.offers[query.stratum], strata).fill_null(0))
            cells = groups.of.astype(np.int64) * len(weights) + stratum
            order = np.argsort(cells, kind="stable")
            for rows in np.split(order, np.flatnonzero(starts(cells[order]))[1:]):
                cell = int(cells[rows[0]])
                pairs = np.stack([priced[rows].T @ priced[rows], priced[rows].T @ logs[rows]])
                if by in ("product", "offer"):
                    found[cell] = _indices(*pairs)
                else:
                    sums[cell] = sums.get(cell, 0) + pairs
                if len(sums) * len(periods) ** 2 > _MAX_PAIRS:
                    raise InputError("too many groups and periods: give a longer --period")
        found |= {cell: _indices(*pairs) for cell, pairs in sums.items()}
        if len(strata):
            found = _weighted(found, weights, len(periods))
        yield _table(groups.labels, periods, found)


def weights_of(history: History) -> dict[str | None, float | None]:
    """Return the weight of each class or category that the offers have, or None if it has none."""
    query = history.query
    names, weights = history.offers[query.stratum].unique().sort().to_pylist(), query.weights or {}
    return {name: weights.get(folded(name or "")) for name in names}


def _strata(history: History, by: str) -> tuple[pa.Array, Array]:
    """Return the classes that a group is divided into, and their weights.

    Where the weights do not apply, there are no classes, and the whole group has one weight.
    """
    if not history.query.is_weighted(by):
        return pa.array([], pa.string()), np.ones(1)
    if not any((weights := weights_of(history)).values()):
        raise InputError(f"no {history.query.stratum} of these offers has a weight")
    return pa.array(list(weights), pa.string()), np.array([each or 0 for each in weights.values()])


def _weighted(cells: dict[int, _Figures], weights: Array, width: int) -> dict[int, _Figures]:
    """Return each group's figures from those of its classes. `width` is the number of periods."""
    found = {}
    for group, its_cells in groupby(sorted(cells), lambda cell: cell // len(weights)):
        counted = [cell for cell in its_cells if weights[cell % len(weights)]]
        figures = np.full((5, len(counted), width), np.nan)
        for row, (periods, its_figures) in enumerate(map(cells.__getitem__, counted)):
            figures[:, row, periods] = its_figures
        # Only the classes that have prices share the group's weight.
        has_prices = np.isfinite(figures[0]).any(axis=1)
        its_weights = weights[np.array(counted, int) % len(weights)][has_prices]
        means = [weighted_levels(its_weights, np.exp(each[has_prices])) for each in figures[2:]]
        whole = np.array([*np.nansum(figures[:2], axis=1), *np.log(means)])
        found[group] = np.flatnonzero(whole[0]), whole[:, whole[0] > 0]
    return found


def _by_period(panel: Panel, period: str) -> tuple[Array, Array, Array]:
    """Return each period's first day, and two matrices of offers by periods.

    The first matrix has the mean log price, and the second has 1. Both have 0 where the offer has
    no price in the period.
    """
    days = panel.days
    if period == "week":
        days = days - (days + 3) % 7  # 1970 began on a Thursday.
    elif period == "month":
        days = days.astype("datetime64[D]").astype("datetime64[M]").astype("datetime64[D]")
    firsts, priced = np.flatnonzero(starts(days)), panel.state == PRICED
    logs = np.add.reduceat(np.log(np.where(priced, panel.price, 1)), firsts, axis=1)
    counts = np.add.reduceat(priced, firsts, axis=1, dtype=np.int64)
    return days[firsts].astype(np.int64), logs / np.maximum(counts, 1), (counts > 0).astype(float)


def _indices(matched: Array, logs: Array) -> _Figures:
    """Return the positions of the periods that have prices, and five figures for each of them.

    The figures are the number of offers, the number matched with the first period, and the logs of
    the three indices. `matched[s, t]` counts the offers that have a price in both periods, and
    `logs[s, t]` sums those offers' log prices in t.
    """
    periods = np.flatnonzero(matched.diagonal())
    if not len(periods):
        return periods, np.zeros((5, 0))
    matched, logs = (each[np.ix_(periods, periods)] for each in (matched, logs))
    jevons = ratio(logs - logs.T, matched)
    chained = np.append(0, np.cumsum(jevons.diagonal(1)))
    return periods, np.array([matched.diagonal(), matched[0], jevons[0], chained, _geks(jevons)])


def _geks(jevons: Array) -> Array:
    """Return the log price levels that best fit all bilateral log indices, by least squares.

    Where every pair of periods shares an offer, this equals GEKS's mean over all link periods.
    Where some pairs do not, every period that is linked to the first still gets a level, and the
    others get NaN.
    """
    links = np.isfinite(jevons)
    reached = links[0]
    while (further := links[reached].any(axis=0)).sum() > reached.sum():
        reached = further
    links, jevons = (each[np.ix_(reached, reached)] for each in (links, jevons))
    laplacian = np.diag(links.sum(axis=0)) - links
    levels = np.full(len(reached), np.nan)
    solved = np.linalg.solve(laplacian[1:, 1:], np.nansum(jevons, axis=0)[1:])
    levels[reached] = np.append(0, solved)
    return levels


def _table(labels: pa.Table, days: Array, found: dict[int, _Figures]) -> pa.Table:
    groups = sorted(found)
    periods, figures = zip(*(found[group] for group in groups), strict=True)
    offers, matched, *levels = np.concatenate(figures, axis=1)
    table = labels.take(np.repeat(groups, list(map(len, periods))))
    table = table.append_column("period", as_days(days[np.concatenate(periods)]))
    for name, counts in (("offers", offers), ("matched", matched)):
        table = table.append_column(name, pa.array(counts.astype(np.int64)))
    for name, logs in zip(("jevons", "chained_jevons", "geks_jevons"), levels, strict=True):
        table = table.append_column(name, as_figures(100 * np.exp(logs)))
    return table
