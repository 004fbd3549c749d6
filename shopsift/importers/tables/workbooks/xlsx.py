"""Streams the sheets of an xlsx workbook.

openpyxl is several times slower, and calamine holds a whole sheet in memory and gives no number
formats, so the sheets' XML is parsed here.
"""

import posixpath
import re
from array import array
from collections.abc import Callable, Iterator
from datetime import datetime
from io import BytesIO
from typing import IO, Any
from xml.parsers import expat
from zipfile import ZipFile

from lxml import etree

from shopsift.errors import InputError
from shopsift.importers.tables.workbooks.number_formats import (
    NumberFormat,
    SheetRow,
    number_format,
    plain_number,
)
from shopsift.importers.tables.workbooks.worksheet import Worksheet, with_merges
from shopsift.importers.tables.workbooks.xlsx_layout import (
    ColumnPositions,
    merges_and_hidden_columns,
)

_CHUNK = 1 << 16
# These built-in formats matter. Those of money show the reader's own currency, and so name none.
_BUILT_IN = {"9": "0%", "10": "0%"} | {
    str(each): "d" for each in (*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59))
}
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def xlsx_sheets(archive: ZipFile, on_progress: Callable[[], None]) -> Iterator[Worksheet]:
    path = next(path for path, kind in _parts(archive, "").values() if kind == "officeDocument")
    book, parts = _tree(archive, path), _parts(archive, path)
    by_kind = {kind: path for path, kind in parts.values()}
    is_from_1904 = any(it.get("date1904") in ("1", "true") for it in book.iter("{*}workbookPr"))
    formats = _formats(archive, by_kind.get("styles"), is_from_1904=is_from_1904)
    has_strings = by_kind.get("sharedStrings") in archive.namelist()
    strings = _SharedStrings(archive.open(by_kind["sharedStrings"]) if has_strings else BytesIO())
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
            rows = with_merges(_rows(file, strings, formats, on_progress), merges)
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


class _LocalNames(dict[str, str]):
    """The names of elements without their prefixes, which a few programs write."""

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, name.rpartition(":")[2])


def _parser() -> expat.XMLParserType:
    def refuse(*_: object) -> None:
        raise InputError("it declares XML entities, which are not read")

    parser = expat.ParserCreate()
    parser.buffer_text, parser.EntityDeclHandler = True, refuse
    return parser


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


class _SharedStrings:
    """A workbook's texts, which are read only as far as its cells have needed them.

    They are in one buffer, which takes a third of the memory that a list would.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._bytes, self._ends = bytearray(), array("Q", [0])
        self._file, self._parser = file, self._new_parser()

    def __getitem__(self, number: int) -> str:
        ends = self._ends
        while number + 1 >= len(ends) and (chunk := self._file.read(_CHUNK)):
            self._parser.Parse(chunk)
        return self._bytes[ends[number] : ends[number + 1]].decode()

    def _new_parser(self) -> expat.XMLParserType:
        parser, names, pieces = _parser(), _LocalNames(), list[str]()
        text = ""

        def start(name: str, _: object) -> None:
            pieces.clear()
            # A phonetic reading is no part of the text.
            if names[name] == "rPh":
                parser.CharacterDataHandler = None

        def end(name: str) -> None:
            nonlocal text
            name = names[name]
            if name == "t":
                text += "".join(pieces)
            elif name == "si":
                self._bytes += _unescaped(text).encode(errors="replace")
                self._ends.append(len(self._bytes))
                text = ""
            elif name == "rPh":
                parser.CharacterDataHandler = pieces.append

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = pieces.append
        return parser


# The handlers are closures, as they run for every cell and methods are slower.
def _rows(  # noqa: C901
    file: IO[bytes],
    strings: _SharedStrings,
    formats: dict[str, NumberFormat],
    on_progress: Callable[[], None],
) -> Iterator[SheetRow]:
    parser, names, columns = _parser(), _LocalNames(), ColumnPositions()
    pieces: list[str] = []
    rows: list[SheetRow] = []
    row: list[Any] = []
    cell: dict[str, str] = {}
    number, text = 0, ""

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal cell, number, text
        pieces.clear()
        name = names[name]
        if name == "c":
            cell, text = attributes, ""
        elif name == "row":
            number = int(attributes.get("r") or number + 1)

    def end(name: str) -> None:
        nonlocal row, text
        name = names[name]
        if name in {"v", "t"}:
            text += "".join(pieces)
        elif name == "c":
            place, kind = cell.get("r"), cell.get("t", "n")
            if place and text and (gap := columns[place.rstrip("0123456789")] - len(row)) > 0:
                row += [None] * gap
            if not text:
                row += [] if place else [None]
            elif kind == "s":
                row.append(strings[int(text)])
            elif kind == "n":
                row.append(formats.get(cell.get("s", "0"), plain_number)(float(text)))
            else:
                row.append(_other_value(kind, text))
        elif name == "row":
            rows.append((number, row))
            row = []

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = pieces.append
    while chunk := file.read(_CHUNK):
        parser.Parse(chunk)
        on_progress()
        yield from rows
        rows.clear()
    parser.Parse(b"", True)
    yield from rows


def _other_value(kind: str, text: str) -> Any:
    if kind == "b":
        return text in ("1", "true")
    return datetime.fromisoformat(text) if kind == "d" else _unescaped(text)
