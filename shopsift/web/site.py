"""What all requests share."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from flask import current_app, g
from werkzeug.exceptions import ServiceUnavailable

from shopsift.catalogue.search.indexes import Index
from shopsift.catalogue.search.log import QueryLog
from shopsift.catalogue.search.page_index import page_index
from shopsift.catalogue.search.product_index import product_index
from shopsift.store.decisions import DecisionLog
from shopsift.store.folder import Store
from shopsift.web.jobs import Jobs

_PATIENCE, _PAUSE_AFTER_FAILURE = 3, 10
# Looking for changes in a large or remote store takes at most this share of the time.
_LOOKING = 0.05


class LiveIndex:
    """Follows the store. While it is made anew, the old one answers, and the page says so."""

    def __init__(self, index: Index) -> None:
        self._index, self._lock = index, threading.Lock()
        self._maker: threading.Thread | None = None
        self._next_look = self._patience = 0.0
        self._failure: Exception | None = None

    def expire(self) -> None:
        self._next_look = 0

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        if maker := self._look():
            maker.join(max(self._patience - time.monotonic(), 0))
        if (maker and maker.is_alive()) or self._failure:
            if not self._index.is_usable():
                waiting = f"The {self._index.name} are being indexed for search."
                raise self._failure or ServiceUnavailable(waiting, retry_after=2)
            g.behind = str(self._failure or "the index is being made anew")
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


class Site:
    def __init__(self, store: Store, *, logs: bool = True, crawl_flags: Sequence[str] = ()) -> None:
        self.store, self.decisions = store, DecisionLog(store)
        self.log = QueryLog(store, is_on=logs)
        self.products, self.pages = LiveIndex(product_index(store)), LiveIndex(page_index(store))
        self.jobs = Jobs(store, crawl_flags, self._expire)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.jobs.close()

    def _expire(self) -> None:
        self.products.expire()
        self.pages.expire()


def site() -> Site:
    """That of the request which is being answered."""
    found: Site = current_app.extensions["shopsift"]
    return found
