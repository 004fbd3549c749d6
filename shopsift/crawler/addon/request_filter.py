"""Applying the crawl policy to a project's own spider, whose queue is Scrapy's scheduler."""

import pickle
from collections.abc import Collection
from itertools import count
from pathlib import Path

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.job import job_dir
from scrapy.utils.request import request_from_dict

from shopsift.crawler.addon.callback_output import CallbackOutput, summary_with_outputs
from shopsift.crawler.addon.shop_policies import ShopPolicies
from shopsift.crawler.addon.skipped_requests import SkippedRequests
from shopsift.crawler.addon.way_onward import WayOnward, only_ways_onward
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.patterns import site_of
from shopsift.dedup.urls.policy import BARREN, REPEATS, Skip
from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.dedup.urls.traps.priority import PLAIN, RANK_WIDTH
from shopsift.errors import AddressError
from shopsift.extract.html.anchor_text import AnchorTexts
from shopsift.ingest.page import IngestedPage
from shopsift.records import now
from shopsift.store.journal.kv import JsonTable, KeyTable, connect

# This meta key holds the request's `LinkSummary`, without its first field.
_LINK = "shopsift_link"
# This meta key marks a request that we scheduled again, and counts how often it was postponed.
_POSTPONEMENTS, _MAX_POSTPONEMENTS = "shopsift_again", 2
# This meta key marks a request that may be the only way onward, which no URL rule may skip.
_ONWARD = "shopsift_onward"
_PRIORITY_STEP = 100
_RECENT_KEYS = 8192


