"""Reads variants from a plain list or radio buttons, whose choices state a price, code or stock."""

import re
from decimal import Decimal
from itertools import product
from math import prod
from typing import NamedTuple

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.labelled_values import stock_in
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.values.prices import MONEY, read_amount
from shopsift.extract.values.text import clean, is_struck_through, text_of
from shopsift.extract.variants.controls import Choice, Control
from shopsift.extract.variants.dimensions import is_dimension
from shopsift.extract.variants.variant import Variant, as_price, stock
from shopsift.records import UNAVAILABLE, Offer

_MOST_COMBINATIONS = 200
_EDGES = " -–—:,/|=+*"
# A dash with a space after it only divides the name from the price.
_SIGN_BEFORE = re.compile(r"(?:\+ ?|(?<=\()[-−] ?|(?<= )[-−])$")
_PARTS = re.compile(r"\s[-–—|]\s|[()\[\]]|,\s")
# These are terms on which one article is sold.
_TERMS = vocabulary.pattern(
    "subscri*, one-time, püsitellim*, подписк*, abonn*, "
    + ",".join(vocabulary.OTHER_AMOUNTS[kind][0] for kind in ("instalment", "loyalty price"))
)
_ASKS_TO_CHOOSE = vocabulary.pattern("vali*, выб*, choose, select, please, wähle*, valitse")


class _Read(NamedTuple):
    """A choice as a variant, with what it adds to the product's price if it says so."""

    variant: Variant
    surcharge: Decimal | None


def read(controls: list[Control], parent: Offer, layout: Layout) -> list[Variant]:
    """Return the variants that the controls offer, or none if no choice differs in what counts."""
    found = []
    for control in controls:
        choices = [_read(each, control.label, layout.document.language) for each in control.choices]
        choices = _priced_by_attribute(choices, control, parent.price)
        choices = _without_prompt(choices)
        names = [each.variant.options[control.label] for each in choices]
        if len(names) < 2 or len(set(names) - {""}) < len(names):
            continue
        variants = [each.variant for each in choices]
        if _is_out_of_use(control, variants, parent):
            continue
        chooses_article = is_dimension(control, names)
        if any(each.price for each in variants):
            if _are_prices_of_product(variants, parent, chooses_article=chooses_article):
                return variants
            continue
        has_codes = len({each.sku or each.gtin for each in variants} - {None}) == len(variants)
        differs = any(each.surcharge or each.variant.availability for each in choices)
        if (chooses_article and differs) or (has_codes and not any(c.surcharge for c in choices)):
            found.append(choices)
    # A theme may offer one choice twice, for large screens and for small.
    distinct = {tuple(v for c in each for v in c.variant.options.values()): each for each in found}
    return _combined(list(distinct.values()), parent) if found else []


def _is_out_of_use(control: Control, variants: list[Variant], parent: Offer) -> bool:
    """Return whether a control only leads to other pages, or is disabled until a script runs."""
    if all(each.value.startswith(("/", "http")) for each in control.choices[1:]):
        return True
    sold_out = [each.availability == "OutOfStock" for each in variants]
    is_chosen = any(out and each.is_chosen for out, each in zip(sold_out, variants, strict=True))
    return all(sold_out) or (is_chosen and parent.availability not in UNAVAILABLE)


def _are_prices_of_product(
    variants: list[Variant], parent: Offer, *, chooses_article: bool
) -> bool:
    """Return whether the choices' amounts are whole prices, and not those of extras or terms."""
    # Beside a choice that has no amount, the others' may be surcharges without a sign.
    if not all(each.price or each.availability == "OutOfStock" for each in variants):
        return False
    prices = {each.price for each in variants} - {None}
    # A way of delivery has a price too, but never the one that the page shows for the product.
    is_shown = not prices.isdisjoint((parent.price, parent.net_price))
    if chooses_article:
        return is_shown or not parent.price
    names = " | ".join(name for each in variants for name in each.options.values()).lower()
    return is_shown and len(prices) > 1 and not _TERMS.search(names)


