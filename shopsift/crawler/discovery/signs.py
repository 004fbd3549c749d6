"""Reading one page for the signs of a shop: something for sale, and a way to buy it.

A price alone is on every hairdresser's page, a "buy" button on every parked domain, and a cart in
every theme that has WooCommerce under it. So no single sign is proof.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lxml.etree import _Element as Element

from shopsift.crawler.discovery import vocabulary
from shopsift.crawler.discovery.controls import Controls, controls_of
from shopsift.crawler.discovery.leads import Lead, leads_of
from shopsift.crawler.discovery.platforms import Trace, trace_of
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.deny import is_action
from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.heuristics.details import FRONT_PAGE
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import refresh_target
from shopsift.extract.listings.tile_label import shows_money
from shopsift.extract.listings.tiles import Tile, tiles_of
from shopsift.extract.script_signs import is_shell
from shopsift.extract.values.prices import MONEY
from shopsift.text import plural

_TEXT_OF_A_FORWARDING_PAGE = 300
_LINKS_OF_A_PARKED_PAGE = 8
_SET_LOCATION = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*["']([^"'\s]+)["']\s*(?:[;)]|$)"""
)


class Signs(NamedTuple):
    """What a page shows. It is small, so that many can be remembered."""

    # This says in words why the page is a shop's, and is None if it does not show that.
    proof: str | None = None
    has_cart: bool = False
    has_prices: bool = False
    trace: Trace | None = None
    is_shell: bool = False
    is_parked: bool = False
    # This is the page's title and heading, in lower case.
    name: str = ""
    # The page has nothing of its own, and sends its visitor to this URL.
    forward: str | None = None
    # The page says that it is a copy of this URL, on another host.
    original: str | None = None
    leads: Sequence[Lead] = ()


def signs_of(document: Document, headers: Mapping[str, str]) -> Signs:
    """Return a page's signs. The headers' names are in lower case."""
    key = canonical_key(document.url)
    name = " ".join([document.title or "", *document.headings[:1]]).lower()[:300]
    has_prices = shows_money(document.text)
    if _is_parked(document, name, has_prices=has_prices):
        return Signs(is_parked=True, name=name)
    if forward := _forward_of(document):
        return Signs(forward=forward, name=name)
    controls, trace = controls_of(document), trace_of(document, headers)
    tiles = [
        each
        for each in (tiles_of(document) if has_prices else ())
        if each.amounts and shop_of(each.key) == shop_of(key)
    ]
    shell = is_shell(document)
    proof = (
        _proof_by_controls(controls, tiles, has_prices=has_prices)
        or _proof_by_platform(trace, controls, tiles, is_shell=shell)
        or _proof_by_product(document, controls, has_prices=has_prices)
    )
    claimed = document.claimed_url
    return Signs(
        proof=proof,
        has_cart=controls.has_cart or controls.adding > 0,
        has_prices=has_prices,
        trace=trace,
        is_shell=shell,
        name=name,
        original=claimed if claimed and shop_of(canonical_key(claimed)) != shop_of(key) else None,
        leads=() if proof else leads_of(document, tiles),
    )


def _proof_by_controls(controls: Controls, tiles: list[Tile], *, has_prices: bool) -> str | None:
    if len(tiles) > 1 and (controls.has_cart or controls.adding):
        return f"{plural(len(tiles), 'product')} with prices, and a cart"
    if controls.adding and has_prices:
        return f"prices, and {plural(controls.adding, 'button')} to add to the cart"
    if controls.adding > 1 and controls.has_cart:
        return f"a cart, and {controls.adding} buttons that add to it"
    return None


def _proof_by_platform(
    trace: Trace | None, controls: Controls, tiles: list[Tile], *, is_shell: bool
) -> str | None:
    if not trace or not trace.is_only_for_shops:
        return None
    if controls.has_cart or controls.adding:
        return f"the cart of {trace.name}"
    if tiles:
        return f"{plural(len(tiles), 'product')} with prices, on {trace.name}"
    return f"a storefront of {trace.name} that scripts build" if is_shell else None


def _proof_by_product(document: Document, controls: Controls, *, has_prices: bool) -> str | None:
    if not (has_prices or document.mentions(b"price")):
        return None
    extractor = OfferExtractor(document)
    offer = next((each for each in extractor.offers() if each.price), None)
    if offer is None:
        return None
    if controls.has_cart or controls.adding:
        return "a product with a price, and a cart"
    marked = extractor.sources.markup_offers
    signs = {
        "markup": marked,
        "a buy button": controls.buying,
        "a code": offer.gtin or (offer.sku and offer.sku_source != "url"),
        "its stock": any(each.availability for each in marked),
    }
    found = [sign for sign, holds in signs.items() if holds]
    # To look better in search results, services mark up their front pages, and papers their reviews.
    is_doubtful = FRONT_PAGE.search(canonical_key(document.url)) or "article" in document.meta.get(
        "og:type", ""
    )
    if len(found) < 2 or (is_doubtful and not (controls.buying and len(found) > 2)):
        return None
    return f"a product with a price, {', '.join(found[:-1])} and {found[-1]}"


def _is_parked(document: Document, name: str, *, has_prices: bool) -> bool:
    """Return whether what the page has for sale, or keeps a place for, is the domain itself."""
    own = shop_of(canonical_key(document.url))
    if sum(shop_of(key) == own for key in document.anchors) > _LINKS_OF_A_PARKED_PAGE:
        return False
    host = document.host.removeprefix("www.")
    heading = " ".join(document.headings[:1]).lower()
    for about in vocabulary.DOMAIN.finditer(text := f"{name} {document.text[:1000].lower()}"):
        if vocabulary.FOR_SALE.search(text[max(about.start() - 40, 0) : about.end() + 60]):
            return True
    # In any language, such a page has the domain's name over a price, and no page to go on to.
    has_pages = any(
        shop_of(key) == own and not FRONT_PAGE.search(key) and not is_action(key)
        for key in document.anchors
    )
    is_named = host in heading or vocabulary.DOMAIN.search(heading) is not None
    return is_named and has_prices and not has_pages and len(MONEY.findall(document.text)) <= 2


def _forward_of(document: Document) -> str | None:
    """Return where a nearly empty page leads, by a refresh, a frame or a script."""
    if len(document.text) > _TEXT_OF_A_FORWARDING_PAGE:
        return None
    hrefs = [refresh_target(document)]
    if document.text == (document.title or "") or document.mentions(b"<frameset"):
        frames = document.root.iter("frame", "iframe")
        hrefs += [each.get("src") for each in frames if not _is_in_a_notice(each)]
    scripts = (each.text or "" for each in document.scripts)
    hrefs += [m[1] for code in scripts if len(code) < 300 and (m := _SET_LOCATION.search(code))]
    urls = filter(None, (document.resolve(href) for href in hrefs if href))
    return next((url for url in urls if canonical_key(url) != canonical_key(document.url)), None)


def _is_in_a_notice(frame: Element) -> bool:
    """Tag managers leave a frame for visitors without scripts."""
    return next(frame.iterancestors("noscript"), None) is not None
