"""Conditional requests for cached pages (RFC 9110), where a shop's validators follow its prices.

Many shops keep a page's `ETag` or `Last-Modified` when its price changes. So a validator is sent
back only after a new price has been seen to change it, and never again once an offer has changed
without it. The two are judged apart, because a server may heed either one.
"""

import logging
import re
import time
from collections import Counter

from scrapy.http import Response

from shopsift.crawler.http.cache import CONDITIONS, CachedResponse, HttpCache, compress
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.pipelines.responses import header

logger = logging.getLogger(__name__)

# A shop can stop deserving its trust. To find out, each crawl fetches its first cached pages in
# full before it believes any 304.
_SHARE_CHECKED, _MIN_CHECKED, _MAX_CHECKED = 0.1, 5, 200
_WORD = re.compile(rb"[A-Za-z0-9\x80-\xff]+")
_DIGIT = re.compile(rb"[0-9]")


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
        # These validators have changed with a price in this crawl.
        self._followed_a_price: set[str] = set()
        # Of the pages whose offers are as before, this many more kept a validator than changed it.
        self._steadiness: Counter[str] = Counter()

    def conditional_headers(self, item: FrontierItem) -> dict[str, str]:
        """Return the headers that let the shop answer 304, or none to fetch the page in full."""
        trust = self._cache.trust
        cached = item.kind == ItemKind.PAGE and any(trust.values()) and self._cache.get(item.key)
        if not cached or not cached.is_fresh or item.attempts:
            return {}
        headers = {CONDITIONS[name]: v for name, v in cached.validators.items() if trust.get(name)}
        if headers and self._spot_checks_left:
            self._spot_checks_left -= 1
            self._spot_checks.add(item.key)
        if self._spot_checks or not headers:
            return {}
        self._revalidating[item.key] = cached
        return headers

    def cached_page(self, item: FrontierItem, response: Response | None) -> Response | None:
        """Return the cached page if the response is a 304 for it. Call this after every fetch."""
        self._spot_checks.discard(item.key)
        cached = self._revalidating.pop(item.key, None)
        if cached is None or response is None or response.status != 304:
            return None
        headers = {"Content-Type": cached.content_type}
        return Response(response.url, headers=headers, body=cached.body, flags=["cached"])

    def store(self, item: FrontierItem, response: Response, summary: PageSummary) -> None:
        """Cache a product page, and judge the validators by how it differs from its last copy."""
        if "cached" in response.flags:
            return
        validators = {
            name: value
            for name in CONDITIONS
            if (value := header(response, name)) and self._cache.trust.get(name) is not False
        }
        old = self._cache.get(item.key)
        if not (validators and summary.is_product):
            if old:
                self._cache.delete(item.key)
            return
        new = CachedResponse(
            fetched=time.time(),
            validators=validators,
            content_type=header(response, "Content-Type"),
            offers=" ".join(summary.item_digests),
            prices=" ".join(summary.prices),
            compressed_body=compress(response.body),
        )
        if old:
            self._judge(old, new)
        self._cache.put(item.key, new)

    def _judge(self, old: CachedResponse, new: CachedResponse) -> None:
        # A new rule or version may read other offers from the very same page.
        is_unchanged = old.offers == new.offers or old.body == new.body
        for name in old.validators.keys() & new.validators.keys():
            is_kept = old.validators[name] == new.validators[name]
            if is_unchanged:
                self._steadiness[name] += 1 if is_kept else -1
            elif is_kept:
                logger.info("%s: its offers change without a new %s", self._shop, name)
                self._cache.set_trust(name, False)
            elif old.prices != new.prices and _words(old.body) == _words(new.body):
                # If the words had changed too, the validator might have followed those alone.
                self._followed_a_price.add(name)

    def close(self) -> None:
        """Trust the validators that have earned it, now that all the pages have had their say."""
        for name in self._followed_a_price - self._cache.trust.keys():
            # On the night when a new theme changes every validator, a new price proves nothing.
            if self._steadiness[name] >= 0:
                self._cache.set_trust(name, True)
        self._cache.close()


def _words(body: bytes) -> list[bytes]:
    """Return a page's words, without those that have a digit, such as amounts and form tokens."""
    return [word for word in _WORD.findall(body) if not _DIGIT.search(word)]
