"""Writes CSV and xlsx files that open correctly in Excel and are safe from formula injection."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from shopsift.exports.price_notes import price_notes
from shopsift.store.offer_states import State
from shopsift.text import as_text

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
# Excel allows no more rows in a sheet, or characters in a cell, than these.
SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_WIDTHS = {
    **dict.fromkeys(["url", "cheapest_url", "reason"], 40),
    **dict.fromkeys(["name", "other_name", "title"], 50),
    **dict.fromkeys(["offers", "possible_matches", "other_packs"], 60),
}


def write_csv(
    columns: list[str], rows: Iterable[dict[str, Any]], file: BinaryIO, separator: str
) -> None:
    """Write CSV. If `separator` is `;`, numbers get a decimal comma, as Estonian Excel expects."""

    def cell(value: Any) -> Any:
        if isinstance(value, Decimal | float):
            number = as_text(value) if isinstance(value, Decimal) else str(value)
            return number.replace(".", "," if separator == ";" else ".")
        if isinstance(value, datetime):
            return as_text(value)
        if not isinstance(value, str | list | dict):
            return value
        text = _cell_text(value)
        # In another locale Excel splits the line at another separator, and none of the pieces that
        # it makes may be a formula.
        for other in {",", ";", "\t"} - {separator}:
            text = text.replace(f"{other}=", f"{other}'=").replace(f'{other}"=', f"{other}\"'=")
        return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text

    # Without the byte order mark, Excel reads UTF-8 as the system's code page.
    stream = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer = csv.writer(stream, delimiter=separator)
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row.values()) for row in rows)
    stream.detach()


def write_xlsx(columns: list[str], rows: Iterable[dict[str, Any]], file: BinaryIO) -> None:
    """Write a workbook, with a new sheet whenever one is full.

    Strings are written as text cells, so that barcodes keep their leading zeros.
    """
    with open_workbook(file) as book:
        _fill(book, columns, rows)


@contextmanager
def open_workbook(file: BinaryIO) -> Iterator[Any]:
    """Give a workbook whose sheets must be written row by row, and save it at the end."""
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    book = xlsxwriter.Workbook(file, options)
    yield book
    try:
        book.close()
    except FileCreateError as error:
        raise OSError(str(error)) from error


def write_text(sheet: Any, at: tuple[int, int], text: str, cell_format: Any = None) -> None:
    """Write a text cell, which no spreadsheet takes for a number or a formula."""
    # XlsxWriter takes text of this form for its own markup, and does not escape it.
    is_rich = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(*at, " " + text if is_rich else text, cell_format)


def _fill(book: Any, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
    bold = book.add_format({"bold": True})
    formats: dict[type, Any] = {
        Decimal: book.add_format({"num_format": "0.00####"}),
        datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }

    def new_sheet() -> Any:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, columns, bold)
        for number, column in enumerate(columns):
            sheet.set_column(number, number, _WIDTHS.get(column, 20))
        return sheet

    sheet, line = new_sheet(), 1
    for row in rows:
        if line == SHEET_ROWS:
            sheet, line = new_sheet(), 1
        for number, value in enumerate(row.values()):
            _write_cell(sheet, (line, number), value, formats)
        line += 1


def _write_cell(sheet: Any, at: tuple[int, int], value: Any, formats: dict[type, Any]) -> None:
    if isinstance(value, str | list | dict):
        write_text(sheet, at, _cell_text(value))
    elif value is not None:
        sheet.write(*at, value, formats.get(type(value)))


def _cell_text(value: str | list[Any] | dict[str, str]) -> str:
    """Return text that fits in one cell. A list, such as a product's offers, goes on one line."""
    if isinstance(value, dict):
        value = [f"{option}: {choice}" for option, choice in value.items()]
    if isinstance(value, list):
        value = " | ".join(map(_item_text, value))
    return value if len(value) < _CELL_CHARACTERS else value[: _CELL_CHARACTERS - 3] + "…"


def _item_text(item: str | dict[str, Any]) -> str:
    if isinstance(item, str):
        return item
    if "confidence" in item:
        return f"{item['product_id']} {item['name']} ({item['confidence']:.0%}: {item['reason']})"
    return _offer_text(item) if "price" in item else str(item["url"])


def _offer_text(offer: dict[str, Any]) -> str:
    price = offer["price"] and as_text(offer["price"])
    parts = (
        offer["shop"],
        price,
        offer["currency"],
        offer["availability"] if offer["listed"] else _unlisted_text(offer),
        *(f"({note})" for note in price_notes(offer)),
        offer["url"],
    )
    return " ".join(filter(None, parts))


def _unlisted_text(offer: dict[str, Any]) -> str:
    # A run of format 1 has no states, and only a gone offer is unlisted in it.
    state = offer["state"] or State.GONE
    return f"{state.capitalize()} ({as_text(offer['last_seen'])})"
