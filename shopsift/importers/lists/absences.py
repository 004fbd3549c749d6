"""Finding the offers that an imported list no longer has, and recording that they are gone."""

from collections.abc import Iterator, Sequence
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
from shopsift.store.journal.journal import Journal
from shopsift.store.previous_offers import recent_segments
from shopsift.store.scratch_database import Database, scratch_database
from shopsift.store.segments.segment_files import Segment, committed, files_of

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
    # This is true if the file is no table, or has a row that may be any offer.
    are_unknown: bool = False
    may_be_cut: bool = False

    def note(self, entry: Entry) -> None:
        self.may_be_cut |= entry.may_be_cut
        if entry.skipped_name is not None:
            self.names.add(normal_name(entry.skipped_name))
        elif not entry.note:
            self.are_unknown |= not (entry.is_row and entry.offers)


def record_dropped_offers(journal: Journal, import_id: str, source: str, gaps: Gaps) -> None:
    """Record the absences that a published import of a list shows. A second call adds none."""
    if gaps.are_unknown:
        return
    segments = committed(journal.store, journal.shop)
    own = [each for each in segments if any(s.startswith(import_id) for s in each.stems)]
    others = [each for each in segments if each not in own]
    others = recent_segments(journal.store, others, source.__eq__) or recent_segments(
        journal.store, others, lambda each: each.startswith(LIST_SOURCE)
    )
    if not others and not journal.state.imported_day:
        return
    with scratch_database("offers") as database, journal.transaction():
        history = _History(database, [*others, *own])
        for version in history.versions(import_id):
            kept = history.kept(version, succession.recent_lists(history.before(version)))
            replaced = succession.predecessors(
                version, kept, journal.store.calendar, may_be_cut=gaps.may_be_cut
            )
            for offer_id in history.drop(version, replaced, gaps.names):
                record_absence(
                    journal,
                    offer_id,
                    Absence.NOT_LISTED,
                    source=source,
                    time=version.time,
                    crawl_id=version.crawl_id,
                )
    journal.publish()


class _History:
    """The offers that each reading of a shop's sources showed, and the absences since."""

    def __init__(self, database: Database, segments: list[Segment]) -> None:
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

    def kept(self, version: Reading, earlier: Sequence[Reading]) -> dict[Reading, int]:
        """Return how many offers of each earlier reading the version has."""
        if not earlier:
            return {}
        numbers = [self._numbers[each] for each in earlier]
        given = {"version": self._numbers[version], "earlier": numbers}
        counts = dict(self._sql(_KEPT, given).fetchall())
        return {each: counts.get(self._numbers[each], 0) for each in earlier}

    def drop(self, version: Reading, replaced: list[Reading], spared: set[str]) -> Iterator[str]:
        """Yield the replaced readings' offers that no source shows now, unless spared by name."""
        if not replaced:
            return
        # Nobody knows yet what the other sources will show on a day to come.
        time = min(version.time, now())
        witnesses = succession.other_witnesses(version, self.before(version), replaced, time)
        milliseconds = round(version.time.timestamp() * 1000)
        given = {
            "version": self._numbers[version],
            "time": milliseconds,
            "replaced": [self._numbers[each] for each in replaced],
            "witnesses": [self._numbers[each] for each in witnesses],
        }
        rows = self._sql(_DROPPED, given).fetchall()
        if ids := [offer_id for offer_id, name in rows if normal_name(name) not in spared]:
            self._sql(
                "INSERT INTO gone SELECT unnest(?), ?, ?", [ids, milliseconds, version.crawl_id]
            )
        yield from ids
