"""Finding the offers that an imported list no longer has, and recording that they are gone."""

from collections.abc import Callable
from dataclasses import dataclass, field

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.importers.entries import Entry
from shopsift.importers.lists import own_lists, succession
from shopsift.importers.lists.history import History
from shopsift.ingest.recorder import record_absence
from shopsift.records import LIST_SOURCE, Absence
from shopsift.store.journal.journal import Journal
from shopsift.store.own_shop import own_shop
from shopsift.store.previous_offers import recent_segments
from shopsift.store.segments.segment_files import committed

# The names of skipped rows are held in memory.
_MOST_NAMES = 100_000


@dataclass
class Gaps:
    """What a file may list beside the offers that were read from it."""

    # These are the normalised names in the rows that were skipped.
    names: set[str] = field(default_factory=set)
    # This is true if nobody can tell which offers the file lacks, so that it removes none. That is
    # so if it has pages in place of rows, or if a row was skipped whose name could not be read.
    are_unknown: bool = False
    # This is true if the file ends without a line break, as one that was cut off does.
    may_be_cut: bool = False
    has_rows: bool = False

    def note(self, entry: Entry) -> None:
        self.has_rows |= entry.is_row
        self.may_be_cut |= entry.may_be_cut
        if entry.skipped_name is not None:
            self.spare(entry.skipped_name)
        elif not entry.note:
            self.are_unknown |= not (entry.is_row and (entry.offers or entry.rows))

    def spare(self, name: str) -> None:
        """Keep the offers of this name from being taken for gone."""
        if len(self.names) < _MOST_NAMES:
            self.names.add(normal_name(name))
        else:
            self.are_unknown = True

    def spares(self, name: str) -> bool:
        return normal_name(name) in self.names


def record_dropped_offers(
    journal: Journal, import_id: str, source: str, gaps: Gaps, gaps_of: Callable[[str], Gaps]
) -> bool:
    """Record the absences that a published import of a list shows. A second call adds none.

    If the store has later versions of the list already, what they lack of this one is gone as of
    their time. `gaps_of` gives their gaps by the ids of their imports. Return whether the list has
    lost too many offers to be believed yet.
    """
    if not gaps.has_rows:
        return False
    segments = committed(journal.store, journal.shop)
    own = [each for each in segments if any(s.startswith(import_id) for s in each.stems)]
    others = [each for each in segments if each not in own]
    # The own shop's lists hold however old they are.
    is_mine = source.startswith(LIST_SOURCE) and journal.shop == own_shop(journal.store)
    if not is_mine:
        others = recent_segments(journal.store, others, source.__eq__) or recent_segments(
            journal.store, others, lambda each: each.startswith(LIST_SOURCE)
        )
    if not others and not journal.state.imported_day:
        return False
    is_doubted = False
    with journal.transaction():
        calendar = journal.store.calendar
        history = History([*others, *own], calendar)
        imports = {import_id: gaps} | {i: gaps_of(i) for i in history.later_imports(import_id)}
        known = (each for each in imports if not imports[each].are_unknown)
        for version in sorted(day for each in known for day in history.versions(each)):
            lacks = imports[version.import_id]
            recent = succession.recent_lists(version, history.before(version), calendar)
            kept = history.kept(version, recent)
            replaced = succession.predecessors(version, kept, calendar, may_be_cut=lacks.may_be_cut)
            if is_mine:
                replaced = sorted({*replaced, *own_lists.replaced_by(version, recent, history)})
            if version.import_id != import_id:
                replaced = [each for each in replaced if each.import_id == import_id]
            else:
                left = (e for e in recent if e.source == source and e not in replaced)
                is_doubted = not all(succession.keeps_enough(each, kept[each]) for each in left)
            dropped = history.dropped(version, replaced)
            ids = sorted(each for each, name in dropped.items() if not lacks.spares(name))
            history.note_gone(ids, version.time, version.crawl_id)
            for offer_id in ids:
                record_absence(
                    journal,
                    offer_id,
                    Absence.NOT_LISTED,
                    source=version.source,
                    time=version.time,
                    crawl_id=version.crawl_id,
                )
    journal.publish()
    return is_doubted
