"""Tells where elements stand in reading order, and whether they are about the page's product."""

import re
from functools import cached_property
from itertools import islice

from lxml.etree import _Element as Element

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.heading import find_heading
from shopsift.extract.html.document import Document
from shopsift.extract.html.tiles import class_names_of, is_related_block, leads_away, tile_link
from shopsift.extract.values.text import clean, text_of

# The product's own block lies within this many pieces of text before and after the heading.
REACH = 400
OF_ANOTHER_PRODUCT = "another product's"
_BUY_NAME = re.compile(
    r"add-?(?:to|2)-?(?:cart|basket|bag)|button-cart|buy-?(?:now|button|btn)"
    r"|(?:btn|button)-(?:buy|add-?(?:cart|basket))|add-?(?:cart|basket)|\bto-?(?:cart|basket)"
)
_CART_ACTION = re.compile(r"(?i)(?:cart|basket)\W{0,3}add|add\W?(?:to\W?)?(?:cart|basket)")
_HIDDEN_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden")
_HIDDEN_CLASSES = {"hidden", "hide", "is-hidden", "modal"}
_HIDDEN_CLASSES |= {"screen-reader-text", "sr-only", "visually-hidden"}
_MOST_EMPTY_ELEMENTS = 150
_UNDER_HEADING = 12


def _submits_to_cart(button: Element) -> bool:
    """Return whether a button sends a form that adds to the cart, whatever its label says."""
    if button.get("type", "submit" if button.tag == "button" else "") != "submit":
        return False
    form = next(button.iterancestors("form"), None)
    return form is not None and bool(_CART_ACTION.search(form.get("action", "")))


class Layout:
    """A page's text as pieces in reading order, and the place of its heading among them.

    A piece is a text node that is not blank. Its position is its index in `texts`, and distances
    are counted in pieces. `name` is the product's name in markup, which helps to find the heading.
    """

    def __init__(self, document: Document, name: str | None = None) -> None:
        self.document = document
        pieces = document.text_nodes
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
        self.heading_position = 0 if self.heading is None else self.position(self.heading)
        self._heading_ancestors = set() if self.heading is None else {*self.heading.iterancestors()}

    def owner(self, position: int) -> Element:
        """Return the element that directly contains the piece at a position."""
        element, is_tail = self._places[position]
        owner: Element = element.getparent() if is_tail else element
        return owner

    def position(self, element: Element) -> int:
        """Return the position of the first piece in an element or, if it has none, after it."""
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
        """Return the text of the heading."""
        return None if self.heading is None else clean(text_of(self.heading)) or None

    @cached_property
    def near(self) -> range:
        """Return the positions within `REACH` of the heading."""
        return range(
            max(self.heading_position - REACH, 0),
            min(self.heading_position + REACH, len(self.texts)),
        )

    def own_ancestors(self, element: Element) -> list[Element]:
        """Return the element and its ancestors, stopping before one that holds the heading."""
        found = []
        current: Element | None = element
        while current is not None and current not in self._heading_ancestors:
            found.append(current)
            current = current.getparent()
        return found

    def rejection(self, element: Element) -> str | None:
        """Return why an element is not about the page's own product, or None if it is."""
        for level, each in enumerate(self.own_ancestors(element)):
            is_top = each.tag == "header" and self.position(each) < self.heading_position
            if is_top or each.tag in ("nav", "footer", "head", "select", "noscript"):
                return "outside the product"
            if is_related_block(each) or (level < 7 and self._is_in_tile(element, each)):
                return OF_ANOTHER_PRODUCT
        return None

    def _is_in_tile(self, element: Element, block: Element) -> bool:
        if block not in self._tile_links:
            self._tile_links[block] = tile_link(block, self.document)
        link = self._tile_links[block]
        if link is None:
            return False
        # The product's own block has links too, such as to delivery terms, but they come after
        # its price and its button.
        same = [each for each in block.iter("a") if each.get("href") == link.get("href")]
        position = self.position(element)
        is_under_heading = 0 < position - self.heading_position < _UNDER_HEADING
        if self.position(same[0]) > position and (len(same) == 1 or is_under_heading):
            return False
        # A tile's link names its product or holds its price. An icon with a number does neither.
        is_title = next(link.iterancestors("h2", "h3", "h4", "h5"), None) is not None
        is_named = is_title or any(map(str.isalpha, text_of(link)))
        return is_named or link in (element, *element.iterancestors())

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
        """Return the product's own buy buttons by position, the nearest to the heading first."""
        texts, near = self.texts, self.near
        found = [
            (n, self.owner(n))
            for n in near
            if texts[n][:30].lower().rstrip("!+ ") in vocabulary.BUY
        ]
        for element in self.document.buttons_and_inputs:
            if element.get("type") in ("hidden", "radio", "checkbox", "text"):
                continue
            label = (
                element.get("value")
                or element.get("title")
                or element.get("aria-label")
                or element.get("alt", "")
            )
            named = _BUY_NAME.search(f"{class_names_of(element)} {element.get('name', '')}")
            if named or _submits_to_cart(element) or label.strip().lower() in vocabulary.BUY:
                position = self.position(element)
                if abs(position - self.heading_position) < REACH:
                    found.append((position, element))
        found.sort(key=lambda each: abs(each[0] - self.heading_position))
        own = (
            each
            for each in found[:20]
            if not self.rejection(each[1]) and not self._is_a_link(each[1])
        )
        return dict(islice(own, 4))

    def _is_a_link(self, button: Element) -> bool:
        """Return whether a button only leads to another page, as a banner's "Buy now" does."""
        anchors = (each for each in self.own_ancestors(button)[:2] if each.tag == "a")
        return any(
            leads_away(a, self.document)
            and not _BUY_NAME.search(class_names_of(a))
            and "?" not in a.get("href", "")
            for a in anchors
        )
