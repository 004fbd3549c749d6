"""Reads nodes as offers, treating schema.org, data-vocabulary.org and GoodRelations as one."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import unquote

from shopsift.extract.markup.nodes import Literal, Node
from shopsift.extract.markup.pricing import read_pricing
from shopsift.extract.values.codes import read_availability, read_code, read_condition, read_gtin
from shopsift.extract.values.text import clean
from shopsift.extract.variants.names import with_choices
from shopsift.records import MAX_DESCRIPTION, MAX_TEXT, MAX_URL_LENGTH, UNAVAILABLE, Offer, as_row

T = TypeVar("T")

_PRODUCT_TYPES = {"product", "productgroup", "productmodel", "individualproduct", "someproducts"}
_PRODUCT_TYPES |= {"someitems"}
# These are products only when they are for sale.
_SALEABLE_TYPES = {"book", "vehicle", "car", "motorcycle", "drug", "dietarysupplement", "videogame"}
_OFFER_TYPES = {"offer", "aggregateoffer", "offer-aggregate", "offering"}
_OFFERS = ("offers", "offer", "offerdetails")
_OFFERED = ("itemoffered", "includes")
GTINS = ("gtin", "gtin13", "gtin14", "gtin12", "gtin8", "ean", "upc", "isbn", "hasean_ucc-13")
_TRAITS = ("color", "size", "material", "pattern")
_PERCENT_ENCODED = re.compile(r"[^\s%]*(?:%[0-9A-F]{2}[^\s%]*){2,}(?:%.?)?")


def products_among(nodes: list[Node]) -> list[Node]:
    """Return the product nodes, leaving out those that are another's variants.

    Where an offer or a variant points to its product, the product is given a link back to it.
    """
    groups = {
        identifier: node
        for node in nodes
        if "productgroup" in node.types
        for identifier in (node.id, text(node, "productgroupid"))
        if identifier
    }
    owned = {offer for node in nodes for offer in node.nodes(*_OFFERS)}
    products = []
    for node in nodes:
        if node.types & _PRODUCT_TYPES or (node.types & _SALEABLE_TYPES and offers_of(node)):
            products.append(node)
            named = groups.get(text(node, "inproductgroupwithid", "isvariantof") or "")
            for group in node.nodes("isvariantof") or filter(None, [named]):
                group.add("hasvariant", node)
        elif node.types & _OFFER_TYPES and node not in owned:
            for product in node.nodes(*_OFFERED):
                product.add("offers", node)
            if not any(map(name_of, node.nodes(*_OFFERED))) and name_of(node):
                products.append(node)
    parts = {each for node in products for each in variants_of(node) if each is not node}
    # A variant's offer may name its own product, which is then no product beside the page's.
    for node in products:
        parts.update(
            each for o in offers_of(node) for each in o.nodes(*_OFFERED) if each is not node
        )
    return [node for node in products if node not in parts]


def offers_of(product: Node) -> list[Node]:
    """Return a product's offer nodes, with an aggregate replaced by its parts that have prices."""
    found = []
    for offer in dict.fromkeys(product.nodes(*_OFFERS)):
        parts = [part for part in offer.nodes(*_OFFERS) if read_pricing(part).price]
        for part in parts:
            for inherited in ("pricecurrency", "availability"):
                part.properties.setdefault(inherited, offer.values(inherited))
        found += parts or [offer]
    return found


def variants_of(product: Node) -> list[Node]:
    return list(dict.fromkeys(product.nodes("hasvariant")))


def name_of(node: Node) -> str | None:
    return text(node, "name", "title", "fn", "label")


def text(node: Node, *names: str, limit: int = MAX_TEXT) -> str | None:
    """Return the first text among the named properties. A nested item stands for its name."""
    for value in node.values(*names):
        for literal in [value] if isinstance(value, Literal) else value.literals("name"):
            if cleaned := clean(literal.text, limit):
                return cleaned
    return None


