"""Reads a table with a row for each weight or measure as if it were a list of choices."""

from decimal import Decimal
from itertools import islice

from shopsift.extract.heuristics.amounts import Amount
from shopsift.extract.values.prices import MONEY
from shopsift.extract.values.text import clean, text_of
from shopsift.extract.variants.controls import UNNAMED, Choice, Control
from shopsift.extract.variants.dimensions import are_amounts

_MOST_ROWS = 100


def price_table(paid: Amount | None, price: Decimal | None) -> list[Control]:
    """Return the table in which the product's price stands, if each priced row has one amount."""
    if not paid or paid.value != price:
        return []
    own = next(paid.element.iterancestors("tr"), None)
    rows = None if own is None else own.getparent()
    choices = []
    for row in islice(rows.iterchildren("tr"), _MOST_ROWS) if rows is not None else ():
        cells = [clean(text_of(each), 200) for each in row.iterchildren("td", "th")]
        prices = [each for each in cells if MONEY.search(each)]
        names = [each for each in cells if each not in prices and are_amounts([each])]
        if prices and (len(names) != 1 or len(names[0]) > 20):
            return []
        if prices:
            choices.append(Choice(" | ".join(names + prices), row, row))
    return [Control(UNNAMED, choices, "", "", is_required=True)] if len(choices) > 1 else []
