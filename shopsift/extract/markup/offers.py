"""Combines a page's JSON-LD, microdata, RDFa and OpenGraph into the page's own offers."""

import re
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from shopsift.dedup.offers.identifiers import differ
from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.dedup.urls.canonical import canonical_key, shop_of, without_noise
from shopsift.errors import PageError
from shopsift.extract.html.document import Document
from shopsift.extract.markup import jsonld, microdata, opengraph, rdfa
from shopsift.extract.markup.nodes import Node
from shopsift.extract.markup.ownership import own_products
from shopsift.extract.markup.pricing import lapsed_sale
from shopsift.extract.markup.visible import Visible
from shopsift.extract.markup.vocabulary import (
    name_of,
    offers_of,
    products_among,
    read_offers,
    text,
    urls_of,
    variants_of,
)
from shopsift.extract.values.codes import read_availability, read_condition, read_gtin
from shopsift.extract.values.prices import read_amount
from shopsift.records import Offer, as_row

# The most trusted syntax comes first.
_SYNTAXES = {"json-ld": jsonld, "microdata": microdata, "rdfa": rdfa, "opengraph": opengraph}
_SHOP_TYPES = {"organization", "website", "onlinestore", "store", "localbusiness"}
_LINKED_TYPES = {"product", "listitem", "offer"}
_PRICING = ("price", "regular_price", "currency", "price_source")
SHARED_BY_VARIANTS = ("brand", "description", "category", "image_url", "currency", "condition")
MAX_NODES = 50_000


