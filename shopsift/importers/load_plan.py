"""Which of a shop's staged rows can be stored in bulk, and under which ids.

The journal keeps the plan, so an import that is resumed goes on as it began, whatever the store has
gained meanwhile.
"""

import sqlite3
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shopsift.dedup.offers.hash_arrays import are_among, distinct, hashes_of
from shopsift.dedup.offers.isolation import HASHED, Isolation, hashed, isolate
from shopsift.dedup.offers.sightings import Alias
from shopsift.dedup.urls.canonical import upgraded_key
from shopsift.errors import StoreError
from shopsift.importers.row_columns import ROWS_IN_A_BATCH
from shopsift.importers.staged_rows import ShopRows
from shopsift.store.arrow_tables import from_bytes, joined, to_bytes, values_of
from shopsift.store.fs.atomic import StorePath
from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.schemas import TEXT
from shopsift.store.segments.segment_files import committed, files_of, rows_of

_ROWS_IN_A_PIECE = 8192


class Plan:
    """A row for each staged one, with the flags of its `Isolation` and its known `offer_id`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE IF NOT EXISTS plan (start INTEGER PRIMARY KEY, size, rows)")

    @property
    def size(self) -> int:
        return int(self._database.execute("SELECT total(size) FROM plan").fetchone()[0])

    def clear(self) -> None:
        self._database.execute("DELETE FROM plan")

    def fill(self, found: Isolation, known_ids: pa.Array) -> None:
        for start in range(0, len(found.known_as), _ROWS_IN_A_PIECE):
            at = slice(start, start + _ROWS_IN_A_PIECE)
            flags = {name: getattr(found, name)[at] for name in ("is_isolated", "is_new", "is_met")}
            ids = known_ids.take(pa.array(found.known_as[at], mask=found.known_as[at] < 0))
            piece = (start, len(ids), to_bytes(pa.table(flags | {"offer_id": ids})))
            self._database.execute("INSERT INTO plan VALUES (?, ?, ?)", piece)

    def part(self, start: int, end: int) -> pa.Table:
        query = "SELECT start, rows FROM plan WHERE start < ? AND start + size > ? ORDER BY start"
        pieces = self._database.execute(query, (end, start)).fetchall()
        rows = joined([from_bytes(content) for _, content in pieces])
        return rows.slice(start - pieces[0][0], end - start)


def plan_of(journal: Journal, rows: ShopRows, *, in_bulk: bool) -> Plan | None:
    """Return the plan, or None if the rows must go one by one, and fill the journal's index.

    With a plan, the index gets only the aliases that the rules may meet.
    """
    with journal.transaction():
        plan = Plan(journal.database)
        if not journal.state.imported:
            plan.clear()
            if in_bulk and rows.is_table:
                _prepare(journal, rows, plan)
            else:
                journal.read_aliases()
        size = plan.size
    if size and size != rows.size:
        # The file was not read as far this time, or was read otherwise.
        journal.publish()
        with journal.transaction():
            plan.clear()
            journal.read_aliases()
    return plan if size == rows.size else None


def _prepare(journal: Journal, rows: ShopRows, plan: Plan) -> None:
    segments = committed(journal.store, journal.shop)
    files = files_of(segments, "aliases")
    found = _isolation(rows, files, sum(rows_of(segments, "aliases")))
    journal.known.clear()
    start = 0
    for batch in _batches(files) if found.is_known_met.any() else ():
        journal.known.load(batch.filter(found.is_known_met[start : start + len(batch)]).to_pylist())
        start += len(batch)
    ids = (batch["offer_id"] for batch in _batches(files, ["offer_id"]))
    plan.fill(found, pa.concat_arrays([pa.array([], TEXT), *ids]))


def _isolation(rows: ShopRows, files: list[StorePath], size: int) -> Isolation:
    are_left = has_namesakes = rows.kin != 0
    known, offers = _known_aliases(files, size)
    summaries = rows.summaries()
    aliases, by_traits = summaries["alias"], summaries["traits_key"]
    if by_traits.any():
        # A row's traits become its key if it has namesakes, or if that key is in use.
        in_use = np.concatenate([known["key"], by_traits[has_namesakes]])
        are_left = has_namesakes | are_among(by_traits, distinct(in_use[in_use != 0]))
        is_rekeyed = are_left & (by_traits != 0)
        aliases["key"][is_rekeyed] = by_traits[is_rekeyed]
        aliases["whole"][is_rekeyed] += by_traits[is_rekeyed].astype(np.int64) << 32
    found = isolate(aliases, summaries["day"], are_left, known, offers)
    # Variants that are namesakes also look for their parent, which has another name.
    if (has_namesakes & summaries["has_choices"]).any():
        found.is_met[:] = found.is_known_met[:] = True
    return found


def _known_aliases(files: list[StorePath], size: int) -> tuple[NDArray[np.void], NDArray[np.int64]]:
    """Return the hashes of the stored aliases, and those of their offers' ids."""
    aliases, offers, end = np.empty(size, HASHED), np.empty(size, np.int64), 0
    for batch in _batches(files):
        start, end = end, end + len(batch)
        if end > size:
            raise StoreError(f"{files[0].parent} has uncounted aliases (see `shopsift check`)")
        columns = _filled({name: batch[name] for name in Alias._fields})
        if "key" in columns and pc.any(pc.match_substring(batch["key"], "%")).as_py():
            columns["key"] = list(map(upgraded_key, columns["key"]))
        aliases[start:end] = hashed(columns)
        offers[start:end] = hashes_of(values_of(batch["offer_id"]))
    return aliases[:end], offers[:end]


def _filled(columns: Mapping[str, pa.Array]) -> dict[str, list[str | None]]:
    """Return as lists the names, and the other columns that have a value."""
    return {
        name: values_of(column)
        for name, column in columns.items()
        if name == "name" or column.null_count < len(column)
    }


def _batches(files: list[StorePath], columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    return (batch for path in files for batch in read_batches(path, ROWS_IN_A_BATCH, columns))
