"""Parses the rows of an xlsx sheet, and the texts that the sheets share."""

import re
from array import array
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import IO, Any
from xml.parsers import expat

from shopsift.errors import InputError
from shopsift.extract.values.text import without_entities
from shopsift.importers.tables.workbooks.number_formats import NumberFormat, SheetRow, plain_number
from shopsift.importers.tables.workbooks.xlsx_layout import ColumnPositions

_CHUNK = 1 << 16
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_END_OF_ROW = b"</row>"
# This matches the start of a row or a cell in the form that nearly all programs write. At any
# other markup, such as a text in several fonts, it matches with no group.
_USUAL = re.compile(
    r"""<(?: c\ r="([A-Z]++)[0-9]++" (?:\ s="([0-9]++)")?+ (?:\ t="([a-zA-Z]++)")?+
             (?: /> | > (?:<f[^<>]*?(?:/>|>[^<]*+</f>))?
                        (?:<v>([^<]*+)</v>|<is><t[^<>]*+>([^<]*+)</t></is>)? </c> )
           | row\ r="([0-9]++)"[^<>]*+> | (?!/row>) )""",
    re.VERBOSE,
)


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


class SharedStrings:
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


class RowParser:
    """Parses one sheet. Blocks of usual rows are read by a regular expression, which is three times
    as fast as the XML parser that reads all else.
    """

    def __init__(self, strings: SharedStrings, formats: Mapping[str, NumberFormat]) -> None:
        self._strings, self._formats = strings, formats
        self._parser, self._names, self._columns = _parser(), _LocalNames(), ColumnPositions()
        self._rows: list[SheetRow] = []
        self._row: list[Any] = []
        self._cell: dict[str, str] = {}
        self._number, self._text, self._pieces = 0, "", list[str]()
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.CharacterDataHandler = self._pieces.append

    def rows(self, file: IO[bytes], on_progress: Callable[[], None]) -> Iterator[SheetRow]:
        rest, is_between_rows = b"", False
        while chunk := file.read(_CHUNK):
            block, end, rest = (rest + chunk).rpartition(_END_OF_ROW)
            if not end:
                block, rest = rest, b""
            if not (is_between_rows and end and self._take_usual(block + end)):
                self._parser.Parse(block + end)
            is_between_rows = bool(end)
            on_progress()
            yield from self._rows
            self._rows.clear()
        self._parser.Parse(rest, True)
        yield from self._rows

    def _take_usual(self, block: bytes) -> bool:
        """Take a block of whole rows, unless it has other markup."""
        found = _USUAL.findall(block.decode().replace("\r\n", "\n"))
        if ("",) * _USUAL.groups in found:
            return False
        row: list[Any] = []
        for letters, style, kind, value, inline, number in found:
            if number:
                self._number, row = int(number), []
                self._rows.append((self._number, row))
            elif text := value or inline:
                if (gap := self._columns[letters] - len(row)) > 0:
                    row += [None] * gap
                row.append(self._value(without_entities(text), kind or "n", style or "0"))
        return True

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._pieces.clear()
        name = self._names[name]
        if name == "c":
            self._cell, self._text = attributes, ""
        elif name == "row":
            self._number = int(attributes.get("r") or self._number + 1)

    def _end(self, name: str) -> None:
        name, row, cell = self._names[name], self._row, self._cell
        if name in {"v", "t"}:
            self._text += "".join(self._pieces)
        elif name == "c" and self._text:
            if place := cell.get("r"):
                row += [None] * (self._columns[place.rstrip("0123456789")] - len(row))
            row.append(self._value(self._text, cell.get("t", "n"), cell.get("s", "0")))
        elif name == "c" and not cell.get("r"):
            row.append(None)
        elif name == "row":
            self._rows.append((self._number, row))
            self._row = []

    def _value(self, text: str, kind: str, style: str) -> Any:
        if kind == "s":
            return self._strings[int(text)]
        if kind == "n":
            return self._formats.get(style, plain_number)(float(text))
        if kind == "b":
            return text in ("1", "true")
        return datetime.fromisoformat(text) if kind == "d" else _unescaped(text)
