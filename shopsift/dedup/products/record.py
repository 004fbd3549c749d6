"""The two views that matching has of an offer, and a link between two offers."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

# Matching reads this many characters of a description. The start says what the article is, and the
# rest is mostly terms of sale.
MATCHED_DESCRIPTION = 600


class Record(NamedTuple):
    """An offer with its fields normalised for exact comparison: what the rules read."""

    offer_id: str
    shop: str
    name: str
    # The price is "amount currency", padded with zeros so that it sorts as amounts do.
    price: str | None = None
    # The remaining fields are those of `Identifiers`, in the same order.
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
    # The SKU, GTIN and image are normalised, as in a `Record`.
    sku: str | None = None
    gtin: str | None = None
    image: str | None = None
    is_translation: bool = False
    # A listing is compared only with those of the same partition.
    partition: int = 0

    @property
    def amount(self) -> float | None:
        return self.price

    @property
    def record(self) -> Record:
        """A `Record` with only the fields that clustering needs."""
        return Record(self.offer_id, self.shop, "", sku=self.sku, gtin=self.gtin)


class Reason(IntEnum):
    """Why two offers are one product. Where links conflict, the lower value wins."""

    REVIEW = 0
    SAME_LISTING = 1
    GTIN = 2
    IMAGE = 3
    NAME = 4
    MODEL = 5
    # The two were one product when an answer joined it to another, or took an offer out of it.
    KEPT = 6


class Relation(StrEnum):
    """How two offers that are not joined belong together all the same."""

    # They may be one product, but the evidence is not enough to join them.
    POSSIBLE = "possible"
    # They are one article in two packs, such as a bottle and its six-pack.
    OTHER_PACK = "other_pack"


class Link(NamedTuple):
    reason: Reason
    left: Record
    right: Record
