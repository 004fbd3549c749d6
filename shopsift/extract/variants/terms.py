"""Recognises choices that leave the article as it is: extras, and the terms on which it is sold."""

import re
from decimal import Decimal
from itertools import pairwise

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.kinds import names_a_service
from shopsift.extract.values.prices import MONEY
from shopsift.extract.variants.choices import Reading
from shopsift.extract.variants.controls import Control
from shopsift.extract.variants.dimensions import are_amounts, is_dimension, kind_of

# These words name a way of buying an article, such as by subscription or with a loyalty card.
_TERMS = vocabulary.pattern(
    "subscri*, one-time, püsitellim*, подписк*, abonn*, "
    + ",".join(vocabulary.OTHER_AMOUNTS[kind][0] for kind in ("instalment", "loyalty price"))
)
_DECLINES = vocabulary.pattern("""
    none, no, not, without, ei, ilma, puudub, нет, не, без, ilman, bez, be, nē, ne, nie, brak,
    ingen, nej, kein*, ohne, nein, geen, sans, aucun*, non, sin, sem, senza, nessun*
""")
_ADDS = vocabulary.pattern("add, optional, lisa, lisavarustus, добав*, дополнительн*, zubehör")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


def is_extra(control: Control) -> bool:
    """Return whether a control offers, at a charge, something that the visitor may do without."""
    first = (control.prompt or control.choices[0].text).lower()
    texts = [each.text for each in control.choices]
    # "Without sugar" at a whole price, among flavours, declines nothing.
    is_added = any("+" in each for each in texts) or not is_dimension(control, texts)
    is_charged = is_added and any(map(MONEY.search, texts))
    is_declined = _DECLINES.match(first) and not _NUMBER.search(MONEY.sub("", first))
    label = control.label.lower()
    # What is taken for the label of a list of sizes may be a note on delivery above it.
    is_service = names_a_service(label) and not kind_of(texts)
    return is_charged and bool(is_declined or is_service or _ADDS.match(label))


def are_terms(control: Control, choices: list[Reading], shown: Decimal | None) -> bool:
    """Return whether the choices' amounts are instalments, prices for members or quantity tiers."""
    prices = [
        each.variant.price or (shown and each.surcharge and shown + each.surcharge) or shown
        for each in choices
    ]
    if not any(each.variant.price or each.surcharge for each in choices):
        return False
    names = [each.name for each in choices]
    rates = {each.per for each in choices if each.variant.price_text}
    # Whole prices and rates do not mix, and a rate beside a number of pieces is that of one piece.
    if len(rates) > 1 or (any(rates) and kind_of(names) == "pieces"):
        return True
    # An article may be called "Club" or be for "6 months", so its kind outweighs its words.
    is_sized = vocabulary.SIZE.search(control.label.lower())
    words = " | ".join([*rates, *([] if is_sized or kind_of(names) else names)])
    if _TERMS.search(words.lower()):
        return True
    return not is_sized and _fall_as_numbers_rise(names, prices)


def _fall_as_numbers_rise(names: list[str], prices: list[Decimal | None]) -> bool:
    """Return whether more pieces or months cost less, so that an amount is the price of one."""
    if (
        any(are_amounts([each]) for each in names)
        and len({_NUMBER.sub("", each, 1) for each in names}) > 1
    ):
        return False
    found = [_NUMBER.search(each) for each in names]
    # The one choice without a number is a single piece, or a single payment.
    if found.count(None) > 1:
        return False
    numbers = [Decimal(each[0].replace(",", ".")) if each else Decimal(1) for each in found]
    rows = sorted((n, price) for n, price in zip(numbers, prices, strict=True) if price)
    is_falling = all(more <= fewer for (_, fewer), (_, more) in pairwise(rows))
    return is_falling and len({price for _, price in rows}) > 1
