"""The add-on's spider middleware, which reads pages, and its downloader middleware, which skips."""

import logging
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self
from weakref import WeakKeyDictionary, WeakSet

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider, IgnoreRequest
from scrapy.http import Response, TextResponse

from shopsift.crawler.addon.callback_output import item_digest
from shopsift.crawler.addon.request_filter import RequestFilter
from shopsift.crawler.journals import OpenJournals
from shopsift.crawler.settings import policy_options
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import StoreError, first_line
from shopsift.extract.html.decoding import with_charset
from shopsift.extract.html.document import Document, is_html
from shopsift.extract.template.correction import Doubt
from shopsift.ingest.page import IngestedPage
from shopsift.ingest.page_summary import digest
from shopsift.pipelines.page_pipeline import PagePipeline, items_of
from shopsift.pipelines.responses import header
from shopsift.store.journal.kv import KeyTable, connect

logger = logging.getLogger(__name__)

_MAX_BUFFERED_REQUESTS = 10_000
_DROPPED = "shopsift/pages/dropped"


class PageMiddleware:
    """Ingests each HTML response before its callback, and learns from the callback's output."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        has_store = bool(settings["SHOPSIFT_STORE"])
        self._yields_offers = settings.getbool("SHOPSIFT_EXTRACT")
        self._drops_duplicates = settings.getbool("SHOPSIFT_DROP_DUPLICATES") and settings.getbool(
            "SHOPSIFT_FINGERPRINTS"
        )
        # A page is a duplicate only if its offers are too, so none is dropped with them unread.
        extracts = self._yields_offers or has_store or self._drops_duplicates
        # A project expects a page's offers with that page, so only a serious doubt delays them.
        holds_from = Doubt.SERIOUS if self._yields_offers else Doubt.SLOT
        self._pipeline = PagePipeline(crawler, extracts=extracts, holds_from=holds_from)
        self._journals = OpenJournals(crawler, self._pipeline.release) if has_store else None
        # These shops may have pages whose offers are held back.
        self._unsettled: set[str] = set()
        uses_policy = any(policy_options(crawler).values())
        self.request_filter = RequestFilter(crawler, extracts=extracts) if uses_policy else None
        self._pages: WeakKeyDictionary[Response, IngestedPage] = WeakKeyDictionary()
        self._offers: WeakKeyDictionary[Response, list[dict[str, Any]]] = WeakKeyDictionary()
        self._dropped: WeakSet[Response] = WeakSet()
        self._scripts_seen = KeyTable(connect(None), "scripts")
        self._store_failed = False
        crawler.signals.connect(self._yield_held_offers, signals.spider_idle)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_spider_input(self, response: Response) -> None:
        """Ingest the page. This precedes the callback, which can thus read the fingerprints."""
        # A callback may have copied this key from the meta of the page before.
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
            if self._yields_offers and page.is_held:
                self._unsettled.add(page.shop)
            response.meta["shopsift_page"] = {"key": page.key, **page.fingerprints._asdict()}
            if self._drops_duplicates and self._adds_nothing(page):
                self._drop(response, page)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        for offer in self._offers.pop(response, []):
            yield offer
        page = self._pages.pop(response, None)
        uses_policy = self.request_filter and not response.meta.get("shopsift_skip")
        async for each in (
            self._learn_from_output(response, page, result) if uses_policy else result
        ):
            yield each
        if self._store_failed:
            raise CloseSpider("shopsift_store_failed")

    async def _learn_from_output(
        self, response: Response, page: IngestedPage | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        """Pass a callback's output on, and show it to the request filter.

        Requests are held back until the callback ends, because its items tell what they are worth.
        """
        item_digests: list[str] = []
        requests: list[Request] = []
        try:
            async for each in result:
                if isinstance(each, Request) and len(requests) < _MAX_BUFFERED_REQUESTS:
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
                if page and response in self._dropped:
                    self.request_filter.saw_dropped(response, page)
                else:
                    self.request_filter.saw(response, page, item_digests, requests)
            except Exception as error:  # noqa: BLE001 - the project's requests must still be made
                logger.warning("Cannot learn from %s: %s", response.url, first_line(error))
        for request in requests:
            yield request

    def process_spider_exception(
        self, response: Response, exception: Exception
    ) -> Iterator[Any] | None:
        """Give the offers of a page whose callback failed, and then raise its exception again."""

        def offers_then_failure() -> Iterator[Any]:
            yield from self._offers.pop(response)
            raise exception

        return offers_then_failure() if self._offers.get(response) else None

    def _adds_nothing(self, page: IngestedPage) -> bool:
        """Return whether the page is a duplicate that a callback could read nothing new from."""
        original = page.fingerprints.duplicate_of
        if page.offers:
            return original is not None
        # Signatures read a page's text, but a callback may take its data from a script.
        scripts = [script.text for script in page.document.scripts]
        is_new = self._scripts_seen.put(digest((original or page.document.url, scripts)))
        return original is not None and not is_new

    def _drop(self, response: Response, page: IngestedPage) -> None:
        """Keep a duplicate page from its callback."""
        # An exception here would reach the request's errback, as if the page had failed.
        assert response.request
        self._dropped.add(response)
        response.request = response.request.replace(callback=_ignore, cb_kwargs={})
        # With a store, the offers are only those new to the crawl, which no later page would give.
        if page.new_offers is None:
            # The offers of held pages may have come with this one.
            own = {offer.url for offer in page.offers}
            self._offers[response] = [e for e in self._offers[response] if e["url"] not in own]
        stats, original = self._crawler.stats, page.fingerprints.duplicate_of
        if stats.get_value(_DROPPED):
            logger.debug("Dropped %s, a duplicate of %s", response, original)
        else:
            logger.info(
                "Dropped %s, a duplicate of %s (LOG_LEVEL=DEBUG shows the others)",
                response,
                original,
            )
        stats.inc_value(_DROPPED)

    def _ingest(self, response: Response) -> IngestedPage:
        content_type = header(response, "Content-Type")
        if isinstance(response, TextResponse):
            # The project's own middleware may have corrected what the shop declares.
            content_type = with_charset(content_type, response.encoding)
        document = Document(response.url, response.body, content_type)
        if self._journals is None:
            return self._pipeline.process(document, response.body, None)
        journal = self._journals.for_shop(shop_of(canonical_key(response.url)))
        with journal.transaction():
            return self._pipeline.process(document, response.body, journal)

    def _yield_held_offers(self) -> None:
        """Once the spider has no more pages, settle the held ones and give their offers."""
        items: list[dict[str, Any]] = []
        while self._unsettled:
            shop = self._unsettled.pop()
            items += self._pipeline.release(
                self._journals.for_shop(shop) if self._journals else shop
            )
        if items:

            def give(response: Response) -> list[dict[str, Any]]:
                return items

            # Scrapy takes items only from a callback. This request does not leave the process.
            meta = {"shopsift_skip": True, "dont_cache": True, "allow_offsite": True}
            request = Request("data:,", give, dont_filter=True, meta=meta)
            assert self._crawler.engine
            self._crawler.engine.crawl(request)
            raise DontCloseSpider

    def _close(self, reason: str) -> None:
        if self.request_filter:
            self.request_filter.close(reason)
        if self._journals:
            self._journals.close()


class SkipMiddleware:
    """Postpones and skips requests as the request filter says.

    It is a downloader middleware, so that a rule also applies to requests that were queued before
    it was learned.
    """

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


def _ignore(response: Response) -> None:
    """Do nothing. This is the callback of a dropped page."""
