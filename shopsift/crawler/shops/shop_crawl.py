"""One shop's crawl: which URL may be fetched next, and which errors are retried."""

import logging
import time
from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response

from shopsift.crawler.http.cache import HttpCache
from shopsift.crawler.http.errors import Cause, FetchError, classify_response
from shopsift.crawler.http.politeness import MAX_WAIT_SECONDS, Politeness
from shopsift.crawler.http.revalidation import Revalidator
from shopsift.crawler.http.robots import RobotsFiles
from shopsift.crawler.seeds import Seed
from shopsift.crawler.shops import verdicts
from shopsift.crawler.shops.frontier import Frontier, FrontierItem, ItemKind, State
from shopsift.crawler.shops.frontier_policy import FrontierPolicy
from shopsift.crawler.shops.previous_offers import PreviousOffers
from shopsift.crawler.shops.response_handler import ResponseHandler
from shopsift.crawler.shops.scope import Scope
from shopsift.dedup.urls.canonical import origin_of
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.errors import StoreError, first_line
from shopsift.extract.selectors import ShopRules
from shopsift.pipelines.page_pipeline import PagePipeline
from shopsift.store.journal.journal import Journal

logger = logging.getLogger(__name__)

# A URL is retried this many times if the shop's responses have a `Retry-After` header.
_RETRIES_WITH_RETRY_AFTER = 5
# `next_fetch` yields to other shops after this many URLs that it skips or defers.
_STEPS_AT_ONCE = 500


