"""The dupefilter's exact set of request keys, which is on disk and is written in batches."""

import sqlite3
from collections.abc import Iterator

from shopsift.store.journal.kv import KeyTable

BATCH_SIZE = 1000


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
