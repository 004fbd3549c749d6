"""Corrects the offer that a page gives by itself, by the template of its shop."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple

from shopsift.extract.heuristics.kinds import ABOVE_THE_PRICE, PAID_NAME
from shopsift.extract.template.evidence import PageEvidence, Shown
from shopsift.extract.template.learner import Template, has_ratio, is_vat_ratio
from shopsift.extract.template.number_format import is_ambiguous, value_of
from shopsift.records import PRICE_FIELDS, Offer

# This is the `price_source` of a price that the template chose.
SOURCE = "template"
# A slot with such a class holds a sale's price, beside which the usual price may look as always.
_OF_A_SALE = re.compile(rf"(?i){PAID_NAME.pattern}|discount|reduc|\bins\b")


class Doubt(IntEnum):
    """How much a page's reading may still change as more is learned."""

    NONE = 0
    # The template does not yet know where this page's price stands.
    SLOT = 1
    # A price may be a thousand times off, or be that of another view of the page.
    SERIOUS = 2


class Correction(NamedTuple):
    offer: Offer
    doubt: Doubt
    # These say in words what was changed.
    notes: list[str]


def correct(offers: Sequence[Offer], page: PageEvidence, template: Template) -> list[Correction]:
    """Return a page's offers as the template reads them."""
    if len(offers) == 1:
        return [_correct_alone(offers[0], page, template)]
    if template.decimal_mark is None:
        return [Correction(offer, Doubt.SERIOUS, []) for offer in offers]
    written = page.variants_written
    value = value_of(written, template.decimal_mark)
    read = {getattr(offer, name) for offer in offers for name in PRICE_FIELDS}
    if value in read:
        return [Correction(offer, Doubt.NONE, []) for offer in offers]
    # The page's numbers were all read in the other way, which is a thousand times off.
    factor = Decimal(1000) if value / 1000 in read else Decimal("0.001")
    return [_rescaled(offer, factor, f"{written} is {value}") for offer in offers]


def _rescaled(offer: Offer, factor: Decimal, note: str) -> Correction:
    """Multiply those of a variant's amounts that were written with one mark and three digits."""
    changes: dict[str, Any] = {
        name: amount * factor
        for name in PRICE_FIELDS
        if (amount := getattr(offer, name)) and (amount < 1000) == (factor > 1)
    }
    notes = [f"{note}, as the shop writes its numbers"]
    return Correction(replace(offer, **changes), Doubt.NONE, notes)


def _correct_alone(offer: Offer, page: PageEvidence, template: Template) -> Correction:
    offer, doubt, notes = _choose_price(offer, page, template)
    for amount in (each for each in page.amounts if is_ambiguous(each.written)):
        names = [name for name in PRICE_FIELDS if getattr(offer, name) == amount.value]
        if names and template.decimal_mark is None:
            doubt = Doubt.SERIOUS
        elif names and template.decimal_mark:
            value = value_of(amount.written, template.decimal_mark)
            if value != amount.value:
                notes.append(f"{amount.written} is {value}, as the shop writes its numbers")
                changes = dict.fromkeys(names, value)
                if offer.is_vat_computed and offer.price and "net_price" in names:
                    changes["price"] = offer.price * value / amount.value
                offer = replace(offer, **changes)  # type: ignore[arg-type]
    return Correction(_with_regular_price(offer, page, template) if notes else offer, doubt, notes)


def _choose_price(offer: Offer, page: PageEvidence, template: Template) -> Correction:
    unchanged = Correction(offer, Doubt.NONE, [])
    # Where a page shows only a net price, none of its amounts is the price.
    if offer.is_vat_computed or (offer.net_price and not offer.price):
        return unchanged
    if not offer.is_from_price and (checked := _check_markup(offer, page, template)):
        return checked
    if page.stated is not None:
        return unchanged
    chosen = _choose_on_page(offer, page, template)
    if not (offer.is_from_price and offer.price):
        return chosen
    # "From" stands before an instalment too, which is far below the price.
    if (chosen.offer.price or 0) > 3 * offer.price:
        return chosen._replace(offer=replace(chosen.offer, is_from_price=False))
    return unchanged._replace(doubt=chosen.doubt)


