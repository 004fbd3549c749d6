"""A batch of a table's rows, read a column at a time, and each distinct cell only once."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import cached_property
from itertools import chain, compress, repeat, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.errors import InputError
from shopsift.importers.tables import values
from shopsift.importers.tables.layout import Layout
from shopsift.records import MAX_TEXT, map_distinct

_TEXT = {str, type(None)}
# Equal cells of these types read alike. That is not so of 1 and True, or of a list.
_SIMPLE = {*_TEXT, int, float, values.Amount, date, datetime}


class CellColumns:
    """The cells of rows that have one layout, and what is wrong with the rows, by position."""

    def __init__(self, rows: Sequence[Sequence[Any]], layout: Layout) -> None:
        self.rows, self.layout, self.size = rows, layout, len(rows)
        # A fault loses its row, and a flaw only a field.
        self.faults: dict[int, str] = {}
        self.flaws: dict[int, str] = {}
        self._worded: dict[str, list[Any]] = {}

    @cached_property
    def by_position(self) -> list[Sequence[Any]]:
        columns: list[Sequence[Any]] = list(zip_longest(*self.rows))
        return columns + [[None] * self.size] * (len(self.layout.headings) - len(columns))

    def has(self, field: str) -> bool:
        return field in self.layout.columns

    def cells(self, field: str) -> list[Any]:
        """Return each row's first non-empty cell of a field, or None."""
        if not (places := self.layout.columns.get(field)):
            return [None] * self.size
        if len(places) != 1 or places[0] >= len(self.by_position):
            found = zip(self.rows, self.positions(field), strict=True)
            return [None if at is None else row[at] for row, at in found]
        column = self.by_position[places[0]]
        return [None if each == "" else each for each in column] if "" in column else list(column)

    def positions(self, field: str) -> list[int | None]:
        """Return where each row's cell of a field is."""
        if not (places := self.layout.columns.get(field)):
            return [None] * self.size
        if len(places) == 1 and places[0] < len(self.by_position):
            return [None if each is None else places[0] for each in self.cells(field)]
        return list(map(self.layout.position, self.rows, repeat(field)))

    def worded(self, field: str) -> list[str | None]:
        """Return the cells of amounts that have more than a number and a currency, else None."""
        if field not in self._worded:
            texts = [each if isinstance(each, str) else None for each in self.cells(field)]
            found = self._worded.setdefault(field, [None] * self.size)
            for at in _untidy(texts, values.TIDY_AMOUNT, MAX_TEXT):
                found[at] = texts[at]
        return self._worded[field]

    def texts(self, field: str, limit: int = MAX_TEXT) -> list[Any]:
        return self.read(field, lambda cell: values.read_text(cell, limit), values.TIDY_TEXT, limit)

    def read(
        self,
        field: str,
        read: Callable[[Any], Any],
        tidy: str | None = None,
        limit: int = MAX_TEXT,
        *,
        is_needed: bool = False,
    ) -> list[Any]:
        """Return a field's values, with None for an empty cell and for a bad one, which is noted.

        `read` must give back as it is any text that matches `tidy` and is within the `limit`. A bad
        cell is a fault if the field `is_needed`, and otherwise a flaw.
        """
        if not self.has(field):
            return [None] * self.size
        cells = self.cells(field)
        places = _untidy(cells, tidy, limit) if tidy else range(self.size)
        found, errors = attempted(read, cells if not tidy else [cells[at] for at in places])
        for at, error in errors.items():
            self.note(places[at], error, is_fault=is_needed)
        if len(found) == self.size:
            return found
        for at, value in zip(places, found, strict=True):
            cells[at] = value
        return cells

    def note(self, at: int, problem: str, *, is_fault: bool) -> None:
        if is_fault:
            self.faults.setdefault(at, problem)
        else:
            self.flaws[at] = f"{problem}; left out"


def each_of(function: Callable[[Any], Any], cells: Sequence[Any]) -> list[Any]:
    """Return the function's result for each cell, or tuple of cells, that is not None."""
    kinds = set(map(type, cells))
    if kinds == {tuple}:
        kinds = set(map(type, chain.from_iterable(cells)))
    if kinds <= _SIMPLE:
        return map_distinct(function, cells)
    return [None if cell is None else function(cell) for cell in cells]


def attempted(read: Callable[[Any], Any], cells: Sequence[Any]) -> tuple[list[Any], dict[int, str]]:
    """Return the cells' values, with None where `read` raised, and those errors by position."""
    has_failed = False

    def attempt(cell: Any) -> Any:
        nonlocal has_failed
        try:
            return read(cell)
        except InputError as error:
            has_failed = True
            return InputError(str(error))

    found, errors = each_of(attempt, cells), {}
    if has_failed:
        for at in compress(range(len(found)), [type(each) is InputError for each in found]):
            errors[at], found[at] = str(found[at]), None
    return found, errors


def _untidy(cells: list[Any], tidy: str, limit: int) -> Sequence[int]:
    """Return the positions of the cells that must be read. Arrow tests a whole column at once."""
    if not set(map(type, cells)) <= _TEXT:
        return range(len(cells))
    try:
        texts = pa.array(cells, pa.large_string())
    except UnicodeError:  # JSON can spell half of a surrogate pair.
        return range(len(cells))
    is_tidy = pc.match_substring_regex(texts, f"^(?:{tidy})$").fill_null(True)
    # A placeholder, such as "null", looks like any other word.
    is_empty = pc.is_in(
        pc.ascii_lower(texts), pa.array(sorted(values.PLACEHOLDERS), pa.large_string())
    )
    is_long = pc.greater(pc.binary_length(texts), limit).fill_null(False)
    is_read = pc.or_(pc.invert(is_tidy), pc.or_(is_empty, is_long))
    return list(np.flatnonzero(is_read.to_numpy(zero_copy_only=False)).tolist())


def either(first: list[Any], second: list[Any]) -> list[Any]:
    """Return the first column, with its gaps filled from the second."""
    if all(first) or not any(second):
        return first
    return [one or other for one, other in zip(first, second, strict=True)]
