"""Choosing, page by page, the cheapest source that has proved right tonight.

A known product page waits while a sample of such pages is fetched and the sources are read. Then it
is either fetched after all, or a source stands in for it when the crawl ends.
"""

from collections.abc import Iterator
from heapq import nsmallest
from itertools import chain, islice
from random import random
from typing import NamedTuple

from shopsift.crawler.shops.frontier import (
    RELEASED_TURN,
    SAMPLE_TURN,
    URGENT_TURN,
    USUAL_TURN,
    Frontier,
    FrontierItem,
    ItemKind,
    State,
)
from shopsift.crawler.shops.page_memory import PageMemory, nights_since
from shopsift.crawler.shops.schedule import Schedule
from shopsift.crawler.shops.sources.api import ApiSource
from shopsift.crawler.shops.sources.listings import ListingSource
from shopsift.crawler.shops.sources.proofs import prove
from shopsift.crawler.shops.sources.source import MIN_CHECKS, Proof, Source, are_alike
from shopsift.crawler.shops.sources.stand_ins import StandIns
from shopsift.records import Offer, Row
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import KeyTable
from shopsift.store.known_pages import KnownPage

# These are reasons to skip a page. Verdicts show them.
WAITING = "pages that wait for a cheaper source"
LATER = "pages that the API stands in for before their first reading"
# Where an API gives the prices, one night reads at most this many pages for the first time.
_MOST_FIRST_READINGS, _MOST_FIRST_RENDERINGS = 25_000, 50
# A sample of rendered pages is drawn again if too few of them could be compared.
_MOST_LATE_SAMPLES = 3
# Of a source's sample, this many pages are fetched before all others.
_EARLY_SAMPLE = 200
# The pages whose prices a source has changed are looked for among this many.
_SEARCHED_FOR_CHANGES = 5_000


class _Choice(NamedTuple):
    source: Source
    # This is the reason to skip the page.
    reason: str
    observations: list[Row]


