"""The offers that a shop had before this crawl: where to look for them, and what has changed."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from shopsift.store.journal import Journal
from shopsift.store.segments import committed, files_of, read_batches
from shopsift.store.verdicts import crawls_since_complete

# A shop that always fails somewhere must not make each night read all the others.
_MOST_CRAWLS = 10
_COLUMNS = ["offer_id", "page_url", "price", "currency"]


class Changes(NamedTuple):
    earlier: int
    new: int
    repriced: int
    unseen: int


class EarlierOffers:
    """Those of the last complete crawl and of any crawl since. Made inside a transaction."""

    def __init__(self, journal: Journal) -> None:
        self._database = database = journal.database
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'earlier'").fetchone():
            return
        database.execute("CREATE TABLE earlier (offer_id PRIMARY KEY, page_url, price, currency)")
        crawls = crawls_since_complete(journal.store, journal.shop, _MOST_CRAWLS)
        segments = [s for s in committed(journal.store, journal.shop) if s.crawl_id in crawls]
        for path in files_of(segments, "observations"):
            for batch in read_batches(path, columns=_COLUMNS):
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


def _plain(price: Decimal | str | None) -> str | None:
    return None if price is None else f"{Decimal(price).normalize():f}"
