"""Reads tables with a row of headings (CSV, TSV and workbooks), as people save them."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, count, islice
from typing import Any

from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.opening import MAX_LINE, Source, lines_of
from shopsift.importers.tables.columns import PRICES
from shopsift.importers.tables.heading_rows import find_headings, texts_of
from shopsift.importers.tables.layout import Placed, sampled
from shopsift.importers.tables.sheet_table import Sheet, SheetTable
from shopsift.importers.tables.spool import spooling
from shopsift.importers.tables.workbooks import worksheets

# Titles and notes may stand above the headings.
_TOP_ROWS = 30
# The comma is last among equals, since it is a decimal mark too.
_SEPARATORS = "\t;|,"
_MOST_LINES_IN_A_ROW, _LINES_IN_A_BLOCK = 2000, 64

# Such a function takes a table's first rows, and returns the score and the index of the row that is
# most like headings. The highest score also decides a CSV file's separator.
HeadingFinder = Callable[[Sequence[Sequence[Any]]], tuple[tuple[int, int], int]]


def csv_entries(source: Source, read_options: ReadOptions) -> Iterator[Entry]:
    finder = partial(find_headings, read_options.columns)
    with (
        csv_table(source, read_options.encoding, finder) as (sheet, separator),
        spooling(source) as spool,
    ):
        table = SheetTable(sheet, read_options)
        yield from table.start()
        table.survey(spool)
        # Excel uses semicolons where the comma is the decimal mark.
        for entry in table.entries("," if separator == ";" else None):
            entry.may_be_cut = source.ends_in_mid_line
            yield entry


@contextmanager
def csv_table(
    source: Source, encoding: str | None, finder: HeadingFinder
) -> Iterator[tuple[Sheet, str]]:
    """Open a CSV file, and give its table and its separator."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    with source.text(encoding) as file:
        lines = lines_of(file)
        top = list(islice(lines, _TOP_ROWS))
        splits = {each: _top_rows(top, each) for each in _SEPARATORS}
        found = {each: finder([row for row, _ in rows]) for each, rows in splits.items()}
        separator = max(_SEPARATORS, key=lambda each: found[each][0])
        at = found[separator][1]
        headings, end = splits[separator][at] if top else ([], 0)
        rows = _csv_rows(chain(top[end:], lines), separator, end + 1, len(headings), source)
        title = _title(row for row, _ in splits[separator][:at])
        yield Sheet(headings, f"line {end}", rows, title, is_text=True), separator


def workbook_entries(source: Source, read_options: ReadOptions) -> Iterator[Entry]:
    """Yield the entries of every sheet that has the needed headings. Raise if none has."""
    refused: list[SheetTable] = []
    notes: list[str] = []

    def accepted(sheet: Sheet) -> Iterator[SheetTable]:
        each = SheetTable(sheet, read_options)
        try:
            each.table.check()
        except InputError as error:
            refused.append(each)
            if each.table.sample and each.table.layout.columns.keys() & set(PRICES):
                notes.append(f"{sheet.place.rpartition(', ')[0]} is skipped, as {error}")
        else:
            yield each

    hidden: list[str] = []
    finder = partial(find_headings, read_options.columns)
    sheets = workbook_tables(source, read_options.encoding, finder, hidden.append)
    tables = chain.from_iterable(map(accepted, sheets))
    if first := next(tables, None):
        yield from _entries_of_sheets(source, first, tables, refused)
    elif hidden:
        raise InputError(f"it has no table but in hidden sheets: unhide {', '.join(hidden)[:200]}")
    elif refused:
        # The nearest miss raises the error that is of most use.
        yield from max(refused, key=lambda each: len(each.table.layout.columns)).start()
    else:
        raise InputError("it has no table")
    notes += [f"sheet {name} is skipped, as it is hidden" for name in hidden]
    yield from (Entry(place="headings", note=note) for note in notes)


def _entries_of_sheets(
    source: Source, first: SheetTable, rest: Iterator[SheetTable], refused: Sequence[SheetTable]
) -> Iterator[Entry]:
    """Yield the tables' entries, once all are surveyed: the last sheet may have the terms."""

    def surveyed(table: SheetTable) -> SheetTable:
        table.survey(spool)
        return table

    yield from first.start()
    with spooling(source) as spool:
        found, tables = sampled(map(surveyed, chain([first], rest)), None)
        others = [note for each in (*found, *refused) for note in each.general_notes()]
        for table in tables:
            yield from () if table is first else table.start()
            yield from table.entries(others=others)


