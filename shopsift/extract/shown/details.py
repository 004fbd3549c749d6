"""The product's picture, category path and stock, where no label names them."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.etree import _Element as Element

from shopsift.extract.claims import Claim
from shopsift.extract.shown import words
from shopsift.extract.shown.labels import stock_in
from shopsift.extract.shown.layout import Layout
from shopsift.extract.text import clean, text_of

_NO_PRODUCT = re.compile(r"logo|icon|sprite|banner|flag|badge|loading|spacer|\.svg|^data:", re.I)
_GALLERY = re.compile(r"gallery|main-?im|product-?(?:im|photo|media)|zoom|thumbnails")
_CRUMBS = re.compile(r"crumb|\bpathway|\bnav-?path")
_STOCK_REACH = 40


def stock_claims(layout: Layout) -> Iterator[Claim]:
    """A short phrase after the heading or beside the buy button; failing that, a live button."""
    places = [layout.at, *islice(layout.buy_buttons, 1)]
    spans = (range(max(at - 8, 0), min(at + _STOCK_REACH, len(layout.texts))) for at in places)
    for position in dict.fromkeys(position for span in spans for position in span):
        text, element = layout.texts[position], layout.owner(position)
        if 4 <= len(text) < 40 and element is not layout.heading and (word := stock_in(text)):
            # A size that is sold out is not the product's state.
            is_choice = element.tag in ("option", "label")
            if not (is_choice or layout.objection(element) or layout.is_hidden(element)):
                yield Claim("availability", word, "page", element)
                return
    for button in islice(layout.buy_buttons.values(), 1):
        if all(each.get("disabled") is None for each in layout.own_ancestors(button)[:2]):
            yield Claim("availability", "InStock", "page", button)


def image_claims(layout: Layout) -> Iterator[Claim]:
    document = layout.document
    announced = document.meta.get("og:image", "")
    if announced and not _NO_PRODUCT.search(announced) and (url := document.resolve(announced)):
        yield Claim("image_url", url, "opengraph")
    name = (layout.name or "").casefold()
    placed = [(layout.position(image), image) for image in islice(document.root.iter("img"), 150)]
    for _, image in sorted(placed, key=lambda each: abs(each[0] - layout.at))[:15]:
        source = image.get("data-src") or image.get("src") or ""
        names = " ".join(map(layout.names, layout.own_ancestors(image)[:4]))
        described = name and image.get("alt", "").strip().casefold() == name
        if source and (described or _GALLERY.search(names)) and not _NO_PRODUCT.search(source):
            if not layout.objection(image) and (url := document.resolve(source)):
                yield Claim("image_url", url, "page", image)
                return


def category_claims(layout: Layout) -> Iterator[Claim]:
    for position in reversed(
        range(max(layout.at - 150, 0), min(layout.at + 10, len(layout.texts)))
    ):
        if (trail := _trail_around(layout.owner(position), layout)) is not None:
            steps = [(clean(text_of(a)), a.get("href", "")) for a in trail.iter("a")]
            if path := category_path(steps, layout):
                yield Claim("category", path, "page", trail)
            return


def category_path(steps: list[tuple[str, str]], layout: Layout) -> str:
    """A breadcrumb trail's names and addresses as one path, without the front page and this one."""
    document, kept = layout.document, []
    for name, href in steps:
        key = document.key_of(href) if href else None
        is_end = key in document.own_keys or name.casefold() == (layout.name or "").casefold()
        is_front = (
            name.lower() in words.HOME or (key or "").endswith("/") and (key or "").count("/") == 3
        )
        if name and not is_end and not (is_front and not kept):
            kept.append(name)
    return " > ".join(kept[:10])


def _trail_around(element: Element, layout: Layout) -> Element | None:
    if element.tag not in ("a", "span", "li"):
        return None
    around = [
        each for each in layout.own_ancestors(element)[:4] if _CRUMBS.search(layout.names(each))
    ]
    return around[-1] if around else None
