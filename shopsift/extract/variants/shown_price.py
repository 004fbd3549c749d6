"""Lets a sale or a card price that the page shows overrule the marked-up prices of variants."""

from dataclasses import replace

from shopsift.extract.heuristics.kinds import ABOVE_THE_PRICE
from shopsift.extract.overruling import markup_rejection
from shopsift.extract.sources import Sources
from shopsift.records import Offer


def with_shown_price(offers: list[Offer], sources: Sources) -> list[Offer]:
    """Return the variants, with the page's price for those whose own it shows as not the price."""
    paid = sources.paid
    if not paid or any(e.price == paid.value or e.price_source == "rule" for e in offers):
        return offers
    for amount in sources.amounts:
        is_card = amount.rejected == "loyalty price" and amount.value < paid.value
        is_former = amount.rejected in ABOVE_THE_PRICE and amount.value > paid.value
        shown = [each for each in offers if each.price == amount.value]
        if (is_card or is_former) and shown and markup_rejection(sources, shown[0], "price"):
            others = [each for each in offers if each.price != amount.value]
            if is_card:
                # Markup that has one variant's card price has those of the others too.
                shown, others = list(map(_for_card, shown)), list(map(_for_card, others))
            else:
                shown = [replace(each, regular_price=amount.value) for each in shown]
            return [
                replace(each, price=paid.value, price_source="page", unit_price=None, unit=None)
                for each in shown
            ] + others
    return offers


def _for_card(offer: Offer) -> Offer:
    offer = replace(offer, member_price=offer.price, unit_price=None, unit=None)
    return replace(offer, price=None, price_source=None, net_price=None)
