"""Which of a shop's staged rows can be stored in bulk, and under which ids.

The journal keeps the plan, so an import that is resumed goes on as it began, whatever the store has
gained meanwhile.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shopsift.dedup.offers.hash_arrays import are_among, distinct, hashes_of
from shopsift.dedup.offers.isolation import HASHED, hashed, isolate
from shopsift.dedup.offers.sightings import Alias
from shopsift.dedup.urls.canonical import upgraded_key
from shopsift.importers.row_columns import ROWS_IN_A_BATCH
from shopsift.importers.staged_rows import ShopRows, traits_key
from shopsift.store.arrow_tables import from_bytes, to_bytes, values_of
from shopsift.store.fs.atomic import StorePath
from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.schemas import TEXT
from shopsift.store.segments.segment_files import committed, files_of


def plan_of(journal: Journal, rows: ShopRows, *, in_bulk: bool) -> pa.Table | None:
    """Return the plan, or None if the rows must go one by one. The journal's index is made ready.

    The plan has a row for each staged one, with the fields of an `Isolation` and the `offer_id`
    under which it is known. The index gets only the aliases that the other rows may meet.
    """
    with journal.transaction():
        journal.database.execute("CREATE TABLE IF NOT EXISTS plan (content)")
        if not journal.state.imported:
            journal.database.execute("DELETE FROM plan")
            if not (in_bulk and rows.is_table):
                journal.read_aliases()
                return None
            plan = _new_plan(journal, rows)
            journal.database.execute("INSERT INTO plan VALUES (?)", (to_bytes(plan),))
            return plan
        saved = journal.database.execute("SELECT content FROM plan").fetchone()
    if not saved or len(plan := from_bytes(saved[0])) == rows.size:
        return saved and plan
    # The file was not read as far this time, or was read otherwise.
    journal.publish()
    with journal.transaction():
        journal.database.execute("DELETE FROM plan")
        journal.read_aliases()
    return None


def _new_plan(journal: Journal, rows: ShopRows) -> pa.Table:
    files = files_of(committed(journal.store, journal.shop), "aliases")
    known, offers, ids = _known_aliases(files)
    has_namesakes = rows.kin != 0
    aliases, days, by_traits, has_choices = _row_aliases(rows)
    # A row's traits become its key if it has namesakes, or if that key is in use.
    are_left = has_namesakes
    if by_traits.any():
        in_use = np.concatenate([known["key"], by_traits[has_namesakes]])
        are_left = has_namesakes | are_among(by_traits, distinct(in_use[in_use != 0]))
    is_rekeyed = are_left & (by_traits != 0)
    aliases["key"][is_rekeyed] = by_traits[is_rekeyed]
    aliases["whole"][is_rekeyed] += by_traits[is_rekeyed].astype(np.int64) << 20
    found = isolate(aliases, days, are_left, known, offers)
    # Variants that are namesakes also look for their parent, which has another name.
    meets_all = (has_namesakes & has_choices).any()
    journal.known.clear()
    _index(journal, files, found.is_known_met | meets_all)
    return pa.table(
        {
            "is_isolated": found.is_isolated,
            "offer_id": ids.take(pa.array(found.known_as, mask=found.known_as < 0)),
            "is_new": found.is_new,
            "is_met": found.is_met | meets_all,
        }
    )


def _known_aliases(
    files: list[StorePath],
) -> tuple[NDArray[np.void], NDArray[np.int64], pa.ChunkedArray]:
    """Return the stored aliases as hashes, and their offers' ids as hashes and as they are."""
    aliases, offers, ids = [np.zeros(0, HASHED)], [np.zeros(0, np.int64)], []
    for batch in _batches(files):
        columns = _filled({name: batch[name] for name in Alias._fields})
        if "key" in columns and pc.any(pc.match_substring(batch["key"], "%")).as_py():
            columns["key"] = list(map(upgraded_key, columns["key"]))
        aliases.append(hashed(columns))
        offers.append(hashes_of(values_of(batch["offer_id"])))
        ids.append(batch["offer_id"])
    return np.concatenate(aliases), np.concatenate(offers), pa.chunked_array(ids, TEXT)


def _row_aliases(
    rows: ShopRows,
) -> tuple[NDArray[np.void], NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]:
    """Return each row's hashed alias, day, hashed `traits_key` if it has no key, and choices."""
    aliases, has_choices = np.zeros(rows.size, HASHED), np.zeros(rows.size, bool)
    days, by_traits = np.zeros((2, rows.size), np.int32)
    for number, table in enumerate(rows.tables(ROWS_IN_A_BATCH)):
        at = slice(number * ROWS_IN_A_BATCH, (number + 1) * ROWS_IN_A_BATCH)
        aliases[at] = hashed(_filled({name: table[f"alias_{name}"] for name in Alias._fields}))
        days[at] = pc.utf8_lpad(table["day"], 1, "0").cast(pa.int32()).to_numpy()
        has_choices[at] = table["options"].is_valid().to_numpy()
        if table["alias_key"].null_count:
            keys = [each and traits_key(each) for each in values_of(table["traits"])]
            by_traits[at] = hashes_of(keys) * (aliases["key"][at] == 0)
    return aliases, days, by_traits, has_choices


def _filled(columns: Mapping[str, pa.Array]) -> dict[str, list[str | None]]:
    """Return as lists the names, and the other columns that have a value."""
    return {
        name: values_of(column)
        for name, column in columns.items()
        if name == "name" or column.null_count < len(column)
    }


def _index(journal: Journal, files: list[StorePath], are_wanted: NDArray[np.bool_]) -> None:
    start = 0
    for batch in _batches(files) if are_wanted.any() else ():
        journal.known.load(batch.filter(are_wanted[start : start + len(batch)]).to_pylist())
        start += len(batch)


def _batches(files: list[StorePath]) -> Iterator[pa.RecordBatch]:
    return (batch for path in files for batch in read_batches(path, 4 * ROWS_IN_A_BATCH))
