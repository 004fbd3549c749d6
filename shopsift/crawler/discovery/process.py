"""Running the inquiries into a list's domains, many at once, under Scrapy."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import BaseSettings, Settings
from twisted.logger import globalLogBeginner

from shopsift.crawler import settings as project
from shopsift.crawler.discovery.findings import Finding, Findings
from shopsift.crawler.discovery.gateway import Gateway, Pace
from shopsift.crawler.discovery.inquiry import Inquiry
from shopsift.crawler.discovery.pages import Pages
from shopsift.crawler.http.connections import shop_closed
from shopsift.crawler.journals import journal_folder
from shopsift.crawler.seeds import parse_shard
from shopsift.crawler.shops.process import (
    UNTHROTTLED_CONCURRENCY,
    as_settings_error,
    validate_settings,
)
from shopsift.crawler.shops.spider import ShopsSpider
from shopsift.errors import first_line
from shopsift.store.folder import Store

logger = logging.getLogger(__name__)

_SETTINGS: dict[str, Any] = {
    # Each server keeps its own pace, so Scrapy holds nothing back.
    "AUTOTHROTTLE_ENABLED": False,
    "DOWNLOAD_DELAY": 0,
    "DNS_TIMEOUT": 10,
    "DOWNLOAD_TIMEOUT": 10,
    # This many domains are asked at once. With their connections they fit in macOS's 256 files.
    "SHOPSIFT_ACTIVE_SHOPS": 100,
}


class _DiscoverySpider(Spider):
    name = "discover"
    process: "DiscoveryProcess"

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        ShopsSpider.update_settings(settings)

    async def start(self) -> AsyncIterator[Any]:
        await self.process.inquire()
        return
        yield  # Scrapy wants a generator.


class DiscoveryProcess:
    """Asks the domains that are due. Twisted's reactor cannot restart, so a process has one.

    `asked` and `requests` count as it goes, and another thread may read them.
    """

    def __init__(
        self,
        settings: dict[str, Any],
        *,
        delay: float | None,
        shard: str | None,
        allows_private: bool,
    ) -> None:
        self.asked = 0
        self._allows_private = allows_private
        self._error: Exception | None = None
        self._is_finished = False
        chosen = Settings(_SETTINGS)
        chosen.setdict(settings, priority="cmdline")
        validate_settings(chosen, settings)
        self._at_once = max(chosen.getint("SHOPSIFT_ACTIVE_SHOPS"), 1)
        # A look-up's time runs while it waits for a thread, so each domain has one.
        for name in ("CONCURRENT_REQUESTS_PER_DOMAIN", "REACTOR_THREADPOOL_MAXSIZE"):
            chosen.set(name, self._at_once, priority="cmdline")
        if delay is None:
            # Every shard has domains on a large server, and together they keep one crawl's pace.
            delay = project.SHOPS_SETTINGS["DOWNLOAD_DELAY"] * parse_shard(shard or "1/1")[1]
        # Until told where to log, Twisted prints its tracebacks to stderr as well.
        globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
        with as_settings_error():
            self._process = AsyncCrawlerProcess(chosen)
            self._crawler = self._process.create_crawler(_DiscoverySpider)
        self._gateway = Gateway(self._crawler, Pace(delay, 1 if delay else UNTHROTTLED_CONCURRENCY))

    @property
    def requests(self) -> int:
        return self._gateway.requests

    def folder_in(self, store: Store) -> Path:
        """Return the folder for the findings. Like journals, they need a local disk."""
        return journal_folder(self._crawler, store)

    def run(self, findings: Findings) -> bool:
        """Return whether every domain was asked, which is not so after Ctrl-C."""
        self._findings = findings
        task = self._process.crawl(self._crawler, process=self)
        gc.freeze()
        self._process.start()
        with as_settings_error():
            if task.done() and not task.cancelled():
                task.result()
        if self._error:
            raise self._error
        return self._is_finished

    async def inquire(self) -> None:
        pages, due = Pages(self._gateway), self._findings.due()
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self._at_once):
                    group.create_task(self._work(pages, due))
        except ExceptionGroup as errors:
            self._error = errors.exceptions[0]
        else:
            self._is_finished = self._crawler.crawling

    async def _work(self, pages: Pages, due: Iterator[tuple[str, str]]) -> None:
        for domain, seed in due:
            try:
                inquiry = Inquiry(pages, domain, seed, allows_private=self._allows_private)
                finding = await inquiry.finding()
            except Exception as error:
                logger.debug("Cannot examine %s", domain, exc_info=True)
                finding = Finding(domain, evidence=f"cannot be read: {first_line(error)}")
            # Requests fail while Scrapy stops, and that says nothing about their domains.
            if not self._crawler.crawling:
                return
            self._findings.keep(finding)
            self.asked += 1
            self._crawler.signals.send_catch_log(shop_closed)
