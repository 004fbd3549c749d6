"""The folder of a crawl's journals, and the journals that the add-on keeps for a spider."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from scrapy.crawler import Crawler
from xxhash import xxh64_hexdigest

from shopsift.errors import BusyError, StoreError
from shopsift.ingest.saving import REDESIGNED, keep_template
from shopsift.store.folder import Store, file_name
from shopsift.store.journal.journal import Journal

logger = logging.getLogger(__name__)


def journal_folder(crawler: Crawler, store: Store) -> Path:
    folder = store.journals
    if elsewhere := crawler.settings["SHOPSIFT_JOURNAL_DIR"]:
        # One folder may serve several stores.
        folder = Path(elsewhere).expanduser() / xxh64_hexdigest(str(store.root).encode())
    return folder / file_name(crawler.spidercls.name)


class OpenJournals:
    """A journal for each shop that a project's spider visits. Only the latest used stay open.

    Such a spider keeps its own queue, so its journals hold only the pages and offers that it found.
    `release` saves the pages that a journal holds back.
    """

    def __init__(self, crawler: Crawler, release: Callable[[Journal], object]) -> None:
        self._release = release
        self._store = Store(crawler.settings["SHOPSIFT_STORE"], create=True)
        self._folder = journal_folder(crawler, self._store)
        self._max_open = max(crawler.settings.getint("SHOPSIFT_ACTIVE_SHOPS"), 1)
        self._open: dict[str, Journal] = {}
        # This maps each shop to the folder of its journal.
        self._visited: dict[str, Path] = {}

    def for_shop(self, shop: str) -> Journal:
        journal = self._open.pop(shop, None)
        if journal is None:
            if len(self._open) >= self._max_open:
                self._open.pop(next(iter(self._open))).close()
            journal = self._reopen(shop) if shop in self._visited else self._begin(shop)
        self._open[shop] = journal
        return journal

    def close(self) -> None:
        """Move what each journal holds into the store, and delete the journal."""
        for shop in self._visited:
            try:
                journal = self._open.pop(shop, None) or self._reopen(shop)
                with closing(journal):
                    self._release(journal)
                    if keep_template(journal):
                        logger.warning("%s: %s", shop, REDESIGNED)
                    journal.discard()
            except StoreError as error:
                logger.error("%s; the next crawl will store what this one found", error)

    def _reopen(self, shop: str) -> Journal:
        return Journal(self._store, shop, self._visited[shop])

    def _begin(self, shop: str) -> Journal:
        # One spider may run several times at once on one shop, with other arguments.
        number = 1
        while True:
            folder = self._folder / f"addon-{number}"
            try:
                journal = Journal(self._store, shop, folder)
            except BusyError:
                number += 1
                continue
            if journal.state.pages:
                # A crawl that was killed left this journal behind.
                self._release(journal)
                journal.restart()
            self._visited[shop] = folder
            return journal
