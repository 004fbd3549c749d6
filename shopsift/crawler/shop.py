"""One shop's crawl: what to fetch next, and what each answer means."""

import logging
import time
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response

from shopsift.crawler import sitemaps, verdicts
from shopsift.crawler.addresses import Start, is_private
from shopsift.crawler.faults import BOT_CHECK, NO_SUCH_HOST, Fault, fault_of_response
from shopsift.crawler.pace import MAX_WAIT_SECONDS, Pace
from shopsift.crawler.robots import RobotsFiles
from shopsift.crawler.scope import Scope, entry_for, redirect_target
from shopsift.dedup.urls.canonical import origin_of, shop_of
from shopsift.errors import PageError, StoreError, TooLargeError, first_line
from shopsift.extract.document import is_html
from shopsift.extract.links import refresh_target
from shopsift.pipelines.chain import Pipelines
from shopsift.pipelines.item import PageItem, header
from shopsift.store.frontier import Entry, Frontier, Kind, State
from shopsift.store.journal import Journal

logger = logging.getLogger(__name__)

# A shop that says when to come back is believed this many times for one address.
_RETRIES_WHEN_ASKED = 5


class ShopCrawl:
    """The spider asks it for the next address, and brings it the answer.

    Each answer is one transaction in the journal, so the crawl can stop anywhere and go on.
    """

    def __init__(
        self, crawler: Crawler, journal: Journal, starts: list[Start], pipelines: Pipelines
    ) -> None:
        self.journal = journal
        # Why the crawl cannot go on for now. The next command takes it up again.
        self.suspended: str | None = None
        self._settings, self._stats, self._pipelines = crawler.settings, crawler.stats, pipelines
        concurrency = self._settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") or 1
        self._pace = Pace(concurrency, journal.state.get("not_before", 0))
        self._robots = RobotsFiles(journal.shop, self._settings["ROBOTSTXT_USER_AGENT"])
        self._obeys_robots = self._settings.getbool("ROBOTSTXT_OBEY")
        self._in_flight: set[str] = set()
        self._next_form = dict(pair for start in starts for pair in pairwise(start))
        with journal.transaction():
            self.frontier = Frontier(journal.database)
            # Whatever stopped the last command may be why they failed.
            self.frontier.retry_failed(time.time())
            self._scope = Scope(journal, self.frontier, self._stats)
            self._meet([start[0] for start in starts], Kind.START)

    @property
    def over_budget(self) -> bool:
        budget = self._settings.getint("SHOPSIFT_MAX_PAGES")
        return bool(0 < budget <= self.journal.state.get("fetched", 0) + len(self._in_flight))

    @property
    def has_ended(self) -> bool:
        stopped = self.suspended or self.over_budget or not self.frontier.pending
        return bool(stopped) and not self._in_flight

    def next_fetch(self) -> Entry | float | None:
        """What to fetch now; or the time to ask again; or None to wait for an answer."""
        while not (self.suspended or self.over_budget):
            if len(self._in_flight) >= (1 if self._robots.wanted else self._pace.concurrency):
                return None
            entry = self._robots.wanted or self.frontier.first_pending(self._in_flight)
            if entry is None:
                return None
            if entry.kind != Kind.ROBOTS and not self._may_fetch(entry):
                continue
            due, now = max(entry.due, self._pace.ready_at), time.time()
            if due > now + MAX_WAIT_SECONDS:
                self.suspended = verdicts.asked_to_wait(due)
            elif due > now:
                return due
            else:
                self._in_flight.add(entry.key)
                return entry
        return None

    def answer(self, entry: Entry, result: Response | Fault) -> list[dict[str, Any]]:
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
            return self._commit(entry, Fault(f"unreadable: {first_line(error)}"))

    def _commit(self, entry: Entry, result: Response | Fault) -> list[dict[str, Any]]:
        response = None if isinstance(result, Fault) else result
        fault = result if isinstance(result, Fault) else fault_of_response(result)
        self._pace.answered(fault, first_try=not entry.attempts)
        offers = []
        with self.journal.transaction():
            self.journal.count("requests")
            self.journal.state["not_before"] = self._pace.not_before
            if fault and (retry := self._retry(entry, fault)):
                if entry.kind == Kind.ROBOTS:
                    self._robots.wanted = retry
                else:
                    self.frontier.update(retry, State.PENDING)
            elif entry.kind == Kind.ROBOTS:
                self._robots.take(entry, response, fault)
            elif fault:
                self._fail(entry, fault)
            elif response:
                offers = self._take(entry, response)
        if fault and self._pace.outage:
            self.suspended = verdicts.outage(fault.reason)
        return offers

    def _may_fetch(self, entry: Entry) -> bool:
        """If not, the entry is settled, or the crawl waits for its robots.txt."""
        origin = origin_of(entry.key)
        rules = self._robots.of(origin)
        if rules is None:
            return False
        if fault := rules.unreachable:
            if origin == self.journal.state.get("home") and self._obeys_robots:
                self.suspended = verdicts.outage(f"robots.txt: {fault.reason}")
                return False
            if fault.silent or self._obeys_robots:
                reason = fault.reason if fault.silent else f"robots.txt: {fault.reason}"
                with self.journal.transaction():
                    self._fail(entry, fault._replace(reason=reason, shop_wide=True))
                return False
        if not self._obeys_robots:
            return True
        self._pace.crawl_delay = rules.delay
        if rules.allows(entry.url):
            return True
        with self.journal.transaction():
            self._settle(entry, State.GONE if entry.kind == Kind.GUESS else State.BLOCKED)
        return False

    def _retry(self, entry: Entry, fault: Fault) -> Entry | None:
        most = self._settings.getint("RETRY_TIMES") * self._settings.getbool("RETRY_ENABLED")
        if fault.retry_after is not None:
            most = max(most, _RETRIES_WHEN_ASKED)
        elif entry.kind == Kind.GUESS or (fault.silent and self._has_other_form(entry)):
            return None
        if not fault.retry or entry.attempts >= most:
            return None
        return entry._replace(attempts=entry.attempts + 1, due=time.time() + 2**entry.attempts / 2)

    def _has_other_form(self, entry: Entry) -> bool:
        origin = entry.key if entry.kind == Kind.ROBOTS else origin_of(entry.key)
        unopened = "home" not in self.journal.state
        return unopened and any(url.startswith(origin) for url in self._next_form)

    def _fail(self, entry: Entry, fault: Fault) -> None:
        state = self.journal.state
        if entry.kind == Kind.START and state.get("start_fault") in (None, NO_SUCH_HOST):
            state["start_fault"] = fault.reason
        other = fault.silent and entry_for(self._next_form.pop(entry.url, ""), Kind.START)
        if other:
            self._robots.forget(origin_of(entry.key))
            self._scope.redirect(entry, other)
        elif entry.kind == Kind.GUESS and not fault.reason.startswith("larger"):
            self._settle(entry, State.GONE)
        else:
            logger.debug("Failed: %s (%s)", entry.url, fault.reason)
            # Where the front page is refused, asking for more would only annoy the shop.
            refused = fault.shop_wide or fault.reason in (BOT_CHECK, "HTTP 401", "HTTP 403")
            self._settle(entry, State.FAILED, fault.reason, opens_shop=not refused)

    def _take(self, entry: Entry, response: Response) -> list[dict[str, Any]]:
        if target := redirect_target(response, entry):
            self._redirect(entry, target)
        elif response.status in (404, 410):
            self._settle(entry, State.GONE)
        elif response.status >= 300:
            self._fail(entry, Fault(f"HTTP {response.status} that leads nowhere"))
        elif entry.is_sitemap:
            self._take_sitemap(entry, response)
        elif is_html(header(response, "Content-Type"), response.body):
            return self._take_page(entry, response)
        else:
            self._settle(entry, State.SKIPPED, "files")
        return []

    def _redirect(self, entry: Entry, target: Entry) -> None:
        moves = entry.kind == Kind.START and shop_of(target.key) != self.journal.shop
        # A shop on the internet must not send the crawler into the user's own network.
        if moves and (is_private(entry.url) or not is_private(target.url)):
            self.journal.state["moved_to"] = [*self.journal.state.get("moved_to", ()), target.url]
            self.frontier.update(entry, State.REDIRECTED, target.key)
        else:
            self._scope.redirect(entry, target)
            self._guess_at_last()

    def _take_page(self, entry: Entry, response: Response) -> list[dict[str, Any]]:
        try:
            item = PageItem.of(response)
        except PageError as error:
            self._fail(entry, Fault(first_line(error)))
            return []
        target = entry.kind == Kind.START and refresh_target(item.document)
        if target and (moved := entry_for(target, Kind.START)) and shop_of(moved.key) != item.shop:
            self._redirect(entry, moved)
            return []
        item.journal = self.journal
        offers = self._pipelines.process(item)
        self._scope.meet(Entry(key, url, Kind.PAGE) for key, url in item.links.items())
        self._settle(entry, *((State.FAILED, item.markup_error) if item.markup_error else ()))
        return offers

    def _take_sitemap(self, entry: Entry, response: Response) -> None:
        try:
            listed = (entry_for(*each, entry.url) for each in sitemaps.read_sitemap(response.body))
            self._scope.meet(filter(None, listed))
        except TooLargeError as error:
            self._fail(entry, Fault(first_line(error)))
        except PageError:
            # Many shops answer any address with a page.
            outcome = (State.GONE,) if entry.kind == Kind.GUESS else (State.SKIPPED, "not sitemaps")
            self._settle(entry, *outcome)
        else:
            self.journal.count("sitemaps")
            self._settle(entry)

    def _settle(
        self, entry: Entry, state: State = State.DONE, reason: str = "", *, opens_shop: bool = True
    ) -> None:
        if state == State.GONE and entry.kind == Kind.GUESS:
            state = State.DONE  # No link was broken.
        self.frontier.update(entry, state, reason)
        self.journal.count("fetched", not entry.is_sitemap and state != State.BLOCKED)
        if state in (State.BLOCKED, State.FAILED, State.GONE):
            self._stats.inc_value(f"shopsift/urls/{state}")
        # Only now is it known that the shop is here, and under which scheme and host.
        if entry.kind == Kind.START and opens_shop:
            origin = self.journal.state.setdefault("home", origin_of(entry.key))
            rules = self._robots.of(origin)
            self._meet(rules.sitemaps if rules else (), Kind.SITEMAP)
            self._meet([sitemaps.USUAL_PLACE], Kind.GUESS)
            self._meet(["/"], Kind.PAGE)
        self._guess_at_last()

    def _guess_at_last(self) -> None:
        state = self.journal.state
        if not self.frontier.pending and "home" in state and not state.get("sitemaps"):
            self._meet(sitemaps.OTHER_PLACES, Kind.GUESS)

    def _meet(self, hrefs: Iterable[str], kind: Kind) -> None:
        """Add addresses of our own choosing, which are no links of the shop's."""
        entries = (entry_for(href, kind, self.journal.state.get("home", "")) for href in hrefs)
        self._scope.meet(e for e in entries if e and not self.frontier.outcome(e.key))
