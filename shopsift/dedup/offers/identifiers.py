"""The normalised identifiers of an offer, and the conflicts between those of two offers."""

import re
from collections.abc import Callable
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.dedup.urls.deny import is_file

_MAX_PRICE_RATIO = 8
# Most image URLs have this form, and the pattern reads them four times as fast as `urlsplit`.
_PLAIN_URL = re.compile(r"https?://([\w.-]+/[^?#\s]*)", re.ASCII)


class Identifiers(NamedTuple):
    sku: str | None = None
    gtin: str | None = None
    mpn: str | None = None
    brand: str | None = None
    # This has the image URL's host and path, and its query unless that only defeats caches.
    image: str | None = None
    # This is a digest of the description.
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


class HasIdentifiers(HasCodes, Protocol):
    @property
    def image(self) -> str | None: ...
    @property
    def description(self) -> str | None: ...


class HasPrice(Protocol):
    @property
    def amount(self) -> float | None: ...
    @property
    def currency(self) -> str | None: ...


def _image_key(url: str) -> str:
    if plain := _PLAIN_URL.fullmatch(url):
        return plain[1]
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    # The URL may be relative, and `is_file` needs an origin.
    path_suffices = not parts.query or is_file(f"http://x/{parts.path}")
    return parts.netloc + parts.path + ("" if path_suffices else f"?{parts.query}")


# This maps each identifier to the offer's field that it comes from, and to its normaliser.
FORMS: dict[str, tuple[str, Callable[[str], str | None]]] = {
    "sku": ("sku", str),
    "gtin": ("gtin", lambda gtin: gtin and gtin.zfill(14)),
    "mpn": ("mpn", lambda mpn: normal_name(mpn).replace(" ", "")),
    # Only the first word counts, so that "Kalev" and "Kalev AS" agree.
    "brand": ("brand", lambda brand: normal_name(brand).partition(" ")[0] or None),
    "image": ("image_url", _image_key),
    "description": ("description", lambda t: t and xxh3_64_hexdigest(t.casefold().encode())),
}


def differ(one: str | None, other: str | None) -> bool:
    """Return whether two values are both known, and not the same."""
    return one is not None and other is not None and one != other


def codes_differ(one: HasCodes, other: HasCodes) -> bool:
    """Return whether the codes or brands of two offers of one shop conflict.

    An equal GTIN outweighs the MPN and the brand, and an equal SKU outweighs the brand.
    """
    if differ(one.sku, other.sku) or differ(one.gtin, other.gtin):
        return True
    if one.gtin and other.gtin:
        return False
    same_sku = one.sku is not None and one.sku == other.sku
    return differ(one.mpn, other.mpn) or (not same_sku and differ(one.brand, other.brand))


def told_apart(one: HasIdentifiers, other: HasIdentifiers) -> bool:
    """Return whether two offers with one name in one shop are different all the same.

    With two pictures or two descriptions, they are taken for two sizes or two colours.
    """
    looks_different = differ(one.image, other.image) or differ(one.description, other.description)
    return looks_different or codes_differ(one, other)


def far_in_price(one: HasPrice, other: HasPrice) -> str | None:
    """Return a phrase such as "9 times the price" if the prices are too far apart for a match.

    A spare part is often named like the product that it is for, and barcodes get copied.
    """
    ratio = price_ratio(one, other)
    return f"{ratio:.0f} times the price" if ratio > _MAX_PRICE_RATIO else None


def have_prices(one: HasPrice, other: HasPrice) -> bool:
    """Return whether two offers have prices that can be compared."""
    return bool(one.amount and other.amount) and not differ(one.currency, other.currency)


def price_ratio(one: HasPrice, other: HasPrice) -> float:
    """Return the higher price divided by the lower, or 1 if they cannot be compared."""
    low, high = sorted((one.amount or 0, other.amount or 0))
    return high / low if low > 0 and not differ(one.currency, other.currency) else 1
