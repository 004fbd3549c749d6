"""One shop's staged entries in the order of their days, as Arrow tables or one by one."""

import pickle
import sqlite3
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shopsift.dedup.offers.hash_arrays import are_repeated, hashes_of
from shopsift.dedup.offers.sightings import alias_columns
from shopsift.importers.entries import Entry
from shopsift.importers.row_columns import entries_of
from shopsift.records import OFFER_FIELDS, Columns
from shopsift.store.arrow_tables import column_of, from_bytes, joined, values_of
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.schemas import OFFER_SCHEMA, TEXT, TIME

# Each row is compared with its namesakes, so their number must be small.
_MOST_NAMESAKES = 20
_ROW_TYPES = {"id": TEXT, "digest": TEXT, "traits": TEXT, "time": TIME}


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


def staged_table(rows: Columns, days: list[str], start: int) -> pa.Table:
    """Return rows with their days, their positions in the file, and their aliases as `alias_*`."""
    table = {field.name: column_of(rows[field.name], field.type) for field in OFFER_SCHEMA}
    table |= {name: column_of(rows[name], kind) for name, kind in _ROW_TYPES.items()}
    aliases = alias_columns(rows, [each and id_key(each) for each in rows["id"]])
    table |= {f"alias_{name}": column_of(values, TEXT) for name, values in aliases.items()}
    position = np.arange(start, start + len(days))
    return pa.table(table | {"day": pa.array(days, TEXT), "position": position})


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
        kin = np.concatenate([_kin_of(piece) for _, piece in self.pieces()])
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


def _kin_of(piece: Entry | pa.Table) -> NDArray[np.int64]:
    if isinstance(piece, Entry):
        return np.zeros(1, np.int64)
    day, url, row_id, *codes = (
        piece[name].cast(TEXT) for name in ("day", "url", "id", "sku", "gtin", "alias_name")
    )
    parts = (day, url, row_id, pc.coalesce(*codes))
    return hashes_of(values_of(pc.binary_join_element_wise(*parts, " ", null_handling="replace")))
