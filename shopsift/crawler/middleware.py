"""The add-on's spider middleware, which hands each page of a project's spider to the pipelines."""

import logging
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self
from weakref import WeakKeyDictionary

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from shopsift.crawler.journals import OpenJournals
from shopsift.errors import StoreError, first_line
from shopsift.extract.document import is_html
from shopsift.pipelines.chain import Pipelines
from shopsift.pipelines.item import PageItem, header

logger = logging.getLogger(__name__)


class PageMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._journals = OpenJournals(crawler) if settings["SHOPSIFT_STORE"] else None
        self._yields_offers = settings.getbool("SHOPSIFT_EXTRACT")
        self._pipelines = Pipelines(crawler, extract=self._yields_offers or bool(self._journals))
        self._offers: WeakKeyDictionary[Response, list[dict[str, Any]]] = WeakKeyDictionary()
        self._store_failed = False
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_spider_input(self, response: Response) -> None:
        """Runs before the callback, so that it can read the fingerprints and cannot lose a page."""
        # A callback may have copied these from the page before.
        response.meta.pop("shopsift_page", None)
        if response.status != 200 or response.meta.get("shopsift_skip"):
            return
        if not response.url.startswith("http"):
            return
        if not is_html(header(response, "Content-Type"), response.body):
            return
        try:
            item = PageItem.of(response)
            offers = self._process(item)
        except StoreError as error:
            logger.error("%s", error)
            self._store_failed = True
        except Exception as error:  # noqa: BLE001 - the project's callback must still get its page
            logger.warning("Cannot read %s: %s", response.url, first_line(error))
            self._crawler.stats.inc_value("shopsift/pages/unreadable")
        else:
            self._offers[response] = offers if self._yields_offers else []
            response.meta["shopsift_page"] = {
                "key": item.key,
                "md5": item.md5,
                "simhash": item.simhash,
                "duplicate_of": item.duplicate_of,
            }

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        for offer in self._offers.pop(response, []):
            yield offer
        async for each in result:
            yield each
        if self._store_failed:
            raise CloseSpider("shopsift_store_failed")

    def process_spider_exception(
        self, response: Response, exception: Exception
    ) -> Iterator[Any] | None:
        """A callback that fails still gives its page's offers, and then fails."""

        def offers_then_failure() -> Iterator[Any]:
            yield from self._offers.pop(response)
            raise exception

        return offers_then_failure() if self._offers.get(response) else None

    def _process(self, item: PageItem) -> list[dict[str, Any]]:
        if self._journals is None:
            return self._pipelines.process(item)
        item.journal = self._journals.of(item.shop)
        with item.journal.transaction():
            return self._pipelines.process(item)

    def _close(self) -> None:
        if self._journals:
            self._journals.close()