class RequestFilter:
    """Learns from a spider's responses, and postpones or skips requests by what it learned.

    `PageMiddleware` shows it the responses, and `SkipMiddleware` asks it about the requests.
    """

    def __init__(self, crawler: Crawler, *, extracts: bool) -> None:
        self._crawler, self._extracts = crawler, extracts
        folder = job_dir(crawler.settings)
        self._database = connect(Path(folder, "shopsift-guide.sqlite") if folder else None)
        self._policies = ShopPolicies(crawler, self._database)
        self._skipped = SkippedRequests(self._database)
        self._way_onward = WayOnward(self._database)
        # These are the fingerprints of the requests whose pages the policy has seen.
        self._fetched = KeyTable(self._database, "fetched")
        # If duplicates are dropped, this maps each page's key to its `CallbackOutput`.
        self._outputs = JsonTable(self._database, "callback_outputs")
        self._keeps_outputs = crawler.settings.getbool("SHOPSIFT_DROP_DUPLICATES")
        # These skipped requests cannot be pickled, as when the callback is a lambda.
        self._unserialisable: dict[int, Request] = {}
        self._numbers = count(int(now().timestamp()) * 10**6)
        self._recent_keys: set[str] = set()
        # This maps a normal form under the URL rules to the key last let through with it.
        self._in_flight: dict[str, str | None] = {}
        # These say whether the spider has given any item, whether it has given none for some page,
        # and whether it has given several for one page. Without items, every URL pattern would look
        # like a trap. With an item for every page, an item is no sign of a product page.
        self._has_items = self._is_selective = self._scrapes_listings = False

    def saw(
        self,
        response: Response,
        page: IngestedPage | None,
        item_digests: list[str],
        requests: list[Request],
    ) -> None:
        """Learn from a response and its callback's output, and annotate the new requests."""
        key, request = _key_of(response.url), response.request
        if key is None or request is None:
            return
        link, policy = _link_of(request, key), self._policies.of(key)
        self._has_items |= bool(item_digests or (page and page.offers))
        if page is None or not _is_plain_get(request):
            policy.saw_items(link, item_digests)
            self._annotate(requests, link.source if item_digests else None, None)
        else:
            self._is_selective |= not item_digests
            self._scrapes_listings |= len(item_digests) > 1
            unlinked = [
                (each.method, each.url, each.body.decode("latin-1"))
                for each in requests
                if not _is_plain_get(each) or _key_of(each.url) not in page.links
            ]
            output = CallbackOutput(item_digests, unlinked)
            if self._keeps_outputs:
                self._outputs.set(key, output)
            keys = [_key_of(each.url) for each in requests]
            new_keys = self._way_onward.new_keys(page, filter(None, keys))
            self._learn_from_page(request, page, output, new_keys)
            self._annotate(requests, key, AnchorTexts(page.document, key))
            onward = only_ways_onward(page, new_keys)
            for each, its_key in zip(requests, keys, strict=True):
                each.meta[_ONWARD] = its_key in onward
        self._requeue_invalidated(key)

    def saw_dropped(self, response: Response, page: IngestedPage) -> None:
        """Learn from a duplicate page as if its callback had given what its original's gave.

        Taken as a page without items, it would refute the very rule that it is evidence for.
        Nothing is learned if the original's callback failed or has not ended.
        """
        original = _key_of(page.fingerprints.duplicate_of or "")
        output, request = original and self._outputs.get(original), response.request
        if output and request and _is_plain_get(request):
            self._learn_from_page(request, page, CallbackOutput(*output), ())
            self._requeue_invalidated(page.key)

    def _learn_from_page(
        self,
        request: Request,
        page: IngestedPage,
        output: CallbackOutput,
        new_keys: Collection[str],
    ) -> None:
        link, policy = _link_of(request, page.key), self._policies.of(page.key)
        summary = summary_with_outputs(
            page,
            output,
            scrapes_listings=self._scrapes_listings,
            item_is_product=self._is_selective and not self._extracts,
        )
        policy.saw(link, self._way_onward.distinguish(summary, new_keys))
        self._fetched.put(self._fingerprint(request, page.key))
        first = _key_of(request.meta.get("redirect_urls", [""])[0])
        if first and site_of(first) == site_of(page.key):
            policy.saw_redirect(link._replace(key=first), page.key)

    def _annotate(
        self, requests: list[Request], source: str | None, anchor_texts: AnchorTexts | None
    ) -> None:
        """Note in each request's meta the link that it follows, and put likely traps last."""
        if len(self._recent_keys) > _RECENT_KEYS:
            self._recent_keys.clear()
        for request in requests:
            key = _key_of(request.url)
            request.meta[_LINK] = (source,)
            for copied in (_POSTPONEMENTS, _ONWARD):
                request.meta.pop(copied, None)
            # A key that was annotated lately is not worth the work: the dupefilter will drop it.
            if anchor_texts and key and key not in self._recent_keys and _may_be_skipped(request):
                self._recent_keys.add(key)
                link = anchor_texts.link(key)
                request.meta[_LINK] = link[1:]
                if source and site_of(source) == site_of(key):
                    rank = self._policies.of(key).rank(link) // RANK_WIDTH
                    request.priority -= _PRIORITY_STEP * max(rank - PLAIN, 0)

    def postponed(self, request: Request) -> Request | None:
        """Return a copy of the request to schedule for later, or None to go on with it now.

        A request is postponed while another that should give the same page is being downloaded.
        """
        key = _skippable_key(request)
        forms = self._policies.of(key).unseen_forms(key) if key else set()
        times = request.meta.get(_POSTPONEMENTS, 0)
        if times < _MAX_POSTPONEMENTS and any(self._in_flight.get(f, key) != key for f in forms):
            return _rescheduled(request, times + 1).replace(priority=request.priority - 1)
        if len(self._in_flight) > _RECENT_KEYS:
            self._in_flight.clear()
        self._in_flight |= dict.fromkeys(forms, key)
        return None

    def reason_to_skip(self, request: Request) -> Skip | None:
        """Return why a request that is about to be downloaded need not be, or None.

        A skipped request is kept, and is scheduled again if its reason is invalidated.
        """
        if (key := _skippable_key(request)) is None:
            return None
        skip = self._policies.of(key).reason_to_skip(_link_of(request, key))
        self._requeue_invalidated(key)
        if skip is None or (skip.reason == BARREN and not self._has_items):
            return None
        if skip.reason == REPEATS and request.meta.get(_ONWARD):
            return None
        # The project's fingerprinter may tell requests apart by more than their URL.
        if skip.original_key and self._fingerprint(request, skip.original_key) not in self._fetched:
            return None
        self._skipped.add(key, request.url, skip, self._serialise(request))
        self._crawler.stats.inc_value(f"shopsift/urls/skipped/{skip.reason}")
        return skip

    def let_through(self, request: Request) -> None:
        """Undo our rescheduling, so that the request's redirects and retries do not inherit it."""
        if request.meta.pop(_POSTPONEMENTS, None) is not None:
            request.dont_filter = False

    def close(self, reason: str) -> None:
        if reason == "finished":
            self._policies.save(self._skipped)
        self._database.close()

    def _requeue_invalidated(self, key: str) -> None:
        for reason in self._policies.of(key).invalidated():
            for serialised in self._skipped.release(site_of(key), reason):
                self._crawler.stats.inc_value(f"shopsift/urls/skipped/{reason}", -1)
                if request := self._deserialise(serialised):
                    self._crawler.engine.crawl(_rescheduled(request, 0))

    def _fingerprint(self, request: Request, key: str) -> str:
        keyed = request.replace(url=key + "".join(request.url.partition("#")[1:]))
        return self._crawler.request_fingerprinter.fingerprint(keyed).hex()

    def _serialise(self, request: Request) -> bytes | int:
        """Pickle a request as Scrapy's disk queues do, or else keep it and return its number."""
        try:
            return pickle.dumps(request.to_dict(spider=self._crawler.spider))
        except (ValueError, TypeError, AttributeError, pickle.PicklingError):
            self._unserialisable[number := next(self._numbers)] = request
            return number

    def _deserialise(self, serialised: bytes | int) -> Request | None:
        if isinstance(serialised, int):
            return self._unserialisable.pop(serialised, None)
        return request_from_dict(pickle.loads(serialised), spider=self._crawler.spider)


def _key_of(url: str) -> str | None:
    try:
        return canonical_key(url)
    except AddressError:
        return None


def _link_of(request: Request, key: str) -> LinkSummary:
    return LinkSummary(key, *request.meta.get(_LINK, ()))


def _skippable_key(request: Request) -> str | None:
    """Return a request's key, or None if the request is made whatever the policy says."""
    is_ours = _LINK in request.meta and "redirect_urls" not in request.meta
    return _key_of(request.url) if is_ours and _may_be_skipped(request) else None


def _rescheduled(request: Request, times: int) -> Request:
    """Return a copy that passes the dupefilter, which has seen it, but may still be skipped."""
    return request.replace(dont_filter=True, meta=request.meta | {_POSTPONEMENTS: times})


def _is_plain_get(request: Request) -> bool:
    return request.method == "GET" and not request.body


def _may_be_skipped(request: Request) -> bool:
    meta = request.meta
    is_exempt = request.dont_filter and _POSTPONEMENTS not in meta
    return _is_plain_get(request) and not (
        is_exempt or meta.get("shopsift_skip") or meta.get("verbatim_url")
    )
