"""Reads how many pieces a price is for, as lists of screws and cables give it for 100 or 1,000."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from shopsift.errors import InputError
from shopsift.importers.tables import values
from shopsift.importers.tables.column_values import ColumnValues
from shopsift.importers.tables.heading_words import MAX_HEADING, meanings_of
from shopsift.importers.tables.price_words import statements_in

_PER = r"(?:\b(?:per|je|pro|за|par|už)\b|(?<!\d)/|(?<=[.,]\d\d)/) ?"
_THOUSAND = r"тыс\w*|tuh\w*|tsd|tausend|thousand"
_COUNT = (
    rf"(?P<count>\d{{1,2}}[ .,'’]000|\d{{1,5}}|{_THOUSAND}|hundred|hundert)(?:[.,]0+)?(?![\d%])"
)
# Goods that are sold by the metre have a metre's price. A price for 100 g is left as it is.
_PIECE = (
    r"(?:tk|tük\w+|pcs?|pieces?|ea|each|units?|шт\w*|st|stk|stck|stück|kpl|gab|vnt|szt|ks|m|м)\b"
)
_CELL = re.compile(rf"(?i)(?P<per>{_PER})?{_COUNT}\.? ?(?P<unit>[^\d]*)")
_IN_A_TEXT = re.compile(
    rf"(?i)(?:{_PER}|(?=\d+ ?(?:tk|tüki) (?:kohta|eest|hind))(?<!\d)){_COUNT}\.? ?"
    rf"(?:{_PIECE}|(?=\)|$))"
)
# A name counts an article's contents by a word after the number, or by a sign before it.
_CONTENTS = r"pack|pk\b|ct\b|er\b|paar|pairs|пар\b|tbl|tab|табл|kaps|caps|капс|leht|sheets|лист|/"
_PACKS_IN_A_NAME = (
    re.compile(rf"(?i)(?<![\w.])(?<!\b\d,){_COUNT}[ -]?(?:{_PIECE}|{_CONTENTS})"),
    re.compile(rf"(?i)(?:\bN|№ ?|(?<!\d )\b[xх] ?|\((?=\d+\))|\b(?:pack|box) of ){_COUNT}\b"),
)
# Only a name for the quantity may have more words after it, since "Price per piece" is a price.
_QUANTITY_HEADING = re.compile(
    r"(?i)(?:preis[ _-]?(?:einh|basis|menge|dimension)|hinna ?(?:ühik|kogus|alus)|pricing[ _]unit"
    r"|ед(?:\.|иница) ?цены|(?:кратность|база) цены|peh?\b(?= *[(\[]|$)).*"
    r"|(?:[\w.]+\.)?price[ _-]?(?:per|basis|base[ _]?q\w+|quantity|qty)|(?:\w+\.)?price\.per"
    r"|per|preis[ _-]?(?:per|pro|je)|цена за(?: кол(?:-во|ичество))?"
)
# This heading is as often that of a price.
_PRICE_UNIT = re.compile(r"(?i)price[ _-]?unit")
_UNIT_HEADING = re.compile(
    r"(?i)(?:mõõt)?ühik|unit|uom|ед(?:иница)?(?:\.? ?изм\w*)?|(?:mengen)?einheit|me"
)
_TEN_PIECES = re.compile(rf"(?i)(?:{_PER})?10 ?{_PIECE}\.?")
_POWERS_OF_TEN = (1, 10, 100, 1000, 10_000)
# DATANORM gives the power of ten, and American lists give a Roman numeral or E for each.
_DATANORM = {"0": 1, "1": 10, "2": 100, "3": 1000}
_NUMERALS = {"E": 1, "C": 100, "M": 1000}


def is_quantity_column(heading: str, column: ColumnValues) -> bool:
    """Return whether a column such as `Preiseinheit` says how many pieces each price is for."""
    heading = heading.strip(" .:")
    if _PRICE_UNIT.fullmatch(heading):
        counts = (_CELL.fullmatch(text) for text in column.texts if re.search(r"\d", text))
        return bool(column.texts) and all(it and _count(it) in _POWERS_OF_TEN for it in counts)
    if not _QUANTITY_HEADING.fullmatch(heading):
        return False
    have_cents = [re.search(r"[.,](?!0+\b)\d+ ?€?$", text) is not None for text in column.texts]
    return 2 * sum(have_cents) <= len(have_cents)


def is_unit_column(heading: str, column: ColumnValues) -> bool:
    """Return whether a column has units such as "pcs" and "100 pcs", and not the sizes of packs."""
    if not _UNIT_HEADING.fullmatch(heading.strip(" .:")):
        return False
    counted = [each for each in map(_CELL.fullmatch, column.texts) if each]
    if any(each["per"] or not each["count"][0].isdigit() for each in counted):
        return True
    pieces = [_count(each) for each in counted if re.match(_PIECE, each["unit"], re.IGNORECASE)]
    has_single = 1 in pieces or any(re.match(_PIECE, it, re.IGNORECASE) for it in column.texts)
    return has_single and set(pieces) <= {1, 100, 1000}


def codes_in(cells: Iterable[Any], mark: str | None) -> Mapping[str, int]:
    """Return what the cells of a column of quantities stand for, where that is not plain.

    `mark` is the list's decimal mark, after which some programs write three zeros.
    """
    texts = set(filter(None, map(values.read_text, cells)))
    if texts <= _DATANORM.keys() and "0" in texts and texts & {"2", "3"}:
        return _DATANORM
    if texts & {"E", "C"}:
        return _NUMERALS
    # Beside "100 pcs", "10 pcs" is a quantity too, and no pack.
    has_hundreds = not {100, 1000}.isdisjoint(map(read_unit, texts))
    tens = filter(_TEN_PIECES.fullmatch, texts if has_hundreds else ())
    return {f"1{mark}000": 1, f"10{mark}000": 10} | dict.fromkeys(tens, 10)


def read_quantity(cell: Any, codes: Mapping[str, int]) -> int:
    """Return the number of pieces in a cell such as 100, "per 1.000" or "тыс. шт"."""
    text = values.read_text(cell) or ""
    if text in codes:
        return codes[text]
    if match := _CELL.fullmatch(text):
        # A bare number is always a quantity, but "10 pcs" is a pack, as of eggs.
        is_many = _count(match) >= 100 and re.match(_PIECE, match["unit"], re.IGNORECASE)
        return max(_count(match), 1) if is_many or not match["unit"] else 1
    if re.search(r"\d(?<![mм][23])", text) and not re.fullmatch(r"[\d.,]+ ?[^\W\d]{1,2}", text):
        if count := quantity_in(text):
            return count
        if not meanings_of(text) & {"measure", "pack"}:
            raise InputError(f"its price is for {text[:40]}, which is no number of pieces")
    return 1


def read_unit(cell: Any) -> int | None:
    """Return the number of pieces in a unit of measure. A smaller count is the size of a pack."""
    match = _CELL.fullmatch(values.read_text(cell) or "")
    is_many = match and not match[0].isdigit() and _count(match) in (100, 1000)
    return read_quantity(cell, {}) if is_many else None


def quantity_in(cell: Any) -> int | None:
    """Return the number of pieces in a text such as "12,50 €/100 Stk" or "Price per 1000"."""
    match = _IN_A_TEXT.search(cell[:MAX_HEADING]) if isinstance(cell, str) else None
    return count if match and (count := _count(match)) in (100, 1000) else None


def quantity_said(note: str) -> int | None:
    """Return the number of pieces in a note such as "All prices are per 100 pieces"."""
    lines = filter(quantity_in, statements_in(note))
    said = (it for it in lines if meanings_of(it) & {"price", "discount", "delivery"} == {"price"})
    return quantity_in(next(said, ""))


def is_pack_of(name: str | None, count: int) -> bool:
    """Return whether an article's name says that it is so many pieces, as "Screws 100 pcs" does."""
    found = (each for form in _PACKS_IN_A_NAME for each in form.finditer(name or ""))
    return any(_count(each) == count for each in found)


def _count(match: re.Match[str]) -> int:
    if digits := re.sub(r"\D", "", match["count"]):
        return int(digits)
    return 100 if match["count"].lower().startswith("hund") else 1000
