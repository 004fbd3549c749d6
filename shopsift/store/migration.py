"""Bringing a store of format 1 to format 2, which records when an offer is found to be gone.

Format 1 has no absences. They follow from its complete crawls and from its imports, and are worked
out once and stored as one more segment of each shop. No file of format 1 but `store.json` changes.
"""

from collections.abc import Iterator
from itertools import groupby

import pyarrow as pa
from filelock import FileLock

from shopsift.records import LIST_SOURCE, PAGES_SOURCE, Absence
from shopsift.store import schemas
from shopsift.store.folder import FORMAT, Store
from shopsift.store.fs.atomic import writing_to
from shopsift.store.parquet import read_batches
from shopsift.store.scratch_database import Database, scratch_database
from shopsift.store.segments.segment_files import Segment, committed, files_of
from shopsift.store.spellings import unite_spellings
from shopsift.store.verdicts import is_whole, verdicts_of

# The segment is dated as the shop's last one, so that it is read whenever that is.
_STEM = "{}-format1-00001"
_COLUMNS = ["offer_id", "shop", "source", "observed_at", "crawl_id"]
# `position` orders observations and the starts of crawls, by their time and then by their crawl.
_SEEN = """
    CREATE TABLE seen AS
    SELECT *, epoch_ms(observed_at) // 86400000 AS day,
        strftime(epoch_ms(epoch_ms(observed_at)), '%Y%m%dT%H%M%S') || crawl_id AS position,
        lead(position) OVER (PARTITION BY offer_id ORDER BY position) AS next_position
    FROM (SELECT DISTINCT * FROM observations)"""
# An offer is absent from the first complete crawl after it was seen, unless that crawl saw it.
_MISSED_BY_CRAWLS = f"""
    SELECT DISTINCT offer_id, shop, source, complete.crawl_id,
        epoch_ms(strptime(left(complete.crawl_id, 15), '%Y%m%dT%H%M%S')) AS milliseconds
    FROM seen ASOF JOIN (SELECT *, left(crawl_id, 15) || crawl_id AS position FROM complete)
        AS complete ON seen.position < complete.position
    WHERE source = '{PAGES_SOURCE}' AND coalesce(next_position > complete.position, true)
        AND (offer_id, complete.crawl_id) NOT IN (SELECT (offer_id, crawl_id) FROM seen)"""
# Format 1 does not say which list an import was. A day's imports are taken for a new version of
# those of the day before if they lack less than a fifth of its offers, or at most two and at most
# half. This is stricter than for a named list, since the days may hold different lists.
_MISSED_BY_IMPORTS = f"""
    WITH listed AS (SELECT DISTINCT offer_id, shop, day FROM seen WHERE source = '{LIST_SOURCE}'),
    days AS (
        SELECT day, lag(day) OVER (ORDER BY day) AS day_before,
            min(epoch_ms(observed_at)) AS milliseconds, arg_min(crawl_id, position) AS crawl_id
        FROM seen WHERE source = '{LIST_SOURCE}' GROUP BY day
    ),
    compared AS (
        SELECT old.offer_id, old.shop, crawl_id, milliseconds, new.day IS NULL AS is_missed,
            count(*) FILTER (new.day IS NULL) OVER (PARTITION BY days.day) AS missed,
            count(*) OVER (PARTITION BY days.day) AS offers
        FROM listed AS old JOIN days ON old.day = day_before
        LEFT JOIN listed AS new ON new.day = days.day AND new.offer_id = old.offer_id
    )
    SELECT offer_id, shop, '{LIST_SOURCE}' AS source, crawl_id, milliseconds FROM compared
    WHERE is_missed AND (5 * missed < offers OR (missed < 3 AND 2 * missed <= offers))"""
_ABSENCES = f"""
    SELECT *, epoch_ms(milliseconds) AS observed_at, '{Absence.NOT_LISTED}' AS reason
    FROM (({_MISSED_BY_CRAWLS}) UNION ALL BY NAME ({_MISSED_BY_IMPORTS}))
    ORDER BY offer_id, milliseconds"""


def migrate(store: Store) -> None:
    """Bring the store to today's format. Every writer calls this first, and it can be repeated."""
    if store.format == FORMAT:
        return
    with writing_to(store.root):
        store.journals.mkdir(parents=True, exist_ok=True)
        with FileLock(store.journals / ".migration.lock"):
            # Another command may have done it while this one waited.
            if Store(store.root).format < FORMAT:
                unite_spellings(store)
                for segments in _by_shop(committed(store)):
                    _store_absences(store, segments)
            store.set_format(FORMAT)


def stream_absences(database: Database, store: Store, segments: list[Segment]) -> None:
    """Register the segments' absences as the table `absences`, without writing to the store.

    For a store that is not migrated yet, pass all of a shop's segments or none of them.
    """
    if store.format == FORMAT:
        database.stream("absences", schemas.ABSENCES, files_of(segments, "absences"))
    else:
        tables = [_implied_absences(store, each) for each in _by_shop(segments)]
        absences = pa.concat_tables([schemas.ABSENCES.empty_table(), *tables])
        database.connection.register("absences", absences)


def _by_shop(segments: list[Segment]) -> Iterator[list[Segment]]:
    return (list(each) for _, each in groupby(segments, lambda s: s.name.partition("/")[0]))


def _store_absences(store: Store, segments: list[Segment]) -> None:
    # A migration that was killed has done some of the shops.
    if files_of(segments, "absences") or not (absences := _implied_absences(store, segments)):
        return
    folder, last = segments[0].name.partition("/")[0], max(each.stems[-1] for each in segments)
    name = f"{folder}/{_STEM.format(last.partition('-')[0])}"
    Segment(store, name).commit({"absences": absences.to_pylist()}, 0)


def _implied_absences(store: Store, segments: list[Segment]) -> pa.Table:
    """Return the absences that one shop's crawls and imports imply."""
    if not (files := files_of(segments, "observations")):
        return schemas.ABSENCES.empty_table()
    shop = next(read_batches(files[0], 1, ["shop"]))["shop"][0].as_py()
    complete = [each["crawl_id"] for each in verdicts_of(store, shop) if is_whole(each)]
    with scratch_database("offers") as database:
        database.stream("observations", schemas.OBSERVATIONS, files, _COLUMNS)
        database.connection.register(
            "complete", pa.table([complete], pa.schema(schemas.texts("crawl_id")))
        )
        database.connection.execute(_SEEN)
        return pa.Table.from_batches(
            database.batches(_ABSENCES, schemas.ABSENCES), schemas.ABSENCES
        )
