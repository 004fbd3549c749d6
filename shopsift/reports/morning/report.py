"""Puts the morning report together, and remembers where the next one's changes begin."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from shopsift.errors import StoreError
from shopsift.records import Row
from shopsift.reports.morning.changes import changes_since, completed, mark_after, mark_before
from shopsift.reports.morning.market import Market
from shopsift.reports.morning.shop_prices import LeftOut, shop_prices
from shopsift.reports.morning.silent_shops import silent_shops
from shopsift.reports.morning.standings import other_rows, own_rows
from shopsift.store.folder import Store
from shopsift.store.report_marks import Mark, ReportMarks, read_marks, write_marks
from shopsift.store.watch_list import WatchList


@dataclass(frozen=True)
class Report:
    mine: str | None
    # This is the time of the store's latest observation, or None in an empty store.
    time: datetime | None
    # These are the rivals that sell any own product, those that sell the most first.
    rivals: list[str]
    products: list[Row]
    changes: list[Row]
    # These are the watched products that the own shop does not sell.
    watched: list[Row]
    missing: list[Row]
    missing_count: int
    silent_shops: list[Row]
    # This counts the offers that the catalogue does not have yet, and that are thus not compared.
    unmatched: int
    watch_list: WatchList
    # This maps each product on the watch list to its name.
    watched_names: dict[str, str]
    # This is the day that was asked for, if the changes are not those since the last report.
    since: date | None = None

    @property
    def standing(self) -> Counter[str]:
        """The numbers of own products that are `dearer`, `cheapest` and `alone`."""
        return Counter(map(standing_of, self.products))

    @property
    def lacks_currency(self) -> bool:
        """Whether an own price is not compared because it names no currency."""
        unnamed = (row for row in self.products if row["my_price"] and not row["currency"])
        return any(o["left_out"] == LeftOut.CURRENCY for row in unnamed for o in row["offers"])


def standing_of(row: Row) -> str:
    """Return whether a rival is cheaper, none is, or there is nothing to compare."""
    if row["rank"] is None or not row["prices"]:
        return "alone"
    return "dearer" if row["rank"] > 1 else "cheapest"


def report_of(
    store: Store, market: Market, *, since: date | None = None, by_day: bool = False
) -> Report:
    """Return the report of the market's own shop, or without one, of the watched products alone.

    Its changes are those from the day `since` on, or else since the last report that had older
    prices. With `by_day`, that report must be of an earlier day, so a day's changes add up.
    """
    if since:
        mark = mark_before(store, market, since)
    else:
        mark = _last_report(store, market, by_day=by_day)
    changes, products = changes_since(store, market, mark), own_rows(market)
    by_product = defaultdict(list)
    for change in changes:
        by_product[change["product_id"]].append(change)
    rivals = Counter(offer["shop"] for row in products for offer in row["offers"])
    missing = shop_prices(market.missing_offers, market.currencies, market.mine)
    return Report(
        mine=market.mine,
        time=max((shop.last_seen for shop in market.shops.values()), default=None),
        rivals=sorted(rivals, key=lambda shop: (-rivals[shop], shop)),
        products=[row | {"changes": by_product[row["product_id"]]} for row in products],
        changes=changes,
        watched=other_rows(market, market.prices),
        missing=other_rows(market, missing),
        missing_count=market.missing_count,
        silent_shops=list(silent_shops(store, market)),
        unmatched=len(market.unmatched),
        watch_list=market.watch_list,
        watched_names=_watched_names(market),
        since=since,
    )


def _watched_names(market: Market) -> dict[str, str]:
    watched = [offer for offer in market.offers if offer["is_watched"]]
    watched.sort(key=lambda offer: (offer["shop"] == market.mine, offer["offer_id"]))
    names = {offer[key]: offer["name"] for offer in watched for key in ("offer_id", "product_id")}
    pairs = zip(market.watch_list.products, market.watched_ids, strict=True)
    return {kept: names.get(today, today) for kept, today in pairs}


def _last_report(store: Store, market: Market, *, by_day: bool) -> Mark:
    """Return the mark from which changes are listed, and save this report's."""
    last = read_marks(store, market.mine)
    now = {name: shop.changed_at for name, shop in market.shops.items()}
    later = [time for shop, time in now.items() if time > last.until.times.get(shop, time)]
    is_next, day_of = bool(later), store.calendar.day_of
    if is_next and by_day:
        is_next = day_of(max(later)) > day_of(max(last.until.times.values()))
    since = completed(store, market, last.until if is_next else last.since)
    marks = ReportMarks(since, mark_after(market, since))
    if marks != last:
        # One who may only read the store still gets a report.
        with suppress(StoreError):
            write_marks(store, market.mine, marks)
    return marks.since
