"""The forms in which offers are compared, to tell which of them a page or a row shows."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple, Protocol

from shopsift.dedup.offers.identifiers import FORMS
from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.records import Columns, Offer, map_distinct

# These are the ids of a variant or its choices, in the URLs of Shopify, PrestaShop and Magento.
_VARIANT_ID = re.compile(r"(?<=/)\d+(?=-)|\d+=\d+|variant=\d+")


class Alias(NamedTuple):
    """One way in which a shop has shown an offer, without its price and stock."""

    key: str | None
    name: str
    sku: str | None
    gtin: str | None
    mpn: str | None
    brand: str | None
    image: str | None
    description: str | None
    language: str | None


class Sighting(NamedTuple):
    """An offer as one page or row shows it. Journals store the fields in this order."""

    alias: Alias
    price: str | None
    # Marks identify the offer within one crawl only. Each is a digest of the offer's name with the
    # page's canonical link, a digest of its text, or the number in its URL.
    marks: list[str]
    # This maps a language to the key that the page's hreflang links give for it.
    translations: Mapping[str, str]
    # This is what else the row or page says. It tells apart offers that have no code.
    detail: str | None
    # This is the key of the page that showed it. The alias may have another, which the page claims.
    page: str | None = None
    regular_price: str | None = None
    # These are a variant's choices, normalised like its name, which has them too.
    choices: str | None = None


class KnownOffers(Protocol):
    """The offers that a shop has shown, in this crawl and in earlier ones."""

    def find(self, **equal: str) -> list[tuple[str, Alias]]:
        """Return the aliases that have these values, newest first, each with its offer's id."""

    def marked(self, mark: str) -> str | None:
        """Return the id of the offer that this crawl first saw with a mark."""

    def in_this_crawl(self, offer_id: str) -> list[Sighting]:
        """Return this crawl's first sighting of the offer in each language."""

    def last_price(self, offer_id: str) -> str | None:
        """Return the offer's latest price before this crawl, if it has had one lately."""

    def has(self, offer_id: str) -> bool: ...


def alias_name(name: str) -> str:
    return normal_name(name) or name


def _alias_key(url: str) -> str | None:
    # A fragment may be all that tells a page's variants apart.
    fragment = url[url.index("#") :] if "#" in url else ""
    return canonical_key(url) + fragment if url else None


def _alias_image(url: str) -> str | None:
    # Shops serve one picture from several hosts.
    image = FORMS["image"][1](url)
    return image and image.partition("/")[2]


# This maps each field of an alias, in order, to the offer's field that it comes from and its form.
_ALIAS_FORMS: dict[str, tuple[str, Callable[[str], str | None]]] = {
    "key": ("url", _alias_key),
    "name": ("name", alias_name),
    **FORMS,
    "image": ("image_url", _alias_image),
    "language": ("language", str),
}


def alias_columns(offers: Columns, keys: Sequence[str | None]) -> Columns:
    """Return the aliases of offers whose SKUs are not guessed. `keys` stand for missing URLs."""
    aliases = {
        name: map_distinct(form, offers[field]) for name, (field, form) in _ALIAS_FORMS.items()
    }
    return aliases | {"key": [own or key for own, key in zip(aliases["key"], keys, strict=True)]}


def sighting_of(
    offer: Offer,
    *,
    key: str | None = None,
    page: str | None = None,
    marks: Sequence[str] = (),
    detail: str | None = None,
    translations: Mapping[str, str] | None = None,
    versions: Sequence[str] = (),
) -> Sighting:
    """Return an offer in the form in which it is compared.

    `key` is used if it has no URL. `versions` are the keys of its page in all languages.
    """
    # An SKU taken from a URL is only a mark: it may be a category's number, or differ by language.
    guessed = offer.sku_source == "url"
    marks = [*marks, f"number {offer.sku}"] if guessed else marks
    given = ((getattr(offer, field), form) for field, form in _ALIAS_FORMS.values())
    alias = Alias._make([None if value is None else form(value) for value, form in given])
    if guessed or not alias.key:
        alias = alias._replace(key=alias.key or key, sku=None if guessed else alias.sku)
    price, regular = (price_text(p, offer.currency) for p in (offer.price, offer.regular_price))
    named = [digest_of(alias.name, mark) for mark in marks]
    choices = normal_name(" ".join(offer.options.values())) if offer.options else None
    if choices and len(versions) > 1:
        # A variant's choices may be translated, but the ids in its URL are not.
        ids = " ".join(_VARIANT_ID.findall(re.sub(r"^[^?#]*", "", offer.url or "")))
        named += [digest_of(*sorted(versions), each) for each in (choices, ids) if each]
    return Sighting(alias, price, named, translations or {}, detail, page, regular, choices)


def marks_of(sighting: Sighting) -> list[str]:
    """Return the marks by which a later page of this crawl may find the offer."""
    return [*sighting.marks, *(f"translation {key}" for key in sighting.translations.values())]


def price_text(amount: Decimal | None, currency: str | None) -> str | None:
    """Return a price in the form in which sightings hold it, such as "9.9 EUR"."""
    return None if amount is None else f"{amount.normalize():f} {currency}"


def amount_of(price: str | None) -> float | None:
    return None if price is None else float(price.partition(" ")[0])


def price_ratio(one: str | None, other: str | None) -> float | None:
    """Return the higher price over the lower, or None if they cannot be compared."""
    if not one or not other or one.partition(" ")[2] != other.partition(" ")[2]:
        return None
    low, high = sorted(amount_of(each) or 0 for each in (one, other))
    return high / low if low else None


def digest_of(*values: str | None) -> str:
    text = "\x1f".join([value or "" for value in values])
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()