def urls_of(node: Node, *names: str) -> list[str]:
    """Return the URLs, which may be relative, among the named properties."""
    found: list[str | None] = []
    for value in node.values(*names):
        if isinstance(value, Literal):
            found.append(value.content or value.link or value.text)
        else:
            inner = value.literals("url", "contenturl")
            found += [each.content or each.link for each in inner] or [value.id]
    return [cleaned for each in found if each and (cleaned := clean(each, MAX_URL_LENGTH))]


def read_offers(product: Node, language: str | None, host: str) -> list[Offer]:
    """Return one offer for each of a product's variants, with its URLs as they were written."""
    shared = _article(product)
    offers = []
    variants = variants_of(product)
    for variant, options in zip(variants, _options(variants), strict=True):
        article = _with_options(_variant(shared, variant), options, shared)
        # A variant with neither an offer nor a code only points to its own page.
        if offers_of(variant) or article.sku or article.gtin:
            offers += _priced(article, variant, language, host)
    if any(offer.price for offer in offers):
        return offers
    whole = _priced(shared, product, language, host)
    return whole if whole[0].price or not offers else offers


def _priced(article: Offer, product: Node, language: str | None, host: str) -> list[Offer]:
    """Return `article` with a price, once for each variant among the product's offer nodes.

    Offers are variants if their codes, names or URLs differ. Otherwise they are prices of one
    article, and the best is taken.
    """
    nodes = offers_of(product) or [product]
    # A used copy is another article, and not a low price for the new one.
    nodes = [node for node in nodes if not _is_used(node)] or nodes
    choices = _options([next(iter(node.nodes(*_OFFERED)), node) for node in nodes])
    listed = [
        replace(
            _with_options(_variant(article, node, *node.nodes(*_OFFERED)), options, article)
            if node is not product
            else article,
            availability=_availability(node) or _availability(product),
            **read_pricing(node, language, product, host)._asdict(),
        )
        for node, options in zip(nodes, choices, strict=True)
    ]
    several_urls = len({each.url for each in listed if each.url}) > 1
    same_article: dict[tuple[str | None, ...], list[Offer]] = {}
    for each in listed:
        key = (each.sku, each.gtin, each.mpn, each.name, each.url if several_urls else None)
        same_article.setdefault(key, []).append(each)
    offers = [_best(each) for each in same_article.values()]
    if len(offers) > 1:
        # Where no variant has a code of its own, the product's is the best that there is.
        shared = None if any(offer.sku for offer in offers) else article.sku
        return [replace(offer, sku=offer.sku or shared) for offer in offers]
    only = offers[0]
    return [
        replace(
            only,
            name=article.name or only.name,
            url=article.url or only.url,
            sku=article.sku or only.sku,
            gtin=article.gtin or only.gtin,
            mpn=article.mpn or only.mpn,
            options=article.options,
            group_id=article.group_id,
        )
    ]


def _is_used(offer: Node) -> bool:
    return _condition(offer) not in (None, "New")


def _condition(node: Node) -> str | None:
    values = node.values("itemcondition", "condition")
    words = (each.link or each.text if isinstance(each, Literal) else each.id for each in values)
    return _first(read_condition, filter(None, words))


def _options(variants: list[Node]) -> list[dict[str, str]]:
    """Return each variant's choices: its traits, and the other properties in which they differ."""
    # A material or a pattern that all variants have is no choice.
    chosen = [
        name
        for name in _TRAITS
        if name in ("color", "size") or len({text(node, name) for node in variants}) > 1
    ]
    traits = [
        {name.title(): value for name in chosen if (value := text(node, name, limit=200))}
        for node in variants
    ]
    others = [
        {
            name: value
            for each in node.nodes("additionalproperty")
            if (name := name_of(each)) and (value := text(each, "value", limit=200))
        }
        for node in variants
    ]
    # Other properties may be mere specifications, so they count only where traits do not suffice.
    if len({tuple(each.values()) for each in traits}) == len(variants):
        return traits
    names = dict.fromkeys(name for each in others for name in each)
    differing = [name for name in names if len({each.get(name) for each in others}) > 1][:3]
    return [
        own | {name: more[name] for name in differing if name in more}
        for own, more in zip(traits, others, strict=True)
    ]


