"""The guide at work on a project's own spider, whose queue is Scrapy's."""

import logging
import pickle
from functools import partial
from itertools import count
from pathlib import Path

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.job import job_dir
from scrapy.utils.request import request_from_dict

from shopsift.crawler.addon.callback_output import summary_with_outputs
from shopsift.crawler.addon.skipped_requests import SkippedRequests
from shopsift.crawler.settings import policy_options
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.patterns import site_of
from shopsift.dedup.urls.policy import BARREN, CrawlPolicy, LearnedRules, Skip
from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.dedup.urls.traps.priority import PLAIN, RANK_WIDTH
from shopsift.errors import AddressError, StoreError
from shopsift.extract.html.anchor_text import AnchorTexts
from shopsift.ingest.page import IngestedPage
from shopsift.records import now
from shopsift.store.crawl_log import write_outcomes
from shopsift.store.folder import Store
from shopsift.store.journal.kv import JsonTable, KeyTable, connect
from shopsift.store.url_rules import read_learned_rules, write_learned_rules

logger = logging.getLogger(__name__)

# In a request's meta: its `LinkSummary`, without the key.
_LINK = "shopsift_link"
# And, once we have scheduled it anew, how often it has been postponed.
_AGAIN, _MOST_POSTPONEMENTS = "shopsift_again", 2
_PRIORITY_STEP = 100
_RECENT_KEYS = 8192


