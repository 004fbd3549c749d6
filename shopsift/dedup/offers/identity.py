"""Which of a shop's known offers a page shows, so that an offer keeps one id for good.

Where the evidence is weak, the answer is a new offer: the nightly job can merge two offers, but
nothing can split one.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from shopsift.dedup.offers.identifiers import codes_differ, differ, identifiers_of
from shopsift.dedup.products.parsing.name_similarity import (
    colours_in,
    could_be_renamed,
    normal_name,
    numbers_in,
)
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.records import Offer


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


class KnownOffers(Protocol):
    """The offers that a shop has shown, in this crawl and in earlier ones."""

    def find(self, **equal: str) -> list[tuple[str, Alias]]:
        """Return the aliases that have these values, newest first, each with its offer's id."""

    def marked(self, mark: str) -> str | None:
        """Return the id of the offer that this crawl first saw with a mark."""

    def in_this_crawl(self, offer_id: str) -> list[Sighting]:
        """Return this crawl's first sighting of the offer in each language."""

    def has(self, offer_id: str) -> bool: ...


# A rule yields the ids of the known offers that a sighting may be of, the likeliest first.
_Rule = Callable[[Sighting, KnownOffers], Iterator[str]]


def sighting_of(
    offer: Offer,
    *,
    key: str | None = None,
    marks: Sequence[str] = (),
    detail: str | None = None,
    translations: Mapping[str, str] | None = None,
) -> Sighting:
    """Return an offer in the form in which it is compared. `key` is used if it has no URL."""
    # An SKU taken from a URL is only a mark: it may be a category's number, or differ by language.
    guessed = offer.sku_source == "url"
    marks = [*marks, f"number {offer.sku}"] if guessed else marks
    identifiers = identifiers_of(
        sku=None if guessed else offer.sku,
        gtin=offer.gtin,
        mpn=offer.mpn,
        brand=offer.brand,
        image_url=offer.image_url,
        description=offer.description,
    )
    if offer.url:
        # A fragment may be all that tells a page's variants apart.
        key = canonical_key(offer.url) + "".join(offer.url.partition("#")[1:])
    # Shops serve one picture from several hosts.
    identifiers = identifiers._replace(
        image=identifiers.image and identifiers.image.partition("/")[2]
    )
    alias = Alias(key, normal_name(offer.name) or offer.name, *identifiers, offer.language)
    price = None if offer.price is None else f"{offer.price.normalize():f} {offer.currency}"
    named = [_digest(alias.name, mark) for mark in marks]
    return Sighting(alias, price, named, translations or {}, detail)


def marks_of(sighting: Sighting) -> list[str]:
    """Return the marks by which a later page of this crawl may find the offer."""
    return [*sighting.marks, *(f"translation {key}" for key in sighting.translations.values())]


def identify(shop: str, sightings: Sequence[Sighting], known: KnownOffers) -> list[str]:
    """Return a different offer id for each of one page's sightings: a known id, or a new one."""
    ids: dict[int, str] = {}
    taken: set[str] = set()
    # Each rule runs over the whole page, so that a weak match cannot take an id from a strong one.
    for rule in _RULES:
        for index, sighting in enumerate(sightings):
            for offer_id in rule(sighting, known) if index not in ids else ():
                earlier = known.in_this_crawl(offer_id)
                if offer_id not in taken and all(_agree(each, sighting) for each in earlier):
                    ids[index] = offer_id
                    taken.add(offer_id)
                    break
    for index, sighting in enumerate(sightings):
        if index not in ids:
            offer_id = _digest(shop, *sighting.alias[:4])
            if offer_id in taken or known.has(offer_id):
                offer_id = _digest(offer_id, sighting.price, *sighting.alias[4:])
            while offer_id in taken or known.has(offer_id):
                offer_id = _digest(offer_id)
            ids[index] = offer_id
            taken.add(offer_id)
    return [ids[index] for index in range(len(sightings))]


