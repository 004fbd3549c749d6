"""Rows that have one offer each, held as columns so that they can be handled together."""

from collections.abc import Iterator, Sequence
from itertools import compress

from shopsift.importers.entries import Entry
from shopsift.records import OFFER_FIELDS, Columns, Offer

# These fields of an `Entry` have columns beside those of its offer's fields.
ROW_FIELDS = ("place", "shop", "id", "digest", "traits", "time")
ROWS_IN_A_BATCH = 4096


def fits_columns(entry: Entry) -> bool:
    """Return whether columns can hold all that is stored of an entry."""
    is_one_offer = entry.is_row and len(entry.offers) == 1 and not (entry.page or entry.replaces)
    return is_one_offer and entry.offers[0].sku_source != "url"


def columns_of(entries: Sequence[Entry]) -> Columns:
    offers = [entry.offers[0] for entry in entries]
    columns = {name: [getattr(each, name) for each in offers] for name in OFFER_FIELDS}
    return columns | {name: [getattr(each, name) for each in entries] for name in ROW_FIELDS}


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


def only(columns: Columns, are_kept: Sequence[object]) -> Columns:
    """Return the rows for which `are_kept` has a true value."""
    if all(are_kept):
        return columns
    return {name: list(compress(column, are_kept)) for name, column in columns.items()}
