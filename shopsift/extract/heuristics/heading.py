"""Finds the element that names what a page is about."""

import re
from collections.abc import Iterable
from itertools import islice

from lxml.etree import _Element as Element

from shopsift.extract.html.document import Document
from shopsift.extract.html.tiles import class_names_of, leads_away
from shopsift.extract.values.text import text_of

# Chinese and Japanese are written without spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_MOST_HEADINGS = 4
_TITLE_NAME = re.compile(r"(?:product|item|goods|toote)\S*(?:title|name|heading|nimi)|page-title")


def find_heading(
    document: Document, name: str | None, pieces: Iterable[tuple[str, Element]]
) -> Element | None:
    """Return the heading that is most like the page's title or the marked-up `name`.

    `pieces` are the page's text nodes, each with its element. If no heading will do, the result is
    one of those that repeats the title, or None.
    """
    titles = [
        each.lower() for each in (name, document.meta.get("og:title"), document.title) if each
    ]
    wanted = [words for title in titles if (words := set(_WORD.findall(title)))]
    shop = document.meta.get("og:site_name", "").lower()

    def similarity(element: Element) -> float:
        text = text_of(element).lower()
        own = set(_WORD.findall(text)) if len(text) < 500 else set()
        if not own or text == shop:
            return -1
        # Titles add the shop's name and slogans, so it matters more that the heading is in one.
        shared = [(len(own & title), len(title)) for title in wanted]
        return max((n / len(own) * 0.6 + n / size * 0.4 for n, size in shared), default=0)

    def best(elements: Iterable[Element], least: float) -> Element | None:
        ranked = sorted(((similarity(each), each) for each in elements), key=lambda pair: -pair[0])
        similar = islice((each for score, each in ranked if score >= least), 10)
        return next((each for each in similar if not _is_a_link(each, document)), None)

    # Where a theme makes every menu item an `h1`, one that is unlike the title is the last resort.
    any_heading = [(("h1",), 0.0)] if len(document.headings) <= _MOST_HEADINGS else []
    for tags, least in ((("h1",), 0.55), (("h2", "h3"), 0.65), *any_heading):
        if (found := best(islice(document.root.iter(*tags), 60), least)) is not None:
            return found
    title = " ".join(titles)
    repeats = (
        owner
        for text, owner in pieces
        if len(text) > 3 and text.lower() in title and owner.tag not in ("title", "a", "li")
    )
    found = best(
        sorted(islice(repeats, 50), key=lambda e: not _TITLE_NAME.search(class_names_of(e))), 0.7
    )
    return best(islice(document.root.iter("h1"), 60), 0) if found is None else found


def _is_a_link(element: Element, document: Document) -> bool:
    """Return whether the whole heading is a link to another page."""
    anchors = [*element.iterancestors("a")]
    # A brand may be a link inside the heading. A tile's or a logo's link is all of it.
    anchors += [a for a in element.iter("a") if text_of(a) == text_of(element)]
    return any(leads_away(anchor, document) for anchor in anchors)
