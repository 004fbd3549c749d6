"""Knows each country's standard rate of VAT, and adds it to the prices of net-only shops."""

from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from shopsift.extract.values.locales import currency_of, domain_country, language_country
from shopsift.records import PRICE_LIMIT, PRICE_STEP, Offer

# These are the standard rates of 2026, in per cent. A country with 0 has no VAT, and any sales tax
# there depends on the buyer's address and is no part of a price.
_TABLE = """
    AT 20, BE 21, BG 20, CY 19, CZ 21, DE 19, DK 25, EE 24, ES 21, FI 25.5, FR 20, GR 24, HR 25,
    HU 27, IE 23, IT 22, LT 21, LU 17, LV 21, MT 18, NL 21, PL 23, PT 23, RO 21, SE 25, SI 22,
    SK 23, AL 20, BA 17, BY 20, CH 8.1, GB 20, GE 18, IS 24, KZ 16, MD 20, MK 18, NO 25, RS 20,
    RU 22, TR 20, UA 20, AU 10, CN 13, JP 10, KR 10, MX 16, NZ 15, TW 5, ZA 15, CA 0, HK 0, US 0
"""
STANDARD_RATES = {country: Decimal(rate) for country, rate in map(str.split, _TABLE.split(","))}
_ANY_RATE = {*STANDARD_RATES.values(), *map(Decimal, (*range(4, 16), "2.6", "5.5", "13.5"))} - {0}
_CENT = Decimal("0.01")
_TAXED_FIELDS = ("price", "regular_price", "member_price", "unit_price")


def standard_rate(
    host: str, language: str | None = None, currency: str | None = None
) -> Decimal | None:
    """Return the standard rate in a shop's country, in per cent, or None if that is unknown.

    The country is that of the domain. Failing that, it is the language's if the currency is that
    country's too, or else the only one that has the currency.
    """
    country = domain_country(host)
    if country is None:
        # English is written everywhere, so it tells no country unless the currency agrees.
        spoken = language_country(language) if currency or language != "en" else None
        users = [each for each in STANDARD_RATES if currency_of(each) == currency]
        if spoken and currency in (None, currency_of(spoken)):
            country = spoken
        elif len(users) == 1:
            country = users[0]
    return STANDARD_RATES.get(country or "")


def gross(net: Decimal, rate: Decimal) -> Decimal:
    """Return an amount with VAT, in whole cents unless the net amount is finer than that."""
    step = _CENT if net == net.quantize(_CENT) or net >= 1 else PRICE_STEP
    return (net * (100 + rate) / 100).quantize(step, ROUND_HALF_UP).quantize(PRICE_STEP)


def is_gross_of(amount: Decimal, net: Decimal, rate: Decimal) -> bool:
    """Return whether an amount is `net` with VAT, given that either may have been rounded."""
    return amount > net and abs(amount - net * (100 + rate) / 100) <= Decimal("0.012")


def may_be_gross_of(amount: Decimal, net: Decimal) -> bool:
    """Return whether an amount is `net` with VAT at some country's standard or reduced rate."""
    return net < amount < 2 * net and any(is_gross_of(amount, net, rate) for rate in _ANY_RATE)


def is_rounded_gross_of(amount: Decimal, net: Decimal, rate: Decimal | None) -> bool:
    """Return whether an amount is `net` with VAT, in a shop that rounds to whole units."""
    if not rate or amount <= net:
        return False
    factor = 1 + rate / 100
    error = ((amount % 1 == 0) + factor * (net % 1 == 0)) / 2
    return abs(amount - net * factor) <= min(error, amount / 100)


def with_vat(offer: Offer, rate: Decimal | None) -> Offer:
    """Return an offer whose amounts are all net, with `net_price` kept and VAT added to the rest.

    The net amount is `price`, or else `net_price`. If the rate is None the offer is left with only
    `net_price`, since a net amount must not be compared with gross ones.
    """
    net = offer.price or offer.net_price
    if net is None:
        return offer
    offer = replace(offer, price=net, net_price=net)
    if rate == 0:
        return offer
    taxed: dict[str, Any] = dict.fromkeys(_TAXED_FIELDS)
    for field in _TAXED_FIELDS:
        if rate and (amount := getattr(offer, field)) and 2 * amount < PRICE_LIMIT:
            taxed[field] = gross(amount, rate)
    return replace(
        offer,
        **taxed,
        unit=offer.unit if taxed["unit_price"] else None,
        price_source=offer.price_source if taxed["price"] else None,
        is_vat_computed=bool(taxed["price"]),
    )
