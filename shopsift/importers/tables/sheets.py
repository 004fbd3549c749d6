"""Tables with a row of headings: CSV, TSV and xlsx, as people save them."""

import csv
import re
import warnings
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

from shopsift.errors import InputError, first_line
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.opening import ALWAYS_ALLOWED, MAX_GROWTH, MAX_LINE, Source, lines_of
from shopsift.importers.tables import columns
from shopsift.importers.tables.rows import Row, cells_of, row_entries
from shopsift.records import MEGABYTE

# Titles and notes may stand above the headings.
_TOP_ROWS = 30
_SEPARATORS = ",;\t|"
_MOST_LINES_IN_A_ROW = 2000
# A report's sum, and the fence of a table that was copied from a chat.
NO_ENTRY = re.compile(r"(?:grand )?totals?:?|sum:?|kokku:?|итого:?|всего:?|```", re.IGNORECASE)

# A row's number, and its cells or what is wrong with it.
Numbered = tuple[int, Sequence[Any] | str]
# From a table's first rows: how like headings the likest is, and its position.
HeadingFinder = Callable[[Sequence[Sequence[Any]]], tuple[tuple[int, int], int]]


def csv_entries(source: Source, read_options: ReadOptions) -> Iterator[Entry]:
    with csv_table(source, read_options.encoding, partial(_headings, read_options)) as (
        headings,
        rows,
        separator,
    ):
        # Excel uses semicolons where the comma is the decimal mark.
        mark = "," if separator == ";" else None
        yield from _entries(headings, rows, "line", read_options, mark)


@contextmanager
def csv_table(
    source: Source, encoding: str | None, find_headings: HeadingFinder
) -> Iterator[tuple[Sequence[Any], Iterator[Numbered], str]]:
    """Its headings, the rows under them, and its separator."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    with source.text(encoding) as file:
        lines = lines_of(file)
        top = list(islice(lines, _TOP_ROWS))
        readings = {each: [_split(line, each) for line in top] for each in _SEPARATORS}
        separator = max(_SEPARATORS, key=lambda each: find_headings(readings[each])[0])
        at = find_headings(readings[separator])[1]
        headings = readings[separator][at] if top else []
        rest = chain(top[at + 1 :], lines)
        yield headings, _csv_rows(rest, separator, at + 2, len(headings), source), separator


def xlsx_entries(source: Source, read_options: ReadOptions) -> Iterator[Entry]:
    """Every sheet that has headings."""
    refusals, found = [], False
    for headings, rows, unit in xlsx_tables(source, partial(_headings, read_options)):
        try:
            columns.check(
                list(headings),
                columns.recognise(headings, read_options.columns),
                read_options.columns,
            )
        except InputError as error:
            refusals.append(error)
            continue
        found = True
        yield from _entries(headings, rows, unit, read_options, None)
    if not found:
        raise refusals[0] if refusals else InputError("it has no sheet")


def xlsx_tables(
    source: Source, find_headings: HeadingFinder
) -> Iterator[tuple[Sequence[Any], Iterator[Numbered], str]]:
    """Each sheet's headings, the rows under them, and what to call a row in a message."""
    import openpyxl

    def rows_of(sheet: Any) -> Iterator[Numbered]:
        with _workbook_errors():
            sheet.reset_dimensions()  # Some programs write a wrong size, which hides rows.
            for row in enumerate(sheet.iter_rows(values_only=True), start=1):
                source.position = file.tell()
                yield row

    with _workbook_errors(), source.path.open("rb") as file:
        _check_size(source)
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            rows = rows_of(sheet)
            top = list(islice(rows, _TOP_ROWS))
            at = find_headings([row for _, row in top])[1]
            unit = "row" if len(sheets) == 1 else f"sheet {sheet.title}, row"
            yield list(top[at][1]) if top else [], chain(top[at + 1 :], rows), unit


@contextmanager
def _workbook_errors() -> Iterator[None]:
    try:
        warnings.filterwarnings("ignore", module="openpyxl")
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl and zipfile meet damage with errors of a dozen kinds.
        raise InputError(f"it is no whole xlsx workbook: {first_line(error)}") from error


def _check_size(source: Source) -> None:
    with zipfile.ZipFile(source.path) as archive:
        parts = archive.infolist()
    if sum(p.file_size for p in parts) > max(
        source.path.stat().st_size * MAX_GROWTH, ALWAYS_ALLOWED
    ):
        raise InputError(f"it unpacks to more than {MAX_GROWTH} times its size")
    # Sheets are streamed, but a workbook's other parts are read whole.
    if any(p.file_size > ALWAYS_ALLOWED and "worksheets/" not in p.filename for p in parts):
        raise InputError(f"it has over {ALWAYS_ALLOWED // MEGABYTE} MB of text: save it as CSV")


