"""Turns a product's price histories into a line for each shop, and chooses the shops to chart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

import numpy as np

from shopsift.prices.panel import NO_CRAWL, PRICED, Array, Panel
from shopsift.records import PRICE_STEP, UNAVAILABLE, Row
from shopsift.store.offer_states import State

# The style sheets have this many line colours.
MAX_LINES = 6
# This has a price for each day on which the offer was seen, and None if there was none to pay.
Points = list[tuple[date, Decimal | None]]
_UNREAD = -1


class OfferHistory(NamedTuple):
    # This is the offer as it was last seen.
    offer: Row
    currency: str | None
    points: Points


class Spell(NamedTuple):
    first_day: date
    last_day: date
    price: Decimal


class ShopLine(NamedTuple):
    shop: str
    # This is the shop's cheapest offer of the product today.
    offer: Row
    points: Points
    is_own: bool

    @property
    def spells(self) -> Iterator[Spell]:
        for price, run in groupby(self.points, lambda point: point[1]):
            if price is not None:
                days = [day for day, _ in run]
                yield Spell(days[0], days[-1], price)


def daily_values(panel: Panel) -> Array:
    """Return the panel's states and prices as one matrix, whose rows `points_of` reads."""
    return np.select([panel.state == PRICED, panel.state == NO_CRAWL], [panel.price, _UNREAD], 0)


def points_of(days: Array, values: Array) -> Points:
    is_read = values != _UNREAD
    dates = days[is_read].astype("datetime64[D]").tolist()
    prices = [value * PRICE_STEP if value else None for value in values[is_read].tolist()]
    return list(zip(dates, prices, strict=True))


def shop_lines(
    histories: Iterable[OfferHistory], own_shop: str | None
) -> dict[str | None, list[ShopLine]]:
    """Return each currency's lines, with the shop that is cheapest today first.

    The user's own shop is among the first `MAX_LINES`, however dear it is.
    """
    groups = defaultdict[str | None, dict[str, list[OfferHistory]]](dict)
    for each in sorted(histories, key=lambda each: _rank(each.offer)):
        groups[each.currency].setdefault(each.offer["shop"], []).append(each)
    found = {}
    for currency, shops in groups.items():
        lines = [
            ShopLine(shop, its[0].offer, _lowest([each.points for each in its]), shop == own_shop)
            for shop, its in shops.items()
        ]
        if lines := [line for line in lines if any(price for _, price in line.points)]:
            last_day = max(line.points[-1][0] for line in lines)
            lines = [_held_until(line, last_day) for line in lines]
            rest = sorted(lines[MAX_LINES - 1 :], key=lambda line: not line.is_own)
            found[currency] = lines[: MAX_LINES - 1] + rest
    return found


def _rank(offer: Row) -> tuple[object, ...]:
    cannot_be_bought = offer["price"] is None, offer["availability"] in UNAVAILABLE
    state = list(State).index(offer["state"])
    return state, *cannot_be_bought, bool(offer["is_from_price"]), offer["price"] or 0


def _lowest(series: list[Points]) -> Points:
    """Return each day's lowest price. An offer's price holds from one of its points to the next."""
    prices, lowest = list(map(dict, series)), []
    held: list[Decimal | None] = [None] * len(series)
    for day in sorted({day for each in prices for day in each}):
        held = [
            its.get(day, before) if points and day <= points[-1][0] else None
            for its, before, points in zip(prices, held, series, strict=True)
        ]
        lowest.append((day, min(filter(None, held), default=None)))
    return lowest


def _held_until(line: ShopLine, day: date) -> ShopLine:
    """Lengthen the user's own line, since one's own list holds until it is replaced."""
    last_day, price = line.points[-1]
    holds = line.is_own and line.offer["state"] == State.CURRENT and last_day < day
    return line._replace(points=[*line.points, (day, price)]) if holds else line
