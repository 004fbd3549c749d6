"""Which of a shop's known offers a page shows, so that an offer keeps one id for good.

Where the evidence is short, the answer is a new offer: the nightly job can join two offers, but
nothing can part one.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from shopsift.dedup.products.names import could_be_renamed, normal_name
from shopsift.dedup.products.record import differ
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.records import Offer


class Alias(NamedTuple):
    """One way in which a shop has shown an offer. It leaves out what changes nightly."""

    key: str
    name: str
    sku: str | None
    gtin: str | None
    image: str | None
    # A digest of the image and the description or, without both, of the page's text.
    look: str


class Sighting(NamedTuple):
    alias: Alias
    price: str | None


class KnownOffers(Protocol):
    def find(self, **equal: str) -> list[tuple[str, Alias]]:
        """Offer ids with their aliases that have these values, newest first."""

    def in_this_crawl(self, offer_id: str) -> Sighting | None:
        """How this crawl first saw the offer, if it has."""

    def has(self, offer_id: str) -> bool: ...


class _Rule(NamedTuple):
    equal: tuple[str, ...]
    # A rule for one offer only holds while no other has those values.
    one_offer_only: bool = False
    check: Callable[[Alias, Alias], bool] = lambda old, new: True


def _renamed(old: Alias, new: Alias) -> bool:
    return could_be_renamed(old.name, new.name)


# Strongest first.
_RULES = (
    _Rule(("key", "name", "sku")),
    _Rule(("key", "name")),
    _Rule(("gtin", "name")),
    _Rule(("sku", "name", "image")),
    _Rule(("sku", "name"), one_offer_only=True),
    _Rule(("name", "look")),
    _Rule(("key", "gtin"), one_offer_only=True),
    _Rule(("key", "sku"), one_offer_only=True),
    _Rule(("gtin",), one_offer_only=True, check=_renamed),
    _Rule(("sku",), one_offer_only=True, check=_renamed),
    _Rule(("key",), one_offer_only=True, check=_renamed),
)


def sighting_of(offer: Offer, page_text: str) -> Sighting:
    # Shops serve one picture from several hosts.
    image = "?".join(urlsplit(offer.image_url)[2:4]) if offer.image_url else None
    look = (image, offer.description) if image or offer.description else (page_text,)
    alias = Alias(
        key=canonical_key(offer.url),
        name=normal_name(offer.name) or offer.name,
        sku=offer.sku,
        gtin=offer.gtin.zfill(14) if offer.gtin else None,
        image=image,
        look=_digest(*look),
    )
    price = None if offer.price is None else f"{offer.price.normalize():f} {offer.currency}"
    return Sighting(alias, price)


def identify(shop: str, sightings: Sequence[Sighting], known: KnownOffers) -> list[str]:
    """A different offer id for each of one page's sightings: a known one, or a new one."""
    ids: dict[int, str] = {}
    taken: set[str] = set()
    # Rule by rule, so that a weak match cannot take an id from a strong one on the same page.
    for rule in _RULES:
        for index, sighting in enumerate(sightings):
            if index not in ids and (found := _match(rule, sighting, known, taken)):
                ids[index] = found
                taken.add(found)
    for index, sighting in enumerate(sightings):
        if index not in ids:
            offer_id = _digest(shop, *sighting.alias[:4])
            while offer_id in taken or known.has(offer_id):
                offer_id = _digest(offer_id)
            ids[index] = offer_id
            taken.add(offer_id)
    return [ids[index] for index in range(len(sightings))]


def _match(rule: _Rule, sighting: Sighting, known: KnownOffers, taken: set[str]) -> str | None:
    new = sighting.alias
    values = {field: getattr(new, field) for field in rule.equal}
    if None in values.values():
        return None
    candidates = known.find(**values)
    if rule.one_offer_only and len({offer_id for offer_id, _ in candidates}) > 1:
        return None
    for offer_id, old in candidates:
        if offer_id in taken or _codes_differ(old, new) or not rule.check(old, new):
            continue
        earlier = known.in_this_crawl(offer_id)
        if earlier is None or _agree(earlier, sighting):
            return offer_id
    return None


def _agree(earlier: Sighting, later: Sighting) -> bool:
    """An offer may change between nights. Two that differ on one night are two offers."""
    return not (
        earlier.alias.name != later.alias.name
        or earlier.price != later.price
        or differ(earlier.alias.image, later.alias.image)
        or _codes_differ(earlier.alias, later.alias)
        or (earlier.alias.sku != later.alias.sku and earlier.alias.look != later.alias.look)
    )


def _codes_differ(old: Alias, new: Alias) -> bool:
    return differ(old.sku, new.sku) or differ(old.gtin, new.gtin)


def _digest(*values: str | None) -> str:
    text = "\x1f".join(value or "" for value in values)
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()
