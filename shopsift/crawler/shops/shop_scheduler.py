"""Scheduling the shops of one command: which wait, which are active, and how each one ended."""

import logging
import time
from collections import Counter, deque
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from scrapy.crawler import Crawler
from xxhash import xxh64_hexdigest

from shopsift.crawler.http.connections import shop_closed
from shopsift.crawler.journals import journal_folder
from shopsift.crawler.seeds import Seed, by_shop
from shopsift.crawler.shops import resumption, verdicts
from shopsift.crawler.shops.conclusion import conclude
from shopsift.crawler.shops.schedule import Deadline
from shopsift.crawler.shops.shop_crawl import ShopCrawl
from shopsift.crawler.shops.shop_hosts import ShopHosts
from shopsift.dedup.urls.policy import BARREN, REPEATS
from shopsift.errors import AddressError, BusyError, StoreError
from shopsift.pipelines.page_pipeline import PagePipeline
from shopsift.records import Verdict, as_row
from shopsift.store.folder import DEFAULT_STORE, Store, file_name
from shopsift.store.journal.crawl_state import CrawlState
from shopsift.store.journal.journal import Journal
from shopsift.store.removals import read_removals
from shopsift.store.verdicts import verdicts_of
from shopsift.text import plural

logger = logging.getLogger(__name__)

# A seed may redirect to another shop, which is then crawled. This limits a chain of such moves.
_MAX_MOVES = 5