def _sharing(
    *fields: str, unique: bool = False, check: Callable[[Alias, Alias], bool] | None = None
) -> _Rule:
    """Return a rule that finds the offers that agree with a sighting in all these fields.

    With `unique`, it finds nothing if several offers do. `check` is given the known alias and then
    the new one.
    """

    def rule(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
        new = sighting.alias
        values = {field: getattr(new, field) for field in fields}
        candidates = [] if None in values.values() else known.find(**values)
        if not unique or len({offer_id for offer_id, _ in candidates}) == 1:
            for offer_id, old in candidates:
                if not codes_differ(old, new) and (check is None or check(old, new)):
                    yield offer_id

    return rule


def _same_page(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    return filter(None, map(known.marked, sighting.marks))


def _linked_translation(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the offers on pages that this one names in hreflang, or that name this one."""
    new = sighting.alias
    named = [each for key in sighting.translations.values() for each, _ in known.find(key=key)]
    for offer_id in filter(None, [*named, known.marked(f"translation {new.key}")]):
        # The other page may show another offer by now, so this crawl must have seen it.
        earlier = known.in_this_crawl(offer_id)
        if earlier and all(differ(each.alias.language, new.language) for each in earlier):
            yield offer_id


def _same_sku_translated(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the only offer with the sighting's SKU, if it is known in another language."""

    def translates(old: Alias, new: Alias) -> bool:
        if not differ(old.language, new.language) or _numbers_or_colours_differ(old.name, new.name):
            return False
        # Some shop platforms translate a picture's file name, but keep its number in the folder's.
        folders = {each.rpartition("/")[0] for each in (old.image, new.image) if each}
        renamed = len(folders) == 1 and re.search(r"/?\d+-[^/]*$", folders.pop())
        return bool(renamed or not differ(old.image, new.image))

    for offer_id in _sharing("sku", unique=True, check=translates)(sighting, known):
        # Where a page names its translation, no other page can be that translation.
        if not any(
            differ(one.translations.get(other.alias.language or ""), other.alias.key)
            for earlier in known.in_this_crawl(offer_id)
            for one, other in ((earlier, sighting), (sighting, earlier))
        ):
            yield offer_id


def _numbers_or_colours_differ(one: str, other: str) -> bool:
    """Compare what survives translation: numbers and colours, where both names have any."""
    readings = ((sorted(read(one)), sorted(read(other))) for read in (numbers_in, colours_in))
    return any(ours and theirs and ours != theirs for ours, theirs in readings)


def _renamed(old: Alias, new: Alias) -> bool:
    return could_be_renamed(old.name, new.name)


def _same_name(old: Alias, new: Alias) -> bool:
    return old.name == new.name


def _same_row(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the URL-less offers of this name, oldest first, so that namesakes keep their order."""
    return reversed(list(_sharing("name", check=_neither_has_url)(sighting, known)))


def _neither_has_url(old: Alias, new: Alias) -> bool:
    return not any((each.key or "").startswith("http") for each in (old, new))


# The strongest evidence comes first.
_RULES = (
    _sharing("key", "name", "sku"),
    _sharing("key", "name"),
    _sharing("gtin", "name"),
    _sharing("sku", "name", "image"),
    _sharing("sku", "name", unique=True),
    _same_page,
    _sharing("image", unique=True, check=_same_name),
    _sharing("name", "image", "description"),
    _linked_translation,
    _same_sku_translated,
    _sharing("key", "gtin", unique=True),
    _sharing("key", "sku", unique=True),
    _sharing("gtin", unique=True, check=_renamed),
    _sharing("sku", unique=True, check=_renamed),
    _sharing(
        "key",
        unique=True,
        check=lambda old, new: _renamed(old, new) and not _neither_has_url(old, new),
    ),
    _same_row,
)


def _agree(earlier: Sighting, later: Sighting) -> bool:
    """Return whether two sightings in one crawl can be of one offer.

    An offer may change between nights, but two that differ on one night are two offers.
    """
    old, new = earlier.alias, later.alias
    if earlier.price != later.price or codes_differ(old, new):
        return False
    if differ(old.language, new.language):
        return True
    if old.name != new.name or differ(old.image, new.image):
        return False
    if differ(earlier.detail, later.detail) and not (
        (old.sku and new.sku) or (old.gtin and new.gtin)
    ):
        return False
    same_page = not set(earlier.marks).isdisjoint(later.marks)
    same_picture = old.image is not None and old.image == new.image
    return not differ(old.description, new.description) and (
        old.sku == new.sku or same_page or same_picture
    )


def _digest(*values: str | None) -> str:
    text = "\x1f".join(value or "" for value in values)
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()
