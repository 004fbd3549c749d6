"""Decides which of the amounts on a page is the price that a visitor pays."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator
from decimal import Decimal
from itertools import islice

from lxml import etree

from shopsift.extract.candidates import Candidate
from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.amounts import BESIDE, PRICE_NAME, Amount, find_amounts, line_of
from shopsift.extract.heuristics.kinds import (
    ABOVE_THE_PRICE,
    BELOW_THE_PRICE,
    PAID_NAME,
    is_plain,
    is_qualified,
    other_kind,
)
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.heuristics.other_prices import lone_card_price, other_prices
from shopsift.extract.heuristics.relations import relate
from shopsift.extract.heuristics.tax_words import says_gross
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.values.prices import read_amount, read_currency

# This is the score of an amount that has a currency sign and a price's class, and stands a few
# pieces after the heading.
PLAIN_PRICE = 5.5

_LOOSE_PROPERTIES = etree.XPath(
    "//*[@itemprop='price' or @itemprop='priceCurrency'][@content][not(ancestor::*[@itemscope])]"
)
_TRAILER = re.compile(r"[^\W\d]{3}|^\W?[x×] ?\d")
_LARGE_FONT = re.compile(r"font-size: ?(?:(?:[2-9]\d|1[89])p[xt]|(?:1\.[3-9]|[2-9])[\d.]*r?em)")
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
        amount.rejected = layout.rejection(amount.element) or other_kind(amount, layout)
    relate(amounts, layout)
    agreeing = Counter(each.value for each in amounts if not each.rejected)
    for amount in (each for each in amounts if not each.rejected):
        amount.in_list = class_paths[_class_path(amount)] >= 3
        amount.score = _score(amount, layout) + 0.5 * min(agreeing[amount.value] - 1, 2)
        amount.score -= 2 * _has_plainer_rival(amount, amounts)
        amount.score += _undercuts_its_line(amount, amounts)
        if amount.value in likely:
            amount.score += 1.5
        elif amount.in_list:
            amount.score -= 1.5 if abs(amount.position - layout.heading_position) < 30 else 5
    return sorted(amounts, key=lambda each: (bool(each.rejected), -each.score))


def price_candidates(amounts: list[Amount], layout: Layout) -> list[Candidate]:
    """Return candidates for the price, its currency and the prices beside it, from ranked amounts.

    Each amount that is not paid becomes a rejected candidate for the price, for `--explain`.
    """
    paid, document = paid_amount(amounts), layout.document
    candidates = [
        Candidate(
            "price", each.value, "page", each.element, each.rejected or "a less likely amount"
        )
        for each in amounts
        if each is not paid
    ]
    signed = paid if paid and paid.sign else next((each for each in amounts if each.sign), None)
    if signed and (currency := read_currency(signed.sign, document.host, document.language)):
        candidates.append(Candidate("currency", currency, "page", signed.element))
    if paid is None:
        return [*_loose_microdata(layout), *candidates, *lone_card_price(amounts, layout)]
    candidates += other_prices(amounts, paid, layout)
    return [Candidate("price", paid.value, "page", paid.element), *candidates] + [
        Candidate("regular_price", each.value, "page", each.element)
        for each in amounts
        if each.rejected in ABOVE_THE_PRICE
        and each.value > paid.value
        and abs(each.position - paid.position) <= BESIDE
    ]


def _loose_microdata(layout: Layout) -> Iterator[Candidate]:
    """Yield the price and currency of `itemprop` attributes that belong to no item."""
    document = layout.document
    if layout.heading is None or not document.mentions(b"itemprop"):
        return
    tags = [each for each in _LOOSE_PROPERTIES(document.root) if not layout.rejection(each)]
    prices = [each for each in tags if each.get("itemprop") == "price"]
    if len({each.get("content") for each in prices}) != 1:
        return
    for tag in tags:
        if tag not in prices:
            if code := read_currency(tag.get("content", ""), document.host):
                yield Candidate("currency", code, "microdata", tag)
        elif price := read_amount(tag.get("content", ""), machine=True):
            yield Candidate("price", price, "microdata", tag)


def paid_amount(amounts: list[Amount]) -> Amount | None:
    """Return the amount that a visitor pays, or None if no amount is likely enough."""
    best = next((each for each in amounts if not each.rejected and each.score > 0), None)
    if best is None and not any(each.rejected in BELOW_THE_PRICE for each in amounts):
        # Cheese and cable are sold by the unit, so a unit price that stands alone is the price.
        only = [each for each in amounts if each.rejected == "unit price"]
        return only[0] if len({each.value for each in only}) == 1 else None
    return best


def _has_plainer_rival(amount: Amount, amounts: list[Amount]) -> bool:
    """Return whether an amount has words that we do not know, beside one that needs none.

    In any language it is the other amounts that need explaining: an instalment, a club's price.
    """
    is_labelled = is_qualified(amount)
    is_trailed = _TRAILER.search(amount.after + amount.beside) and not (
        amount.is_net or says_gross(amount.words)
    )
    for rival in _neighbours(amount, amounts) if is_labelled or is_trailed else ():
        if is_qualified(rival) or not PRICE_NAME.search(" ".join(_class_path(rival)[:2]).lower()):
            continue
        if is_labelled and rival.value * 2 > amount.value:
            return True
        # Any words may follow the price, so they count only against a lower amount of its own look.
        is_twin = _class_path(rival)[0] == _class_path(amount)[0]
        if is_twin and rival.value > amount.value and not rival.words.strip("| "):
            return True
    return False


def _undercuts_its_line(amount: Amount, amounts: list[Amount]) -> bool:
    """Return whether an amount shares its line with a higher one, which CSS may cross out."""
    return not amount.words.strip("| ") and any(
        amount.value < each.value < 3 * amount.value
        and abs(each.position - amount.position) <= 2
        and not each.words.strip("| ")
        and line_of(each.element) is line_of(amount.element)
        for each in _neighbours(amount, amounts)
    )


def _neighbours(amount: Amount, amounts: list[Amount]) -> Iterator[Amount]:
    """Yield the other possible prices beside an amount, in its own currency."""
    for each in amounts:
        is_near = abs(each.position - amount.position) <= BESIDE
        is_other = each.sign == amount.sign and each.value != amount.value
        if is_near and is_other and not each.rejected:
            yield each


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
        score += 2 + 0.75 * bool(PAID_NAME.search(names))
    score += bool(vocabulary.PRICE.search(f"{amount.before} {amount.after} {amount.beside}"))
    # An unknown label counts against an amount only in languages whose usual labels we know.
    score -= 1.5 * (
        layout.document.language in _LANGUAGES_WITH_FULL_VOCABULARY and not is_plain(amount)
    )
    score += 0.5 * any(
        each.tag in _EMPHASIS or _LARGE_FONT.search(each.get("style", "")) for each in chain
    )
    score -= any(each.tag == "small" for each in chain)
    score -= 1.5 * (not amount.sign) + 3 * layout.is_hidden(amount.element)
    score -= 1.5 * any(each.tag == "a" for each in chain)
    return score - len(amount.before + amount.after) / 40


def _class_path(amount: Amount) -> tuple[str, ...]:
    """Return the classes of an amount's element and ancestors, which a list's rows share."""
    chain = [amount.element, *islice(amount.element.iterancestors(), 3)]
    return tuple(each.get("class") or str(each.tag) for each in chain)
