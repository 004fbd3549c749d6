"""One shop's crawl: which URL may be fetched next, and when the crawl has ended."""

import time
from functools import partial
from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response

from shopsift.crawler.browser.gateway import Gateway
from shopsift.crawler.browser.guide import ShopGuide
from shopsift.crawler.browser.rendered_pages import Rendered
from shopsift.crawler.http.call import Call
from shopsift.crawler.http.errors import FetchError
from shopsift.crawler.http.politeness import MAX_WAIT_SECONDS, Politeness
from shopsift.crawler.seeds import Seed
from shopsift.crawler.shops import feed_seeds, verdicts
from shopsift.crawler.shops.crawl_parts import CrawlParts
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind, State
from shopsift.crawler.shops.page_handler import MustRender
from shopsift.crawler.shops.result_recorder import Items, ResultRecorder
from shopsift.crawler.shops.retries import Retries
from shopsift.crawler.shops.robots_gate import RobotsGate, Ruling
from shopsift.crawler.shops.schedule import Deadline
from shopsift.crawler.shops.shop_hosts import ShopHosts, host_of
from shopsift.dedup.urls.canonical import origin_of
from shopsift.pipelines.page_pipeline import PagePipeline
from shopsift.records import Verdict
from shopsift.store.journal.journal import Journal

