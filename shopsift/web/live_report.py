"""Keeps the morning report between requests, for as long as the store is the same."""

import threading
from datetime import date

from shopsift.reports.morning.market import Market, read_market, store_stamp
from shopsift.reports.morning.report import Report, report_of
from shopsift.store.folder import Store
from shopsift.store.report_marks import read_marks


class LiveReport:
    """The page and its downloads both come from here, and each request checks the store first."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._market: tuple[object, Market] | None = None
        self._report: tuple[object, Report] | None = None

    def get(self, mine: str | None, since: date | None) -> Report:
        store = self._store
        with self._lock:
            # The stamp is taken first, so what arrives meanwhile makes the report stale.
            stamp = mine, store_stamp(store)
            if not self._market or self._market[0] != stamp:
                self._market = stamp, read_market(store, mine)
            if not self._report or self._report[0] != (stamp, since, read_marks(store, mine)):
                report = report_of(store, self._market[1], since=since, by_day=True)
                self._report = (stamp, since, read_marks(store, mine)), report
            return self._report[1]
