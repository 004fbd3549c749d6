"""Cleans the text that shops publish."""

import html
import re

from lxml.etree import _Element as Element

from shopsift.records import MAX_TEXT

INLINE = {"a", "abbr", "b", "bdi", "em", "font", "i", "mark", "small", "span", "strong", "sub"}
INLINE |= {"sup", "u", "wbr", "s", "del", "ins", "big"}
# An entity counts only with its semicolon: `html.unescape` alone turns "Black&notes" into
# "Black¬es".
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,31});")
# Misread UTF-8 always has a character that is not ASCII or one of these, or else a capital before
# one of the last few. ftfy need not see any other text.
_CAPITALS, _SMALL, _FEW = "ÕÄÖÜА-Я", "õäöüа-я", "šžŠŽё–€"
_MAY_BE_MOJIBAKE = re.compile(rf"[^\x00-\x7f{_CAPITALS}{_SMALL}{_FEW}]|[{_CAPITALS}][{_FEW}]")
# `clean` changes nothing in a word of these characters.
PLAIN_LETTERS = _CAPITALS + _SMALL
PLAIN_CHARACTERS = rf"!-%'-;=-\[\]-~{PLAIN_LETTERS}"
_MAY_BE_ESCAPED = re.compile(r"[&<\\]")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_TAG = re.compile(
    r"</?(?:a|b|br|div|em|font|h[1-6]|i|img|li|ol|p|span|strong|su[bp]|t[dhr]|table|tbody|u|ul)"
    r"(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")


def clean(text: str, limit: int = MAX_TEXT) -> str:
    """Return one line of at most `limit` characters, without escapes, tags or misread UTF-8."""
    text = text[: 4 * limit]
    if text.isprintable() and not _MAY_BE_ESCAPED.search(text) and not _may_be_misread(text):
        return one_line(text)[:limit]
    for _ in range(3):  # Some templates escape what was already escaped.
        text = without_entities(text)
    text = _ESCAPE.sub(_unescape, text)
    if _may_be_misread(text):
        from ftfy import fix_encoding  # It is slow to load and to run.

        text = fix_encoding(text)
    return one_line(_INVISIBLE.sub("", _TAG.sub(" ", text)))[:limit]


def without_entities(text: str) -> str:
    """Return the text with each HTML entity replaced by its character. A bare `&` stays."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _may_be_misread(text: str) -> bool:
    return not text.isascii() and _MAY_BE_MOJIBAKE.search(text) is not None


def one_line(text: str) -> str:
    return " ".join(text.split())


def text_of(element: Element) -> str:
    """Return an element's text as a browser joins it: blocks apart, inline parts together."""
    if not len(element):
        return one_line(element.text or "")
    pieces: list[str] = []
    # This uses a stack and not recursion, because pages nest deeper than Python's limit.
    stack: list[Element | str] = [element]
    while stack:
        part = stack.pop()
        if isinstance(part, str):
            pieces.append(part)
            continue
        pieces.append(part.text or "")
        for child in reversed(part):
            gap = "" if child.tag in INLINE else " "
            stack += (child.tail or "", gap, child, gap)
    return one_line("".join(pieces))


def _unescape(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")


def is_struck_through(element: Element) -> bool:
    return element.tag in ("del", "s", "strike") or "line-through" in element.get("style", "")
