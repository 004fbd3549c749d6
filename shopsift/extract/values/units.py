"""Converts a shop's price for some amount of goods, such as 100 g, to a price for one unit."""

import re
from decimal import Decimal

from shopsift.records import PRICE_LIMIT, PRICE_STEP

# Each unit has the words and UN/CEFACT codes for its parts, by how many of them make one unit.
_PARTS = {
    "kg": {1: "kg кг kilo kgm", 1000: "g г гр grm"},
    "l": {1: "l л ltr litre liter liiter литр", 100: "cl clt", 1000: "ml мл mlt"},
    "m": {1: "m м jm mtr"},
    "m2": {1: "m2 m² м2 м² mtk"},
    "piece": {1: "tk шт pc pcs count"},
}
_UNITS = {
    word: (unit, count)
    for unit, parts in _PARTS.items()
    for count, words in parts.items()
    for word in words.split()
}
_QUANTITY = rf"(\d{{1,6}}(?:[.,]\d{{1,3}})?)? ?(?<![^\W\d])({'|'.join(_UNITS)})(?![\w³])"
_AFTER = re.compile(rf"\W{{0,3}}(?:[^\W\d]{{2,3}} )? ?{_QUANTITY}")
# A quantity with nothing after it may be the size of the pack, unless "за" makes it the unit.
_IN_LABEL = re.compile(rf"{_QUANTITY}(?: hind\W*| ?[=:] ?|(?<=за кг) ?)$|\b(kilo|liitri)hind")


def unit_price(amount: Decimal, after: str, label: str = "") -> tuple[Decimal, str] | None:
    """Return the price of one kg, l, m, m2 or piece, and that unit; None for any other unit.

    The quantity is in the lower-case words `after` the amount, such as "/100 g", or in its `label`.
    """
    match = _AFTER.match(after) or _IN_LABEL.search(label)
    if not match:
        return None
    unit, parts = _UNITS[match[2] or {"kilo": "kg", "liitri": "l"}[match[3]]]
    quantity = Decimal((match[1] or "1").replace(",", "."))
    if not quantity or (price := amount * parts / quantity) >= PRICE_LIMIT - 1:
        return None
    return price.quantize(PRICE_STEP), unit
