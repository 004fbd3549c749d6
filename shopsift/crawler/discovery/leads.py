"""Choosing the links of a page that may lead to a shop's products."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from lxml.etree import _Element as Element

from shopsift.crawler.discovery import vocabulary
from shopsift.dedup.urls.canonical import canonical_key, origin_of, shop_of
from shopsift.dedup.urls.deny import is_action, is_file
from shopsift.dedup.urls.patterns import site_of, url_parts
from shopsift.extract.heuristics.details import FRONT_PAGE
from shopsift.extract.html.document import Document
from shopsift.extract.listings.page_turn import caption_of
from shopsift.extract.listings.tiles import Tile, product_links

# A stall on one of these is no shop that could be crawled by itself.
_SHARED_SITES = frozenset(
    """amazon aliexpress apple ebay etsy facebook fb google instagram linkedin microsoft osta
    pinterest soov tiktok twitter vk wolt youtube""".split()  # noqa: SIM905
)
_WORDS_OF_A_MENU_ITEM = 3
_LINKS_OF_A_DOORWAY = 3
_PRODUCT_IN_QUERY = re.compile(r"(?i)(?:products?_?id|id_product|toode|product)=.")


class Promise(IntEnum):
    """Why a link is worth a request. The lowest is followed first."""

    PRICED_TILE = 1
    SHOP = 2
    PRODUCT = 3
    CATALOGUE = 4
    # It is one of many alike. That counts only where something else has hinted at a shop.
    LISTED = 5
    # The page has next to no other link, as when it only asks for a language.
    ONLY_WAY = 6


class Lead(NamedTuple):
    promise: Promise
    url: str


def is_shared_site(key: str) -> bool:
    return site_of(key) in _SHARED_SITES


def leads_of(document: Document, tiles: Sequence[Tile]) -> list[Lead]:
    """Return the page's first link of each promise. `tiles` are its own products with prices."""
    own = canonical_key(document.url)
    links = {
        key: place
        for key, place in document.anchors.items()
        if key != own and not (is_action(key) or is_file(key) or "@" in origin_of(key))
    }
    found = {Promise.PRICED_TILE: each.url for each in tiles[:1]}
    # Links within the site come first.
    for key in sorted(links, key=lambda key: site_of(key) != site_of(own)):
        url, anchors = links[key]
        if promise := _promise_of(key, anchors[:3], own):
            found.setdefault(promise, url)
    inner = {
        key: url
        for key, (url, anchors) in links.items()
        if shop_of(key) == shop_of(own) and key != f"{origin_of(key)}/"
        if not vocabulary.ABOUT.search(f"{caption_of(anchors[0])} {_path(key)}")
    }
    listed = [url for key, url in product_links(document).items() if key in inner] if inner else []
    found |= {Promise.LISTED: url for url in listed[:1]}
    if len(links) <= _LINKS_OF_A_DOORWAY + 1:
        found |= {Promise.ONLY_WAY: url for url in list(inner.values())[:1]}
    return sorted(map(Lead._make, found.items()))


def _promise_of(key: str, anchors: Sequence[Element], own: str) -> Promise | None:
    steps = [each for each in _path(key).split("/") if each]
    words = [*_label_words(anchors), *(each.partition(".")[0] for each in steps[-1:])]
    if shop_of(key) != shop_of(own):
        name = shop_of(key).partition(".")[0]
        if site_of(key) == site_of(own):
            words.append(name)
        elif is_shared_site(key) or (len(steps) > 1 and not FRONT_PAGE.search(key)):
            return None
        is_named = any(map(vocabulary.SHOP.fullmatch, words))
        is_called = any(caption_of(each) in vocabulary.BUY_NOW for each in anchors)
        is_ours = site_of(key) == site_of(own) and (
            is_called or any(map(vocabulary.CATALOGUE.fullmatch, words))
        )
        return Promise.SHOP if is_named or is_ours else None
    if any(map(vocabulary.SHOP.fullmatch, words)):
        return Promise.SHOP
    in_query = any(map(_PRODUCT_IN_QUERY.match, url_parts(key).parameters))
    if in_query or any(map(vocabulary.PRODUCT.fullmatch, steps[:-1])):
        return Promise.PRODUCT
    if any(vocabulary.SHOP.fullmatch(each) for each in steps[:2]):
        return Promise.CATALOGUE
    is_called = any(caption_of(each) in vocabulary.BUY_NOW for each in anchors)
    is_named = any(map(vocabulary.CATALOGUE.fullmatch, [*words, *steps[:2]]))
    return Promise.CATALOGUE if is_named or is_called else None


def _label_words(anchors: Sequence[Element]) -> Iterator[str]:
    """Yield the labels that are as short as a menu's, and their words. A headline is longer."""
    for anchor in anchors:
        pictured = (each.get("alt", "").lower() for each in anchor.iter("img"))
        words = re.findall(r"\w[\w.-]*", caption_of(anchor) or next(pictured, ""))
        if len(words) <= _WORDS_OF_A_MENU_ITEM:
            yield from (" ".join(words), *words)


def _path(key: str) -> str:
    return unquote(url_parts(key).path).lower()
