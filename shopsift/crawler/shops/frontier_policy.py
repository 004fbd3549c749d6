"""The guide at work on one shop's frontier."""

from functools import partial

from scrapy.crawler import Crawler

from shopsift.crawler.settings import policy_options
from shopsift.crawler.shops.frontier import KNOWN, Frontier, FrontierItem, ItemKind, State
from shopsift.dedup.urls.policy import CrawlPolicy
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.records import now
from shopsift.store.crawl_log import write_outcomes
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import JsonTable
from shopsift.store.url_rules import read_learned_rules, write_learned_rules


class FrontierPolicy:
    """All but `finish` runs inside the journal's transactions, which hold all that it knows."""

    def __init__(self, crawler: Crawler, journal: Journal, frontier: Frontier) -> None:
        self._options, self._journal, self._frontier = policy_options(crawler), journal, frontier
        self.reload()
        self._policy.remember(journal.shop, read_learned_rules(journal.store, journal.shop))
        self._take_up()

    def reload(self) -> None:
        """Rebuild what is kept in memory, as after a transaction that was undone."""
        tables = partial(JsonTable, self._journal.database)
        self._policy = CrawlPolicy(tables, now().date(), **self._options)

    def first_rank(self, entry: FrontierItem) -> int:
        return self._policy.first_rank(entry.link)

    def defer_or_skip(self, entry: FrontierItem) -> bool:
        """At its turn, send an entry further back in the queue, or skip it, if it deserves that."""
        if entry.kind != ItemKind.PAGE or entry.attempts or entry.rank == KNOWN:
            return False
        if not entry.hops and (rank := self._policy.rank(entry.link)) > entry.rank:
            self._frontier.update(entry._replace(rank=rank), State.PENDING)
            return True
        if skip := self._policy.reason_to_skip(entry.link):
            self._frontier.update(entry, State.SKIPPED, *skip)
            self._take_up()
        return skip is not None

    def saw(self, entry: FrontierItem, summary: PageSummary) -> None:
        self._policy.saw(entry.link, summary)
        self._take_up()

    def saw_redirect(self, entry: FrontierItem, target: FrontierItem) -> None:
        if entry.kind == ItemKind.PAGE:
            self._policy.saw_redirect(entry.link, target.key)
            self._take_up()

    def finish(self, *, has_ended: bool) -> None:
        """Leave in the store what became of each address and, at the end, what was learned."""
        store, shop = self._journal.store, self._journal.shop
        if self._journal.state.pages:
            skips = write_outcomes(store, shop, self._frontier.outcomes())
            if has_ended:
                write_learned_rules(store, shop, self._policy.learned_rules(shop, skips))

    def _take_up(self) -> None:
        for reason in self._policy.invalidated():
            self._frontier.requeue(reason)