class SourceChooser:
    """The constructor and every method must be called inside one of the journal's transactions."""

    def __init__(
        self,
        journal: Journal,
        frontier: Frontier,
        memory: PageMemory,
        schedule: Schedule,
        api: ApiSource,
        listings: ListingSource,
    ) -> None:
        self._journal, self._frontier, self._memory = journal, frontier, memory
        self._schedule, self._api, self._listings = schedule, api, listings
        # The cheapest source comes first.
        self.sources: tuple[Source, ...] = (api, listings)
        self.stand_ins = StandIns(journal)
        self._sample = KeyTable(journal.database, "sample")
        self._proofs: tuple[tuple[int, int], dict[str, Proof]] | None = None

    @property
    def proofs(self) -> dict[str, Proof]:
        """Each source's proof by its name, from all that the crawl has read so far."""
        moment = (self._journal.state.requests, self._journal.state.pages)
        if self._proofs is None or self._proofs[0] != moment:
            self._proofs = moment, prove(self.sources, self._memory, self._frontier)
        return self._proofs[1]

    def draw_samples(self, pages: int) -> None:
        """Choose the pages that check each source, out of a shop that has so many."""
        for source in self._usable():
            size = source.sample_size(pages)
            changed = islice(self._repriced(source), size // 4)
            keys = chain(changed, (page.key for page in self._candidates(source)))
            for number, key in enumerate(islice(filter(self._sample.put, keys), size)):
                item = self._frontier.item(key, State.PENDING)
                if item and number < _EARLY_SAMPLE and not item.attempts:
                    self._frontier.update(item._replace(due=SAMPLE_TURN), State.PENDING)

    def _usable(self) -> list[Source]:
        return [source for source in self.sources if source.is_usable]

    def _candidates(self, source: Source) -> Iterator[KnownPage]:
        """Yield the pages for which a source would be the cheapest, the longest unread first."""
        usable = self._usable()
        for page in self._memory.homes_oldest_first():
            if next((each for each in usable if each.name in page.agreed), None) is source:
                yield page

    def _repriced(self, source: Source) -> Iterator[str]:
        for page in islice(self._candidates(source), _SEARCHED_FOR_CHANGES):
            last = self._memory.last_offers(page.key)
            if (rows := source.observations(page, last)) and not are_alike(rows, last):
                yield page.key

    def puts_off(self, item: FrontierItem, page: KnownPage | None) -> bool:
        """Let a page whose turn has come wait for the sources. Return whether it does."""
        state = self._journal.state
        if self._api.is_learned:
            waits = item.key not in self._sample and self._api.has_page(item.key)
        elif page and page.read_at and page.summary and not page.same_as:
            is_covered = any(source.name in page.agreed for source in self._usable())
            # In a short night the listings come first, as each may spare many pages.
            is_covered |= self._schedule.is_short and self._listings.is_usable
            waits = is_covered and item.due != SAMPLE_TURN
            waits = waits and (not state.has_settled or self._may_wait_late(item, page))
        else:
            is_first = not (page and page.read_at) and self._api.has_page(item.key)
            state.first_readings += is_first
            most = _MOST_FIRST_RENDERINGS if state.renders else _MOST_FIRST_READINGS
            waits = is_first and state.first_readings > most and not state.has_settled
        if waits:
            self._frontier.update(item, State.SKIPPED, WAITING)
        return waits

    def _may_wait_late(self, item: FrontierItem, page: KnownPage) -> bool:
        """Return whether a page may wait although half of the time is gone.

        It may if it has not been released, and a source would stand in for it once proved. The time
        that is left then goes to the pages that have changed.
        """
        if item.due < USUAL_TURN or item.key in self._sample:
            return False
        last = self._memory.last_offers(page.key)
        return any(not e.is_due(page) and e.observations(page, last) for e in self._usable())

    def stands_in_for(self, key: str) -> bool:
        """Return whether a page is not being fetched because of a source."""
        state, reason = self._frontier.outcome(key) or (None, "")
        return state == State.SKIPPED and reason in self._reasons

    @property
    def _reasons(self) -> list[str]:
        return [WAITING, *(source.reason for source in self.sources), LATER]

    def settle(self) -> None:
        """Queue the waiting pages that no proved source can stand in for."""
        self._journal.state.has_settled = True
        if not any(map(self._frontier.count_skipped, self._reasons)):
            return
        if self._api.is_learned and self._draw_late_sample():
            return
        for each in self.sources:
            if not self._is_proved(each):
                self._frontier.change_all((State.SKIPPED, each.reason), (State.SKIPPED, WAITING))
        if not self._covers_unchecked:
            self._frontier.change_all((State.SKIPPED, LATER), (State.SKIPPED, WAITING))
        for item in self._frontier.items(State.SKIPPED, WAITING):
            page = self._memory.known(item.key)
            choice = self._choose(item.key, page)
            if (
                choice
                and not (page and choice.source.is_due(page))
                and item.key not in self._sample
            ):
                self._frontier.update(item, State.SKIPPED, choice.reason)
            else:
                self._release(item, page, is_suspect=bool(page and page.agreed and not choice))

    def _is_proved(self, source: Source) -> bool:
        proof = self.proofs[source.name]
        return proof.is_flawless if source is self._api and self._api.is_learned else proof.holds

    @property
    def _covers_unchecked(self) -> bool:
        proof = self.proofs[self._api.name]
        return proof.is_flawless if self._api.is_learned else proof.covers_unchecked

    def _draw_late_sample(self) -> bool:
        """Queue some waiting pages, and return whether any is queued.

        Those whose tiles show another price come first, as a category with its own VAT rate would.
        The longest unread follow.
        """
        state, proof = self._journal.state, self.proofs[self._api.name]
        if state.late_samples >= (1 if proof.checked >= MIN_CHECKS else _MOST_LATE_SAMPLES):
            return False
        state.late_samples += 1

        def turn(item: FrontierItem) -> tuple[bool, int, float]:
            page, entries = self._memory.known(item.key), self._api.entries(item.key)
            is_plausible = self._listings.bears_out(item.key, [each.offer for each in entries])
            return is_plausible, -nights_since(page.read_at if page else 0), random()

        items = nsmallest(MIN_CHECKS, self._frontier.items(State.SKIPPED, WAITING), key=turn)
        for item in items:
            self._sample.put(item.key)
            self._frontier.update(item._replace(due=SAMPLE_TURN), State.PENDING)
        return bool(items)

    def _release(self, item: FrontierItem, page: KnownPage | None, *, is_suspect: bool) -> None:
        """Queue a page that has waited. One that a source knew, and knows no more, has changed."""
        if self._api.is_learned and self._api.has_page(item.key):
            self._sample.put(item.key)  # It would wait again otherwise.
        if page and page.read_at:
            turn = URGENT_TURN if is_suspect or item.due == URGENT_TURN else RELEASED_TURN
            item = item._replace(due=turn + page.read_at)
        self._frontier.update(item, State.PENDING)

    def _choose(self, key: str, page: KnownPage | None) -> _Choice | None:
        """Return the source that can stand in for an unfetched page, if any."""
        last, api = self._memory.last_offers(key), self.proofs[self._api.name]
        # Where another URL has shown the offers, the page itself must say whose they are.
        if not self.stand_ins.has(key) and self._memory.observations([r["offer_id"] for r in last]):
            return None
        # A learned API may have come too late for a page that was read without the browser.
        is_uncompared = page is not None and self._api.name not in (*page.agreed, *page.disagreed)
        if not (page and page.read_at) or (is_uncompared and self._api.is_learned):
            rows = self._covers_unchecked and self._api.unchecked_observations(key, api.currency)
            return _Choice(self._api, LATER, rows) if rows else None
        for source in self._usable():
            if self._is_proved(source) and (found := source.observations(page, last)):
                has_good_tiles = self._listings.name in page.agreed
                is_disputed = has_good_tiles and not self._listings.bears_out(key, found)
                return None if is_disputed else _Choice(source, source.reason, found)
        return None

    def stand_in(self, *, has_ended: bool) -> Iterator[list[tuple[str, Offer]]]:
        """Save what the sources say of the unfetched pages, and yield each page's new offers.

        A page that is still queued stays so, unless the crawl `has_ended`.
        """
        if not self._usable():
            return
        groups = [self._frontier.items(State.SKIPPED, reason) for reason in self._reasons]
        # Known offers come first, so that a new one cannot take their ids.
        groups.insert(-1, self._frontier.items(State.PENDING))
        for item in chain(*groups):
            if item.kind != ItemKind.PAGE or item.attempts:
                continue
            if choice := self._choose(item.key, self._memory.known(item.key)):
                source, reason, rows = choice
                if has_ended:
                    self._frontier.update(item, State.SKIPPED, reason)
                if not self.stand_ins.has(item.key):
                    yield self.stand_ins.save(item.key, source.name, rows)
