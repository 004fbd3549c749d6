"""An offer as matching sees it, and a link between two of them."""

from enum import IntEnum
from typing import NamedTuple

# Its start says what the article is. The rest is mostly terms of sale.
MATCHED_DESCRIPTION = 600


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
    # It is compared only with listings that have the same one.
    neighbourhood: int = 0

    @property
    def amount(self) -> float | None:
        return self.price

    @property
    def record(self) -> Record:
        """As much of it as clustering needs."""
        return Record(self.offer_id, self.shop, "", sku=self.sku, gtin=self.gtin)


class Reason(IntEnum):
    """Why two offers are one product. Where links conflict, the lower one stands."""

    REVIEW = 0
    SAME_LISTING = 1
    GTIN = 2
    IMAGE = 3
    NAME = 4
    # The model's judgement.
    MODEL = 5


class Link(NamedTuple):
    reason: Reason
    left: Record
    right: Record
