"""Streams the sheets of an xlsx workbook.

openpyxl is several times slower, and calamine holds a whole sheet in memory and gives no number
formats, so the sheets' XML is parsed here.
"""

import posixpath
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lxml import etree

from shopsift.importers.tables.workbooks.number_formats import (
    NumberFormat,
    number_format,
)
from shopsift.importers.tables.workbooks.worksheet import Worksheet, with_merges
from shopsift.importers.tables.workbooks.xlsx_cells import RowParser, SharedStrings
from shopsift.importers.tables.workbooks.xlsx_layout import (
    merges_and_hidden_columns,
)

# These built-in formats matter. Those of money show the reader's own currency, and so name none.
_BUILT_IN = {"9": "0%", "10": "0%"} | {
    str(each): "d" for each in (*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59))
}


def xlsx_sheets(archive: ZipFile, on_progress: Callable[[], None]) -> Iterator[Worksheet]:
    path = next(path for path, kind in _parts(archive, "").values() if kind == "officeDocument")
    book, parts = _tree(archive, path), _parts(archive, path)
    by_kind = {kind: path for path, kind in parts.values()}
    is_from_1904 = any(it.get("date1904") in ("1", "true") for it in book.iter("{*}workbookPr"))
    formats = _formats(archive, by_kind.get("styles"), is_from_1904=is_from_1904)
    has_strings = by_kind.get("sharedStrings") in archive.namelist()
    strings = SharedStrings(archive.open(by_kind["sharedStrings"]) if has_strings else BytesIO())
    sheets = [
        (sheet.get("name"), parts[link][0], sheet.get("state") in ("hidden", "veryHidden"))
        for sheet in book.iter("{*}sheet")
        for name, link in sheet.items()
        if name.endswith("}id") and parts[link][1] == "worksheet"
    ]
    for name, path, is_hidden in sheets:
        with archive.open(path) as file:
            merges, hidden_columns = merges_and_hidden_columns(file)
        with archive.open(path) as file:
            rows = with_merges(RowParser(strings, formats).rows(file, on_progress), merges)
            yield Worksheet(name if len(sheets) > 1 else None, rows, is_hidden, hidden_columns)


def _tree(archive: ZipFile, path: str) -> Any:
    return etree.fromstring(archive.read(path), etree.XMLParser(resolve_entities=False))


def _parts(archive: ZipFile, owner: str) -> dict[str, tuple[str, str]]:
    """Map the ids of a part's links to the paths and the kinds of the parts that they name."""
    folder, name = posixpath.split(owner)
    return {
        link.get("Id"): (
            posixpath.normpath(posixpath.join("/", folder, link.get("Target"))).lstrip("/"),
            link.get("Type").rpartition("/")[2],
        )
        for link in _tree(archive, posixpath.join(folder, "_rels", f"{name}.rels")).iter(
            "{*}Relationship"
        )
    }


def _formats(archive: ZipFile, path: str | None, *, is_from_1904: bool) -> dict[str, NumberFormat]:
    """Map the numbers of the styles to their number formats."""
    if path is None or path not in archive.namelist():
        return {}
    styles = _tree(archive, path)
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {each.get("numFmtId"): each.get("formatCode", "") for each in own}
    return {
        str(at): number_format(codes.get(style.get("numFmtId"), ""), is_from_1904=is_from_1904)
        for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    }