class ShopCrawl:
    """The spider takes URLs from `next_fetch`, and brings their results to `handle_result`.

    Each result is one transaction in the journal, so the crawl can stop anywhere and resume.
    """

    def __init__(
        self, crawler: Crawler, journal: Journal, seeds: list[Seed], pipeline: PagePipeline
    ) -> None:
        self.journal = journal
        # This says why the crawl cannot go on for now. The next command resumes it.
        self.suspended: str | None = None
        # While this is true no fetch begins, so that a waiting shop can take this one's place.
        self.is_pausing = False
        self.began = time.time()
        self._settings = settings = crawler.settings
        concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") or 1
        self._politeness = Politeness(concurrency, journal.state.not_before)
        self._robots = RobotsFiles(settings["ROBOTSTXT_USER_AGENT"])
        self._obeys_robots = settings.getbool("ROBOTSTXT_OBEY")
        self._in_flight: set[str] = set()
        rules = pipeline.rules.get(journal.shop) or ShopRules()
        self.revalidator = Revalidator(journal.shop, HttpCache(journal.path.with_suffix(".copies")))
        with journal.transaction():
            self.frontier = Frontier(journal.database)
            # URLs may have failed for the same reason that the last command stopped.
            self.frontier.retry_failed(time.time())
            self.previous_offers = PreviousOffers(journal)
            self.policy = FrontierPolicy(crawler, journal, self.frontier)
            self._handler = ResponseHandler(
                journal,
                Scope(journal, self.frontier, self.policy, crawler.stats, rules),
                self._robots,
                pipeline,
                seeds,
                known_pages=self.previous_offers.page_urls,
                on_page=self._on_page,
            )

    @property
    def over_budget(self) -> bool:
        budget = self._settings.getint("SHOPSIFT_MAX_PAGES")
        return bool(0 < budget <= self.journal.state.fetched + len(self._in_flight))

    @property
    def has_ended(self) -> bool:
        stopped = self.suspended or self.over_budget or not self.frontier.pending
        return bool(stopped) and not self._in_flight

    @property
    def has_paused(self) -> bool:
        return self.is_pausing and not self._in_flight

    def pause(self) -> None:
        """Save and close the crawl until the shop's next turn."""
        try:
            with self.journal.transaction():
                self.journal.state.not_before = self._politeness.ready_at
            self.journal.publish()
        finally:
            self.close()

    def close(self) -> None:
        self.revalidator.close()
        self.journal.close()

    def next_fetch(self) -> FrontierItem | float | None:
        """Return the item to fetch now, or else when to ask again, in seconds since the epoch.

        None means that nothing can be fetched until a result arrives, or that the crawl has ended.
        """
        with self.journal.transaction():
            return self._next_fetch()

    def _next_fetch(self) -> FrontierItem | float | None:
        for _ in range(_STEPS_AT_ONCE):
            limit = 1 if self._robots.to_fetch else self._politeness.concurrency
            if (
                self.suspended
                or self.is_pausing
                or self.over_budget
                or len(self._in_flight) >= limit
            ):
                return None
            item = self._robots.to_fetch or self.frontier.first_pending(self._in_flight)
            if item is None:
                return None
            if item.kind != ItemKind.ROBOTS and not self._may_fetch(item):
                continue
            due, now = max(item.due, self._politeness.ready_at), time.time()
            if self._politeness.crawl_delay > MAX_WAIT_SECONDS:
                self.suspended = verdicts.too_slow(self._politeness.crawl_delay)
            elif due > now + MAX_WAIT_SECONDS:
                self.suspended = verdicts.asked_to_wait(due)
            elif due > now:
                return due
            elif not self.policy.defer_or_skip(item):
                self._in_flight.add(item.key)
                return item
            elif not self.frontier.pending:
                self._handler.guess_sitemaps_if_exhausted()
        return time.time()

    def handle_result(
        self, item: FrontierItem, result: Response | FetchError
    ) -> list[dict[str, Any]]:
        """Record the result of a fetch, and return the offers that are new to this crawl."""
        self._in_flight.discard(item.key)
        try:
            return self._commit(item, result)
        except StoreError:
            raise
        except Exception as error:
            # A bug that one page brings out must not end the crawl. The page's transaction has been
            # rolled back, so the state in memory must follow it.
            logger.debug("Cannot read %s", item.url, exc_info=True)
            self.frontier.reload()
            self.policy.reload()
            return self._commit(item, FetchError(Cause.PAGE, f"unreadable: {first_line(error)}"))

    def _commit(self, item: FrontierItem, result: Response | FetchError) -> list[dict[str, Any]]:
        response = None if isinstance(result, FetchError) else result
        error = result if isinstance(result, FetchError) else classify_response(result)
        # The trouble of a host that serves the shop's sitemap is no reason for the shop to rest.
        is_own = item.host == self.journal.shop
        self._politeness.record_result(error if is_own else None, first_try=not item.attempts)
        offers = []
        cached_page = self.revalidator.cached_page(item, response)
        with self.journal.transaction():
            self.journal.state.not_modified += cached_page is not None
            self.journal.state.requests += 1
            self.journal.state.not_before = self._politeness.not_before
            if error and (retry := self._retry(item, error)):
                if item.kind == ItemKind.ROBOTS:
                    self._robots.to_fetch = retry
                else:
                    self.frontier.update(retry, State.PENDING)
            elif item.kind == ItemKind.ROBOTS:
                self._robots.handle_result(item, response, error)
            elif error:
                self._handler.fail(item, error)
            elif response:
                offers = self._handler.handle(item, cached_page or response)
        if error and self._politeness.outage:
            self.suspended = verdicts.outage(error)
        return offers

    def _on_page(self, item: FrontierItem, response: Response, summary: PageSummary) -> None:
        self.policy.saw(item, summary)
        self.revalidator.store(item, response, summary)

    def _may_fetch(self, item: FrontierItem) -> bool:
        """Return whether robots.txt lets the item be fetched now.

        If it does not, then the item has been given its outcome, or robots.txt is to be fetched
        first, or the crawl has been suspended.
        """
        origin = origin_of(item.key)
        rules = self._robots.rules_for(origin)
        if rules is None:
            return False
        if (error := rules.unreachable) and (error.is_network_error or self._obeys_robots):
            if not error.is_network_error:
                cause = error.cause if error.is_shop_wide else Cause.OVERLOAD
                error = FetchError(cause, f"robots.txt: {error.reason}")
            if origin == self.journal.state.home:
                self.suspended = verdicts.outage(error)
            else:
                self._handler.fail(item, error)
            return False
        if not self._obeys_robots:
            return True
        if rules.delay <= MAX_WAIT_SECONDS or item.host == self.journal.shop:
            self._politeness.crawl_delay = rules.delay
            if rules.allows(item.url):
                return True
        self._handler.block(item)
        return False

    def _retry(self, item: FrontierItem, error: FetchError) -> FrontierItem | None:
        """Return the item as its next attempt, or None if the error is final."""
        limit = self._settings.getint("RETRY_TIMES") * self._settings.getbool("RETRY_ENABLED")
        if error.retry_after is not None:
            if item.host != self.journal.shop:
                return None
            limit = max(limit, _RETRIES_WITH_RETRY_AFTER)
        elif item.kind == ItemKind.GUESSED_SITEMAP or (
            error.is_network_error and self._handler.has_fallback_url(item)
        ):
            return None
        if not error.is_retryable or item.attempts >= limit:
            return None
        return item._replace(attempts=item.attempts + 1, due=time.time() + 2**item.attempts / 2)
