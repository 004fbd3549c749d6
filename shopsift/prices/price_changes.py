"""From one sighting of a price to the next: changes, the spells between them, and sales."""

from functools import cached_property

import numpy as np

from shopsift.prices.panel import MISSED, PRICED, Array, Panel
from shopsift.prices.query import PriceQuery

# A sale may be cut deeper this many times before the old price returns.
_SALE_PRICES = 4


class Steps:
    """Arrays with a value for each sighting of an offer for sale, by offer and day."""

    def __init__(self, panel: Panel, question: PriceQuery) -> None:
        self._sale_days = question.sale_days
        state = panel.state.ravel()
        cells = np.flatnonzero(state == PRICED)
        self.offer, self.column = np.divmod(cells, len(panel.days))
        self.day = panel.days[self.column]
        self.price = panel.price.ravel()[cells]
        self._regular_price = panel.regular_price.ravel()[cells]
        self.days_since = _growth(self.day)
        was_off_sale = _growth(np.cumsum((state > MISSED) & (state < PRICED))[cells]) > 0
        # Whether it is compared with the sighting before it.
        self.follows = (_growth(self.offer) == 0) & (self.days_since <= question.max_gap)
        self.follows &= ~was_off_sale
        self.follows[:1] = False
        # Whether a crawl between the two missed it, so that a change's day is not known.
        self.after_gap = self.follows & (_growth(np.cumsum(state == MISSED)[cells]) > 0)
        self.changed = self.follows & (_growth(self.price) != 0)
        # The sighting at which each spell of one price starts.
        self.spells = np.flatnonzero(~self.follows | self.changed)

    @cached_property
    def is_sale(self) -> Array:
        """Whether the price changed because a sale started, was cut deeper, or ended."""
        at = np.flatnonzero(self.changed)
        before, after = self._regular_price[at - 1], self._regular_price[at]
        fell = self.price[at] < self.price[at - 1]
        # Some shops always show a higher price. Where that moves too, it is no sale.
        advertised = np.where(fell, (after > 0) & (before == 0), (before > 0) & (after == 0))
        is_sale = np.zeros(len(self.price), bool)
        is_sale[at] = advertised | ((before > 0) & (before == after))
        is_sale[self.spells[self._in_dips()]] = True
        return is_sale

    def _in_dips(self) -> Array:
        """For each spell, whether it starts in, or ends, a short dip below a price that returns."""
        price, day, changed = (each[self.spells] for each in (self.price, self.day, self.changed))
        in_dip = np.zeros(len(price), bool)
        # The spells after which all so far have been cheaper.
        tops = np.arange(len(price))
        for length in range(1, _SALE_PRICES + 1):
            tops = tops[tops + length + 1 < len(price)]
            tops = tops[changed[tops + length] & (price[tops + length] < price[tops])]
            back = tops + length + 1
            has_returned = changed[back] & (price[back] == price[tops])
            dips = tops[has_returned & (day[back] - day[tops + 1] <= self._sale_days)]
            in_dip[dips[:, None] + np.arange(1, length + 2)] = True
        return in_dip


def _growth(values: Array) -> Array:
    return np.diff(values, prepend=values[:1])
