"""A page's main part as blocks of text."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.dedup.pages.sample import Block
from shopsift.extract.document import Document
from shopsift.extract.prices import MONEY, has_sign
from shopsift.extract.text import INLINE, one_line
from shopsift.extract.tiles import holds_others, names_of

_ROTATING = re.compile(r"carousel|slider|swiper|banner|advert|\bads?\b|promo|featured")
_SECTIONS = ("div", "section", "aside", "ul")
_BARE_PRICE = re.compile(r"\d[\d ]*[.,]\d\d")
_MOSTLY = 0.6


def blocks_of(document: Document) -> list[Block]:
    """Without those that are named as related products, carousels or banners."""
    blocks, texts, linked = [], list[str](), 0
    for piece in (*_pieces(document), None):
        if piece:
            texts.append(piece[0])
            linked += piece[1] * len(piece[0].strip())
        elif texts:
            if text := one_line("".join(texts)):
                blocks.append(Block(text, linked >= _MOSTLY * len(text), _has_price(text)))
            texts, linked = [], 0
    return blocks


def _pieces(document: Document) -> Iterator[tuple[str, bool] | None]:
    """Each text, and whether it is in a link; and None where a block ends."""
    for part in document.main_pieces():
        if isinstance(part, str):
            yield part, False
            continue
        walk, anchors = etree.iterwalk(part, events=("start", "end")), 0
        for event, element in walk:
            tag = element.tag
            if tag not in INLINE:
                yield None
            anchors += (tag == "a") * (1 if event == "start" else -1)
            if event == "end":
                if element.tail and element is not part:
                    yield element.tail, anchors > 0
            elif tag in _SECTIONS and _is_aside(element):
                walk.skip_subtree()
            elif tag == "img" and anchors:
                # A tile may be a picture alone.
                yield element.get("alt") or element.get("src", "").rpartition("/")[2], True
            elif element.text:
                yield element.text, anchors > 0


def _is_aside(element: Element) -> bool:
    # WordPress puts a product's categories and tags among its classes.
    names = names_of(element)
    is_named = "type-p" not in names and (holds_others(element) or _ROTATING.search(names))
    return bool(is_named) and next(element.iter("h1"), None) is None


def _has_price(text: str) -> bool:
    if len(text) > 300 or not any(map(str.isdigit, text)):
        return False
    return bool(_BARE_PRICE.fullmatch(text) or (has_sign(text) and MONEY.search(text)))
