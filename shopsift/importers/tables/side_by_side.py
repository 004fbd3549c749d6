"""Reads a sheet that is set in columns like a newspaper, with the same headings repeated."""

from collections.abc import Iterator, Sequence
from typing import Any

from shopsift.importers.tables.heading_rows import is_headings, texts_of
from shopsift.importers.tables.layout import Placed


def repeated_parts(headings: Sequence[Any]) -> list[slice]:
    """Return where the copies of a table's headings are, or nothing if there is only one."""
    texts = texts_of(headings)
    first = next(filter(None, texts), "")
    starts = [at for at, text in enumerate(texts) if text == first]
    if not first or len(starts) < 2:
        return []
    width = max(at for at in range(starts[1]) if texts[at]) + 1 - starts[0]
    parts = [slice(at, at + width) for at in starts]
    are_alike = len({texts[each] for each in parts}) == 1 and not any(texts[parts[-1].stop :])
    return parts if are_alike and is_headings(texts[parts[0]], {}) else []


def split_rows(rows: Iterator[Placed], parts: Sequence[slice]) -> Iterator[Placed]:
    for place, row in rows:
        if isinstance(row, str):
            yield place, row
        else:
            # Cells past the last heading stay in their row, where they show its fault.
            yield from ((place, row[each]) for each in parts[:-1])
            yield place, row[parts[-1].start :]
