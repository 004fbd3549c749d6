"""Tells what amounts are from how they relate to their neighbours, which needs no language.

A price with VAT is a known multiple of the one without, and a sale price is the stated percentage
below the regular one. Each step corrects the `rejected` that the amounts' own words gave them.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from shopsift.extract.heuristics.amounts import BESIDE, Amount
from shopsift.extract.heuristics.kinds import (
    ABOVE_THE_PRICE,
    is_plain,
    names_a_card,
    needs_no_card,
    says_net,
)
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.heuristics.tax_words import says_gross
from shopsift.extract.heuristics.vocabulary import NO_CARD
from shopsift.extract.values.prices import read_currency
from shopsift.extract.values.vat import is_gross_of, may_be_gross_of, standard_rate

_PERCENT = re.compile(r"(?<![\d.,])(\d\d?)(?:[.,]\d+)? ?%")
# A discount is a percentage with a minus sign, or one with no more than a word beside it.
_BADGE = re.compile(r"^.{0,40}[-−–] ?\d\d?(?:[.,]\d+)? ?%|^\D{0,12}\d\d? ?%\D{0,12}$")
_NET = "ex-tax price"
# With these rates VAT gives the same pair of amounts as a common sale, such as 100 and 80.
_RATES_LIKE_SALES = (10, 20, 25)


def relate(amounts: list[Amount], layout: Layout) -> None:
    """Reject the amounts that their neighbours explain, and restore those that stand alone."""
    _find_card_prices(amounts, layout)
    _find_prices_without_card(amounts)
    _find_regular_prices(amounts, layout)
    _find_net_prices(amounts, layout)
    _restore_net_prices(amounts, layout)
    _find_regular_prices([each for each in amounts if each.is_net], layout)
    _restore_lone_prices(amounts)


def replaces(paid: Amount, other: Amount) -> bool:
    """Return whether `paid` stands right beside `other`, with no label but that of a price."""
    return abs(paid.position - other.position) <= 4 and is_plain(paid)


def _pairs(amounts: list[Amount], *kinds: str | None) -> Iterator[tuple[Amount, Amount]]:
    """Yield each lower and higher amount of the given kinds that stand side by side."""
    chosen = [each for each in amounts if each.rejected in kinds]
    for low in chosen:
        for high in chosen:
            if low.value < high.value and abs(low.position - high.position) <= BESIDE:
                yield low, high


def _find_card_prices(amounts: list[Amount], layout: Layout) -> None:
    """Reject the lower of two amounts if the block that holds only it has a card's badge."""
    for low, high in _pairs(amounts, None, *ABOVE_THE_PRICE):
        shared = {high.element, *high.element.iterancestors()}
        blocks = [each for each in layout.own_ancestors(low.element)[:3] if each not in shared]
        if low.rejected or not blocks or len(parts := list(islice(blocks[-1].iter(), 12))) > 10:
            continue
        badges = (each.get("alt") or each.text or "" for each in parts if each.tag != "a")
        if any(names_a_card(each.strip()) for each in badges):
            low.rejected = "loyalty price"


def _find_prices_without_card(amounts: list[Amount]) -> None:
    """Take an amount beside a higher one "without the card" for the card's, whatever its words."""
    for low, high in _pairs(amounts, None, "loyalty price", *ABOVE_THE_PRICE):
        if not needs_no_card(high) or low.rejected in ABOVE_THE_PRICE or low.value * 3 < high.value:
            continue
        # The price without the card may be on sale itself.
        is_sale = high.rejected == "crossed out" and 0 <= low.position - high.position <= 1
        if not (is_sale and is_plain(low)) and not NO_CARD.search(low.before):
            low.rejected = "loyalty price"
            high.rejected = None if high.rejected == "loyalty price" else high.rejected


def is_stated_discount(low: Decimal, high: Decimal, texts: list[str]) -> bool:
    """Return whether a badge among the texts gives the percentage by which `low` is lower."""
    off = 100 - 100 * low / high
    badges = " ".join(filter(_BADGE.search, texts))
    return off >= 3 and any(abs(off - int(n)) < 1 for n in _PERCENT.findall(badges))


