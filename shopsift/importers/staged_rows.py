"""One shop's staged entries in the order of their days, as Arrow tables or one by one."""

import pickle
import sqlite3
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shopsift.dedup.offers.hash_arrays import are_repeated, hashes_of
from shopsift.dedup.offers.isolation import HASHED, hashed
from shopsift.dedup.offers.sightings import alias_columns
from shopsift.importers.entries import Entry
from shopsift.importers.row_columns import entries_of
from shopsift.records import OFFER_FIELDS, Columns, map_distinct
from shopsift.store.arrow_tables import column_of, from_bytes, joined, values_of
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.schemas import OFFER_SCHEMA, TEXT, TIME

# Each row is compared with its namesakes, so their number must be small.
_MOST_NAMESAKES = 20
_ROW_TYPES = {"id": TEXT, "digest": TEXT, "traits": TEXT, "time": TIME}
# This is what is held in memory of each of a shop's rows. Namesakes have the same `kin`, and only a
# row without a key has the hash of its `traits_key`. An entry that is no row has no hashes.
SUMMARY = np.dtype(
    [("alias", HASHED), ("kin", "i8"), ("has_choices", "?")]
    + [(name, "i4") for name in ("day", "traits_key", "position")]
)


class StagedRow(NamedTuple):
    # This is the entry's day as YYYYMMDD, or "" if it has no date.
    day: str
    entry: Entry
    # Namesakes are rows of one shop and day with the same URL and id, and the same code or name.
    has_namesakes: bool
    later_namesakes: list[Entry]


def id_key(row_id: str) -> str:
    """Return what stands for the URL of a row that has an id."""
    return f"id:{row_id}"


def traits_key(traits: str) -> str:
    """Return what stands for the URL of a row that only its traits tell from its namesakes."""
    return f"row:{traits}"


def staged_form(rows: Columns, days: list[str], start: int) -> tuple[pa.Table, NDArray[np.void]]:
    """Return rows as a table, which has their aliases as `alias_*`, and their `SUMMARY`."""
    aliases = alias_columns(rows, [each and id_key(each) for each in rows["id"]])
    table = {field.name: column_of(rows[field.name], field.type) for field in OFFER_SCHEMA}
    table |= {name: column_of(rows[name], kind) for name, kind in _ROW_TYPES.items()}
    table |= {f"alias_{name}": column_of(values, TEXT) for name, values in aliases.items()}
    table |= {"day": column_of(days, TEXT), "position": np.arange(start, start + len(days))}
    summary = np.zeros(len(days), SUMMARY)
    summary["alias"] = hashed(
        {name: each for name, each in aliases.items() if each.count(None) < len(each)}
    )
    summary["day"] = map_distinct(lambda day: int(day or 0), days)
    codes = zip(rows["sku"], rows["gtin"], aliases["name"], strict=True)
    own = [sku or gtin or name for sku, gtin, name in codes]
    summary["kin"] = hashes_of(list(zip(days, rows["url"], rows["id"], own, strict=True)))
    if not all(aliases["key"]):
        keys = [each and traits_key(each) for each in rows["traits"]]
        summary["traits_key"] = hashes_of(keys) * (summary["alias"]["key"] == 0)
    summary["has_choices"] = table["options"].is_valid()
    summary["position"] = table["position"]
    return pa.table(table), summary


