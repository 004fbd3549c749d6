"""Finding the offers that an imported list no longer has, and recording that they are gone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.importers.entries import Entry
from shopsift.importers.lists import succession
from shopsift.importers.lists.succession import Reading
from shopsift.ingest.recorder import record_absence
from shopsift.records import LIST_SOURCE, Absence, now
from shopsift.store import schemas
from shopsift.store.calendar import Calendar
from shopsift.store.journal.journal import Journal
from shopsift.store.previous_offers import recent_segments
from shopsift.store.scratch_database import Database, scratch_database
from shopsift.store.segments.segment_files import Segment, committed, files_of

# The names of skipped rows are held in memory.
_MOST_NAMES = 100_000
_COLUMNS = ["offer_id", "name", "source", "observed_at", "crawl_id"]
# `time` is in milliseconds, and `reading` is a position in the order of time.
_TABLES = """
    CREATE TABLE seen AS SELECT * EXCLUDE observed_at, epoch_ms(observed_at) AS time
    FROM observations;
    CREATE TABLE gone AS SELECT offer_id, epoch_ms(observed_at) AS time, crawl_id FROM absences;
    CREATE TABLE readings AS
    SELECT max(time) AS time, crawl_id, source, count(DISTINCT offer_id) AS offers,
        row_number() OVER (ORDER BY max(time), crawl_id, source) - 1 AS reading
    FROM seen GROUP BY crawl_id, source;
    CREATE TABLE shown AS SELECT DISTINCT reading, offer_id, name, readings.time, crawl_id
    FROM seen JOIN readings USING (crawl_id, source) ORDER BY reading"""
_KEPT = """
    SELECT reading, count(DISTINCT offer_id) FROM shown
    WHERE reading IN (SELECT unnest($earlier))
        AND offer_id IN (SELECT offer_id FROM shown WHERE reading = $version)
    GROUP BY reading"""
_DROPPED = """
    WITH standing AS (
        SELECT * FROM shown
        WHERE reading IN (SELECT unnest($replaced || $witnesses))
            AND offer_id NOT IN (SELECT offer_id FROM shown WHERE reading = $version)
            AND NOT EXISTS (
                SELECT 1 FROM gone WHERE gone.offer_id = shown.offer_id AND gone.time <= $time
                    AND (gone.time, gone.crawl_id) > (shown.time, shown.crawl_id)
            )
    )
    SELECT offer_id, arg_max(name, reading) FROM standing GROUP BY offer_id
    HAVING NOT bool_or(list_contains($witnesses, reading)) ORDER BY offer_id"""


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
    others = recent_segments(journal.store, others, source.__eq__) or recent_segments(
        journal.store, others, lambda each: each.startswith(LIST_SOURCE)
    )
    if not others and not journal.state.imported_day:
        return False
    is_doubted = False
    with scratch_database("offers") as database, journal.transaction():
        calendar = journal.store.calendar
        history = _History(database, [*others, *own], calendar)
        imports = {import_id: gaps} | {i: gaps_of(i) for i in history.later_imports(import_id)}
        known = (each for each in imports if not imports[each].are_unknown)
        for version in sorted(day for each in known for day in history.versions(each)):
            lacks = imports[version.import_id]
            recent = succession.recent_lists(version, history.before(version), calendar)
            kept = history.kept(version, recent)
            replaced = succession.predecessors(version, kept, calendar, may_be_cut=lacks.may_be_cut)
            if version.import_id != import_id:
                replaced = [each for each in replaced if each.import_id == import_id]
            else:
                left = (e for e in recent if e.source == source and e not in replaced)
                is_doubted = not all(succession.keeps_enough(each, kept[each]) for each in left)
            for offer_id in history.drop(version, replaced, lacks):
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


class _History:
    """The offers that each reading of a shop's sources showed, and the absences since."""

    def __init__(self, database: Database, segments: list[Segment], calendar: Calendar) -> None:
        self._calendar = calendar
        for table in ("observations", "absences"):
            files = files_of(segments, table)
            database.stream(table, schemas.SEGMENT_TABLES[table], files, _COLUMNS)
        self._sql = database.connection.execute
        self._sql(_TABLES)
        rows = self._sql("SELECT * EXCLUDE reading FROM readings ORDER BY reading").fetchall()
        self._readings = [Reading(datetime.fromtimestamp(t / 1000, UTC), *r) for t, *r in rows]
        self._numbers = {reading: number for number, reading in enumerate(self._readings)}

    def before(self, version: Reading) -> list[Reading]:
        return self._readings[: self._numbers[version]]

    def versions(self, import_id: str) -> list[Reading]:
        """Return the import's days if each is a version of the list, or else none."""
        days = [each for each in self._readings if each.crawl_id.startswith(import_id)]
        kept = [self.kept(later, [earlier])[earlier] for earlier, later in pairwise(days)]
        return days if succession.are_versions(days, kept) else []

    def later_imports(self, import_id: str) -> list[str]:
        """Return the other imports that have a list from after this one's first day, in order."""
        ids = [each.import_id for each in self._readings if each.is_list]
        later = ids[ids.index(import_id) :] if import_id in ids else []
        return [each for each in dict.fromkeys(later) if each != import_id]

    def kept(self, version: Reading, earlier: Sequence[Reading]) -> dict[Reading, int]:
        """Return how many offers of each earlier reading the version has."""
        if not earlier:
            return {}
        numbers = [self._numbers[each] for each in earlier]
        given = {"version": self._numbers[version], "earlier": numbers}
        counts = dict(self._sql(_KEPT, given).fetchall())
        return {each: counts.get(self._numbers[each], 0) for each in earlier}

    def drop(self, version: Reading, replaced: list[Reading], gaps: Gaps) -> Iterator[str]:
        """Yield the replaced readings' offers that no source shows now, unless spared by name."""
        if not replaced:
            return
        # Nobody knows yet what the other sources will show on a day to come.
        time = min(version.time, now())
        witnesses = succession.other_witnesses(
            version, self.before(version), replaced, time, self._calendar
        )
        milliseconds = round(version.time.timestamp() * 1000)
        given = {
            "version": self._numbers[version],
            "time": milliseconds,
            "replaced": [self._numbers[each] for each in replaced],
            "witnesses": [self._numbers[each] for each in witnesses],
        }
        rows = self._sql(_DROPPED, given).fetchall()
        if ids := [offer_id for offer_id, name in rows if not gaps.spares(name)]:
            self._sql(
                "INSERT INTO gone SELECT unnest(?), ?, ?", [ids, milliseconds, version.crawl_id]
            )
        yield from ids