def _with_options(variant: Offer, options: dict[str, str], parent: Offer) -> Offer:
    return replace(
        variant,
        name=with_choices(variant.name, options) if variant.name else "",
        options=(parent.options or {}) | options or None,
        group_id=variant.group_id or parent.sku,
    )


def _best(same_article: list[Offer]) -> Offer:
    """Return the cheapest offer in the first currency, preferring those that are available."""
    priced = [offer for offer in same_article if offer.price] or same_article
    comparable = [offer for offer in priced if offer.currency == priced[0].currency]
    return min(comparable, key=lambda offer: (offer.availability in UNAVAILABLE, offer.price or 0))


def _article(node: Node) -> Offer:
    """Return what a node says of an article, apart from its price and availability."""
    identifiers = _texts(node, "productid", "identifier")
    labelled = [each.partition(":") for each in identifiers]
    return Offer(
        url=next(iter(urls_of(node, "url")), None),
        name=name_of(node) or "",
        brand=text(node, "brand", "manufacturer", "hasmanufacturer", limit=200),
        description=_decoded(text(node, "description", limit=MAX_DESCRIPTION)),
        condition=_condition(node),
        group_id=_first(read_code, _texts(node, "productgroupid", "inproductgroupwithid")),
        category=text(node, "category"),
        sku=_first(read_code, _texts(node, "sku", "hasstockkeepingunit"))
        or _first(read_code, (code for label, _, code in labelled if label.lower() == "sku"))
        or _first(read_code, (each for each in identifiers if not re.search(r"[\s:]", each))),
        mpn=_first(read_code, _texts(node, "mpn", "hasmpn"))
        or _first(read_code, (code for label, _, code in labelled if label.lower() == "mpn")),
        gtin=_first(read_gtin, _texts(node, *GTINS))
        or _first(read_gtin, (code for label, _, code in labelled if label.lower() in GTINS)),
        image_url=next(iter(urls_of(node, "image", "photo", "depiction")), None),
    )


def _decoded(description: str | None) -> str | None:
    """Return a description that a template has escaped as if it were part of a URL."""
    if description and _PERCENT_ENCODED.fullmatch(description):
        return clean(unquote(description), MAX_DESCRIPTION)
    return description


def _variant(parent: Offer, *nodes: Node) -> Offer:
    """Return the variant that `nodes` describe. It inherits all but its parent's codes and URL."""
    variant = replace(parent, url=None, sku=None, gtin=None, mpn=None)
    for node in nodes:
        own = _article(node)
        traits = " ".join(filter(None, (text(node, trait) for trait in _TRAITS)))
        name = own.name if own.name not in ("", parent.name) else traits
        if name and (name == traits or not _shares_a_word(name, parent.name)):
            name = f"{parent.name} {name}".strip()
        given: dict[str, Any] = as_row(own) | {"name": name}
        variant = replace(variant, **{field: value for field, value in given.items() if value})
    return variant


def _shares_a_word(name: str, parent: str) -> bool:
    """Return whether a variant's name stands alone ("Jope XL"), and is no bare option ("XL")."""
    long_words = {word for word in parent.casefold().split() if len(word) > 3}
    return parent.casefold() in name.casefold() or bool(long_words & set(name.casefold().split()))


def _availability(node: Node) -> str | None:
    values = node.values("availability")
    words = (each.link or each.text if isinstance(each, Literal) else each.id for each in values)
    return _first(read_availability, filter(None, words))


def _texts(node: Node, *names: str) -> list[str]:
    return [clean(literal.text) for literal in node.literals(*names)]


def _first(read: Callable[[str], T | None], texts: Iterable[str]) -> T | None:
    return next(filter(None, map(read, texts)), None)
