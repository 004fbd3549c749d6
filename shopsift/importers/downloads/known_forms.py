"""Writes a feed's link and code as the shop's pages do, so that an offer keeps its id."""

import re
from dataclasses import replace

from shopsift.dedup.offers.identifiers import differ
from shopsift.dedup.offers.sightings import KnownOffers, sighting_of
from shopsift.importers.staged_rows import StagedRow
from shopsift.importers.staging import Staged
from shopsift.records import Offer

_START = re.compile(r"^https?://(?:www\.)?", re.IGNORECASE)
_STARTS = ("https://", "https://www.", "http://", "http://www.")


def in_known_form(row: StagedRow, known: KnownOffers, staged: Staged) -> StagedRow:
    """Return the row with the link and the SKU under which the shop's offer is known, if it is."""
    entry = row.entry
    if not (entry.is_row and entry.offers and (url := entry.offers[0].url)):
        return row
    offer = _with_known_link(entry.offers[0], known)
    if offer.sku and offer.sku == entry.id:
        offer = _with_known_sku(offer, known, is_alone=staged.is_only_row_at(url))
    return row._replace(entry=replace(entry, offers=[offer]))


def _with_known_link(offer: Offer, known: KnownOffers) -> Offer:
    """A feed's links often lack the `www.` or the `https` to which the shop redirects."""
    key = sighting_of(offer).alias.key or ""
    if not known.find(key=key):
        for start in _STARTS:
            if known.find(key=_START.sub(start, key)):
                return replace(offer, url=_START.sub(start, offer.url or ""))
    return offer


def _with_known_sku(offer: Offer, known: KnownOffers, *, is_alone: bool) -> Offer:
    """A Merchant feed's id stands for the SKU, but may be only a number from a database.

    Variants may share a link and a name, so the name counts only if the row `is_alone` at its link.
    """
    new = sighting_of(offer).alias
    at_the_link = known.find(key=new.key or "")
    if any(old.sku == new.sku for _, old in at_the_link):
        return offer
    alike = {
        (offer_id, old.sku)
        for offer_id, old in at_the_link
        if old.sku
        and not differ(old.gtin, new.gtin)
        and ((new.gtin and old.gtin) or (is_alone and old.name == new.name))
    }
    return replace(offer, sku=alike.pop()[1]) if len(alike) == 1 else offer