def workbook_tables(
    source: Source,
    encoding: str | None,
    finder: HeadingFinder,
    on_hidden: Callable[[str], None] = lambda _: None,
) -> Iterator[Sheet]:
    """Yield the table of each sheet that is neither empty nor hidden."""
    for name, rows, is_hidden, hidden_columns in worksheets(source, encoding):
        filled = (row for row in rows if row[1])
        if not (top := list(islice(filled, _TOP_ROWS))):
            continue
        if is_hidden and name:
            on_hidden(name)
            continue
        at = finder([row for _, row in top])[1]
        unit = "row" if name is None else f"sheet {name}, row"
        number, headings = top[at]
        rest = _padded(chain(top[at + 1 :], filled), unit, len(headings))
        title = _title(row for _, row in top[:at])
        yield Sheet(headings, f"{unit} {number}", rest, title, hidden_columns=hidden_columns)


def _padded(rows: Iterator[tuple[int, list[Any]]], unit: str, width: int) -> Iterator[Placed]:
    for number, row in rows:
        row += [None] * (width - len(row))
        yield f"{unit} {number}", row


def _title(rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(" ".join(filter(None, texts_of(row))) for row in rows)


def _top_rows(lines: Sequence[str], separator: str) -> list[tuple[list[str], int]]:
    """Return the first rows, each with the number of its last line. A heading may have several."""
    rows: list[tuple[list[str], int]] = []
    end = 0
    while end < len(lines):
        start, end = end, end + 1
        if lines[start].count('"') % 2:
            more = csv.reader(lines[start : start + 8], delimiter=separator, strict=True)
            with suppress(csv.Error):
                cells, end = next(more), start + more.line_num
                rows.append(([cells[0].lstrip("\ufeff"), *cells[1:]], end))
                continue
        rows.append((_split(lines[start], separator), end))
    return rows


def _split(line: str, separator: str) -> list[str]:
    line = line.lstrip("\ufeff").rstrip("\r\n")[:100_000]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _csv_rows(
    lines: Iterator[str], separator: str, number: int, width: int, source: Source
) -> Iterator[Placed]:
    """Yield the rows of `lines`, the first of which has the line number `number`.

    A quote that is never closed would swallow the rows after it, so those are read again.
    """
    row_lines = _RowLines(lines)
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True, strict=True)
    rows = reader(row_lines)
    while True:
        while block := row_lines.rows_of_one_line(reader):
            yield from zip(map("line {}".format, count(number)), block, strict=False)
            number += len(block)
        row_lines.taken.clear()
        cells: list[str] | str
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error:
            first, cells = row_lines.taken[0], _split(row_lines.taken[0], separator)
            # A stray quote, as in `"Alma" milk`, is forgiven where the row has its usual width.
            if len(cells) != width or len(row_lines.taken) > 1 or first.count('"') % 2:
                cells = "a quote is not closed"
            row_lines.unread_lines()
        if len(row_lines.taken) > 1 and all(
            line.count(separator) == width - 1 > 0 for line in row_lines.taken
        ):
            # One inch mark has opened a quote and a later one has closed it.
            cells = "a quote is not closed"
            row_lines.unread_lines()
        source.ends_in_mid_line = not row_lines.taken[-1].endswith(("\n", "\r"))
        if source.is_damaged and source.ends_in_mid_line:
            cells = "it is cut off"
        yield f"line {number}", cells
        number += len(row_lines.taken)


class _RowLines(Iterator[str]):
    """The lines for `csv.reader`. Those of the current row are kept in `taken`."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.taken: list[str] = []
        self._lines = lines
        self._waiting: deque[str] = deque()
        self._failure: InputError | None = None

    def rows_of_one_line(self, reader: Callable[[Iterable[str]], Iterator[Any]]) -> list[list[str]]:
        """Take a block of lines if each is a whole row. If not, they are left to be read singly."""
        if self._waiting or self._failure:
            return []
        try:
            self._waiting.extend(islice(self._lines, _LINES_IN_A_BLOCK))
            rows = list(reader(self._waiting))
        except InputError as error:
            self._failure = error
            return []
        except csv.Error:
            return []
        if not rows or len(rows) < len(self._waiting) or self._waiting[-1][-1] not in "\r\n":
            return []
        self._waiting.clear()
        return rows

    def __next__(self) -> str:
        if len(self.taken) >= _MOST_LINES_IN_A_ROW:
            raise StopIteration
        if self._failure and not self._waiting:
            raise self._failure
        self.taken.append(self._waiting.popleft() if self._waiting else next(self._lines))
        return self.taken[-1]

    def unread_lines(self) -> None:
        """Put back all but the row's first line, to be read again."""
        self._waiting.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
