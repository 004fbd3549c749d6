"""How a page shows its links: with which words, and beside which prices."""

import re
from itertools import islice

from lxml.etree import _Element as Element

from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.extract.html.document import Document
from shopsift.extract.values.text import one_line

_MAX_LABEL = 200
_TILE_DEPTH, _MOST_LINKS_IN_A_TILE, _MOST_PRICES = 4, 8, 6
_PRICE = re.compile(r"(?<![\d.,])\d{1,3}(?:[ \xa0,.]?\d{3}){0,2}[.,]\d\d(?![\d.,])")
_NO_DIGIT = re.compile(r"\D")


class AnchorTexts:
    def __init__(self, document: Document, source: str) -> None:
        self._document, self._source = document, source

    def link(self, key: str) -> LinkSummary:
        _, anchors = self._document.anchors.get(key, ("", []))
        label = next(filter(None, map(_label, anchors)), "")
        return LinkSummary(key, self._source, label, _prices_beside(anchors[0]) if anchors else "")


def _label(anchor: Element) -> str:
    """The longest piece of text: in a tile, that is the name."""
    pieces = [*map(str, anchor.itertext()), *(each.get("alt", "") for each in anchor.iter("img"))]
    return max(map(one_line, pieces), key=len, default="")[:_MAX_LABEL]


def _prices_beside(anchor: Element) -> str:
    """Those in the smallest block around a link that has any, if it is no larger than a tile."""
    for block in (anchor, *islice(anchor.iterancestors(), _TILE_DEPTH)):
        if any(True for _ in islice(block.iter("a"), _MOST_LINKS_IN_A_TILE, None)):
            break
        text = "|".join(map(str, islice(block.itertext(), 100)))
        if prices := _PRICE.findall(text[:2000]):
            return " ".join(str(int(_NO_DIGIT.sub("", each))) for each in prices[:_MOST_PRICES])
    return ""
