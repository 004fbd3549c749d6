"""Writes a workbook that is ready to use: with frozen headings, filters, links and marked cells."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from enum import Enum, auto
from functools import cache, partial
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from shopsift.exports.spreadsheets import SHEET_ROWS, open_workbook, write_text
from shopsift.text import is_web_url

# Excel allows no more links in a sheet, or characters in a link, than these.
_SHEET_LINKS, _LINK_CHARACTERS = 65_530, 2079
_HEADING = {"bold": True, "text_wrap": True, "valign": "top", "bg_color": "#EEF1F5", "bottom": 1}
_LINK = {"font_color": "#1D5FD0", "underline": 1}
_NUMBER_FORMATS: dict[type, str] = {
    Decimal: "#,##0.00####",
    float: "+0.0;-0.0;0.0",
    date: "yyyy-mm-dd",
    # A barcode must stay text even after someone edits its cell.
    str: "@",
}


class Style(Enum):
    MARKED = auto()
    WARNING = auto()
    FAINT = auto()
    # The value is a share from 0 to 1.
    SHARE = auto()


_STYLES: dict[Style | None, dict[str, object]] = {
    None: {},
    Style.MARKED: {"bg_color": "#C6EFCE", "bold": True},
    Style.WARNING: {"font_color": "#B3261E", "bold": True},
    Style.FAINT: {"font_color": "#7A8491", "italic": True, "underline": 0, "shrink": True},
    Style.SHARE: {"num_format": "0%"},
}


class Cell(NamedTuple):
    value: object
    url: str | None = None
    style: Style | None = None


class Column(NamedTuple):
    heading: str
    width: int = 14


class Sheet(NamedTuple):
    name: str
    columns: Sequence[Column]
    # A row has a `Cell`, or else a bare value, for each column.
    rows: Iterable[Iterable[object]]


def write_workbook(sheets: Iterable[Sheet], file: BinaryIO) -> None:
    """Write the sheets. Text is never taken for a formula, and only web addresses are linked."""
    with open_workbook(file) as book:
        format_of = cache(partial(_new_format, book))
        heading = book.add_format(_HEADING)
        for each in sheets:
            sheet = book.add_worksheet(each.name)
            sheet.freeze_panes(1, 1)
            sheet.set_row(0, 32)
            for place, column in enumerate(each.columns):
                sheet.set_column(place, place, column.width)
                write_text(sheet, (0, place), column.heading, heading)
            lines = _write_rows(sheet, each.rows, format_of)
            sheet.autofilter(0, 0, lines, len(each.columns) - 1)


def _write_rows(sheet: Any, rows: Iterable[Iterable[object]], format_of: Any) -> int:
    line = links = 0
    for line, row in enumerate(islice(rows, SHEET_ROWS - 1), start=1):
        for place, cell in enumerate(row):
            value, url, style = cell if isinstance(cell, Cell) else (cell, None, None)
            if value is None or value == "":
                continue
            is_linked = links < _SHEET_LINKS and _can_be_linked(url)
            cell_format = format_of(type(value), style, is_linked)
            if is_linked:
                # The value that follows replaces the link's text, and keeps the link.
                sheet.write_url(line, place, url, cell_format, " ")
                links += 1
            if isinstance(value, str):
                write_text(sheet, (line, place), value, cell_format)
            elif isinstance(value, date):
                sheet.write_datetime(line, place, value, cell_format)
            else:
                sheet.write_number(line, place, value, cell_format)
    return line


def _can_be_linked(url: str | None) -> bool:
    # XlsxWriter escapes a character as three, before it checks the length.
    return url is not None and is_web_url(url) and 3 * len(url) <= _LINK_CHARACTERS


def _new_format(book: Any, kind: type, style: Style | None, is_linked: bool) -> Any:
    number_format = {"num_format": _NUMBER_FORMATS.get(kind, "General")}
    return book.add_format(number_format | (_LINK if is_linked else {}) | _STYLES[style])