class RequestFilter:
    def __init__(self, crawler: Crawler, *, extracts: bool) -> None:
        self._crawler, self._extracts = crawler, extracts
        folder, store = job_dir(crawler.settings), crawler.settings["SHOPSIFT_STORE"]
        self._store = Store(store, create=True) if store else None
        self._database = connect(Path(folder, "shopsift-guide.sqlite") if folder else None)
        self._held = SkippedRequests(self._database)
        self._fetched = KeyTable(self._database, "fetched")
        # Held requests that cannot be written down, such as those with a lambda for a callback.
        self._in_memory: dict[int, Request] = {}
        self._numbers = count(int(now().timestamp()) * 10**6)
        self._sites: dict[str, CrawlPolicy] = {}
        self._shops: dict[str, CrawlPolicy] = {}
        self._recent: set[str] = set()
        # A reduced key -> the key that was last let through with it.
        self._on_the_way: dict[str, str | None] = {}
        # A spider without items gives nothing to judge by; one with an item for every page, little.
        self._has_finds = self._is_selective = self._scrapes_listings = False

    def saw(
        self,
        response: Response,
        page: IngestedPage | None,
        item_digests: list[str],
        requests: list[Request],
    ) -> None:
        """Learn from a response and its callback's output, and mark the requests with their way."""
        key, request = _key_of(response.url), response.request
        if key is None or request is None:
            return
        link, policy = LinkSummary(key, *request.meta.get(_LINK, ())), self._policy(key)
        self._has_finds |= bool(item_digests or (page and page.offers))
        if page is None or not _is_plain(request):
            policy.saw_finds(link, item_digests)
            self.mark(requests, link.source if item_digests else None, None)
        else:
            self._is_selective |= not item_digests
            self._scrapes_listings |= len(item_digests) > 1
            built = [r for r in requests if not _is_plain(r) or _key_of(r.url) not in page.links]
            item_is_product = self._is_selective and not self._extracts
            summary = summary_with_outputs(
                page,
                item_digests,
                built,
                scrapes_listings=self._scrapes_listings,
                item_is_product=item_is_product,
            )
            policy.saw(link, summary)
            self._fetched.put(self._fingerprint(request, key))
            first = _key_of(request.meta.get("redirect_urls", [""])[0])
            if first and site_of(first) == site_of(key):
                policy.saw_redirect(link._replace(key=first), key)
            self.mark(requests, key, AnchorTexts(page.document, key))
        self._take_up(key)

    def mark(self, requests: list[Request], source: str | None, labels: AnchorTexts | None) -> None:
        if len(self._recent) > _RECENT_KEYS:
            self._recent.clear()
        for request in requests:
            key = _key_of(request.url)
            request.meta[_LINK] = (source,)
            request.meta.pop(_AGAIN, None)  # A callback may have copied it.
            # The dupefilter is about to drop the rest.
            if labels and key and key not in self._recent and _may_be_skipped(request):
                self._recent.add(key)
                link = labels.link(key)
                request.meta[_LINK] = link[1:]
                if source and site_of(source) == site_of(key):
                    rank = self._policy(key).rank(link) // RANK_WIDTH
                    request.priority -= _PRIORITY_STEP * max(rank - PLAIN, 0)

    def postponed(self, request: Request) -> Request | None:
        """The request once more, for later, if one that may stand in for it is on its way."""
        key = _judged_key(request)
        forms = self._policy(key).unseen_forms(key) if key else set()
        times = request.meta.get(_AGAIN, 0)
        if times < _MOST_POSTPONEMENTS and any(self._on_the_way.get(f, key) != key for f in forms):
            return _again(request, times + 1).replace(priority=request.priority - 1)
        if len(self._on_the_way) > _RECENT_KEYS:
            self._on_the_way.clear()
        self._on_the_way |= dict.fromkeys(forms, key)
        return None

    def reason_to_skip(self, request: Request) -> Skip | None:
        """Asked just before a download. A request that is skipped is held."""
        if (key := _judged_key(request)) is None:
            return None
        skip = self._policy(key).reason_to_skip(LinkSummary(key, *request.meta[_LINK]))
        self._take_up(key)
        if skip is None or (skip.reason == BARREN and not self._has_finds):
            return None
        # The project's fingerprinter may tell requests apart by more than their address.
        if skip.stand_in and self._fingerprint(request, skip.stand_in) not in self._fetched:
            return None
        self._held.hold(key, request.url, skip, self._frozen(request))
        self._crawler.stats.inc_value(f"shopsift/urls/skipped/{skip.reason}")
        return skip

    def let_through(self, request: Request) -> None:
        """Its redirect or retry is to be handled as if we had never scheduled it anew."""
        if request.meta.pop(_AGAIN, None) is not None:
            request.dont_filter = False

    def close(self, reason: str) -> None:
        if self._store and reason == "finished":
            for shop in self._shops:
                self._keep_lessons(self._store, shop)
        self._database.close()

    def _keep_lessons(self, store: Store, shop: str) -> None:
        try:
            skips = write_outcomes(store, shop, self._held.outcomes(shop))
            write_learned_rules(store, shop, self._shops[shop].learned_rules(shop, skips))
        except StoreError as error:
            logger.error("%s", error)

    def _policy(self, key: str) -> CrawlPolicy:
        """A shop shares it with the hosts that may be its mirrors."""
        shop = shop_of(key)
        if shop not in self._shops:
            if (site := site_of(key)) not in self._sites:
                tables = partial(JsonTable, self._database, owner=site)
                self._sites[site] = CrawlPolicy(
                    tables, now().date(), **policy_options(self._crawler)
                )
            self._shops[shop] = self._sites[site]
            self._shops[shop].remember(shop, self._lessons(shop))
        return self._shops[shop]

    def _lessons(self, shop: str) -> LearnedRules:
        try:
            return read_learned_rules(self._store, shop) if self._store else LearnedRules()
        except StoreError as error:
            logger.error("%s", error)
            return LearnedRules()

    def _take_up(self, key: str) -> None:
        for reason in self._policy(key).invalidated():
            for frozen in self._held.release(site_of(key), reason):
                self._crawler.stats.inc_value(f"shopsift/urls/skipped/{reason}", -1)
                if request := self._thawed(frozen):
                    self._crawler.engine.crawl(_again(request, 0))

    def _fingerprint(self, request: Request, key: str) -> str:
        keyed = request.replace(url=key + "".join(request.url.partition("#")[1:]))
        return self._crawler.request_fingerprinter.fingerprint(keyed).hex()

    def _frozen(self, request: Request) -> bytes | int:
        """As Scrapy's own disk queues keep a request."""
        try:
            return pickle.dumps(request.to_dict(spider=self._crawler.spider))
        except (ValueError, TypeError, AttributeError, pickle.PicklingError):
            self._in_memory[number := next(self._numbers)] = request
            return number

    def _thawed(self, frozen: bytes | int) -> Request | None:
        if isinstance(frozen, int):
            return self._in_memory.pop(frozen, None)
        return request_from_dict(pickle.loads(frozen), spider=self._crawler.spider)


def _key_of(url: str) -> str | None:
    try:
        return canonical_key(url)
    except AddressError:
        return None


def _judged_key(request: Request) -> str | None:
    """None for a request that is made whatever the guide would say."""
    is_ours = _LINK in request.meta and "redirect_urls" not in request.meta
    return _key_of(request.url) if is_ours and _may_be_skipped(request) else None


def _again(request: Request, times: int) -> Request:
    """It has been through the dupefilter once, but is still ours to judge."""
    return request.replace(dont_filter=True, meta=request.meta | {_AGAIN: times})


def _is_plain(request: Request) -> bool:
    return request.method == "GET" and not request.body


def _may_be_skipped(request: Request) -> bool:
    meta = request.meta
    insists = request.dont_filter and _AGAIN not in meta
    return _is_plain(request) and not (
        insists or meta.get("shopsift_skip") or meta.get("verbatim_url")
    )
