"""Reads tables that say which offers are one product: as labelled pairs, or as cluster ids."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from shopsift.dedup.products.evaluation.ground_truth import Truth
from shopsift.errors import InputError
from shopsift.importers.opening import Source
from shopsift.importers.tables.heading_words import plain
from shopsift.importers.tables.sheet_table import Sheet
from shopsift.importers.tables.sheets import csv_table, workbook_tables
from shopsift.importers.tables.values import read_text
from shopsift.importers.tables.workbooks import is_workbook

_HEADINGS = {
    "left": "leftid left id1 ida ltableid idl",
    "right": "rightid right id2 idb rtableid idr",
    "label": "label match ismatch same sama",
    "id": "id offerid",
    "cluster": "cluster clusterid productid product group",
}
_FIELDS = {heading: field for field, each in _HEADINGS.items() for heading in each.split()}
_PAIRS, _CLUSTERS = ("left", "right", "label"), ("id", "cluster")
_WORDS = {
    True: "1 1.0 1,0 true yes y same match jah tõene да истина",
    False: "0 0.0 0,0 false no n different ei väär нет ложь",
}
_LABELS = {word: label for label, words in _WORDS.items() for word in words.split()}


def read_truth(paths: Iterable[Path], complain: Callable[[str], None]) -> Truth:
    """Return the labels in CSV or xlsx files. A bad row is told to `complain`, and skipped."""
    truth = Truth()
    for path in paths:
        try:
            for place, cells in _rows(Source(path)):
                if problem := cells if isinstance(cells, str) else _add_row(truth, cells):
                    complain(f"{path}, {place}: {problem}; skipped")
        except InputError as error:
            raise InputError(f"cannot read {path}: {error}") from error
    if truth.pairs and truth.products:
        raise InputError("some of the labels are pairs and some are products: give one kind")
    return truth


def _add_row(truth: Truth, cells: list[str | None]) -> str | None:
    """Add a row's label to `truth`, and return what is wrong with the row, if anything."""
    given = [cell for cell in cells if cell is not None]
    if len(given) < len(cells):
        return "a cell is empty" if given else None
    if len(given) == len(_CLUSTERS):
        is_new = truth.products.setdefault(given[0], given[1]) == given[1]
        return None if is_new else f"an earlier row gives {given[0][:40]} another product"
    left, right, word = given
    if (label := _LABELS.get(word.casefold())) is None:
        return f"the label {word[:40]} is neither 1 nor 0"
    if left == right:
        return "it pairs an offer with itself"
    is_new = truth.pairs.setdefault((min(left, right), max(left, right)), label) == label
    return None if is_new else "an earlier row gives the pair the other label"


def _rows(source: Source) -> Iterator[tuple[str, list[str | None] | str]]:
    """Yield each row's place, and its wanted cells or what is wrong with it."""
    if is_workbook(source):
        for sheet in workbook_tables(source, None, _find_headings):
            if _columns(sheet.headings):
                yield from _cells(sheet)
                return
    else:
        with csv_table(source, None, _find_headings) as (sheet, _):
            if _columns(sheet.headings):
                yield from _cells(sheet)
                return
    raise InputError(
        "it must be CSV or xlsx, with the columns left_id,right_id,label or id,cluster"
    )


def _cells(sheet: Sheet) -> Iterator[tuple[str, list[str | None] | str]]:
    wanted = _columns(sheet.headings)
    for place, row in sheet.rows:
        if isinstance(row, str):
            yield place, row
        elif not _columns(row):
            yield place, [read_text(row[at]) if at < len(row) else None for at in wanted]


def _columns(headings: Sequence[Any]) -> list[int]:
    """Return the indexes of a pair's columns or of a cluster's; none if the row has neither."""
    found = {_FIELDS.get(plain(each)): at for at, each in reversed(list(enumerate(headings)))}
    fields = next((each for each in (_PAIRS, _CLUSTERS) if found.keys() >= set(each)), ())
    return [found[field] for field in fields]


def _find_headings(rows: Sequence[Sequence[Any]]) -> tuple[tuple[int, int], int]:
    at = next((at for at, row in enumerate(rows) if _columns(row)), None)
    return (at is not None, 0), at or 0
