"""Picks the links of a listing that may lead to products, and says how each is shown."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.deny import is_action, is_file
from shopsift.dedup.urls.patterns import page_number, site_of, url_parts
from shopsift.extract.html.document import Document, once_per_document
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.values.text import one_line

TITLE_NAME = re.compile(r"title|name|nimi|heading")
HEADINGS = ("h2", "h3", "h4", "h5", "h6")
# A class that starts like this describes the page or the product, and not the element's role.
_STATE_CLASS = re.compile(
    r"(?<!\S)(?:product-(?:cat|tag|brand)|category|tag|has|with|no|is|pa|js-filter)-\S+"
)
_NAVIGATION = re.compile(
    r"crumb|pagina|\bpager\b|paging|(?<!food-)menu(?![\w-]*(?:item|card|list))|navbar|mini-?cart"
    r"|(?<![^ ])(?:filters?|facets?|sorting|sorter|sidebar|footer)(?![^ ])|layered|cart-block"
    r"|(?:filter|facet)s?-(?:list|options?|group|block)"
)
_SIDE_NAME = re.compile(
    r"brand|vendor|(?<!best-)\bseller\b|manufact|\breview|\brating|quick-?(?:view|look|shop)"
    r"|wish-?list|compare|swatch|(?:product|item|card)-(?:cats?|categor(?:y|ies))(?![\w-])"
)
_SIDE_URL = re.compile(
    r"(?i)/(?:brands?|manufacturers?|vendors?|tootjad?|kaubamar\w+|tags?|reviews?"
    r"|(?:product-|toote)?[ck]atego+r\w+)/[^/?]+/?$|quick[-_]?view"
)
_LETTER = re.compile(r"[^\W\d_]")
_FEW = 12


class Link(NamedTuple):
    """One `a` element that may lead to a product."""

    key: str
    url: str
    anchor: Element
    text: str
    has_picture: bool
    is_title: bool
    # Links that one line of a template wrote have the same shape.
    shape: tuple[object, ...]


def role_names(element: Element) -> str:
    """Return an element's class names and id, without those that only tell a state."""
    return _role_names(class_names_of(element))


@lru_cache(maxsize=4096)
def _role_names(names: str) -> str:
    return _STATE_CLASS.sub("", names)


def first_class(element: Element) -> str:
    """Return an element's first class without its digits, which often hold an id."""
    return _first_class(element.get("class", ""))


@lru_cache(maxsize=4096)
def _first_class(classes: str) -> str:
    return re.sub(r"\d+", "", next(iter(classes.split()), ""))


@once_per_document
def content_of(document: Document) -> list[Element]:
    """Return the elements outside the page's header, footer and menus, in document order."""
    main = next(document.root.iter("main"), None)
    top = main if main is not None and next(main.iter("a"), None) is not None else document.root
    titled: set[Element] = set()
    for heading in top.iter("h1"):
        mark_ancestors(heading, titled)
    found: list[Element] = []
    walk = etree.iterwalk(top, events=("start",))
    for _, element in walk:
        if element.tag in ("head", "svg", "select") or (
            len(element)
            and element.tag not in ("html", "body", "main")
            and element not in titled
            and _is_navigation(element)
        ):
            walk.skip_subtree()
        else:
            found.append(element)
    return found


def mark_ancestors(element: Element, marked: set[Element]) -> None:
    """Add an element and its ancestors to `marked`, stopping at one that is there already."""
    at: Element | None = element
    while at is not None and at not in marked:
        marked.add(at)
        at = at.getparent()


def _is_navigation(element: Element) -> bool:
    if element.tag in ("header", "footer"):
        # A tile may have a header and a footer of its own, which lie deeper than the page's.
        around = list(islice(element.iterancestors(), 4))
        return not any(
            each.tag in ("article", "li", "a", "main")
            or (each.tag == "div" and re.search("product|item|card|tile", first_class(each)))
            for each in around
        )
    return element.tag in ("nav", "aside") or _names_navigation(role_names(element))


@lru_cache(maxsize=4096)
def _names_navigation(names: str) -> bool:
    return _NAVIGATION.search(names) is not None


def links_in(document: Document, content: list[Element]) -> Iterator[Link]:
    """Yield the links to the site's other pages, without carts, brands, reviews and paging."""
    places = {
        anchor: (key, url) for key, (url, anchors) in document.anchors.items() for anchor in anchors
    }
    site = site_of(canonical_key(document.url))
    for anchor in content:
        if anchor.tag != "a" or anchor not in places:
            continue
        key, url = places[anchor]
        if key in document.own_keys or not _is_page_of(key, site):
            continue
        link = _link(key, url, anchor)
        if not _is_side_link(link):
            yield link


@lru_cache(maxsize=4096)
def _is_page_of(key: str, site: str) -> bool:
    return site_of(key) == site and not (is_file(key) or is_action(key))


def _link(key: str, url: str, anchor: Element) -> Link:
    inner = list(islice(anchor.iter(), 5 * _FEW))
    text = one_line(" ".join(str(each)[:200] for each in islice(anchor.itertext(), 5 * _FEW)))
    has_picture = any(each.tag in ("img", "picture") for each in inner)
    parent = anchor.getparent()
    around = [] if parent is None else [parent]
    is_title = bool(text) and any(
        each.tag in HEADINGS or each.get("itemprop") == "name" or _names_title(class_names_of(each))
        for each in (*inner, *around)
    )
    shape = (first_class(anchor), bool(text), *((each.tag, first_class(each)) for each in around))
    return Link(key, url, anchor, text, has_picture, is_title, shape)


@lru_cache(maxsize=4096)
def _names_title(names: str) -> bool:
    return TITLE_NAME.search(names) is not None


def _is_side_link(link: Link) -> bool:
    if {"next", "prev", "tag"} & set(link.anchor.get("rel", "").split()):
        return True
    if page_number(link.key)[1] is not None and not (link.has_picture or _LETTER.search(link.text)):
        return True
    if _SIDE_NAME.search(role_names(link.anchor)) and not (link.has_picture and link.text):
        return True
    if link.is_title and link.has_picture:
        return False
    parent = link.anchor.getparent()
    # A parent with a picture in it may be a whole tile, whose classes name the product's brand.
    is_wrapped = parent is not None and not link.has_picture and _holds_only_links(parent)
    if is_wrapped and parent is not None and _SIDE_NAME.search(role_names(parent)):
        return True
    # Some shops keep their products under `/brand/`, and those have a title or a picture.
    return not (link.is_title or link.has_picture) and _SIDE_URL.search(link.key) is not None


def _holds_only_links(element: Element) -> bool:
    return all(each.tag == "a" for each in islice(element, _FEW))


def refines(key: str, listing: str) -> bool:
    """Return whether a key is the listing's own with a page number or with further parameters."""
    link, own = url_parts(page_number(key)[0]), url_parts(page_number(listing)[0])
    same_path = link.path.rstrip("/") == own.path.rstrip("/")
    return same_path and set(own.parameters) <= set(link.parameters)
