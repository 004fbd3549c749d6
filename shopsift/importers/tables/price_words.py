"""What the words around an amount say of it, in a cell or in a note about a whole list."""

import re
from collections.abc import Iterator
from itertools import filterfalse, takewhile
from typing import Any

from shopsift.errors import InputError
from shopsift.extract.heuristics.tax_words import NOT_REGISTERED, find_net, says_gross
from shopsift.extract.values.prices import MONEY
from shopsift.importers.tables.heading_words import (
    MAX_HEADING,
    UNKNOWN,
    is_net,
    meanings_of,
    spells_out_net,
)

_NUMBER = r"(?:\d{1,3}(?:,\d\d)*(?:[ .,'’]\d{3})+|\d+)(?:[.,]\d+)?(?!\d)"
# A second amount in brackets, a rate of VAT and the measure of a unit price only explain a price.
_REMARK = re.compile(
    r"(?<=.)\([^()]*\d[^()]*\)|\d+(?:[.,]\d+)? ?%|(?<=[^\d\s]) ?/ ?[\d.,]+ ?\w+|[mм][23]"
)
_RANGE = re.compile(
    rf"(?i)({_NUMBER})\D{{0,4}}?(?:[-–]| to | kuni | до | bis )\D{{0,2}}({_NUMBER})"
)
_FROM = re.compile(r"(?i)(?:alates|al\.|from|от|ab|nuo|no|alk\.|alkaen) ?\D?\d")
_WITH_CENTS = re.compile(r"(?i)(\d) ?(€|руб\.?|р\.) ?(\d\d)(?: ?коп\.?)?$")
_WAS_AND_NOW = re.compile(r"(?i)\b(?:now|nüüd|сейчас)\b")
_SCALED = re.compile(r"(?i)\d ?(?:тыс|млн|tuh|mln|k\b|senti?\b|cents?\b|ct\b|коп)")
# A clause with one of these offers other prices than the list's, on request or to some buyers.
_OTHER_PRICES = re.compile(
    r"(?i)\b(?:(?:on|upon|by) request|ask (?:us|for)|can (?:buy|order)|küsi(?:ge|da|mis\w+)?"
    r"|soovi korral|saab osta|по запросу|уточня\w+|возможн[аоы]|auf anfrage"
    r"|(?:with|have) an? (?:valid )?vat (?:number|id))\b"
)
_BETWEEN_CLAUSES = re.compile(r"(?i)([.,;!(|]| (?:[-–—/]|and|but|ja|ning|и|und) )")
# The "net" and "without" in these are not said of the prices.
_ASIDE = re.compile(
    r"(?i)\w\.net\b|\bnet (?:\d+(?![\d %]*(?:%|vat))|weight)|\bneto ?kaal\w*|\bвес\w* нетто"
    r"|\bnettogewicht|\bwithout (?:\w+ )?notice|\bilma ette ?teata\w+|\bohne gewähr"
    r"|\bбез (?:\w+ )?(?:предупрежд|уведомл)\w+"
)


def one_amount(text: str) -> str:
    """Return a cell's text with only its price's number, which of a range is the lowest.

    Raise `InputError` if any of several numbers may be the price.
    """
    plain = _WITH_CENTS.sub(r"\1,\3 \2", text)
    plain = (_REMARK.sub("", plain) if MONEY.search(plain) else plain).strip()
    if MONEY.search(plain):
        plain = _RANGE.sub(r"\1", plain)
    if _SCALED.search(plain):
        raise InputError(f"{text[:40]} is not a price in whole units")
    if (
        len(re.findall(_NUMBER, plain)) > 1
        and MONEY.search(plain)
        and not _WAS_AND_NOW.search(plain)
    ):
        raise InputError(f"{text[:40]} has several numbers that may be the price")
    return plain


def is_lowest(cell: Any) -> bool:
    """Return whether a cell has a range of prices, or the start of one."""
    text = _worded(cell)
    return bool(text and (_FROM.match(text) or _RANGE.search(text)))


def lacks_vat(cell: Any) -> bool:
    """Return whether a cell says something like "10 € + VAT"."""
    text = _worded(cell)
    return bool(text and find_net(text))


def _worded(cell: Any) -> str:
    """Return a cell's text without its remarks, or nothing if it is only an amount."""
    has_words = isinstance(cell, str) and cell.strip("0123456789., €")
    return _REMARK.sub("", cell[:MAX_HEADING]).lower() if has_words else ""


def says_prices_lack_vat(note: str) -> bool:
    """Return whether a line of a note says something like "All prices exclude VAT"."""
    return any(map(_says_net, _of_prices(note)))


def says_prices_have_vat(note: str) -> bool:
    return any(says_gross(each.lower()) for each in _of_prices(note))


def statements_in(note: str) -> Iterator[str]:
    """Yield a note's lines, without what they say in passing or of prices that are not listed."""
    for line in note.splitlines():
        clauses = _BETWEEN_CLAUSES.split(_ASIDE.sub(" ", line[:MAX_HEADING]))
        yield "".join(filterfalse(_OTHER_PRICES.search, clauses))


def _says_net(text: str) -> bool:
    words, lower = meanings_of(text), text.lower()
    # In "Fence 1 km without posts", the two words meet only by chance.
    is_meant = "price" in words or UNKNOWN not in words or spells_out_net(text)
    is_final = says_gross(lower) or NOT_REGISTERED.search(lower)
    return is_net(words) and is_meant and not is_final


def _of_prices(note: str) -> Iterator[str]:
    """Yield the parts of a note that are about the list's prices."""
    for line in statements_in(note):
        # What follows a word for delivery is about that.
        start = " ".join(takewhile(lambda it: "delivery" not in meanings_of(it), line.split()))
        # What follows an amount, such as the smallest order, is about that, unless it names prices.
        for part in MONEY.sub("\n", start).splitlines():
            words = meanings_of(part)
            if "price" in words or ("vat" in words and not MONEY.search(line)):
                yield part
