"""Keeps a search index up to date in the background while the server runs."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from flask import g
from werkzeug.exceptions import ServiceUnavailable

from shopsift.search.index_file import Index

# Requests wait for a rebuild during its first seconds, which is enough for a small store.
_WAIT_SECONDS = 3
_SECONDS_AFTER_FAILURE = 10
# Checking a large or remote store for changes takes at most this share of the time.
_MAX_CHECKING_SHARE = 0.05


class LiveIndex:
    """An index that is rebuilt when the store changes. Meanwhile, the old one answers."""

    def __init__(self, index: Index) -> None:
        self._index, self._lock = index, threading.Lock()
        self._builder: threading.Thread | None = None
        self._next_check = self._wait_until = 0.0
        self._failure: Exception | None = None

    def expire(self) -> None:
        """Make the next request check the store for changes."""
        with self._lock:
            self._next_check = 0

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Open the index. If it is stale, `g.stale_reason` says why, for the page to show.

        If there is no index to answer from, raise the build's error or else 503.
        """
        if builder := self._check():
            builder.join(max(self._wait_until - time.monotonic(), 0))
        is_building, failure = builder and builder.is_alive(), self._failure
        if is_building or failure:
            if not self._index.is_usable():
                waiting = f"The {self._index.name} are being indexed for search."
                raise failure or ServiceUnavailable(waiting, retry_after=2)
            g.stale_reason = str(failure or "the index is being made anew")
        with self._index.reading() as connection:
            yield connection

    def _check(self) -> threading.Thread | None:
        """Start a rebuild if a check is due and finds changes. Return the latest build's thread."""
        with self._lock:
            began = time.monotonic()
            is_due = began >= self._next_check or not (self._failure or self._index.path.exists())
            if is_due and not (self._builder and self._builder.is_alive()):
                self._failure = None
                is_current = self._index.is_current()
                self._next_check = began + (time.monotonic() - began) / _MAX_CHECKING_SHARE
                if not is_current:
                    self._wait_until = time.monotonic() + _WAIT_SECONDS
                    self._builder = threading.Thread(target=self._build, daemon=True)
                    self._builder.start()
            return self._builder

    def _build(self) -> None:
        try:
            self._index.refresh()
        except Exception as error:  # noqa: BLE001 The requests that follow report it.
            self._failure, self._next_check = error, time.monotonic() + _SECONDS_AFTER_FAILURE
