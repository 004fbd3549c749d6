"""Streams the sheets of an OpenDocument workbook."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import IO, Any
from zipfile import ZipFile

from shopsift.importers.tables.heading_words import currency_in
from shopsift.importers.tables.values import Amount
from shopsift.importers.tables.workbooks.markup import elements
from shopsift.importers.tables.workbooks.number_formats import (
    MOST_COLUMNS,
    SheetRow,
    percentage,
    plain_number,
)
from shopsift.importers.tables.workbooks.worksheet import MergedCells, Worksheet, grouped

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_PROPERTIES, _COLUMN, _ROW = (
    f"{_STYLE}table-properties",
    f"{_TABLE}table-column",
    f"{_TABLE}table-row",
)
# A filled row that is repeated more often is one offer all the same.
_MOST_REPEATS = 100


def ods_sheets(archive: ZipFile, on_progress: Callable[[], None]) -> Iterator[Worksheet]:
    with archive.open("content.xml") as file:
        yield from grouped(_rows(file, on_progress))


def _rows(file: IO[bytes], on_progress: Callable[[], None]) -> Iterator[tuple[Worksheet, SheetRow]]:
    hidden_styles, table = set[str](), None
    for element in elements(file, _PROPERTIES, _COLUMN, _ROW):
        if element.tag == _PROPERTIES:
            if element.get(f"{_TABLE}display") == "false":
                hidden_styles.add(element.getparent().get(f"{_STYLE}name"))
            continue
        if (parent := next(element.iterancestors(f"{_TABLE}table"))) is not table:
            table, number, width, hidden, merged = parent, 1, 0, set[int](), MergedCells()
            is_hidden = table.get(f"{_TABLE}style-name") in hidden_styles
            sheet = Worksheet(table.get(f"{_TABLE}name", ""), (), is_hidden, hidden)
        if element.tag == _COLUMN:
            start, width = width, width + int(element.get(f"{_TABLE}number-columns-repeated", 1))
            if element.get(f"{_TABLE}visibility") == "collapse":
                hidden.update(range(start, min(width, MOST_COLUMNS)))
            continue
        repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
        row, last_rows = _cells(element, number)
        for offset in range(min(repeats, _MOST_REPEATS)) if row else ():
            yield sheet, merged.mark(number + offset, list(row), last_rows)
        number += repeats
        on_progress()


def _cells(element: Any, number: int) -> tuple[list[Any], dict[int, int]]:
    """Return a row's cells, and the last rows of those that are merged downwards."""
    row: list[Any] = []
    position, last_rows = 0, {}
    for cell in element:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        end = min(position + repeats, MOST_COLUMNS)
        if (value := _value_of(cell)) is not None:
            row += [None] * (position - len(row)) + [value] * (end - position)
            if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                last_rows[position] = number + span - 1
        position = end
    return row, last_rows


def _value_of(cell: Any) -> Any:
    kind = cell.get(f"{_OFFICE}value-type")
    if kind == "date":
        return datetime.fromisoformat(cell.get(f"{_OFFICE}date-value"))
    if kind == "boolean":
        return cell.get(f"{_OFFICE}boolean-value") == "true"
    # The text is the cell as it is shown, so it has what the number format adds.
    shown = "\n".join(map(_text_of, cell.iterchildren(f"{_TEXT}p")))
    if kind not in ("float", "currency", "percentage") or shown.startswith("#"):
        return shown or cell.get(f"{_OFFICE}string-value") or None
    number = float(cell.get(f"{_OFFICE}value"))
    if kind == "percentage":
        return percentage(number)
    if shown.isdecimal():
        is_padded = shown.startswith("0") and len(shown) > 1
        return shown if is_padded else plain_number(number)
    sign = cell.get(f"{_OFFICE}currency") or currency_in(shown)
    return Amount(number, sign) if sign else plain_number(number)


def _text_of(paragraph: Any) -> str:
    for space in paragraph.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = " "
    return "".join(paragraph.itertext())
