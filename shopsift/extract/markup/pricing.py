"""Chooses the price that a visitor pays, among the several that an offer's markup may give."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from shopsift.extract.markup.nodes import Literal, Node, term
from shopsift.extract.values.prices import read_amount, read_currency
from shopsift.extract.values.units import unit_price
from shopsift.extract.values.vat import may_be_gross_of

_PRICES = ("price", "lowprice", "minprice", "hascurrencyvalue")
_CURRENCIES = ("pricecurrency", "currency", "hascurrency")
_LIST_PRICES = {"listprice", "strikethroughprice", "msrp", "srp", "regularprice"}
_OTHER_CHARGES = {"deliverychargespecification", "paymentchargespecification"}
_CONDITIONS = ("validformembertier", "pricecomponenttype", "billingduration")
_DATE = re.compile(r"[12]\d{3}-\d\d-\d\d")
_ONE_PIECE = {"", "c62", "h87", "ea", "pce", "tk"}


class Pricing(NamedTuple):
    price: Decimal | None
    # The regular price is set only if it is higher than the price.
    regular_price: Decimal | None
    currency: str | None
    # This is the amount that is marked as lacking VAT, and may be the price itself.
    net_price: Decimal | None = None
    member_price: Decimal | None = None
    unit_price: Decimal | None = None
    unit: str | None = None


def read_pricing(
    offer: Node, language: str | None = None, product: Node | None = None, host: str = ""
) -> Pricing:
    """Return an offer's prices and their currency.

    The `product` may hold the currency that its offer lacks. The `host` tells which country's
    currency a sign such as `$` means.
    """

    def amounts(literals: list[Literal]) -> list[Decimal]:
        read = (
            read_amount(each.price_text, machine=each.content is not None, language=language)
            for each in literals
        )
        return [amount for amount in read if amount]

    every = offer.nodes("pricespecification", "haspricespecification", "price")
    specifications = [each for each in every if _is_for_everyone(each)]
    # On an old page every date is over, and then the dates tell the prices no further apart.
    in_force = [each for each in specifications if is_in_force(*_dates(each))]
    if in_force or offer.literals(*_PRICES):
        lapsed = [each for each in specifications if each not in in_force]
        specifications = in_force + [each for each in lapsed if _kinds(each) & _LIST_PRICES]
    specifications.sort(key=_excludes_tax)
    stated = offer.literals(*_PRICES)
    current, regular = amounts([each for each in stated if not each.struck]), []
    specified: list[Decimal] = []
    sale: list[Decimal] = []
    for each in specifications:
        kinds, found = _kinds(each), amounts(each.literals(*_PRICES))
        if kinds & _LIST_PRICES:
            regular += found
        else:
            (sale if "saleprice" in kinds else specified).extend(found)
    # An offer's own price is sometimes the list price, with the sale in a specification.
    on_sale = [amount for amount in current + specified if amount not in regular]
    price = next(iter(sale + on_sale + current + specified + regular), None)
    regular += amounts([each for each in stated if each.struck] + offer.literals("listprice"))
    regular += current[:1] if sale else []

    def amounts_of(nodes: Iterable[Node]) -> list[Decimal]:
        return [amount for node in nodes for amount in amounts(node.literals(*_PRICES))]

    current_ones = [each for each in specifications if not _kinds(each) & _LIST_PRICES]
    net = amounts_of(each for each in (offer, *current_ones) if _excludes_tax(each))
    with_tax = amounts_of(each for each in current_ones if not _excludes_tax(each))
    if price and price in net:
        price = next((each for each in with_tax if may_be_gross_of(each, price)), price)
    members = amounts_of(
        each for each in every if each.values("validformembertier") and is_in_force(*_dates(each))
    )
    per_unit = (
        unit_price(amount, _quantity(quantity))
        for each in every
        if not (_is_for_everyone(each) or each.values(*_CONDITIONS))
        for quantity in each.nodes("referencequantity")
        for amount in amounts_of([each])
    )
    price_of_unit, unit = next(filter(None, per_unit), (None, None))

    holders = [offer, *specifications, *filter(None, [product])]
    written = [each.text for node in holders for each in node.literals(*_CURRENCIES)]
    written += [each.text for node in holders for each in node.literals(*_PRICES)]
    return Pricing(
        price=price,
        regular_price=next((amount for amount in regular if price and amount > price), None),
        currency=next(
            filter(None, (read_currency(each, host, language) for each in written)), None
        ),
        net_price=next((amount for amount in net if price and amount <= price), None),
        member_price=next((amount for amount in members if price and amount < price), None),
        unit_price=price_of_unit,
        unit=unit,
    )


def lapsed_sale(offer: Node, language: str | None = None) -> tuple[Decimal, Decimal] | None:
    """Return an offer's sale price and crossed-out price, if today is outside the offer's dates.

    Shops leave expired dates on ordinary prices, so without a crossed-out price they mean nothing.
    """
    kinds = (_kinds(each) for each in offer.nodes("pricespecification"))
    if is_in_force(*_dates(offer)) or not any("strikethroughprice" in each for each in kinds):
        return None
    price, regular, *_ = read_pricing(offer, language)
    return (price, regular) if price and regular else None


def is_in_force(start: str, end: str) -> bool:
    """Return whether today is between two ISO dates. One that cannot be read sets no limit."""
    today = datetime.now(UTC).date().isoformat()
    first, last = (_DATE.match(each.strip()) for each in (start, end))
    return (not first or first[0] <= today) and (not last or today <= last[0])


def _dates(node: Node) -> tuple[str, str]:
    start, end = node.literals("validfrom"), node.literals("validthrough", "pricevaliduntil")
    return start[0].text if start else "", end[0].text if end else ""


def _kinds(specification: Node) -> set[str]:
    kinds = {term(kind.link or kind.text) for kind in specification.literals("pricetype")}
    return kinds | {term(kind.id or "") for kind in specification.nodes("pricetype")}


def _quantity(quantity: Node) -> str:
    """Return a quantity as words, such as "100 grm"."""
    parts = quantity.literals("value")[:1] + quantity.literals("unitcode", "unittext")[:1]
    return " ".join(each.text for each in parts).lower()


def _is_for_everyone(specification: Node) -> bool:
    """Return False for a price for members, instalments, bulk, delivery or a kilogram."""
    if specification.types & _OTHER_CHARGES or specification.values(*_CONDITIONS):
        return False
    for quantity in specification.nodes("eligiblequantity"):
        if any(each.text not in ("0", "1") for each in quantity.literals("minvalue", "value")):
            return False
    return all(
        each.text.lower() in _ONE_PIECE
        for quantity in specification.nodes("referencequantity")
        # A quantity that refers to a base unit is the size of the pack, whose price this is.
        if not quantity.values("valuereference")
        for each in quantity.literals("unitcode", "unittext")
    )


def _excludes_tax(specification: Node) -> bool:
    flags = specification.literals("valueaddedtaxincluded")
    return any(each.text.lower() == "false" for each in flags)
