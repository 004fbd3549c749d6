"""Asking whether a page has changed since an earlier night, and checking that the shop knows."""

import logging

from scrapy.http import Response

from shopsift.crawler.http.cache import CachedResponse, HttpCache, packed
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.pipelines.responses import header

logger = logging.getLogger(__name__)

# Some shops keep a page's validators when its price changes. The first pages are fetched whole to
# find out, before any 304 is believed.
_SHARE_CHECKED, _FEWEST_CHECKED, _MOST_CHECKED = 0.1, 5, 200


class Revalidator:
    """Only for product pages: a listing's date often stays as it is when a product is added."""

    def __init__(self, shop: str, copies: HttpCache) -> None:
        self._shop, self._copies = shop, copies
        self._to_check = min(
            max(round(_SHARE_CHECKED * len(copies)), _FEWEST_CHECKED), _MOST_CHECKED
        )
        # The keys in flight that are checks, and the copies that the others are about.
        self._checks: set[str] = set()
        self._in_question: dict[str, CachedResponse] = {}

    def conditions(self, entry: FrontierItem) -> dict[str, str]:
        """The headers that let the shop answer 304."""
        copy = (
            entry.kind == ItemKind.PAGE and self._copies.are_trusted and self._copies.get(entry.key)
        )
        if not copy or entry.attempts:
            return {}
        if self._to_check:
            self._to_check -= 1
            self._checks.add(entry.key)
        if self._checks:
            return {}
        self._in_question[entry.key] = copy
        headers = {"If-None-Match": copy.etag, "If-Modified-Since": copy.modified}
        return {name: value for name, value in headers.items() if value}

    def restored(self, entry: FrontierItem, response: Response | None) -> Response | None:
        """The page that a 304 stands for."""
        self._checks.discard(entry.key)
        copy = self._in_question.pop(entry.key, None)
        if copy is None or response is None or response.status != 304:
            return None
        return Response(response.url, headers={"Content-Type": copy.content_type}, body=copy.body)

    def keep(self, entry: FrontierItem, response: Response, summary: PageSummary) -> None:
        etag, modified = header(response, "ETag"), header(response, "Last-Modified")
        if not ((etag or modified) and summary.is_product and self._copies.are_trusted):
            return
        offers = " ".join(summary.item_digests)
        old = self._copies.get(entry.key)
        if old and old[:2] == (etag, modified) and old.digest != offers:
            logger.info("%s: its pages change without saying so; fetching them whole", self._shop)
            self._copies.distrust()
        else:
            content_type = header(response, "Content-Type")
            copy = CachedResponse(etag, modified, content_type, offers, packed(response.body))
            self._copies.put(entry.key, copy)

    def close(self) -> None:
        self._copies.close()
