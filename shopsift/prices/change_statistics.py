"""How often prices change, by how much, and how far shops change them together."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.prices.events import context_start
from shopsift.prices.grouping import Groups, Sums, histogram_entries, medians, summarise
from shopsift.prices.history import History
from shopsift.prices.panel import Array, Panel, as_figures, ratio
from shopsift.prices.price_changes import PriceSeries

# Sizes of changes are counted in basis points (0.01%), up to a hundredfold rise.
_MAX_BASIS_POINTS = 1_000_000
# The lower edge of each bin of sizes, in percent.
_EDGES = (0, 2, 5, 10, 20, 50)
_RANGES = ("0_2", "2_5", "5_10", "10_20", "20_50", "50_up")
BINS = [f"fall_{each}" for each in reversed(_RANGES)] + [f"rise_{each}" for each in _RANGES]
_KINDS = ("regular", "sale")


def frequency(history: History, since: date, by: str) -> Iterator[pa.Table]:
    """Yield each group's daily probability of a price change, and the implied duration."""

    def count(panel: Panel, groups: Groups) -> Sums:
        series, limit = PriceSeries(panel, history.query, since), history.query.max_gap
        kinds = {"all": series.is_compared, "changed": series.changed, "sale": series.is_sale}
        return {"after_gap": groups.total(series.offer[series.after_gap])} | {
            name: groups.histogram(series.offer[kept], series.days_since[kept], limit)
            for name, kept in kinds.items()
        }

    def finish(sums: Sums) -> dict[str, Any]:
        overall = _daily_probability(sums["all"], sums["changed"])
        regular = _daily_probability(sums["all"], sums["changed"] - sums["sale"])
        return {
            "comparisons": sums["all"].sum(axis=1),
            "after_gap": sums["after_gap"],
            "changes": sums["changed"].sum(axis=1),
            "sale_changes": sums["sale"].sum(axis=1),
            "daily_percent": as_figures(100 * overall),
            "regular_daily_percent": as_figures(100 * regular),
            "implied_days": as_figures(ratio(np.ones(1), overall)),
            "regular_implied_days": as_figures(ratio(np.ones(1), regular)),
        }

    return summarise(history, history.panels(context_start(history, since)), by, count, finish)


def _daily_probability(compared: sparse.csr_array, changed: sparse.csr_array) -> Array:
    """Return each group's maximum likelihood estimate of the daily probability f of a change.

    Both histograms count comparisons by the days between their two observations. A price holds for
    d days with probability (1 - f)^d, so a gap may hide several changes without lowering the
    estimate. With no gaps, the estimate is changes / comparisons.
    """
    size = compared.shape[0]
    groups, days, counts = histogram_entries(changed)
    unchanged_days = (compared - changed) @ np.arange(compared.shape[1])
    low, high = np.zeros(size), np.ones(size)
    for _ in range(40):
        middle = (low + high) / 2
        holds = (1 - middle[groups]) ** days
        # Bisection finds the f at which the two sides are equal, where the likelihood peaks.
        is_low = np.bincount(groups, counts * days * holds / (1 - holds), size) >= unchanged_days
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return np.where(compared.sum(axis=1) > 0, low, np.nan)


def sizes(history: History, since: date, by: str) -> Iterator[pa.Table]:
    """Yield the distribution of each group's price changes, for regular and sale changes apart."""

    def count(panel: Panel, groups: Groups) -> Sums:
        series = PriceSeries(panel, history.query, since)
        at = np.flatnonzero(series.changed)
        offer, factor = series.offer[at], series.price[at] / series.price[at - 1]
        size = np.round(np.minimum(np.abs(factor - 1) * 10_000, _MAX_BASIS_POINTS)).astype(int)
        # Each group gets two rows, the first for regular changes and the second for sales.
        rows = np.arange(2 * len(groups.labels))
        kinds = Groups(rows, pa.table({"row": rows}))
        row = 2 * groups.of[offer] + series.is_sale[at]
        return {
            "rise": kinds.histogram(row[factor > 1], size[factor > 1], _MAX_BASIS_POINTS),
            "fall": kinds.histogram(row[factor <= 1], size[factor <= 1], _MAX_BASIS_POINTS),
            "logs": kinds.total(row, np.abs(np.log(factor))),
        }

    tables = summarise(
        history, history.panels(context_start(history, since)), by, count, _size_figures
    )
    return (table.filter(pc.field("changes") > 0) for table in tables)


