"""Which of the amounts on a page a visitor pays."""

import math
import re
from collections import Counter
from collections.abc import Container
from decimal import Decimal
from itertools import islice

from shopsift.extract.candidates import Candidate
from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.amounts import BESIDE, PRICE_NAME, Amount, find_amounts
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.html.tiles import names_of
from shopsift.extract.values.prices import read_currency
from shopsift.extract.values.text import is_struck_through

ABOVE_THE_PRICE = {"crossed out", "regular price"}
BELOW_THE_PRICE = {"ex-tax price", "loyalty price"}
# The score of a signed amount, marked as a price, a few pieces after the heading.
PLAIN_PRICE = 5.5

_PAID_NAME = re.compile(r"final|current|special|sale|sell|\bnew|\bnow|\bour|deal|actual|main|promo")
_STRUCK_NAME = re.compile(r"\bold|(?<![bs])old\b|\bwas\b|strike|line-?through|crossed|previous")
_REGULAR_NAME = re.compile(r"compare|before|\brrp|msrp|list-?price|original|regular")
_OTHERS = {
    kind: (vocabulary.pattern(said), re.compile(named))
    for kind, (said, named) in vocabulary.OTHER_AMOUNTS.items()
}
_ANY_SAID = vocabulary.pattern(",".join(said for said, _ in vocabulary.OTHER_AMOUNTS.values()))
_ANY_NAMED = re.compile("|".join(named for _, named in vocabulary.OTHER_AMOUNTS.values()))
_INCLUDED = re.compile(r"incl|inkl|zzgl|plus|\+ (?!km|käibe|vat|ндс)")
_OWN_NUMBER = re.compile(r"(?<!km )(?<!alv )(?<!\d)\d")
_TIMES = re.compile(r"\d ?[x×] ?$")
_ONE_UNIT = re.compile(r"\b1 ?(?:kg|l|m|кг|л) ?[=:] ?$")
_PER_PIECE = re.compile(r"\W{0,2}/ ?(?:tk|шт|pcs?)\b")
_PACK = re.compile(r"(?i)\d ?(?:tk|шт|pcs)\b")
_WELL_KNOWN = ("et", "ru", "en", None)
_EMPHASIS = ("h2", "h3", "h4", "strong", "b", "ins", "big")


def judged_amounts(
    layout: Layout, likely: Container[object], reach: int, expected: Decimal | None = None
) -> list[Amount]:
    """The amounts within `reach`, the likeliest price first. Other sources gave `likely` ones."""
    amounts = find_amounts(layout, reach, expected)
    shapes = Counter(map(_shape, amounts))
    for amount in amounts:
        amount.rejected = layout.rejected(amount.element) or _other_kind(amount, layout)
    for amount in (each for each in amounts if each.rejected == "regular price"):
        # With no lower price in its place, the regular price is the price.
        lower = (each for each in amounts if not each.rejected and each.value < amount.value)
        if not any(replaces(each, amount) for each in lower):
            amount.rejected = None
    agreeing = Counter(each.value for each in amounts if not each.rejected)
    for amount in (each for each in amounts if not each.rejected):
        amount.in_list = shapes[_shape(amount)] >= 3
        amount.score = _score(amount, layout) + 0.5 * min(agreeing[amount.value] - 1, 2)
        if amount.value in likely:
            amount.score += 1.5
        elif amount.in_list:
            amount.score -= 1.5 if abs(amount.position - layout.at) < 30 else 5
    return sorted(amounts, key=lambda each: (bool(each.rejected), -each.score))


def price_claims(amounts: list[Amount], host: str) -> list[Candidate]:
    """The price, its currency and the regular price; and the other amounts, with objections."""
    paid = _paid(amounts)
    claims = [
        Candidate(
            "price", each.value, "page", each.element, each.rejected or "a less likely amount"
        )
        for each in amounts
        if each is not paid
    ]
    signed = paid if paid and paid.sign else next((each for each in amounts if each.sign), None)
    if signed and (currency := read_currency(signed.sign, host)):
        claims.append(Candidate("currency", currency, "page", signed.element))
    if paid is None:
        return claims
    return [Candidate("price", paid.value, "page", paid.element), *claims] + [
        Candidate("regular_price", each.value, "page", each.element)
        for each in amounts
        if each.rejected in ABOVE_THE_PRICE
        and each.value > paid.value
        and abs(each.position - paid.position) <= BESIDE
    ]


