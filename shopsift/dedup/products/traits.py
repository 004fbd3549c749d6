"""The traits by which two of a shop's listings are told apart, in one form for all who compare."""

from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.products.names import normal_name
from shopsift.dedup.urls.unwanted import is_file


class Traits(NamedTuple):
    sku: str | None = None
    gtin: str | None = None
    mpn: str | None = None
    brand: str | None = None
    # The host, the path, and the query unless that only defeats caches.
    image: str | None = None
    # A digest of the description.
    description: str | None = None


class HasCodes(Protocol):
    @property
    def sku(self) -> str | None: ...
    @property
    def gtin(self) -> str | None: ...
    @property
    def mpn(self) -> str | None: ...
    @property
    def brand(self) -> str | None: ...


def traits_of(
    *,
    sku: str | None,
    gtin: str | None,
    mpn: str | None,
    brand: str | None,
    image_url: str | None,
    description: str | None,
) -> Traits:
    return Traits(
        sku=sku,
        gtin=gtin and gtin.zfill(14),
        mpn=mpn and normal_name(mpn).replace(" ", ""),
        # The first word, so that "Kalev" and "Kalev AS" agree.
        brand=(brand and normal_name(brand).partition(" ")[0]) or None,
        image=image_url and _image_key(image_url),
        description=description and xxh3_64_hexdigest(description.casefold().encode()),
    )


def differ(one: str | None, other: str | None) -> bool:
    """Whether two values are both known, and not the same."""
    return one is not None and other is not None and one != other


def codes_differ(one: HasCodes, other: HasCodes) -> bool:
    """For two listings of one shop. An SKU or a GTIN outweighs how a brand is spelt."""
    if differ(one.sku, other.sku) or differ(one.gtin, other.gtin):
        return True
    if one.gtin and other.gtin:
        return False
    same_sku = one.sku is not None and one.sku == other.sku
    return differ(one.mpn, other.mpn) or (not same_sku and differ(one.brand, other.brand))


def _image_key(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    return (
        parts.netloc + parts.path + ("" if is_file(url) or not parts.query else f"?{parts.query}")
    )
