"""Finds the amounts of money near the heading, each with the words around it.

A piece is one text node of the page, and a position is its index: see `layout.Layout`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, takewhile

from lxml.etree import _Element as Element

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.values.prices import MONEY, SIGN, has_sign, is_currency, read_amount
from shopsift.extract.values.text import INLINE, one_line

# An element with such a class or id holds a price.
PRICE_NAME = re.compile(
    r"pric|hind|cena|cijen|preis|prix|prec[io]|prezz|prij?s|hinta|kaina|cost|amount|money"
)
_DIGITS = re.compile(r"[\d\s.,'’]+(?:[-–]|:-)?")
# This is a number with a word that may be a currency's sign, and perhaps with a label before both.
_BARE = re.compile(
    r"(?:\D{2,20}[:：] ?)?(?P<amount>(\D{0,4}?) ?\d[\d ,.'’]*(?:[-–]|:-)? ?(\D{0,5}))"
)
_WHOLE_UNITS = re.compile(r"(?<![.,]\d)(?<![.,])\d[.,]?$")
_REST = re.compile(".+")
_CENTS = re.compile(r"[.,]?\s?\d\d(?!\d|[.,]\d|\s?%)")
_CENTS_ALONE = re.compile(r"[.,]\d\d(?![\d.,])")
# In "Size 44 139,00 €" the size is not the price's thousands, as it is in "King size 12 990 kr".
_SIZE_FIRST = re.compile(rf"(?i)^{vocabulary.SIZE.pattern}:? \d\d(?= \d{{3}}(?!\d))")
_HAS_DIGIT = re.compile(r"\d").search
_MOST_AFTER, _MOST_BEFORE = 14, 7
# A regular price is within this many pieces of the price.
BESIDE = 8


@dataclass(eq=False)
class Amount:
    """An amount of money on the page, which may or may not be the product's price."""

    value: Decimal
    # This is the currency's sign or code as written, and may be empty.
    sign: str
    element: Element
    position: int
    # These are the words before and after the amount, in lower case.
    before: str
    after: str
    # This is the text of the next piece, if it may describe the amount, as "/ kg" does.
    beside: str
    # `price.ranked_amounts` fills in the rest. An amount is `in_list` if several others are laid
    # out just like it.
    rejected: str | None = None
    score: float = 0
    in_list: bool = False
    # The amount is labelled as lacking VAT, and the page shows none with VAT in its place.
    is_net: bool = False

    @property
    def words(self) -> str:
        """Return all the words around the amount."""
        return f"{self.before} | {self.after} {self.beside}"


def find_amounts(layout: Layout, reach: int, expected: Decimal | None = None) -> list[Amount]:
    """Return the amounts that are nearest to the heading, within `reach` pieces of it.

    The search ends soon after the `expected` amount, if that is found.
    """
    amounts, end = [], layout.heading_position + reach
    positions = takewhile(
        lambda at: at < end, range(layout.heading_position + 1, len(layout.texts))
    )
    for amount in _amounts_in(layout, positions):
        amounts.append(amount)
        if len(amounts) == _MOST_AFTER:
            end = amount.position
        elif amount.value == expected and not layout.rejection(amount.element):
            end = min(end, amount.position + BESIDE + 1)
    start = max(2 * layout.heading_position - end, 0)
    return (
        amounts + list(_amounts_in(layout, range(start, layout.heading_position)))[-_MOST_BEFORE:]
    )


def _amounts_in(layout: Layout, positions: Iterable[int]) -> Iterator[Amount]:
    texts, taken = layout.texts, -1
    for position in positions:
        text = texts[position]
        if position > taken and len(text) < 120 and _HAS_DIGIT(text):
            # Most numbers are not money, and this test rules them out quickly.
            ends_in_number = len(text) < 30 and text.rstrip(".,:-–")[-1:].isdigit()
            if (
                ends_in_number
                or has_sign(text)
                or (len(text) < 20 and _names_price(layout, position))
            ):
                phrase = _Phrase(layout, position)
                yield from phrase.amounts()
                taken = phrase.last


def _names_price(layout: Layout, position: int) -> bool:
    """Return whether the element of a piece, or its parent, is named as a price's."""
    element = layout.owner(position)
    return any(
        PRICE_NAME.search(class_names_of(each)) or each.get("itemprop") == "price"
        for each in (element, *islice(element.iterancestors(), 1))
    )


