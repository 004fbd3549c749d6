"""Spells: how long a price lasts."""

from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from shopsift.prices import grouping as by_group
from shopsift.prices.grouping import OFFER_LABELS, Groups, Sums, medians, summarise
from shopsift.prices.history import History
from shopsift.prices.panel import Array, Panel, as_days, as_figures, as_prices, ratio
from shopsift.prices.price_changes import Steps

# By whether the start, and the end, was seen as a change of price.
_CENSORED = pa.array(["both", "left", "right", None])


class Spells(NamedTuple):
    offer: Array
    price: Array
    first_day: Array
    last_day: Array
    # Until the next price was seen; without one, through the last sighting.
    days: Array
    has_start: Array
    has_end: Array
    # Whether a failed or partial crawl hides the day of either change.
    is_uncertain: Array


def spells(history: History, since: date, by: str) -> Iterator[pa.Table]:
    longest = (history.last_day - history.first_day).days + 1

    def count(panel: Panel, groups: Groups) -> Sums:
        found = _spells(Steps(panel, history.question))
        complete, open_ended = found.has_start & found.has_end, found.has_start & ~found.has_end
        return {
            "spells": groups.total(found.offer),
            "complete": groups.tally(found.offer[complete], found.days[complete], longest),
            "right": groups.tally(found.offer[open_ended], found.days[open_ended], longest),
            "left": groups.total(found.offer[~found.has_start & found.has_end]),
            "both": groups.total(found.offer[~found.has_start & ~found.has_end]),
            "uncertain": groups.total(found.offer[found.is_uncertain]),
        }

    if by == "offer":
        return (_listed(p, _spells(Steps(p, history.question))) for p in history.panels(since))
    return summarise(history, history.panels(since), by, count, _figures)


def _spells(steps: Steps) -> Spells:
    first = steps.spells
    last = np.append(first, len(steps.day))[1:] - 1
    following = np.roll(first, -1)
    # The very first sighting is no change, so the last spell's wrapping round does no harm.
    has_start, has_end = steps.changed[first], steps.changed[following]
    days = np.where(has_end, steps.day[following], steps.day[last] + 1) - steps.day[first]
    is_uncertain = steps.after_gap[first] | steps.after_gap[following]
    where = steps.offer[first], steps.price[first], steps.day[first], steps.day[last]
    return Spells(*where, days, has_start, has_end, is_uncertain)


def _listed(panel: Panel, found: Spells) -> pa.Table:
    columns = {
        **panel.about(found.offer, *OFFER_LABELS),
        "price": as_prices(found.price),
        **panel.about(found.offer, "currency"),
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
    """Kaplan-Meier: the first length at which no more than half of the spells would go on."""
    # A spell seen on n days has not ended before day n, but was never tried on that day. So it
    # leaves the risk set just before the ends of length n: even places for it, odd for those.
    size, width = complete.shape
    ended, lost = complete.tocoo(), censored.tocoo()
    at = np.append(ended.row, lost.row), np.append(2 * ended.col + 1, 2 * lost.col)
    both = sparse.csr_array((np.append(ended.data, lost.data), at), (size, 2 * width))
    groups, places, counts = by_group.entries(both)
    at_risk = both.sum(axis=1)[groups] - by_group.running_sums(groups, counts) + counts
    # The floor keeps the logarithm finite, and is below a half all the same.
    going_on = np.maximum(1 - counts * (places % 2) / at_risk, 0.25)
    halved = by_group.running_sums(groups, np.log(going_on)) <= np.log(0.5) + 1e-9
    return by_group.first_of_each(groups[halved], places[halved] // 2, size)
