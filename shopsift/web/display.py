"""What templates do with shops' text and addresses."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import unquote, urlencode

from flask import request

from shopsift.crawler.seeds import is_private
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import AddressError
from shopsift.records import as_text, plural, printable

_WEB_ADDRESS = re.compile(r"https?://[^\s\\/?#@]+(?:[/?#].*)?", re.IGNORECASE)
_SIGNS = {"EUR": "€"}


def link(url: str | None) -> str | None:
    """Only the web's own addresses may be followed: never `javascript:`."""
    return url if url and _WEB_ADDRESS.fullmatch(url) else None


def image(url: str | None, shop: str) -> str | None:
    """A shop must not make the browser call on the user's own network."""
    if not url or not link(url):
        return None
    try:
        return url if not is_private(url) or shop_of(canonical_key(url)) == shop else None
    except AddressError:
        return None


def money(price: Decimal | None, currency: str | None) -> str:
    if price is None:
        return "No price"
    return f"{as_text(price)}\xa0{_SIGNS.get(currency or '', currency or '')}".rstrip()


def moment(time: datetime | str) -> str:
    text = time if isinstance(time, str) else as_text(time)
    return f"{text[:10]} {text[11:16]} UTC"


def readable(url: str) -> str:
    return printable(unquote(url.partition("://")[2] or url))


def marked(text: str, is_marked: Callable[[str], bool]) -> Iterator[tuple[str, bool]]:
    """Its words and the spaces between them."""
    return ((piece, is_marked(piece)) for piece in re.split(r"(\s+)", text) if piece)


def with_arguments(path: str, **changes: object) -> str:
    """This request's arguments, but for the changes. None takes one away."""
    arguments = {name: value for name, value in (request.args.to_dict() | changes).items() if value}
    return f"{path}?{urlencode(arguments)}".rstrip("?")


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (link, image, money, moment, readable, marked, with_arguments, plural)
} | {"number": "{:,}".format, "percent": "{:.0%}".format}
