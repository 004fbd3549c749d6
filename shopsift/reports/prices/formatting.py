"""Formats a table of price statistics as text, for a terminal or a web page."""

from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa

from shopsift.prices.change_statistics import BINS
from shopsift.prices.events import CONDITIONAL_EVENTS, SIZE_CHANGE
from shopsift.store.offer_states import State
from shopsift.store.schemas import PRICE_NOTES
from shopsift.text import as_text, printable

# These columns are written to files, but a screen has no room for them.
_HIDDEN = {
    *("product_id", "offer_id", "offer_name", "url", "unit", "earlier_day", *BINS),
    *("old_offer_id", "old_quantity"),
}
# These are shown only in a table that has a stale price.
_STALENESS = {"seen_on", "state"}
# These are shown only in a table in which some row has them.
_RARE = {*PRICE_NOTES, *CONDITIONAL_EVENTS, SIZE_CHANGE, "quantity"}
# These columns hold identifiers, such as `sale_start`, which are shown as words.
_IDENTIFIER_COLUMNS = ("event", "censored")


class FormattedTable(NamedTuple):
    headings: list[str]
    # Whether each column is numeric, and so is aligned to the right.
    is_number: list[bool]
    rows: list[list[str]]


def format_table(table: pa.Table) -> FormattedTable:
    hidden = _HIDDEN | ({"category"} if "name" in table.schema.names else set())
    if "state" in table.schema.names and State.STALE not in table["state"].to_pylist():
        hidden |= _STALENESS
    hidden |= {name for name in _RARE & {*table.schema.names} if not any(table[name].to_pylist())}
    fields = [field for field in table.schema if field.name not in hidden]
    return FormattedTable(
        [field.name.replace("_percent", " %").replace("_", " ") for field in fields],
        [not pa.types.is_string(field.type) for field in fields],
        [[_cell(row, field.name) for field in fields] for row in table.to_pylist()],
    )


def _cell(row: dict[str, Any], name: str) -> str:
    value = row[name]
    if value is None:
        return "(none)" if name == "category" else ""
    if isinstance(value, bool):
        return "yes" * value
    if isinstance(value, Decimal):
        return as_text(value) + (f"/{row['unit']}" if name == "unit_price" else "")
    if name == "quantity":
        return f"{row['old_quantity']:g} to {value:g} {row['unit']}"
    if isinstance(value, float):
        return f"{value:+.1f}" * bool(value) if name == "change_percent" else f"{value:,.2f}"
    if isinstance(value, int):
        return f"{value:,}"
    return printable(value.replace("_", " ") if name in _IDENTIFIER_COLUMNS else value)
