"""The state that all requests share: the store, its indexes, its logs and the jobs."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Self

from flask import current_app

from shopsift.errors import BusyError
from shopsift.records import now
from shopsift.reports.prices.history_index import history_index
from shopsift.search.page_index import page_index
from shopsift.search.product_index import product_index
from shopsift.search.query_log import QueryLog
from shopsift.store.folder import Store
from shopsift.store.review_decisions import DecisionLog
from shopsift.web.jobs.runner import Jobs
from shopsift.web.jobs.schedule import Schedule
from shopsift.web.jobs.tasks import night_job
from shopsift.web.live_index import LiveIndex
from shopsift.web.live_report import LiveReport
from shopsift.web.uploads.upload import Uploads

# The clock is read often, since one long sleep would not count the time that a laptop is shut.
_SECONDS_BETWEEN_CHORES = 20


class Site:
    """Within a `with` block, it keeps the nightly schedule and deletes abandoned uploads."""

    def __init__(self, store: Store, *, logs: bool = True, crawl_flags: Sequence[str] = ()) -> None:
        self.store, self.decisions = store, DecisionLog(store)
        self.log = QueryLog(store, is_on=logs)
        self.products, self.pages = LiveIndex(product_index(store)), LiveIndex(page_index(store))
        self.histories = LiveIndex(history_index(store))
        self.report = LiveReport(store)
        self.uploads, self.schedule = Uploads(store.server / "uploads"), Schedule(store)
        self.jobs = Jobs(store, self.uploads, crawl_flags, self.expire)
        self._closed = threading.Event()
        self._clock = threading.Thread(target=self._keep_time, daemon=True)

    def __enter__(self) -> Self:
        self._clock.start()
        return self

    def __exit__(self, *details: object) -> None:
        self._closed.set()
        self._clock.join()
        self.jobs.close()

    def expire(self) -> None:
        """Make the next request check the store for changes."""
        self.products.expire()
        self.pages.expire()
        self.histories.expire()

    def do_chores(self, time: datetime) -> None:
        """Start the night if it is due at this time, and delete abandoned uploads."""
        # A night that finds another job running stays due.
        with suppress(BusyError):
            if not self.jobs.running and self.schedule.is_due(time):
                self.jobs.start(night_job(self.store))
                self.schedule.note_start(time)
        self.uploads.delete_abandoned({job.upload for job in self.jobs.recent()})

    def _keep_time(self) -> None:
        while True:
            try:
                self.do_chores(now())
            except Exception as error:  # noqa: BLE001 The nights to come must not be lost to it.
                logging.getLogger(__name__).error("The nightly schedule failed: %s", error)
            if self._closed.wait(_SECONDS_BETWEEN_CHORES):
                return


def site() -> Site:
    """Return the `Site` of the application that is answering the current request."""
    found: Site = current_app.extensions["shopsift"]
    return found