def replaces(paid: Amount, other: Amount) -> bool:
    """Whether one amount stands right beside another, with no words to make it something else."""
    return abs(paid.position - other.position) <= 4 and _is_plain(paid)


def _is_plain(amount: Amount) -> bool:
    """Whether it has no label, or one that says "price"."""
    label = amount.before
    return not re.search(r"[a-zа-яõäöü]{3}", label) or bool(
        vocabulary.PRICE.search(label) or vocabulary.REGULAR.search(label)
    )


def _paid(amounts: list[Amount]) -> Amount | None:
    best = next((each for each in amounts if not each.rejected and each.score > 0), None)
    if best is None and not any(each.rejected in BELOW_THE_PRICE for each in amounts):
        # Cheese and cable are sold by the unit.
        only = [each for each in amounts if each.rejected == "unit price"]
        return only[0] if len({each.value for each in only}) == 1 else None
    return best


def _other_kind(amount: Amount, layout: Layout) -> str | None:
    chain = layout.own_ancestors(amount.element)[:4]
    names = [names_of(each) for each in chain[:3]]
    before, after = amount.before, amount.after + amount.beside
    if any(map(is_struck_through, chain)) or _STRUCK_NAME.search(" ".join(names[:2])):
        return "crossed out"
    of_a_pack = _PER_PIECE.match(after) and _PACK.search(layout.name or "")
    if vocabulary.PER_UNIT.match(after) or _ONE_UNIT.search(before) or of_a_pack:
        return "unit price"
    if before.strip(" (") == "+" or before.lstrip(" (") in ("-", "−"):
        return "surcharge or discount"
    if kind := "instalment" if _TIMES.search(before) else _said_or_named(amount, " ".join(names)):
        return kind
    if _REGULAR_NAME.search(" ".join(names[:2])) or vocabulary.REGULAR.search(before):
        return "regular price"
    return "in a sentence" if len(before) + len(after) > 60 else None


def _said_or_named(amount: Amount, named: str) -> str | None:
    before, after = amount.before, amount.after
    # "Free delivery" is no charge, but "free delivery over" names a basket's amount.
    if vocabulary.FREE.search(before) and not vocabulary.THRESHOLD.search(before):
        before = ""
    # "Incl. delivery", "33% off" and "0% credit" after a price are not about that amount.
    if _INCLUDED.search(after) or vocabulary.FREE.search(after) or _OWN_NUMBER.search(after):
        after = ""
    beside = "" if _OWN_NUMBER.search(amount.beside) else amount.beside
    said = f"{before} | {after}"
    if _ANY_SAID.search(f"{said} | {beside}") or _ANY_NAMED.search(named):
        for kind, (words_for, names_for) in _OTHERS.items():
            trails = kind in vocabulary.TRAILING and words_for.search(beside)
            if trails or words_for.search(said) or names_for.search(named):
                return kind
    return None


def _score(amount: Amount, layout: Layout) -> float:
    """Nearness counts for most, and less with every step. What follows the heading is nearer."""
    chain = layout.own_ancestors(amount.element)[:3]
    names = " ".join(map(names_of, chain))
    distance = amount.position - layout.at
    score = 5 - math.log1p(distance if distance >= 0 else -2 * distance)
    to_buttons = (abs(position - amount.position) for position in layout.buy_buttons)
    score += max(2 - 0.6 * math.log1p(min(to_buttons, default=100)), 0)
    if PRICE_NAME.search(names):
        score += 2 + 0.75 * bool(_PAID_NAME.search(names))
    score += bool(vocabulary.PRICE.search(f"{amount.before} {amount.after} {amount.beside}"))
    # An unknown label speaks against an amount only where the usual ones are known.
    score -= 1.5 * (layout.document.language in _WELL_KNOWN and not _is_plain(amount))
    score += 0.5 * any(each.tag in _EMPHASIS for each in chain)
    score -= 1.5 * (not amount.sign) + 3 * layout.is_hidden(amount.element)
    score -= 1.5 * any(each.tag == "a" for each in chain)
    return score - len(amount.before + amount.after) / 40


def _shape(amount: Amount) -> tuple[str, ...]:
    """Equal for the amounts of a list's rows."""
    chain = [amount.element, *islice(amount.element.iterancestors(), 3)]
    return tuple(each.get("class") or str(each.tag) for each in chain)
