"""One shop's crawl: what may be fetched next, and what is tried again."""

import logging
import time
from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response

from shopsift.crawler.http.cache import HttpCache
from shopsift.crawler.http.errors import Cause, FetchError, fault_of_response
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

# A shop that says when to come back is believed this many times for one address.
_RETRIES_WHEN_ASKED = 5
# A long run of skipped addresses must not keep the other shops waiting.
_STEPS_AT_ONCE = 500


class ShopCrawl:
    """The spider asks it for the next address, and brings it the answer.

    Each answer is one transaction in the journal, so the crawl can stop anywhere and go on.
    """

    def __init__(
        self, crawler: Crawler, journal: Journal, starts: list[Seed], pipeline: PagePipeline
    ) -> None:
        self.journal = journal
        # Why the crawl cannot go on for now. The next command takes it up again.
        self.suspended: str | None = None
        # Whether it is making way for shops that wait.
        self.is_parking = False
        self.began = time.time()
        self._settings = settings = crawler.settings
        concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") or 1
        self._pace = Politeness(concurrency, journal.state.not_before)
        self._robots = RobotsFiles(journal.shop, settings["ROBOTSTXT_USER_AGENT"])
        self._obeys_robots = settings.getbool("ROBOTSTXT_OBEY")
        self._in_flight: set[str] = set()
        rules = pipeline.rules.get(journal.shop) or ShopRules()
        self.revisits = Revalidator(journal.shop, HttpCache(journal.path.with_suffix(".copies")))
        with journal.transaction():
            self.frontier = Frontier(journal.database)
            # Whatever stopped the last command may be why they failed.
            self.frontier.retry_failed(time.time())
            self.earlier = PreviousOffers(journal)
            self.steering = FrontierPolicy(crawler, journal, self.frontier)
            self._intake = ResponseHandler(
                journal,
                Scope(journal, self.frontier, self.steering, crawler.stats, rules),
                self._robots,
                pipeline,
                starts,
                known_pages=self.earlier.page_urls,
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
    def has_parked(self) -> bool:
        return self.is_parking and not self._in_flight

    def park(self) -> None:
        """Leave all in the journal, for the shop's next turn."""
        try:
            with self.journal.transaction():
                self.journal.state.not_before = self._pace.ready_at
            self.journal.publish()
        finally:
            self.close()

    def close(self) -> None:
        self.revisits.close()
        self.journal.close()

    def next_fetch(self) -> FrontierItem | float | None:
        """What to fetch now; or the time to ask again; or None to wait for an answer."""
        with self.journal.transaction():
            return self._next_fetch()

    def _next_fetch(self) -> FrontierItem | float | None:
        for _ in range(_STEPS_AT_ONCE):
            most = 1 if self._robots.wanted else self._pace.concurrency
            if (
                self.suspended
                or self.is_parking
                or self.over_budget
                or len(self._in_flight) >= most
            ):
                return None
            entry = self._robots.wanted or self.frontier.first_pending(self._in_flight)
            if entry is None:
                return None
            if entry.kind != ItemKind.ROBOTS and not self._may_fetch(entry):
                continue
            due, now = max(entry.due, self._pace.ready_at), time.time()
            if self._pace.crawl_delay > MAX_WAIT_SECONDS:
                self.suspended = verdicts.too_slow(self._pace.crawl_delay)
            elif due > now + MAX_WAIT_SECONDS:
                self.suspended = verdicts.asked_to_wait(due)
            elif due > now:
                return due
            elif not self.steering.defer_or_skip(entry):
                self._in_flight.add(entry.key)
                return entry
            elif not self.frontier.pending:
                self._intake.guess_at_last()
        return time.time()

    def answer(self, entry: FrontierItem, result: Response | FetchError) -> list[dict[str, Any]]:
        """Take in what came of a fetch, and return the offers that are new to this crawl."""
        self._in_flight.discard(entry.key)
        try:
            return self._commit(entry, result)
        except StoreError:
            raise
        except Exception as error:
            # A fault of ours on one page. Its transaction is undone, and the crawl goes on.
            logger.debug("Cannot read %s", entry.url, exc_info=True)
            self.frontier.reload()
            self.steering.reload()
            return self._commit(entry, FetchError(Cause.PAGE, f"unreadable: {first_line(error)}"))

    def _commit(self, entry: FrontierItem, result: Response | FetchError) -> list[dict[str, Any]]:
        response = None if isinstance(result, FetchError) else result
        fault = result if isinstance(result, FetchError) else fault_of_response(result)
        self._pace.answered(fault, first_try=not entry.attempts)
        offers = []
        restored = self.revisits.restored(entry, response)
        with self.journal.transaction():
            self.journal.state.not_modified += restored is not None
            self.journal.state.requests += 1
            self.journal.state.not_before = self._pace.not_before
            if fault and (retry := self._retry(entry, fault)):
                if entry.kind == ItemKind.ROBOTS:
                    self._robots.wanted = retry
                else:
                    self.frontier.update(retry, State.PENDING)
            elif entry.kind == ItemKind.ROBOTS:
                self._robots.take(entry, response, fault)
            elif fault:
                self._intake.fail(entry, fault)
            elif response:
                offers = self._intake.take(entry, restored or response)
        if fault and self._pace.outage:
            self.suspended = verdicts.outage(fault)
        return offers

    def _on_page(self, entry: FrontierItem, response: Response, summary: PageSummary) -> None:
        self.steering.saw(entry, summary)
        self.revisits.keep(entry, response, summary)

    def _may_fetch(self, entry: FrontierItem) -> bool:
        """If not, the entry is settled, or the crawl waits for its robots.txt."""
        origin = origin_of(entry.key)
        rules = self._robots.of(origin)
        if rules is None:
            return False
        if (fault := rules.unreachable) and (fault.is_network_error or self._obeys_robots):
            if not fault.is_network_error:
                cause = fault.cause if fault.is_shop_wide else Cause.OVERLOAD
                fault = FetchError(cause, f"robots.txt: {fault.reason}")
            if origin == self.journal.state.home:
                self.suspended = verdicts.outage(fault)
            else:
                self._intake.fail(entry, fault)
            return False
        if not self._obeys_robots:
            return True
        self._pace.crawl_delay = rules.delay
        if rules.allows(entry.url):
            return True
        self._intake.block(entry)
        return False

    def _retry(self, entry: FrontierItem, fault: FetchError) -> FrontierItem | None:
        most = self._settings.getint("RETRY_TIMES") * self._settings.getbool("RETRY_ENABLED")
        if fault.retry_after is not None:
            most = max(most, _RETRIES_WHEN_ASKED)
        elif entry.kind == ItemKind.GUESSED_SITEMAP or (
            fault.is_network_error and self._intake.has_other_form(entry)
        ):
            return None
        if not fault.is_retryable or entry.attempts >= most:
            return None
        return entry._replace(attempts=entry.attempts + 1, due=time.time() + 2**entry.attempts / 2)
