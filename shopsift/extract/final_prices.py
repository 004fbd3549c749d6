"""Makes an offer's `price` what any visitor pays with VAT, and keeps its other prices in step."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from shopsift.extract.candidates import first_taken
from shopsift.extract.heuristics.other_prices import shown_unit_price
from shopsift.extract.heuristics.tax_notes import charges_no_vat, net_price_note
from shopsift.extract.heuristics.tax_words import says_gross, stated_rate
from shopsift.extract.sources import Sources
from shopsift.extract.values.card_prices import CARD_WORDS
from shopsift.extract.values.vat import (
    is_gross_of,
    is_rounded_gross_of,
    may_be_gross_of,
    standard_rate,
    with_vat,
)
from shopsift.records import Offer

_BESIDE_THE_PRICE = ("net_price", "member_price", "promotion")


def with_final_prices(offers: list[Offer], sources: Sources) -> list[Offer]:
    """Return a page's offers with VAT in their prices, and with the shop's other prices."""
    if not any(offer.price or offer.net_price for offer in offers):
        return offers
    offers = _without_lapsed_sales(offers, sources)
    offers = [_without_card(_with_shown_prices(each, offers, sources), sources) for each in offers]
    rate = _rate(offers[0], sources)
    if (words := _words_for_net(offers, sources)) is not None:
        # A sales tax is no part of a price, whatever rate the page gives for it.
        is_open = sources.rules.vat_rate is None and rate != 0
        if is_open and (stated := stated_rate(words)) is not None:
            rate = stated
        offers = [with_vat(offer, rate) for offer in offers]
    elif rate and _shows_only_gross(offers, sources, rate):
        offers = [_as_shown(with_vat(offer, rate), sources) for offer in offers]
    return [_consistent(offer, rate) for offer in offers]


def _rate(offer: Offer, sources: Sources) -> Decimal | None:
    if sources.rules.vat_rate is not None:
        return sources.rules.vat_rate
    return standard_rate(sources.document.host, sources.document.language, offer.currency)


def _without_lapsed_sales(offers: list[Offer], sources: Sources) -> list[Offer]:
    """Return the offers at their regular prices, where a marked-up sale is over or yet to come."""
    if not any(offer.regular_price for offer in offers):
        return offers
    lapsed = sources.markup.lapsed_sales()
    return [
        replace(offer, price=offer.regular_price)
        if (offer.price, offer.regular_price) in lapsed and offer.price_source != "rule"
        else offer
        for offer in offers
    ]


def _with_shown_prices(offer: Offer, offers: list[Offer], sources: Sources) -> Offer:
    """Return the offer with what the page shows beside its price, if the page shows that price."""
    paid, marked_up = sources.paid, sources.markup_offers
    if len(offers) == len(marked_up) == 1 and marked_up[0].price == offer.price:
        offer = replace(offer, unit_price=marked_up[0].unit_price, unit=marked_up[0].unit)
    if not paid or not offer.price:
        return offer
    if paid.value != offer.price:
        both = replace(offer, net_price=paid.value)
        is_net_of = paid.is_net and _is_net_price_plus_vat(both, _rate(offer, sources))
        return both if is_net_of and len(offers) == 1 else offer
    found = (first_taken(sources.shown_prices, field) for field in _BESIDE_THE_PRICE)
    shown: dict[str, Any] = {
        each.field: each.value for each in found if each and not getattr(offer, each.field)
    }
    # Variants of one price may differ in size, and so in their unit prices.
    is_alone = sum(each.price == paid.value for each in offers) == 1
    if is_alone and (per_unit := shown_unit_price(sources.amounts, paid, sources.layout)):
        shown["unit_price"], shown["unit"] = per_unit
    return replace(offer, **shown)


def _without_card(offer: Offer, sources: Sources) -> Offer:
    """Return the offer with the price for everyone, or with none, if its own needs a card."""
    if offer.price_source == "rule":
        return offer
    if sources.paid is None and offer.price and offer.price == offer.member_price:
        price_source = offer.price_source if offer.regular_price else None
        return replace(offer, price=offer.regular_price, price_source=price_source)
    if not any(sources.document.scripts_mention(word.encode()) for word in CARD_WORDS):
        return offer
    member, price = (first_taken(sources.from_scripts, f) for f in ("member_price", "price"))
    if not (member and price and offer.price in (member.value, price.value)):
        return offer
    prices: dict[str, Any] = {"member_price": member.value}
    if offer.price == member.value:
        prices |= {"price": price.value, "price_source": "script", "unit_price": None, "unit": None}
    return replace(offer, **prices)


def _words_for_net(offers: list[Offer], sources: Sources) -> str | None:
    """Return the page's words that say that the offers' prices lack VAT, or None if they have it.

    The words are empty if a rule or the markup says so.
    """
    first, paid = offers[0], sources.paid
    if any(_is_net_price_plus_vat(offer, _rate(offer, sources)) for offer in offers):
        return None
    if rule := first_taken(sources.from_rules, "net_price"):
        return "" if first.price in (None, rule.value) else None
    prices = {offer.price for offer in offers}
    shown = [each for each in sources.amounts if each.value in prices and not each.rejected]
    if any(says_gross(each.words) and not each.is_net for each in shown):
        return None
    if not shown:
        # Platforms mark prices as net in shops that charge no VAT too, so the mark counts only
        # where the page does not show the amount as its price.
        return "" if first.net_price is not None and paid is None else None
    if labelled := [each for each in shown if each.is_net]:
        words: str | None = " | ".join(each.words for each in labelled)
    elif any(e.rejected == "ex-tax price" and e.value in prices for e in sources.amounts):
        return None
    else:
        words = net_price_note(sources.layout, shown[0])
    return None if words is None or charges_no_vat(sources.layout, shown[0]) else words


def _shows_only_gross(offers: list[Offer], sources: Sources, rate: Decimal) -> bool:
    """Return whether the page shows a variant's price only with VAT added, and so all lack it."""
    paid = sources.paid
    prices = [offer.price for offer in offers if offer.price and offer.price_source != "rule"]
    if len(prices) < 2 or not paid or paid.is_net or paid.value in prices:
        return False
    return any(is_gross_of(paid.value, price, rate) for price in prices)


def _as_shown(offer: Offer, sources: Sources) -> Offer:
    """Return the offer with the page's own amount, if that is its computed price."""
    paid = sources.paid
    if paid and offer.price and abs(offer.price - paid.value) <= Decimal("0.01"):
        return replace(offer, price=paid.value, is_vat_computed=False)
    return offer


def _is_net_price_plus_vat(offer: Offer, rate: Decimal | None) -> bool:
    """Return whether an offer's price is its net price with VAT."""
    price, net = offer.price, offer.net_price
    if not (price and net):
        return False
    return may_be_gross_of(price, net) or is_rounded_gross_of(price, net, rate)


def _consistent(offer: Offer, rate: Decimal | None) -> Offer:
    """Return the offer without those of its other prices that cannot go with its price."""
    if (price := offer.price) is None:
        return offer
    member, regular = offer.member_price, offer.regular_price
    has_net = offer.is_vat_computed or _is_net_price_plus_vat(offer, rate)
    return replace(
        offer,
        net_price=offer.net_price if has_net else None,
        member_price=member if member and member < price else None,
        regular_price=regular if regular and regular > price else None,
    )