def _find_regular_prices(amounts: list[Amount], layout: Layout) -> None:
    for low, high in _pairs(amounts, None):
        if low.rejected or not is_plain(low):
            continue
        # Themes repeat the crossed-out price for screen readers, in words of any language.
        is_repeated = any(
            each.rejected == "crossed out"
            and each.value == high.value
            and abs(each.position - high.position) <= 3
            for each in amounts
        )
        first, last = sorted((low.position, high.position))
        around = layout.texts[max(first - 2, 0) : last + 4]
        is_stated = is_stated_discount(low.value, high.value, around)
        # A percentage in the lower amount's own label is a condition, as in "10% off with a code".
        is_conditional = "%" in low.before and len(low.before) > 12
        if is_repeated or (is_stated and not is_conditional and not says_gross(high.words)):
            high.rejected = "crossed out" if is_repeated else "regular price"


def _find_net_prices(amounts: list[Amount], layout: Layout) -> None:
    document = layout.document
    for low, high in _pairs(amounts, None, _NET):
        if _ends_range(high):
            continue
        if _NET in (low.rejected, high.rejected) or says_gross(high.words):
            is_pair = may_be_gross_of(high.value, low.value) and not (
                low.rejected is None and says_gross(low.words) and says_gross(high.words)
            )
            # The words between two amounts may be the label of either, but two net prices that
            # each have their own label are a sale.
            shares_label = low.position == high.position or not says_net(high)
            is_gross = shares_label or low.rejected is None or says_gross(high.words)
            if is_pair and is_gross:
                low.rejected, high.rejected = _NET, None
        elif (rate := standard_rate(document.host, document.language)) and (
            rate not in _RATES_LIKE_SALES and is_gross_of(high.value, low.value, rate)
        ):
            # Among small amounts the ratio comes about by chance.
            low.rejected = _NET if low.value >= 5 else None


def _restore_net_prices(amounts: list[Amount], layout: Layout) -> None:
    """Restore the net amounts that have no gross one beside them, and mark them as net."""
    host, language = layout.document.host, layout.document.language
    for amount in (each for each in amounts if each.rejected == _NET):
        # Themes name a price's element as net in any shop, so that counts only where no VAT exists.
        currency = read_currency(amount.sign, host, language) if amount.sign else None
        if says_net(amount) or standard_rate(host, language, currency) == 0:
            amount.is_net = not any(_is_gross_for(each, amount) for each in amounts)
    for amount in (each for each in amounts if each.is_net):
        amount.rejected = None
    # One label serves both ends of a range.
    for low, high in _pairs(amounts, None):
        if (low.is_net or high.is_net) and _ends_range(high):
            low.is_net = high.is_net = True


def _ends_range(amount: Amount) -> bool:
    return amount.before.strip() in ("-", "–", "—")


def _restore_lone_prices(amounts: list[Amount]) -> None:
    """Restore a higher amount that is the price after all, as nothing stands in its place."""
    for amount in (each for each in amounts if each.rejected in ABOVE_THE_PRICE):
        lower = [each for each in amounts if each.value < amount.value]
        near = [each for each in lower if abs(each.position - amount.position) <= BESIDE]
        if amount.rejected == "regular price":
            if not any(
                not each.rejected and (replaces(each, amount) or (each in near and is_plain(each)))
                for each in lower
            ):
                amount.rejected = None
        # A price that is crossed out only for card holders is what the others pay.
        elif any(
            each.rejected == "loyalty price" and each.value * 3 > amount.value for each in near
        ) and not any(
            not each.rejected and abs(each.position - amount.position) <= BESIDE for each in amounts
        ):
            amount.rejected = None


def _is_gross_for(amount: Amount, net: Amount) -> bool:
    """Return whether an amount is the one with VAT that goes with a net one."""
    distance = abs(amount.position - net.position)
    if amount.rejected not in (None, "regular price") or _ends_range(amount):
        return False
    # A shop that charges no VAT may still show both amounts.
    if amount.value == net.value:
        return distance <= 4 or says_gross(amount.words)
    if distance <= BESIDE and net.value < amount.value < net.value * Decimal("1.28"):
        return amount.rejected is None
    return says_gross(amount.words) and may_be_gross_of(amount.value, net.value)
