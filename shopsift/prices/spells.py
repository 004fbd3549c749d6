"""Measures price spells, the runs of days for which an offer keeps one price."""

from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from shopsift.prices import grouping
from shopsift.prices.grouping import OFFER_LABELS, Groups, Sums, medians, summarise
from shopsift.prices.history import History
from shopsift.prices.panel import Array, Panel, as_days, as_figures, as_prices, ratio
from shopsift.prices.price_changes import PriceSeries

# A spell's censoring is at the position `2 * has_start + has_end`.
_CENSORED = pa.array(["both", "left", "right", None])


class Spells(NamedTuple):
    """Arrays with a value for each spell."""

    offer: Array
    price: Array
    first_day: Array
    last_day: Array
    # The days until the next price was seen or, without one, through the last observation.
    days: Array
    # Whether the start, and the end, was seen as a change of price. If not, it is censored.
    has_start: Array
    has_end: Array
    # Whether a failed or partial crawl hides the day of either change.
    is_uncertain: Array


def spells(history: History, since: date, by: str) -> Iterator[pa.Table]:
    """Yield a row for each spell by offer, and each group's durations by another grouping."""
    longest = (history.last_day - history.first_day).days + 1

    def count(panel: Panel, groups: Groups) -> Sums:
        found = _spells(PriceSeries(panel, history.query))
        complete, open_ended = found.has_start & found.has_end, found.has_start & ~found.has_end
        return {
            "spells": groups.total(found.offer),
            "complete": groups.histogram(found.offer[complete], found.days[complete], longest),
            "right": groups.histogram(found.offer[open_ended], found.days[open_ended], longest),
            "left": groups.total(found.offer[~found.has_start & found.has_end]),
            "both": groups.total(found.offer[~found.has_start & ~found.has_end]),
            "uncertain": groups.total(found.offer[found.is_uncertain]),
        }

    if by == "offer":
        return (
            _spell_table(p, _spells(PriceSeries(p, history.query))) for p in history.panels(since)
        )
    return summarise(history, history.panels(since), by, count, _figures)


def _spells(series: PriceSeries) -> Spells:
    first = series.spell_starts
    last = np.append(first, len(series.day))[1:] - 1
    following = np.roll(first, -1)
    # The last spell wraps round to the first observation, which is never a change.
    has_start, has_end = series.changed[first], series.changed[following]
    days = np.where(has_end, series.day[following], series.day[last] + 1) - series.day[first]
    is_uncertain = series.after_gap[first] | series.after_gap[following]
    where = series.offer[first], series.price[first], series.day[first], series.day[last]
    return Spells(*where, days, has_start, has_end, is_uncertain)


def _spell_table(panel: Panel, found: Spells) -> pa.Table:
    columns = {
        **panel.offer_columns(found.offer, *OFFER_LABELS),
        "price": as_prices(found.price),
        **panel.offer_columns(found.offer, "currency"),
        "first_day": as_days(found.first_day),
        "last_day": as_days(found.last_day),
        "days": found.days,
        "censored": _CENSORED.take(2 * found.has_start + found.has_end),
        "uncertain": found.is_uncertain,
    }
    return pa.table(columns)


def _figures(sums: Sums) -> dict[str, Any]:
    complete = sums["complete"]
    count, days = complete.sum(axis=1), complete @ np.arange(complete.shape[1])
    return {
        "spells": sums["spells"],
        "complete": count,
        "left_censored": sums["left"],
        "right_censored": sums["right"].sum(axis=1),
        "both_censored": sums["both"],
        "uncertain": sums["uncertain"],
        "mean_days": as_figures(ratio(days, count)),
        "median_days": as_figures(medians(complete)),
        "survival_median_days": as_figures(_survival_medians(complete, sums["right"])),
    }


def _survival_medians(complete: sparse.csr_array, censored: sparse.csr_array) -> Array:
    """Return each group's Kaplan-Meier median, from histograms of spells by their length.

    It is the first length at which at most half of the spells survive, or NaN if there is none.
    """
    # A censored spell of n days is not known to outlast day n, so it leaves the risk set just
    # before the complete spells of n days end. It goes in column 2n, and they go in 2n + 1.
    size, width = complete.shape
    ended, lost = complete.tocoo(), censored.tocoo()
    at = np.append(ended.row, lost.row), np.append(2 * ended.col + 1, 2 * lost.col)
    both = sparse.csr_array((np.append(ended.data, lost.data), at), (size, 2 * width))
    groups, places, counts = grouping.histogram_entries(both)
    at_risk = both.sum(axis=1)[groups] - grouping.running_sums(groups, counts) + counts
    # The floor keeps the logarithm finite, and is below a half all the same.
    survival = np.maximum(1 - counts * (places % 2) / at_risk, 0.25)
    halved = grouping.running_sums(groups, np.log(survival)) <= np.log(0.5) + 1e-9
    return grouping.first_of_each(groups[halved], places[halved] // 2, size)
