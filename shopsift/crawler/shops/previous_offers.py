"""The offers that a shop had before this crawl: their pages, and what has changed since."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa

from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import Segment, committed
from shopsift.store.verdicts import crawls_since_complete

# Without a limit, a shop whose crawls are never complete would have its whole history read every
# night.
_MAX_CRAWLS = 10
_COLUMNS = ["offer_id", "page_url", "price", "currency", "crawl_id"]


class Changes(NamedTuple):
    """The number of previous offers, and of those that this crawl added, repriced or missed."""

    earlier: int
    new: int
    repriced: int
    unseen: int


class PreviousOffers:
    """The offers of the shop's last complete crawl, and of any crawl since.

    The constructor copies them into the journal, so call it inside a transaction.
    """

    def __init__(self, journal: Journal) -> None:
        self._database = database = journal.database
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'earlier'").fetchone():
            return
        database.execute("CREATE TABLE earlier (offer_id PRIMARY KEY, page_url, price, currency)")
        crawls = crawls_since_complete(journal.store, journal.shop, _MAX_CRAWLS)
        for batch in _observations(committed(journal.store, journal.shop), crawls):
            rows = (row | {"price": _normalised_price(row["price"])} for row in batch.to_pylist())
            database.executemany(
                "REPLACE INTO earlier VALUES (:offer_id, :page_url, :price, :currency)", rows
            )

    def page_urls(self) -> Iterator[str]:
        """Return the URLs of the offers' pages.

        They are shuffled, so that a page budget or a spot check does not take the same ones every
        night.
        """
        query = "SELECT page_url FROM earlier WHERE page_url NOT NULL ORDER BY random()"
        return (url for (url,) in self._database.execute(query))

    def changes(self) -> Changes | None:
        """Compare this crawl's offers with the previous ones, or return None if there are none."""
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
            repriced += offer_id is not None and before != [
                _normalised_price(row["price"]),
                row["currency"],
            ]
        return Changes(earlier, new, repriced, earlier - seen)


def _observations(segments: list[Segment], crawls: set[str]) -> Iterator[pa.RecordBatch]:
    for segment in segments:
        if segment.crawl_ids & crawls and segment.has("observations"):
            for batch in read_batches(segment.file("observations"), columns=_COLUMNS):
                yield _of_crawls(batch, crawls) if segment.is_merged else batch


def _of_crawls(batch: pa.RecordBatch, crawls: set[str]) -> pa.RecordBatch:
    import pyarrow.compute as pc  # This module is slow to import, and most crawls do not need it.

    return batch.filter(pc.is_in(batch["crawl_id"], pa.array(crawls)))


def _normalised_price(price: Decimal | str | None) -> str | None:
    return None if price is None else f"{Decimal(price).normalize():f}"
