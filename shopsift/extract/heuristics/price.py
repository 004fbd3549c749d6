"""Decides which of the amounts on a page is the price that a visitor pays."""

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
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.values.prices import read_currency
from shopsift.extract.values.text import is_struck_through

# These are reasons for rejection, by whether such an amount is higher or lower than the price.
ABOVE_THE_PRICE = {"crossed out", "regular price"}
BELOW_THE_PRICE = {"ex-tax price", "loyalty price"}
# This is the score of an amount that has a currency sign and a price's class, and stands a few
# pieces after the heading.
PLAIN_PRICE = 5.5

_PAID_NAME = re.compile(r"final|current|special|sale|sell|\bnew|\bnow|\bour|deal|actual|main|promo")
_STRUCK_NAME = re.compile(r"\bold|(?<![bs])old\b|\bwas\b|strike|line-?through|crossed|previous")
_REGULAR_NAME = re.compile(r"compare|before|\brrp|msrp|list-?price|original|regular")
_OTHER_KINDS = {
    kind: (vocabulary.pattern(words), re.compile(class_names))
    for kind, (words, class_names) in vocabulary.OTHER_AMOUNTS.items()
}
_ANY_OTHER_WORDS = vocabulary.pattern(
    ",".join(words for words, _ in vocabulary.OTHER_AMOUNTS.values())
)
_ANY_OTHER_CLASS = re.compile(
    "|".join(class_names for _, class_names in vocabulary.OTHER_AMOUNTS.values())
)
_INCLUDED = re.compile(r"incl|inkl|zzgl|plus|\+ (?!km|käibe|vat|ндс)")
_OWN_NUMBER = re.compile(r"(?<!km )(?<!alv )(?<!\d)\d")
_TIMES = re.compile(r"\d ?[x×] ?$")
_ONE_UNIT = re.compile(r"\b1 ?(?:kg|l|m|кг|л) ?[=:] ?$")
_PER_PIECE = re.compile(r"\W{0,2}/ ?(?:tk|шт|pcs?)\b")
_PACK = re.compile(r"(?i)\d ?(?:tk|шт|pcs)\b")
_LANGUAGES_WITH_FULL_VOCABULARY = ("et", "ru", "en", None)
_EMPHASIS = ("h2", "h3", "h4", "strong", "b", "ins", "big")


def ranked_amounts(
    layout: Layout, likely: Container[object], reach: int, expected: Decimal | None = None
) -> list[Amount]:
    """Return the amounts within `reach`, each scored or rejected, the likeliest price first.

    Values in `likely`, which other sources gave, score higher. `find_amounts` explains `expected`.
    """
    amounts = find_amounts(layout, reach, expected)
    class_paths = Counter(map(_class_path, amounts))
    for amount in amounts:
        amount.rejected = layout.rejection(amount.element) or _other_kind(amount, layout)
    for amount in (each for each in amounts if each.rejected == "regular price"):
        # With no lower price in its place, the regular price is the price.
        lower = (each for each in amounts if not each.rejected and each.value < amount.value)
        if not any(replaces(each, amount) for each in lower):
            amount.rejected = None
    agreeing = Counter(each.value for each in amounts if not each.rejected)
    for amount in (each for each in amounts if not each.rejected):
        amount.in_list = class_paths[_class_path(amount)] >= 3
        amount.score = _score(amount, layout) + 0.5 * min(agreeing[amount.value] - 1, 2)
        if amount.value in likely:
            amount.score += 1.5
        elif amount.in_list:
            amount.score -= 1.5 if abs(amount.position - layout.heading_position) < 30 else 5
    return sorted(amounts, key=lambda each: (bool(each.rejected), -each.score))


def price_candidates(amounts: list[Amount], host: str) -> list[Candidate]:
    """Return candidates for price, currency and regular price, from ranked amounts.

    Each amount that is not paid becomes a rejected candidate for the price, for `--explain`.
    """
    paid = _paid(amounts)
    candidates = [
        Candidate(
            "price", each.value, "page", each.element, each.rejected or "a less likely amount"
        )
        for each in amounts
        if each is not paid
    ]
    signed = paid if paid and paid.sign else next((each for each in amounts if each.sign), None)
    if signed and (currency := read_currency(signed.sign, host)):
        candidates.append(Candidate("currency", currency, "page", signed.element))
    if paid is None:
        return candidates
    return [Candidate("price", paid.value, "page", paid.element), *candidates] + [
        Candidate("regular_price", each.value, "page", each.element)
        for each in amounts
        if each.rejected in ABOVE_THE_PRICE
        and each.value > paid.value
        and abs(each.position - paid.position) <= BESIDE
    ]


def replaces(paid: Amount, other: Amount) -> bool:
    """Return whether `paid` stands right beside `other`, with no label but that of a price."""
    return abs(paid.position - other.position) <= 4 and _is_plain(paid)


