"""The journal, which keeps one crawl of one shop in SQLite until its rows are in segments."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from shopsift.dedup.pages.detector import DuplicateDetector
from shopsift.dedup.pages.signatures.methods import Signature
from shopsift.dedup.urls.canonical import shop_of
from shopsift.errors import BusyError, StoreError
from shopsift.records import MEGABYTE
from shopsift.store.folder import Store, file_name, new_id
from shopsift.store.fs.atomic import writing_to
from shopsift.store.journal.crawl_state import STATE_FIELDS, CrawlState, values_of
from shopsift.store.journal.kv import JsonTable, KeyTable, connect
from shopsift.store.journal.offer_index import OfferIndex
from shopsift.store.journal.outbox import Outbox
from shopsift.store.migration import migrate
from shopsift.store.parquet import read_batches
from shopsift.store.previous_offers import last_prices
from shopsift.store.segments.segment_files import Segment, SegmentListing, committed, files_of

# A segment is built in memory, so this bounds what publishing takes.
_SEGMENT_BYTES = 16 * MEGABYTE
_ALIASES_AT_ONCE = 10_000


class Journal:
    """The journal of a shop's unfinished crawl in `folder`, or of a new crawl if there is none.

    Only one process can have it open. Opening it in another raises `BusyError`. A new journal
    has the store's known offers in its index, unless the caller fills that itself.
    """

    def __init__(
        self, store: Store, shop: str, folder: Path, *, reads_aliases: bool = True
    ) -> None:
        migrate(store)
        self.store, self.shop, self._reads_aliases = store, shop, reads_aliases
        self.path = folder / f"{file_name(shop)}.sqlite"
        # The system lets go of this lock when its process dies, so it is never stale.
        self._lock = FileLock(folder / f"{file_name(shop)}.lock", blocking=False)
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                problem = "another command is crawling it into this store; wait for that to end"
                raise BusyError(problem) from None
        try:
            self._open()
        except BaseException as error:
            self.close()
            # Only this exact class means corruption. Its subclasses mean a full disk and the like.
            if type(error.__cause__) is sqlite3.DatabaseError:
                raise StoreError(
                    f"{self.path} is damaged: delete it, and that crawl starts anew"
                ) from error
            raise

    def _open(self) -> None:
        self.state = CrawlState(new_id())
        with writing_to(self.path):
            self.database = connect(self.path)
        with self.transaction():
            self.database.execute("CREATE TABLE IF NOT EXISTS state (id PRIMARY KEY, json)")
            self._outbox = Outbox(self.database)
            self.known = OfferIndex(
                self.database, lambda: last_prices(self.store, self.shop, self.state.crawl_id)
            )
            self._detector: DuplicateDetector | None = None
            # This maps an offer's id to this crawl's observation of it, as JSON.
            self.observed = KeyTable(self.database, "observed")
            # This maps the key of each saved page that has offers to their ids, as JSON.
            self.shown = KeyTable(self.database, "shown")
            # This maps the id of each offer that only a cheaper source has shown to that source.
            self.provisional = KeyTable(self.database, "provisional")
            if saved := self.database.execute("SELECT json FROM state").fetchone():
                self.state = CrawlState(**json.loads(saved[0]))
            elif self._reads_aliases:
                self.read_aliases()

    def read_aliases(self) -> None:
        """Read the store's known offers anew. Call this in a transaction, before any is saved."""
        self.known.clear()
        for path in files_of(committed(self.store, self.shop), "aliases"):
            for batch in read_batches(path, _ALIASES_AT_ONCE):
                self.known.load(batch.to_pylist())

    @property
    def host(self) -> str:
        """The host at which the crawl began. It is the shop's name, unless the shop has moved."""
        return self.state.hosts[0] if self.state.hosts else self.shop

    def covers(self, key: str) -> bool:
        """Return whether a canonical key is on one of the shop's hosts."""
        # The key of a robots.txt is an origin, which has no path.
        return shop_of(f"{key}/") in (self.state.hosts or [self.shop])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Save all of the block's changes or none. A nested block is part of the outer one.

        The crawl's `state` is saved with them, and the outbox is published once it is large.
        """
        if self.database.in_transaction:
            yield
            return
        before, changes = values_of(self.state), self.database.total_changes
        with writing_to(self.path):
            self.database.execute("BEGIN")
            try:
                yield
                after = values_of(self.state)
                # A connection's first transaction saves the state too, to fix a new crawl's id.
                if self.database.total_changes != changes or after != before or not changes:
                    state = json.dumps(dict(zip(STATE_FIELDS, after, strict=True)))
                    self.database.execute("REPLACE INTO state VALUES (1, ?)", (state,))
                self.database.commit()
            except BaseException:
                self.state, self._detector = CrawlState(*before), None
                self.database.rollback()
                raise
        if self.state.unpublished_bytes > _SEGMENT_BYTES:
            self.publish()

    def send(self, table: str, row: dict[str, Any]) -> None:
        """Add a row for a segment table to the outbox. Call this inside a transaction."""
        self.state.unpublished_bytes += self._outbox.add(table, row)

    @property
    def last_sent(self) -> int:
        """The value for the column `FOLLOWS` of a row that belongs after all those sent so far."""
        return self._outbox.last_row()

    def send_table(self, table: str, rows: pa.Table) -> None:
        """Add many rows that will not be revised to the outbox. Call this inside a transaction."""
        if len(rows):
            self.state.unpublished_bytes += self._outbox.add_table(table, rows)

    def detector(self, signature: Signature) -> DuplicateDetector:
        """Return the duplicate detector of this crawl's pages. Call this inside a transaction."""
        if self._detector is None:
            # A crawl may be resumed with another signature, so each has its own rows.
            owner = f"{signature.name}-{signature.distance}"
            self._detector = DuplicateDetector(
                signature, partial(JsonTable, self.database, owner=owner)
            )
        return self._detector

    def next_night(self) -> None:
        """Let every offer be observed again, for an import's next day.

        Call this inside a transaction.
        """
        self.known.forget_sightings()
        self.observed.clear()

    def publish(self) -> None:
        """Move the outbox's rows into a segment. A crash neither loses nor repeats a row."""
        with writing_to(self.store.root):
            while last_row := self._outbox.last_row():
                folder = file_name(self.shop)
                stem = f"{self.state.crawl_id}-{self.state.segments + 1:05}"
                if published := SegmentListing(self.store, folder).last_row(stem):
                    # A crash came between writing the commit file and the deletion below.
                    last_row = published
                else:
                    # After a power cut, the journal must not be behind the store.
                    self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                    Segment(self.store, f"{folder}/{stem}").commit(self._outbox.rows(), last_row)
                with self.transaction():
                    self._outbox.delete_through(last_row)
                    self.state.segments += 1
                    self.state.unpublished_bytes = 0

    def restart(self) -> None:
        """Publish this crawl's rows, and begin a new crawl."""
        self._delete()
        self._open()

    def discard(self) -> None:
        """Publish this crawl's rows, then delete and close the journal."""
        try:
            self._delete()
        finally:
            self.close()

    def _delete(self) -> None:
        self.publish()
        with writing_to(self.path):
            self.database.close()
            # The write-ahead log goes first, or SQLite would replay it into the next journal.
            self.path.with_name(self.path.name + "-wal").unlink(missing_ok=True)
            self.path.unlink()

    def close(self) -> None:
        """Close the journal without publishing, so that the crawl can be resumed."""
        with suppress(AttributeError):  # The database may have failed to open.
            self.database.close()
        self._lock.release()
