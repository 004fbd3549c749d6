"""Finds the columns of a sale that only their company tells: its price, dates and switch."""

import re
from collections.abc import Mapping, Sequence

from shopsift.importers.tables.column_values import ColumnValues
from shopsift.importers.tables.heading_words import UNKNOWN, meanings_of

_SALE = {"sale", "discount"}
_TERMS = {"price", "valid", "neutral", "language"}
_OF_DATES = {"start", "end", "period", "date"}
# These words mean something else in other headings, and date a sale only in the last place.
_LAST_WORDS = {"с": "start", "no": "start", "по": "end", "lõpp": "end"}


def bare_sale_price(
    headings: Sequence[str], free: Mapping[int, ColumnValues], usual: ColumnValues
) -> dict[str, list[int]]:
    """Map `sale_price` to a column headed only "Sale", if its amounts cannot be discounts."""
    for at, values in free.items():
        if meanings_of(headings[at]) - {"neutral"} == {"sale"} and values.are_amounts:
            both = zip(values.amounts, usual.amounts, strict=True)
            pairs = [(sale, price) for sale, price in both if sale and price]
            are_lower = all(sale <= price for sale, price in pairs)
            # An amount off is mostly under half of the price, and a percentage is whole.
            are_large = sum(2 * sale > price for sale, price in pairs) > len(pairs) / 2
            if are_lower and are_large and any(sale % 1 for sale, _ in pairs):
                return {"sale_price": [at]}
    return {}


def sale_terms(headings: Sequence[str], free: Mapping[int, ColumnValues]) -> dict[str, list[int]]:
    """Map `sale_start`, `sale_end`, `sale_period` and `on_sale` to some of the `free` columns.

    Beside a sale price and a usual one, "Valid until" needs no word for a sale to be about it.
    """
    found: dict[str, list[int]] = {}
    for at in sorted(free, key=lambda at: not meanings_of(headings[at]) & _SALE):
        if field := _field_of(headings[at], free[at]):
            found.setdefault(field, [at])
    return found


def _field_of(heading: str, values: ColumnValues) -> str | None:
    words = meanings_of(heading)
    if (last := re.search(r"(\w+)\W*$", heading)) and (end := _LAST_WORDS.get(last[1].lower())):
        words = meanings_of(heading[: last.start()]) | {end}
    is_of_sales = bool(words & _SALE)
    rest = words - _TERMS - _SALE - ({UNKNOWN} if is_of_sales else set())
    if is_of_sales and not rest and values.are_yes_or_no:
        # A discount of 0 is an amount, which says nothing about a sale price.
        is_amount = words & {"discount", "price"} and "valid" not in words and values.are_digits
        return None if is_amount else "on_sale"
    if not rest <= _OF_DATES or (values.texts and not values.have_dates):
        return None
    if len(ends := rest & {"start", "end"}) == 1:
        return f"sale_{min(ends)}"
    is_period = ends or "period" in rest or (values.texts and "valid" in words)
    return "sale_period" if is_period else None
