"""Reads a listing's tiles: the repeated blocks that each show one product and link to its page."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cache, lru_cache, partial
from itertools import islice
from typing import NamedTuple

from lxml.etree import _Element as Element

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.extract.heuristics import vocabulary
from shopsift.extract.html.document import Document, once_per_document
from shopsift.extract.html.tiles import RELATED_NAME
from shopsift.extract.listings.page_links import (
    HEADINGS,
    Link,
    content_of,
    first_class,
    links_in,
    mark_ancestors,
    refines,
    role_names,
)
from shopsift.extract.listings.tile_amounts import amounts_in
from shopsift.extract.listings.tile_blocks import TileBlock, TileFinder
from shopsift.extract.listings.tile_label import label_of, shows_money
from shopsift.extract.listings.tile_marks import availability_of, marks_of
from shopsift.extract.listings.tile_text import phrases_of, pieces_of
from shopsift.extract.values.text import text_of

_BESIDE_THE_LIST = re.compile(r"sub-?categor|best-?sell|viewed|(?<![^ ])widget(?![^ ])|refine")
_RELATED_HEADING = vocabulary.pattern("""
    related, similar, recommended, you may also, you might also, recently viewed, also bought,
    seotud, sarnased, soovitame, viimati vaadatud, похожие, рекомендуем*, вы смотрели, сопутствующ*
""")


class Tile(NamedTuple):
    """What a listing shows of one product. It does not depend on the tile's place on the page."""

    # This is the canonical key of the product's page.
    key: str
    url: str
    # This is the product's name as the tile writes it, or "".
    label: str
    # These are the distinct amounts that are not struck through, in reading order, as in "12.9".
    amounts: list[str]
    # These are the amounts that are struck through or marked as the old price.
    struck: list[str]
    availability: str | None
    # These are its other short texts, its `.classes` and its `[attributes]`, sorted.
    marks: list[str]


def tiles_of(document: Document) -> list[Tile]:
    """Return one tile for each product that a page lists with a price, or among priced ones."""
    content = content_of(document)
    blocks = TileFinder(content, list(links_in(document, content))).blocks()
    return [tile for _, tile in _read(blocks, document)]


def _read(blocks: list[TileBlock], document: Document) -> list[tuple[Element, Tile]]:
    """Return each product's element and tile, from the longest list that shows it."""
    sizes = Counter(block.element.getparent() for block in blocks)
    own = canonical_key(document.url)
    found: dict[str, tuple[Element, Tile]] = {}
    for block in blocks:
        tile, parent = _tile_reader(document)(block), block.element.getparent()
        is_plain = not any(link.has_picture or link.is_title for link in block.links)
        # A filter by price is a link whose only text is an amount, or whose text holds the amount.
        in_text = any(shows_money(link.text) for link in block.links)
        if is_plain and (not tile.label or (in_text and refines(tile.key, own))):
            continue
        element, earlier = found.get(tile.key, (None, tile))
        if element is None or sizes[parent] > sizes[element.getparent()]:
            found[tile.key] = block.element, tile
        elif element.getparent() is parent and len(earlier.amounts) + len(earlier.marks) < 500:
            found[tile.key] = element, _merged(earlier, tile)
    if not any(tile.amounts or tile.struck for _, tile in found.values()):
        return []
    return list(found.values())


def _merged(one: Tile, other: Tile) -> Tile:
    """Return one tile for two that link to the same page, as those of its variants may."""
    return one._replace(
        amounts=list(dict.fromkeys(one.amounts + other.amounts)),
        struck=list(dict.fromkeys(one.struck + other.struck)),
        availability=one.availability if one.availability == other.availability else None,
        marks=sorted({*one.marks, *other.marks}),
    )


@once_per_document
def _tile_reader(document: Document) -> Callable[[TileBlock], Tile]:
    """Return `_tile` with a cache, as `tiles_of` and `product_links` meet the same blocks."""
    return cache(partial(_tile, language=document.language))


