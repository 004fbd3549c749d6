"""Chooses the price that a visitor pays, among the several that an offer's markup may give."""

from decimal import Decimal
from typing import NamedTuple

from shopsift.extract.markup.nodes import Literal, Node, term
from shopsift.extract.values.prices import read_amount, read_currency

_PRICES = ("price", "lowprice", "minprice", "hascurrencyvalue")
_CURRENCIES = ("pricecurrency", "currency", "hascurrency")
_LIST_PRICES = {"listprice", "strikethroughprice", "msrp", "srp", "regularprice"}
_OTHER_CHARGES = {"deliverychargespecification", "paymentchargespecification"}
_CONDITIONS = ("validformembertier", "pricecomponenttype", "billingduration")
_ONE_PIECE = {"", "c62", "h87", "ea", "pce", "tk"}


class Pricing(NamedTuple):
    price: Decimal | None
    # The regular price is set only if it is higher than the price.
    regular_price: Decimal | None
    currency: str | None


def read_pricing(
    offer: Node, language: str | None = None, product: Node | None = None, host: str = ""
) -> Pricing:
    """Return an offer's price, regular price and currency.

    The `product` may hold the currency that its offer lacks. The `host` tells which country's
    currency a sign such as `$` means.
    """

    def amounts(literals: list[Literal]) -> list[Decimal]:
        read = (
            read_amount(each.price_text, machine=each.content is not None, language=language)
            for each in literals
        )
        return [amount for amount in read if amount]

    specifications = [
        each
        for each in offer.nodes("pricespecification", "haspricespecification", "price")
        if _is_for_everyone(each)
    ]
    specifications.sort(key=_excludes_tax)
    stated = offer.literals(*_PRICES)
    current, regular = amounts([each for each in stated if not each.struck]), []
    specified: list[Decimal] = []
    sale: list[Decimal] = []
    for each in specifications:
        kinds = {term(kind.link or kind.text) for kind in each.literals("pricetype")}
        kinds |= {term(kind.id or "") for kind in each.nodes("pricetype")}
        found = amounts(each.literals(*_PRICES))
        if kinds & _LIST_PRICES:
            regular += found
        else:
            (sale if "saleprice" in kinds else specified).extend(found)
    # An offer's own price is sometimes the list price, with the sale in a specification.
    on_sale = [amount for amount in current + specified if amount not in regular]
    price = next(iter(sale + on_sale + current + specified + regular), None)
    regular += amounts([each for each in stated if each.struck] + offer.literals("listprice"))
    regular += current[:1] if sale else []

    holders = [offer, *specifications, *filter(None, [product])]
    written = [each.text for node in holders for each in node.literals(*_CURRENCIES)]
    written += [each.text for node in holders for each in node.literals(*_PRICES)]
    return Pricing(
        price=price,
        regular_price=next((amount for amount in regular if price and amount > price), None),
        currency=next(filter(None, (read_currency(each, host) for each in written)), None),
    )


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
        for each in quantity.literals("unitcode", "unittext")
    )


def _excludes_tax(specification: Node) -> bool:
    flags = specification.literals("valueaddedtaxincluded")
    return any(each.text.lower() == "false" for each in flags)
