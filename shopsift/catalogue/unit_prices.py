"""Unit prices, by the kilogram, litre or piece, as the shop gives them or from an offer's name."""

import re
from decimal import Decimal
from functools import lru_cache
from math import isclose, prod

import numpy as np
import pyarrow as pa

from shopsift.catalogue.capacities import has_capacity
from shopsift.dedup.arrays.sorted_keys import run_numbers, starts
from shopsift.dedup.products.parsing.quantities import PACK, Quantity
from shopsift.dedup.products.parsing.title import without_quantities
from shopsift.records import PRICE_LIMIT, Row
from shopsift.store.schemas import PRICE

LARGER_UNITS = {"g": "kg", "ml": "l"}
_UNIT = r" ?(?:k?g|[mc]?l|к?г|м?л)\b"
# Grocers leave out the space before an amount, as in "kohvipadjad36*6.9g". A code such as "B12" has
# fewer letters.
_GLUED = re.compile(rf"(?i)(?<=[^\W\d_]{{4}})(?=(?:\d+ ?[x*х×] ?)?\d[\d.,]*{_UNIT})")
_SPACED = re.compile(r"(?i)(\S*) ([1-9])(\s)(\d{3})(?= ?(?:g|ml|г|мл)\b)")


def parsed_name(name: str) -> tuple[str, frozenset[Quantity]] | None:
    """Return a name's other words and its quantities, or None if an amount in it is unclear."""
    name = _GLUED.sub(" ", name)
    if spaced := _SPACED.search(name):
        word, thousands, space, rest = spaced.groups()
        # "Jahu 1 500 g" weighs 1.5 kg, but "NAN 1 800 g" and "Nr. 2 500 g" are numbered goods.
        is_round = int(rest) % 250 == 0 and word.isalpha() and len(word) > 3 and not word.isupper()
        if space == " " and rest != "000" and not is_round:
            return None
        name = f"{name[: spaced.start(2)]}{thousands}{name[spaced.start(4) :]}"
    return without_quantities(name)


@lru_cache(10_000)
def content_of(name: str) -> tuple[float, str] | None:
    """Return the amount and unit (`kg`, `l` or `piece`) in a name, or None if that is unclear."""
    _, quantities = parsed_name(name) or ("", frozenset())
    counts = [each.amount for each in quantities if each.unit == PACK]
    amounts = sorted(each for each in quantities if each.unit in LARGER_UNITS)
    if any(each.unit == "ml" for each in amounts) and has_capacity(name, quantities):
        amounts = []
    if amounts and amounts[0].unit == amounts[-1].unit:
        # The parser gives "6 x 0,33 l" with its total, which must agree with `total`. In "10 tk 600
        # g" the weight may be one piece's or the whole pack's, so it is not used.
        total = amounts[0].amount * prod(counts)
        if total and isclose(total, amounts[-1].amount, rel_tol=1e-4):
            return round(total / 1000, 9), LARGER_UNITS[amounts[0].unit]
    return (counts[0], "piece") if len(counts) == 1 and counts[0] else None


def with_unit_prices(products: pa.Table) -> pa.Table:
    """Fill in `unit_price` and `unit` for the cheapest offers whose shops give none."""
    read = ["min_price", "offer_name", "name", "unit_price", "unit", "is_from_price"]
    found = list(map(unit_price_of, products.select(read).to_pylist()))
    for place, (name, kind) in enumerate({"unit_price": PRICE, "unit": pa.string()}.items()):
        column = pa.array([each[place] for each in found], kind)
        products = products.set_column(products.schema.get_field_index(name), name, column)
    return products


def with_quantities(prices: pa.RecordBatch) -> pa.RecordBatch:
    """Fill in `quantity`, `unit` and `unit_price` for rows of offers' price histories."""
    read = prices.select(["price", "name", "unit_price", "unit", "is_from_price"])
    # Most rows repeat the one before them, so only the first of each run is worked out.
    keys = [np.asarray(each.dictionary_encode("encode").indices) for each in read.columns]
    found = list(map(_measured, read.filter(starts(*keys)).to_pylist()))
    for place, name in enumerate(("quantity", "unit_price", "unit")):
        column = pa.array([each[place] for each in found], prices.schema.field(name).type)
        at = prices.schema.get_field_index(name)
        prices = prices.set_column(at, name, column.take(run_numbers(*keys)))
    return prices


def _measured(row: Row) -> tuple[float | None, Decimal | None, str | None]:
    name = row["name"] or ""
    amount, named_unit = content_of(name) or (None, None)
    offer = row | {"name": name, "offer_name": name, "min_price": row["price"]}
    unit_price, unit = unit_price_of(offer) if row["price"] else (None, None)
    return amount if unit in (None, named_unit) else None, unit_price, unit or named_unit


def unit_price_of(row: Row) -> tuple[Decimal | None, str | None]:
    """Return the shop's own unit price, or one from the offer's name or else its product's."""
    if row["unit_price"] and row["unit"]:
        return row["unit_price"], row["unit"]
    names = dict.fromkeys((row["offer_name"], row["name"]))
    content = next(filter(None, map(content_of, names)), None)
    # A "from" price need not be that of the amount in the name.
    if content is None or row["is_from_price"]:
        return None, None
    price = row["min_price"] / Decimal(str(content[0]))
    if price >= PRICE_LIMIT - 1:
        return None, None
    return round(price, 2 if price >= 1 else 4), content[1]
