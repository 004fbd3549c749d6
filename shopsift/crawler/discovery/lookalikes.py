"""Recognising sites that show things with prices and sell no goods: ads, comparisons, bookings.

Their markup is often a shop's. A real shop may have any of these signs too, so they count only
against a page that has no way to buy of its own. An agency takes orders, as a small shop does.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from shopsift.crawler.discovery import vocabulary
from shopsift.crawler.discovery.controls import Control, Ways
from shopsift.crawler.discovery.leads import is_shared_site
from shopsift.crawler.discovery.platforms import platforms_named_in
from shopsift.dedup.urls.patterns import site_of
from shopsift.extract.heuristics.vocabulary import phrases
from shopsift.extract.html.document import Document
from shopsift.extract.markup import jsonld, microdata
from shopsift.extract.markup.vocabulary import offers_of, text
from shopsift.extract.values.prices import has_price
from shopsift.records import Offer

AGENCY = "an offer to build shops"
_ADS, _BOOKINGS, _SELLERS = "ads", "bookings", "offers of other sellers"
_NO_GOODS = phrases("""
    Apartment, House, SingleFamilyResidence, Residence, RealEstateListing, HotelRoom, Suite,
    VacationRental, Accommodation, TouristTrip, Car, Motorcycle, Vehicle, MenuItem, Service
""")
_OTHER_TRADES = phrases("Hotel, LodgingBusiness, Restaurant, RealEstateAgent, AutoDealer")
# These are a mileage and a floor area, in any language.
_MEASURES = re.compile(r"(?<=\d{3} )km\b|(?<=\d )[mм]²")
# An ad gives a value for each detail, while a description only mentions bedrooms or a gearbox.
_DETAIL = vocabulary.DETAILS_OF_AN_AD.pattern
_DETAILS = re.compile(rf"\d\.? ?({_DETAIL})|({_DETAIL})(?=:| ?\d)")
# A price from this one up is that of a flat or a car, in the currencies that are near the euro.
_DEAREST, _NEAR_THE_EURO = 10_000, ("EUR", "USD", "GBP", "CHF")
_TEXT_READ = 5000
_SELLERS_IN_A_TABLE, _PIECES_OF_A_ROW = 3, 30


def lookalike_of(
    document: Document, controls: Sequence[Control], ways: Ways, offer: Offer | None
) -> str | None:
    """Return in words what a page has in place of goods for sale, or None if nothing shows that."""
    if ways.has_cart or ways.adding or ways.buying:
        return None
    words = document.main_text[:_TEXT_READ].lower()
    name = " ".join([document.title or "", *document.headings[:1]]).lower()
    if vocabulary.BUILDS_SHOPS.search(name) or len(platforms_named_in(words)) > 1:
        return AGENCY
    if ways.ordering:
        return None
    if len({*map("".join, _DETAILS.findall(words)), *_MEASURES.findall(words)}) > 1:
        return _ADS
    if offer and offer.currency in _NEAR_THE_EURO and (offer.price or 0) >= _DEAREST:
        return "prices too high for mail order"
    if len(document.root.findall(".//input[@type='date']")) > 1:
        return _BOOKINGS
    controls = [each for each in controls if not vocabulary.SHOPS_SERVICES.search(each.caption)]
    if _links_to_sellers(controls):
        return _SELLERS
    return _by_captions(controls) or (_by_markup(document) if offer else None)


def _links_to_sellers(controls: Sequence[Control]) -> bool:
    sites_by_caption = defaultdict[str, set[str]](set)
    for each in controls:
        if not (each.key and each.leaves and each.caption) or each.is_in_a_menu:
            continue
        if vocabulary.TO_A_SELLER.match(each.caption):
            if each.is_referral or is_shared_site(each.key):
                return True
            sites_by_caption["buy"].add(site_of(each.key))
        # A notice about cookies links to each provider in the same words too.
        elif not is_shared_site(each.key) and _has_a_price_beside(each):
            sites_by_caption[each.caption].add(site_of(each.key))
    # One other site may be the shop's own checkout. Words that say less must be repeated more.
    return len(sites_by_caption["buy"]) > 1 or any(
        len(sites) >= _SELLERS_IN_A_TABLE for sites in sites_by_caption.values()
    )


def _has_a_price_beside(link: Control) -> bool:
    around = islice(link.element.iterancestors("tr", "li", "div"), 2)
    rows = (islice(each.itertext(), _PIECES_OF_A_ROW) for each in around)
    return any(has_price(" ".join(map(str, row))) for row in rows)


def _by_captions(controls: Sequence[Control]) -> str | None:
    for each in controls:
        if vocabulary.ADS.fullmatch(each.caption):
            return _ADS
        # An optician's or a garage's shop has a link for bookings in its menu.
        is_booking = vocabulary.BOOK.match(each.caption) and not each.is_in_a_menu
        if is_booking or vocabulary.BOOK_A_PLACE.fullmatch(each.caption):
            return _BOOKINGS
    return None


def _by_markup(document: Document) -> str | None:
    for node in (*jsonld.read(document), *microdata.read(document)):
        offers = offers_of(node)
        # Only what is offered counts: a spare part's markup may name the car that it fits.
        offered = [*[node] * bool(offers), *node.nodes("itemoffered")]
        kinds = {kind for each in offered for kind in each.types}
        found = [each for each in _NO_GOODS if each.lower() in kinds]
        found += [each for each in _OTHER_TRADES if each.lower() in node.types]
        if found:
            return f"markup of the type {found[0]}"
        if len({text(each, "seller") for each in offers} - {None}) > 1:
            return _SELLERS
    return None