def _is_plain(amount: Amount) -> bool:
    """Return whether an amount has no label, or one that says "price"."""
    label = amount.before
    return not re.search(r"[a-zа-яõäöü]{3}", label) or bool(
        vocabulary.PRICE.search(label) or vocabulary.REGULAR.search(label)
    )


def _paid(amounts: list[Amount]) -> Amount | None:
    """Return the amount that a visitor pays, or None if no amount is likely enough."""
    best = next((each for each in amounts if not each.rejected and each.score > 0), None)
    if best is None and not any(each.rejected in BELOW_THE_PRICE for each in amounts):
        # Cheese and cable are sold by the unit, so a unit price that stands alone is the price.
        only = [each for each in amounts if each.rejected == "unit price"]
        return only[0] if len({each.value for each in only}) == 1 else None
    return best


def _other_kind(amount: Amount, layout: Layout) -> str | None:
    """Return what an amount is if it is not the price, such as "unit price", or else None."""
    chain = layout.own_ancestors(amount.element)[:4]
    names = [class_names_of(each) for each in chain[:3]]
    before, after = amount.before, amount.after + amount.beside
    if any(map(is_struck_through, chain)) or _STRUCK_NAME.search(" ".join(names[:2])):
        return "crossed out"
    per_piece_of_pack = _PER_PIECE.match(after) and _PACK.search(layout.name or "")
    if vocabulary.PER_UNIT.match(after) or _ONE_UNIT.search(before) or per_piece_of_pack:
        return "unit price"
    if before.strip(" (") == "+" or before.lstrip(" (") in ("-", "−"):
        return "surcharge or discount"
    if (
        kind := "instalment"
        if _TIMES.search(before)
        else _kind_by_words_or_class(amount, " ".join(names))
    ):
        return kind
    if _REGULAR_NAME.search(" ".join(names[:2])) or vocabulary.REGULAR.search(before):
        return "regular price"
    return "in a sentence" if len(before) + len(after) > 60 else None


def _kind_by_words_or_class(amount: Amount, class_names: str) -> str | None:
    """Return the kind in `vocabulary.OTHER_AMOUNTS` that an amount's words or classes name."""
    before, after = amount.before, amount.after
    # "Free delivery" is no charge, but "free delivery over" names a basket's amount.
    if vocabulary.FREE.search(before) and not vocabulary.THRESHOLD.search(before):
        before = ""
    # "Incl. delivery", "33% off" and "0% credit" after a price are not about that amount.
    if _INCLUDED.search(after) or vocabulary.FREE.search(after) or _OWN_NUMBER.search(after):
        after = ""
    beside = "" if _OWN_NUMBER.search(amount.beside) else amount.beside
    words = f"{before} | {after}"
    if _ANY_OTHER_WORDS.search(f"{words} | {beside}") or _ANY_OTHER_CLASS.search(class_names):
        for kind, (words_for, names_for) in _OTHER_KINDS.items():
            follows = kind in vocabulary.TRAILING and words_for.search(beside)
            if follows or words_for.search(words) or names_for.search(class_names):
                return kind
    return None


def _score(amount: Amount, layout: Layout) -> float:
    """Return how much an amount looks like the price. One at or below 0 is never taken.

    Nearness to the heading counts for most, on a logarithmic scale, and an amount before the
    heading counts as twice as far.
    """
    chain = layout.own_ancestors(amount.element)[:3]
    names = " ".join(map(class_names_of, chain))
    distance = amount.position - layout.heading_position
    score = 5 - math.log1p(distance if distance >= 0 else -2 * distance)
    to_buttons = (abs(position - amount.position) for position in layout.buy_buttons)
    score += max(2 - 0.6 * math.log1p(min(to_buttons, default=100)), 0)
    if PRICE_NAME.search(names):
        score += 2 + 0.75 * bool(_PAID_NAME.search(names))
    score += bool(vocabulary.PRICE.search(f"{amount.before} {amount.after} {amount.beside}"))
    # An unknown label counts against an amount only in languages whose usual labels we know.
    score -= 1.5 * (
        layout.document.language in _LANGUAGES_WITH_FULL_VOCABULARY and not _is_plain(amount)
    )
    score += 0.5 * any(each.tag in _EMPHASIS for each in chain)
    score -= 1.5 * (not amount.sign) + 3 * layout.is_hidden(amount.element)
    score -= 1.5 * any(each.tag == "a" for each in chain)
    return score - len(amount.before + amount.after) / 40


def _class_path(amount: Amount) -> tuple[str, ...]:
    """Return the classes of an amount's element and ancestors, which a list's rows share."""
    chain = [amount.element, *islice(amount.element.iterancestors(), 3)]
    return tuple(each.get("class") or str(each.tag) for each in chain)
