"""Finds the product's name, picture, category path and stock, where no label names them."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.etree import _Element as Element

from shopsift.extract.candidates import Candidate
from shopsift.extract.heuristics import vocabulary
from shopsift.extract.heuristics.labelled_values import stock_in
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.values.text import clean, text_of

_NOT_A_PHOTO = re.compile(r"logo|icon|sprite|banner|flag|badge|loading|spacer|\.svg|^data:", re.I)
_GALLERY = re.compile(r"gallery|main-?im|product-?(?:im|photo|media)|zoom|thumbnails")
_CRUMBS = re.compile(r"crumb|\bpathway|\bnav-?path")
_OTHER_CRUMB_WORDS = (b"pathway", b"navpath", b"nav-path", b"nav_path")
FRONT_PAGE = re.compile(r"//[^/]+/(?:\w\w/?)?(?:index\.\w+)?(?:\?route=common%2Fhome)?$")
_STOCK_REACH, _CRUMB_REACH = 40, 150


def stated_stock(layout: Layout) -> Candidate | None:
    """Return the availability that a short phrase near the heading or the buy button states."""
    places = [layout.heading_position, *islice(layout.buy_buttons, 1)]
    spans = (range(max(at - 8, 0), min(at + _STOCK_REACH, len(layout.texts))) for at in places)
    for position in dict.fromkeys(position for span in spans for position in span):
        text = layout.texts[position]
        if 4 <= len(text) < 40 and position != layout.heading_position and (word := stock_in(text)):
            element = layout.owner(position)
            # A size that is sold out is not the product's state, nor is a filter's "in stock".
            is_choice = element.tag in ("option", "label", "a")
            # Themes have a "sold out" badge on every page, and hide it by a style sheet.
            is_choice |= "badge" in class_names_of(element) and _enabled_button(layout) is not None
            if not (is_choice or layout.rejection(element) or layout.is_hidden(element)):
                return Candidate("availability", word, "page", element)
    return None


def category_path(steps: list[tuple[str, str]], layout: Layout) -> str:
    """Return breadcrumbs, given as (name, href), as a path such as "Kitchen > Dishes".

    The front page and the page itself are left out.
    """
    document, kept = layout.document, list[str]()
    for name, href in steps:
        key = (href and document.key_of(href)) or ""
        is_end = key in document.own_keys or name.casefold() == (layout.name or "").casefold()
        is_front = not kept and (name.lower() in vocabulary.HOME or FRONT_PAGE.search(key))
        if name and not is_end and not is_front:
            kept.append(name)
    return " > ".join(kept[:10])


def _name(layout: Layout) -> Iterator[Candidate]:
    if layout.name:
        yield Candidate("name", layout.name, "page", layout.heading)


def _stock(layout: Layout) -> Iterator[Candidate]:
    if candidate := stated_stock(layout):
        yield candidate
    if (button := _enabled_button(layout)) is not None:
        yield Candidate("availability", "InStock", "page", button)


def _enabled_button(layout: Layout) -> Element | None:
    """Return the buy button nearest to the heading, unless it is disabled."""
    for button in islice(layout.buy_buttons.values(), 1):
        if all(each.get("disabled") is None for each in layout.own_ancestors(button)[:2]):
            return button
    return None


def _image(layout: Layout) -> Iterator[Candidate]:
    document = layout.document
    og_image = document.meta.get("og:image", "")
    if not _NOT_A_PHOTO.search(og_image) and (url := document.picture(og_image)):
        yield Candidate("image_url", url, "opengraph")
    name = (layout.name or "?").casefold()
    placed = [(layout.position(image), image) for image in islice(document.root.iter("img"), 150)]
    for _, image in sorted(placed, key=lambda each: abs(each[0] - layout.heading_position))[:15]:
        source = image.get("data-src") or image.get("src") or ""
        names = " ".join(map(class_names_of, layout.own_ancestors(image)[:4]))
        likely = image.get("alt", "").strip().casefold() == name or _GALLERY.search(names)
        if likely and not _NOT_A_PHOTO.search(source) and not layout.rejection(image):
            # A placeholder means that the product has no picture, so later ones are not tried.
            if url := document.picture(source):
                yield Candidate("image_url", url, "page", image)
            return


def _category(layout: Layout) -> Iterator[Candidate]:
    mentions = layout.document.mentions
    if not (mentions(b"crumb") or (mentions(b"path") and any(map(mentions, _OTHER_CRUMB_WORDS)))):
        return
    start, end = (
        max(layout.heading_position - _CRUMB_REACH, 0),
        min(layout.heading_position + 10, len(layout.texts)),
    )
    for position in reversed(range(start, end)):
        if (breadcrumbs := _breadcrumbs_around(layout.owner(position), layout)) is not None:
            steps = [(clean(text_of(a)), a.get("href", "")) for a in breadcrumbs.iter("a")]
            if path := category_path(steps, layout):
                yield Candidate("category", path, "page", breadcrumbs)
            return


def _breadcrumbs_around(element: Element, layout: Layout) -> Element | None:
    if element.tag not in ("a", "span", "li"):
        return None
    around = [e for e in layout.own_ancestors(element)[:4] if _CRUMBS.search(class_names_of(e))]
    return around[-1] if around else None


# Each of these fields has a function that yields its candidates.
FINDERS = {"name": _name, "availability": _stock, "image_url": _image, "category": _category}
