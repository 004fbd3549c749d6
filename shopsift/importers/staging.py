"""A file's entries in a temporary database, from which they come sorted by shop and day."""

import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shopsift.dedup.offers.hash_arrays import are_among, distinct, hashes_of
from shopsift.dedup.offers.sightings import alias_name
from shopsift.importers.entries import Entry
from shopsift.importers.lists.absences import Gaps
from shopsift.importers.row_columns import ROWS_IN_A_BATCH, columns_of, fits_columns
from shopsift.importers.staged_rows import SUMMARY, ShopRows, StagedRow, staged_form
from shopsift.records import Columns, map_distinct
from shopsift.store.arrow_tables import from_bytes, to_bytes, values_of
from shopsift.store.calendar import Calendar
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.journal.kv import connect


class Staged:
    """The entries that have offers or a page. `gaps` says what the others may have had.

    They are kept in pieces, each of one shop and one day: a pickled entry, or an Arrow table of
    rows. The pieces of one batch of rows have the same `start`.
    """

    def __init__(self, database: sqlite3.Connection, calendar: Calendar) -> None:
        self._database, self._calendar = database, calendar
        self.gaps = Gaps()
        self.total = self.without_shop = 0
        self.has_dates = self.lacks_dates = False

    def fill(self, entries: Iterable[Entry]) -> None:
        with scratch_errors():
            self._database.execute(
                "CREATE TABLE pieces (shop, day, start, size, is_table, summary)"
            )
            self._database.execute("CREATE TABLE contents (content)")
            self._database.execute(
                "CREATE TABLE namesakes (shop, kin, number, entry, UNIQUE (shop, kin, number))"
            )
            self._database.execute("BEGIN")
            rows: Columns = defaultdict(list)
            for entry in entries:
                self.gaps.note(entry)
                if more := entry.rows or (columns_of(entry) if fits_columns(entry) else None):
                    for name, values in more.items():
                        rows[name] += values
                    if len(rows["name"]) >= ROWS_IN_A_BATCH:
                        self._move(rows)
                elif entry.offers or entry.page:
                    self._move(rows)
                    day, summary = self._day_of(entry.time), np.zeros(1, SUMMARY)
                    summary["day"], summary["position"] = int(day or 0), self.total
                    self._add(entry.shop, day, entry, summary)
                    self.total += 1
            self._move(rows)
            self._database.execute("CREATE INDEX in_order ON pieces (shop, day, start)")

    def _move(self, rows: Columns) -> None:
        """Move the rows that have gathered to the database."""
        if not rows:
            return
        days = map_distinct(self._day_of, rows["time"], for_none="")
        table, summary = staged_form(rows, days, self.total)
        groups = defaultdict(list)
        for place, group in enumerate(zip(rows["shop"], days, strict=True)):
            groups[group].append(place)
        for (shop, day), places in groups.items():
            at = np.array(places)
            self._add(shop, day, table.take(at) if len(groups) > 1 else table, summary[at])
        self.total += len(days)
        rows.clear()

    def _add(
        self, shop: str | None, day: str, piece: Entry | pa.Table, summary: NDArray[np.void]
    ) -> None:
        self.without_shop += len(summary) * (shop is None)
        self.has_dates |= bool(day)
        self.lacks_dates |= not day
        is_table = not isinstance(piece, Entry)
        row = (shop, day, self.total, len(summary), is_table, summary.tobytes())
        self._database.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?)", row)
        # Pickle is safe here: the database is private to this process, and ends with it.
        content = to_bytes(piece) if is_table else pickle.dumps(piece)
        self._database.execute("INSERT INTO contents VALUES (?)", (content,))

    def _day_of(self, time: datetime | None) -> str:
        return f"{self._calendar.day_of(time):%Y%m%d}" if time else ""

    def overlap_with(self, known: Iterable[pa.RecordBatch]) -> float:
        """Compare the offers that have no shop with these aliases' names and SKUs.

        Return the share of the smaller set's names that the other has too, with no other SKU.
        """
        names, skus = _hashed(self._names_and_skus(None))
        its_names, its_skus = _hashed((values_of(b["name"]), values_of(b["sku"])) for b in known)
        is_shared = are_among(names + 2 * skus, distinct(its_names + 2 * its_skus))
        is_shared |= are_among(names, distinct(its_names[its_skus == 0]))
        is_shared[skus == 0] = are_among(names[skus == 0], distinct(its_names))
        shared, *sizes = (len(distinct(each)) for each in (names[is_shared], names, its_names))
        return shared / max(min(sizes), 1)

    def names_of(self, shop: str) -> set[str]:
        """Return the normalised names of a shop's offers."""
        return {name for names, _ in self._names_and_skus(shop) for name in names}

    def _names_and_skus(self, shop: str | None) -> Iterator[tuple[list[str], list[str | None]]]:
        for _, piece in ShopRows(self._database, shop).pieces():
            if not isinstance(piece, Entry):
                yield values_of(piece["alias_name"]), values_of(piece["sku"])
            elif piece.offers:
                yield [alias_name(piece.offers[0].name)], [piece.offers[0].sku]

    def is_only_row_at(self, url: str) -> bool:
        """Return whether just one row has this link."""
        wanted = hashes_of([url])[0]
        first, end = np.searchsorted(self._sorted_urls, [wanted, wanted + 1])
        return bool(end - first == 1)

    @cached_property
    def _sorted_urls(self) -> NDArray[np.int64]:
        query = "SELECT content FROM pieces JOIN contents ON pieces.rowid = contents.rowid"
        tables = (from_bytes(each) for (each,) in self._database.execute(f"{query} WHERE is_table"))
        return np.sort(np.concatenate([[0], *(hashes_of(values_of(t["url"])) for t in tables)]))

    def give_shop(self, shop: str) -> None:
        """Give the entries that have no shop this one."""
        with scratch_errors():
            self._database.execute("UPDATE pieces SET shop = ? WHERE shop IS NULL", (shop,))

    def shops(self) -> Iterator[tuple[str, ShopRows]]:
        """Yield each shop with its rows, since a journal takes one shop, a day at a time."""
        return ((shop, ShopRows(self._database, shop)) for shop in self.shop_names())

    def shop_names(self) -> list[str]:
        query = "SELECT DISTINCT shop FROM pieces ORDER BY shop"
        return [shop for (shop,) in self._database.execute(query)]

    def by_shop(self) -> Iterator[tuple[str, Iterator[StagedRow]]]:
        return ((shop, iter(rows)) for shop, rows in self.shops())


def _hashed(
    parts: Iterable[tuple[list[str], list[str | None]]],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    hashes = [np.stack([hashes_of(names), hashes_of(skus)]) for names, skus in parts]
    names, skus = np.concatenate([np.zeros((2, 0), np.int64), *hashes], axis=1)
    return names, skus


@contextmanager
def staging(entries: Iterable[Entry], calendar: Calendar) -> Iterator[Staged]:
    with closing(connect(None)) as database:
        staged = Staged(database, calendar)
        staged.fill(entries)
        yield staged