class ShopScheduler:
    """Keeps at most `SHOPSIFT_ACTIVE_SHOPS` crawls open, and collects their verdicts."""

    def __init__(
        self, crawler: Crawler, shops: dict[str, list[Seed]], elsewhere: Collection[str] = ()
    ) -> None:
        """`elsewhere` has the shops that the command's other crawlers take care of."""
        self._elsewhere = elsewhere
        settings = crawler.settings
        self.active: dict[str, ShopCrawl] = {}
        self.verdicts: list[Verdict] = []
        self._crawler = crawler
        self._store = Store(settings["SHOPSIFT_STORE"] or DEFAULT_STORE, create=True)
        self._folder = journal_folder(crawler, self._store)
        self._is_selective = settings.getbool("SHOPSIFT_ONLY")
        if self._is_selective:
            # An unfinished crawl of the whole shop keeps its own journal.
            self._folder /= "selective"
        seconds = settings.getfloat("SHOPSIFT_MAX_TIME")
        self.deadline = Deadline.after(seconds) if seconds > 0 else None
        self._pipeline = PagePipeline(crawler, extracts=True)
        self._hosts = ShopHosts(self._store, self._pipeline.rules)
        self._seeds = self._hosts.by_shop(shops)
        self._waiting = deque(sorted(self._seeds, key=self._place_in_line))
        self._moves = dict.fromkeys(self._seeds, 0)
        # These shops' crawls had grown old when this command resumed them.
        self._old: set[str] = set()
        self._turns = Counter[str]()
        self._finished: list[str] = []
        self._errors: list[StoreError] = []
        # A journal keeps this digest of the seeds, so that the same command can be recognised.
        self._command = xxh64_hexdigest(repr(sorted(shops.items())).encode())

    @property
    def shop_count(self) -> int:
        return len(self._seeds)

    def _place_in_line(self, shop: str) -> tuple[bool, str]:
        """Known shops come first and, with a time limit, those that were crawled longest ago."""
        last = next(verdicts_of(self._store, shop), None) if self.deadline else None
        return not self._hosts.is_known(shop), last["crawl_id"] if last else ""

    def release_offers(self) -> list[dict[str, Any]]:
        """Save what the crawls that have run out have held back, and return the new offers."""
        ended = [each for each in self.active.values() if each.has_ended and not each.suspended]
        return [item for crawl in ended for item in crawl.release_offers()]

    def rotate(self) -> None:
        """Close the crawls that have ended, and open waiting ones in their place."""
        for crawl in [each for each in self.active.values() if each.has_ended]:
            self._end(crawl, crawl.suspended)
        self._pause_overdue()
        limit = max(self._crawler.settings.getint("SHOPSIFT_ACTIVE_SHOPS"), 1)
        while self._waiting and len(self.active) < limit and self._may_begin(self._waiting[0]):
            shop = self._waiting.popleft()
            if self._hosts.shop_at(shop) != shop:
                del self._seeds[shop]  # Another shop has moved there in this command.
                continue
            if read_removals(self._store).has_shop(shop):
                self._report(Verdict(shop=shop, problem=verdicts.REMOVED))
                continue
            if self.deadline and self.deadline.has_passed and not self._turns[shop]:
                self._report(Verdict(shop=shop, problem=verdicts.NOT_REACHED))
                continue
            try:
                self._begin(shop)
            except BusyError as error:
                self._report(Verdict(shop=shop, problem=str(error)))
            except StoreError as error:
                # The other shops are still crawled, because tonight's prices cannot be had later.
                self._errors.append(StoreError(f"{shop} was left out of the crawl: {error}"))

    def _may_begin(self, shop: str) -> bool:
        """A new shop waits for the known ones to answer, as one may have moved to its host."""
        return self._hosts.is_known(shop) or all(
            crawl.journal.state.home or not self._hosts.is_known(other)
            for other, crawl in self.active.items()
        )

    def _pause_overdue(self) -> None:
        """Pause the shops whose turn is over while others wait. Each turn is twice the last."""
        seconds = self._crawler.settings.getfloat("SHOPSIFT_TURN_SECONDS")
        if deadline := self.deadline:
            share = len(self.active) / max(self.shop_count, 1)
            seconds = min(seconds, share * (deadline.last_fetch - deadline.began))
        if not self._waiting or (deadline and deadline.has_passed):
            for crawl in self.active.values():
                crawl.is_pausing = False
            return
        for shop, crawl in list(self.active.items()):
            is_over = time.time() - crawl.began > seconds * 2 ** self._turns[shop]
            crawl.is_pausing = is_over and self._turns[self._waiting[0]] <= self._turns[shop]
            if crawl.has_paused:
                self._deactivate(shop)
                crawl.pause()
                self._turns[shop] += 1
                self._waiting.append(shop)

    def _deactivate(self, shop: str) -> None:
        del self.active[shop]
        self._crawler.signals.send_catch_log(shop_closed)

    def close(self) -> None:
        """Store what unfinished crawls found, and raise the first error of the store, if any.

        If every shop has finished, their journals are discarded, so that the next command starts
        anew.
        """
        if not self.active and not self._waiting:
            for shop in self._finished:
                with suppress(BusyError):
                    journal = Journal(self._store, shop, self._folder)
                    journal.discard() if journal.state.verdict else journal.close()
        self._waiting.clear()
        for crawl in list(self.active.values()):
            try:
                self._end(crawl, verdicts.INTERRUPTED)
            except StoreError as error:
                self._errors.append(error)
        if self._errors:
            raise self._errors[0]

    def _begin(self, shop: str) -> None:
        self._hosts.keep(shop)
        journal = Journal(self._store, shop, self._folder)
        if read_removals(self._store).hidden_in(file_name(shop)).covers(journal.state.crawl_id):
            journal.restart()  # The shop has been removed and started anew since that crawl began.
        state, is_abandoned = journal.state, False
        if self._is_selective and state.command != self._command:
            journal.restart()
            with journal.transaction():
                journal.state.command = self._command
        elif state.verdict:
            if state.command == self._command and resumption.is_fresh(state.ended):
                journal.close()
                logger.info("%s: was finished before the command stopped", shop)
                self._finished.append(shop)
                self._report_all(state, Verdict(**state.verdict))
                return
            journal.restart()
        elif not self._turns[shop]:
            if resumption.is_old(state):
                self._old.add(shop)
                resumption.count_night(journal)
                has_budget = self._crawler.settings.getint("SHOPSIFT_MAX_PAGES") > 0
                is_abandoned = not resumption.is_worth_finishing(journal, has_budget=has_budget)
            if state.pages and not is_abandoned:
                logger.info("%s: going on after %s", shop, plural(state.pages, "page"))
        try:
            crawl = ShopCrawl(
                self._crawler,
                journal,
                self._seeds[shop],
                self._pipeline,
                self._hosts,
                self.deadline,
            )
        except StoreError:
            journal.close()
            raise
        self.active[shop] = crawl
        if is_abandoned:
            self._end(crawl, verdicts.ABANDONED)

    def _end(self, crawl: ShopCrawl, stopped: str | None) -> None:
        journal = crawl.journal
        self._deactivate(journal.shop)
        is_followed = journal.shop in self._old and stopped in (None, verdicts.ABANDONED)
        try:
            if stopped == verdicts.ABANDONED:
                self._pipeline.release(journal)
            # A crawl whose seeds were all feeds has read no page to judge the shop by.
            verdict = Verdict(shop=journal.shop)
            if not _has_only_feeds(journal.state):
                verdict = conclude(journal, crawl.parts, stopped)
                self._hosts.remember(journal, crawl.parts.watch.previous_offers)
            if is_followed:
                logger.info("%s: starting anew, as what was read earlier is old", journal.shop)
                resumption.begin_anew(journal)
                self._old.remove(journal.shop)
                self._waiting.appendleft(journal.shop)
                return
            if not stopped:
                with journal.transaction():
                    journal.state.verdict, journal.state.ended = as_row(verdict), time.time()
                    journal.state.command = self._command
                self._finished.append(journal.shop)
        finally:
            crawl.close()
        for reason in (REPEATS, BARREN):
            if count := verdict.skipped.get(reason):
                self._crawler.stats.inc_value(f"shopsift/urls/skipped/{reason}", count)
        self._report_all(journal.state, verdict)

    def _report_all(self, state: CrawlState, verdict: Verdict) -> None:
        self.verdicts += [Verdict(**each) for each in state.feed_verdicts]
        if not _has_only_feeds(state):
            self._report(verdict)

    def _report(self, verdict: Verdict) -> None:
        """Keep a verdict, and queue the other shops that the seeds have led to."""
        self.verdicts.append(verdict)
        moves = self._moves[verdict.shop] + 1
        if moves <= _MAX_MOVES:
            for url in verdict.moved_to:
                self._queue_shops([url], moves)
            self._queue_shops(verdict.subdomain_urls, moves)

    def _queue_shops(self, urls: list[str], moves: int) -> None:
        with suppress(AddressError):
            for shop, seeds in self._hosts.by_shop(by_shop(urls)).items():
                is_left_out = shop in self._elsewhere or read_removals(self._store).has_shop(shop)
                if shop not in self._seeds and not is_left_out:
                    self._seeds[shop], self._moves[shop] = seeds, moves
                    self._waiting.append(shop)


def _has_only_feeds(state: CrawlState) -> bool:
    return bool(state.feed_verdicts) and not (state.home or state.moved_to)
