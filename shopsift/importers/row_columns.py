"""Rows that have one offer each, held as columns so that they can be handled together."""

from collections.abc import Callable, Iterator
from typing import Any

from shopsift.importers.entries import Entry
from shopsift.records import OFFER_FIELDS, Columns, Offer, map_distinct

# These fields of an `Entry` have columns beside those of its offer's fields.
ROW_FIELDS = ("place", "shop", "id", "digest", "traits", "time")
ROWS_IN_A_BATCH = 4096


def fits_columns(entry: Entry) -> bool:
    """Return whether columns can hold all that is stored of an entry."""
    is_one_offer = entry.is_row and len(entry.offers) == 1 and not (entry.page or entry.replaces)
    return is_one_offer and entry.offers[0].sku_source != "url"


def columns_of(entry: Entry) -> Columns:
    columns = {name: [getattr(entry.offers[0], name)] for name in OFFER_FIELDS}
    return columns | {name: [getattr(entry, name)] for name in ROW_FIELDS}


def entries_of(columns: Columns) -> Iterator[Entry]:
    """Yield an entry for each row. A field that has no column has its default."""
    of_offer = [name for name in OFFER_FIELDS if name in columns]
    of_entry = [name for name in ROW_FIELDS if name in columns]
    offers, rows = (zip(*map(columns.__getitem__, n), strict=True) for n in (of_offer, of_entry))
    for offer, row in zip(offers, rows, strict=True):
        yield Entry(
            offers=[Offer(**dict(zip(of_offer, offer, strict=True)))],
            is_row=True,
            **{"place": "", **dict(zip(of_entry, row, strict=True))},
        )


def part_of(columns: Columns, start: int, end: int) -> Columns:
    return {name: column[start:end] for name, column in columns.items()}


def size_of(entry: Entry) -> int:
    """Return the number of offers that an entry stands for."""
    return len(entry.rows["name"]) if entry.rows else len(entry.offers)


def with_shops(entry: Entry, shop_for: Callable[[Any], str | None]) -> Entry:
    """Change an entry's shop, or those of its rows, and return the entry."""
    entry.shop = shop_for(entry.shop)
    if entry.rows:
        entry.rows["shop"] = map_distinct(shop_for, entry.rows["shop"], shop_for(None))
    return entry