class ShopRows:
    """A shop's entries. Each has a number, which counts them in the order in which they come."""

    def __init__(self, database: sqlite3.Connection, shop: str | None) -> None:
        self._database, self._shop = database, shop
        query = "SELECT total(size), min(is_table) FROM pieces WHERE shop IS ?"
        size, is_table = database.execute(query, (shop,)).fetchone()
        self.size, self.is_table = int(size), bool(is_table)

    def pieces(self) -> Iterator[tuple[str, Entry | pa.Table]]:
        """Yield the entries and the tables of rows, each with its day."""
        query = """SELECT day, start, is_table, content
            FROM pieces INDEXED BY in_order JOIN contents ON pieces.rowid = contents.rowid
            WHERE shop IS ? ORDER BY day, start"""
        found = self._database.execute(query, (self._shop,))
        for (day, _, is_table), group in groupby(found, lambda piece: piece[:3]):
            parts = [(from_bytes if is_table else pickle.loads)(piece[3]) for piece in group]
            # The rows that named no shop may have been given one that other rows name.
            yield day, joined(parts).sort_by("position") if len(parts) > 1 else parts[0]

    def summaries(self) -> NDArray[np.void]:
        """Return the `SUMMARY` of each entry."""
        query = "SELECT summary FROM pieces WHERE shop IS ? ORDER BY day, start"
        found, end = np.empty(self.size, SUMMARY), 0
        for (content,) in self._database.execute(query, (self._shop,)):
            start, end = end, end + len(content) // SUMMARY.itemsize
            found[start:end] = np.frombuffer(content, SUMMARY)
        days, places = found["day"], found["position"]
        is_in_order = ((days[1:] > days[:-1]) | (places[1:] > places[:-1])).all()
        return found if is_in_order else found[np.lexsort((places, days))]

    def tables(self, size: int) -> Iterator[pa.Table]:
        """Yield the rows of a shop that `is_table` in tables of this size, but for the last."""
        waiting, count = [], 0
        for _, piece in self.pieces():
            assert not isinstance(piece, Entry)
            waiting.append(piece)
            count += len(piece)
            while count >= size:
                table = joined(waiting)
                yield table.slice(0, size)
                waiting, count = [table.slice(size)], count - size
        if count:
            yield joined(waiting)

    def __iter__(self) -> Iterator[StagedRow]:
        number = 0
        for day, piece in self.pieces():
            if isinstance(piece, Entry):
                yield StagedRow(day, piece, False, [])
                number += 1
            else:
                yield from self.rows_in(piece, np.arange(number, number + len(piece)))
                number += len(piece)

    def rows_in(self, table: pa.Table, numbers: NDArray[np.intp]) -> Iterator[StagedRow]:
        """Yield the rows of a table, given their numbers."""
        query = "SELECT number, entry FROM namesakes WHERE shop = ? AND kin = ? LIMIT ?"
        rows = zip(values_of(table["day"]), self._entries_in(table), numbers.tolist(), strict=True)
        for day, entry, number in rows:
            later = []
            if kin := int(self.kin[number]):
                found = self._database.execute(query, (self._shop, kin, _MOST_NAMESAKES + 1))
                if len(group := found.fetchall()) <= _MOST_NAMESAKES:
                    later = [pickle.loads(other) for at, other in group if at > number]
            yield StagedRow(day, entry, bool(kin), later)

    @cached_property
    def kin(self) -> NDArray[np.int64]:
        """A hash for each entry that it shares with its namesakes, or 0 if it has none."""
        kin = self.summaries()["kin"].copy()
        kin[~are_repeated(kin)] = 0
        if kin.any():
            with scratch_errors():
                self._keep_namesakes(kin)
        return kin

    def _keep_namesakes(self, kin: NDArray[np.int64]) -> None:
        end = 0
        for _, piece in self.pieces():
            start, end = end, end + (1 if isinstance(piece, Entry) else len(piece))
            if len(at := np.flatnonzero(kin[start:end])) and not isinstance(piece, Entry):
                rows = zip((at + start).tolist(), self._entries_in(piece.take(at)), strict=True)
                self._database.executemany(
                    "REPLACE INTO namesakes VALUES (?, ?, ?, ?)",
                    ((self._shop, int(kin[n]), n, pickle.dumps(entry)) for n, entry in rows),
                )

    def _entries_in(self, table: pa.Table) -> Iterator[Entry]:
        columns = {name: values_of(table[name]) for name in (*OFFER_FIELDS, *_ROW_TYPES)}
        columns["other_names"] = list(map(tuple, columns["other_names"]))
        return entries_of(columns | {"shop": [self._shop] * len(table)})
