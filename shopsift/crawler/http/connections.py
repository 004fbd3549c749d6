"""Scrapy's HTTP handler, made to let go of the shops that a crawl is done with."""

from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler

# A signal.
shop_closed = object()


class Handler(HTTP11DownloadHandler):
    """An idle connection stays open for minutes, and a thousand shops would use up the files."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._most_closed, self._closed = crawler.settings.getint("SHOPSIFT_ACTIVE_SHOPS") // 2, 0
        crawler.signals.connect(self._on_shop_closed, shop_closed)

    def _on_shop_closed(self) -> None:
        self._closed += 1
        if self._closed > self._most_closed:
            # Twisted closes all idle ones or none. The active shops connect again.
            self._pool.closeCachedConnections()  # type: ignore[no-untyped-call]
            self._closed = 0
