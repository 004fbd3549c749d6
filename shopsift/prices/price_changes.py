"""Finds price changes between an offer's successive observations, and which of them are sales.

An unadvertised sale is found with a V-shaped filter: the price dips, and soon returns to exactly
what it was.
"""

from datetime import date
from functools import cached_property

import numpy as np

from shopsift.prices.panel import MISSED, PRICED, Array, Panel
from shopsift.prices.query import PriceQuery
from shopsift.store.calendar import day_number

# A V-shaped sale may have this many lower prices before the old price returns.
_MAX_SALE_PRICES = 4


class PriceSeries:
    """A panel's observations of offers that were for sale with a price.

    Each attribute is an array with a value for each observation, sorted by offer and then by day.
    Those before `since` are in no comparison, and only show which later changes end a sale.
    """

    def __init__(self, panel: Panel, query: PriceQuery, since: date = date.min) -> None:
        self._sale_days = query.sale_days
        state = panel.state.ravel()
        cells = np.flatnonzero(state == PRICED)
        self.offer, self.column = np.divmod(cells, len(panel.days))
        self.day = panel.days[self.column]
        self.price = panel.price.ravel()[cells]
        self._regular_price = panel.regular_price.ravel()[cells]
        self.days_since = _differences(self.day)
        was_unavailable = _differences(np.cumsum((state > MISSED) & (state < PRICED))[cells]) > 0
        # This says whether the observation is compared with the one before it.
        self.is_compared = (_differences(self.offer) == 0) & (self.days_since <= query.max_gap)
        self.is_compared &= ~was_unavailable
        self.is_compared[:1] = False
        self._moved = self.is_compared & (_differences(self.price) != 0)
        # These are the positions of the observations at which a spell of one price starts.
        self.spell_starts = np.flatnonzero(~self.is_compared | self._moved)
        self.is_compared &= self.day - self.days_since >= day_number(since)
        self.changed = self.is_compared & self._moved
        # If a crawl between the two missed the offer, the day of a change is not known.
        self.after_gap = self.is_compared & (_differences(np.cumsum(state == MISSED)[cells]) > 0)

    @cached_property
    def is_sale(self) -> Array:
        """Return whether each price changed because a sale started, was cut deeper, or ended."""
        at = np.flatnonzero(self.changed)
        before, after = self._regular_price[at - 1], self._regular_price[at]
        fell = self.price[at] < self.price[at - 1]
        # Some shops always show a higher regular price. A change that moves it too is no sale.
        advertised = np.where(fell, (after > 0) & (before == 0), (before > 0) & (after == 0))
        is_sale = np.zeros(len(self.price), bool)
        is_sale[at] = advertised | ((before > 0) & (before == after))
        is_sale[self.spell_starts[self._in_dips()]] = True
        is_sale[~self.changed] = False
        return is_sale

    def _in_dips(self) -> Array:
        """Return whether each spell is part of a V-shaped sale, or is the return from one."""
        at = self.spell_starts
        price, day, changed = self.price[at], self.day[at], self._moved[at]
        in_dip = np.zeros(len(price), bool)
        # `tops` are the spells whose next `length` spells are all cheaper.
        tops = np.arange(len(price))
        for length in range(1, _MAX_SALE_PRICES + 1):
            tops = tops[tops + length + 1 < len(price)]
            tops = tops[changed[tops + length] & (price[tops + length] < price[tops])]
            back = tops + length + 1
            has_returned = changed[back] & (price[back] == price[tops])
            dips = tops[has_returned & (day[back] - day[tops + 1] <= self._sale_days)]
            in_dip[dips[:, None] + np.arange(1, length + 2)] = True
        return in_dip


def _differences(values: Array) -> Array:
    """Return each value minus the one before it, and 0 for the first."""
    return np.diff(values, prepend=values[:1])