def _choose_on_page(offer: Offer, page: PageEvidence, template: Template) -> Correction:
    taken = [each for each in page.amounts if each.value == offer.price]
    in_slots = [each for each in page.amounts if each.slot in template.price_slots]
    if any(each in in_slots for each in taken):
        return Correction(offer, Doubt.NONE, [])
    is_fixed = bool(taken) and all(each.slot in template.fixed_slots for each in taken)
    if len({each.value for each in in_slots}) == 1:
        amount = in_slots[0]
        # An amount that the page calls a card price or a net price never becomes the price.
        is_other = amount.value in (offer.member_price, offer.net_price)
        if not is_other and (is_fixed or not any(_outranks(each, amount) for each in taken)):
            note = f"the shop's prices stand in {amount.slot}"
            return Correction(_priced(offer, amount), Doubt.NONE, [note])
    if is_fixed:
        note = f"{taken[0].slot} has {template.fixed_slots[taken[0].slot]} for every product"
        return Correction(replace(offer, price=None, price_source=None), Doubt.SLOT, [note])
    is_open = any(each.slot not in template.fixed_slots for each in page.amounts)
    return Correction(offer, Doubt.SLOT if is_open else Doubt.NONE, [])


def _outranks(taken: Shown, usual: Shown) -> bool:
    """Return whether the page's own choice stands against the amount in the usual slot."""
    if taken.value < usual.value:
        # Only the steps that the usual slot lacks tell, since both may stand in one `main`.
        steps, its_steps = (set(each.slot.partition('"')[0].split()) for each in (taken, usual))
        return any(_OF_A_SALE.search(step.replace("_", "-")) for step in steps - its_steps)
    return taken.is_named and not usual.is_named and taken.value > 3 * usual.value


def _check_markup(offer: Offer, page: PageEvidence, template: Template) -> Correction | None:
    """Correct a price that differs between the markup and the page as it does in the whole shop."""
    rivals = [
        each
        for each in page.amounts
        if not each.rejected
        and each.slot not in template.fixed_slots
        and (each.currency == offer.currency or not (each.currency and offer.currency))
    ]
    if not (page.marked_up and rivals) or any(e.value == page.marked_up for e in page.amounts):
        return None
    for amount in rivals:
        if (ratio := template.markup_ratios.get(amount.slot)) and has_ratio(page, amount, ratio):
            note = f"the shop's pages show {ratio:g} times the price in their markup"
            # A fifth off everything is likelier a sale than a price without VAT of 25%.
            if is_vat_ratio(1 / ratio) and abs(ratio - 0.8) > 0.001:
                offer = _priced(offer, amount._replace(value=page.marked_up), net=amount.value)
            else:
                offer = _priced(offer, amount, net=page.marked_up if is_vat_ratio(ratio) else None)
            return Correction(replace(offer, regular_price=None), Doubt.NONE, [note])
    is_known = page.stated is None or any(each.slot in template.price_slots for each in rivals)
    return None if is_known else Correction(offer, Doubt.SLOT, [])


def _priced(offer: Offer, amount: Shown, *, net: Decimal | None = None) -> Offer:
    currency = (offer.price_source != "page" and offer.currency) or amount.currency
    member = offer.member_price
    return replace(
        offer,
        price=amount.value,
        price_source=SOURCE,
        currency=currency or offer.currency,
        net_price=net,
        member_price=member if member and member < amount.value else None,
    )


def _with_regular_price(offer: Offer, page: PageEvidence, template: Template) -> Offer:
    """Return the offer with a regular price that suits its new price."""
    mark = template.decimal_mark
    former = [
        value_of(each.written, mark) if mark and is_ambiguous(each.written) else each.value
        for each in page.amounts
        if each.rejected in ABOVE_THE_PRICE
    ]
    price = offer.price
    higher = (e for e in (offer.regular_price, *former) if e and price and price < e < 10 * price)
    return replace(offer, regular_price=next(higher, None))
