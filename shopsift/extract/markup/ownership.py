"""Which of the marked-up products are the page's own, and which are tiles that lead elsewhere."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import islice, takewhile

from lxml.etree import _Element as Element

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.dedup.urls.deny import is_action, is_file
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import links_of
from shopsift.extract.html.tiles import holds_others
from shopsift.extract.markup.nodes import Node
from shopsift.extract.markup.visible import Visible
from shopsift.extract.markup.vocabulary import GTINS, addresses, name_of, offers_of, variants_of
from shopsift.extract.values.text import text_of

_LISTING_TYPES = {"collectionpage", "searchresultspage"}
_POINTS_TO_OTHERS = (
    "isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "isconsumablefor", "itemlistelement",
    "item", "typeofgood", "predecessorof", "successorof", "makesoffer",
)  # fmt: skip
_CODES = ("sku", "mpn", "productid", "productgroupid", *GTINS)


class _Tie(IntEnum):
    """How closely a product's name is tied to the page."""

    NONE = 0
    RESEMBLES = 1
    HEADING = 2


@dataclass(frozen=True)
class _Candidate:
    node: Node
    name: str
    tie: _Tie
    # Whether its own address is this page's, or another's. It may have none.
    here: bool
    elsewhere: bool


def own_products(
    products: list[Node], nodes: list[Node], visible: Visible
) -> tuple[list[Node], bool]:
    """The products that the page is about, out of one syntax's `products` and all its `nodes`.

    Also whether their names tie them to the page, rather than their merely having no rivals.
    """
    document = visible.document
    listed = listed_among(nodes)
    candidates = []
    for node in products:
        if _is_tile(node, document) and not (len(products) == 1 and _is_announced(node, document)):
            continue
        if _aside(node) or _sums_up_a_listing(node, nodes, len(products)):
            continue
        candidate = _weigh(node, visible)
        if candidate.name and (node not in listed or (candidate.here and candidate.tie)):
            candidates.append(candidate)
    if len(products) > 1 and (
        any(each.here for each in candidates) or sum(each.elsewhere for each in candidates) > 1
    ):
        candidates = [each for each in candidates if not each.elsewhere]
    if len(products) == 1 and candidates and candidates[0].elsewhere:
        # An address that no visitor can follow from here is this page's other address.
        links = links_of(document).keys()
        own = (document.key_of(href) for href in addresses(products[0], "url"))
        candidates = [replace(candidates[0], elsewhere=not links.isdisjoint(own))]
    chosen = _choose(candidates, alone=len(products) == 1)
    if chosen and not any(each.tie for each in chosen) and _leads_on(chosen[0].node, document):
        chosen = []
    elif not chosen:
        chosen = _without_pages(candidates, document)
    return [each.node for each in chosen], any(each.tie for each in chosen)


def listed_among(nodes: list[Node]) -> set[Node]:
    """The nodes that markup itself gives as related, as a list's items, or as parts of another."""
    listed = {each for node in nodes for each in node.nodes(*_POINTS_TO_OTHERS)}
    listed |= {each for node in listed for each in node.nodes("itemoffered")}
    products = (node for node in nodes if "product" in node.types)
    nested = (each for node in products for each in node.nodes(*node.properties))
    return listed | {each for each in nested if not variants_of(each) and not _is_for_sale(each)}


def _choose(candidates: list[_Candidate], *, alone: bool) -> list[_Candidate]:
    headed = [each for each in candidates if each.tie == _Tie.HEADING]
    resembling = [each for each in candidates if each.tie == _Tie.RESEMBLES]
    variants = [each for each in resembling if each.here]
    if headed or variants:
        return headed + variants
    # With no firm tie, only a product without rivals is the page's own.
    for group in (resembling, [each for each in candidates if each.here]):
        if len({each.name for each in group}) == 1:
            return [each for each in group if not each.elsewhere or alone]
    unrivalled = len({each.name for each in candidates}) == 1
    return [
        each for each in candidates if unrivalled and not each.elsewhere and _is_for_sale(each.node)
    ]


