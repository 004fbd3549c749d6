"""Finding a page's ways to buy: its cart, and the buttons that fill it."""

import re
from collections.abc import Sequence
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
_REFERRAL = re.compile(
    r"\w+://[^/]+/(?:go|goto|out|away|redirect|click|recommends|aff)(?:\.php)?[/?]."
)
_QUANTITY = re.compile(r"(?i)(?:\w+_)?(?:qty|quantity|kogus|kolvo|menge|anzahl)")
_UNTYPED = ("hidden", "submit", "button", "image", "radio", "checkbox")
_AROUND = ("nav", "header", "footer", "main", "article")
_MOST_CONTROLS, _MOST_FORMS = 5000, 100


class Control(NamedTuple):
    """A link or a button."""

    element: Element
    caption: str
    key: str | None
    # It leads to another site, at once or as a referral.
    leaves: bool

    @property
    def is_referral(self) -> bool:
        return self.key is not None and is_referral(self.key, self.element)

    @property
    def is_in_a_menu(self) -> bool:
        """A header or a footer inside `main` or an article is the product's own."""
        tags = {each.tag for each in self.element.iterancestors(*_AROUND)}
        return "nav" in tags or (bool(tags) and tags <= {"header", "footer"})


class Ways(NamedTuple):
    """A page's own ways to buy."""

    has_cart: bool
    # These count the buttons that put something in the cart, and those that say "buy" or "order".
    adding: int
    buying: int
    ordering: int


def controls_of(document: Document) -> list[Control]:
    site, found = site_of(canonical_key(document.url)), []
    elements = document.root.iter("a", "button", "input", "div", "span")
    for element in islice(filter(_is_control, elements), _MOST_CONTROLS):
        href = element.get("href", "#")
        key = None if href.startswith("#") else document.key_of(href)
        leaves = key is not None and (site_of(key) != site or is_referral(key, element))
        caption = (caption_of(element) or element.get("alt", "").lower()).strip("!+ ")
        found.append(Control(element, caption, key, leaves))
    return found


def is_referral(key: str, anchor: Element) -> bool:
    """Return whether a link is paid for, or passes through its site only to be counted."""
    return "sponsored" in anchor.get("rel", "") or _REFERRAL.match(key) is not None


def ways_to_buy(document: Document, controls: Sequence[Control]) -> Ways:
    has_cart, adding, buying, ordering = False, 0, 0, 0
    for control in controls:
        element, caption, key, leaves = control
        if leaves:
            continue
        # In Estonian, "into the cart" is also what a link to the cart says.
        is_to_cart = key is not None and _is_cart_address(key)
        if _is_named_adding(element) or (caption in vocabulary.ADD_TO_CART and not is_to_cart):
            adding += 1
        elif caption in vocabulary.BUY_NOW:
            # An estate agent's menu has "Buy" beside "Rent".
            buying += not (key and control.is_in_a_menu)
        else:
            ordering += caption in vocabulary.ORDER
            has_cart = has_cart or is_to_cart or _looks_like_a_cart(element, caption, key)
    forms = sum(map(_asks_only_how_many, islice(document.root.iter("form"), _MOST_FORMS)))
    return Ways(has_cart, max(adding, forms), buying, ordering)


def _asks_only_how_many(form: Element) -> bool:
    """Such a form fills a cart, whatever its button says. An inquiry also asks who is asking."""
    fields = [
        e for e in form.iter("input", "textarea") if e.get("type", "").lower() not in _UNTYPED
    ]
    is_posted = form.get("method", "").lower() == "post"
    return is_posted and bool(fields) and all(_QUANTITY.match(e.get("name", "")) for e in fields)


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
    # A card that has a heading may have a cart for its picture.
    if any(True for _ in control.iter("h2", "h3")):
        return False
    near = (*islice(control.iter(), 4), *islice(control.iterancestors(), 2))
    names = (class_names_of(each) for each in near if each.tag not in ("body", "html"))
    return any(map(_CART_NAME.search, names))
