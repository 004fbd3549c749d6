"""A page's main part as blocks of text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise

from lxml import etree
from lxml.etree import _Element as Element

from shopsift.dedup.pages.features import Block
from shopsift.extract.html.document import Document
from shopsift.extract.html.tiles import OTHERS, holds_others, names_of
from shopsift.extract.values.prices import MONEY, has_sign
from shopsift.extract.values.text import INLINE, one_line

_ROTATING = re.compile(r"carousel|slider|swiper|banner|advert|\bads?\b|promo")
# WordPress and others put a page's categories and tags among its classes.
_OF_CATEGORIES = re.compile(r"type-p|categor|\bterm-")
_COUNTER_NAME = re.compile(r"\b(?:view|hit)s?\b(?![ -]?(?:row|field|content))|view-?count")
_SECTIONS = ("div", "section", "aside", "ul")
_BARE_PRICE = re.compile(r"\d[\d ]{0,9}[.,]\d\d")
_HAS_DIGIT = re.compile(r"\d").search
_MOSTLY, _LONGEST_PRICE, _LINKS_OF_A_BANNER = 0.6, 120, 2

_COUNT = r"(?<![\d.,])\d{1,4}(?:[ ,.]\d{1,3}){0,2}\ ?[km]?"
_COUNTED = (
    r"(?:views?|viewed|visitors?|visits|reads?|likes|shares|comments?|vaata\w+|vaadatud|loetud"
    r"|külast\w+|kommentaar\w*|просмотр\w*|посетител\w+|комментари\w+)"
)
# A time without seconds or a word for it may be a model's scale, and a date an event's.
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


def blocks_of(document: Document) -> list[Block]:
    """Without those that are named as related products or banners."""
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
    is_link = linked >= _MOSTLY * len(text)
    if not _HAS_DIGIT(text):
        return Block(text, is_link, has_price=False)
    if _has_price(text[:2000]) and len(text) - linked <= _LONGEST_PRICE:
        return Block(text, is_link, has_price=True, in_tile=3 * linked > len(text))
    return Block(_CLOCKS_AND_COUNTERS.sub("", text), is_link, has_price=False)


def _pieces(document: Document) -> Iterator[tuple[str, bool] | None]:
    """Each text, and whether it is in a link; and None where a block ends."""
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
    if not (names := names_of(element)) or not _is_named_as_aside(names):
        return False
    links = len(list(islice(element.iter("a"), _LINKS_OF_A_BANNER + 1)))
    if next(element.iter("h1"), None) is not None:
        return False
    if holds_others(element):
        return links > 0
    # A sale's price, or a whole listing, may have such a name too.
    return links <= _LINKS_OF_A_BANNER and not any(map(_has_price, map(str, element.itertext())))


@lru_cache(maxsize=4096)
def _is_named_as_aside(names: str) -> bool:
    return bool(OTHERS.search(names) or _ROTATING.search(names)) and not _OF_CATEGORIES.search(
        names
    )


def _is_counter(element: Element) -> bool:
    is_number = not len(element) and (element.text or "").strip().isdecimal()
    return is_number and _COUNTER_NAME.search(names_of(element)) is not None


def _has_price(text: str) -> bool:
    return bool(_BARE_PRICE.fullmatch(text.strip()) or (has_sign(text) and MONEY.search(text)))
