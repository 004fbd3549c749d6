"""Finds the days on which one size of a pack replaced another, and joins the two price series."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shopsift.dedup.arrays.sorted_keys import ends, starts
from shopsift.prices.pack_sizes import Resizing, resizing
from shopsift.prices.panel import GONE, MISSED, PRICED, Array, Panel, factorize


class SizeChange(NamedTuple):
    old_offer_id: str
    offer_id: str
    # The new pack's first day, and the old pack's last.
    day: int
    earlier_day: int
    old_price: int
    price: int
    sizes: Resizing
    # This is the offer that has the event: the new pack or, if the query leaves that out, the old.
    shown_id: str | None

    @property
    def factor(self) -> float:
        """How many times the new pack holds what the old one did."""
        return self.sizes.quantity / self.sizes.old_quantity


def size_changes(packs: Panel) -> Iterator[SizeChange]:
    """Yield the changes in one of `History.pack_panels`, each place's in their order."""
    offers, is_listed = packs.offers.to_pylist(), packs.state > GONE
    # An offer that was listed on a day counts for all of it, unless it was then found to be gone.
    is_known, columns = packs.state > MISSED, np.arange(len(packs.days))
    last = np.maximum.accumulate(np.where(is_known, columns, 0), axis=1)[:, ends(packs.days)]
    on_day = np.take_along_axis(is_listed, last, axis=1) & (
        packs.days[last] == packs.days[ends(packs.days)]
    )
    firsts = np.flatnonzero(starts(factorize(packs.offers["place"])))
    for start, end in pairwise([*firsts, len(offers)]):
        listed, seen = is_listed[start:end], on_day[start:end]
        names = [offer["offer_name"] for offer in offers[start:end]]
        for *pair, before, column in _replacements(listed, seen @ seen.T, names):
            old, new = (start + each for each in pair)
            if offers[old]["currency"] != offers[new]["currency"]:
                continue
            prices, chosen = packs.price[old, :column], (offers[new], offers[old])
            sizes = resizing(offers[old]["offer_name"], offers[new]["offer_name"])
            assert sizes
            yield SizeChange(
                offers[old]["offer_id"],
                offers[new]["offer_id"],
                int(packs.days[column]),
                int(packs.days[before]),
                int(prices[prices > 0][-1:].sum()),
                int(packs.price[new, column]),
                sizes,
                next((offer["offer_id"] for offer in chosen if offer["is_selected"]), None),
            )


def _replacements(
    listed: Array, together: Array, names: list[str]
) -> Iterator[tuple[int, int, int, int]]:
    """Yield an old and a new offer of one place, the old one's last column and the new one's first.

    `together` says of two offers whether they were ever sold side by side.
    """
    # This maps each offer that has been listed, and not yet replaced, to its last column.
    last: dict[int, int] = {}
    is_turn = np.diff(listed, axis=1, prepend=False).any(axis=0)
    now: list[int] = []
    for column in np.flatnonzero(is_turn).tolist():
        last |= dict.fromkeys(now, column - 1)
        now = np.flatnonzero(listed[:, column]).tolist()
        pairs = [
            (-last[old], abs(np.log(sizes.quantity / sizes.old_quantity)), old, new)
            for new in now
            if new not in last
            for old in last
            if old not in now and not together[old, new]
            if (sizes := resizing(names[old], names[new]))
        ]
        # Where several sizes change at once, each is replaced by the nearest.
        for *_, old, new in sorted(pairs):
            if old in last and new not in last:
                yield old, new, last.pop(old), column
                last[new] = column


class UnitPriceSeries:
    """The prices of resized packs, each pack's series joined to that of the one that it replaced.

    A joined series is in the prices of its last size, so it moves as the unit price does. It
    belongs to the latest of its offers that the query selects, and the others have no prices.
    """

    def __init__(self, pack_panels: Iterable[Panel], changes: Iterable[SizeChange]) -> None:
        changes = list(changes)
        changed = {offer_id for each in changes for offer_id in (each.old_offer_id, each.offer_id)}
        series, owners = dict[str, Array](), dict[str, str | None]()
        for panel in pack_panels:
            days, prices = panel.days, panel.price * (panel.state == PRICED)
            offers = panel.offers.select(["offer_id", "is_selected"]).to_pylist()
            for offer, its_prices in zip(offers, prices, strict=True):
                if (offer_id := offer["offer_id"]) in changed:
                    series[offer_id] = its_prices.astype(float)
                    owners[offer_id] = offer_id if offer["is_selected"] else None
        for change in changes:
            old, new = series[change.old_offer_id], series[change.offer_id]
            moved = (days < change.day) & (old > 0)
            new[moved], old[moved] = old[moved] * change.factor, 0
            if not owners[change.offer_id]:
                owners[change.offer_id] = owners[change.old_offer_id]
                owners[change.old_offer_id] = None
        self._prices = {offer_id: np.zeros(len(each)) for offer_id, each in series.items()}
        self._prices |= {owner: series[each] for each, owner in owners.items() if owner}

    def applied_to(self, panel: Panel) -> Panel:
        """Return the panel with these series in place of its offers' own prices."""
        if not self._prices:
            return panel
        state, price = panel.state.copy(), panel.price.astype(float)
        for row, offer_id in enumerate(panel.offers["offer_id"].to_pylist()):
            if (prices := self._prices.get(offer_id)) is not None:
                state[row], price[row] = np.where(prices > 0, PRICED, MISSED), prices
        return replace(panel, state=state, price=price)
