"""Finds the shops that have stopped giving prices."""

from collections.abc import Iterator
from datetime import datetime

from shopsift.records import Row
from shopsift.reports.morning.market import Market, ShopTimes
from shopsift.store.folder import Store
from shopsift.store.verdicts import has_fallen, verdicts_of


def silent_shops(store: Store, market: Market) -> Iterator[Row]:
    """Yield each shop that gives no prices, or has lost many at once.

    `priced_at` is None if the shop's offers are still seen, but have lost their prices.
    """
    for shop in market.shops.values():
        if trouble := _trouble(store, shop):
            yield {"shop": shop.shop, "trouble": trouble, "priced_at": shop.priced_at}


def _trouble(store: Store, shop: ShopTimes) -> str | None:
    if not shop.prices:
        return "no_prices"
    verdicts = (each for each in verdicts_of(store, shop.shop) if not each.get("is_selective"))
    last = next(verdicts, None)
    # Prices that came after the last crawl, as from a list, make up for it.
    if not last or shop.last_seen > datetime.fromisoformat(last["ended_at"]):
        return None
    if not last["offers"]:
        return "crawl_failed"
    # A crawl that was stopped has not lost what it did not come to.
    is_stopped = last.get("pending") or last.get("unrefreshed")
    has_lost = has_fallen(last.get("earlier_offers") or 0, last["offers"])
    return "fewer_prices" if has_lost and not is_stopped else None
