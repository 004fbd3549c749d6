"""Tells what a column holds from a sample of its cells."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

from shopsift.errors import InputError
from shopsift.extract.values.codes import read_availability
from shopsift.extract.values.locales import currency_codes
from shopsift.extract.values.prices import MONEY
from shopsift.importers.tables import values

# A column is of a kind if this share of its filled cells is, since some may be titles or faults.
_MOST = 0.7
_PICTURE = re.compile(r"(?i)\.(?:jpe?g|png|webp|gif|avif)\b|/(?:images?|img|photos?)/")
_LINK = re.compile(r"(?i)(?:https?:)?//\S|www\.\S")
_CODE = re.compile(r"(?=.*\d)[\w./-]{2,30}")
_CENTS = re.compile(r"\d[\d ,.]*[.,]\d\d")
_WORD = re.compile(r"[^\W\d_]{3}")
_DATE = re.compile(r"\d[./-]\d\d?[./-]\d|\d\.? [^\W\d]{3,} \d{4}|[^\W\d]{3} \d\d?, \d{4}")
_LONGEST_NAME = 150


class ColumnValues:
    """A sample of one column's cells, which has a place for the empty ones too."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self._cells = cells

    @cached_property
    def texts(self) -> list[str]:
        return list(filter(None, (values.read_text(cell, 300) for cell in self._cells)))

    @cached_property
    def amounts(self) -> list[Decimal | None]:
        """Each cell's price, or None."""
        mark, found = values.decimal_mark(self._cells) or ".", []
        for cell in self._cells:
            amount = None
            with suppress(InputError):
                amount = values.read_price(cell, mark)
            found.append(amount)
        return found

    def _mostly(self, test: Callable[[str], object]) -> bool:
        return sum(bool(test(each)) for each in self.texts) > _MOST * len(self.texts)

    @property
    def are_amounts(self) -> bool:
        """Whether the cells are numbers that a price could be."""
        count = sum(1 for each in self.amounts if each and each < 10**8)
        filled = sum(1 for each in self.texts if each.strip("0.,"))
        return count > filled / 2 and not self._mostly(lambda text: len(text) > 20)

    @property
    def name_a_currency(self) -> bool:
        formatted = sum(isinstance(cell, values.Amount) for cell in self._cells)
        return formatted > _MOST * len(self.texts) or self._mostly(MONEY.fullmatch)

    @property
    def have_cents(self) -> bool:
        """Whether the numbers are written as prices are, and not as counts or weights."""
        if all(isinstance(cell, str) or cell is None for cell in self._cells):
            return self._mostly(_CENTS.fullmatch)
        fractions = [each % 1 for each in self.amounts if each]
        return all(each == round(each, 2) for each in fractions) and any(
            each != round(each, 1) or each == Decimal("0.9") for each in fractions
        )

    @property
    def are_barcodes(self) -> bool:
        """Whether the cells have check digits. One short number in ten has one by accident."""

        def is_barcode(text: str) -> bool:
            with suppress(InputError):
                code = values.read_number_code(text, "gtin")
                return bool(code) and (len(text) > 11 or len(self.texts) > 4)
            return False

        return self._mostly(is_barcode)

    @property
    def are_pictures(self) -> bool:
        return self._mostly(lambda text: _LINK.match(text) and _PICTURE.search(text))

    @property
    def are_pages(self) -> bool:
        """Whether the cells are links to pages, with one of its own for most rows."""
        is_file = re.compile(r"(?i)\.(?:pdf|docx?|zip|mp4)\b|youtu\.?be").search
        return self._are_distinct(0.5) and self._mostly(
            lambda text: _LINK.match(text) and not _PICTURE.search(text) and not is_file(text)
        )

    @property
    def are_currencies(self) -> bool:
        is_known = currency_codes().__contains__
        return len(set(self.texts)) < 6 and self._mostly(lambda it: is_known(it) or it in "€$£₽")

    @property
    def are_stock_words(self) -> bool:
        return self._mostly(lambda text: "/" not in text[:6] and read_availability(text))

    @property
    def are_yes_or_no(self) -> bool:
        return bool(self.texts) and all(values.read_yes(each) is not None for each in self.texts)

    @property
    def are_digits(self) -> bool:
        return all(map(str.isdigit, self.texts))

    @property
    def have_dates(self) -> bool:
        return self._mostly(_DATE.search)

    @property
    def are_codes(self) -> bool:
        return self._mostly(_CODE.fullmatch)

    @property
    def are_words(self) -> bool:
        return self._mostly(lambda text: _WORD.search(text) and not _LINK.match(text))

    @property
    def likeness_to_names(self) -> float:
        """The mean length of cells that are long, distinct and made of words, or else 0."""
        if not (self.are_words and self._are_distinct(_MOST)) or self.are_codes:
            return 0
        length = sum(map(len, self.texts)) / len(self.texts)
        is_filled = len(self.texts) > len(self._cells) / 2
        return length if is_filled and 6 <= length <= _LONGEST_NAME else 0

    def _are_distinct(self, share: float) -> bool:
        return len(set(self.texts)) > share * len(self.texts)
