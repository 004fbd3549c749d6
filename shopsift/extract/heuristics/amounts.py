"""The amounts of money near the heading, each with the words around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, takewhile

from lxml.etree import _Element as Element

from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.html.tiles import names_of
from shopsift.extract.values.prices import MONEY, SIGN, has_sign, read_amount
from shopsift.extract.values.text import INLINE, one_line

PRICE_NAME = re.compile(r"pric|hind|cena|preis|prix|prec[io]|prezz|prij?s|hinta|kaina|cost|amount")
_DIGITS = re.compile(r"[\d\s.,'’]+(?:[-–]|:-)?")
_WHOLE_UNITS = re.compile(r"(?<![.,]\d)(?<![.,])\d[.,]?$")
_CENTS = re.compile(r"[.,]?\s?\d\d(?!\d|[.,]\d|\s?%)")
_HAS_DIGIT = re.compile(r"\d").search
_MOST_AFTER, _MOST_BEFORE = 14, 7
# A regular price is within this many pieces of the price.
BESIDE = 8


@dataclass
class Amount:
    value: Decimal
    sign: str
    element: Element
    position: int
    # The words around it, in lower case.
    before: str
    after: str
    # The next piece, where that may be about it.
    beside: str
    # What `price` makes of it. It is `in_list` if several others are laid out just like it.
    rejected: str | None = None
    score: float = 0
    in_list: bool = False


def find_amounts(layout: Layout, reach: int, expected: Decimal | None = None) -> list[Amount]:
    """The nearest ones within `reach` pieces of the heading, or as far as the `expected` one."""
    amounts, end = [], layout.at + reach
    positions = takewhile(lambda at: at < end, range(layout.at + 1, len(layout.texts)))
    for amount in _amounts_in(layout, positions):
        amounts.append(amount)
        if len(amounts) == _MOST_AFTER:
            end = amount.position
        elif amount.value == expected and not layout.rejected(amount.element):
            end = min(end, amount.position + BESIDE + 1)
    start = max(2 * layout.at - end, 0)
    return amounts + list(_amounts_in(layout, range(start, layout.at)))[-_MOST_BEFORE:]


def _amounts_in(layout: Layout, positions: Iterable[int]) -> Iterator[Amount]:
    texts, taken = layout.texts, -1
    for position in positions:
        text = texts[position]
        if position > taken and len(text) < 120 and _HAS_DIGIT(text):
            # Most numbers are no money, and this is the quick way to tell.
            ends_in_number = len(text) < 30 and text.rstrip(".,:-–")[-1:].isdigit()
            if ends_in_number or has_sign(text):
                phrase = _Phrase(layout, position)
                yield from phrase.amounts()
                taken = phrase.last


class _Phrase:
    """A piece with a number, and its neighbours where they hold its cents or its sign."""

    def __init__(self, layout: Layout, position: int) -> None:
        self._layout, self._position = layout, position
        self._element = layout.owner(position)
        self._family = _lineage(self._element)
        self._first = self.last = position
        self._text = one_line(layout.texts[position])
        self._take_thousands()
        self._take_cents()
        if not has_sign(self._text):
            self._take_sign()

    def _piece(self, number: int) -> str:
        """Another piece's text, if its element is at most a cousin of this one's."""
        layout = self._layout
        if 0 <= number < len(layout.texts) and self._family & _lineage(layout.owner(number)):
            return one_line(layout.texts[number][:80])
        return ""

    def _take_thousands(self) -> None:
        while re.fullmatch(r"\D?\d{1,3}(?: \d{3})*", self._text) and re.match(
            r"\d{3}(?!\d)", following := self._piece(self.last + 1)
        ):
            if _line_of(self._layout.owner(self.last + 1)) is not _line_of(self._element):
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
        text, layout = self._text, self._layout
        matches = list(MONEY.finditer(text)) if has_sign(text) else []
        if not matches and (bare := _DIGITS.fullmatch(text)):
            around = [self._element, *islice(self._element.iterancestors(), 1)]
            matches = [bare] if any(PRICE_NAME.search(names_of(e)) for e in around) else []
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
                sign = SIGN.search(match[0])
                words = before.lower(), after.lower(), beside.lower()
                yield Amount(value, sign[0] if sign else "", self._element, self._position, *words)

    def _label(self) -> str:
        """The piece before an amount, where it is its label and no statement of its own."""
        layout, at = self._layout, self._first - 1
        text = self._piece(at)
        if not 1 < len(text) <= 50 or at == layout.at or MONEY.search(text):
            return ""
        if text.endswith(":"):
            return text
        follows_amount = at > 0 and MONEY.search(layout.texts[at - 1][-20:])
        same_line = _line_of(layout.owner(at)) is _line_of(self._element) and not follows_amount
        # In a block or a table's row that starts with it, it can be about nothing else.
        blocks = [self._element, *islice(self._element.iterancestors(), 2)]
        is_pair = any(layout.position(block) == at and len(block) <= 3 for block in blocks)
        return text if is_pair or (same_line and not _HAS_DIGIT(text)) else ""

    def _suffix(self) -> str:
        """The piece after an amount may be about it, unless it is the label of the next."""
        text, following = self._piece(self.last + 1), self._piece(self.last + 2)
        if not 0 < len(text) <= 25 or text.endswith(":") or MONEY.search(text):
            return ""
        if text.startswith("/"):
            return text + (following if text == "/" else "")
        owner = self._layout.owner(self.last + 1)
        if owner.tag in ("button", "a") or _line_of(owner) is not _line_of(self._element):
            return ""
        return "" if MONEY.match(following) or _DIGITS.fullmatch(following) else text


def _line_of(element: Element) -> Element:
    """The nearest block around an element."""
    around = (element, *islice(element.iterancestors(), 4))
    return next((each for each in around if each.tag not in INLINE), element)


def _low_end(match: re.Match[str]) -> str:
    """Of "10,00 – 20,00 €". In "Size 42 - 20,00 €" the two numbers are not written alike."""
    low = match.groupdict().get("low")
    if not low:
        return match[0]
    high = match.string[match.end("low") : match.end()].lstrip(" -–")
    alike = bool(re.search(r"[.,]\d\d$", low)) == bool(re.search(r"[.,]\d\d(?!\d)", high))
    return low if alike and not match.string[: match.start()][-1:].isalpha() else high


def _lineage(element: Element) -> set[Element]:
    return {element, *islice(element.iterancestors(), 2)}