def _without_pages(candidates: list[_Candidate], document: Document) -> list[_Candidate]:
    """A menu, or a shop of one page, shows products that have no other page to be found on."""
    unlinked = [
        each
        for each in candidates
        if not each.elsewhere and _is_for_sale(each.node) and not _leads_on(each.node, document)
    ]
    if len(unlinked) < 2:
        return []
    shown = normal_name(document.text)
    anchors = (a for a in document.root.iter("a") if not a.get("href", "#").startswith("#"))
    linked = normal_name(" ".join(f"{text_of(a)} {a.get('title', '')}" for a in anchors))
    on_the_page = [each for each in unlinked if each.name in shown and each.name not in linked]
    return on_the_page if 2 * len(on_the_page) > len(unlinked) else []


def _leads_on(node: Node, document: Document) -> bool:
    """Whether a product's block, which is not the heading's, has any link to another page."""
    if node.element is None or _holds_heading(node.element):
        return False
    return _any_leaves(node.element.iter("a"), document)


def _any_leaves(anchors: Iterable[Element], document: Document) -> bool:
    keys = filter(None, (document.key_of(anchor.get("href", "")) for anchor in anchors))
    return any(not (_is_this_page(key, document) or is_file(key) or is_action(key)) for key in keys)


def _weigh(node: Node, visible: Visible) -> _Candidate:
    document = visible.document
    parts = [node, *variants_of(node)]
    names = [normal_name(visible.name(name)) for part in parts if (name := name_of(part))]
    if not names and _holds_heading(node.element):
        names = [normal_name(heading) for heading in document.headings[:1]]
    if _holds_heading(node.element) or visible.heading_names.intersection(names):
        tie = _Tie.HEADING
    else:
        tie = _Tie.RESEMBLES if any(map(visible.resembles, names)) else _Tie.NONE
    parts += [offer for part in parts for offer in offers_of(part)]
    hrefs = [href for part in parts for href in addresses(part, "url")]
    keys = set(filter(None, map(document.key_of, hrefs)))
    here = any(_is_this_page(key, document, or_variant=True) for key in keys)
    return _Candidate(node, names[0] if names else "", tie, here, bool(keys) and not here)


def _is_this_page(key: str, document: Document, *, or_variant: bool = False) -> bool:
    """Whether the address is the page's. A variant's is the page's with parameters added."""
    path, parameters = _loosely(key)
    for own_path, own_parameters in map(_loosely, document.own_keys):
        # On a front page, parameters choose any page of the shop.
        names_a_page = bool(own_parameters) or own_path not in ("", "index.php")
        added = or_variant and names_a_page and parameters > own_parameters
        if path == own_path and (parameters == own_parameters or added):
            return True
    return False


def _loosely(key: str) -> tuple[str, set[str]]:
    # Markup often has a shop's other scheme or host, or leaves out the last slash.
    path, _, query = key.split("/", 3)[3].partition("?")
    return path.rstrip("/"), set(filter(None, query.split("&")))


def _is_tile(node: Node, document: Document) -> bool:
    """Whether a visitor who clicks the product's name or picture goes to another page."""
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
    return _any_leaves(anchors, document)


def _is_announced(node: Node, document: Document) -> bool:
    """Whether OpenGraph says that the page is this product."""
    meta = document.meta
    has_price = any(name.endswith("price:amount") for name in meta)
    return has_price and normal_name(name_of(node) or "?") in normal_name(meta.get("og:title", ""))


def _sums_up_a_listing(node: Node, nodes: list[Node], products: int) -> bool:
    """Shops mark a category, or the whole shop, as a product to get stars in search results."""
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


def _aside(node: Node) -> bool:
    """Whether the page puts the product with its menus or among "related" ones."""
    if node.element is None or _holds_heading(node.element):
        return False
    around = takewhile(
        lambda each: not _holds_heading(each), islice(node.element.iterancestors(), 5)
    )
    return (
        any(
            each.tag in ("aside", "nav", "footer") or holds_others(each)
            for each in around
            if each.tag != "body"
        )
        and next(node.element.iter("a"), None) is not None
    )
