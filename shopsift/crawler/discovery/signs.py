"""Reading one page for the signs of a shop: something for sale, and a way to buy it.

A price alone is on every hairdresser's page, a "buy" button on every parked domain, and a cart in
every theme that has WooCommerce under it. So no single sign is proof.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shopsift.crawler.discovery.controls import Ways, controls_of, ways_to_buy
from shopsift.crawler.discovery.leads import Lead, leads_of
from shopsift.crawler.discovery.lookalikes import AGENCY, lookalike_of
from shopsift.crawler.discovery.placeholders import forward_of, is_closed, is_parked, names_a_domain
from shopsift.crawler.discovery.platforms import Trace, trace_of
from shopsift.crawler.discovery.shells import main_script_of, proof_in_shell
from shopsift.crawler.seeds import is_seed
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.heuristics.details import FRONT_PAGE
from shopsift.extract.html.document import Document
from shopsift.extract.listings.tiles import Tile, tiles_of
from shopsift.extract.script_signs import is_shell
from shopsift.extract.values.prices import MONEY, has_price, has_sign
from shopsift.records import Offer
from shopsift.text import plural

_LONGEST_PRICE = 30


class Signs(NamedTuple):
    """What a page shows. It is small, so that many can be remembered."""

    # This says in words why the page is a shop's, and is None if it does not show that.
    proof: str | None = None
    # The proof may be that of a theme's cart beside a blog's prices, if the catalogue is empty.
    needs_catalogue: bool = False
    # This says in words what the page has in place of goods, such as "ads".
    lookalike: str | None = None
    # Without proof, the page may still be that of one product with a price.
    has_offer: bool = False
    has_cart: bool = False
    has_buy_button: bool = False
    has_prices: bool = False
    trace: Trace | None = None
    is_shell: bool = False
    # A shell's own proof counts only once its links and its platform have shown nothing.
    shell_proof: str | None = None
    main_script: str | None = None
    is_parked: bool = False
    is_closed: bool = False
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
    # An empty cart's sum is no price.
    prices = sum(1 for each in MONEY.finditer(document.text) if re.search("[1-9]", each[0]))
    controls, tiles = controls_of(document), _own_tiles(document) if prices else []
    ways = ways_to_buy(document, controls)
    # Goods and a cart outweigh a title such as "Public domain posters for sale".
    proof = _proof_by_list(ways, tiles)
    if not proof and is_parked(document, prices):
        return Signs(is_parked=True, name=name)
    if forward := forward_of(document, headers.get("refresh", "")):
        return Signs(forward=forward, name=name)
    trace, shell = trace_of(document, headers), is_shell(document)
    proof = proof or _proof_by_platform(trace, ways, tiles, shell)
    offer, product_proof = None, None
    # Under a heading that names a domain, the one thing for sale may be that.
    if not proof and not names_a_domain(document):
        proof = _proof_by_button(ways, prices)
        if not proof and (prices or document.mentions(b"price")):
            extractor = OfferExtractor(document)
            offer = next((e for e in extractor.offers() if e.price and not is_seed(e.name)), None)
            product_proof = _proof_by_product(extractor, offer, ways) if offer else None
    has_cart, has_button = ways.has_cart or ways.adding > 0, bool(ways.adding or ways.buying)
    lookalike = None if proof else lookalike_of(document, controls, ways, offer)
    proof = proof or (None if lookalike else product_proof)
    claimed = document.claimed_url
    return Signs(
        proof=proof,
        # WooCommerce gives this class to each product that it shows.
        needs_catalogue=not (has_button or document.mentions(b"type-product")),
        lookalike=lookalike,
        has_offer=offer is not None and not _is_article(document),
        has_cart=has_cart,
        has_buy_button=ways.buying > 0,
        has_prices=prices > 0,
        trace=trace,
        is_shell=shell,
        shell_proof=proof_in_shell(document, has_cart=has_cart) if shell else None,
        main_script=main_script_of(document) if shell else None,
        is_closed=is_closed(document),
        name=name,
        original=claimed if claimed and shop_of(canonical_key(claimed)) != shop_of(key) else None,
        leads=() if proof else leads_of(document, tiles, shows_clients=lookalike == AGENCY),
    )


def _own_tiles(document: Document) -> list[Tile]:
    """Return the priced products that a page lists, if its prices are no part of sentences."""
    texts = (text for each in document.root.itertext() if (text := str(each).strip()))
    if not any(
        len(each) <= _LONGEST_PRICE and (has_sign(each) or has_price(each)) for each in texts
    ):
        return []
    shop = shop_of(canonical_key(document.url))
    return [
        each
        for each in tiles_of(document)
        if each.amounts and shop_of(each.key) == shop and not is_seed(each.label)
    ]


def _proof_by_list(ways: Ways, tiles: list[Tile]) -> str | None:
    if len(tiles) > 1 and (ways.has_cart or ways.adding):
        return f"{plural(len(tiles), 'product')} with prices, and a cart"
    return None


def _proof_by_button(ways: Ways, prices: int) -> str | None:
    if ways.adding and prices:
        return "a price, and a button that adds to the cart"
    if ways.adding > 1 and ways.has_cart:
        return f"a cart, and {ways.adding} buttons that add to it"
    return None


def _proof_by_platform(
    trace: Trace | None, ways: Ways, tiles: list[Tile], is_shell: bool
) -> str | None:
    if not trace or not trace.is_only_for_shops:
        return None
    if ways.has_cart or ways.adding:
        return f"the cart of {trace.name}"
    if tiles:
        return f"{plural(len(tiles), 'product')} with prices, on {trace.name}"
    return f"a storefront of {trace.name} that scripts build" if is_shell else None


def _is_article(document: Document) -> bool:
    return "article" in document.meta.get("og:type", "")


def _proof_by_product(extractor: OfferExtractor, offer: Offer, ways: Ways) -> str | None:
    if ways.has_cart or ways.adding:
        return "a product with a price, and a cart"
    marked = extractor.sources.markup_offers
    code = offer.gtin or (offer.sku and offer.sku_source != "url")
    signs = {
        "markup": marked,
        "a buy button": ways.buying,
        # Services are ordered too, but show no code.
        "a button to order": ways.ordering and code and not marked,
        "a code": code,
        "its stock": any(each.availability for each in marked),
    }
    found = [sign for sign, holds in signs.items() if holds]
    # To look better in search results, services mark up their front pages, and papers reviews.
    document = extractor.document
    is_doubtful = _is_article(document) or FRONT_PAGE.search(canonical_key(document.url))
    if len(found) < 2 or (is_doubtful and not (ways.buying and len(found) > 2)):
        return None
    return f"a product with a price, {', '.join(found[:-1])} and {found[-1]}"
