"""Describes how a page shows each link: by its anchor text, and by the prices beside it."""

import re
from itertools import islice

from lxml.etree import _Element as Element

from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.extract.html.document import Document
from shopsift.extract.values.text import one_line

_MAX_LABEL = 200
_TILE_DEPTH, _MOST_LINKS_IN_A_TILE, _MOST_PRICES = 4, 8, 6
# These numbers only tell one tile from another, so unlike `prices.has_price` this needs no
# currency.
_TWO_DECIMALS = re.compile(r"(?<![\d.,])\d{1,3}(?:[ \xa0,.]?\d{3}){0,2}[.,]\d\d(?![\d.,])")
_NO_DIGIT = re.compile(r"\D")


class AnchorTexts:
    """Summarises the links of one page, whose key is `source`."""

    def __init__(self, document: Document, source: str) -> None:
        self._document, self._source = document, source

    def link(self, key: str) -> LinkSummary:
        """Return the summary of the page's link to `key`, which is blank if it has no anchor."""
        _, anchors = self._document.anchors.get(key, ("", []))
        label = next(filter(None, map(_label, anchors)), "")
        return LinkSummary(key, self._source, label, _prices_beside(anchors[0]) if anchors else "")


def _label(anchor: Element) -> str:
    """Return the longest text or `alt` in a link, which in a tile is the product's name."""
    pieces = [*map(str, anchor.itertext()), *(each.get("alt", "") for each in anchor.iter("img"))]
    return max(map(one_line, pieces), key=len, default="")[:_MAX_LABEL]


def _prices_beside(anchor: Element) -> str:
    """Return the prices around a link, in cents and separated by spaces.

    They are those of the smallest block that has any, provided that it is no larger than a tile.
    """
    for block in (anchor, *islice(anchor.iterancestors(), _TILE_DEPTH)):
        if any(True for _ in islice(block.iter("a"), _MOST_LINKS_IN_A_TILE, None)):
            break
        text = "|".join(map(str, islice(block.itertext(), 100)))
        if prices := _TWO_DECIMALS.findall(text[:2000]):
            return " ".join(str(int(_NO_DIGIT.sub("", each))) for each in prices[:_MOST_PRICES])
    return ""
