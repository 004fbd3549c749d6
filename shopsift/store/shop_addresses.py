"""The record of every shop that can be crawled again, whether or not it was added by a command."""

from urllib.parse import urljoin

from shopsift.dedup.urls.canonical import shop_of
from shopsift.store.feed_notes import feed_of
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import listing
from shopsift.store.parquet import read_batches
from shopsift.store.removals import read_removals
from shopsift.store.segments.segment_files import committed, files_of
from shopsift.store.shop_records import ShopRecord, read_records
from shopsift.store.verdicts import verdicts_in


def crawlable_shops(store: Store) -> dict[str, ShopRecord]:
    """Return the records of the shops that have addresses and are not removed.

    A shop that release 0.1.0 or `scrapy crawl` has crawled has no record. It is given its front
    page, if a crawl of the whole shop has ever read a page there.
    """
    records, removals = read_records(store), read_removals(store)
    folders = set(map(file_name, records))
    for folder in listing(store.verdicts, "*/"):
        verdicts = () if folder.name in folders else verdicts_in(store, folder, removals)
        crawls = (each for each in verdicts if not (feed_of(each) or each.get("is_selective")))
        if shop := next((each["shop"] for each in crawls if each.get("pages")), None):
            records[shop] = ShopRecord(shop, [_front_page(store, shop)])
    return {
        shop: record
        for shop, record in sorted(records.items())
        if record.addresses and not removals.has_shop(shop)
    }


def _front_page(store: Store, shop: str) -> str:
    """Return the front page at the origin of the shop's latest stored page, or else its host."""
    for path in reversed(files_of(committed(store, shop), "pages")):
        page = next(read_batches(path, 1, ["key", "url"])).to_pylist()[0]
        if shop_of(page["key"]) == shop:
            return urljoin(page["url"], "/")
    return shop
