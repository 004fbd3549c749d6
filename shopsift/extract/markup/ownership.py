"""Tells the marked-up products that a page is about from tiles that lead to other pages."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import islice, takewhile

from lxml.etree import _Element as Element

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.dedup.urls.deny import is_action, is_file
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import links_of
from shopsift.extract.html.tiles import is_related_block
from shopsift.extract.markup.nodes import Node
from shopsift.extract.markup.visible import Visible
from shopsift.extract.markup.vocabulary import GTINS, name_of, offers_of, urls_of, variants_of
from shopsift.extract.values.text import text_of

_LISTING_TYPES = {"collectionpage", "searchresultspage"}
_POINTS_TO_OTHERS = (
    "isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "isconsumablefor", "itemlistelement",
    "item", "typeofgood", "predecessorof", "successorof", "makesoffer",
)  # fmt: skip
_CODES = ("sku", "mpn", "productid", "productgroupid", *GTINS)


class _NameMatch(IntEnum):
    """How closely a product's name matches the page's heading or title."""

    NONE = 0
    RESEMBLES = 1
    HEADING = 2


@dataclass(frozen=True)
class _Product:
    """A marked-up product that may be the page's own. Its `name` is normalised."""

    node: Node
    name: str
    name_match: _NameMatch
    # These say whether its URL is this page's or another's. Both are false if it has no URL.
    here: bool
    elsewhere: bool


def own_products(
    products: list[Node], nodes: list[Node], visible: Visible
) -> tuple[list[Node], bool]:
    """Return the products that the page is about, and whether a name matches the page.

    `products` and `nodes` are those of one syntax. Where no name matches the heading or the title,
    the products were chosen only for want of others.
    """
    document = visible.document
    listed = listed_among(nodes)
    candidates = []
    for node in products:
        if _is_tile(node, document) and not (
            len(products) == 1 and _is_opengraph_product(node, document)
        ):
            continue
        if _is_aside(node) or _stands_for_a_listing(node, nodes, len(products)):
            continue
        candidate = _describe(node, visible)
        if candidate.name and (node not in listed or (candidate.here and candidate.name_match)):
            candidates.append(candidate)
    if len(products) > 1 and (
        any(each.here for each in candidates) or sum(each.elsewhere for each in candidates) > 1
    ):
        candidates = [each for each in candidates if not each.elsewhere]
    if len(products) == 1 and candidates and candidates[0].elsewhere:
        # A URL that this page does not link to is taken for another URL of this page.
        links = links_of(document).keys()
        own = (document.key_of(href) for href in urls_of(products[0], "url"))
        candidates = [replace(candidates[0], elsewhere=not links.isdisjoint(own))]
    chosen = _choose(candidates, alone=len(products) == 1)
    if (
        chosen
        and not any(each.name_match for each in chosen)
        and _links_elsewhere(chosen[0].node, document)
    ):
        chosen = []
    elif not chosen:
        chosen = _without_own_pages(candidates, document)
    return [each.node for each in chosen], any(each.name_match for each in chosen)


def listed_among(nodes: list[Node]) -> set[Node]:
    """Return the nodes that markup gives as related, as a list's items, or as parts of another."""
    listed = {each for node in nodes for each in node.nodes(*_POINTS_TO_OTHERS)}
    listed |= {each for node in listed for each in node.nodes("itemoffered")}
    products = (node for node in nodes if "product" in node.types)
    nested = (each for node in products for each in node.nodes(*node.properties))
    return listed | {each for each in nested if not variants_of(each) and not _is_for_sale(each)}


def _choose(candidates: list[_Product], *, alone: bool) -> list[_Product]:
    """Return the page's own products. `alone` says that the markup has only one product."""
    headed = [each for each in candidates if each.name_match == _NameMatch.HEADING]
    resembling = [each for each in candidates if each.name_match == _NameMatch.RESEMBLES]
    variants = [each for each in resembling if each.here]
    if headed or variants:
        return headed + variants
    # Without a firm match, products are the page's own only if they all have one name.
    for group in (resembling, [each for each in candidates if each.here]):
        if len({each.name for each in group}) == 1:
            return [each for each in group if not each.elsewhere or alone]
    one_name = len({each.name for each in candidates}) == 1
    return [
        each for each in candidates if one_name and not each.elsewhere and _is_for_sale(each.node)
    ]


def _without_own_pages(candidates: list[_Product], document: Document) -> list[_Product]:
    """Return the products that are shown here and linked nowhere, as on a restaurant's menu."""
    unlinked = [
        each
        for each in candidates
        if not each.elsewhere
        and _is_for_sale(each.node)
        and not _links_elsewhere(each.node, document)
    ]
    if len(unlinked) < 2:
        return []
    shown = normal_name(document.text)
    anchors = (a for a in document.root.iter("a") if not a.get("href", "#").startswith("#"))
    linked = normal_name(" ".join(f"{text_of(a)} {a.get('title', '')}" for a in anchors))
    on_the_page = [each for each in unlinked if each.name in shown and each.name not in linked]
    return on_the_page if 2 * len(on_the_page) > len(unlinked) else []


