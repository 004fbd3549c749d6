"""Choosing the links of a page that may lead to a shop's products."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from lxml.etree import _Element as Element

from shopsift.crawler.discovery import vocabulary
from shopsift.crawler.discovery.controls import is_referral
from shopsift.crawler.discovery.placeholders import scripted_links
from shopsift.dedup.urls.canonical import canonical_key, origin_of, shop_of
from shopsift.dedup.urls.deny import is_action, is_file
from shopsift.dedup.urls.patterns import site_of, url_parts
from shopsift.extract.html.document import Document
from shopsift.extract.listings.page_turn import caption_of
from shopsift.extract.listings.tiles import Tile, product_links

# A stall on one of these is no shop that could be crawled by itself.
_SHARED_SITES = frozenset(
    """amazon aliexpress apple ebay etsy facebook fb google instagram linkedin microsoft osta
    pinterest soov tiktok twitter vk wolt youtube""".split()  # noqa: SIM905
)
# A headline is longer than the label of a link to one's shop.
_WORDS_OF_A_LABEL, _WORDS_OF_A_LABEL_TO_ANOTHER_SITE = 6, 3
_LINKS_OF_A_DOORWAY, _TEXT_OF_A_DOORWAY = 4, 600
_IN_A_LANGUAGE = re.compile(
    r"//(?:\w\w\.[^/.]+\.[^/]+/|[^/]+/(?:\w\w(?:[-_]\w\w)?|est|rus|eng)(?:/[^/?]*)?)$"
    r"|[?&](?:lang|language|lng|locale|keel)="
)
# A page that calls more other sites than this a shop is a directory, and none of them is its own.
_MOST_SHOPS_ELSEWHERE = 2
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


def leads_of(document: Document, tiles: Sequence[Tile], *, shows_clients: bool) -> list[Lead]:
    """Return the page's first link of each promise. `tiles` are its own products with prices.

    `shows_clients` says that the shops on other sites are not its own.
    """
    own = canonical_key(document.url)
    links = {
        key: place
        for key, place in document.anchors.items()
        if key != own and not (is_action(key) or is_file(key) or "@" in origin_of(key))
        if not is_referral(key, place[1][0])
    }
    inner = {key: place for key, place in links.items() if site_of(key) == site_of(own)}
    found = [Lead(Promise.PRICED_TILE, each.url) for each in tiles]
    for key, (url, anchors) in inner.items():
        if promise := _promise_of(key, anchors, own):
            found.append(Lead(promise, url))
    elsewhere = {
        shop_of(key): url
        for key, (url, anchors) in links.items()
        if key not in inner and _is_shop_elsewhere(key, anchors)
    }
    if len(elsewhere) <= _MOST_SHOPS_ELSEWHERE and not shows_clients:
        found += [Lead(Promise.SHOP, url) for url in elsewhere.values()]
    unexplained = {
        key: url
        for key, (url, anchors) in inner.items()
        if key != f"{origin_of(own)}/"
        and not vocabulary.ABOUT.search(f"{caption_of(anchors[0])} {' '.join(_steps(key))}")
    }
    if unexplained:
        listed = product_links(document).items()
        found += [Lead(Promise.LISTED, url) for key, url in listed if key in unexplained]
    found += [Lead(Promise.ONLY_WAY, url) for url in _languages_to_choose(document, unexplained)]
    if len(links) <= _LINKS_OF_A_DOORWAY:
        found += [Lead(Promise.ONLY_WAY, url) for url in unexplained.values()]
    return sorted({each.promise: each for each in reversed(found)}.values())


def _languages_to_choose(document: Document, links: Mapping[str, str]) -> list[str]:
    """Return the URLs of a site's languages, if the page has little to show but a choice of one."""
    own = canonical_key(document.url)
    others = sum(not _IN_A_LANGUAGE.search(key) for key in links)
    has_more = len(document.text) > _TEXT_OF_A_DOORWAY or others > _LINKS_OF_A_DOORWAY
    if has_more or _IN_A_LANGUAGE.search(own):
        return []
    urls = (*links.values(), *scripted_links(document), *document.translations.values())
    return [
        url
        for url in urls
        if _IN_A_LANGUAGE.search(key := canonical_key(url)) and site_of(key) == site_of(own)
    ]


def _promise_of(key: str, anchors: Sequence[Element], own: str) -> Promise | None:
    """Return what a link within the site promises, by its address and its label."""
    steps = _steps(key)
    words = [*_words(anchors, _WORDS_OF_A_LABEL), *(e.partition(".")[0] for e in steps[-1:])]
    if shop_of(key) != shop_of(own):
        words.append(shop_of(key).partition(".")[0])
    if any(map(vocabulary.SHOP.fullmatch, words)):
        return Promise.SHOP
    in_query = any(map(_PRODUCT_IN_QUERY.match, url_parts(key).parameters))
    if in_query or any(map(vocabulary.PRODUCT.fullmatch, steps[:-1])):
        return Promise.PRODUCT
    is_catalogue = (
        any(map(vocabulary.CATALOGUE.fullmatch, [*words, *steps[:2]]))
        or any(map(vocabulary.SHOP.fullmatch, steps[:2]))
        or caption_of(anchors[0]) in vocabulary.BUY_NOW
    )
    return Promise.CATALOGUE if is_catalogue else None


def _is_shop_elsewhere(key: str, anchors: Sequence[Element]) -> bool:
    """A deep link to another site leads to a stall or to one product, and not to one's own shop."""
    if is_shared_site(key) or len(_steps(key)) > 1:
        return False
    return any(map(vocabulary.SHOP.fullmatch, _words(anchors, _WORDS_OF_A_LABEL_TO_ANOTHER_SITE)))


def _words(anchors: Sequence[Element], most: int) -> Iterator[str]:
    """Yield each label that has at most so many words, and those words."""
    for anchor in anchors[:3]:
        pictured = (each.get("alt", "").lower() for each in anchor.iter("img"))
        words = re.findall(r"\w[\w-]*", caption_of(anchor) or next(pictured, ""))
        if len(words) <= most:
            yield from (" ".join(words), *words)


def _steps(key: str) -> list[str]:
    return list(filter(None, unquote(url_parts(key).path).lower().split("/")))
