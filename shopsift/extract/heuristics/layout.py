"""Where things are on a page, and whether they are about its own product."""

import re
from functools import cached_property
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.heading import find_heading
from shopsift.extract.html.document import Document
from shopsift.extract.html.tiles import holds_others, leads_away, names_of, tile_link
from shopsift.extract.values.text import clean, text_of

# How many pieces of text before and after the heading can belong to the product's own block.
REACH = 400
ANOTHER_PRODUCTS = "another product's"
_BUY_NAME = re.compile(r"add-?(?:to|2)-?(?:cart|basket|bag)|button-cart|buy-?(?:now|button|btn)")
_HIDDEN_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden")
_HIDDEN_CLASSES = {"hidden", "hide", "is-hidden"}
_PIECES = etree.XPath("descendant::text()[normalize-space()]")
_MOST_EMPTY_ELEMENTS = 150


class Layout:
    """A page's text in pieces, in reading order. Distance is counted in pieces."""

    def __init__(self, document: Document, name: str | None = None) -> None:
        self.document = document
        pieces = _PIECES(document.root)
        self.texts: list[str] = list(map(str.strip, pieces))
        # lxml gives a piece to the element that it is the text of, or the tail of.
        self._places = [(piece.getparent(), piece.is_tail) for piece in pieces]
        self._positions = dict(
            zip(reversed(self._places), reversed(range(len(pieces))), strict=True)
        )
        self._tile_links: dict[Element, Element | None] = {}
        self._hidden: dict[Element, bool] = {}
        self.heading = find_heading(
            document, name, ((text, self.owner(n)) for n, text in enumerate(self.texts))
        )
        self.at = 0 if self.heading is None else self.position(self.heading)
        self._around = set() if self.heading is None else {*self.heading.iterancestors()}

    def owner(self, position: int) -> Element:
        """The element that a piece stands directly in."""
        element, is_tail = self._places[position]
        owner: Element = element.getparent() if is_tail else element
        return owner

    def position(self, element: Element) -> int:
        """The first piece in an element, or after it."""
        current: Element | None = element
        entering = True
        for _ in range(_MOST_EMPTY_ELEMENTS):
            if current is None:
                break
            if (found := self._positions.get((current, not entering))) is not None:
                return found
            if entering:
                current, entering = (current[0], True) if len(current) else (current, False)
            elif (following := current.getnext()) is not None:
                current, entering = following, True
            else:
                current = current.getparent()
        return len(self.texts)

    @cached_property
    def name(self) -> str | None:
        return None if self.heading is None else clean(text_of(self.heading)) or None

    @cached_property
    def near(self) -> range:
        return range(max(self.at - REACH, 0), min(self.at + REACH, len(self.texts)))

    def own_ancestors(self, element: Element) -> list[Element]:
        """The element and those around it, up to the first that holds the heading too."""
        found = []
        current: Element | None = element
        while current is not None and current not in self._around:
            found.append(current)
            current = current.getparent()
        return found

    def rejected(self, element: Element) -> str | None:
        """Why an element is not about the page's own product."""
        for level, each in enumerate(self.own_ancestors(element)):
            is_top = each.tag == "header" and self.position(each) < self.at
            if is_top or each.tag in ("nav", "footer", "head", "select", "noscript"):
                return "outside the product"
            if holds_others(each) or (level < 7 and self._is_in_tile(element, each)):
                return ANOTHER_PRODUCTS
        return None

    def _is_in_tile(self, element: Element, block: Element) -> bool:
        if block not in self._tile_links:
            self._tile_links[block] = tile_link(block, self.document)
        link = self._tile_links[block]
        if link is None:
            return False
        # A buy box has links too, to delivery or credit, but after its price and its button.
        lone = sum(each.get("href") == link.get("href") for each in block.iter("a")) == 1
        return not (lone and self.position(link) > self.position(element))

    def is_hidden(self, element: Element) -> bool:
        for each in self.own_ancestors(element):
            if (hidden := self._hidden.get(each)) is None:
                hidden = self._hidden[each] = (
                    each.get("hidden") is not None
                    or bool(_HIDDEN_STYLE.search(each.get("style", "")))
                    or not _HIDDEN_CLASSES.isdisjoint(each.get("class", "").split())
                )
            if hidden:
                return True
        return False

    @cached_property
    def buy_buttons(self) -> dict[int, Element]:
        """The product's own, not those of tiles, by their positions."""
        texts, near = self.texts, self.near
        found = [
            (n, self.owner(n))
            for n in near
            if texts[n][:30].lower().rstrip("!+ ") in vocabulary.BUY
        ]
        for element in self.document.root.iter("button", "input"):
            if element.get("type") in ("hidden", "radio", "checkbox", "text"):
                continue
            label = (
                element.get("value")
                or element.get("title")
                or element.get("aria-label")
                or element.get("alt", "")
            )
            named = _BUY_NAME.search(f"{names_of(element)} {element.get('name', '')}")
            if named or label.strip().lower() in vocabulary.BUY:
                position = self.position(element)
                if abs(position - self.at) < REACH:
                    found.append((position, element))
        found.sort(key=lambda each: abs(each[0] - self.at))
        own = (
            each
            for each in found[:20]
            if not self.rejected(each[1]) and not self._is_a_link(each[1])
        )
        return dict(islice(own, 4))

    def _is_a_link(self, button: Element) -> bool:
        """A banner's "Buy now" leads to a page, and puts nothing in the cart."""
        anchors = (each for each in self.own_ancestors(button)[:2] if each.tag == "a")
        return any(
            leads_away(a, self.document)
            and not _BUY_NAME.search(names_of(a))
            and "?" not in a.get("href", "")
            for a in anchors
        )