def _size_figures(sums: Sums) -> dict[str, Any]:
    rises, falls = sums["rise"].sum(axis=1), sums["fall"].sum(axis=1)
    bins = {}
    for direction in ("fall", "rise"):
        rows, values, counts = histogram_entries(sums[direction])
        places = np.digitize(values / 100, _EDGES) - 1
        for place, name in enumerate(_RANGES):
            inside = np.bincount(rows, counts * (places == place), len(rises))
            bins[f"{direction}_{name}"] = inside.astype(np.int64)
    return {
        "kind": _KINDS * (len(rises) // 2),
        "changes": rises + falls,
        "rises": rises,
        "falls": falls,
        "median_rise_percent": as_figures(medians(sums["rise"]) / 100),
        "median_fall_percent": as_figures(medians(sums["fall"]) / 100),
        "mean_log_points": as_figures(100 * ratio(sums["logs"], rises + falls)),
        **{name: bins[name] for name in BINS},
    }


def synchronisation(history: History, since: date, by: str) -> Iterator[pa.Table]:
    """Yield how often a product's other shops change its price on the same day as one shop."""

    def count(panel: Panel, groups: Groups) -> Sums:
        series = PriceSeries(panel, history.query, since)
        regular = _simultaneous_changes(panel, groups, series, series.changed & ~series.is_sale)
        sums = _simultaneous_changes(panel, groups, series, series.changed)
        return sums | {f"regular_{name}": value for name, value in regular.items()}

    def finish(sums: Sums) -> dict[str, Any]:
        shares = {
            f"{kind}{name}_percent": as_figures(
                100 * ratio(sums[kind + name], sums[kind + "rivals"])
            )
            for kind in ("", "regular_")
            for name in ("together", "chance")
        }
        return {name: sums[name].astype(np.int64) for name in ("changes", "rivals")} | shares

    return summarise(history, history.panels(context_start(history, since)), by, count, finish)


def _simultaneous_changes(
    panel: Panel, groups: Groups, series: PriceSeries, changed: Array
) -> Sums:
    """Return each group's sums over the changes that `changed` marks.

    `rivals` counts the other shops with a comparison on the day of a change, `together` those that
    changed too, and `chance` how many would if each changed at its own average rate.
    """
    # A shop counts once however many offers of the product it has, and not at all on a day when
    # its change could have been an earlier day's.
    offers = np.flatnonzero(starts(panel.seller))
    compared, moved = np.zeros((2, len(offers), len(panel.days)), bool)
    for matrix, kept in ((compared, series.is_compared), (moved, changed)):
        kept = kept & ~series.after_gap
        matrix[panel.seller[series.offer[kept]], series.column[kept]] = True
    change_rate = moved.sum(axis=1) / np.maximum(compared.sum(axis=1), 1)
    product, (seller, column) = panel.product[offers], np.nonzero(moved)
    members = sparse.csr_array((np.ones(len(offers)), (product, np.arange(len(offers)))))

    def of_others(matrix: Array) -> Array:
        """Return, for each change, the sum over the product's other shops on that day."""
        return np.asarray((members @ matrix)[product[seller], column] - matrix[seller, column])

    rivals = of_others(compared)
    weights = {
        "changes": rivals > 0,
        "rivals": rivals,
        "together": of_others(moved),
        "chance": of_others(compared * change_rate[:, None]),
    }
    return {name: groups.total(offers[seller], each) for name, each in weights.items()}
