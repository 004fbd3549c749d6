"""Reads the columns that a user names from a table of any format, for `link encode`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

from shopsift.errors import InputError
from shopsift.importers.formats import page_reader, table_format
from shopsift.importers.opening import Source
from shopsift.importers.tables import columns, feeds, sheets, times, values
from shopsift.importers.tables.cell_text import cell_text, id_text
from shopsift.importers.tables.heading_words import plain
from shopsift.importers.tables.sheet_rows import is_sum, overflow
from shopsift.importers.tables.sheet_table import Sheet

_SAMPLE_ROWS = 1000


class Cells(NamedTuple):
    """One row, and its place in the file for messages."""

    place: str
    # These are the values, with None for a column that the row lacks, or a message about a bad row.
    values: list[Any] | str


def read_cells(source: Source, wanted: "Wanted", encoding: str | None) -> Iterator[Cells]:
    """Yield each row that is not empty: its id, and then its wanted cells as normalised text.

    The id is None in a table that has no ids.
    """
    rows = read_rows(source, wanted, encoding)
    sample = list(islice(rows, _SAMPLE_ROWS))
    cells = (cell for row in sample if not isinstance(row.values, str) for cell in row.values)
    day_first = times.days_come_first(cells)
    for place, row in chain(sample, rows):
        if not isinstance(row, str):
            try:
                name = None if row[0] is None else id_text(row[0])
                row = [name, *(cell_text(cell, day_first) for cell in row[1:])]
            except InputError as error:
                raise InputError(f"{place}: {error}") from error
        yield Cells(place, row)


class Wanted(NamedTuple):
    """The columns to read, by their headings."""

    headings: tuple[str, ...]
    # Without this heading, ids are in the column `id`, if there is one.
    id_heading: str | None
    # This is called with a message about each assumption made and each sheet skipped.
    tell: Callable[[str], None]

    def missing(self, found: Sequence[Any]) -> list[str]:
        """Return the wanted headings that are not among those `found`."""
        needed = [*self.headings, *filter(None, [self.id_heading])]
        return [each for each in needed if _column_index(each, tuple(found)) is None]

    def check(self, found: Sequence[Any]) -> None:
        """Raise `InputError` if a wanted column is missing or is there twice."""
        if missing := self.missing(found):
            shown = ", ".join(f'"{str(it)[:30]}"' for it in found[:15] if it not in (None, ""))
            raise InputError(f"it has no column {missing[0]}; its headings are {shown}")
        names = [plain(each) for each in found]
        for heading in self.headings:
            if names.count(plain(heading)) > 1:
                raise InputError(f"it has several columns {heading}: rename all but one")
            if plain(heading) not in names:
                taken = found[_column_index(heading, tuple(found)) or 0]
                self.tell(f"{heading} is taken from the column {taken}")

    def cells(self, found: tuple[Any, ...], row: Sequence[Any]) -> list[Any]:
        """Return a row's id and wanted cells. `found` are the table's headings."""
        places = (_column_index(each, found) for each in (self.id_heading or "id", *self.headings))
        filled = [*("" if cell is None else cell for cell in row), *[""] * len(found)]
        return [None if at is None else filled[at] for at in places]


@lru_cache(1024)
def _column_index(heading: str, found: tuple[Any, ...]) -> int | None:
    """Return the index of a heading's column, or None if there is none.

    A heading that names a field of an offer also finds the column that `import` would take for it.
    """
    names = [plain(each) if each is not None else "" for each in found]
    if (name := plain(heading)) and name in names:
        return names.index(name)
    return next(iter(columns.recognise(found, {}).get(heading.casefold(), ())), None)


def read_rows(source: Source, wanted: Wanted, encoding: str | None) -> Iterator[Cells]:
    """Yield each row that is not empty: its id, and then its wanted cells as they are."""
    kind = "pages" if page_reader(source) else table_format(source)
    if kind in feeds.OBJECT_READERS:
        yield from _object_rows(feeds.OBJECT_READERS[kind](source, encoding), wanted)
    elif kind == "csv":
        finder = partial(_find_headings, wanted)
        with sheets.csv_table(source, encoding, finder) as (sheet, _):
            wanted.check(sheet.headings)
            yield from _sheet_rows(sheet, wanted)
    elif kind == "xlsx":
        yield from _workbook_rows(source, wanted, encoding)
    else:
        raise InputError("it holds pages, not a table: `import` it, and `export offers`")


def _workbook_rows(source: Source, wanted: Wanted, encoding: str | None) -> Iterator[Cells]:
    """Yield the rows of every sheet that has the columns. If none has, name the nearest miss."""
    misses, has_rows = [], False
    for table in sheets.workbook_tables(source, encoding, partial(_find_headings, wanted)):
        if wanted.missing(table.headings):
            misses.append((table.headings, table.place.rpartition(", ")[0]))
        else:
            wanted.check(table.headings)
            has_rows = True
            yield from _sheet_rows(table, wanted)
    if not has_rows:
        wanted.check(min((f for f, _ in misses), key=lambda f: len(wanted.missing(f)), default=()))
    for found, sheet in (miss for miss in misses if any(miss[0])):
        wanted.tell(f"{sheet} has no column {wanted.missing(found)[0]}; skipped")


def _find_headings(wanted: Wanted, rows: Sequence[Sequence[Any]]) -> tuple[tuple[int, int], int]:
    """Return the score and the index of the first row with the most wanted columns.

    Among equals, a row of several cells wins, since a row of one is a title.
    """
    scores = [
        (-len(wanted.missing(row)), min(sum(cell not in (None, "") for cell in row), 2))
        for row in rows
    ]
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if rows else 0


def _sheet_rows(sheet: Sheet, wanted: Wanted) -> Iterator[Cells]:
    found = tuple(sheet.headings)
    headings = wanted.cells(found, found)
    for place, row in sheet.rows:
        problem = row if isinstance(row, str) else sheet.is_text and overflow(row, found)
        # Cells are cleaned lazily, since a table may have many more columns than are wanted.
        filled = filter(None, map(values.read_text, row))
        if problem:
            yield Cells(place, problem)
        elif (first := next(filled, None)) and _is_sum(first, filled):
            yield Cells(place, "it looks like a sum")
        elif first and (cells := wanted.cells(found, row)) != headings:
            yield Cells(place, cells)


def _is_sum(first: str, others: Iterator[str]) -> bool:
    """Return whether a row is a sum. Total is a brand too, but then the row has other words."""
    return is_sum(first) and not any(map(str.isalpha, "".join(others)))


def _object_rows(objects: Iterator[feeds.Placed], wanted: Wanted) -> Iterator[Cells]:
    """Yield the rows of a feed, such as JSON.

    Rows may each have other keys, so a column is missing only if none of the first rows has it.
    """
    rows = feeds.flat_rows(objects)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        return
    keys = tuple({key: None for _, row in sample if isinstance(row, Mapping) for key in row})
    wanted.check(keys)
    has_ids = wanted.cells(keys, keys)[0] is not None
    for place, row in chain(sample, rows):
        if isinstance(row, str):
            yield Cells(place, row)
        elif any(map(values.read_text, row.values())):
            name, *cells = wanted.cells(tuple(row), list(row.values()))
            yield Cells(place, [("" if name is None else name) if has_ids else None, *cells])
