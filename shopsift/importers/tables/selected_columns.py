"""Chosen columns of any table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

from shopsift.errors import InputError
from shopsift.importers.formats import page_reader, table_format
from shopsift.importers.opening import Source
from shopsift.importers.tables import columns, feeds, sheets, values
from shopsift.importers.tables.cell_text import cell_text, id_text

_SAMPLE_ROWS = 1000


class Cells(NamedTuple):
    place: str
    # None where the row has no such column. Or what is wrong with the row.
    values: list[Any] | str


def read_cells(source: Source, wanted: "Wanted", encoding: str | None) -> Iterator[Cells]:
    """Each row's id, which is None in a table without them, and then its cells.

    Empty rows are left out.
    """
    rows = _rows(source, wanted, encoding)
    sample = list(islice(rows, _SAMPLE_ROWS))
    cells = (cell for row in sample if not isinstance(row.values, str) for cell in row.values)
    day_first = values.days_come_first(cells)
    for place, row in chain(sample, rows):
        if not isinstance(row, str):
            try:
                name = None if row[0] is None else id_text(row[0])
                row = [name, *(cell_text(cell, day_first) for cell in row[1:])]
            except InputError as error:
                raise InputError(f"{place}: {error}") from error
        yield Cells(place, row)


class Wanted(NamedTuple):
    headings: tuple[str, ...]
    # Without it, ids are in the column `id`, if there is one.
    id_heading: str | None
    # It is told what was taken for granted, or left out.
    tell: Callable[[str], None]

    def missing(self, found: Sequence[Any]) -> list[str]:
        needed = [*self.headings, *filter(None, [self.id_heading])]
        return [each for each in needed if _place(each, tuple(found)) is None]

    def check(self, found: Sequence[Any]) -> None:
        if missing := self.missing(found):
            shown = ", ".join(f'"{str(it)[:30]}"' for it in found[:15] if it not in (None, ""))
            raise InputError(f"it has no column {missing[0]}; its headings are {shown}")
        names = [columns.plain(each) for each in found]
        for heading in self.headings:
            if names.count(columns.plain(heading)) > 1:
                raise InputError(f"it has several columns {heading}: rename all but one")
            if columns.plain(heading) not in names:
                taken = found[_place(heading, tuple(found)) or 0]
                self.tell(f"{heading} is taken from the column {taken}")

    def cells(self, found: tuple[Any, ...], row: Sequence[Any]) -> list[Any]:
        places = (_place(each, found) for each in (self.id_heading or "id", *self.headings))
        filled = [*("" if cell is None else cell for cell in row), *[""] * len(found)]
        return [None if at is None else filled[at] for at in places]


@lru_cache(1024)
def _place(heading: str, found: tuple[Any, ...]) -> int | None:
    """The column of that heading or, for one of an offer's fields, the one that `import` takes."""
    names = [columns.plain(each) if each is not None else "" for each in found]
    if (name := columns.plain(heading)) and name in names:
        return names.index(name)
    return next(iter(columns.recognise(found, {}).get(heading.casefold(), ())), None)


def _rows(source: Source, wanted: Wanted, encoding: str | None) -> Iterator[Cells]:
    kind = "pages" if page_reader(source) else table_format(source)
    if kind in feeds.OBJECT_READERS:
        yield from _object_rows(feeds.OBJECT_READERS[kind](source, encoding), wanted)
    elif kind == "csv":
        finder = partial(_find_headings, wanted)
        with sheets.csv_table(source, encoding, finder) as (found, rows, _):
            wanted.check(found)
            yield from _sheet_rows(tuple(found), rows, "line", wanted)
    elif kind == "xlsx":
        yield from _workbook_rows(source, wanted)
    else:
        raise InputError("it holds pages, not a table: `import` it, and `export offers`")


def _workbook_rows(source: Source, wanted: Wanted) -> Iterator[Cells]:
    """Those of every sheet that has the columns. If none has, the nearest miss is named."""
    misses, has_rows = [], False
    for found, rows, unit in sheets.xlsx_tables(source, partial(_find_headings, wanted)):
        if wanted.missing(found):
            misses.append((found, unit.removesuffix(", row")))
        else:
            wanted.check(found)
            has_rows = True
            yield from _sheet_rows(tuple(found), rows, unit, wanted)
    if not has_rows:
        wanted.check(min((f for f, _ in misses), key=lambda f: len(wanted.missing(f)), default=()))
    for found, sheet in (miss for miss in misses if any(miss[0])):
        wanted.tell(f"{sheet} has no column {wanted.missing(found)[0]}; skipped")


def _find_headings(wanted: Wanted, rows: Sequence[Sequence[Any]]) -> tuple[tuple[int, int], int]:
    """The first row with the most of the columns. Width tells a title from headings."""
    likeness = [
        (-len(wanted.missing(row)), min(sum(cell not in (None, "") for cell in row), 2))
        for row in rows
    ]
    best = max(likeness, default=(0, 0))
    return best, likeness.index(best) if rows else 0


def _sheet_rows(
    found: tuple[Any, ...], rows: Iterator[sheets.Numbered], unit: str, wanted: Wanted
) -> Iterator[Cells]:
    headings = wanted.cells(found, found)
    for number, row in rows:
        place = f"{unit} {number}"
        problem = row if isinstance(row, str) else unit == "line" and sheets.overflow(row, found)
        # Cleaned only as far as it is looked at: a table may have many more columns than we want.
        filled = filter(None, map(values.read_text, row))
        if problem:
            yield Cells(place, problem)
        elif (first := next(filled, None)) and _is_sum(first, filled):
            yield Cells(place, "it looks like a sum")
        elif first and (cells := wanted.cells(found, row)) != headings:
            yield Cells(place, cells)


def _is_sum(first: str, others: Iterator[str]) -> bool:
    """Total is a brand too, but then the row has other words."""
    return bool(sheets.NO_ENTRY.fullmatch(first)) and not any(map(str.isalpha, "".join(others)))


def _object_rows(objects: Iterator[feeds.Placed], wanted: Wanted) -> Iterator[Cells]:
    """Rows may each have other keys, so a column is missed only if none of the first has it."""
    rows = feeds.flat_rows(objects)
    sample = list(islice(rows, _SAMPLE_ROWS))
    keys = tuple({key: None for _, row in sample if isinstance(row, Mapping) for key in row})
    wanted.check(keys)
    has_ids = wanted.cells(keys, keys)[0] is not None
    for place, row in chain(sample, rows):
        if isinstance(row, str):
            yield Cells(place, row)
        elif any(map(values.read_text, row.values())):
            name, *cells = wanted.cells(tuple(row), list(row.values()))
            yield Cells(place, [("" if name is None else name) if has_ids else None, *cells])
