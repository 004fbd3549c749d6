"""Finds the element of each tile, by growing it from its link until it would meet another."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml.etree import _Element as Element

from shopsift.dedup.urls.patterns import section_of
from shopsift.extract.listings.lead_link import STRONG, lead_of, strength
from shopsift.extract.listings.page_links import (
    HEADINGS,
    Link,
    first_class,
    mark_ancestors,
    role_names,
)
from shopsift.extract.listings.tile_amounts import may_hold_price

_NEVER_IN_TILES = ("h1", "textarea")
_TILE_NAME = re.compile(r"(?:product|item|card|tile|toode|goods|miniature|thumb)(?![^ ])")
_MOST_LINKS, _MOST_ELEMENTS = 40, 600


class TileBlock(NamedTuple):
    element: Element
    # These are the block's links to its product.
    links: tuple[Link, ...]


@dataclass
class _Part:
    """An element that holds links, and that may be a tile or a part of one."""

    links: list[Link] = field(default_factory=list)
    # This is the key of the one page that the element is about, if there is one.
    lead: str | None = None
    # A closed part is a tile's surroundings, and so are all its ancestors.
    is_closed: bool = False
    is_doubtful: bool = False
    # This is the child from which the part has its lead.
    inner: Element | None = None


class TileFinder:
    """Finds the tiles among `content`, which is in document order, in one pass from its end."""

    def __init__(self, content: list[Element], links: list[Link]) -> None:
        self._priced: set[Element] = set()
        self._parts: dict[Element, _Part] = {}
        self._sizes: dict[Element, int] = defaultdict(int)
        for element in filter(may_hold_price, content):
            mark_ancestors(element, self._priced)
        rows = (each for each in content if each.tag == "tr" and each in self._priced)
        linked = set[Element]()
        for link in links:
            mark_ancestors(link.anchor, linked)
        self._priced_tables = {row.getparent() for row in rows if row in linked}
        own_links = {link.anchor: link for link in links} if self._priced else {}
        linked_children: dict[Element, list[Element]] = defaultdict(list)
        for element in reversed(content if own_links else []):
            parent = element.getparent()
            size = self._sizes[element] + (_MOST_ELEMENTS if element.tag in _NEVER_IN_TILES else 1)
            if element in own_links or element in linked_children:
                children = linked_children.get(element, [])[::-1]
                self._parts[element] = self._join(element, own_links.get(element), children)
            if parent is not None:
                self._sizes[parent] += size
                if element in self._parts:
                    linked_children[parent].append(element)

    def _join(self, element: Element, own: Link | None, children: list[Element]) -> _Part:
        parts = [self._parts[child] for child in children]
        links = [*([own] if own else []), *(link for part in parts for link in part.links)]
        if (
            any(part.is_closed for part in parts)
            or len(links) > _MOST_LINKS
            or self._sizes[element] >= _MOST_ELEMENTS
            or element.tag in ("html", "body", "main")
        ):
            return _Part(is_closed=True)
        if self._has_unlinked_product(element, children):
            # The price may also be the product's own, and a tile that lacked it would miss changes.
            if len(children) == 1:
                parts[0].is_doubtful = True
            return _Part(is_closed=True)
        if not own and len(parts) == 1:
            return _Part(links, parts[0].lead, inner=children[0])
        lead = lead_of(links, is_row=self._is_row(element))
        for child in children:
            if child in self._priced and not self._yields_to(child, lead, links, children):
                return _Part(is_closed=True)
        inner = [child for child in children if self._parts[child].lead == lead]
        inner.sort(key=lambda child: child not in self._priced)
        return _Part(links, lead, inner=inner[0] if inner else None)

    def _has_unlinked_product(self, element: Element, children: list[Element]) -> bool:
        """Return whether a price beside some linked children may be another product's."""
        if element not in self._priced:
            return False
        whole = [each for each in children if each in self._priced or _is_named(each)]
        kinds, tags = set(map(_kind, whole)), {each.tag for each in whole if each in self._priced}
        return any(
            (_kind(each) in kinds and (_is_named(each) or first_class(each) or _has_words(each)))
            or (each.tag in tags and _has_own_title(each))
            for each in (element if whole else ())
            if each in self._priced and each not in self._parts
        )

    def _is_row(self, element: Element) -> bool:
        """Return whether an element is a table's row with one run of prices in cells of its own."""
        if element.tag != "tr":
            return False
        if element not in self._priced:
            # Unless another row has both a link and a price, the products may be the columns.
            return element.getparent() in self._priced_tables
        cells = "".join("a" * (e in self._parts) + "p" * (e in self._priced) for e in element)
        has_both = any(each in self._parts and each in self._priced for each in element)
        return not has_both and re.fullmatch("a*p+a*", cells) is not None

    def _yields_to(
        self, child: Element, lead: str | None, links: list[Link], children: list[Element]
    ) -> bool:
        """Return whether the price in a child may be that of the page `lead`."""
        part = self._parts[child]
        if lead is None or part.lead == lead:
            return part.lead == lead
        if any(link.key == lead for link in part.links):
            return part.lead is None
        # A brand's link may be nearer to the price than the product's is.
        return (
            len(part.links) == 1
            and strength(part.links) < STRONG <= strength([e for e in links if e.key == lead])
            and section_of(part.links[0].key) != section_of(lead)
            and not _is_named(child)
            and not any(
                each is not child and (each in self._priced or _kind(each) == _kind(child))
                for each in children
            )
        )

    def blocks(self) -> list[TileBlock]:
        """Return the priced tiles and their unpriced siblings, in document order."""
        tops = [
            element
            for element, part in reversed(self._parts.items())
            if part.lead and not part.is_doubtful and self._is_top(element)
        ]
        counts: dict[object, int] = defaultdict(int)
        for element in tops:
            counts[element.getparent(), element.tag] += 1
        priced = {
            top: top if counts[top.getparent(), top.tag] > 1 else self._trimmed(top)
            for top in tops
            if top in self._priced
        }
        known = {sign for element in priced.values() for sign in self._signs(element)}
        found = []
        for top in tops:
            like = (e for e in self._chain(top) if not known.isdisjoint(self._signs(e)))
            if (tile := priced[top] if top in priced else next(like, None)) is not None:
                part = self._parts[tile]
                found.append(TileBlock(tile, tuple(e for e in part.links if e.key == part.lead)))
        return found

    def _is_top(self, element: Element) -> bool:
        for depth, ancestor in enumerate(element.iterancestors()):
            outer = self._parts.get(ancestor)
            if outer is None or outer.is_closed or depth > _MOST_LINKS:
                break
            if outer.lead:
                return False
        return True

    def _chain(self, top: Element) -> list[Element]:
        chain = [top]
        while (inner := self._parts[chain[-1]].inner) is not None:
            chain.append(inner)
        return chain

    def _trimmed(self, top: Element) -> Element:
        """Return the tile inside a block that has no siblings to show where the tile ends."""
        lead = self._parts[top].lead
        own = [sum(e.key == lead for e in self._parts[each].links) for each in self._chain(top)]
        whole = [
            each
            for each, count in zip(self._chain(top), own, strict=True)
            if each in self._priced and count == own[0]
        ]
        return next(filter(_is_named, whole), top)

    def _signs(self, element: Element) -> set[object]:
        """Return values of which tiles from one template have at least one in common."""
        part, parent = self._parts[element], element.getparent()
        shapes = [link.shape for link in part.links if link.key == part.lead]
        signs: set[object] = {(parent, element.tag, shape) for shape in shapes}
        if first_class(element):
            signs.add((parent, _kind(element)))
            signs.update((_kind(element), shape) for shape in shapes)
        return signs


def _kind(element: Element) -> tuple[object, str]:
    return element.tag, first_class(element)


def _is_named(element: Element) -> bool:
    """Return whether an element's tag or class is one that whole tiles usually have."""
    return element.tag in ("li", "tr", "article") or bool(_TILE_NAME.search(role_names(element)))


def _has_words(element: Element) -> bool:
    return any(re.search(r"[^\W\d]{4}", str(text)) for text in element.itertext())


def _has_own_title(element: Element) -> bool:
    """Return whether a block has a heading, or starts with a link, with a word in it."""
    opening = [each for each in element[:1] if each.tag == "a"]
    return any(map(_has_words, (*element.iter(*HEADINGS), *opening)))
