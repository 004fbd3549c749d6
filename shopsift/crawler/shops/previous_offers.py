"""The offers that a shop had before this crawl: where to look for them, and what has changed."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa

from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import Segment, committed
from shopsift.store.verdicts import crawls_since_complete

# A shop that always fails somewhere must not make each night read all the others.
_MOST_CRAWLS = 10
_COLUMNS = ["offer_id", "page_url", "price", "currency", "crawl_id"]


class Changes(NamedTuple):
    earlier: int
    new: int
    repriced: int
    unseen: int


class PreviousOffers:
    """Those of the last complete crawl and of any crawl since. Made inside a transaction."""

    def __init__(self, journal: Journal) -> None:
        self._database = database = journal.database
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'earlier'").fetchone():
            return
        database.execute("CREATE TABLE earlier (offer_id PRIMARY KEY, page_url, price, currency)")
        crawls = crawls_since_complete(journal.store, journal.shop, _MOST_CRAWLS)
        for batch in _observations(committed(journal.store, journal.shop), crawls):
            rows = (row | {"price": _plain(row["price"])} for row in batch.to_pylist())
            database.executemany(
                "REPLACE INTO earlier VALUES (:offer_id, :page_url, :price, :currency)", rows
            )

    def page_urls(self) -> Iterator[str]:
        """Shuffled, so that a budget or a sample does not take the same ones every night."""
        query = "SELECT page_url FROM earlier WHERE page_url NOT NULL ORDER BY random()"
        return (url for (url,) in self._database.execute(query))

    def changes(self) -> Changes | None:
        """None on a shop's first night."""
        (earlier,) = self._database.execute("SELECT count(*) FROM earlier").fetchone()
        if not earlier:
            return None
        new = seen = repriced = 0
        for text, offer_id, *before in self._database.execute(
            """SELECT value, offer_id, price, currency
            FROM observed LEFT JOIN earlier ON key = offer_id"""
        ):
            row = json.loads(text)
            new, seen = new + (offer_id is None), seen + (offer_id is not None)
            repriced += offer_id is not None and before != [_plain(row["price"]), row["currency"]]
        return Changes(earlier, new, repriced, earlier - seen)


def _observations(segments: list[Segment], crawls: set[str]) -> Iterator[pa.RecordBatch]:
    for segment in segments:
        if segment.crawl_ids & crawls and segment.has("observations"):
            for batch in read_batches(segment.file("observations"), columns=_COLUMNS):
                yield _of_crawls(batch, crawls) if segment.is_merged else batch


def _of_crawls(batch: pa.RecordBatch, crawls: set[str]) -> pa.RecordBatch:
    import pyarrow.compute as pc  # It is slow to load, and most crawls need none of it.

    return batch.filter(pc.is_in(batch["crawl_id"], pa.array(crawls)))


def _plain(price: Decimal | str | None) -> str | None:
    return None if price is None else f"{Decimal(price).normalize():f}"
