"""Makes each variant an offer, with the fields that it lacks taken from its product."""

from collections import Counter
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from shopsift.extract.html.document import Document
from shopsift.extract.sources import Sources
from shopsift.extract.values.codes import gtin_among
from shopsift.extract.values.prices import MONEY, home_currency, read_currency
from shopsift.extract.variants.names import has_choice, without_choices
from shopsift.extract.variants.variant import Variant, parameters_of
from shopsift.records import PRICE_FIELDS, UNAVAILABLE, Offer

_NO_PRICES: dict[str, Any] = dict.fromkeys((*PRICE_FIELDS, "unit", "promotion"))
_CENT, _HALF_PERCENT = Decimal("0.01"), Decimal("0.005")


def agree_with_page(variants: list[Variant], offers: list[Offer], sources: Sources) -> bool:
    """Return whether the variants' prices are in the currency and the units that the page uses."""
    first = offers[0]
    known = {each.price for each in offers} | {first.net_price}
    if first.price_source != "rule":
        known |= {each.value for each in sources.amounts if not each.rejected}
    prices = {each.price for each in variants} - {None}
    return not first.price or not prices.isdisjoint(known)


def offers_of(
    variants: list[Variant], offers: list[Offer], source: str, sources: Sources
) -> list[Offer]:
    """Return the variants' offers. `source` names where their prices and codes were read."""
    first = offers[0]
    values = [value for each in variants for value in each.options.values()]
    name = first.name if len(offers) == 1 else sources.layout.name or first.name
    parent = replace(first, name=without_choices(name, values), sku=None, gtin=None, mpn=None)
    parent = replace(parent, currency=first.currency or _currency(variants[0], sources.document))
    prices = {each.price for each in variants}
    vat = None
    if first.price and first.net_price and first.net_price in prices and first.price not in prices:
        # The variants' prices lack VAT. The page's two prices give its rate, but they are rounded
        # to cents, so the rate is rounded to the half percent in which rates are set.
        vat = round(first.price / first.net_price / _HALF_PERCENT) * _HALF_PERCENT
    skus = Counter(each.sku for each in variants)
    found = []
    for variant in sorted(variants, key=lambda each: _rank(each, first)):
        # A variant without a code of its own is given its parent's by some platforms.
        if skus[variant.sku] > 1:
            variant = variant._replace(sku=None)
        marked_up = next((each for each in offers if _is_same(each, variant)), None)
        if source == "page" and variant.is_chosen and variant.price == first.price:
            marked_up = first
        offer = _offer(variant, parent, marked_up, source, are_marked_up=len(offers) > 1)
        if variant.is_net and not first.price:
            offer = replace(offer, net_price=offer.price)
        found.append(_with_vat(offer, vat, first) if vat else offer)
    return found


def _currency(variant: Variant, document: Document) -> str | None:
    money = MONEY.search(variant.price_text)
    written = read_currency(money[0], document.host, document.language) if money else None
    return written or home_currency(document.host)


def _rank(variant: Variant, shown: Offer) -> tuple[bool, ...]:
    """Return a key that puts first the variant that the page shows."""
    return (
        not variant.is_chosen,
        variant.price != shown.price,
        not _is_same(shown, variant),
        variant.availability in UNAVAILABLE,
    )


def _is_same(offer: Offer, variant: Variant) -> bool:
    ids = [parameters_of(each.url or "").get("variant") for each in (offer, variant)]
    if all(ids):
        return ids[0] == ids[1]
    return bool(
        (variant.sku and variant.sku == offer.sku) or (variant.gtin and variant.gtin == offer.gtin)
    )


def _offer(
    variant: Variant, parent: Offer, marked_up: Offer | None, source: str, *, are_marked_up: bool
) -> Offer:
    """Return a variant's offer.

    `marked_up` is the offer that the page gave with the variant's code. `are_marked_up` is true if
    markup gives an offer for each variant, so that `parent` has one variant's stock and not all's.
    """
    offer = replace(
        parent,
        name=" ".join([parent.name, *variant.options.values()]),
        url=variant.url or parent.url,
        image_url=variant.image_url or parent.image_url,
        sku=variant.sku,
        sku_source=variant.sku and source,
        availability=None if are_marked_up else parent.availability,
    )
    if marked_up:
        offer = replace(offer, gtin=marked_up.gtin, mpn=marked_up.mpn)
    if marked_up and are_marked_up:
        # Markup's own name, code and URL are kept, since a store knows the variant by them.
        is_named = all(has_choice(marked_up.name, each) for each in variant.options.values())
        is_named &= marked_up.name != parent.name
        offer = replace(marked_up, name=marked_up.name if is_named else offer.name)
        offer = (
            offer
            if offer.sku
            else replace(offer, sku=variant.sku, sku_source=variant.sku and source)
        )
    if variant.price != offer.price or not (marked_up or variant.is_chosen):
        # The page's other prices, such as that of a kilogram, are for the variant that it shows.
        offer = replace(offer, **_NO_PRICES)
    price, regular = variant.price, variant.regular_price or offer.regular_price
    return replace(
        offer,
        options=variant.options,
        price=price,
        price_source=source if price else None,
        regular_price=regular if price and regular and regular > price else None,
        gtin=variant.gtin or offer.gtin or gtin_among(variant.sku),
        availability=variant.availability or offer.availability,
    )


def _with_vat(offer: Offer, factor: Decimal, shown: Offer) -> Offer:
    price, regular = (
        each and (each * factor).quantize(_CENT, ROUND_HALF_UP)
        for each in (offer.price, offer.regular_price)
    )
    is_shown = offer.price == shown.net_price
    return replace(
        offer,
        price=shown.price if is_shown else price,
        regular_price=regular,
        net_price=offer.price,
        is_vat_computed=not is_shown,
    )
