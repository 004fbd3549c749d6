"""Lists how each shop's price for each own or watched product has changed."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.records import UNAVAILABLE, Row
from shopsift.reports.morning.earlier_offers import earlier_offers
from shopsift.reports.morning.market import Market, ShopTimes
from shopsift.reports.morning.shop_prices import (
    LeftOut,
    own_price_counts,
    shop_prices,
)
from shopsift.reports.morning.standings import by_name, percent_above
from shopsift.store.folder import Store
from shopsift.store.report_marks import Mark
from shopsift.store.schemas import TEXT, TIME
from shopsift.store.verdicts import verdicts_of

_INSTANT = timedelta(milliseconds=1)


def mark_after(market: Market, since: Mark) -> Mark:
    """Return the mark that follows the changes since a `completed` one."""
    offers, times = market.unmatched, since.times
    place = pc.index_in(offers["shop"], pa.array(list(times), TEXT))
    is_new = pc.greater(offers["first_seen"].cast(TIME), pa.array(times.values(), TIME).take(place))
    is_waiting = pc.or_(is_new, pc.is_in(offers["offer_id"], pa.array(since.waiting, TEXT)))
    # A removed shop keeps its place, or its latest day would be told again once it is restored.
    now = times | {name: shop.changed_at for name, shop in market.shops.items()}
    return Mark(now, frozenset(offers["offer_id"].filter(is_waiting).to_pylist()))


def completed(store: Store, market: Market, mark: Mark) -> Mark:
    """Return the mark, with a start for each shop that it does not have."""
    found = dict(mark.times)
    for shop, times in market.shops.items():
        # A shop's latest time goes back when an import is removed.
        found[shop] = min(found.get(shop) or _start_of(store, times), times.changed_at)
    return mark._replace(times=found)


def _start_of(store: Store, shop: ShopTimes) -> datetime:
    """Return the eve of the shop's latest day or, on its first, the end of its first whole crawl.

    Without either, nothing of it has changed yet.
    """
    eve = store.calendar.start_of(store.calendar.day_of(shop.changed_at)) - _INSTANT
    if shop.first_seen <= eve:
        return eve
    whole = (v for v in verdicts_of(store, shop.shop) if v.get("complete") and v["offers"])
    ends = (datetime.fromisoformat(each["ended_at"]) for each in whole)
    return min(ends, default=shop.changed_at)


def mark_before(store: Store, market: Market, day: date) -> Mark:
    """Return the eve of the day. A shop that came later starts when its first day ends."""
    calendar, found = store.calendar, {}
    for shop, times in market.shops.items():
        second_day = calendar.day_of(times.first_seen) + timedelta(days=1)
        found[shop] = calendar.start_of(max(day, second_day)) - _INSTANT
    return Mark(found)


def changes_since(store: Store, market: Market, mark: Mark) -> list[Row]:
    """Return the changes. Those that undercut an own price come first, and then the largest."""
    told = [offer for offer in market.offers if offer["offer_id"] not in mark.waiting]
    earlier, prices = earlier_offers(store, told, mark.times), market.prices
    old_prices = shop_prices(earlier, market.currencies, market.mine)
    today = {offer["offer_id"]: offer for offer in market.offers}
    known = {offer["offer_id"] for offer in earlier}
    changes = []
    for product in old_prices.keys() | prices.keys():
        before, after = _current(old_prices.get(product, {})), _current(prices.get(product, {}))
        own = prices.get(product, {}).get(market.mine or "")
        for shop in before.keys() | after.keys():
            old, new = before.get(shop), after.get(shop)
            if new and new["is_unmatched"] and not old:
                continue  # It is told of once it has a product, which may be an own one.
            time = new["last_seen"] if new else today[before[shop]["offer_id"]]["gone_at"]
            # An offer that has only aged has no time, and nothing is known of it.
            for event, field in _events(old, new, known) if time else ():
                changes.append(_change(event, field, old, new, own) | {"seen": time})
    return sorted(changes, key=_importance)


def _current(shops: Mapping[str, Row]) -> dict[str, Row]:
    return {shop: offer for shop, offer in shops.items() if offer["left_out"] != LeftOut.STALE}


def _events(old: Row | None, new: Row | None, known: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each event's name, and the field that has its old and new price."""
    if not old or not new:
        yield "gone" if not new else "back" if new["offer_id"] in known else "new", "price"
        return
    if event := _price_event(old, new):
        yield event, "price"
    if old["offer_id"] == new["offer_id"] and old["member_price"] != new["member_price"]:
        yield "member_price_change", "member_price"


def _price_event(old: Row, new: Row) -> str | None:
    was_out, is_out = (offer["availability"] in UNAVAILABLE for offer in (old, new))
    if was_out != is_out:
        return "sold_out" if is_out else "back"
    if _terms(old) != _terms(new) and (old["price"] is not None or new["price"] is not None):
        return "other_price"
    if old["price"] != new["price"]:
        return "fall" if new["price"] < old["price"] else "rise"
    return None


def _terms(offer: Row) -> tuple[object, ...]:
    """Return what two prices must share for one to be so many percent above the other."""
    return offer["price"] is None, offer["currency"], bool(offer["is_from_price"])


def _change(event: str, field: str, old: Row | None, new: Row | None, own: Row | None) -> Row:
    offer = new or old or {}
    old_price, new_price = (each[field] if each else None for each in (old, new))
    is_alike = old and new and _terms(old) == _terms(new)
    was_below, is_below = (field == "price" and _is_below(each, own) for each in (old, new))
    return {
        "product_id": offer["product_id"],
        "name": (own or offer)["name"],
        "shop": offer["shop"],
        "event": event,
        "old_price": old_price,
        "old_currency": old and old["currency"],
        "new_price": new_price,
        "currency": offer["currency"],
        "change_percent": percent_above(new_price, old_price) if is_alike else None,
        "my_price": own and own["price"],
        "my_currency": own and own["currency"],
        "was_below_mine": was_below,
        "is_below_mine": is_below,
        "is_watched": offer["is_watched"],
        "url": offer["url"],
    }


def _is_below(offer: Row | None, own: Row | None) -> bool:
    if not (offer and own and own_price_counts(own)) or offer["shop"] == own["shop"]:
        return False
    is_compared = not offer["left_out"] and offer["currency"] == own["currency"]
    return bool(is_compared and offer["price"] < own["price"])


def undercuts(change: Row) -> bool:
    """Return whether the change has taken a rival's price below the own one."""
    return bool(change["is_below_mine"] and not change["was_below_mine"])


def _importance(change: Row) -> tuple[object, ...]:
    size = abs(change["change_percent"] or 0)
    return not undercuts(change), -size, *by_name(change), change["shop"], change["event"]
