"""Tells a variant's own earlier offer from that of its parent, whose names both lack its choices.

A parent's offer stood for all of a product's variants, so none of them may go on with its history.
"""

import re
from collections import Counter
from collections.abc import Iterator

from shopsift.dedup.offers.identifiers import codes_differ
from shopsift.dedup.offers.sightings import Alias, KnownOffers, Sighting


def parents_of(sighting: Sighting, known: KnownOffers) -> set[str]:
    """Return the ids of the offers that have stood for a variant's product as a whole."""
    new = sighting.alias
    if not sighting.choices:
        return set()
    name = new.name.removesuffix(f" {sighting.choices}")
    offers = known.find(name=name) if name != new.name else []
    # Several offers of one name on one page were variants whose choices were not read.
    pages = Counter(page for _, page in {(each, _page_of(old)) for each, old in offers})
    parents = {
        offer_id
        for offer_id, old in offers
        if pages[_page_of(old)] == 1 or not _is_like(old, sighting)
    }
    return parents and parents - {offer_id for offer_id, _ in known.find(name=new.name)}


def without_choices(sighting: Sighting, known: KnownOffers) -> Iterator[str]:
    """Yield the offers at a variant's URL whose names lack nothing but some of its choices."""
    new = sighting.alias
    if sighting.choices and new.key:
        words, choices = set(new.name.split()), set(sighting.choices.split())
        offers = known.find(key=new.key)
        # An offer that has been given other choices since then is another variant.
        others = {offer_id for offer_id, old in offers if not set(old.name.split()) <= words}
        for offer_id, old in offers:
            is_named = offer_id not in others and words - choices <= set(old.name.split())
            if is_named and not codes_differ(old, new):
                yield offer_id


def _page_of(alias: Alias) -> str:
    return re.split("[?#]", alias.key or "")[0]


def _is_like(old: Alias, sighting: Sighting) -> bool:
    """Return whether an alias has a code or a URL that belongs to this variant alone."""
    new = sighting.alias
    has_own_url = new.key != sighting.page and old.key == new.key
    return bool(
        has_own_url or (new.sku and old.sku == new.sku) or (new.gtin and old.gtin == new.gtin)
    )
