"""The dupefilter's exact set of request keys, which is on disk and is written in batches."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from shopsift.store.journal.kv import KeyTable

BATCH_SIZE = 1000
_HEX_LINE = re.compile(rb"((?:[\da-f]{2})+)\r?\n")


class SeenKeys:
    """A set of keys in SQLite. A new key is a member at once, and on disk after `flush`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._table = KeyTable(database, "seen")
        self._unwritten: set[str] = set()

    def __contains__(self, key: str) -> bool:
        return key in self._unwritten or key in self._table

    def __iter__(self) -> Iterator[str]:
        yield from self._table
        yield from self._unwritten

    def add(self, key: str) -> None:
        self._unwritten.add(key)
        if len(self._unwritten) >= BATCH_SIZE:
            self.flush()

    def flush(self) -> None:
        """Write the new keys in one transaction."""
        if not self._unwritten:
            return
        with self._database:
            self._database.execute("BEGIN")
            for key in self._unwritten:
                self._table.put(key)
        self._unwritten.clear()

    def close(self) -> None:
        self.flush()
        self._database.close()


def scrapys_fingerprints(job_folder: Path) -> set[bytes]:
    """Return the fingerprints that Scrapy's own dupefilter has left in a `JOBDIR`.

    Older versions of Scrapy write each as a line of hexadecimal digits, and newer ones as a length
    of two bytes and the fingerprint itself. A job that outlived an upgrade has both.
    """
    path = job_folder / "requests.seen"
    content = path.read_bytes() if path.exists() else b""
    fingerprints, start = set(), 0
    while start < len(content):
        if line := _HEX_LINE.match(content, start):
            fingerprints.add(bytes.fromhex(line[1].decode()))
            start = line.end()
        else:
            end = start + 2 + int.from_bytes(content[start : start + 2])
            fingerprints.add(content[start + 2 : end])
            start = end
    return fingerprints
