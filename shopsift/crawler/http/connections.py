"""The download handler, which brings root certificates and closes idle connections."""

from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro

from shopsift.crawler.http.certificates import PolicyWithRoots

# This signal is sent when a shop's crawl ends or is paused.
shop_closed = object()


class IdleClosingHandler(HTTP11DownloadHandler):
    """Scrapy's HTTP handler, which also empties its connection pool every few shops.

    An idle connection stays open for minutes, so a thousand shops would use up the process's file
    descriptors.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            # Scrapy has no setting for roots, and has deprecated the one for a policy of one's own.
            self._contextFactory = PolicyWithRoots(self._contextFactory)  # type: ignore[assignment]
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
