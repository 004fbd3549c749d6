"""What a table looks like and how it would be read, without reading all of it or storing any."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from shopsift.errors import InputError
from shopsift.extract.values.prices import has_sign
from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import page_reader, read_entries, table_format
from shopsift.importers.opening import Source
from shopsift.importers.tables import values
from shopsift.importers.tables.columns import AMOUNTS, USER_FIELDS, price_candidates
from shopsift.importers.tables.layout import Layout
from shopsift.importers.tables.tables import TableStart

_CODE = re.compile(r"\d ?[A-Z]{3}$|^[A-Z]{3} ?\d")


class Preview(NamedTuple):
    """One table's headings, first rows and recognised columns."""

    # This says where the headings are, such as "sheet Hinnad, row 3".
    place: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    # This maps each recognised field to the heading of its column.
    columns: dict[str, str]
    # These are the headings of the columns that hold amounts, and so might be the price.
    price_candidates: list[str]
    # This is the platform whose export the table is.
    platform: str | None
    # The first rows name these shops, by a column or by their URLs.
    shops: set[str]
    # This is the "cells", their "format", or the "title" above them, or None if nothing names it.
    currency_source: str | None

    @property
    def has_prices(self) -> bool:
        return not self.columns.keys().isdisjoint(AMOUNTS)


def preview(path: Path, read_options: ReadOptions) -> Preview | None:
    """Return a file's first table, or None if it holds something else, such as pages.

    A table without names or prices is returned too. An unreadable file raises `InputError`.
    """
    source = Source(path)
    if page_reader(source) or table_format(source) == "nquads":
        return None
    options = replace(read_options, describes_tables=True)
    first = next(read_entries(source, options, whole_pages=False), None)
    return preview_of(first) if isinstance(first, TableStart) else None


def preview_of(start: TableStart) -> Preview:
    layout, rows = start.layout, start.first_rows
    found = {field: layout.columns[field] for field in USER_FIELDS if field in layout.columns}
    cells = [layout.cells(row) for row in rows]
    return Preview(
        place=start.place,
        headings=layout.headings,
        rows=rows,
        columns={field: layout.headings[at] for field, (at, *_) in found.items()},
        price_candidates=price_candidates(layout.headings, layout.columns, rows),
        platform=start.platform,
        shops=set(filter(None, map(_shop_in, cells))),
        currency_source=_currency_source(layout, cells),
    )


def _shop_in(cells: dict[str, Any]) -> str | None:
    with suppress(InputError):
        text = values.read_text(cells.get("shop")) or values.read_address(cells.get("url"))
        return text and values.read_shop(text)
    return None


def _currency_source(layout: Layout, rows: Sequence[dict[str, Any]]) -> str | None:
    amounts = [row.get(field) for row in rows for field in AMOUNTS]
    texts = (cell for cell in amounts if isinstance(cell, str))
    is_written = any(has_sign(text) or _CODE.search(text) for text in texts)
    if is_written or layout.currencies or any(row.get("currency") for row in rows):
        return "cells"
    if any(isinstance(cell, values.Amount) for cell in amounts):
        return "format"
    return "title" if layout.title_currency else None
