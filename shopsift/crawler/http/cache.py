"""Copies of a shop's pages that came with an `ETag` or `Last-Modified`, for when it answers 304.

They are a cache on the crawler's own disk: without them a night costs more bytes, and nothing else.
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

# An older copy is not asked about, so no wrong 304 can hide a change for longer.
_MAX_AGE_SECONDS = 7.5 * 24 * 3600
_DISTRUSTED_SECONDS = 90 * 24 * 3600
_DISTRUST = "distrust"


class CachedResponse(NamedTuple):
    etag: str
    modified: str
    content_type: str
    # Of what the page said, to see whether the shop's validators change when that does.
    digest: str
    packed: bytes

    @property
    def body(self) -> bytes:
        return zlib.decompress(self.packed)


class HttpCache:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None
        self.are_trusted = True
        if path.exists():
            with self._guarded():
                self._open().execute("DELETE FROM copies WHERE expires < ?", (time.time(),))
            self.are_trusted &= self.get(_DISTRUST) is None

    def __len__(self) -> int:
        with self._guarded():
            if self._database:
                return int(self._database.execute("SELECT count(*) FROM copies").fetchone()[0])
        return 0

    def get(self, key: str) -> CachedResponse | None:
        with self._guarded():
            query = "SELECT etag, modified, type, digest, body FROM copies WHERE key = ?"
            if self._database and (row := self._database.execute(query, (key,)).fetchone()):
                return CachedResponse(*row)
        return None

    def put(self, key: str, copy: CachedResponse, seconds: float = _MAX_AGE_SECONDS) -> None:
        if self.are_trusted:
            with self._guarded():
                row = (key, time.time() + seconds, *copy)
                self._open().execute("REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def distrust(self) -> None:
        with self._guarded():
            self._open().execute("DELETE FROM copies")
        self.put(_DISTRUST, CachedResponse("", "", "", "", b""), _DISTRUSTED_SECONDS)
        self.are_trusted = False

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
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            logger.warning("Going on without %s: %s", self._path, first_line(error))
            self.close()
            self.are_trusted = False
            self._path.unlink(missing_ok=True)


def packed(body: bytes) -> bytes:
    return zlib.compress(body, 1)
