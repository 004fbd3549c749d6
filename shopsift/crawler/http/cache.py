"""A cache of a shop's pages that came with an `ETag` or `Last-Modified`, to stand for a 304.

It is a SQLite file on the crawler's own disk. If it is lost, a crawl downloads more bytes, and
nothing else changes.
"""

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

# An older page is fetched in full, so that no wrong 304 can hide a change for longer than this.
_MAX_AGE_SECONDS = 7.5 * 24 * 3600
# A shop whose validators proved wrong has a row with the key `_DISTRUST` for this long.
_DISTRUSTED_SECONDS = 90 * 24 * 3600
_DISTRUST = "distrust"


class CachedResponse(NamedTuple):
    etag: str
    modified: str
    content_type: str
    # This digest of the page's offers shows whether the shop changes its validators when they do.
    digest: str
    compressed_body: bytes

    @property
    def body(self) -> bytes:
        return zlib.decompress(self.compressed_body)


class HttpCache:
    """Cached responses by canonical key. While `is_trusted` is false, nothing is stored."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self.is_trusted = True
        if path.exists():
            with self._discarding_on_error():
                self._open().execute("DELETE FROM copies WHERE expires < ?", (time.time(),))
            self.is_trusted &= self.get(_DISTRUST) is None

    def __len__(self) -> int:
        with self._discarding_on_error():
            if self._database:
                return int(self._database.execute("SELECT count(*) FROM copies").fetchone()[0])
        return 0

    def get(self, key: str) -> CachedResponse | None:
        with self._discarding_on_error():
            query = "SELECT etag, modified, type, digest, body FROM copies WHERE key = ?"
            if self._database and (row := self._database.execute(query, (key,)).fetchone()):
                return CachedResponse(*row)
        return None

    def put(self, key: str, cached: CachedResponse, seconds: float = _MAX_AGE_SECONDS) -> None:
        if self.is_trusted:
            with self._discarding_on_error():
                row = (key, time.time() + seconds, *cached)
                self._open().execute("REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def distrust(self) -> None:
        """Empty the cache and stop using it, in this crawl and in those of the next months."""
        with self._discarding_on_error():
            self._open().execute("DELETE FROM copies")
        self.put(_DISTRUST, CachedResponse("", "", "", "", b""), _DISTRUSTED_SECONDS)
        self.is_trusted = False

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = connect(self._path)
            self._database.execute(
                """CREATE TABLE IF NOT EXISTS copies (
                    key TEXT PRIMARY KEY, expires, etag, modified, type, digest, body)"""
            )
        return self._database

    @contextmanager
    def _discarding_on_error(self) -> Iterator[None]:
        """Delete the cache file on any SQLite error, and let the crawl go on without it."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            logger.warning("Going on without %s: %s", self._path, first_line(error))
            self.close()
            self.is_trusted = False
            self._path.unlink(missing_ok=True)


def compress(body: bytes) -> bytes:
    return zlib.compress(body, 1)
