"""Tells one shop's list from a table of many shops' offers, where no row names its shop."""

import re
from decimal import Decimal

from shopsift.records import Row

# Single shops' catalogues were measured to have at most a third of a per cent of reworded repeats.
_MOST_REPEATS = 0.005
# Two rows are taken for one article only if neither price is more than this many times the other.
_PRICE_RATIO = Decimal("1.5")


class ShopSigns:
    """Counts what a table's rows show of how many shops they come from.

    An SKU is a shop's own code, so rows that carry SKUs are one shop's articles. The exception is a
    table that has articles again under another SKU and in other wording, as other shops list them.
    """

    def __init__(self) -> None:
        self._rows = self._with_sku = self._repeats = 0
        self._first: dict[int, tuple[str, int, Decimal | None]] = {}

    def add(self, row: Row) -> None:
        self._rows += bool(row["name"])
        if row["sku"]:
            self._with_sku += 1
            repeats = [
                self._is_repeat(key, row) for key in (row["gtin"], _words(row["name"])) if key
            ]
            self._repeats += any(repeats)

    @property
    def is_one_shop(self) -> bool:
        return 2 * self._with_sku > self._rows and self._repeats <= _MOST_REPEATS * self._with_sku

    def _is_repeat(self, key: str, row: Row) -> bool:
        wording, price = hash(row["name"]), row["price"]
        sku, its_wording, its_price = self._first.setdefault(
            hash(key), (row["sku"], wording, price)
        )
        prices = [each for each in (price, its_price) if each] or [0]
        is_near = max(prices) <= _PRICE_RATIO * min(prices)
        return bool(sku != row["sku"] and its_wording != wording and is_near)


def _words(name: str) -> str:
    """Return a name without its case, punctuation and word order. Numbers keep their order."""
    words, numbers = (re.findall(each, name.casefold()) for each in (r"[^\W\d_]+", r"\d+"))
    return " ".join([*sorted(words), *numbers])
