"""Lists what happened to offers: they came, went, sold out, returned or changed in price."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.prices.grouping import OFFER_LABELS, Groups, Sums, summarise
from shopsift.prices.history import History
from shopsift.prices.panel import (
    GONE,
    MISSED,
    SOLD_OUT,
    Array,
    Panel,
    as_days,
    as_figures,
    as_prices,
    ratio,
)
from shopsift.prices.price_changes import PriceSeries
from shopsift.prices.query import PriceQuery
from shopsift.prices.size_changes import SizeChange, size_changes
from shopsift.store.calendar import day_number

_OF_THE_PRICE = ("new", "gone", "sold_out", "back", "sale_start", "sale_end", "fall", "rise")
_OF_THE_CARD = ("member_price_start", "member_price_end", "member_price_change")
_OF_PROMOTIONS = ("promotion_start", "promotion_end")
CONDITIONAL_EVENTS = (*_OF_THE_CARD, *_OF_PROMOTIONS)
SIZE_CHANGE = "size_change"
EVENTS = (*_OF_THE_PRICE, *CONDITIONAL_EVENTS, SIZE_CHANGE)
# Only a size change has these fields.
SIZE_FIELDS = pa.schema(
    dict.fromkeys(("old_quantity", "quantity"), pa.float64())
    | dict.fromkeys(("unit", "old_offer_id"), pa.string())
)


class Events(NamedTuple):
    """Arrays with a value for each event."""

    offer: Array
    # The event's position in `EVENTS`.
    kind: Array
    day: Array
    # When the offer was last known to be as it was before.
    earlier_day: Array
    old_price: Array
    price: Array
    # This is the position of a promotion in the panel's list, or of a size change in that of the
    # `_Resized`. For other events it is 0.
    detail: Array


class _Resized:
    """The size changes of a history, which stand for one offer's going and another's coming."""

    def __init__(self, history: History, start: date) -> None:
        panels = history.pack_panels(start, every_crawl=True)
        self.changes = [change for panel in panels for change in size_changes(panel)]
        self._of_offer = defaultdict[str, list[int]](list)
        for number, change in enumerate(self.changes):
            for offer_id in (change.old_offer_id, change.offer_id):
                self._of_offer[offer_id].append(number)

    def applied_to(self, panel: Panel, found: Events, since: date) -> Events:
        """Return the panel's events with its size changes, and without those that they replace."""
        is_kept, added = np.ones(len(found.offer), bool), []
        ids = panel.offers["offer_id"].to_pylist() if self.changes else []
        for row, offer_id in enumerate(ids):
            for number in self._of_offer.get(offer_id, ()):
                change, at = self.changes[number], np.flatnonzero(found.offer == row)
                kind, day = np.array(EVENTS)[found.kind[at]], found.day[at]
                if offer_id == change.offer_id:
                    is_replaced = np.isin(kind, ("new", "back")) & (day == change.day)
                else:
                    is_replaced = (kind == "gone") & (day >= change.day)
                    is_replaced &= found.earlier_day[at] <= change.day
                is_kept[at[is_replaced]] = False
                if offer_id == change.shown_id and change.day >= day_number(since):
                    when = EVENTS.index(SIZE_CHANGE), change.day, change.earlier_day
                    added.append((row, *when, change.old_price, change.price, number))
        more = np.array(added, np.int64).reshape(-1, len(found)).T
        return Events(*(np.append(a[is_kept], b) for a, b in zip(found, more, strict=True)))


def events(history: History, since: date, by: str) -> Iterator[pa.Table]:
    """Yield a row for each event by offer, and each group's counts by another grouping."""

    def count(panel: Panel, groups: Groups) -> Sums:
        found = _events(panel, history.query, since, resized)
        return {name: groups.total(found.offer[found.kind == n]) for n, name in enumerate(EVENTS)}

    start = context_start(history, since)
    panels, resized = history.panels(start, every_crawl=True), _Resized(history, start)
    if by == "offer":
        return (
            _event_table(panel, _events(panel, history.query, since, resized), resized.changes)
            for panel in panels
        )
    return summarise(history, panels, by, count)


def context_start(history: History, since: date) -> date:
    """Return the first day whose prices are needed to classify the events from `since` on.

    It reaches back to the start of any sale that is still on, and to the price before that sale.
    """
    start = history.days_before(since, history.query.max_gap + history.query.sale_days)
    # A source that is seldom read is compared with its last crawl, however old.
    for days in history.crawl_days(history.first_day).values():
        earlier = {d.crawl.source: d.crawl for d in days if d.day < since and d.crawl.has_offers}
        for source in earlier.keys() & {d.crawl.source for d in days if d.day >= since}:
            start = min(start, *(reading.day for reading in earlier[source].readings))
    return start


