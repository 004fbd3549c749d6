"""Reads a JSON document, or several that follow each other, in bounded memory."""

import io
import re
from collections.abc import Iterator
from typing import Any

import ijson

from shopsift.errors import InputError, first_line
from shopsift.importers.feeds.comments import after_comments
from shopsift.importers.feeds.tree import Node, TreeBuilder
from shopsift.importers.opening import Source

MAX_NESTING = 50
_TOO_DEEP = f"it is nested more than {MAX_NESTING} deep"
_NAN = re.compile(r'(?<!\\)": ?(?:NaN|-?Infinity)\b')
# A space is as good between values, and a string may not hold these.
_WITHOUT_CONTROLS = bytes.maketrans(bytes(range(32)), b" " * 32)


def json_pieces(source: Source, encoding: str | None) -> Iterator[Node]:
    """Yield the document in pieces. Damage is raised after what came before it."""
    tree, key = TreeBuilder(), ""
    with source.text(encoding) as file:
        try:
            for event, value in ijson.basic_parse(_AsUtf8(file), multiple_values=True):
                if event == "map_key":
                    key = value
                    continue
                if event in ("start_map", "start_array"):
                    tree.open(key, Node() if event == "start_map" else [])
                    if tree.depth > MAX_NESTING:
                        raise InputError(_TOO_DEEP)
                elif event in ("end_map", "end_array"):
                    tree.add(*tree.close())
                else:
                    tree.add(key, value)
                key = ""
                if tree.is_full:
                    yield tree.piece()
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            yield tree.rest()
            raise InputError(f"it is cut off or is not JSON: {first_line(error)}") from error
        except InputError:
            yield tree.rest()
            raise
        yield tree.rest()


def check_nesting(value: Any, depth: int = 1) -> None:
    """Refuse a parsed value that is nested deeper than a document may be."""
    if isinstance(value, dict | list):
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP)
        for each in value.values() if isinstance(value, dict) else value:
            check_nesting(each, depth + 1)


class _AsUtf8:
    """Feeds text to the JSON parser as UTF-8, with `null` for Python's `NaN` and `Infinity`."""

    def __init__(self, file: io.TextIOBase) -> None:
        self._file, self._is_at_start = file, True

    def read(self, size: int) -> bytes:
        text = self._file.read(size)
        if text and self._is_at_start:
            text, self._is_at_start = f" {after_comments(text)}", False
        # A chunk must not end inside `": NaN`, or the replacement would miss it.
        while text[-1:] not in ",}]" and len(text) < 2 * size and (more := self._file.read(1)):
            text += more
        return _NAN.sub('":null', text).encode("utf-8", "replace").translate(_WITHOUT_CONTROLS)
