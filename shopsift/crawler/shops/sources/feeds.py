"""A feed as a shop's source: what becomes of the bytes that the spider has downloaded."""

from collections.abc import Sequence
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from shopsift.errors import BusyError
from shopsift.importers.downloads.reading import FeedReader
from shopsift.importers.downloads.sniffing import download_of, holds_a_feed, names_a_feed
from shopsift.importers.downloads.storing import FeedLoader, feed_verdict
from shopsift.importers.downloads.workspace import workspace
from shopsift.importers.entries import ReadOptions
from shopsift.records import Verdict
from shopsift.store.feed_notes import feed_source, new_feed_id, read_feed_note
from shopsift.store.folder import Store, time_of
from shopsift.store.moves import read_moves, shops_by_host
from shopsift.store.shop_names import Spelling
from shopsift.store.verdicts import write_verdict


def is_feed(url: str, content_type: str, body: bytes) -> bool:
    """Return whether an answer is a table or a feed, whatever the server calls it."""
    return holds_a_feed(url, content_type, body)


def is_feed_address(url: str) -> bool:
    """Return whether the path or query plainly names a data file or a feed, and no sitemap."""
    return names_a_feed(url)


def load_feed(
    store: Store,
    folder: Path,
    *,
    shop: str,
    address: str,
    url: str,
    content_type: str,
    body: bytes,
    languages: Sequence[str],
) -> list[Verdict]:
    """Store a downloaded feed, then write and return a verdict for each of its shops.

    `address` is what the user gave, and `url` is where redirects ended. `shop` is the shop of the
    rows that name none. Journals go under `folder`. This may run in any thread, and it waits while
    another feed is being stored. It raises only `StoreError`. After a kill, call it again.
    """
    source, calendar = feed_source(address), store.calendar
    digest = xxh3_64_hexdigest(f"{xxh3_64_hexdigest(body)} {content_type} {shop}".encode())
    try:
        with workspace(store, folder, source, digest) as work:
            time = time_of(work.crawl_id)
            reader = FeedReader(
                source=download_of(url, content_type, body),
                content_type=content_type,
                addresses=(address, url),
                shop=shop,
                moved=shops_by_host(read_moves(store).values()),
                earlier=read_feed_note(store, source),
                today=calendar.day_of(time).isoformat(),
                spell=Spelling(store),
            )
            options = ReadOptions(time=time, zone=calendar.zone, feed_url=url, languages=languages)
            return FeedLoader(store, work, source, reader, options).load()
    except BusyError as error:
        return record_failure(store, shop=shop, address=address, problem=str(error))


def record_failure(store: Store, *, shop: str, address: str, problem: str) -> list[Verdict]:
    """Write and return the verdicts on a feed that could not be downloaded.

    They go to the shops that the feed had last time, or else to `shop`. The `problem` is stored as
    it is, so it must not quote the address.
    """
    source = feed_source(address)
    crawl_id, shops = new_feed_id(source), read_feed_note(store, source).shops or [shop]
    verdicts = [feed_verdict(each, problem) for each in shops]
    for verdict in verdicts:
        write_verdict(store, crawl_id, verdict)
    return verdicts
