"""Cuts a page's main part into blocks of text, by which duplicate pages are recognised."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.dedup.pages.features import Block
from shopsift.extract.html.document import Document, once_per_document
from shopsift.extract.html.tiles import RELATED_NAME, class_names_of, is_related_block
from shopsift.extract.values.prices import has_price
from shopsift.extract.values.text import INLINE, one_line

_ROTATING = re.compile(r"carousel|slider|swiper|banner|advert|\bads?\b|promo")
# WordPress and others put a page's categories and tags among its classes.
_OF_CATEGORIES = re.compile(r"type-p|categor|\bterm-")
_COUNTER_NAME = re.compile(r"\b(?:view|hit)s?\b(?![ -]?(?:row|field|content))|view-?count")
_SECTIONS = ("div", "section", "aside", "ul")
_HAS_DIGIT = re.compile(r"\d").search
_MOSTLY, _LONGEST_PRICE, _LINKS_OF_A_BANNER = 0.6, 120, 2

_COUNT = r"(?<![\d.,])\d{1,4}(?:[ ,.]\d{1,3}){0,2}\ ?[km]?"
_COUNTED = (
    r"(?:views?|viewed|visitors?|visits|reads?|likes|shares|comments?|vaata\w+|vaadatud|loetud"
    r"|külast\w+|kommentaar\w*|просмотр\w*|посетител\w+|комментари\w+)"
)
# This matches text that changes between two fetches of one page. A time counts only with seconds or
# after a word such as "updated", since "1:18" may be a model's scale and a date an event's.
_CLOCKS_AND_COUNTERS = re.compile(
    rf"""(?:\d{{4}}-\d\d-\d\d[T ]|\d\d?\.\d\d?\.\d{{4}},?\ )? \b\d\d?:\d\d:\d\d\b
    | \b(?:updated|printed|generated|rendered|today|now|uuendatud|prinditud|täna|praegu|обновлено
        |сегодня|сейчас)\b (?:\ (?:at|on|in|is|kell|в))? [\d:./,\ -]{{4,25}}
    | {_COUNT}\ ?{_COUNTED}\b
    | {_COUNT}(?:people|users|inimest|человек\w?)\ (?:are\ )?(?:view|online|vaat|смотр)\w*
    | \b{_COUNTED}[:(\ ]{{1,3}}{_COUNT}\b
    | {_COUNT} \w{{3,9}}\ (?:ago|tagasi|назад)\b
    | ©\ ?\d{{4}}(?:[-–]\d{{4}})? | \b(?=[\da-f]{{0,30}}[a-f])[\da-f]{{20,64}}\b""",
    re.IGNORECASE | re.VERBOSE,
)


@once_per_document
def blocks_of(document: Document) -> list[Block]:
    """Return the main part's blocks, without sections marked as related products or banners."""
    blocks, texts, linked = list[Block](), list[str](), 0
    for piece in (*_pieces(document), None):
        if piece:
            texts.append(piece[0])
            linked += piece[1] * len(piece[0].strip())
        elif texts:
            if text := one_line("".join(texts)):
                blocks.append(_block(text, linked))
            texts, linked = [], 0
    for number, (before, block) in enumerate(pairwise(blocks)):
        if before.is_link and block.has_price:
            blocks[number : number + 2] = (b._replace(in_tile=True) for b in (before, block))
    return blocks


def _block(text: str, linked: int) -> Block:
    """Return the block for a text of which `linked` characters are inside links."""
    is_link = linked >= _MOSTLY * len(text)
    if not _HAS_DIGIT(text):
        return Block(text, is_link, has_price=False)
    if has_price(text[:2000]) and len(text) - linked <= _LONGEST_PRICE:
        return Block(text, is_link, has_price=True, in_tile=3 * linked > len(text))
    return Block(_CLOCKS_AND_COUNTERS.sub("", text), is_link, has_price=False)


def _pieces(document: Document) -> Iterator[tuple[str, bool] | None]:
    """Yield each text with whether it is inside a link, and None wherever a block ends."""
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
            elif element.text and not _is_counter(element):
                yield element.text, anchors > 0


def _is_aside(element: Element) -> bool:
    """Return whether a section holds related products or a banner."""
    if not (names := class_names_of(element)) or not _is_named_as_aside(names):
        return False
    links = len(list(islice(element.iter("a"), _LINKS_OF_A_BANNER + 1)))
    if next(element.iter("h1"), None) is not None:
        return False
    if is_related_block(element):
        return links > 0
    # A sale's price or a whole listing may have a class such as "promo" too, and must be kept.
    return links <= _LINKS_OF_A_BANNER and not any(map(has_price, map(str, element.itertext())))


@lru_cache(maxsize=4096)
def _is_named_as_aside(names: str) -> bool:
    return bool(
        RELATED_NAME.search(names) or _ROTATING.search(names)
    ) and not _OF_CATEGORIES.search(names)


def _is_counter(element: Element) -> bool:
    """Return whether an element is a bare number whose class calls it a count of views."""
    is_number = not len(element) and (element.text or "").strip().isdecimal()
    return is_number and _COUNTER_NAME.search(class_names_of(element)) is not None
