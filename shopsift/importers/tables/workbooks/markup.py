"""Reads the text files that are named as workbooks: tables in HTML, and the XML of Excel 2003."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from lxml import etree

from shopsift.importers.tables.workbooks.number_formats import (
    MOST_COLUMNS,
    NumberFormat,
    SheetRow,
    number_format,
    plain_number,
)
from shopsift.importers.tables.workbooks.worksheet import MergedCells, Worksheet, grouped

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


def hidden_xml_sheets(file: Any) -> Iterator[str]:
    """Return the names of the hidden sheets, which say so only after their rows."""
    marks = elements(file, f"{_EXCEL}Row", "{*}Visible")
    return (_sheet_of(each) for each in marks if "Hidden" in (each.text or ""))


def xml_sheets(file: Any, hidden: Collection[str]) -> Iterator[Worksheet]:
    return grouped(_xml_rows(file, hidden))


def _sheet_of(element: Any) -> str:
    return str(next(element.iterancestors(f"{_EXCEL}Worksheet")).get(f"{_EXCEL}Name", ""))


def _xml_rows(file: Any, hidden: Collection[str]) -> Iterator[tuple[Worksheet, SheetRow]]:
    formats: dict[str, NumberFormat] = {}
    sheet = Worksheet(None)
    for element in elements(file, f"{_EXCEL}Style", f"{_EXCEL}Column", f"{_EXCEL}Row"):
        if element.tag == f"{_EXCEL}Style":
            for each in element.iter(f"{_EXCEL}NumberFormat"):
                # A format may be a name, such as "Standard", whose letters mean no date.
                if "0" in (code := each.get(f"{_EXCEL}Format", "")):
                    formats[element.get(f"{_EXCEL}ID")] = number_format(code)
            continue
        if (name := _sheet_of(element)) != sheet.name:
            number, width, hidden_columns, merged = 0, 0, set[int](), MergedCells()
            sheet = Worksheet(name, (), name in hidden, hidden_columns)
        if element.tag == f"{_EXCEL}Column":
            start = int(element.get(f"{_EXCEL}Index", width + 1)) - 1
            width = start + 1 + int(element.get(f"{_EXCEL}Span", 0))
            if element.get(f"{_EXCEL}Hidden") == "1":
                hidden_columns.update(range(max(start, 0), min(width, MOST_COLUMNS)))
            continue
        number, last_rows = int(element.get(f"{_EXCEL}Index", number + 1)), {}
        row: list[Any] = []
        for cell in element.iterchildren(f"{_EXCEL}Cell"):
            row += [None] * (min(int(cell.get(f"{_EXCEL}Index", 0)), MOST_COLUMNS) - 1 - len(row))
            if below := int(cell.get(f"{_EXCEL}MergeDown", 0)):
                last_rows[len(row)] = number + below
            row.append(_xml_value(cell, formats.get(cell.get(f"{_EXCEL}StyleID"), plain_number)))
            row += [None] * min(int(cell.get(f"{_EXCEL}MergeAcross", 0)), MOST_COLUMNS - len(row))
        yield sheet, merged.mark(number, row, last_rows)


def _xml_value(cell: Any, as_number: NumberFormat) -> Any:
    data = cell.find(f"{_EXCEL}Data")
    if data is None or not (text := "".join(data.itertext())):
        return None
    if (kind := data.get(f"{_EXCEL}Type")) == "Number":
        return as_number(float(text))
    return datetime.fromisoformat(text) if kind == "DateTime" else text


def html_sheets(html: str) -> Iterator[Worksheet]:
    """Yield a page's tables as one sheet, since a title or a section may be a table of its own."""
    root = etree.fromstring(html.encode(errors="replace"), etree.HTMLParser(encoding="utf-8"))
    for each in root.iter("br", "p", "div"):
        each.tail = f" {each.tail or ''}"
    rows = (row for row in root.iter("tr") if row.find(".//tr") is None)
    yield Worksheet(None, enumerate(_html_rows(rows), start=1))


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