class _Phrase:
    """A piece with a number, joined to neighbours that hold its thousands, cents or sign.

    Shops often put each part of a price in its own element. `last` is the position of the last
    piece that was joined.
    """

    def __init__(self, layout: Layout, position: int) -> None:
        self._layout, self._position = layout, position
        self._element = layout.owner(position)
        self._near_ancestors = _up_to_grandparent(self._element)
        self._first = self.last = position
        self._text = _SIZE_FIRST.sub(r"\g<0>:", one_line(layout.texts[position]))
        if _CENTS_ALONE.match(self._text) and not _DIGITS.fullmatch(self._piece(position - 1)):
            self._text = f"0{self._text}"
        self._take_thousands()
        self._take_cents()
        if not has_sign(self._text):
            self._take_sign()

    def _piece(self, number: int) -> str:
        """Return the text at a position if its element is no further than a cousin, or else ""."""
        layout = self._layout
        if 0 <= number < len(layout.texts) and self._near_ancestors & _up_to_grandparent(
            layout.owner(number)
        ):
            return one_line(layout.texts[number][:80])
        return ""

    def _take_thousands(self) -> None:
        while re.fullmatch(r"\D?\d{1,3}(?: \d{3})*", self._text) and re.match(
            r"\d{3}(?!\d)", following := self._piece(self.last + 1)
        ):
            if line_of(self._layout.owner(self.last + 1)) is not line_of(self._element):
                break
            self._text, self.last = f"{self._text} {following}", self.last + 1

    def _take_cents(self) -> None:
        if _WHOLE_UNITS.search(self._text):
            at = self.last + 1 + (self._piece(self.last + 1) in (",", "."))
            if _CENTS.match(cents := self._piece(at)) and len(cents) < 12:
                self._text, self.last = f"{self._text.rstrip('.,')},{cents.lstrip('., ')}", at

    def _take_sign(self) -> None:
        before, after = self._piece(self._first - 1), self._piece(self.last + 1)
        follows = SIGN.match(after) and not _HAS_DIGIT(after[:4])
        # A sign between two numbers belongs to the first, if the second has one after it too.
        if SIGN.fullmatch(before) and not (follows and _HAS_DIGIT(self._piece(self._first - 2))):
            self._text, self._first = f"{before} {self._text}", self._first - 1
        elif follows:
            self._text, self.last = f"{self._text} {after}", self.last + 1

    def amounts(self) -> Iterator[Amount]:
        """Yield the phrase's amounts."""
        text, layout = self._text, self._layout
        matches = list(MONEY.finditer(text)) if has_sign(text) else []
        local_sign = ""
        if not matches:
            matches, local_sign = self._bare_amount()
        starts, ends = (
            [0, *(m.end() for m in matches)],
            [*(m.start() for m in matches[1:]), len(text)],
        )
        for match, start, end in zip(matches, starts, ends, strict=False):
            if value := read_amount(_low_end(match), language=layout.document.language):
                before, after = text[start : match.start()], text[match.end() : end]
                if not start and not before.strip(" :(~"):
                    before = self._label() + before
                beside = self._suffix() if end == len(text) and not after.strip(" )*") else ""
                sign = found[0] if (found := SIGN.search(match[0])) else local_sign
                words = before.lower(), after.lower(), beside.lower()
                yield Amount(value, sign, self._element, self._position, *words)

    def _bare_amount(self) -> tuple[list[re.Match[str]], str]:
        """Return the match of an amount without a well-known sign, and any local sign beside it.

        Such a number counts only in a price's element, or after a label that is just "Price:".
        """
        text, document = self._text, self._layout.document
        if not (bare := _BARE.fullmatch(text)):
            return [], ""
        sign = (bare[2] + bare[3]).strip()
        if sign and not is_currency(sign, document.host, document.language):
            return [], ""
        if (label := text[: bare.start("amount")]) or not _names_price(
            self._layout, self._position
        ):
            label = (label or self._piece(self._first - 1)).lower().strip()
            if not (label.endswith((":", "：")) and vocabulary.PRICE.fullmatch(label[:-1].strip())):
                return [], ""
        return [_REST.search(text, bare.start("amount")) or bare], sign

    def _label(self) -> str:
        """Return the piece before the amount if it is the amount's label, or else ""."""
        layout, at = self._layout, self._first - 1
        text = self._piece(at)
        if not 1 < len(text) <= 50 or at == layout.heading_position or MONEY.search(text):
            return ""
        if text.endswith((":", "：")):
            return text
        follows_amount = at > 0 and MONEY.search(layout.texts[at - 1][-20:])
        same_line = line_of(layout.owner(at)) is line_of(self._element) and not follows_amount
        # Text that opens a small block or a table's row can only be about the amount in it.
        blocks = [self._element, *islice(self._element.iterancestors(), 2)]
        is_pair = any(layout.position(block) == at and len(block) <= 3 for block in blocks)
        return text if is_pair or (same_line and not _HAS_DIGIT(text)) else ""

    def _suffix(self) -> str:
        """Return the piece after the amount if it may describe it and labels no other, or ""."""
        text, following = self._piece(self.last + 1), self._piece(self.last + 2)
        if not 0 < len(text) <= 25 or text.endswith(":") or MONEY.search(text):
            return ""
        if text.startswith("/"):
            return text + (following if text == "/" else "")
        owner = self._layout.owner(self.last + 1)
        if owner.tag in ("button", "a") or line_of(owner) is not line_of(self._element):
            return ""
        is_label = (MONEY.match(following) or _DIGITS.fullmatch(following)) and line_of(
            self._layout.owner(self.last + 2)
        ) is line_of(owner)
        return "" if is_label else text


def line_of(element: Element) -> Element:
    """Return the nearest element that is not inline: the element itself, or an ancestor."""
    around = (element, *islice(element.iterancestors(), 4))
    return next((each for each in around if each.tag not in INLINE), element)


def _low_end(match: re.Match[str]) -> str:
    """Return the text of a matched amount, or of its low end if it is a range.

    "10,00 – 20,00 €" is a range. "Size 42 - 20,00 €" is not, since its two numbers are not written
    alike, and gives the second.
    """
    low = match.groupdict().get("low")
    if not low:
        return match[0]
    high = match.string[match.end("low") : match.end()].lstrip(" -–")
    alike = bool(re.search(r"[.,]\d\d$", low)) == bool(re.search(r"[.,]\d\d(?!\d)", high))
    return low if alike and not match.string[: match.start()][-1:].isalpha() else high


def _up_to_grandparent(element: Element) -> set[Element]:
    return {element, *islice(element.iterancestors(), 2)}