def _links_elsewhere(node: Node, document: Document) -> bool:
    """Return whether a product's block lacks the heading and has a link to another page."""
    if node.element is None or _holds_heading(node.element):
        return False
    return _any_link_leaves(node.element.iter("a"), document)


def _any_link_leaves(anchors: Iterable[Element], document: Document) -> bool:
    keys = filter(None, (document.key_of(anchor.get("href", "")) for anchor in anchors))
    return any(not (_is_this_page(key, document) or is_file(key) or is_action(key)) for key in keys)


def _describe(node: Node, visible: Visible) -> _Product:
    document = visible.document
    parts = [node, *variants_of(node)]
    names = [normal_name(visible.name(name)) for part in parts if (name := name_of(part))]
    if not names and _holds_heading(node.element):
        names = [normal_name(heading) for heading in document.headings[:1]]
    if _holds_heading(node.element) or visible.heading_names.intersection(names):
        name_match = _NameMatch.HEADING
    else:
        name_match = _NameMatch.RESEMBLES if any(map(visible.resembles, names)) else _NameMatch.NONE
    parts += [offer for part in parts for offer in offers_of(part)]
    hrefs = [href for part in parts for href in urls_of(part, "url")]
    keys = set(filter(None, map(document.key_of, hrefs)))
    here = any(_is_this_page(key, document, or_variant=True) for key in keys)
    return _Product(node, names[0] if names else "", name_match, here, bool(keys) and not here)


def _is_this_page(key: str, document: Document, *, or_variant: bool = False) -> bool:
    """Return whether a key is the page's own or, with `or_variant`, that with more parameters."""
    path, parameters = _path_and_parameters(key)
    for own_path, own_parameters in map(_path_and_parameters, document.own_keys):
        # On a front page, parameters choose any page of the shop.
        names_a_page = bool(own_parameters) or own_path not in ("", "index.php")
        added = or_variant and names_a_page and parameters > own_parameters
        if path == own_path and (parameters == own_parameters or added):
            return True
    return False


def _path_and_parameters(key: str) -> tuple[str, set[str]]:
    # Markup often has a shop's other scheme or host, or leaves out the last slash.
    path, _, query = key.split("/", 3)[3].partition("?")
    return path.rstrip("/"), set(filter(None, query.split("&")))


def _is_tile(node: Node, document: Document) -> bool:
    """Return whether a click on the product's name or picture leads to another page."""
    if node.element is None:
        return False
    names = [each.element for each in node.literals("name") if each.element is not None]
    anchors = [a for name in names for a in (*name.iterancestors("a"), *name.iter("a"))]
    if not _holds_heading(node.element):
        urls = [each.element for each in node.literals("url", "image") if each.element is not None]
        anchors += [a for url in urls for a in (*url.iterancestors("a"), url) if a.tag == "a"]
        anchors += node.element.iterancestors("a")
    elif len(document.headings) == 1:
        return False
    return _any_link_leaves(anchors, document)


def _is_opengraph_product(node: Node, document: Document) -> bool:
    """Return whether OpenGraph gives the page a price and this product's name."""
    meta = document.meta
    has_price = any(name.endswith("price:amount") for name in meta)
    return has_price and normal_name(name_of(node) or "?") in normal_name(meta.get("og:title", ""))


def _stands_for_a_listing(node: Node, nodes: list[Node], products: int) -> bool:
    """Return whether a product node stands for a category or the whole shop.

    Shops mark those up as products to get stars in search results.
    """
    offers = offers_of(node)
    if variants_of(node) or node.values(*_CODES):
        return False
    if not _is_for_sale(node):
        return bool(node.values("aggregaterating", "review"))
    if not offers or any(offer.values("price", "pricespecification") for offer in offers):
        return False
    counts = [each.text for offer in offers for each in offer.literals("offercount")]
    counts_the_tiles = products > 2 and str(products - 1) in counts
    return counts_the_tiles or any(each.types & _LISTING_TYPES for each in nodes)


def _is_for_sale(node: Node) -> bool:
    priced = node.values("price", "pricespecification", "haspricespecification")
    return bool(priced or offers_of(node) or variants_of(node))


def _holds_heading(element: Element | None) -> bool:
    return element is not None and element.find(".//h1") is not None


def _is_aside(node: Node) -> bool:
    """Return whether the page puts the product in its menus or among related products."""
    if node.element is None or _holds_heading(node.element):
        return False
    around = takewhile(
        lambda each: not _holds_heading(each), islice(node.element.iterancestors(), 5)
    )
    return (
        any(
            each.tag in ("aside", "nav", "footer") or is_related_block(each)
            for each in around
            if each.tag != "body"
        )
        and next(node.element.iter("a"), None) is not None
    )
