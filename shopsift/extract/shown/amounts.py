"""The amounts of money near the heading, and which of them a visitor pays."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from lxml.etree import _Element as Element

from shopsift.extract.claims import Claim
from shopsift.extract.prices import MONEY, SIGN, has_sign, read_amount, read_currency
from shopsift.extract.shown import words
from shopsift.extract.shown.layout import Layout

_DIGITS = re.compile(r"[\d\s.,'’]+(?:[-–]|:-)?")
_CENTS = re.compile(r"[.,]?\s?\d\d(?!\d|[.,]\d|\s?%)")
_HAS_DIGIT = re.compile(r"\d").search
_PRICE_NAME = re.compile(r"pric|hind|cena|preis|prix|prec[io]|prezz|prij?s|hinta|kaina|cost|amount")
_PAID_NAME = re.compile(r"final|current|special|sale|sell|\bnew|\bnow|\bour|deal|actual|main|promo")
_STRUCK_NAME = re.compile(
    r"\bold|old\b|\bwas\b|strike|line-?through|crossed|compare|previous|before|\brrp|msrp"
    r"|list-?price|price-?list|original"
)
_OTHERS = {
    kind: (words.pattern(said), re.compile(named))
    for kind, (said, named) in words.OTHER_AMOUNTS.items()
}
_ANY_SAID = words.pattern(",".join(said for said, _ in words.OTHER_AMOUNTS.values()))
_ANY_NAMED = re.compile("|".join(named for _, named in words.OTHER_AMOUNTS.values()))
_INCLUDED = re.compile(r"(?:free|tasuta|бесплатн|gratis|gratuit|kostenl|incl|inkl|zzgl|plus|\+ )")
_EMPHASIS = ("h2", "h3", "h4", "strong", "b", "ins", "big")
_MOST_AMOUNTS = 14
CROSSED_OUT = "crossed out"
# The score of a signed amount, marked as a price, a few pieces after the heading.
PLAIN_PRICE = 5.5


@dataclass
class Amount:
    value: Decimal
    sign: str
    element: Element
    position: int
    # The words around it, in lower case.
    before: str
    after: str
    objection: str | None = None
    score: float = 0
    # Whether several others are laid out just like it.
    in_list: bool = False


def find_amounts(layout: Layout, likely: Container[Decimal], reach: int) -> list[Amount]:
    """The amounts within `reach`, the likeliest price first. Other sources gave `likely` ones."""
    after = _amounts_in(layout, range(layout.at + 1, min(layout.at + reach, len(layout.texts))))
    start = max(layout.at - reach, 0)
    amounts = list(islice(after, _MOST_AMOUNTS))
    if len(amounts) == _MOST_AMOUNTS:
        start = max(start, 2 * layout.at - amounts[-1].position)
    amounts += list(_amounts_in(layout, range(start, layout.at)))[-_MOST_AMOUNTS // 2 :]
    shapes = Counter(map(_shape, amounts))
    for amount in amounts:
        amount.objection = layout.objection(amount.element) or _other_kind(amount, layout)
    agreeing = Counter(each.value for each in amounts if not each.objection)
    for amount in amounts:
        if not amount.objection:
            amount.score = _score(amount, layout) + 1.5 * (amount.value in likely)
            amount.score += 0.5 * min(agreeing[amount.value] - 1, 2)
            amount.in_list = shapes[_shape(amount)] >= 3
            amount.score -= 1.5 * amount.in_list
    return sorted(amounts, key=lambda each: (bool(each.objection), -each.score))


def price_claims(amounts: list[Amount], host: str) -> list[Claim]:
    """The price, its currency and the regular price; then the other amounts, with objections."""
    paid = _paid(amounts)
    claims = []
    if paid:
        claims.append(Claim("price", paid.value, "page", paid.element))
    for amount in amounts:
        if amount is not paid:
            objection = amount.objection or "a less likely amount"
            claims.append(Claim("price", amount.value, "page", amount.element, objection))
    signs = (each for each in amounts if each.sign and (each is paid or not paid or not paid.sign))
    if (signed := next(signs, None)) and (currency := read_currency(signed.sign, host)):
        claims.append(Claim("currency", currency, "page", signed.element))
    if paid:
        beside = (each for each in amounts if abs(each.position - paid.position) <= 8)
        claims += [
            Claim("regular_price", each.value, "page", each.element)
            for each in beside
            if each.objection in (CROSSED_OUT, "regular price") and each.value > paid.value
        ]
    return claims


def _paid(amounts: list[Amount]) -> Amount | None:
    free = [each for each in amounts if not each.objection and each.score > 0]
    if free:
        return free[0]
    # Cheese and cable are sold by the unit, and a "regular price" may be the only one.
    for kind in ("regular price", "unit price"):
        only = [each for each in amounts if each.objection == kind]
        if len({each.value for each in only}) == 1:
            return only[0]
    return None


def _amounts_in(layout: Layout, positions: range) -> Iterator[Amount]:
    texts, taken = layout.texts, -1
    for position in positions:
        text = texts[position]
        if position > taken and len(text) < 120 and _HAS_DIGIT(text):
            # Most numbers are no money, and this is the quick way to tell.
            ends_in_number = len(text) < 30 and text.rstrip(".,:-–")[-1:].isdigit()
            if ends_in_number or has_sign(text):
                found, taken = _amounts_at(layout, position)
                yield from found


def _amounts_at(layout: Layout, position: int) -> tuple[list[Amount], int]:
    """The amounts that start in one piece, and the last piece that they take up."""
    texts, element, last = layout.texts, layout.owner(position), position
    text = " ".join(texts[position].split())

    def neighbour(number: int) -> str:
        close = 0 <= number < len(texts) and _are_close(element, layout.owner(number))
        return " ".join(texts[number][:80].split()) if close else ""

    # Whole units, a mark, cents and the sign may each be an element of their own.
    if re.search(r"(?<![.,]\d)(?<![.,])\d[.,]?$", text):
        skip = neighbour(last + 1) in (",", ".")
        following = neighbour(last + 1 + skip)
        if _CENTS.match(following) and len(following) < 12:
            text, last = f"{text.rstrip('.,')},{following.lstrip('., ')}", last + 1 + skip
    if not has_sign(text):
        if SIGN.fullmatch(neighbour(position - 1)) and not _HAS_DIGIT(neighbour(position - 2)):
            text = f"{texts[position - 1]} {text}"
        elif SIGN.match(neighbour(last + 1)) and not _HAS_DIGIT(neighbour(last + 1)[:4]):
            text, last = f"{text} {neighbour(last + 1)}", last + 1
        elif SIGN.fullmatch(neighbour(position - 1)):
            text = f"{texts[position - 1]} {text}"

    matches = list(MONEY.finditer(text)) if has_sign(text) else []
    if not matches:
        bare = _DIGITS.fullmatch(text)
        if not bare or not any(_PRICE_NAME.search(layout.names(e)) for e in _and_parent(element)):
            return [], position
        matches = [bare]
    amounts = []
    ends, starts = [0] + [m.end() for m in matches], [m.start() for m in matches[1:]] + [len(text)]
    for match, start, end in zip(matches, ends, starts, strict=False):
        if value := read_amount(match[0], language=layout.document.language):
            before, after = text[start : match.start()], text[match.end() : end]
            if not start and not before.strip(" :(~"):
                label = neighbour(position - 1 - bool(SIGN.fullmatch(neighbour(position - 1))))
                before = (_label(label, layout, position - 1) or "") + before
            if end == len(text) and not after.strip(" )*"):
                after += _suffix(neighbour(last + 1), neighbour(last + 2))
            sign = SIGN.search(match[0])
            found = Amount(
                value, sign[0] if sign else "", element, position, before.lower(), after.lower()
            )
            amounts.append(found)
    return amounts, last


def _label(text: str, layout: Layout, position: int) -> str | None:
    """The piece before an amount is its label, unless it is the end of the amount before."""
    if len(text) > 50 or MONEY.search(text) or layout.owner(position) is layout.heading:
        return None
    if position == layout.at:
        return None
    follows_amount = position > 0 and MONEY.search(layout.texts[position - 1][-20:])
    same_line = layout.owner(position).tag not in ("div", "p", "li", "h1", "h2", "h3", "a")
    return (
        text
        if text.endswith(":") or (not follows_amount and (same_line or len(text) < 25))
        else None
    )


def _suffix(text: str, following: str) -> str:
    """The piece after an amount is about it, unless it is the label of the next."""
    if len(text) > 25 or text.endswith(":") or MONEY.search(text):
        return ""
    if text.startswith("/"):
        return text + (following if text == "/" else "")
    return "" if MONEY.match(following) or _DIGITS.fullmatch(following) else " " + text


def _other_kind(amount: Amount, layout: Layout) -> str | None:
    chain = layout.own_ancestors(amount.element)[:4]
    names = " ".join(layout.names(each) for each in chain[:3])
    if any(e.tag in ("del", "s", "strike") or "line-through" in e.get("style", "") for e in chain):
        return CROSSED_OUT
    if _STRUCK_NAME.search(" ".join(map(layout.names, chain[:2]))) or words.REGULAR.search(
        amount.before
    ):
        return "regular price"
    if words.PER_UNIT.match(amount.after):
        return "unit price"
    if amount.before.rstrip().endswith(("+", "-", "−")) and len(amount.before.strip()) == 1:
        return "surcharge or discount"
    # "Free delivery" beside a price, or "incl. delivery" after it, does not make it a charge.
    said = amount.before + " | " + ("" if _INCLUDED.search(amount.after) else amount.after)
    if _ANY_SAID.search(said) or _ANY_NAMED.search(names):
        return next(k for k, (s, n) in _OTHERS.items() if s.search(said) or n.search(names))
    if len(amount.before) + len(amount.after) > 60:
        return "in a sentence"
    return None


def _score(amount: Amount, layout: Layout) -> float:
    chain = layout.own_ancestors(amount.element)[:3]
    names = " ".join(map(layout.names, chain))
    distance = amount.position - layout.at
    score = 5 - math.log1p(distance if distance >= 0 else -2 * distance)
    to_buttons = (abs(position - amount.position) for position in layout.buy_buttons)
    score += max(2 - 0.6 * math.log1p(min(to_buttons, default=100)), 0)
    if _PRICE_NAME.search(names):
        score += 2 + 0.75 * bool(_PAID_NAME.search(names))
    score += bool(words.PRICE.search(amount.before + " " + amount.after))
    score += 0.5 * any(each.tag in _EMPHASIS for each in chain)
    score -= 1.5 * (not amount.sign) + 3 * layout.is_hidden(amount.element)
    score -= 1.5 * any(each.tag == "a" for each in chain)
    return score - len(amount.before + amount.after) / 40


def _shape(amount: Amount) -> tuple[str | None, ...]:
    """Equal for the amounts of a list's rows."""
    chain = [amount.element, *list(amount.element.iterancestors())[:3]]
    return tuple(each.get("class") or str(each.tag) for each in chain)


def _and_parent(element: Element) -> list[Element]:
    parent = element.getparent()
    return [element] if parent is None else [element, parent]


def _are_close(one: Element, other: Element) -> bool:
    """Whether two elements are at most cousins."""
    family = {each for e in _and_parent(one) for each in _and_parent(e)}
    return any(each in family for e in _and_parent(other) for each in _and_parent(e))
