"""Finds the shops that have stopped giving prices."""

from collections.abc import Iterator
from datetime import datetime

from shopsift.records import Row
from shopsift.reports.morning.market import Market, ShopTimes
from shopsift.store.folder import Store, time_of
from shopsift.store.verdicts import has_fallen, verdicts_of


def silent_shops(store: Store, market: Market) -> Iterator[Row]:
    """Yield each shop that once gave prices, and now gives none or has lost many at once."""
    for shop in market.shops.values():
        if shop.priced_at and (found := _trouble(store, shop, shop.priced_at)):
            yield {"shop": shop.shop, "trouble": found, "priced_at": shop.priced_at}


def _trouble(store: Store, shop: ShopTimes, priced_at: datetime) -> str | None:
    verdicts = (each for each in verdicts_of(store, shop.shop) if not each.get("is_selective"))
    last = next(verdicts, None)
    if last and not last["offers"] and priced_at <= time_of(last["crawl_id"]):
        return "crawl_failed"
    if not shop.prices:
        return "no_prices"
    # A crawl that was stopped has not lost what it did not come to.
    is_finished = last and not (last.get("pending") or last.get("unrefreshed"))
    if last and is_finished and priced_at <= datetime.fromisoformat(last["ended_at"]):
        return (
            "fewer_prices" if has_fallen(last.get("earlier_offers") or 0, last["offers"]) else None
        )
    return None
