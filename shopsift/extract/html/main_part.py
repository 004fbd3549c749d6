"""Finds a page's main part, without what it marks as menus, footers and breadcrumbs."""

from collections.abc import Iterator
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.extract.values.text import one_line

BOILERPLATE_TAGS = ("head", "header", "nav", "aside", "footer")
_BREADCRUMBS = etree.XPath("descendant::*/@class[contains(., 'readcrumb')]/..")
_MOST_ELEMENTS_IN_BREADCRUMBS = 60
_ALL_TEXT = etree.XPath("descendant::text()", smart_strings=False)


class MainPart:
    """The `main` element or else the whole page, less any boilerplate that holds no `h1`.

    `pieces` are the texts and whole elements that remain, in reading order. `boilerplate` are the
    page's elements that have one of `BOILERPLATE_TAGS`.
    """

    def __init__(
        self,
        root: Element,
        main: Element | None,
        boilerplate: list[Element],
        *,
        has_breadcrumbs: bool,
    ) -> None:
        top = root if main is None else main
        left_out = list(boilerplate) if main is None else []
        if has_breadcrumbs:
            left_out += filter(_is_small, _BREADCRUMBS(top))
        self.pieces = list(_around(top, {e for e in left_out if next(e.iter("h1"), None) is None}))

    def text(self) -> str:
        texts: list[str] = []
        for piece in self.pieces:
            texts += [piece] if isinstance(piece, str) else _ALL_TEXT(piece)
        return one_line(" ".join(texts))

    def anchors(self) -> Iterator[Element]:
        for piece in self.pieces:
            if not isinstance(piece, str):
                yield from piece.iter("a")


def _is_small(element: Element) -> bool:
    return not any(True for _ in islice(element.iter(), _MOST_ELEMENTS_IN_BREADCRUMBS, None))


def _around(top: Element, left_out: set[Element]) -> Iterator[str | Element]:
    """Yield the texts and whole elements under `top` that are not `left_out`, in reading order."""
    holders = {holder for element in left_out for holder in element.iterancestors()}
    stack: list[str | Element] = [top]
    while stack:
        piece = stack.pop()
        if isinstance(piece, str) or not (piece in holders or piece in left_out):
            yield piece
        elif piece not in left_out:
            yield piece.text or ""
            for child in reversed(piece):
                stack += (child.tail or "", child)
