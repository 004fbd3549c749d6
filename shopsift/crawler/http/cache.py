"""A cache of a shop's pages that came with an `ETag` or `Last-Modified`, to stand for a 304.

It is a SQLite file on the crawler's own disk, and also holds which of the two the shop has shown to
be trustworthy. If it is lost, a crawl downloads more bytes until the shop has shown that again.
"""

import json
import logging
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from shopsift.errors import first_line
from shopsift.store.journal.kv import connect

logger = logging.getLogger(__name__)

# This maps each validator to the request header that sends it back.
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# An older page is fetched in full, so that no wrong 304 can hide a change for longer than this.
_FRESH_SECONDS = 7.5 * 24 * 3600
# Until then it is kept, because comparing it with the new page tests the validators.
_KEPT_SECONDS = 60 * 24 * 3600


class CachedResponse(NamedTuple):
    # This is in seconds since the epoch.
    fetched: float
    validators: dict[str, str]
    content_type: str
    # These show whether the page's offers, and its prices in particular, have changed.
    offers: str
    prices: str
    compressed_body: bytes

    @property
    def body(self) -> bytes:
        return zlib.decompress(self.compressed_body)

    @property
    def is_fresh(self) -> bool:
        # A page from the future was fetched while the clock was wrong, so its age is unknown.
        return 0 <= time.time() - self.fetched <= _FRESH_SECONDS


class HttpCache:
    """Cached responses by canonical key.

    `trust` says of each validator whether it follows the shop's prices, if that is known.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self._has_failed = False
        self.trust: dict[str, bool] = {}
        if path.exists():
            with self._discarding_on_error():
                database = self._open()
                query = "DELETE FROM responses WHERE abs(fetched - ?) > ?"
                database.execute(query, (time.time(), _KEPT_SECONDS))
                rows = database.execute("SELECT validator, is_trusted FROM trust")
                self.trust = {validator: bool(is_trusted) for validator, is_trusted in rows}
                self._upgrade(database)

    def __len__(self) -> int:
        with self._discarding_on_error():
            if self._database:
                return int(self._database.execute("SELECT count(*) FROM responses").fetchone()[0])
        return 0

    def get(self, key: str) -> CachedResponse | None:
        with self._discarding_on_error():
            query = "SELECT * FROM responses WHERE key = ?"
            if self._database and (row := self._database.execute(query, (key,)).fetchone()):
                return CachedResponse(row[1], json.loads(row[2]), *row[3:])
        return None

    def put(self, key: str, cached: CachedResponse) -> None:
        row = (key, cached.fetched, json.dumps(cached.validators), *cached[2:])
        self._write("REPLACE INTO responses VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def delete(self, key: str) -> None:
        self._write("DELETE FROM responses WHERE key = ?", (key,))

    def set_trust(self, validator: str, is_trusted: bool) -> None:
        self.trust[validator] = is_trusted
        self._write("REPLACE INTO trust VALUES (?, ?)", (validator, is_trusted))

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _write(self, query: str, values: tuple[object, ...]) -> None:
        if not self._has_failed:
            with self._discarding_on_error():
                self._open().execute(query, values)

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = connect(self._path)
            self._database.executescript(
                """CREATE TABLE IF NOT EXISTS responses (
                    key TEXT PRIMARY KEY, fetched, validators, type, offers, prices, body);
                CREATE TABLE IF NOT EXISTS trust (validator TEXT PRIMARY KEY, is_trusted)"""
            )
        return self._database

    def _upgrade(self, database: sqlite3.Connection) -> None:
        """Drop the copies of version 0.1.0, which lack prices, but keep its distrust of a shop."""
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'copies'").fetchone():
            if database.execute("SELECT 1 FROM copies WHERE key = 'distrust'").fetchone():
                for validator in CONDITIONS:
                    self.set_trust(validator, False)
            self._write("DROP TABLE copies", ())

    @contextmanager
    def _discarding_on_error(self) -> Iterator[None]:
        """Delete the cache file on any SQLite error, and let the crawl go on without it."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            logger.warning("Going on without %s: %s", self._path, first_line(error))
            self.close()
            self._has_failed = True
            self._path.unlink(missing_ok=True)


def compress(body: bytes) -> bytes:
    return zlib.compress(body, 1)
