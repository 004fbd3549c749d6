"""The add-on's middlewares: one hands each page to the pipelines and the guide, and one skips."""

import logging
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response

from shopsift.crawler.addon.callback_output import item_digest
from shopsift.crawler.addon.request_filter import RequestFilter
from shopsift.crawler.journals import OpenJournals
from shopsift.crawler.settings import policy_options
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import StoreError, first_line
from shopsift.extract.html.document import is_html
from shopsift.ingest.page import IngestedPage
from shopsift.pipelines.page_pipeline import PagePipeline, items_of
from shopsift.pipelines.responses import document_of, header

logger = logging.getLogger(__name__)

_MOST_WAITING = 10_000


class PageMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._journals = OpenJournals(crawler) if settings["SHOPSIFT_STORE"] else None
        self._yields_offers = settings.getbool("SHOPSIFT_EXTRACT")
        extracts = self._yields_offers or bool(self._journals)
        self._pipeline = PagePipeline(crawler, extracts=extracts)
        is_guided = any(policy_options(crawler).values())
        self.request_filter = RequestFilter(crawler, extracts=extracts) if is_guided else None
        self._pages: WeakKeyDictionary[Response, IngestedPage] = WeakKeyDictionary()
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
            page = self._ingest(response)
        except StoreError as error:
            logger.error("%s", error)
            self._store_failed = True
        except Exception as error:  # noqa: BLE001 - the project's callback must still get its page
            logger.warning("Cannot read %s: %s", response.url, first_line(error))
            self._crawler.stats.inc_value("shopsift/pages/unreadable")
        else:
            self._pages[response] = page
            self._offers[response] = items_of(page) if self._yields_offers else []
            response.meta["shopsift_page"] = {"key": page.key, **page.fingerprints._asdict()}

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        for offer in self._offers.pop(response, []):
            yield offer
        page = self._pages.pop(response, None)
        is_guided = self.request_filter and not response.meta.get("shopsift_skip")
        async for each in self._escorted(response, page, result) if is_guided else result:
            yield each
        if self._store_failed:
            raise CloseSpider("shopsift_store_failed")

    async def _escorted(
        self, response: Response, page: IngestedPage | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        """Requests wait for the callback's end, since its items tell what they are worth."""
        item_digests: list[str] = []
        requests: list[Request] = []
        try:
            async for each in result:
                if isinstance(each, Request) and len(requests) < _MOST_WAITING:
                    requests.append(each)
                    continue
                if each is not None and not isinstance(each, Request):
                    item_digests.append(item_digest(each, response, page))
                yield each
        except Exception:
            for request in requests:
                yield request
            raise
        if self.request_filter and not (page and page.error):
            try:
                self.request_filter.saw(response, page, item_digests, requests)
            except Exception as error:  # noqa: BLE001 - the project's requests must still be made
                logger.warning("Cannot learn from %s: %s", response.url, first_line(error))
        for request in requests:
            yield request

    def process_spider_exception(
        self, response: Response, exception: Exception
    ) -> Iterator[Any] | None:
        """A callback that fails still gives its page's offers, and then fails."""

        def offers_then_failure() -> Iterator[Any]:
            yield from self._offers.pop(response)
            raise exception

        return offers_then_failure() if self._offers.get(response) else None

    def _ingest(self, response: Response) -> IngestedPage:
        document = document_of(response)
        if self._journals is None:
            return self._pipeline.process(document, response.body, None)
        journal = self._journals.of(shop_of(canonical_key(response.url)))
        with journal.transaction():
            return self._pipeline.process(document, response.body, journal)

    def _close(self, reason: str) -> None:
        if self.request_filter:
            self.request_filter.close(reason)
        if self._journals:
            self._journals.close()


class SkipMiddleware:
    """A downloader middleware, so that a rule also applies to what was queued before it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Request | None:
        pages = self._crawler.get_spider_middleware(PageMiddleware)
        if not (pages and pages.request_filter):
            return None
        if later := pages.request_filter.postponed(request):
            return later
        if skip := pages.request_filter.reason_to_skip(request):
            logger.debug("Skipped %s (%s: %s)", request, *skip)
            raise IgnoreRequest(f"skipped {skip.reason}")
        pages.request_filter.let_through(request)
        return None
