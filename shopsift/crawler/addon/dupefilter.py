"""The add-on's dupefilter: canonical keys, and a Bloom filter whose hits are confirmed."""

import logging
from pathlib import Path
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.job import job_dir

from shopsift.crawler.addon.seen_keys import SeenKeys, scrapys_fingerprints
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.seen_filter import SeenFilter
from shopsift.errors import AddressError
from shopsift.store.journal.kv import connect

logger = logging.getLogger(__name__)


class DupeFilter(BaseDupeFilter):
    """Asks the project's own fingerprinter about each request, under its canonical URL.

    The fingerprinter itself is left in place. The HTTP cache uses it too, and with canonical keys
    it would answer the target of `/p?utm_source=x -> /p` with that same redirect, for ever.
    """

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._canonical = settings.getbool("SHOPSIFT_CANONICAL_KEYS", True)
        self._logs_all = settings.getbool("DUPEFILTER_DEBUG")
        self._has_logged = False
        folder = job_dir(settings)
        self._keys = SeenKeys(connect(Path(folder, "shopsift-seen.sqlite") if folder else None))
        self._seen_by_scrapy = scrapys_fingerprints(Path(folder)) if folder else set()
        if folder:
            # A request's key is on disk before the request is sent. So a crawl that is killed
            # forgets only requests that it had not made, and repeats none when it is resumed.
            crawler.signals.connect(self._keys.flush, signals.request_reached_downloader)
        self._filter = None
        if settings.getbool("SHOPSIFT_BLOOM_FILTER", True):
            self._filter = SeenFilter(self._keys.__contains__, self._keys, shop_of=_host_of)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def request_seen(self, request: Request) -> bool:
        url = self._canonical_url(request.url, request)
        keyed = request if url == request.url else request.replace(url=url)
        fingerprint = self._crawler.request_fingerprinter.fingerprint
        key = f"{urlparse_cached(keyed).hostname} {fingerprint(keyed).hex()}"
        is_new = self._filter.add(key) if self._filter else key not in self._keys
        if is_new:
            self._keys.add(key)
        # The job may have begun with Scrapy's dupefilter, which knows a request by its own URL.
        if self._seen_by_scrapy and fingerprint(request) in self._seen_by_scrapy:
            return True
        if is_new and fingerprint(keyed) not in self._seen_by_scrapy:
            self._crawler.stats.inc_value("shopsift/urls/new")
            return False
        # If the key was seen only on a redirect that led here, its page has not been fetched.
        if any(
            self._canonical_url(hop, request) == url
            for hop in request.meta.get("redirect_urls", ())
        ):
            self._crawler.stats.inc_value("shopsift/urls/redirects_to_same_key")
            return False
        return True

    def _canonical_url(self, url: str, request: Request) -> str:
        if not self._canonical or request.meta.get("verbatim_url"):
            return url
        try:
            # Whether a fragment counts is for the fingerprinter to say.
            return canonical_key(url) + "".join(url.partition("#")[1:])
        except AddressError:
            return url

    def log(self, request: Request, spider: Spider) -> None:
        if self._logs_all or not self._has_logged:
            more = "" if self._logs_all else " (DUPEFILTER_DEBUG shows the others)"
            logger.debug(
                "Filtered duplicate request: %s%s", request, more, extra={"spider": spider}
            )
            self._has_logged = True
        self._crawler.stats.inc_value("dupefilter/filtered")
        self._crawler.stats.inc_value("shopsift/urls/known")

    def close(self, reason: str) -> None:
        if self._filter:
            self._crawler.stats.set_value("shopsift/urls/false_hits", self._filter.false_hits)
        self._keys.close()


def _host_of(key: str) -> str:
    return key.partition(" ")[0]