def _tile(block: TileBlock, language: str | None) -> Tile:
    pieces = list(pieces_of(block.element))
    phrases = phrases_of(pieces)
    label = label_of(block, phrases)
    paid, regular, struck = list[Decimal](), list[Decimal](), list[Decimal]()
    is_labelled = False
    for phrase in phrases:
        context = phrase.context
        # An amount in a name, as in "Gift card 50 €", is no price.
        if not context.is_hidden and phrase.text != label:
            for amount, is_regular in amounts_in(phrase, language):
                (struck if context.is_old else paid).append(amount)
                if is_regular or is_labelled or context.is_regular:
                    regular.append(amount)
        is_labelled = len(phrase.text) < 20 and _calls_regular(phrase.text)
    lowest = min((Counter(paid) - Counter(regular)), default=None)
    old = [amount for amount in regular if lowest is not None and amount > lowest]
    return Tile(
        block.links[0].key,
        block.links[0].url,
        label,
        _written(amount for amount in paid if amount not in old),
        _written(struck + old),
        availability_of(pieces, phrases, label),
        sorted([*marks_of(pieces, phrases, label), *_repeats(paid), *_repeats(struck)]),
    )


def _repeats(amounts: list[Decimal]) -> list[str]:
    """Return a mark that tells 5, 5, 6 from 5, 6, 6, whose distinct amounts are the same."""
    places = {amount: str(at) for at, amount in enumerate(dict.fromkeys(amounts))}
    order = " ".join(places[amount] for amount in amounts)
    return [f"[order={order}]"] if 1 < len(places) < len(amounts) else []


def _calls_regular(text: str) -> bool:
    return vocabulary.REGULAR.fullmatch(text.lower().rstrip(": ")) is not None


def _written(amounts: Iterable[Decimal]) -> list[str]:
    return [f"{amount.normalize():f}" for amount in dict.fromkeys(amounts)]


@once_per_document
def product_links(document: Document) -> dict[str, str]:
    """Return the URL, by key, of each product that a listing's main part most likely lists.

    These are its tiles, or else the largest group of links that one line of a template wrote.
    """
    content = _without_related(content_of(document))
    links = list(links_in(document, content))
    tiles = _read(TileFinder(content, links).blocks(), document)
    own = canonical_key(document.url)
    groups: dict[object, dict[str, Link]] = defaultdict(dict)
    for link in links:
        if link.has_picture or link.is_title or (link.text and not refines(link.key, own)):
            groups[_place(link)].setdefault(link.key, link)
    largest = max(groups.values(), key=_weight, default={})
    # One priced banner must not hide a long list without prices.
    if len(tiles) > 1 or (tiles and (len(largest) < 4 or _is_rich(tiles[0][0]))):
        return {tile.key: tile.url for _, tile in tiles}
    return {key: link.url for key, link in largest.items()}


def _is_rich(element: Element) -> bool:
    return (
        element.tag in ("li", "tr", "article")
        or "product" in role_names(element)
        or (next(element.iter("img", *HEADINGS), None) is not None and element.tag != "a")
    )


def _place(link: Link) -> tuple[object, ...]:
    around = list(islice(link.anchor.iterancestors(), 3))
    return first_class(link.anchor), *(each.tag for each in around), *map(first_class, around[:2])


def _weight(group: dict[str, Link]) -> int:
    return sum(1 + 2 * link.has_picture + 2 * link.is_title for link in group.values())


def _without_related(content: list[Element]) -> list[Element]:
    """Return the elements outside blocks whose class or heading says that they are suggestions."""
    titled: set[Element] = set()
    for element in content:
        if element.tag == "h1":
            mark_ancestors(element, titled)
    left_out: set[Element | None] = set()
    for element in content:
        names = role_names(element) if element.tag not in ("html", "body", "main") else ""
        is_named = _names_related(names) and not _is_one_of_many(element)
        before = element.getprevious()
        is_headed = before is not None and before.tag in HEADINGS and _heads_related(before)
        if element.getparent() in left_out or ((is_named or is_headed) and element not in titled):
            left_out.add(element)
    return [element for element in content if element not in left_out]


@lru_cache(maxsize=4096)
def _names_related(names: str) -> bool:
    # On a listing, accessories are what the page is about.
    names = names.replace("accessories", "")
    return bool(RELATED_NAME.search(names) or _BESIDE_THE_LIST.search(names))


def _is_one_of_many(element: Element) -> bool:
    """Return whether an element is a tile among others, whatever badge its classes give it."""
    beside = (each for each in (element.getprevious(), element.getnext()) if each is not None)
    if not any((e.tag, first_class(e)) == (element.tag, first_class(element)) for e in beside):
        return False
    hrefs = {each.get("href") for each in islice(element.iter(), 100) if each.tag == "a"}
    return len(hrefs) <= 3


def _heads_related(heading: Element) -> bool:
    is_link = next(heading.iter("a"), None) is not None
    return not is_link and _RELATED_HEADING.match(text_of(heading).lower()) is not None
