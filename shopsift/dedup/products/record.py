"""An offer as matching sees it, and a link between two of them."""

from collections.abc import Iterator
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple

from shopsift.dedup.products.names import normal_name
from shopsift.dedup.products.pictures import picture_of
from shopsift.dedup.products.traits import traits_of

# Its start says what the article is. The rest is mostly terms of sale.
MAX_DESCRIPTION = 600
_TRAITS = ("sku", "gtin", "mpn", "brand", "image_url", "description")
_DETAILS = ("sku", "description", "url", "image_url", "currency")
NEEDED_FIELDS = ["offer_id", "shop", "name", "price", "currency", "url", "is_variant", *_TRAITS]


class Record(NamedTuple):
    offer_id: str
    shop: str
    name: str
    # With its currency, and padded so that text order is the order of amounts.
    price: str | None = None
    # The rest are its `Traits`.
    sku: str | None = None
    gtin: str | None = None
    mpn: str | None = None
    brand: str | None = None
    image: str | None = None
    description: str | None = None

    @property
    def amount(self) -> float | None:
        return float(self.price.partition(" ")[0]) if self.price else None

    @property
    def currency(self) -> str | None:
        return (self.price or "").partition(" ")[2] or None


class Listing(NamedTuple):
    """An offer under one of its names, as the shop wrote it: what the model reads."""

    offer_id: str
    shop: str
    name: str
    brand: str | None = None
    mpn: str | None = None
    description: str | None = None
    price: float | None = None
    currency: str | None = None
    # These three as its record has them.
    sku: str | None = None
    gtin: str | None = None
    image: str | None = None
    is_translation: bool = False

    @property
    def amount(self) -> float | None:
        return self.price

    @property
    def record(self) -> Record:
        """As much of it as clustering needs."""
        return Record(self.offer_id, self.shop, "", sku=self.sku, gtin=self.gtin)


class Reason(IntEnum):
    """Why two offers are one product. Where links conflict, the lower one stands."""

    SAME_LISTING = 0
    GTIN = 1
    IMAGE = 2
    NAME = 3
    # The model's judgement.
    LIKENESS = 4


class Link(NamedTuple):
    reason: Reason
    left: Record
    right: Record


def clean_record(offer: dict[str, Any], *, needs_details: bool) -> Record | None:
    """None for an invalid offer: one with no name or, if it `needs_details`, with only that."""
    name = normal_name(offer["name"] or "")
    if not name or (needs_details and not any(offer[detail] for detail in _DETAILS)):
        return None
    traits = traits_of(**{field: offer[field] for field in _TRAITS})
    traits = traits._replace(image=traits.image and picture_of(traits.image))
    if offer["is_variant"]:
        # What a page lists side by side are different things, whatever codes they share.
        traits = traits._replace(sku=f"{traits.sku or ''}#{offer['offer_id']}")
    price: Decimal | None = offer["price"]
    written = None if price is None else f"{price:019.6f} {offer['currency'] or ''}"
    return Record(offer["offer_id"], offer["shop"], name, written, *traits)


def listings_of(offer: dict[str, Any]) -> Iterator[Listing]:
    """One for each of a valid offer's names."""
    if record := clean_record(offer, needs_details=False):
        listing = Listing(
            **{field: offer[field] for field in ("offer_id", "shop", "name", "brand", "mpn")},
            description=offer["description"] and offer["description"][:MAX_DESCRIPTION],
            price=offer["price"] and float(offer["price"]),
            currency=offer["currency"],
            sku=record.sku,
            gtin=record.gtin,
            image=record.image,
        )
        yield listing
        for name in filter(normal_name, offer["other_names"] or ()):
            yield listing._replace(name=name, is_translation=True)
