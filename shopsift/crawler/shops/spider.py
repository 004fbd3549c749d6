"""The `shops` spider: `scrapy crawl shops -a url=pood.ee`, or `-a file=shops.txt`."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, StopDownload
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from shopsift.crawler.browser.chromium import Browser
from shopsift.crawler.http.call import Call
from shopsift.crawler.http.errors import Cause, FetchError, classify_exception
from shopsift.crawler.seeds import by_shop, in_shard, read_seed_urls, split_seed_urls
from shopsift.crawler.settings import OWN_SETTINGS, SHOPS_SETTINGS, choose_components, user_agent
from shopsift.crawler.shops import feed_seeds
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.crawler.shops.page_handler import MustRender
from shopsift.crawler.shops.page_rendering import render
from shopsift.crawler.shops.result_recorder import Items
from shopsift.crawler.shops.schedule import Deadline
from shopsift.crawler.shops.shop_crawl import Result, ShopCrawl
from shopsift.crawler.shops.shop_scheduler import ShopScheduler
from shopsift.crawler.shops.sitemaps import MAX_SITEMAP_BYTES
from shopsift.crawler.shops.verdicts import describe
from shopsift.errors import InputError, ShopsiftError, first_line

# The spider handles robots.txt, redirects, retries and HTTP errors itself. Scrapy's middlewares for
# these are switched off, and these keys keep a project's own from interfering.
_REQUEST_META = {
    "dont_obey_robotstxt": True,
    "dont_redirect": True,
    "dont_retry": True,
    "handle_httpstatus_all": True,
    "shopsift_skip": True,
}
_NOT_PAGES = (b"image/", b"video/", b"audio/", b"font/", b"application/pdf", b"application/zip")


class ShopsSpider(Spider):
    """Feeds Scrapy a few requests at a time from each shop's frontier, and returns the results."""

    name = "shops"
    # These shops are crawled by the other spiders of this process, with other settings.
    elsewhere: Collection[str] = ()

    def __init__(self, url: str | Iterable[str] = (), file: str | None = None, **kw: Any) -> None:
        super().__init__(**kw)
        self.shop_scheduler: ShopScheduler | None = None
        # This is the error that ended the whole crawl, such as a full disk.
        self.error: Exception | None = None
        self._seed_urls = split_seed_urls(url) if isinstance(url, str) else list(url)
        self._file = file
        self._browser: Browser | None = None
        self._result_arrived = asyncio.Event()

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.setdict(OWN_SETTINGS | SHOPS_SETTINGS, priority="addon")
        settings.set("USER_AGENT", user_agent(settings["SHOPSIFT_CONTACT"]), priority="addon")
        choose_components(settings)
        # The queue is in the journal. A second copy under JOBDIR would be fetched twice.
        settings.set("JOBDIR", None, priority="cmdline")
        # With cookies on, Scrapy would download the public suffix list.
        os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._abort_file_download, signals.headers_received)
        crawler.signals.connect(spider._close_if_failed, signals.spider_idle)
        crawler.signals.connect(spider._close_browser, signals.spider_closed)
        return spider

    async def start(self) -> AsyncIterator[Request | dict[str, Any]]:
        try:
            shops = in_shard(by_shop(self._all_seed_urls()), self.settings["SHOPSIFT_SHARD"])
            self.shop_scheduler = shop_scheduler = ShopScheduler(
                self.crawler, shops, self.elsewhere
            )
            while not self.error:
                self._result_arrived.clear()
                # These offers have no response left to come with.
                while items := shop_scheduler.release_offers():
                    for item in items:
                        yield item
                shop_scheduler.rotate()
                if not shop_scheduler.active:
                    return
                ask_again, deadline = [time.time() + 60], shop_scheduler.deadline
                ask_again += [deadline.last_fetch] if deadline and not deadline.has_passed else []
                for shop, crawl in list(shop_scheduler.active.items()):
                    while isinstance(step := crawl.next_fetch(), FrontierItem):
                        yield self._request(shop, step, crawl.request_for(step), deadline)
                    if step or crawl.has_ended:
                        ask_again.append(step or 0)
                with suppress(TimeoutError):
                    await asyncio.wait_for(
                        self._result_arrived.wait(), min(ask_again) - time.time()
                    )
        except ShopsiftError as error:
            self.error = error
        except Exception as error:
            self.error = error
            raise

    def _close_if_failed(self) -> None:
        if self.error:
            raise CloseSpider("failed")

    def closed(self, reason: str) -> None:
        if self.shop_scheduler:
            try:
                self.shop_scheduler.close()
            except ShopsiftError as error:
                self.error = self.error or error
            for verdict in self.shop_scheduler.verdicts:
                self.logger.info("%s", "\n".join(describe(verdict)))
        if self.error:
            self.logger.error("%s", self.error)

    def _all_seed_urls(self) -> list[str]:
        listed, complaints = read_seed_urls(Path(self._file)) if self._file else ([], [])
        for complaint in complaints:
            self.logger.warning("%s", complaint)
        if not self._seed_urls and not listed:
            raise InputError("name a shop with -a url=pood.ee, or a file of them with -a file=FILE")
        return self._seed_urls + listed

    def _request(
        self, shop: str, item: FrontierItem, call: Call, deadline: Deadline | None
    ) -> Request:
        max_bytes = self.settings.getint("DOWNLOAD_MAXSIZE")
        timeout = self.settings.getfloat("DOWNLOAD_TIMEOUT")
        if item.is_sitemap or item.kind == ItemKind.CALL:
            max_bytes = MAX_SITEMAP_BYTES
        elif feed_seeds.may_be_a_feed(item):
            max_bytes = feed_seeds.MAX_FEED_BYTES
        if feed_seeds.names_a_feed(item):
            timeout = max(timeout, feed_seeds.FEED_TIMEOUT)
        if deadline:
            timeout = min(timeout, max(deadline.last_answer - time.time(), 0.1))
        limits = {"download_maxsize": max_bytes, "download_timeout": timeout}
        return _request_of(
            call,
            callback=self._on_response,
            errback=self._on_failure,
            meta=_REQUEST_META | limits | {"download_slot": shop},
            cb_kwargs={"shop": shop, "item": item},
        )

    async def _on_response(
        self, response: Response, shop: str, item: FrontierItem
    ) -> list[dict[str, Any]]:
        crawl = self.shop_scheduler and self.shop_scheduler.active.get(shop)
        languages, result = self.settings.getlist("SHOPSIFT_LANGUAGES"), cast(Result, response)
        if crawl and (load := feed_seeds.loader_of(crawl.journal, item, response, languages)):
            try:
                # A large feed takes minutes, in which the other shops' requests would time out.
                result = await asyncio.to_thread(load)
            except ShopsiftError as error:
                self.error = error
        handled = self._on_result(result, shop, item)
        if crawl and isinstance(handled, MustRender):
            handled = self._on_result(await self._render(crawl, item, response), shop, item)
        return [] if isinstance(handled, MustRender) else handled

    async def _render(self, crawl: ShopCrawl, item: FrontierItem, response: Response) -> Result:
        self._browser = self._browser or Browser(self.settings["USER_AGENT"])
        try:
            return await render(
                item,
                response,
                browser=self._browser,
                gateway=crawl.gateway,
                guide=crawl.guide,
                download=self._download,
                deadline=self.shop_scheduler.deadline if self.shop_scheduler else None,
            )
        except Exception as error:
            # The page is in flight, so its crawl would wait for ever without a result.
            self.logger.debug("Cannot render %s", item.url, exc_info=True)
            return FetchError(Cause.PAGE, f"cannot be rendered: {first_line(error)}")

    async def _download(self, call: Call, slot: str) -> Response | FetchError:
        """Make a request for the browser."""
        request = _request_of(call, meta=_REQUEST_META | {"download_slot": slot})
        assert self.crawler.engine
        try:
            return await self.crawler.engine.download_async(request)
        except Exception as error:  # noqa: BLE001 - each is classified, as a page's would be
            return classify_exception(error, self.settings.getint("DOWNLOAD_MAXSIZE"))

    async def _close_browser(self) -> None:
        if self._browser:
            await self._browser.close()

    def _on_failure(self, failure: Failure) -> Items:
        request: Request = failure.request  # type: ignore[attr-defined]
        error = classify_exception(failure.value, request.meta["download_maxsize"])
        handled = self._on_result(error, **request.cb_kwargs)
        return [] if isinstance(handled, MustRender) else handled

    def _on_result(self, result: Result, shop: str, item: FrontierItem) -> Items | MustRender:
        self._result_arrived.set()
        if self.shop_scheduler and not self.error:
            try:
                return self.shop_scheduler.active[shop].handle_result(item, result)
            except ShopsiftError as error:
                self.error = error
        return []

    def _abort_file_download(self, headers: Headers, request: Request) -> None:
        """Stop a download as soon as its headers show that a supposed page is a file."""
        item = request.cb_kwargs.get("item")
        content_type = (headers.get("Content-Type") or b"").lower()
        if item and item.kind == ItemKind.PAGE and content_type.startswith(_NOT_PAGES):
            raise StopDownload(fail=False)


def _request_of(call: Call, **more: Any) -> Request:
    method = "GET" if call.body is None else "POST"
    return Request(
        call.url, method=method, body=call.body, headers=call.headers, dont_filter=True, **more
    )
