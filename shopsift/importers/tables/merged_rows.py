"""Gives a merged cell's value to each of the offers that it spans."""

from collections.abc import Iterator

from shopsift.importers.tables.layout import Layout, Placed
from shopsift.importers.tables.variants import OPTIONS
from shopsift.importers.tables.workbooks.worksheet import Covered

# A row with none of these of its own only continues the offer above it, as a further line of a
# description or a price for a larger quantity does.
_TELLING = ("name", "sku", "gtin", "mpn", "id", "url", *OPTIONS)


def with_merged_cells(rows: Iterator[Placed], layout: Layout) -> Iterator[Placed]:
    for place, row in rows:
        if Covered in map(type, row):
            is_an_offer = any(layout.position(row, field) is not None for field in _TELLING)
            row = [(it.value if is_an_offer else None) if type(it) is Covered else it for it in row]
        yield place, row
