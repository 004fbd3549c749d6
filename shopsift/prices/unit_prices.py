"""Unit prices, by the kilogram, litre or piece, from the quantities in an offer's name."""

from decimal import Decimal
from math import isclose, prod

import pyarrow as pa

from shopsift.dedup.products.parsing.quantities import PACK
from shopsift.dedup.products.parsing.title import without_quantities
from shopsift.prices.capacities import has_capacity
from shopsift.records import PRICE_LIMIT
from shopsift.store.schemas import PRICE

_LARGER_UNITS = {"g": "kg", "ml": "l"}


def content_of(name: str) -> tuple[float, str] | None:
    """Return the amount and unit (`kg`, `l` or `piece`) in a name, or None if that is unclear."""
    _, quantities = without_quantities(name)
    counts = [each.amount for each in quantities if each.unit == PACK]
    amounts = sorted(each for each in quantities if each.unit in _LARGER_UNITS)
    if any(each.unit == "ml" for each in amounts) and has_capacity(name, quantities):
        amounts = []
    if amounts and amounts[0].unit == amounts[-1].unit:
        # The parser gives "6 x 0,33 l" with its total, which must agree with `total`. In "10 tk 600
        # g" the weight may be one piece's or the whole pack's, so it is not used.
        total = amounts[0].amount * prod(counts)
        if total and isclose(total, amounts[-1].amount, rel_tol=1e-4):
            return total / 1000, _LARGER_UNITS[amounts[0].unit]
    return (counts[0], "piece") if len(counts) == 1 and counts[0] else None


def with_unit_prices(products: pa.Table) -> pa.Table:
    """Add the cheapest offer's `unit_price` and `unit`, from its name or else its product's."""
    prices, units = [], []
    for row in products.select(["min_price", "offer_name", "name"]).to_pylist():
        names = dict.fromkeys((row["offer_name"], row["name"]))
        amount, unit = next(filter(None, map(content_of, names)), (1.0, None))
        price = row["min_price"] / Decimal(str(amount))
        fits = unit and price < PRICE_LIMIT - 1
        prices.append(round(price, 2 if price >= 1 else 4) if fits else None)
        units.append(unit if fits else None)
    at = products.schema.get_field_index("spread_percent") + 1
    products = products.add_column(at, "unit", pa.array(units, pa.string()))
    return products.add_column(at, "unit_price", pa.array(prices, PRICE))
