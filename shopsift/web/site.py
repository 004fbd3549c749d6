"""The state that all requests share: the store, its indexes, its logs and the jobs."""

from collections.abc import Sequence
from typing import Self

from flask import current_app

from shopsift.search.page_index import page_index
from shopsift.search.product_index import product_index
from shopsift.search.query_log import QueryLog
from shopsift.store.folder import Store
from shopsift.store.review_decisions import DecisionLog
from shopsift.web.jobs import Jobs
from shopsift.web.live_index import LiveIndex
from shopsift.web.live_report import LiveReport


class Site:
    def __init__(self, store: Store, *, logs: bool = True, crawl_flags: Sequence[str] = ()) -> None:
        self.store, self.decisions = store, DecisionLog(store)
        self.log = QueryLog(store, is_on=logs)
        self.products, self.pages = LiveIndex(product_index(store)), LiveIndex(page_index(store))
        self.report = LiveReport(store)
        self.jobs = Jobs(store, crawl_flags, self._expire)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.jobs.close()

    def _expire(self) -> None:
        self.products.expire()
        self.pages.expire()


def site() -> Site:
    """Return the `Site` of the application that is answering the current request."""
    found: Site = current_app.extensions["shopsift"]
    return found