def _events(panel: Panel, query: PriceQuery, since: date, resized: _Resized) -> Events:
    """Return all events, sorted by offer and by day."""
    series = PriceSeries(panel, query)
    parts = _price_events(panel, series, since), *_conditional_events(panel, series, since)
    found = Events(*map(np.concatenate, zip(*parts, strict=True)))
    found = resized.applied_to(panel, found, since)
    order = np.lexsort((found.day, found.offer))
    return Events(*(each[order] for each in found))


def _conditional_events(panel: Panel, series: PriceSeries, since: date) -> Iterator[Events]:
    """Yield the events of card prices, whose prices are the card's, and those of promotions."""
    is_recent = series.is_compared & (series.day >= day_number(since))
    for matrix, kinds in ((panel.member_price, _OF_THE_CARD), (panel.promotion, _OF_PROMOTIONS)):
        values = matrix[series.offer, series.column]
        at = np.flatnonzero(is_recent & (values != np.roll(values, 1)))
        old, new = values[at - 1], values[at]
        # One promotion that gives way to another counts as the start of the second.
        is_change = (old > 0) & (kinds is _OF_THE_CARD)
        kind = EVENTS.index(kinds[0]) + np.select([new == 0, is_change], [1, 2], 0)
        when = series.offer[at], kind, series.day[at], series.day[at - 1]
        if kinds is _OF_THE_CARD:
            yield Events(*when, old, new, np.zeros_like(at))
        else:
            yield Events(*when, np.zeros_like(at), series.price[at], np.where(new > 0, new, old))


def _price_events(panel: Panel, series: PriceSeries, since: date) -> Events:
    is_sale = np.zeros(panel.state.shape, bool)
    is_sale[series.offer, series.column] = series.is_sale
    # A crawl that missed an offer says nothing of it, so it makes no event.
    known = panel.state > MISSED
    offer, column = np.nonzero(known)
    state, price, day = panel.state[known], panel.price[known], panel.days[column]
    # An offer that comes back is compared with its last price before it went.
    priced = np.maximum.accumulate(np.where(starts(offer) | (price > 0), np.arange(len(offer)), 0))
    differs = (state != np.roll(state, 1)) | (price != np.roll(price, 1))
    at = np.flatnonzero(~starts(offer) & differs & (day >= day_number(since)))
    was, now, old, new = state[at - 1], state[at], price[priced[at - 1]], price[at]
    is_first = panel.offers["first_day"].to_numpy()[offer[at]] >= day[at]
    moved, on_sale = (old > 0) & (new > 0) & (old != new), is_sale[offer[at], column[at]]
    # These are in the order of `_OF_THE_PRICE`, and the first that holds names the event.
    conditions = [
        (was == GONE) & is_first & (old == 0),
        now == GONE,
        (now == SOLD_OUT) & (was != SOLD_OUT),
        (now > SOLD_OUT) & (was <= SOLD_OUT),
        on_sale & (new < old),
        on_sale,
        moved & (new < old),
        moved,
    ]
    kind = np.select(conditions, list(range(len(_OF_THE_PRICE))), -1)
    found = offer[at], kind, day[at], day[at - 1], old, new, np.zeros_like(at)
    return Events(*(each[kind >= 0] for each in found))


def _event_table(panel: Panel, found: Events, changes: list[SizeChange]) -> pa.Table:
    factor = np.where(found.price > 0, ratio(found.price, found.old_price), np.nan)
    is_resized = found.kind == EVENTS.index(SIZE_CHANGE)
    resized = [changes[number] for number in found.detail[is_resized]]
    # A size change is measured by the unit price.
    factor[is_resized] /= [each.factor for each in resized]
    rows = [each.sizes._asdict() | {"old_offer_id": each.old_offer_id} for each in resized]
    places = pa.array(np.cumsum(is_resized) - 1, mask=~is_resized)
    sizes = pa.Table.from_pylist(rows, SIZE_FIELDS).take(places)
    columns = {
        "day": as_days(found.day),
        **panel.offer_columns(found.offer, *OFFER_LABELS),
        "event": pa.array(EVENTS).take(found.kind),
        "old_price": as_prices(found.old_price),
        "price": as_prices(found.price),
        **panel.offer_columns(found.offer, "currency"),
        "change_percent": as_figures(100 * (factor - 1)),
        "earlier_day": as_days(found.earlier_day),
        **panel.offer_columns(found.offer, "url"),
        "promotion": pa.array(panel.promotions, pa.string()).take(found.detail * ~is_resized),
        **{name: sizes[name] for name in SIZE_FIELDS.names},
    }
    return pa.table(columns)
