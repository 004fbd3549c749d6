"""A download handler that closes the idle connections to shops whose crawl is over."""

from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro

# This signal is sent when a shop's crawl ends or is paused.
shop_closed = object()


class IdleClosingHandler(HTTP11DownloadHandler):
    """Scrapy's HTTP handler, which also empties its connection pool every few shops.

    An idle connection stays open for minutes, so a thousand shops would use up the process's file
    descriptors.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._max_closed_shops = crawler.settings.getint("SHOPSIFT_ACTIVE_SHOPS") // 2
        self._closed_shops = 0
        crawler.signals.connect(self._on_shop_closed, shop_closed)

    def _on_shop_closed(self) -> None:
        self._closed_shops += 1
        if self._closed_shops > self._max_closed_shops:
            # This closes the idle connections of all shops, and no others. The handler stays
            # usable, so the active shops just connect again.
            deferred_from_coro(self.close())
            self._closed_shops = 0
