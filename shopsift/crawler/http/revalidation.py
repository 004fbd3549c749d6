"""Conditional requests for cached pages (RFC 9110), with spot checks of the shop's validators."""

import logging

from scrapy.http import Response

from shopsift.crawler.http.cache import CachedResponse, HttpCache, compress
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.pipelines.responses import header

logger = logging.getLogger(__name__)

# Some shops keep a page's validators when its price changes. To find out, a crawl fetches its first
# cached pages in full before it believes any 304.
_SHARE_CHECKED, _MIN_CHECKED, _MAX_CHECKED = 0.1, 5, 200


class Revalidator:
    """Revalidates one shop's product pages.

    Listings are always fetched in full, because their date often stays the same when a product is
    added.
    """

    def __init__(self, shop: str, cache: HttpCache) -> None:
        self._shop, self._cache = shop, cache
        self._spot_checks_left = min(
            max(round(_SHARE_CHECKED * len(cache)), _MIN_CHECKED), _MAX_CHECKED
        )
        # Of the fetches in flight, these are the keys of the spot checks, and the cached responses
        # of the conditional requests.
        self._spot_checks: set[str] = set()
        self._revalidating: dict[str, CachedResponse] = {}

    def conditional_headers(self, item: FrontierItem) -> dict[str, str]:
        """Return the headers that let the shop answer 304, or none to fetch the page in full."""
        cached = item.kind == ItemKind.PAGE and self._cache.is_trusted and self._cache.get(item.key)
        if not cached or item.attempts:
            return {}
        if self._spot_checks_left:
            self._spot_checks_left -= 1
            self._spot_checks.add(item.key)
        if self._spot_checks:
            return {}
        self._revalidating[item.key] = cached
        headers = {"If-None-Match": cached.etag, "If-Modified-Since": cached.modified}
        return {name: value for name, value in headers.items() if value}

    def cached_page(self, item: FrontierItem, response: Response | None) -> Response | None:
        """Return the cached page if the response is a 304 for it. Call this after every fetch."""
        self._spot_checks.discard(item.key)
        cached = self._revalidating.pop(item.key, None)
        if cached is None or response is None or response.status != 304:
            return None
        return Response(
            response.url, headers={"Content-Type": cached.content_type}, body=cached.body
        )

    def store(self, item: FrontierItem, response: Response, summary: PageSummary) -> None:
        """Cache a product page, or distrust the cache if only the offers have changed."""
        etag, modified = header(response, "ETag"), header(response, "Last-Modified")
        if not ((etag or modified) and summary.is_product and self._cache.is_trusted):
            return
        offers = " ".join(summary.item_digests)
        old = self._cache.get(item.key)
        if old and old[:2] == (etag, modified) and old.digest != offers:
            logger.info("%s: its pages change without saying so; fetching them whole", self._shop)
            self._cache.distrust()
        else:
            content_type = header(response, "Content-Type")
            cached = CachedResponse(etag, modified, content_type, offers, compress(response.body))
            self._cache.put(item.key, cached)

    def close(self) -> None:
        self._cache.close()
