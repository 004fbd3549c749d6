"""The traits by which two of a shop's listings are told apart, in one form for all who compare."""

import re
from collections.abc import Callable
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.dedup.urls.deny import is_file

_PRICES_APART = 8
# As most are. It is read four times as fast as `urlsplit` does.
_PLAIN_ADDRESS = re.compile(r"https?://([\w.-]+/[^?#\s]*)", re.ASCII)


class Identifiers(NamedTuple):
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
    if plain := _PLAIN_ADDRESS.fullmatch(url):
        return plain[1]
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    # The address may be relative, which `is_file` does not take.
    is_whole = not parts.query or is_file(f"http://x/{parts.path}")
    return parts.netloc + parts.path + ("" if is_whole else f"?{parts.query}")


# Each trait -> the offer's field that it comes from, and how.
FORMS: dict[str, tuple[str, Callable[[str], str | None]]] = {
    "sku": ("sku", str),
    "gtin": ("gtin", lambda gtin: gtin and gtin.zfill(14)),
    "mpn": ("mpn", lambda mpn: normal_name(mpn).replace(" ", "")),
    # The first word, so that "Kalev" and "Kalev AS" agree.
    "brand": ("brand", lambda brand: normal_name(brand).partition(" ")[0] or None),
    "image": ("image_url", _image_key),
    "description": ("description", lambda t: t and xxh3_64_hexdigest(t.casefold().encode())),
}


def traits_of(**fields: str | None) -> Identifiers:
    given = ((fields[field], form) for field, form in FORMS.values())
    return Identifiers(*(None if value is None else form(value) for value, form in given))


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


def told_apart(one: HasIdentifiers, other: HasIdentifiers) -> bool:
    """For one name in one shop: with two pictures or texts, it is two sizes or two colours."""
    is_shown_apart = differ(one.image, other.image) or differ(one.description, other.description)
    return is_shown_apart or codes_differ(one, other)


def far_in_price(one: HasPrice, other: HasPrice) -> str | None:
    """In words. A part is often named like what it is for, and barcodes get copied."""
    low, high = sorted((one.amount or 0, other.amount or 0))
    is_far = 0 < _PRICES_APART * low < high and not differ(one.currency, other.currency)
    return f"{high / low:.0f} times the price" if is_far else None
