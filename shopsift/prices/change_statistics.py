"""How often prices change, by how much, and how far shops change them together."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.prices.grouping import Groups, Sums, entries, medians, summarise
from shopsift.prices.history import History
from shopsift.prices.panel import Array, Panel, as_figures, ratio
from shopsift.prices.price_changes import Steps

# Sizes are counted in hundredths of a percent, up to a hundredfold rise.
_LARGEST = 1_000_000
_EDGES = (0, 2, 5, 10, 20, 50)
_RANGES = ("0_2", "2_5", "5_10", "10_20", "20_50", "50_up")
BINS = [f"fall_{each}" for each in reversed(_RANGES)] + [f"rise_{each}" for each in _RANGES]
_KINDS = ("regular", "sale")


def frequency(history: History, since: date, by: str) -> Iterator[pa.Table]:
    def count(panel: Panel, groups: Groups) -> Sums:
        steps, limit = Steps(panel, history.question), history.question.max_gap
        kinds = {"all": steps.follows, "changed": steps.changed, "sale": steps.is_sale}
        return {"after_gap": groups.total(steps.offer[steps.after_gap])} | {
            name: groups.tally(steps.offer[kept], steps.days_since[kept], limit)
            for name, kept in kinds.items()
        }

    def finish(sums: Sums) -> dict[str, Any]:
        overall = _daily_chance(sums["all"], sums["changed"])
        regular = _daily_chance(sums["all"], sums["changed"] - sums["sale"])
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

    return summarise(history, history.panels(since), by, count, finish)


def _daily_chance(compared: sparse.csr_array, changed: sparse.csr_array) -> Array:
    """The likeliest chance f of a change in a day, from tallies by the days between sightings.

    Over d days a price holds with (1 - f)^d, so a gap may hide several changes without lowering
    the estimate. With no gaps it is changes / comparisons.
    """
    size = compared.shape[0]
    groups, days, counts = entries(changed)
    quiet_days = (compared - changed) @ np.arange(compared.shape[1])
    low, high = np.zeros(size), np.ones(size)
    for _ in range(40):
        middle = (low + high) / 2
        holds = (1 - middle[groups]) ** days
        # The likelihood's slope is zero where the two sides are equal.
        is_low = np.bincount(groups, counts * days * holds / (1 - holds), size) >= quiet_days
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return np.where(compared.sum(axis=1) > 0, low, np.nan)


def sizes(history: History, since: date, by: str) -> Iterator[pa.Table]:
    def count(panel: Panel, groups: Groups) -> Sums:
        steps = Steps(panel, history.question)
        at = np.flatnonzero(steps.changed)
        offer, factor = steps.offer[at], steps.price[at] / steps.price[at - 1]
        size = np.round(np.minimum(np.abs(factor - 1) * 10_000, _LARGEST)).astype(int)
        # Each group has a row for each kind.
        rows = np.arange(2 * len(groups.labels))
        kinds, row = Groups(rows, pa.table({"row": rows})), 2 * groups.of[offer] + steps.is_sale[at]
        return {
            "rise": kinds.tally(row[factor > 1], size[factor > 1], _LARGEST),
            "fall": kinds.tally(row[factor <= 1], size[factor <= 1], _LARGEST),
            "logs": kinds.total(row, np.abs(np.log(factor))),
        }

    tables = summarise(history, history.panels(since), by, count, _size_figures)
    return (table.filter(pc.field("changes") > 0) for table in tables)


def _size_figures(sums: Sums) -> dict[str, Any]:
    rises, falls = sums["rise"].sum(axis=1), sums["fall"].sum(axis=1)
    bins = {}
    for way in ("fall", "rise"):
        rows, values, counts = entries(sums[way])
        places = np.digitize(values / 100, _EDGES) - 1
        for place, name in enumerate(_RANGES):
            inside = np.bincount(rows, counts * (places == place), len(rises))
            bins[f"{way}_{name}"] = inside.astype(np.int64)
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
    """When a shop changes a product's price, how many of its other sellers do so that day."""

    def count(panel: Panel, groups: Groups) -> Sums:
        steps = Steps(panel, history.question)
        regular = _together(panel, groups, steps, steps.changed & ~steps.is_sale)
        sums = _together(panel, groups, steps, steps.changed)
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

    return summarise(history, history.panels(since), by, count, finish)


def _together(panel: Panel, groups: Groups, steps: Steps, changed: Array) -> Sums:
    # A shop counts once however many offers of the product it has, and not at all on a day when
    # its change could have been an earlier day's.
    offers = np.flatnonzero(starts(panel.seller))
    watched, moved = np.zeros((2, len(offers), len(panel.days)), bool)
    for matrix, kept in ((watched, steps.follows), (moved, changed)):
        kept = kept & ~steps.after_gap
        matrix[panel.seller[steps.offer[kept]], steps.column[kept]] = True
    habit = moved.sum(axis=1) / np.maximum(watched.sum(axis=1), 1)
    product, (seller, column) = panel.product[offers], np.nonzero(moved)
    members = sparse.csr_array((np.ones(len(offers)), (product, np.arange(len(offers)))))

    def of_others(matrix: Array) -> Array:
        return np.asarray((members @ matrix)[product[seller], column] - matrix[seller, column])

    rivals = of_others(watched)
    weights = {
        "changes": rivals > 0,
        "rivals": rivals,
        "together": of_others(moved),
        "chance": of_others(watched * habit[:, None]),
    }
    return {name: groups.total(offers[seller], each) for name, each in weights.items()}
