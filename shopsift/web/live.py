"""A search index that follows the store."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from flask import g
from werkzeug.exceptions import ServiceUnavailable

from shopsift.search.index_file import Index

_PATIENCE, _PAUSE_AFTER_FAILURE = 3, 10
# Looking for changes in a large or remote store takes at most this share of the time.
_LOOKING = 0.05


class LiveIndex:
    """While it is made anew, the old one answers, and the page says so."""

    def __init__(self, index: Index) -> None:
        self._index, self._lock = index, threading.Lock()
        self._maker: threading.Thread | None = None
        self._next_look = self._patience = 0.0
        self._failure: Exception | None = None

    def expire(self) -> None:
        with self._lock:
            self._next_look = 0

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        if maker := self._look():
            maker.join(max(self._patience - time.monotonic(), 0))
        is_making, failure = maker and maker.is_alive(), self._failure
        if is_making or failure:
            if not self._index.is_usable():
                waiting = f"The {self._index.name} are being indexed for search."
                raise failure or ServiceUnavailable(waiting, retry_after=2)
            g.behind = str(failure or "the index is being made anew")
        with self._index.reading() as connection:
            yield connection

    def _look(self) -> threading.Thread | None:
        with self._lock:
            began = time.monotonic()
            is_due = began >= self._next_look or not (self._failure or self._index.path.exists())
            if is_due and not (self._maker and self._maker.is_alive()):
                self._failure = None
                is_current = self._index.is_current()
                self._next_look = began + (time.monotonic() - began) / _LOOKING
                if not is_current:
                    self._patience = time.monotonic() + _PATIENCE
                    self._maker = threading.Thread(target=self._make, daemon=True)
                    self._maker.start()
            return self._maker

    def _make(self) -> None:
        try:
            self._index.refresh()
        except Exception as error:  # noqa: BLE001 The requests that follow report it.
            self._failure, self._next_look = error, time.monotonic() + _PAUSE_AFTER_FAILURE
