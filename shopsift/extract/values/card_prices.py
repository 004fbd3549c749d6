"""Tells when the `price` of a product's object in a script is only for card holders."""

import re
from decimal import Decimal
from typing import Any

from shopsift.extract.values.prices import read_amount

CARD_WORDS = ("loyal", "member", "club")
_CARD = re.compile("|".join(CARD_WORDS), re.IGNORECASE)
_KIND = re.compile(r"(?i)(?:type|kind)$")
_PRICE_BEFORE = re.compile(r"(?i)(?:old|retail|regular|original|base)_?price")
_PROMOTION = re.compile(r"(?i)promo|campaign|discount")


def card_prices(product: dict[str, Any], price: object) -> dict[str, Decimal]:
    """Return `member_price` and the `price` for everyone, if the object's `price` needs a card.

    The object or its promotion says so by a flag such as `loyaltyCardRequired`, or by its type.
    """
    promotions = [v for k, v in product.items() if isinstance(v, dict) and _PROMOTION.search(k)]
    entries = [entry for holder in (*promotions, product) for entry in holder.items()]
    if not isinstance(price, Decimal) or not any(_needs_card(*entry) for entry in entries):
        return {}
    for key, value in entries:
        if _PRICE_BEFORE.fullmatch(key) and isinstance(value, str | int | float):
            amount = read_amount(str(value), machine=True)
            if amount and price < amount < 3 * price:
                return {"member_price": price, "price": amount}
    return {}


def _needs_card(key: str, value: object) -> bool:
    if value is True:
        return bool(_CARD.search(key) and re.search("(?i)required|only|price", key))
    return isinstance(value, str) and bool(_KIND.search(key) and _CARD.match(value))
