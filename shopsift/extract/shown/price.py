"""Which of the amounts on a page a visitor pays."""

import math
import re
from collections import Counter
from collections.abc import Container
from itertools import islice

from shopsift.extract.claims import Claim
from shopsift.extract.prices import read_currency
from shopsift.extract.shown import words
from shopsift.extract.shown.amounts import PRICE_NAME, Amount, find_amounts
from shopsift.extract.shown.layout import Layout

ABOVE_THE_PRICE = {"crossed out", "regular price"}
BELOW_THE_PRICE = {"ex-tax price", "loyalty price"}
# The score of a signed amount, marked as a price, a few pieces after the heading.
PLAIN_PRICE = 5.5

_PAID_NAME = re.compile(r"final|current|special|sale|sell|\bnew|\bnow|\bour|deal|actual|main|promo")
_STRUCK_NAME = re.compile(
    r"\bold|(?<![bs])old\b|\bwas\b|strike|line-?through|crossed|compare|previous|before|\brrp|msrp"
    r"|list-?price|price-?list\b(?!-)|original"
)
_OTHERS = {
    kind: (words.pattern(said), re.compile(named))
    for kind, (said, named) in words.OTHER_AMOUNTS.items()
}
_ANY_SAID = words.pattern(",".join(said for said, _ in words.OTHER_AMOUNTS.values()))
_ANY_NAMED = re.compile("|".join(named for _, named in words.OTHER_AMOUNTS.values()))
_INCLUDED = re.compile(
    r"free|tasuta|бесплатн|gratis|gratuit|kostenl|incl|inkl|zzgl|plus|\+ (?!km|vat)"
)
_EMPHASIS = ("h2", "h3", "h4", "strong", "b", "ins", "big")


def judged_amounts(layout: Layout, likely: Container[object], reach: int) -> list[Amount]:
    """The amounts within `reach`, the likeliest price first. Other sources gave `likely` ones."""
    amounts = find_amounts(layout, reach)
    shapes = Counter(map(_shape, amounts))
    for amount in amounts:
        amount.objection = layout.objection(amount.element) or _other_kind(amount, layout)
    agreeing = Counter(each.value for each in amounts if not each.objection)
    for amount in (each for each in amounts if not each.objection):
        amount.in_list = shapes[_shape(amount)] >= 3
        amount.score = _score(amount, layout) + 0.5 * min(agreeing[amount.value] - 1, 2)
        if amount.value in likely:
            amount.score += 1.5
        elif amount.in_list:
            amount.score -= 1.5 if abs(amount.position - layout.at) < 30 else 5
    return sorted(amounts, key=lambda each: (bool(each.objection), -each.score))


def price_claims(amounts: list[Amount], host: str) -> list[Claim]:
    """The price, its currency and the regular price; and the other amounts, with objections."""
    paid = _paid(amounts)
    claims = [
        Claim("price", each.value, "page", each.element, each.objection or "a less likely amount")
        for each in amounts
        if each is not paid
    ]
    signed = paid if paid and paid.sign else next((each for each in amounts if each.sign), None)
    if signed and (currency := read_currency(signed.sign, host)):
        claims.append(Claim("currency", currency, "page", signed.element))
    if paid is None:
        return claims
    return [Claim("price", paid.value, "page", paid.element), *claims] + [
        Claim("regular_price", each.value, "page", each.element)
        for each in amounts
        if each.objection in ABOVE_THE_PRICE
        and each.value > paid.value
        and abs(each.position - paid.position) <= 8
    ]


def _paid(amounts: list[Amount]) -> Amount | None:
    best = next((each for each in amounts if not each.objection and each.score > 0), None)
    # Beside a price for card holders, the "regular price" is what others pay. And cheese and cable
    # are sold by the unit. Either outranks a weak amount that nothing marks as a price.
    if best is None or best.score < 2:
        for kind in ("regular price", "unit price"):
            only = [each for each in amounts if each.objection == kind]
            if len({each.value for each in only}) == 1:
                return only[0]
    return best


def _other_kind(amount: Amount, layout: Layout) -> str | None:
    chain = layout.own_ancestors(amount.element)[:4]
    names = [layout.names(each) for each in chain[:3]]
    if any(e.tag in ("del", "s", "strike") or "line-through" in e.get("style", "") for e in chain):
        return "crossed out"
    if words.PER_UNIT.match(amount.after):
        return "unit price"
    if amount.before.strip(" (") == "+" or amount.before.lstrip(" (") in ("-", "−"):
        return "surcharge or discount"
    # "Free delivery" beside a price, or "incl. delivery" after it, does not make it a charge.
    said = " | ".join(each for each in (amount.before, amount.after) if not _INCLUDED.search(each))
    named = " ".join(names)
    if _ANY_SAID.search(said) or _ANY_NAMED.search(named):
        return next(k for k, (s, n) in _OTHERS.items() if s.search(said) or n.search(named))
    if _STRUCK_NAME.search(" ".join(names[:2])) or words.REGULAR.search(amount.before):
        return "regular price"
    return "in a sentence" if len(amount.before) + len(amount.after) > 60 else None


def _score(amount: Amount, layout: Layout) -> float:
    """Nearness counts for most, and less with every step. What follows the heading is nearer."""
    chain = layout.own_ancestors(amount.element)[:3]
    names = " ".join(map(layout.names, chain))
    distance = amount.position - layout.at
    score = 5 - math.log1p(distance if distance >= 0 else -2 * distance)
    to_buttons = (abs(position - amount.position) for position in layout.buy_buttons)
    score += max(2 - 0.6 * math.log1p(min(to_buttons, default=100)), 0)
    if PRICE_NAME.search(names):
        score += 2 + 0.75 * bool(_PAID_NAME.search(names))
    score += bool(words.PRICE.search(amount.before + " " + amount.after))
    score += 0.5 * any(each.tag in _EMPHASIS for each in chain)
    score -= 1.5 * (not amount.sign) + 3 * layout.is_hidden(amount.element)
    score -= 1.5 * any(each.tag == "a" for each in chain)
    return score - len(amount.before + amount.after) / 40


def _shape(amount: Amount) -> tuple[str, ...]:
    """Equal for the amounts of a list's rows."""
    chain = [amount.element, *islice(amount.element.iterancestors(), 3)]
    return tuple(each.get("class") or str(each.tag) for each in chain)
