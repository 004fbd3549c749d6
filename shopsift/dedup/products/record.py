"""An offer as matching sees it, and a link between two of them."""

from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple

from shopsift.dedup.products.names import normal_name

_DETAILS = ("sku", "description", "url", "image_url", "currency")
NEEDED_FIELDS = ["offer_id", "shop", "name", "price", "gtin", "brand", *_DETAILS]


class Record(NamedTuple):
    offer_id: str
    shop: str
    name: str
    # With its currency, and padded so that text order is the order of amounts.
    price: str | None = None
    sku: str | None = None
    gtin: str | None = None
    image: str | None = None
    brand: str | None = None


class Reason(IntEnum):
    """Why two offers are one product. Where links conflict, the lower one stands."""

    SAME_LISTING = 0
    GTIN = 1
    IMAGE = 2
    NAME = 3


class Link(NamedTuple):
    reason: Reason
    left: Record
    right: Record


def clean_record(offer: dict[str, Any]) -> Record | None:
    """None for an invalid offer: one with no name, or with nothing but a name and a price."""
    name = normal_name(offer["name"] or "")
    if not name or not any(offer[detail] for detail in _DETAILS):
        return None
    price: Decimal | None = offer["price"]
    return Record(
        offer_id=offer["offer_id"],
        shop=offer["shop"],
        name=name,
        price=None if price is None else f"{price:019.6f} {offer['currency'] or ''}",
        sku=offer["sku"],
        gtin=offer["gtin"] and offer["gtin"].zfill(14),
        image=offer["image_url"],
        # The first word, so that "Kalev" and "Kalev AS" agree.
        brand=normal_name(offer["brand"] or "").partition(" ")[0] or None,
    )


def differ(one: str | None, other: str | None) -> bool:
    """Whether two values are both known, and not the same."""
    return one is not None and other is not None and one != other