def _headings(
    read_options: ReadOptions, rows: Sequence[Sequence[Any]]
) -> tuple[tuple[int, int], int]:
    """The row that is most like headings: how like, and its position."""
    likeness = [
        (
            len(columns.recognise(row, read_options.columns)),
            sum(each not in (None, "") for each in row),
        )
        for row in rows
    ]
    named = (n for n, row in enumerate(rows) if _is_headings(row, read_options))
    # Width decides only where nothing is recognised.
    likest = max(
        range(len(rows)),
        key=lambda n: (likeness[n][0], not likeness[n][0] and likeness[n][1]),
        default=0,
    )
    best = next(named, likest)
    return (likeness[best] if rows else (0, 0)), best


def _is_headings(row: Sequence[Any], read_options: ReadOptions) -> bool:
    """A name's heading and another's, and no number."""
    texts = [each for each in row if each not in (None, "")]
    if not all(isinstance(each, str) and re.search(r"[^\W\d]|#|№", each) for each in texts):
        return False
    found = columns.recognise(row, read_options.columns)
    return len(found) > 1 and found.keys() >= {"name", *read_options.columns}


def _entries(
    headings: Sequence[Any],
    rows: Iterator[Numbered],
    unit: str,
    read_options: ReadOptions,
    mark: str | None,
) -> Iterator[Entry]:
    columns.check(
        list(headings), columns.recognise(headings, read_options.columns), read_options.columns
    )
    return row_entries(_rows(headings, rows, unit, read_options), read_options, mark)


def _rows(
    headings: Sequence[Any], rows: Iterator[Numbered], unit: str, read_options: ReadOptions
) -> Iterator[Row]:
    found = columns.recognise(headings, read_options.columns)
    for number, row in rows:
        place = f"{unit} {number}"
        if isinstance(row, str):
            yield Row(place, row)
            continue
        filled = [text for cell in row if cell is not None and (text := str(cell).strip())]
        cells = cells_of(row, headings, found)
        name = str(cells["name"] or "").strip()
        problem = unit == "line" and overflow(row, headings)
        if problem and not _is_headings(row, read_options):
            yield Row(place, problem)
        elif any(
            columns.is_name_heading(each, read_options.columns) for each in filled[:4]
        ) and _is_headings(row, read_options):
            # Tables that were pasted together each bring their own.
            headings, found = row, columns.recognise(row, read_options.columns)
        elif len(filled) == 1 < len(found) - 1 and (name.isupper() or name.endswith(":")):
            yield Row(place, "it looks like a section's title")
        elif filled and not NO_ENTRY.fullmatch(name or filled[0]):
            yield Row(place, cells)


def overflow(row: Sequence[str], headings: Sequence[Any]) -> str | None:
    if any(each.strip() for each in row[len(headings) :]):
        return f"it has {len(row)} cells, not {len(headings)}: is a separator left unquoted?"
    return None


def _split(line: str, separator: str) -> list[str]:
    line = line.lstrip("\ufeff").rstrip("\r\n")[:100_000]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _csv_rows(
    lines: Iterator[str], separator: str, number: int, width: int, source: Source
) -> Iterator[Numbered]:
    """A quote that is never closed would swallow the rows after it, so those are read again."""
    feed = _Feed(lines)
    rows = csv.reader(feed, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        feed.taken.clear()
        cells: list[str] | str
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error:
            first, cells = feed.taken[0], _split(feed.taken[0], separator)
            # A stray quote, as in `"Alma" milk`, is forgiven where the row has its usual width.
            if len(cells) != width or len(feed.taken) > 1 or first.count('"') % 2:
                cells = "a quote is not closed"
            feed.give_back()
        if len(feed.taken) > 1 and all(
            line.count(separator) == width - 1 > 0 for line in feed.taken
        ):
            # One inch mark has opened a quote and a later one has closed it.
            cells = "a quote is not closed"
            feed.give_back()
        if source.is_damaged and not feed.taken[-1].endswith(("\n", "\r")):
            cells = "it is cut off"
        yield number, cells
        number += len(feed.taken)


class _Feed(Iterator[str]):
    """Lines for one row at a time, which remembers those that the row has taken."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.taken: list[str] = []
        self._lines = lines
        self._waiting: deque[str] = deque()

    def __next__(self) -> str:
        if len(self.taken) >= _MOST_LINES_IN_A_ROW:
            raise StopIteration
        self.taken.append(self._waiting.popleft() if self._waiting else next(self._lines))
        return self.taken[-1]

    def give_back(self) -> None:
        """All but the row's first line."""
        self._waiting.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
