"""Chosen columns of any table, as text that is the same however the table was saved."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import time
from decimal import Decimal
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

from shopsift.errors import InputError
from shopsift.importers import columns, feeds, sheets, values
from shopsift.importers.formats import page_reader, table_format
from shopsift.importers.opening import Source

_SAMPLE_ROWS = 1000
_HAS_YEAR = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d.{0,16}|.{4,16}\b(?:1[89]|20)\d\d(?: [\d:]{4,8})?")
_DECIMAL = re.compile(r"-?\d+[.,]\d+(?:[eE][+-]0?\d)?")
_GROUPED = re.compile(
    r"-?\d{1,3}(?:( )\d{3}(?: \d{3})*|([.,])\d{3}(?:\2\d{3})*(?!\2)(?=[.,]))(?:[.,]\d+)?"
)
_WHOLE = re.compile(r"^(\d+)\.0$")
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+[1-9]\d")


class Cells(NamedTuple):
    place: str
    # None where the row has no such column. Or what is wrong with the row.
    values: list[Any] | str


def read_cells(
    source: Source, headings: Sequence[str], id_heading: str | None, encoding: str | None
) -> Iterator[Cells]:
    """Each row's id, which is None in a table without them, and then its cells.

    Without `id_heading`, ids are in the column `id`, if there is one. Empty rows are left out.
    """
    wanted = _Wanted(tuple(headings), id_heading)
    rows = (
        row
        for row in _rows(source, wanted, encoding)
        if isinstance(row.values, str) or any(map(values.read_text, row.values))
    )
    sample = list(islice(rows, _SAMPLE_ROWS))
    cells = (cell for row in sample if not isinstance(row.values, str) for cell in row.values)
    day_first = values.days_come_first(cells)
    for place, row in chain(sample, rows):
        if not isinstance(row, str):
            name = None if row[0] is None else _WHOLE.sub(r"\1", values.read_text(row[0]) or "")
            row = [name, *(_text(cell, day_first) for cell in row[1:])]
        yield Cells(place, row)


class _Wanted(NamedTuple):
    headings: tuple[str, ...]
    id_heading: str | None

    def missing(self, found: Sequence[Any]) -> list[str]:
        needed = [*self.headings, *filter(None, [self.id_heading])]
        return [each for each in needed if _place(each, tuple(found)) is None]

    def check(self, found: Sequence[Any]) -> None:
        if missing := self.missing(found):
            shown = ", ".join(str(each)[:30] for each in found[:15] if each not in (None, ""))
            raise InputError(f"it has no column {missing[0]}; its headings are {shown}")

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


def _rows(source: Source, wanted: _Wanted, encoding: str | None) -> Iterator[Cells]:
    kind = "pages" if page_reader(source) else table_format(source)
    finder = partial(_find_headings, wanted)
    if kind in feeds.OBJECT_READERS:
        yield from _object_rows(feeds.OBJECT_READERS[kind](source, encoding), wanted)
    elif kind == "csv":
        with sheets.csv_table(source, encoding, finder) as (found, rows, _):
            wanted.check(found)
            yield from _sheet_rows(tuple(found), rows, "line", wanted)
    elif kind == "xlsx":
        # Every sheet that has the columns, or else the nearest miss.
        nearest: list[Sequence[Any]] = []
        for found, rows, unit in sheets.xlsx_tables(source, finder):
            nearest.append(found)
            if not wanted.missing(found):
                yield from _sheet_rows(tuple(found), rows, unit, wanted)
        wanted.check(min(nearest, key=lambda found: len(wanted.missing(found)), default=()))
    else:
        raise InputError("it holds pages, not a table: `import` it, and `export offers`")


def _find_headings(wanted: _Wanted, rows: Sequence[Sequence[Any]]) -> tuple[tuple[int, int], int]:
    """The first row with the most of the columns. Width tells a title from headings."""
    likeness = [
        (-len(wanted.missing(row)), min(sum(cell not in (None, "") for cell in row), 2))
        for row in rows
    ]
    best = max(likeness, default=(0, 0))
    return best, likeness.index(best) if rows else 0


def _sheet_rows(
    found: tuple[Any, ...], rows: Iterator[sheets.Numbered], unit: str, wanted: _Wanted
) -> Iterator[Cells]:
    headings = wanted.cells(found, found)
    for number, row in rows:
        problem = row if isinstance(row, str) else unit == "line" and sheets.overflow(row, found)
        if problem:
            yield Cells(f"{unit} {number}", problem)
        elif (cells := wanted.cells(found, row)) != headings and not _is_sum(row):
            yield Cells(f"{unit} {number}", cells)


def _is_sum(row: Sequence[Any]) -> bool:
    return sheets.NO_ENTRY.fullmatch(str(next(filter(None, row), "")).strip()) is not None


def _object_rows(objects: Iterator[feeds.Placed], wanted: _Wanted) -> Iterator[Cells]:
    """Rows may each have other keys, so a column is missed only if none of the first has it."""
    rows = feeds.flat_rows(objects)
    sample = list(islice(rows, _SAMPLE_ROWS))
    keys = tuple({key: None for _, row in sample if isinstance(row, Mapping) for key in row})
    wanted.check(keys)
    has_ids = wanted.cells(keys, keys)[0] is not None
    for place, row in chain(sample, rows):
        if isinstance(row, str):
            yield Cells(place, row)
        else:
            name, *cells = wanted.cells(tuple(row), list(row.values()))
            yield Cells(place, [("" if name is None else name) if has_ids else None, *cells])


def _text(cell: Any, day_first: bool | None) -> str:
    text = unicodedata.normalize("NFKC", values.read_text(cell) or "")
    if _ROUNDED.fullmatch(text):
        text = values.read_number_code(text, "the number") or ""
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    if _DECIMAL.fullmatch(text):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"
    if not _HAS_YEAR.fullmatch(text):
        return text
    try:
        values.read_time(text, day_first=True)
    except InputError:
        return text  # It is no date, or a mistyped one.
    moment = values.read_time(text, day_first=day_first)
    day = f"{moment.year:04}{moment:%m%d}"
    return day if moment.time() == time() else f"{day} {moment:%H%M%S}"