def name_of(choice: Choice) -> str:
    return _read(choice, "", None).variant.options[""]


def _read(choice: Choice, label: str, language: str | None) -> _Read:
    text, element = choice.text, choice.element
    struck = [clean(text_of(each)) for each in choice.label.iter() if is_struck_through(each)]
    for each in struck:
        text = text.replace(each, "", 1)
    amounts = [m for m in MONEY.finditer(text) if not vocabulary.PER_UNIT.match(text[m.end() :])]
    price = surcharge = None
    name = text
    if amounts:
        before, after = text[: amounts[0].start()], text[amounts[0].end() :]
        # Two amounts that nothing tells apart may be with and without tax, or before and now.
        price = read_amount(amounts[0][0], language=language) if len(amounts) == 1 else None
        if sign := _SIGN_BEFORE.search(before):
            price, surcharge = None, price and (price if "+" in sign[0] else -price)
        name = before.rstrip(_EDGES + "([−") or after.lstrip(_EDGES + ")]")
    states = {part: state for part in _PARTS.split(text) if (state := stock_in(part))}
    for part in states:
        name = re.sub(rf"[(\[]?{re.escape(part)}[)\]]?", "", name)
    availability = next(iter(states.values()), None)
    if (count := element.get("data-stock", element.get("data-quantity", ""))).isdecimal():
        availability = stock(bool(count.strip("0")))
    elif "disabled" in element.attrib:
        availability = "OutOfStock"
    variant = Variant(
        {label: name.strip(_EDGES)},
        price=price,
        regular_price=read_amount(struck[0], language=language) if struck else None,
        sku=read_code(clean(element.get("data-sku") or element.get("data-code", ""))),
        gtin=read_gtin(element.get("data-ean") or element.get("data-gtin", "")),
        availability=availability,
        is_chosen=choice.is_chosen,
        price_text=amounts[0][0] if amounts else "",
    )
    return _Read(variant, surcharge)


def _priced_by_attribute(read: list[_Read], control: Control, shown: Decimal | None) -> list[_Read]:
    """Take prices from `data-price`, if the shown price tells whether they are units or cents."""
    if not shown or any(each.variant.price or each.surcharge for each in read):
        return read
    prices = [as_price(each.element.get("data-price")) for each in control.choices]
    unit = next((each for each in (1, 100) if shown * each in prices), None)
    return [
        each._replace(variant=each.variant._replace(price=price / unit)) if unit and price else each
        for each, price in zip(read, prices, strict=True)
    ]


def _without_prompt(choices: list[_Read]) -> list[_Read]:
    """Return the choices without a first one that only asks the visitor to choose."""
    first, *others = choices
    ((label, name),) = first.variant.options.items()
    asks = name == label or _ASKS_TO_CHOOSE.search(name.lower())
    is_odd = all(each.variant.price for each in others) and not re.search(r"\d", name)
    is_bare = not (first.variant.price or first.variant.sku or first.surcharge)
    return others if is_bare and (asks or is_odd) else choices


def _combined(controls: list[list[_Read]], parent: Offer) -> list[Variant]:
    """Return each combination of the controls' choices, at the price with their surcharges."""
    if prod(map(len, controls)) > _MOST_COMBINATIONS:
        return []
    # The shown price may or may not hold the surcharge of a choice that is already made.
    if any(each.surcharge and each.variant.is_chosen for choices in controls for each in choices):
        return []
    variants = []
    for choices in product(*controls):
        added = sum(each.surcharge or 0 for each in choices)
        price, regular = (
            p and as_price(str(p + added)) for p in (parent.price, parent.regular_price)
        )
        parts = [each.variant for each in choices]
        states = [each.availability for each in parts if each.availability]
        only = parts[0] if len(parts) == 1 else Variant({}, None)
        variants.append(
            only._replace(
                options={label: name for each in parts for label, name in each.options.items()},
                price=price,
                regular_price=regular,
                availability="OutOfStock" if "OutOfStock" in states else next(iter(states), None),
            )
        )
    return variants
