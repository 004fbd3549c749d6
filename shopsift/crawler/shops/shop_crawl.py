"""One shop's crawl: which URL may be fetched next, and which errors are retried."""

import logging
import time
from functools import partial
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
from shopsift.crawler.shops.product_watch import ProductWatch
from shopsift.crawler.shops.response_handler import ResponseHandler
from shopsift.crawler.shops.retries import Retries
from shopsift.crawler.shops.scope import Scope
from shopsift.crawler.shops.shop_hosts import ShopHosts, host_of
from shopsift.crawler.shops.view_links import defer_or_skip_view
from shopsift.dedup.urls.canonical import origin_of
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.errors import StoreError, first_line
from shopsift.extract.selectors import ShopRules
from shopsift.ingest.saving import settler_of
from shopsift.pipelines.page_pipeline import PagePipeline
from shopsift.store.journal.journal import Journal

logger = logging.getLogger(__name__)

# `next_fetch` yields to other shops after this many URLs that it skips or defers.
_STEPS_AT_ONCE = 500


class ShopCrawl:
    """The spider takes URLs from `next_fetch`, and brings their results to `handle_result`.

    Each result is one transaction in the journal, so the crawl can stop anywhere and resume.
    """

    def __init__(
        self,
        crawler: Crawler,
        journal: Journal,
        seeds: list[Seed],
        pipeline: PagePipeline,
        hosts: ShopHosts,
    ) -> None:
        self.journal, self._pipeline = journal, pipeline
        # This says why the crawl cannot go on for now. The next command resumes it.
        self.suspended: str | None = None
        # While this is true no fetch begins, so that a waiting shop can take this one's place.
        self.is_pausing = False
        self.began = time.time()
        self._settings = settings = crawler.settings
        concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") or 1
        self._politeness = Politeness(concurrency, journal.state.not_before)
        self._robots = RobotsFiles(settings["ROBOTSTXT_USER_AGENT"])
        self._retries = Retries(settings)
        self._obeys_robots = settings.getbool("ROBOTSTXT_OBEY")
        # This maps the key of each fetch in flight to the time at which it began.
        self._in_flight: dict[str, float] = {}
        own_hosts = journal.state.hosts or [host_of(seed[0]) for seed in seeds]
        for host in own_hosts:
            hosts.move(journal.shop, host)
        rules = pipeline.rules.get(own_hosts[0]) or ShopRules()
        self.revalidator = Revalidator(journal.shop, HttpCache(journal.path.with_suffix(".copies")))
        with journal.transaction():
            journal.state.hosts = own_hosts
            self.frontier = Frontier(journal.database)
            # URLs may have failed for the same reason that the last command stopped.
            self.frontier.retry_failed(time.time())
            self._views = settler_of(journal).views
            self.watch = ProductWatch(journal, self.frontier)
            self._requeue_doubted_if_exhausted()
            self.policy = FrontierPolicy(crawler, journal, self.frontier)
            self._handler = ResponseHandler(
                journal,
                Scope(journal, self.frontier, self.policy, crawler.stats, rules),
                self._robots,
                pipeline,
                seeds,
                watch=self.watch,
                move_to=partial(hosts.move, journal.shop),
                on_page=self._on_page,
            )

    @property
    def over_budget(self) -> bool:
        budget = self._settings.getint("SHOPSIFT_MAX_PAGES")
        return bool(0 < budget <= self.journal.state.fetched + len(self._in_flight))

    @property
    def has_ended(self) -> bool:
        stopped = self.suspended or (self._is_ending and not self._needs_control)
        return bool(stopped) and not self._in_flight

    @property
    def _is_ending(self) -> bool:
        return self.over_budget or not self.frontier.pending

    @property
    def _needs_control(self) -> bool:
        if self._politeness.is_in_doubt and self.watch.controls and not self._is_ending:
            return True
        return self.watch.needs_control(is_ending=self._is_ending)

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
            if (item := self._next_item()) is None:
                return None
            if item.kind != ItemKind.ROBOTS and not self._may_fetch(item):
                continue
            now = time.time()
            ready_at = max(now, self._politeness.ready_at)
            if self._politeness.crawl_delay > MAX_WAIT_SECONDS:
                self.suspended = verdicts.too_slow(self._politeness.crawl_delay)
            elif ready_at > now + MAX_WAIT_SECONDS:
                self.suspended = verdicts.asked_to_wait(ready_at)
            elif error := self._retries.error_if_too_late(item, item.due - ready_at):
                self._give_up(item, None, error)
            elif (due := max(item.due, ready_at)) > now:
                return due
            elif not self._defer_or_skip(item):
                self._in_flight[item.key] = now
                return item
            elif not self.frontier.pending:
                self._handler.guess_sitemaps_if_exhausted()
        return time.time()

    def _defer_or_skip(self, item: FrontierItem) -> bool:
        is_view = defer_or_skip_view(item, self._views, self.frontier)
        return is_view or self.policy.defer_or_skip(item)

    def release_held_pages(self) -> list[dict[str, Any]]:
        """Save the pages that were held back, once the crawl can teach no more of them."""
        return self._pipeline.release(self.journal)

    def _next_item(self) -> FrontierItem | None:
        if self.suspended or self.is_pausing:
            return None
        self._requeue_doubted_if_exhausted()
        needs_control = self._needs_control
        # An answer says something about the answers before it only if they came in order.
        goes_alone = self._robots.to_fetch or needs_control or self.watch.controls.is_closed
        if len(self._in_flight) >= (1 if goes_alone else self._politeness.concurrency):
            return None
        if needs_control:
            return self._robots.to_fetch or self.watch.controls.next_item()
        if self.over_budget:
            return None
        return self._robots.to_fetch or self.frontier.first_pending(self._in_flight)

    def _requeue_doubted_if_exhausted(self) -> None:
        if not self.frontier.pending:
            self.watch.absences.requeue_doubted()

    def handle_result(
        self, item: FrontierItem, result: Response | FetchError
    ) -> list[dict[str, Any]]:
        """Record the result of a fetch, and return the offers that are new to this crawl."""
        self.watch.asked_at = self._in_flight.pop(item.key)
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
        is_own = self.journal.covers(item.key)
        self._politeness.record_result(
            error if is_own else None,
            first_try=not item.attempts,
            may_be_local=bool(self.watch.controls) and item.kind >= ItemKind.SEED,
        )
        offers = []
        cached_page = self.revalidator.cached_page(item, response)
        with self.journal.transaction():
            self.journal.state.not_modified += cached_page is not None
            self.journal.state.requests += 1
            self.journal.state.last_result_at = time.time()
            self.journal.state.not_before = self._politeness.not_before
            if item.kind == ItemKind.CONTROL:
                self._handle_control(response, error)
            elif error:
                self._retry_or_give_up(item, response, error)
            elif item.kind == ItemKind.ROBOTS:
                self._robots.handle_result(item, response, None)
            elif response:
                handled = self._handler.handle(item, cached_page or response)
                if isinstance(handled, FetchError):
                    self._retry_or_give_up(item, response, handled)
                else:
                    offers = handled
            self._requeue_doubted_if_exhausted()
        if error and self._politeness.outage:
            self.suspended = verdicts.outage(error)
        return offers

    def _handle_control(self, response: Response | None, error: FetchError | None) -> None:
        controls = self.watch.controls
        controls.take_turns()
        if controls.show_products and not (error and error.is_shop_wide):
            self.watch.saw_control(
                has_offers=bool(response and self._handler.shows_offers(response))
            )
            if controls.stays_closed:
                self.suspended = verdicts.CLOSED
            elif controls.is_closed:
                self._politeness.rest(controls.pause)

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
            elif item.kind == ItemKind.CONTROL:
                self.watch.controls.forget_next()
            else:
                self._handler.fail(item, error)
            return False
        if not self._obeys_robots:
            return True
        if rules.delay <= MAX_WAIT_SECONDS or self.journal.covers(item.key):
            self._politeness.crawl_delay = rules.delay
            if rules.allows(item.url):
                return True
        if item.kind == ItemKind.CONTROL:
            self.watch.controls.forget_next()
        else:
            self._handler.block(item)
        return False

    def _retry_or_give_up(
        self, item: FrontierItem, response: Response | None, error: FetchError
    ) -> None:
        retry = self._retries.next_attempt(item, error)
        if retry is None or (error.is_network_error and self._handler.has_fallback_url(item)):
            self._give_up(item, response, error)
        elif item.kind == ItemKind.ROBOTS:
            self._robots.to_fetch = retry
        else:
            self.frontier.update(retry, State.PENDING)

    def _give_up(self, item: FrontierItem, response: Response | None, error: FetchError) -> None:
        if item.kind == ItemKind.ROBOTS:
            self._robots.handle_result(item, response, error)
        else:
            self._handler.fail(item, error)
