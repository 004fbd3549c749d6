"""`Worksheet`, which every reader of workbooks yields, and its merged cells."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from shopsift.importers.tables.workbooks.number_formats import SheetRow

# This maps a row's number to the cells that are merged downwards from it: the position of each,
# and the number of its last row.
Merges = Mapping[int, Mapping[int, int]]


class Worksheet(NamedTuple):
    # This is None if the workbook has no other sheet.
    name: str | None
    rows: Iterable[SheetRow] = ()
    is_hidden: bool = False
    hidden_columns: Collection[int] = ()


def grouped(rows: Iterator[tuple[Worksheet, SheetRow]]) -> Iterator[Worksheet]:
    """Yield the sheets of a file that has them all in one stream, each with its rows."""
    for sheet, its_rows in groupby(rows, key=lambda each: each[0]):
        yield sheet._replace(rows=(row for _, row in its_rows))


class Covered(str):
    """An empty cell that a merged cell covers from above. It has that cell's `value`."""

    __slots__ = ("value",)
    value: Any


class MergedCells:
    """Marks the covered cells in one sheet's rows, which it must be given in order."""

    def __init__(self) -> None:
        self._open: dict[int, tuple[Covered, int]] = {}

    def mark(self, number: int, row: list[Any], last_rows: Mapping[int, int]) -> SheetRow:
        """Return the row with its marks. `last_rows` are those of the merges that start in it."""
        self._open = {at: each for at, each in self._open.items() if each[1] >= number}
        for at, (covered, _) in self._open.items() if row else ():
            row += [None] * (at + 1 - len(row))
            row[at] = covered
        for at, last in last_rows.items():
            if at < len(row) and row[at] not in (None, ""):
                covered = Covered()
                covered.value = row[at]
                self._open[at] = covered, last
        return number, row


def with_merges(rows: Iterable[SheetRow], merges: Merges) -> Iterator[SheetRow]:
    if not merges:
        return iter(rows)
    cells = MergedCells()
    return (cells.mark(number, row, merges.get(number, {})) for number, row in rows)
