"""The signs that a page is unfinished until its scripts have run."""

import re
from collections.abc import Sequence
from enum import StrEnum

from lxml import etree

from shopsift.extract.heuristics import vocabulary
from shopsift.extract.html.document import Document
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.listings.page_turn import (
    MORE_NAME,
    MORE_WORDS,
    NEXT_WORDS,
    PAGING_NAME,
    caption_of,
)
from shopsift.extract.listings.tiles import product_links
from shopsift.extract.values.prices import MONEY
from shopsift.records import UNAVAILABLE, Offer


class ScriptSign(StrEnum):
    """Journals and a shop's habits store the values."""

    SHELL = "shell"
    PRICE = "price"
    LIST = "list"


# A shell has no more text than a notice that it is loading, or a little more beside an empty mount.
_TEXT_OF_A_SHELL, _TEXT_BESIDE_A_MOUNT = 40, 300
_MOUNT_ID = re.compile(r"app|root|__next|__nuxt|___gatsby|svelte|q-app|[\w-]+-(?:app|root)")
_EMPTY_BLOCKS = etree.XPath("//body//*[@id or contains(name(), '-')][not(*) or self::app-root]")
_PRICE_NAME = re.compile(r"price|hind|tsena|cena")
_LOADS_ON_SCROLL = re.compile(r"onscroll|['\"]scroll['\"]|IntersectionObserver")
_LOADS = re.compile(r"fetch\(|XMLHttpRequest|\.ajax\(|axios")
_PRODUCTS_OF_A_FULL_PAGE = 6


def is_shell(document: Document) -> bool:
    """Return whether a page has scripts, and next to no content of its own."""
    if len(document.main_text) > _TEXT_BESIDE_A_MOUNT or not _code_of(document):
        return False
    notices = sum(
        len("".join(map(str, e.itertext())).strip()) for e in document.root.iter("noscript")
    )
    is_bare = len(document.main_text) - notices <= _TEXT_OF_A_SHELL and not document.headings
    if next(document.main_anchors(), None) is not None:
        return False
    return is_bare or any(
        not (each.text or "").strip()
        and (_MOUNT_ID.fullmatch(each.get("id", "")) or "-" in each.tag)
        for each in _EMPTY_BLOCKS(document.root)
    )


def lacks_its_price(document: Document, offers: Sequence[Offer]) -> bool:
    """Return whether a product can be bought, but its page shows no price.

    A script's price counts as missing only if it is a whole number, which may be in cents.
    """
    prices = [offer.price for offer in offers if offer.price is not None]
    is_doubtful = all(o.price_source == "script" for o in offers) and not any(p % 1 for p in prices)
    if (prices and not is_doubtful) or not _code_of(document):
        return False
    if offers and all(offer.availability in UNAVAILABLE for offer in offers):
        return False
    if not (offers or (document.headings and _has_buy_button(document))):
        return False
    return not _shows_a_price(document)


def has_no_shown_price(document: Document, offers: Sequence[Offer]) -> bool:
    """Return whether a product's page leaves its price to scripts, or has none.

    That is a weaker sign than `lacks_its_price`, as it may be sold out, or the script right.
    """
    is_unshown = all(offer.price is None or offer.price_source == "script" for offer in offers)
    return bool(offers and is_unshown and _code_of(document)) and not _shows_a_price(document)


def is_extended_by_script(document: Document) -> bool:
    """Return whether a listing has a control for more products that only a script can work.

    Ask this only about a page that has no link or form to a further page.
    """
    code = _code_of(document)
    has_control = bool(code) and any(map(_asks_for_more, document.root.iter("button", "a")))
    scrolls = any(_LOADS_ON_SCROLL.search(text) and _LOADS.search(text) for text in code)
    return (has_control or scrolls) and len(product_links(document)) >= _PRODUCTS_OF_A_FULL_PAGE


def _code_of(document: Document) -> list[str]:
    """Return the text of each script that runs. That of an external one is empty."""
    return [each.text or "" for each in document.scripts if "json" not in each.get("type", "")]


def _asks_for_more(control: etree._Element) -> bool:
    has_address = not control.get("href", "#").startswith(("#", "javascript:"))
    if has_address or control.get("disabled") is not None:
        return False
    caption, own = caption_of(control), class_names_of(control)
    if MORE_WORDS.search(caption) or MORE_NAME.search(own):
        return True
    # The bar that holds a listing's paging has other buttons too, such as "Compare".
    around = " ".join(map(class_names_of, list(control.iterancestors())[:2]))
    is_a_turn = caption == "2" or NEXT_WORDS.search(caption)
    return bool(is_a_turn and PAGING_NAME.search(f"{own} {around}")) and "disabled" not in around


def _has_buy_button(document: Document) -> bool:
    captions = map(caption_of, document.buttons_and_inputs)
    return sum(caption.rstrip("!+ ") in vocabulary.BUY for caption in captions) in (1, 2)


def _shows_a_price(document: Document) -> bool:
    """The prices of other products, and of delivery, do not count beside an empty place for one."""
    places = [
        e for e in document.root.iterfind(".//*[@class]") if _PRICE_NAME.search(e.get("class", ""))
    ]
    first = "".join(map(str, places[0].itertext())) if places else document.main_text[:2000]
    # A placeholder such as "0,00 €" is no price.
    amounts = [first] if places else [each[0] for each in MONEY.finditer(first)]
    return any(re.search("[1-9]", each) for each in amounts)
