"""Stores one download of a feed: each shop's observations, its absences and its verdict."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from shopsift.importers.downloads.changes import add_changes, keep_earlier_offers
from shopsift.importers.downloads.known_forms import in_known_form
from shopsift.importers.downloads.reading import FeedReader
from shopsift.importers.downloads.workspace import Workspace
from shopsift.importers.entries import ReadOptions
from shopsift.importers.lists.absences import Gaps, record_dropped_offers
from shopsift.importers.row_recorder import RowRecorder
from shopsift.importers.staged_rows import StagedRow
from shopsift.importers.staging import Staged, staging
from shopsift.ingest.recorder import record_absence
from shopsift.records import Absence, Verdict
from shopsift.store.feed_notes import FEED_SOURCE, write_feed_note
from shopsift.store.folder import Store, time_of
from shopsift.store.previous_offers import previous_offers
from shopsift.store.verdicts import has_fallen, write_verdict

_IF_REPEATED = "they count as gone if it says the same on a later day"


def feed_verdict(shop: str, problem: str | None, offers: int = 0) -> Verdict:
    note = "the feed whose address was given"
    return Verdict(
        shop=shop,
        problem=problem,
        complete=problem is None,
        requests=1,
        offers=offers,
        sources=[{"name": FEED_SOURCE, "offers": offers, "note": note}],
    )


@dataclass(frozen=True)
class FeedLoader:
    """Loads one download. After a kill, it can be run again in the same workspace."""

    store: Store
    work: Workspace
    source: str
    reader: FeedReader
    read_options: ReadOptions

    def load(self) -> list[Verdict]:
        """Store the feed, and return the verdict of each shop that it has or had last time."""
        reader, earlier = self.reader, self.reader.earlier
        with staging(reader.entries(self.read_options), self.store.calendar) as staged:
            if not reader.has_prices:
                shops = earlier.shops or [reader.moved.get(reader.shop, reader.shop)]
                return [self._written(feed_verdict(shop, reader.problem)) for shop in shops]
            gaps = staged.gaps
            gaps.are_unknown |= reader.failure is not None
            verdicts = [self._written(self._load_shop(*each, staged)) for each in staged.by_shop()]
        missed: dict[str, str | None] = dict.fromkeys(verdict.shop for verdict in verdicts)
        for shop in sorted(earlier.shops.keys() - missed.keys()):
            since = earlier.shops[shop]
            if gaps.are_unknown or since in (None, reader.today):
                missed[shop] = since if gaps.are_unknown else reader.today
                problem = f"the feed has none of its offers now; {_IF_REPEATED}"
                verdicts.append(self._written(feed_verdict(shop, reader.problem or problem)))
            else:
                verdicts.append(self._written(self._drop_shop(shop, gaps)))
        write_feed_note(self.store, self.source, reader.note(missed))
        return verdicts

    def _written(self, verdict: Verdict) -> Verdict:
        write_verdict(self.store, self.work.crawl_id, verdict)
        return verdict

    def _load_shop(self, shop: str, rows: Iterator[StagedRow], staged: Staged) -> Verdict:
        crawl_id, gaps = self.work.crawl_id, staged.gaps
        with closing(self.work.journal(shop)) as journal:
            keep_earlier_offers(journal, self.source)
            rows = (in_known_form(row, journal.known, staged) for row in rows)
            deque(RowRecorder(crawl_id, self.source, self.read_options).load(journal, rows), 0)
            # No later version can be in the store, so no other import's gaps are asked for.
            is_doubted = not gaps.are_unknown and record_dropped_offers(
                journal, crawl_id, self.source, gaps, lambda _: Gaps(are_unknown=True)
            )
            verdict = feed_verdict(shop, self.reader.problem, journal.state.offers)
            add_changes(verdict, journal)
        return self._judged(verdict, gaps, is_doubted=is_doubted)

    def _judged(self, verdict: Verdict, gaps: Gaps, *, is_doubted: bool) -> Verdict:
        """Add the warnings, and mark the verdict as incomplete if a fall is not believed yet."""
        warnings, earlier = [self.reader.warning], verdict.earlier_offers or 0
        fell = f"the feed's offers fell from {earlier:,} to {verdict.offers:,}"
        is_smaller = has_fallen(earlier, verdict.offers)
        if is_doubted and verdict.offers < earlier:
            verdict.problem = f"{fell}; {_IF_REPEATED}"
        elif is_doubted:
            warnings.append(f"many of the feed's offers have given way to others; {_IF_REPEATED}")
        elif is_smaller and not verdict.problem:
            warnings.append(f"{fell}; ask the shop if that is not meant")
        # Unreadable rows may hide the offers that are missing.
        is_in_doubt = (
            is_smaller and (gaps.are_unknown or gaps.may_be_cut) and not verdict.gone_offers
        )
        if is_in_doubt and not verdict.problem:
            verdict.problem = warnings.pop()
        verdict.complete = verdict.problem is None
        verdict.warning = "; ".join(filter(None, warnings)) or None
        return verdict

    def _drop_shop(self, shop: str, gaps: Gaps) -> Verdict:
        """Record that the offers of a shop which the feed has lacked on two days are gone."""
        time = time_of(self.work.crawl_id)
        with closing(self.work.journal(shop)) as journal:
            journal.publish()
            keep_earlier_offers(journal, self.source)
            with journal.transaction():
                for batch in previous_offers(self.store, shop, self.source):
                    for row in batch.to_pylist():
                        if not (row["is_shared"] or gaps.spares(row["name"])):
                            reason = Absence.NOT_LISTED
                            record_absence(
                                journal, row["offer_id"], reason, source=self.source, time=time
                            )
            journal.publish()
            verdict = feed_verdict(shop, None)
            add_changes(verdict, journal)
        verdict.warning = "the feed no longer has this shop; crawl its pages to keep its offers"
        return verdict
