"""Reads variants from a plain list or radio buttons, whose choices state a price, code or stock."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import product
from math import prod

from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.variants.choices import Reading, are_distinct, readings_of
from shopsift.extract.variants.controls import Control
from shopsift.extract.variants.dimensions import is_dimension, is_quantity, kind_of
from shopsift.extract.variants.names import has_amount_of
from shopsift.extract.variants.terms import are_terms, is_extra
from shopsift.extract.variants.variant import Variant, as_price
from shopsift.records import UNAVAILABLE, Offer

_MOST_COMBINATIONS = 200


def read(controls: list[Control], parent: Offer, layout: Layout) -> list[Variant]:
    """Return the variants that the controls offer, or none if any one's price would be a guess."""
    priced: list[list[Reading]] = []
    others: list[list[Reading]] = []
    for control, choices in _usable(controls, parent, layout):
        if not _chooses_article(control, choices):
            continue
        if any(each.variant.price for each in choices):
            if _are_prices_of_product(choices, parent):
                priced.append(choices)
                continue
        elif _follow_from_shown_price(control, choices):
            if _has_codes(choices) or any(c.surcharge or c.variant.availability for c in choices):
                others.append(choices)
            continue
        # The page of one amount has that amount's price, whatever the others cost.
        if _may_change_price(control, choices) and not _is_named(choices, parent):
            return []
    surcharged = [each for each in others if any(choice.surcharge for choice in each)]
    if priced:
        return _combined([*priced, *surcharged], parent) if len(_distinct(priced)) == 1 else []
    # A "from" price says that some choice costs more, and only a surcharge says which.
    return _combined(others, parent) if surcharged or (others and not parent.is_from_price) else []


def leave_price_open(controls: list[Control], parent: Offer, layout: Layout) -> bool:
    """Return whether controls that gave no variants may sell an article at another price."""
    for control, choices in _usable(controls, parent, layout):
        chosen = [each for each in choices if each.variant.is_chosen]
        if _is_named(choices, parent) or (chosen and _may_cost(chosen[0], parent)):
            continue
        prices = [each.variant.price or 0 for each in choices]
        # Whole prices that rise from the shown one may be those of sizes with unknown names.
        is_lowest = min(prices) == parent.price != max(prices)
        if is_lowest or (
            _chooses_article(control, choices) and _may_change_price(control, choices)
        ):
            return True
    return False


def _may_cost(choice: Reading, parent: Offer) -> bool:
    """Return whether nothing in a choice speaks against its having the shown price."""
    return not choice.surcharge and choice.variant.price in (None, parent.price, parent.net_price)


def _usable(
    controls: list[Control], parent: Offer, layout: Layout
) -> Iterator[tuple[Control, list[Reading]]]:
    """Yield the controls with their choices, but not those of extras or of terms of sale."""
    for control in controls:
        choices = readings_of(control, parent.price, layout.document.language)
        if not are_distinct(choices) or _is_out_of_use(choices, parent):
            continue
        if not is_extra(control) and not are_terms(control, choices, parent.price):
            yield control, choices


def _chooses_article(control: Control, choices: list[Reading]) -> bool:
    has_own_codes = _has_codes(choices) and not any(each.surcharge for each in choices)
    return has_own_codes or is_dimension(control, [each.name for each in choices])


def _has_codes(choices: list[Reading]) -> bool:
    return len({c.variant.sku or c.variant.gtin for c in choices} - {None}) == len(choices)


def _is_named(choices: list[Reading], parent: Offer) -> bool:
    return any(has_amount_of(parent.name, each.name) for each in choices)


def _may_change_price(control: Control, choices: list[Reading]) -> bool:
    has_money = any(each.variant.price_text and each.surcharge != 0 for each in choices)
    return has_money or is_quantity(control, [each.name for each in choices])


def _is_out_of_use(choices: list[Reading], parent: Offer) -> bool:
    """Return whether a control only leads to other pages, or is disabled until a script runs."""
    if all(each.choice.value.startswith(("/", "http")) for each in choices[1:]):
        return True
    sold_out = [each.variant for each in choices if each.variant.availability == "OutOfStock"]
    is_chosen = any(each.is_chosen for each in sold_out)
    return len(sold_out) == len(choices) or (is_chosen and parent.availability not in UNAVAILABLE)


def _are_prices_of_product(choices: list[Reading], parent: Offer) -> bool:
    """Return whether the choices' amounts are whole prices, of which the page shows one."""
    variants = [each.variant for each in choices]
    # Beside a choice that has no amount, the others' may be surcharges without a sign.
    if not all(each.price or each.availability == "OutOfStock" for each in variants):
        return False
    prices = {each.price for each in variants} - {None}
    # The page's price may be a choice's own, misread with the size before it as its thousands.
    misread = {
        as_price(f"{each.name.split()[-1]}{each.variant.price}")
        for each in choices
        if each.name.split()[-1].isdecimal() and each.variant.price
    }
    shown = {parent.price, parent.net_price} - {None}
    return not parent.price or not shown.isdisjoint(prices | misread)


def _follow_from_shown_price(control: Control, choices: list[Reading]) -> bool:
    """Return whether each choice costs the shown price and its own surcharge, if it has one."""
    names = [each.name for each in choices]
    bare = [each for each in choices if each.surcharge is None]
    if any(each.variant.price_text for each in bare):
        return False
    if (is_quantity(control, names) or kind_of(names) == "pieces") and len(bare) > 1:
        return False
    # If every choice costs more, the product may also be sold without any.
    if all(each.surcharge for each in choices):
        return control.is_required
    # A first choice that is unlike the others may be a prompt, or decline an extra.
    kind = kind_of(names[1:])
    if kind and not kind_of(names[:1]):
        return kind == "colour" and not all(each.surcharge for each in choices[1:])
    return True


def _distinct(controls: list[list[Reading]]) -> list[list[Reading]]:
    """Return each control once. A theme may have one for large screens and one for small."""
    return list({tuple(choice.name for choice in each): each for each in controls}.values())


def _combined(controls: list[list[Reading]], parent: Offer) -> list[Variant]:
    """Return each combination of the controls' choices, at the price with their surcharges."""
    controls = _distinct(controls)
    if prod(map(len, controls)) > _MOST_COMBINATIONS:
        return []
    is_priced = any(each.variant.price for each in controls[0])
    # The shown price may hold the surcharge of a choice that is already made, unless it is less.
    made = sum(c.surcharge or 0 for each in controls for c in each if c.variant.is_chosen)
    if made and not is_priced and made < (parent.price or 0):
        return []
    variants = []
    for choices in product(*controls):
        added = sum(each.surcharge or Decimal(0) for each in choices)
        parts = [each.variant for each in choices]
        base = parts[0] if is_priced else parent
        price, regular = (p and as_price(str(p + added)) for p in (base.price, base.regular_price))
        states = [each.availability for each in parts if each.availability]
        variants.append(
            parts[0]._replace(
                options={label: name for each in parts for label, name in each.options.items()},
                price=price,
                regular_price=regular,
                sku=parts[0].sku if len(parts) == 1 else None,
                gtin=parts[0].gtin if len(parts) == 1 else None,
                availability="OutOfStock" if "OutOfStock" in states else next(iter(states), None),
                is_chosen=len(parts) == 1 and parts[0].is_chosen,
            )
        )
    return variants
