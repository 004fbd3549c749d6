"""Finds what a page shows beside its price: the net, card and unit prices, and a promotion."""

import re
from collections.abc import Iterator
from decimal import Decimal

from shopsift.extract.candidates import Candidate
from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.amounts import BESIDE, PRICE_NAME, Amount, line_of
from shopsift.extract.heuristics.kinds import names_a_service, says_card
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.values.text import clean, text_of
from shopsift.extract.values.units import unit_price
from shopsift.extract.values.vat import may_be_gross_of

_NEAR = 2 * BESIDE
_FREE = vocabulary.FREE.pattern
_BUY = vocabulary.MULTI_BUY.pattern
_PIECES = r"(?:tk|шт|pcs|kpl|gab|vnt|st|stk|szt|ks|kos|kom)\b\.?"
# A promotion is told by its shape: "buy 3, pay 2", "3 for 2", "2+1 free" or "2 pcs = 5 €".
_PROMOTION = re.compile(
    rf"{_BUY} (?:[^\W\d]+ )?\d\d?(?![\d.,]\d|\d"
    rf"| ?(?:%|€|kg|g\b|l\b|x\b|клик|click)).*(?:\d|{_FREE})"
    r"|\bbuy one,? get\b"
    rf"|^\W*\d (?:{_PIECES} )?(?:for|für|pour|voor|за|za|по цене|al precio de) \D{{0,6}}\d"
    rf"|^\W*\d {_PIECES} \d (?:{_PIECES} )?hinnaga|^\W*[2-9] ?{_PIECES} ?(?:=|vaid|hind) ?\D?\d"
    rf"|^(?:[^\W\d]+: )?\W*[1-5] ?(?:\+ ?[12](?: ?= ?\d)?|= ?[1-4])(?:\W*$|\W+{_FREE})"
    r"|[买買][一二三\d]送[一二\d]"
)
_MAY_BE_PROMOTION = re.compile(r"\d.*\d|\d.* \w|one|送")
_LONGEST_PROMOTION = 120


def other_prices(amounts: list[Amount], paid: Amount, layout: Layout) -> Iterator[Candidate]:
    """Yield candidates for the net price, the card price and a promotion that go with `paid`."""
    for each in _near(amounts, paid, layout):
        if each.rejected == "ex-tax price" and may_be_gross_of(paid.value, each.value):
            yield Candidate("net_price", each.value, "page", each.element)
        # A much smaller amount is a bonus that the card earns.
        elif each.rejected == "loyalty price" and paid.value / 3 < each.value < paid.value:
            yield Candidate("member_price", each.value, "page", each.element)
    if promotion := _promotion(amounts, paid, layout):
        yield promotion


def lone_card_price(amounts: list[Amount], layout: Layout) -> Iterator[Candidate]:
    """Yield the card price of a page that shows no price for everyone."""
    for each in amounts:
        is_near = abs(each.position - layout.heading_position) <= 2 * _NEAR
        if each.rejected == "loyalty price" and is_near and says_card(each, layout):
            # A bonus or a saving is an amount with a card too, but it is not in a price's element.
            around = layout.own_ancestors(each.element)[:2]
            if any(PRICE_NAME.search(class_names_of(element)) for element in around):
                yield Candidate("member_price", each.value, "page", each.element)


def shown_unit_price(
    amounts: list[Amount], paid: Amount, layout: Layout
) -> tuple[Decimal, str] | None:
    """Return the shop's own price for one unit, and that unit."""
    near = sorted(_near(amounts, paid, layout), key=lambda each: each.position)
    prices = [each for each in near if each.rejected in (None, "loyalty price", "ex-tax price")]
    for each in (each for each in near if each.rejected == "unit price"):
        # A card price has a unit price too, and each follows the price that it belongs to.
        before = [other for other in prices if other.position <= each.position]
        if before and before[-1].value != paid.value and before[-1].rejected:
            continue
        if found := unit_price(each.value, each.after + each.beside, each.before):
            return found
    return None


def _near(amounts: list[Amount], paid: Amount, layout: Layout) -> list[Amount]:
    """Return the visible amounts around the price, the nearest first."""
    near = (each for each in amounts if abs(each.position - paid.position) <= _NEAR)
    shown = (each for each in near if not layout.is_hidden(each.element))
    return sorted(shown, key=lambda each: abs(each.position - paid.position))


def _promotion(amounts: list[Amount], paid: Amount, layout: Layout) -> Candidate | None:
    """Return the line near the price that makes an offer for several pieces."""
    bulk = {each.position for each in amounts if each.rejected == "bulk price"}
    start, end = max(paid.position - BESIDE, 0), min(paid.position + _NEAR, len(layout.texts))
    for position in range(start, end):
        piece = layout.texts[position]
        if position == layout.heading_position or len(piece) > _LONGEST_PROMOTION:
            continue
        if not (position in bulk or _MAY_BE_PROMOTION.search(piece) or piece[-1:].isdigit()):
            continue
        owner = layout.owner(position)
        line = line_of(owner)
        # The line may hold the price itself too, or be the whole block of the product.
        is_own_line = len(line) <= 4 and line not in (paid.element, *paid.element.iterancestors())
        for element, text in [(line, text_of(line))] * is_own_line + [(owner, piece)]:
            is_offer = position in bulk or _PROMOTION.search(" ".join(text.lower().split()))
            if is_offer and len(text) <= _LONGEST_PROMOTION and text not in (layout.name or ""):
                is_choice = element.tag in ("td", "dd", "button", "label")
                is_shown = not (layout.rejection(owner) or layout.is_hidden(owner))
                if is_shown and not (is_choice or names_a_service(text.lower())):
                    return Candidate("promotion", clean(text), "page", element)
    return None
