"""Telling a shop's move from a visit to another shop, when its start URL redirects temporarily.

Shops move with a 302 as well, so the redirect is followed. But the new host's offers are saved only
once it has shown some of the shop's own goods.
"""

from shopsift.crawler.shops.frontier import Frontier, FrontierItem, State
from shopsift.crawler.shops.previous_offers import PreviousOffers
from shopsift.ingest.page import IngestedPage
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import JsonTable

OTHER_GOODS = "another shop's pages"
# The host is the shop's once this many of its pages have shown the shop's goods, and at most so
# many times as many have shown other goods. It is left after the last number of product pages.
_OWN_PAGES, _OTHERS_FOR_EACH, _MOST_PAGES = 3, 4, 50


class MoveTrial:
    """The constructor and every method must be called inside one of the journal's transactions."""

    def __init__(self, journal: Journal, frontier: Frontier, previous: PreviousOffers) -> None:
        self._frontier, self._previous = frontier, previous
        # While a trial lasts, this holds the numbers of pages with the shop's goods and without.
        self._table = JsonTable(journal.database, "move_trial")

    def begin(self) -> None:
        if self._previous.count_pages():
            self._table.add("pages", [0, 0])

    def sets_aside(self, item: FrontierItem, page: IngestedPage) -> bool:
        """Return whether a page is not to be saved for now. If so, it has its outcome."""
        if not page.offers or not (counts := self._table.get("pages")):
            return False
        is_own = self._previous.include_any(page.offers)
        own, others = counts[0] + is_own, counts[1] + (not is_own)
        # A small shop may have withdrawn some of its few products as it moved.
        needed = min(_OWN_PAGES, (self._previous.count_pages() + 1) // 2)
        if own >= needed and others <= _OTHERS_FOR_EACH * own:
            self._table.delete("pages")
            self._frontier.change_all((State.SKIPPED, OTHER_GOODS), (State.PENDING, ""))
            return False
        self._table.set("pages", [own, others])
        self._frontier.update(item, State.SKIPPED, OTHER_GOODS)
        return True

    def end_if_hopeless(self) -> None:
        if sum(self._table.get("pages") or ()) >= _MOST_PAGES:
            self._frontier.change_all((State.PENDING, ""), (State.SKIPPED, OTHER_GOODS))
