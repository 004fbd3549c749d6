"""Whether two sightings in one crawl are of one offer, although its price may change meanwhile."""

from shopsift.dedup.offers.identifiers import codes_differ, differ
from shopsift.dedup.offers.sightings import KnownOffers, Sighting, price_ratio


def agree(earlier: Sighting, later: Sighting) -> bool:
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


def is_repriced(offer_id: str, later: Sighting, known: KnownOffers) -> bool:
    """Return whether a page shows an offer whose price has changed since this crawl saw it.

    Variants can differ in nothing but their URL and their price, so equal codes do not prove it.
    """

    def is_its_page(earlier: Sighting) -> bool:
        if earlier.page == later.page:
            return True
        # Two pages that differ for good swap prices every night, while a change leaves the old one.
        if differ(known.last_price(offer_id), earlier.price):
            return False
        if later.regular_price == earlier.price or earlier.regular_price == later.price:
            return True
        was_its_page = later.alias.key != earlier.alias.key and any(
            each == offer_id for each, _ in known.find(key=later.alias.key or "")
        )
        return was_its_page or _is_filed_twice(earlier, later)

    sightings = known.in_this_crawl(offer_id)
    return (
        all(each.page and later.page and price_ratio(each.price, later.price) for each in sightings)
        and all(agree(each, later._replace(price=each.price)) for each in sightings)
        and any(map(is_its_page, sightings))
    )


def _is_filed_twice(one: Sighting, other: Sighting) -> bool:
    """Return whether two pages are alike, and their URLs differ only in the folders.

    A product has such URLs under its category and its brand. A variant's URL differs at its end.
    """
    old, new = one.alias, other.alias
    (ours, _, our_query), (theirs, _, their_query) = (
        (each.page or "").partition("?") for each in (one, other)
    )
    return (
        ours.rstrip("/").rpartition("/")[2] == theirs.rstrip("/").rpartition("/")[2]
        and our_query == their_query
        and old._replace(key=None) == new._replace(key=None)
        and bool(old.sku or old.gtin or old.image)
    )