# `next_fetch` yields to other shops after this many URLs that it skips or defers.
_STEPS_AT_ONCE = 500
# A fetch gives a response, which may then be rendered, an error, or the verdicts on a stored feed.
Result = Response | Rendered | FetchError | list[Verdict]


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
        deadline: Deadline | None,
    ) -> None:
        self.journal, self._pipeline, self._deadline = journal, pipeline, deadline
        # While this is true no fetch begins, so that a waiting shop can take this one's place.
        self.is_pausing = False
        self.began = time.time()
        self._settings = settings = crawler.settings
        concurrency = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") or 1
        self._politeness = Politeness(concurrency, journal.state.not_before)
        self._retries = Retries(settings)
        # This maps the key of each fetch in flight to the time at which it began.
        self._in_flight: dict[str, float] = {}
        own_hosts = journal.state.hosts or [host_of(seed[0]) for seed in seeds]
        for host in own_hosts:
            hosts.move(journal.shop, host)
        with journal.transaction():
            journal.state.hosts = own_hosts
            move_to = partial(hosts.move, journal.shop)
            parts = CrawlParts(
                crawler, journal, seeds, pipeline, deadline=deadline, move_to=move_to
            )
            self.parts, self.frontier, self._watch = parts, parts.frontier, parts.watch
        obeys = settings.getbool("ROBOTSTXT_OBEY")
        self._gate = RobotsGate(journal, parts.robots, self._politeness, obeys=obeys)
        self.gateway = Gateway(journal, parts.robots, self._gate, self._politeness)
        self._recorder = ResultRecorder(
            journal, parts, self._politeness, self._retries, self.gateway, crawler.signals
        )
        with journal.transaction():
            self._recorder.requeue_doubted_if_exhausted()

    @property
    def suspended(self) -> str | None:
        """Why the crawl cannot go on for now, if it cannot."""
        return self._recorder.suspended

    @property
    def over_budget(self) -> bool:
        budget = self._settings.getint("SHOPSIFT_MAX_PAGES")
        is_spent = 0 < budget <= self.journal.state.fetched + len(self._in_flight)
        return is_spent or self.parts.schedule.is_over

    @property
    def has_ended(self) -> bool:
        stopped = self.suspended or (self._is_ending and not self._needs_control)
        return bool(stopped) and not self._in_flight

    @property
    def _is_ending(self) -> bool:
        return self.over_budget or not self.frontier.pending

    @property
    def _needs_control(self) -> bool:
        if (
            self._deadline
            and max(time.time(), self._politeness.ready_at) > self._deadline.last_answer
        ):
            return False
        if self._politeness.is_in_doubt and self._watch.controls and not self._is_ending:
            return True
        return self._watch.needs_control(is_ending=self._is_ending)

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
        self.parts.revalidator.close()
        self.journal.close()

    def next_fetch(self) -> FrontierItem | float | None:
        """Return the item to fetch now, or else when to ask again, in seconds since the epoch.

        None means that nothing can be fetched until a result arrives, or that the crawl has ended.
        """
        with self.journal.transaction():
            return self._next_fetch()

    def request_for(self, item: FrontierItem) -> Call:
        """Return how to send an item that `next_fetch` has given."""
        call = self.parts.calls.get(item)
        headers = {**call.headers, **self.parts.gates.headers_for(item)}
        return call._replace(headers=headers | self.parts.revalidator.conditional_headers(item))

    def _next_fetch(self) -> FrontierItem | float | None:
        for _ in range(_STEPS_AT_ONCE):
            if (item := self._next_item()) is None:
                return None
            if item.kind != ItemKind.ROBOTS and not self._may_fetch(item):
                continue
            now = time.time()
            ready_at = max(now, self._politeness.ready_at)
            if self._politeness.crawl_delay > MAX_WAIT_SECONDS:
                self._recorder.suspended = verdicts.too_slow(self._politeness.crawl_delay)
            elif ready_at > now + MAX_WAIT_SECONDS:
                self._recorder.suspended = verdicts.asked_to_wait(ready_at)
            elif error := self._retries.error_if_too_late(item, item.due - ready_at):
                self._recorder.give_up(item, None, error)
            elif (due := max(item.due, ready_at)) > now:
                return due
            elif not self.parts.defer_or_skip(item):
                self._in_flight[item.key] = now
                return item
            elif not self.frontier.pending:
                self.parts.entry_points.guess_sitemaps_if_exhausted()
        return time.time()

    def release_offers(self) -> list[dict[str, Any]]:
        """Save a batch of what has waited for the crawl's end, and return its new offers.

        That is the pages that were held back, and what cheaper sources say of unfetched ones. If
        those sources have not proved right, their pages are queued instead, and the crawl goes on.
        """
        with self.journal.transaction():
            self.parts.pages.browser.settle()
        if not self._is_ending:
            return []
        if items := self._pipeline.release(self.journal):
            return items
        with self.journal.transaction():
            self.parts.sources.settle()
            offers = self.parts.sources.stand_in(has_ended=True) if self._is_ending else []
        return self._pipeline.stored(offers, self.journal)

    def _next_item(self) -> FrontierItem | None:
        if self.suspended or self.is_pausing:
            return None
        self._recorder.requeue_doubted_if_exhausted()
        parts, needs_control, call = self.parts, self._needs_control, self.frontier.first_call()
        first = parts.robots.to_fetch or parts.gates.jar.to_fetch
        # An answer says something about the answers before it only if they came in order.
        goes_alone = first or call or needs_control or self._watch.controls.is_closed
        state = self.journal.state
        goes_alone = goes_alone or parts.gates.goes_alone or state.renders or not state.home
        if len(self._in_flight) >= (1 if goes_alone else self._politeness.concurrency):
            return None
        if needs_control:
            return first or self._watch.controls.next_item()
        if self.over_budget:
            return None
        if first or call:
            return first or call
        parts.sources.prepare()
        return self.frontier.first_call() or self.frontier.first_pending(self._in_flight)

    @property
    def guide(self) -> ShopGuide:
        # Once a learned listing has failed, the browser turns every page itself.
        may_hand_over = self.parts.hands_over_paging and not self.parts.sources.learned.problem
        return ShopGuide(self._pipeline.rules, may_hand_over)

    def handle_result(self, item: FrontierItem, result: Result) -> Items | MustRender:
        """Record the result of a fetch, and return the offers that are new to this crawl.

        A page that must be rendered stays in flight until that has given its next result.
        """
        self._watch.asked_at = self._in_flight.pop(item.key)
        if isinstance(result, list):
            with self.journal.transaction():
                feed_seeds.keep_verdicts(self.journal, result)
                self.frontier.update(item, State.DONE)
                # The shop's pages must go on with the ids that its feed has just given.
                if self.frontier.pending and not self.journal.state.offers:
                    self.journal.read_aliases()
            return []
        if isinstance(result, FetchError) and self.parts.schedule.is_over:
            return []  # The time limit may have cut the request off, so the item stays queued.
        if isinstance(handled := self._recorder.record(item, result), MustRender):
            self._in_flight[item.key] = self._watch.asked_at
        return handled

    def _may_fetch(self, item: FrontierItem) -> bool:
        """Return whether robots.txt lets the item be fetched now.

        If it does not, then the item has been given its outcome, or robots.txt is to be fetched
        first, or the crawl has been suspended.
        """
        ruling = self._gate.rule_on(item, self.parts.calls.get(item).url)
        if ruling in (Ruling.ALLOWED, Ruling.UNKNOWN):
            return ruling is Ruling.ALLOWED
        if isinstance(ruling, FetchError) and origin_of(item.key) == self.journal.state.home:
            self._recorder.suspended = verdicts.outage(ruling)
        elif item.kind == ItemKind.CONTROL:
            self._watch.controls.forget_next()
        elif item.kind == ItemKind.SESSION:
            self.parts.gates.jar.saw_new_session(None)
        elif isinstance(ruling, FetchError):
            self.parts.handler.fail(item, ruling)
        else:
            self.parts.handler.block(item)
        return False