class Markup:
    """The markup of one page, in every syntax. Too many items raise `PageError`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        # `offers` sets this to the most trusted syntax that gave an offer.
        self.syntax = ""
        self._own: list[Node] = []
        self._nodes = {syntax: reader.read(document) for syntax, reader in _SYNTAXES.items()}
        if sum(map(len, self._nodes.values())) > MAX_NODES:
            raise PageError(f"more than {MAX_NODES} items of markup")

    def offers(self) -> list[Offer]:
        """Return the offers of the product that the page is about, the main one first."""
        read = [self._read(syntax) for syntax in self._nodes]
        self.syntax = next((s for s, each in zip(self._nodes, read, strict=True) if each[0]), "")
        offer_lists = [offers for offers, name_matches in read if offers and name_matches]
        prices = {offer.price for offers in offer_lists for offer in offers} - {None}
        # A product with another name and another price than the page's own is an advertisement.
        offer_lists += [
            offers
            for offers, name_matches in read
            if offers and not name_matches and (not prices or offers[0].price in prices)
        ]
        if not offer_lists:
            return []
        # The syntax with the most prices knows the variants. A tie goes to the more trusted.
        offers = max(offer_lists, key=lambda each: sum(offer.price is not None for offer in each))
        for other in offer_lists:
            if len(offers) == len(other) == 1:
                offers = [self._combine(offers[0], other[0])]
            elif other is not offers:
                offers = [_fill_variant(offer, other) for offer in offers]
        if len(offers) == 1:
            return [self._with_loose_tags(offers[0])]
        own_url, shows = without_noise(self._document.url), self._visible.shows
        return sorted(offers, key=lambda o: (o.url != own_url, not (o.price and shows(o.price))))

    def _with_loose_tags(self, offer: Offer) -> Offer:
        """Complete an offer from OpenGraph's tags, which without a price make no offer."""
        tag = self._document.meta_text
        tags = Offer(
            url=None,
            name="",
            brand=tag("product:brand") or tag("og:brand"),
            gtin=read_gtin(tag("product:gtin") or tag("product:ean") or ""),
            availability=read_availability(
                tag("product:availability") or tag("og:availability") or ""
            ),
            condition=read_condition(tag("product:condition") or tag("og:condition") or ""),
        )
        return _fill(offer, tags, ("brand", "gtin", "availability", "condition"))

    def price_ranges(self) -> list[tuple[Decimal, Decimal]]:
        """Return the ends of each range of prices that has no offers of its own to stand for it."""
        ranges = []
        for node in (each for product in self._own for each in offers_of(product)):
            low, high = (
                read_amount(text(node, *names) or "", machine=True)
                for names in (("lowprice", "minprice"), ("highprice", "maxprice"))
            )
            if low and high and low < high and text(node, "offercount") != "1":
                ranges.append((low, high))
        return ranges

    def lapsed_sales(self) -> list[tuple[Decimal, Decimal]]:
        """Return the sale and regular prices of offers outside their dates.

        A page that shows one of those sale prices has the wrong dates, and gives none.
        """
        products = (each for own in self._own for each in (own, *variants_of(own)))
        nodes = (node for product in products for node in offers_of(product))
        sales = [sale for node in nodes if (sale := lapsed_sale(node, self._document.language))]
        return [] if any(self._visible.shows(price) for price, _ in sales) else sales

    def variant_links(self) -> list[str]:
        """Return the hrefs of the variants that the markup gives for the page's own product."""
        variants = (each for product in self._own for each in variants_of(product))
        return [href for each in variants for href in urls_of(each, "url")]

    def has_only_a_range(self) -> bool:
        """Return whether the markup has an AggregateOffer and no single Offer."""
        kinds = {kind for nodes in self._nodes.values() for node in nodes for kind in node.types}
        return "aggregateoffer" in kinds and "offer" not in kinds

    def links(self) -> list[str]:
        """Return the hrefs of listed products and variants, which may have no link on the page."""
        return [
            href
            for nodes in self._nodes.values()
            for node in nodes
            if node.types & _LINKED_TYPES
            # An offer's URL with a query is a variant on a page that is linked anyway.
            for href in urls_of(node, "url", "item")
            if "offer" not in node.types or "?" not in href
        ]

    def breadcrumbs(self) -> list[tuple[str, str]]:
        """Return the name and href of each step of the first marked-up breadcrumb list."""
        for nodes in self._nodes.values():
            breadcrumbs = next((node for node in nodes if "breadcrumblist" in node.types), None)
            older = [node for node in nodes if "breadcrumb" in node.types]
            if steps := breadcrumbs.nodes("itemlistelement") if breadcrumbs else older:
                return [
                    (
                        text(step, "name", "title", "item") or "",
                        "".join(urls_of(step, "item", "url")[:1]),
                    )
                    for step in steps[:12]
                ]
        return []

    @cached_property
    def _visible(self) -> Visible:
        shops = (n for nodes in self._nodes.values() for n in nodes if n.types & _SHOP_TYPES)
        return Visible(self._document, filter(None, map(name_of, shops)))

    def _read(self, syntax: str) -> tuple[list[Offer], bool]:
        """Return the offers in one syntax, and whether a name matches the heading or title."""
        nodes = self._nodes[syntax]
        products = products_among(nodes)
        if not products:
            return [], False
        own, name_matches = own_products(products, nodes, self._visible)
        self._own += own
        language, host = self._document.language, self._document.host
        found = [offer for product in own for offer in read_offers(product, language, host)]
        # Plug-ins each mark the product up again, so equal articles become one.
        articles: dict[tuple[str | None, ...], Offer] = {}
        for offer in found:
            offer = self._as_shown(offer, syntax, variant=len(found) > 1)
            key: tuple[str | None, ...]
            key = (normal_name(offer.name), offer.sku, offer.gtin, offer.mpn, offer.url)
            if len(articles) == 1 and self._repeats(offer, *articles.values()):
                key = next(iter(articles))
            articles[key] = self._combine(articles[key], offer) if key in articles else offer
        offers = [offer for offer in articles.values() if offer.name]
        if len(offers) == 1:
            offers = [replace(offers[0], url=without_noise(self._document.url))]
        return offers, name_matches

    def _repeats(self, offer: Offer, first: Offer) -> bool:
        """Return whether `offer` is `first` again, perhaps with more or fewer fields."""
        own_url = without_noise(self._document.url)
        return (
            normal_name(offer.name) == normal_name(first.name)
            and not _conflict(offer, first)
            and (own_url in (offer.url, first.url) or offer.url == first.url)
            and (None in (offer.price, first.price) or offer.price == first.price)
        )

    def _as_shown(self, offer: Offer, syntax: str, *, variant: bool) -> Offer:
        """Return the offer with absolute URLs, and its name and prices as the page shows them."""
        document, visible = self._document, self._visible
        url = document.resolve(offer.url) if variant and offer.url else None
        if not url or not any(shop_of(canonical_key(url)) == shop_of(k) for k in document.own_keys):
            url = document.url
        # A fragment may be all that tells variants apart, unless it only points at the markup.
        fragment = (offer.url or "").partition("#")[2] if variant else ""
        if fragment and not re.fullmatch("(?i)offers?|product|main|content", fragment):
            url += f"#{fragment}"
        price = offer.price and visible.price(offer.price)
        regular = offer.regular_price and visible.price(offer.regular_price)
        return replace(
            offer,
            url=without_noise(url),
            name=visible.name(offer.name) if offer.name else next(iter(document.headings), ""),
            price=price,
            regular_price=regular if price and regular and regular > price else None,
            price_source=syntax if price else None,
            image_url=document.picture(offer.image_url),
            language=document.language,
        )

    def _combine(self, offer: Offer, other: Offer) -> Offer:
        """Return one offer from two descriptions of it, or the first if their barcodes differ.

        `offer` wins each field that it has, unless the page shows only the other's price.
        """
        if offer is other or differ(
            *(each.gtin and each.gtin.zfill(14) for each in (offer, other))
        ):
            return offer
        shows = self._visible.shows
        if other.price and offer.price != other.price:
            if offer.price and (shows(offer.price) or not shows(other.price)):
                # The other price is not the one paid, so nothing that goes with it is either.
                other = replace(other, regular_price=None)
            else:
                offer = replace(offer, **{field: getattr(other, field) for field in _PRICING})
        return _fill(offer, other, tuple(as_row(offer)))


def _conflict(one: Offer, other: Offer) -> bool:
    """Return whether two offers have different codes of one kind."""
    codes = ((one.sku, other.sku), (one.gtin, other.gtin), (one.mpn, other.mpn))
    return any(a and b and a.lstrip("0") != b.lstrip("0") for a, b in codes)


def _fill_variant(variant: Offer, others: list[Offer]) -> Offer:
    """Return a variant completed from another syntax, which may describe that very variant."""
    same = [
        each
        for each in others
        if not _conflict(variant, each)
        and ((each.sku and each.sku == variant.sku) or (each.gtin and each.gtin == variant.gtin))
    ]
    if len(same) == 1 and same[0].price in (None, variant.price):
        variant = _fill(variant, same[0], ("sku", "gtin", "mpn", "availability", "regular_price"))
    return _fill(variant, others[0], SHARED_BY_VARIANTS)


def _fill(offer: Offer, other: Offer, fields: tuple[str, ...]) -> Offer:
    """Return `offer` with those of `fields` that it lacks taken from `other`."""
    gaps = {field: getattr(other, field) for field in fields if getattr(offer, field) is None}
    return replace(offer, **gaps)
