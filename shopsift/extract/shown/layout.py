"""Where things are on a page: its heading, its buy button, and the tiles of other products."""

import re
from functools import cached_property
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.dedup.urls.unwanted import is_action, is_file
from shopsift.extract.document import Document
from shopsift.extract.shown import words
from shopsift.extract.text import clean, text_of

# How many pieces of text before and after the heading can belong to the product's own block.
REACH = 400
_WORD = re.compile(r"\w+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|_+|-{2,}")
_TITLE_NAME = re.compile(r"(?:product|item|goods|toote)\S*(?:title|name|heading|nimi)|page-title")
_TILE_TITLE = re.compile(r"title|name|nimi")
_BUY_NAME = re.compile(r"add-?(?:to|2)-?(?:cart|basket|bag)|button-cart|buy-?(?:now|button|btn)")
_HIDDEN_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden")
_HIDDEN_CLASSES = {"hidden", "hide", "is-hidden"}
_OTHERS = re.compile(
    r"related|similar|recommend|up-?sell|cross-?sell|also-(?:bought|viewed|like)|recently|sponsor"
)
_NOT_A_PRODUCT = re.compile(r"brand|seller|vendor|manuf|logo")
_PIECES = etree.XPath("descendant::text()[normalize-space()]")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5")
_MOST_IN_A_TILE = 150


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
        self._tiles: dict[Element, bool] = {}
        self._names: dict[Element, str] = {}
        self._hidden: dict[Element, bool] = {}
        self.heading = self._find_heading(name)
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
        for _ in range(_MOST_IN_A_TILE):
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

    def _find_heading(self, name: str | None) -> Element | None:
        """The heading that says most of what the title says."""
        document = self.document
        titles = (name, document.meta.get("og:title"), document.title)
        wanted = [set(_WORD.findall(title.lower())) for title in titles if title]
        shop = document.meta.get("og:site_name", "").lower()

        def fit(text: str) -> float:
            own = set(_WORD.findall(text.lower())) if len(text) < 500 else set()
            if not own or text.lower() == shop:
                return -1
            # Titles add the shop's name and slogans, so it matters more that the heading is in one.
            shared = [(len(own & title), len(title)) for title in wanted if title]
            return max((n / len(own) * 0.6 + n / size * 0.4 for n, size in shared), default=0)

        def best(elements: list[Element], least: float) -> Element | None:
            ranked = sorted(((fit(text_of(e)), e) for e in elements), key=lambda pair: -pair[0])
            fitting = (each for score, each in ranked if score >= least)
            return next((each for each in islice(fitting, 10) if not self._leads_away(each)), None)

        first_level = list(islice(document.root.iter("h1"), 30))
        if (found := best(first_level, 0.55)) is not None:
            return found
        if (found := best(list(islice(document.root.iter("h2", "h3"), 60)), 0.65)) is not None:
            return found
        if (found := best(first_level, 0)) is not None:
            return found
        title = " ".join(filter(None, titles)).lower()
        owners = (
            self.owner(position)
            for position, text in enumerate(self.texts)
            if len(text) > 3 and text.lower() in title
        )
        repeats = [owner for owner in owners if owner.tag not in ("title", "a", "li")]
        return best(sorted(repeats[:50], key=lambda e: not _TITLE_NAME.search(self.names(e))), 0.7)

    def _leads_away(self, element: Element) -> bool:
        anchors = [*element.iterancestors("a")]
        # A brand may be a link inside the heading. A tile's or a logo's link is all of it.
        anchors += [a for a in element.iter("a") if text_of(a) == text_of(element)]
        return any(map(self._target, anchors))

    def _target(self, anchor: Element) -> str | None:
        """The key of the other page that a link goes to."""
        href = anchor.get("href", "")
        key = self.document.key_of(href) if href and not href.startswith("#") else None
        if not key or key in self.document.own_keys or is_file(key) or is_action(key):
            return None
        return key

    def names(self, element: Element) -> str:
        """An element's classes and id, in lower case with hyphens between words."""
        if (known := self._names.get(element)) is None:
            written = f"{element.get('class', '')} {element.get('id', '')}"
            known = self._names[element] = _CAMEL.sub("-", written).lower()
        return known

    def own_ancestors(self, element: Element) -> list[Element]:
        """The element and those around it, up to the first that holds the heading too."""
        found = []
        current: Element | None = element
        while current is not None and current not in self._around:
            found.append(current)
            current = current.getparent()
        return found

    def objection(self, element: Element) -> str | None:
        """Why an element is not about the page's own product."""
        for level, each in enumerate(self.own_ancestors(element)):
            if each.tag in ("nav", "footer", "header", "head", "select", "noscript"):
                return "outside the product"
            if (level < 7 and self._is_tile(each)) or _OTHERS.search(self.names(each)):
                return "another product's"
        return None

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

    def _is_tile(self, element: Element) -> bool:
        if (known := self._tiles.get(element)) is None:
            known = self._tiles[element] = self._links_to_a_product(element)
        return known

    def _links_to_a_product(self, element: Element) -> bool:
        """A tile links to another page from a title, or from both a picture and some text."""
        anchors = list(islice(element.iter("a"), 13))
        if not anchors or len(anchors) > 12:
            return False
        if next(islice(element.iter(), _MOST_IN_A_TILE, None), None) is not None:
            return False
        pictured, worded = set(), set()
        has_picture = next(element.iter("img"), None) is not None
        for anchor in anchors:
            href = anchor.get("href", "")
            if next(anchor.iter("img"), None) is not None:
                pictured.add(href)
            if any(text.strip() for text in anchor.itertext()):
                worded.add(href)
                parent = anchor.getparent()
                titled = any(
                    each.tag in _HEADINGS or _TILE_TITLE.search(self.names(each))
                    for each in (anchor, *anchor[:3], anchor if parent is None else parent)
                )
                # A seller's or a maker's name is a titled link too, but has no picture by it.
                titled = titled and (
                    has_picture or next(anchor.iterancestors(*_HEADINGS), None) is not None
                )
                if (titled or href in pictured) and self._is_product_link(anchor):
                    return True
            elif href in worded and href in pictured and self._is_product_link(anchor):
                return True
        return False

    def _is_product_link(self, anchor: Element) -> bool:
        return bool(self._target(anchor)) and not _NOT_A_PRODUCT.search(self.names(anchor))

    @cached_property
    def buy_buttons(self) -> dict[int, Element]:
        """The product's own, not those of tiles, by their positions."""
        texts, near = self.texts, self.near
        found = [(n, self.owner(n)) for n in near if texts[n][:30].lower() in words.BUY]
        for element in self.document.root.iter("button", "input"):
            if element.get("type") in ("hidden", "radio", "checkbox", "text"):
                continue
            label = element.get("value") or element.get("title") or element.get("aria-label") or ""
            named = _BUY_NAME.search(f"{self.names(element)} {element.get('name', '')}")
            if named or label.strip().lower() in words.BUY:
                position = self.position(element)
                if abs(position - self.at) < REACH:
                    found.append((position, element))
        found.sort(key=lambda each: abs(each[0] - self.at))
        own = (each for each in found[:20] if not self.objection(each[1]))
        return dict(islice(own, 4))
