"""One crawl of one shop, in SQLite, until its rows are safe in the store's segments."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from shopsift.dedup.products.identity import identify, sighting_of
from shopsift.errors import BusyError
from shopsift.records import MEGABYTE, Offer, Page, as_json, as_row, now
from shopsift.store.files import read_json, write_json, writing_to
from shopsift.store.folder import Store, file_name, new_id
from shopsift.store.keys import KeyTable, connect
from shopsift.store.known import KnownOffers
from shopsift.store.segments import Segment, committed, files_of, read_batches

# A segment is built in memory, so this bounds what publishing takes.
_SEGMENT_BYTES = 32 * MEGABYTE
_PARSERS: dict[str, Callable[[str], object]] = {
    "price": Decimal,
    "regular_price": Decimal,
    "observed_at": datetime.fromisoformat,
    "fetched_at": datetime.fromisoformat,
}


class Journal:
    """Opens the shop's unfinished crawl in `folder`, or starts one. Only one process can.

    `state` is a small dictionary that is saved with each transaction.
    """

    def __init__(self, store: Store, shop: str, folder: Path) -> None:
        self.store, self.shop = store, shop
        self.path = folder / f"{file_name(shop)}.sqlite"
        # The system lets go of this lock when its process dies, so it is never stale.
        self._lock = FileLock(folder / f"{file_name(shop)}.lock", blocking=False)
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise BusyError(f"another command is crawling {shop} into this store") from None
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        with writing_to(self.path):
            self.database = connect(self.path)
            self.database.execute("CREATE TABLE IF NOT EXISTS state (id PRIMARY KEY, json)")
            self.database.execute(
                """CREATE TABLE IF NOT EXISTS outbox (
                    id INTEGER PRIMARY KEY AUTOINCREMENT, tab, json)"""
            )
            self.originals = KeyTable(self.database, "originals")
            self._known = KnownOffers(self.database)
            saved = self.database.execute("SELECT json FROM state").fetchone()
        self.state: dict[str, Any] = json.loads(saved[0]) if saved else {}
        if not saved:
            with self.transaction():
                self.state.update(crawl_id=new_id(), segments=0)
                for path in files_of(committed(self.store, self.shop), "aliases"):
                    for batch in read_batches(path):
                        self._known.load(batch.to_pylist())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block is saved or none of it. A block inside another is part of that one."""
        if self.database.in_transaction:
            yield
            return
        before = dict(self.state)
        with writing_to(self.path):
            self.database.execute("BEGIN")
            try:
                yield
                self.database.execute("REPLACE INTO state VALUES (1, ?)", (json.dumps(self.state),))
                self.database.commit()
            except BaseException:
                self.state = before
                self.database.rollback()
                raise
        if self.state.get("unpublished_bytes", 0) > _SEGMENT_BYTES:
            self.publish()

    def count(self, name: str, more: int = 1) -> None:
        self.state[name] = self.state.get(name, 0) + more

    def record(self, page: Page, offers: Sequence[Offer]) -> list[tuple[str, Offer]]:
        """Save a page and its offers. Return, with their ids, those new to this crawl."""
        time, new = now(), []
        whose = {"shop": self.shop, "crawl_id": self.state["crawl_id"]}
        sightings = [sighting_of(offer, page.text) for offer in offers]
        with self.transaction():
            self._send("pages", as_row(page) | whose | {"fetched_at": time})
            self.count("pages")
            self.count("duplicate_pages", page.duplicate_of is not None)
            ids = identify(self.shop, sightings, self._known)
            for offer_id, offer, sighting in zip(ids, offers, sightings, strict=True):
                if self._known.add_alias(offer_id, sighting.alias):
                    self._send("aliases", {"offer_id": offer_id, **sighting.alias._asdict()})
                if self._known.add_sighting(offer_id, sighting):
                    observed = {"offer_id": offer_id, "observed_at": time}
                    self._send("observations", as_row(offer) | whose | observed)
                    new.append((offer_id, offer))
            self.count("offers", len(new))
        return new

    def _send(self, table: str, row: dict[str, Any]) -> None:
        text = json.dumps(as_json(row), ensure_ascii=False)
        self.database.execute("INSERT INTO outbox (tab, json) VALUES (?, ?)", (table, text))
        self.count("unpublished_bytes", len(text))

    def publish(self) -> None:
        """Move what has been recorded into a segment, exactly once, wherever a crash falls."""
        with writing_to(self.store.root):
            while last_row := self.database.execute("SELECT max(id) FROM outbox").fetchone()[0]:
                name = f"{self.state['crawl_id']}-{self.state['segments'] + 1:05}"
                segment = Segment(self.store, f"{file_name(self.shop)}/{name}")
                if segment.marker.exists():
                    # A crash fell between the marker and the deletion below.
                    last_row = read_json(segment.marker, "last_row")["last_row"]
                else:
                    # After a power cut, the journal must not be behind the store.
                    self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                    segment.commit(self._outbox(), last_row)
                with self.transaction():
                    self.database.execute("DELETE FROM outbox WHERE id <= ?", (last_row,))
                    self.count("segments")
                    self.state["unpublished_bytes"] = 0

    def _outbox(self) -> dict[str, list[dict[str, Any]]]:
        rows = defaultdict(list)
        for table, text in self.database.execute("SELECT tab, json FROM outbox ORDER BY id"):
            row = json.loads(text)
            row.update({n: parse(row[n]) for n, parse in _PARSERS.items() if row.get(n)})
            rows[table].append(row)
        return rows

    def write_verdict(self, verdict: dict[str, Any]) -> None:
        folder = self.store.verdicts / file_name(self.shop)
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            write_json(folder / f"{self.state['crawl_id']}.json", verdict)

    def restart(self) -> None:
        """Put this crawl's rows in the store, and begin a new crawl."""
        self._delete()
        self._open()

    def discard(self) -> None:
        """Put this crawl's rows in the store, and end it."""
        try:
            self._delete()
        finally:
            self.close()

    def _delete(self) -> None:
        self.publish()
        with writing_to(self.path):
            self.database.close()
            # The log first: SQLite would replay it into the next database of this name.
            self.path.with_name(self.path.name + "-wal").unlink(missing_ok=True)
            self.path.unlink()

    def close(self) -> None:
        with suppress(AttributeError):  # It may have failed to open.
            self.database.close()
        self._lock.release()
