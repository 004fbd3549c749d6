"""Reads the text files that are named as workbooks: tables in HTML, and the XML of Excel 2003."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

from lxml import etree

from shopsift.importers.tables.workbooks.number_formats import (
    MOST_COLUMNS,
    NumberFormat,
    SheetRow,
    number_format,
    plain_number,
)

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
# HTML allows no wider span.
_WIDEST_SPAN = 1000


def elements(file: Any, *tags: str) -> Iterator[Any]:
    """Yield the elements of an XML file that have the tags, keeping only the latest in memory."""
    options: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False}
    for _, element in etree.iterparse(file, tag=tags, remove_comments=True, **options):
        yield element
        element.clear()
        while (earlier := element.getprevious()) is not None:
            element.getparent().remove(earlier)


def xml_sheets(file: Any) -> Iterator[tuple[str | None, Iterator[SheetRow]]]:
    for name, rows in groupby(_xml_rows(file), key=lambda each: each[0]):
        yield name, (row for _, row in rows)


def _xml_rows(file: Any) -> Iterator[tuple[str, SheetRow]]:
    formats: dict[str, NumberFormat] = {}
    sheet, number = "", 0
    for element in elements(file, f"{_EXCEL}Style", f"{_EXCEL}Row"):
        if element.tag == f"{_EXCEL}Style":
            for each in element.iter(f"{_EXCEL}NumberFormat"):
                # A format may be a name, such as "Standard", whose letters mean no date.
                if "0" in (code := each.get(f"{_EXCEL}Format", "")):
                    formats[element.get(f"{_EXCEL}ID")] = number_format(code)
            continue
        name = next(element.iterancestors(f"{_EXCEL}Worksheet")).get(f"{_EXCEL}Name", "")
        sheet, number = name, int(element.get(f"{_EXCEL}Index", number + 1 if name == sheet else 1))
        row: list[Any] = []
        for cell in element.iterchildren(f"{_EXCEL}Cell"):
            row += [None] * (min(int(cell.get(f"{_EXCEL}Index", 0)), MOST_COLUMNS) - 1 - len(row))
            row.append(_xml_value(cell, formats.get(cell.get(f"{_EXCEL}StyleID"), plain_number)))
            row += [None] * min(int(cell.get(f"{_EXCEL}MergeAcross", 0)), MOST_COLUMNS - len(row))
        yield sheet, (number, row)


def _xml_value(cell: Any, as_number: NumberFormat) -> Any:
    data = cell.find(f"{_EXCEL}Data")
    if data is None or not (text := "".join(data.itertext())):
        return None
    if (kind := data.get(f"{_EXCEL}Type")) == "Number":
        return as_number(float(text))
    return datetime.fromisoformat(text) if kind == "DateTime" else text


def html_sheets(html: str) -> Iterator[tuple[str | None, Iterator[SheetRow]]]:
    """Yield a page's tables as one sheet, since a title or a section may be a table of its own."""
    root = etree.fromstring(html.encode(errors="replace"), etree.HTMLParser(encoding="utf-8"))
    for each in root.iter("br", "p", "div"):
        each.tail = f" {each.tail or ''}"
    rows = (row for row in root.iter("tr") if row.find(".//tr") is None)
    yield None, enumerate(_html_rows(rows), start=1)


def _html_rows(elements: Iterator[Any]) -> Iterator[list[Any]]:
    # This has the cells that span rows, by their positions, with how many more rows they cover.
    spanning: dict[int, tuple[Any, int]] = {}
    for element in elements:
        above, spanning = spanning, {at: (it, n - 1) for at, (it, n) in spanning.items() if n > 1}
        row: list[Any] = []
        for cell in [*element.iterchildren("td", "th"), None]:
            while len(row) in above:
                row.append(above[len(row)][0])
            if cell is None or len(row) >= MOST_COLUMNS:
                break
            text = " ".join("".join(cell.itertext()).split()) or None
            for value in [text, *[None] * (_span(cell, "colspan") - 1)]:
                if (rows := _span(cell, "rowspan")) > 1:
                    spanning[len(row)] = (value, rows - 1)
                row.append(value)
        yield row


def _span(cell: Any, name: str) -> int:
    text = cell.get(name, "")
    return min(int(text), _WIDEST_SPAN) if text.isdecimal() and len(text) < 9 else 1
