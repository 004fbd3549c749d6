"""Finding a page's ways to buy: its cart, and the buttons that fill it."""

import re
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from lxml.etree import _Element as Element

from shopsift.crawler.discovery import vocabulary
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.patterns import site_of, url_parts
from shopsift.extract.html.document import Document
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.listings.page_turn import caption_of

# Programmers name things in English, whatever the language of the page.
_ADD_NAME = re.compile(
    r"add[-_ ]?(?:to|2)?[-_]?(?:cart|basket|bag)|(?:cart|basket)[-_./]add(?!ress)"
)
_CART_NAME = re.compile(r"(?:(?<![a-z])|mini|block|shopping|header|top)(?:cart|basket)(?![a-z])")
_CART_QUERY = re.compile(
    r"(?i)(?:route|controller|view|main_page|dispatch)=[\w%]*(?:cart|checkout)"
)
_ABOVE_A_CART = re.compile(r"\w\w(?:[-_]\w\w)?|est|rus|eng|checkout|index\.php|personal")
_ADDING_ATTRIBUTES = ("name", "href", "onclick", "data-action", "data-button-action", "data-testid")
# A cart's label may go on with its count and its sum, as in "Ostukorv (2) 15,00 €".
_WORDS = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")
_LONGEST_CART_LABEL = 40
_MOST_CONTROLS = 5000


class Controls(NamedTuple):
    has_cart: bool
    # These count the buttons that put something in the cart, and those that only say "buy".
    adding: int
    buying: int


def controls_of(document: Document) -> Controls:
    """Return the page's ways to buy. A link to another site is that site's."""
    site, has_cart, adding, buying = site_of(canonical_key(document.url)), False, 0, 0
    elements = document.root.iter("a", "button", "input", "div", "span")
    for control in islice(filter(_is_control, elements), _MOST_CONTROLS):
        href = control.get("href", "#")
        key = None if href.startswith("#") else document.key_of(href)
        if key and site_of(key) != site:
            continue
        caption = (caption_of(control) or control.get("alt", "").lower()).strip("!+ ")
        # In Estonian, "into the cart" is also what a link to the cart says.
        is_to_cart = key is not None and _is_cart_address(key)
        if _is_named_adding(control) or (caption in vocabulary.ADD_TO_CART and not is_to_cart):
            adding += 1
        elif caption in vocabulary.BUY_NOW:
            buying += 1
        elif not has_cart:
            has_cart = is_to_cart or _looks_like_a_cart(control, caption, key)
    return Controls(has_cart, adding, buying)


def _is_control(element: Element) -> bool:
    if element.tag == "input":
        return element.get("type", "").lower() in ("submit", "button", "image")
    is_scripted = element.get("role") == "button" or "onclick" in element.attrib
    return is_scripted or element.tag in ("a", "button")


def _is_named_adding(control: Element) -> bool:
    names = [class_names_of(control), *(control.get(each, "") for each in _ADDING_ATTRIBUTES)]
    if control.tag != "a":
        names += [each.get("action", "") for each in islice(control.iterancestors("form"), 1)]
    return _ADD_NAME.search(" ".join(names).lower()) is not None


def _is_cart_address(key: str) -> bool:
    _, path, parameters = url_parts(key)
    *before, last = unquote(path).lower().strip("/").split("/")
    # A newspaper's `/tag/ostukorv` is none.
    is_near_root = all(_ABOVE_A_CART.fullmatch(e) or vocabulary.SHOP.fullmatch(e) for e in before)
    is_named = is_near_root and vocabulary.CART.fullmatch(last.partition(".")[0])
    return bool(is_named) or any(map(_CART_QUERY.match, parameters))


def _looks_like_a_cart(control: Element, caption: str, key: str | None) -> bool:
    if len(caption) > _LONGEST_CART_LABEL:
        return False
    words = _WORDS.search(vocabulary.CONTENTS.sub("", caption))
    if words and vocabulary.CART.fullmatch(words[0]):
        if key is None or words[0] != caption:
            return True
        # A link with the word alone may lead to a paper's stories, or to woven baskets.
        is_deep = "/" in url_parts(key).path.strip("/")
        if not (is_deep or vocabulary.ALSO_NO_CART.fullmatch(caption)):
            return True
    near = (*islice(control.iter(), 4), *islice(control.iterancestors(), 2))
    names = (class_names_of(each) for each in near if each.tag not in ("body", "html"))
    return any(map(_CART_NAME.search, names))
