"""The guide at work on one shop's frontier."""

from functools import partial

from scrapy.crawler import Crawler

from shopsift.crawler.settings import guide_options
from shopsift.crawler.shops.frontier import KNOWN, Frontier, FrontierItem, ItemKind, State
from shopsift.dedup.urls.policy import CrawlPolicy
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.records import now
from shopsift.store.crawl_log import write_outcomes
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import JsonTable
from shopsift.store.url_rules import read_lessons, write_lessons


class FrontierPolicy:
    """All but `finish` runs inside the journal's transactions, which hold all that it knows."""

    def __init__(self, crawler: Crawler, journal: Journal, frontier: Frontier) -> None:
        self._options, self._journal, self._frontier = guide_options(crawler), journal, frontier
        self.reload()
        self._guide.remember(journal.shop, read_lessons(journal.store, journal.shop))
        self._take_up()

    def reload(self) -> None:
        """Rebuild what is kept in memory, as after a transaction that was undone."""
        tables = partial(JsonTable, self._journal.database)
        self._guide = CrawlPolicy(tables, now().date(), **self._options)

    def first_rank(self, entry: FrontierItem) -> int:
        return self._guide.first_rank(entry.link)

    def puts_aside(self, entry: FrontierItem) -> bool:
        """At its turn, send an entry further back in the queue, or skip it, if it deserves that."""
        if entry.kind != ItemKind.PAGE or entry.attempts or entry.rank == KNOWN:
            return False
        if not entry.hops and (rank := self._guide.rank(entry.link)) > entry.rank:
            self._frontier.update(entry._replace(rank=rank), State.PENDING)
            return True
        if skip := self._guide.reason_to_skip(entry.link):
            self._frontier.update(entry, State.SKIPPED, *skip)
            self._take_up()
        return skip is not None

    def saw(self, entry: FrontierItem, look: PageSummary) -> None:
        self._guide.saw(entry.link, look)
        self._take_up()

    def saw_redirect(self, entry: FrontierItem, target: FrontierItem) -> None:
        if entry.kind == ItemKind.PAGE:
            self._guide.saw_redirect(entry.link, target.key)
            self._take_up()

    def finish(self, *, has_ended: bool) -> None:
        """Leave in the store what became of each address and, at the end, what was learned."""
        store, shop = self._journal.store, self._journal.shop
        if self._journal.state.pages:
            skips = write_outcomes(store, shop, self._frontier.outcomes())
            if has_ended:
                write_lessons(store, shop, self._guide.lessons(shop, skips))

    def _take_up(self) -> None:
        for reason in self._guide.doubts():
            self._frontier.take_up(reason)
