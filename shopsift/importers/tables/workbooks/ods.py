"""Streams the sheets of an OpenDocument workbook."""

from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import groupby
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

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
# A filled row that is repeated more often is one offer all the same.
_MOST_REPEATS = 100


def ods_sheets(
    archive: ZipFile, on_progress: Callable[[], None]
) -> Iterator[tuple[str | None, Iterator[SheetRow]]]:
    with archive.open("content.xml") as file:
        for name, rows in groupby(_rows(file, on_progress), key=lambda each: each[0]):
            yield name, (row for _, row in rows)


def _rows(file: IO[bytes], on_progress: Callable[[], None]) -> Iterator[tuple[str, SheetRow]]:
    sheet, number = "", 1
    for element in elements(file, f"{_TABLE}table-row"):
        name = next(element.iterancestors(f"{_TABLE}table")).get(f"{_TABLE}name", "")
        sheet, number = name, number if name == sheet else 1
        repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
        if row := _cells(element):
            for offset in range(min(repeats, _MOST_REPEATS)):
                yield sheet, (number + offset, list(row))
        number += repeats
        on_progress()


def _cells(element: Any) -> list[Any]:
    row: list[Any] = []
    position = 0
    for cell in element:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        end = min(position + repeats, MOST_COLUMNS)
        if (value := _value_of(cell)) is not None:
            row += [None] * (position - len(row)) + [value] * (end - position)
        position = end
    return row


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
