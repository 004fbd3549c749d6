"""Finds the row of headings among a sheet's first rows."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from shopsift.extract.values.prices import MONEY
from shopsift.importers.tables import columns
from shopsift.importers.tables.heading_words import UNKNOWN, meanings_of

_NUMBER = re.compile(r"'?[-+]?\d[\d\s.,:/eE+-]*%?|https?://.*")


def texts_of(row: Sequence[Any]) -> tuple[str, ...]:
    return tuple("" if cell is None else " ".join(str(cell).split()) for cell in row)


def filled_texts(row: Sequence[Any]) -> list[str]:
    return [text for cell in row if cell is not None and (text := str(cell).strip())]


def has_values(row: Sequence[Any]) -> bool:
    """Return whether a row has a number, a date or a link, as headings seldom do."""
    return any(_NUMBER.fullmatch(text) or MONEY.fullmatch(text) for text in texts_of(row))


def is_headings(row: Sequence[Any], chosen: Mapping[str, str]) -> bool:
    """Return whether a row has the name's heading and another known one, and no number."""
    if has_values(row):
        return False
    found = columns.recognise(row, chosen)
    # An offer may have a cell such as "in stock", but most of its words are unknown.
    unknown = sum(UNKNOWN in meanings_of(text) for text in texts_of(row))
    is_known = len(found) > 2 or unknown <= len(found) or found.keys() & set(columns.PRICES)
    return len(found) > 1 and found.keys() >= columns.needed(chosen) and bool(is_known)


def find_headings(
    chosen: Mapping[str, str], rows: Sequence[Sequence[Any]]
) -> tuple[tuple[int, int], int]:
    """Return the score and the index of the row of headings, or of a bare table's first row.

    The score is how many of its columns are recognised, and then how many rows are as wide.
    """
    if not rows:
        return (0, 0), 0
    widths = [sum(map(bool, texts_of(row))) for row in rows]
    is_data = [width > 1 and has_values(row) for row, width in zip(rows, widths, strict=True)]
    counts, named = [0] * len(rows), list[int]()
    for at, row in enumerate(rows):
        if named and (is_data[at] or at > named[0] + 8):
            break
        found = columns.recognise(row, chosen)
        if len(found) > 1 and found.keys() >= columns.needed(chosen):
            named.append(at)
        counts[at] = len(found) if at in named or not is_data[at] else 0
    # A row of one cell is a title, unless the table has one column.
    wide = [at for at, width in enumerate(widths) if 2 * width > max(widths)] or [0]
    likely = named or [at for at in wide if counts[at]] or wide[:1]
    if (
        not named
        and not any(counts[at] for at in wide)
        and "name" in columns.recognise(rows[0], chosen)
    ):
        likely = [0]
    best = max(likely, key=counts.__getitem__)
    alike = sum(len(row) == len(rows[best]) > 1 for row in rows[best:])
    return (counts[best], alike), best


def is_bare(row: Sequence[Any], below: Sequence[Sequence[Any]], chosen: Mapping[str, str]) -> bool:
    """Return whether a table has no headings, as its first row has numbers and no known name."""
    texts = texts_of(row)
    is_named = "name" in columns.recognise(row, {}) or any(
        it and it in texts for it in chosen.values()
    )
    return has_values(row) and not is_named and bool(below)


def with_subheadings(headings: Sequence[str], row: Sequence[Any]) -> tuple[str, ...] | None:
    """Join headings with the row below, such as "wholesale" and "retail" under a merged "Price".

    Return None if that row is not part of the headings.
    """
    below = [*texts_of(row), *[""] * len(headings)][: max(len(row), len(headings))]
    above = [*headings, *[""] * len(below)][: len(below)]
    names = columns.recognise(headings, {}).get("name", [])
    # A lone cell at the start of a row is a note or a section's title.
    if (
        has_values(row)
        or not any(below[1:])
        or not names
        or below[names[0]] not in ("", above[names[0]])
    ):
        return None
    joined, merged, is_of_prices = [], "", False
    for top, sub in zip(above, below, strict=True):
        merged = top or (merged if sub else "")
        joined.append(top if sub == top else f"{merged} {sub}".strip())
        words = meanings_of(merged) | meanings_of(sub)
        is_of_prices |= bool(sub) and "price" in words and meanings_of(sub) != {UNKNOWN}
    return tuple(joined) if is_of_prices else None
