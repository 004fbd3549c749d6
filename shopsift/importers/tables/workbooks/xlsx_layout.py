"""Finds the merged cells and the hidden columns of an xlsx sheet, without parsing its rows.

The merged cells are listed after the rows, and are needed before them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from shopsift.importers.tables.workbooks.number_formats import MOST_COLUMNS
from shopsift.importers.tables.workbooks.worksheet import Merges

_CHUNK, _LONGEST_TAG = 1 << 18, 1000
_TAG = re.compile(rb"<(?:\w+:)?(mergeCell|col)\s([^<>]*)>")
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)""")
_RANGE = re.compile(r"([A-Z]+)(\d+):[A-Z]+(\d+)")


class ColumnPositions(dict[str, int]):
    """The positions of columns, by their letters."""

    def __missing__(self, letters: str) -> int:
        number = sum((ord(it) - 64) * 26**power for power, it in enumerate(letters.upper()[::-1]))
        if not 0 < number <= MOST_COLUMNS:
            raise ValueError(f"it has a column {letters[:10]}")
        return self.setdefault(letters, number - 1)


def merges_and_hidden_columns(file: IO[bytes]) -> tuple[Merges, set[int]]:
    merges: dict[int, dict[int, int]] = defaultdict(dict)
    hidden, columns = set[int](), ColumnPositions()
    for tag, attributes in _tags(file):
        if tag == b"col" and attributes.get("hidden") in ("1", "true"):
            last = min(int(attributes["max"]), MOST_COLUMNS)
            hidden.update(range(max(int(attributes["min"]) - 1, 0), last))
        elif (cells := _RANGE.match(attributes.get("ref", ""))) and cells[2] != cells[3]:
            merges[int(cells[2])][columns[cells[1]]] = int(cells[3])
    return merges, hidden


def _tags(file: IO[bytes]) -> Iterator[tuple[bytes, dict[str, str]]]:
    # The chunks overlap, so a tag may come twice but is never missed.
    text = b""
    while chunk := file.read(_CHUNK):
        text = text[-_LONGEST_TAG:] + chunk
        if b"mergeCell" in text or b"hidden" in text:
            for tag, attributes in _TAG.findall(text):
                yield tag, dict(_ATTRIBUTE.findall(attributes.decode("latin-1")))
