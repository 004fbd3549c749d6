"""Jinja filters that format shops' text, prices and URLs, and that make their URLs safe."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import unquote, urlencode

from babel.numbers import format_decimal
from flask import request

from shopsift.crawler.seeds import is_private
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import AddressError
from shopsift.exports.price_notes import price_notes
from shopsift.records import Row
from shopsift.store.offer_states import in_words
from shopsift.text import as_text, is_web_url, printable
from shopsift.web.language import (
    ENGLISH,
    ESTONIAN,
    MATCH_REASON,
    _,
    language,
    translated,
    whole_number,
)
from shopsift.web.site import site

_CURRENCY_SIGNS = {"EUR": "€"}
_DATE_FORMATS = {ENGLISH: "%Y-%m-%d", ESTONIAN: "%d.%m.%Y"}


def link(url: str | None) -> str | None:
    """Return the URL only if it is http or https, so that `javascript:` is never linked."""
    return url if url and is_web_url(url) else None


def image(url: str | None, shop: str) -> str | None:
    """Return the URL if the page may load it as an image, and else None.

    A shop must not make the browser send requests into the user's private network, unless the image
    is on the shop's own host.
    """
    if not url or not link(url):
        return None
    try:
        return url if not is_private(url) or shop_of(canonical_key(url)) == shop else None
    except AddressError:
        return None


def amount(price: Decimal) -> str:
    """Write a price's number exactly, with at least two decimals."""
    if language() == ENGLISH:
        return as_text(price)
    return format_decimal(price, "#,##0.00", language(), decimal_quantization=False)


def money(price: Decimal | None, currency: str | None) -> str:
    if price is None:
        return _("No price")
    return f"{amount(price)}\xa0{_CURRENCY_SIGNS.get(currency or '', currency or '')}".rstrip()


def decimal(value: float | Decimal, places: int = 1, signed: bool = False) -> str:
    """Write a number with so many decimals, and if `signed`, with a plus when it is above zero."""
    rounded = Decimal(f"{value:.{places}f}") + 0
    text = format_decimal(rounded, f"#,##0.{'0' * places}".rstrip("."), language())
    return f"+{text}" if signed and rounded > 0 else text


def day(when: date | str) -> str:
    """Write a date, or the day that a time fell on in the store's time zone."""
    if isinstance(when, datetime):
        when = site().store.calendar.day_of(when)
    when = date.fromisoformat(when) if isinstance(when, str) else when
    return f"{when:{_DATE_FORMATS[language()]}}"


def moment(time: datetime | str) -> str:
    """Write a time as the clocks of the store's time zone showed it."""
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{day(time)} {time.astimezone(site().store.calendar.zone):%H:%M %Z}"


def age(state: str, seen: datetime) -> str:
    """Say since when an offer in this state has not been seen, or nothing if it is current."""
    return translated(in_words(state, day(seen))).capitalize()


def notes(offer: Row) -> Iterator[str]:
    """Yield the notes on an offer's price. A promotion stays in the shop's own words."""
    for note in price_notes(offer, amount):
        yield note if note == offer["promotion"] else translated(note)


def percent(share: float) -> str:
    return f"{share:.0%}"


def reasons(text: str | None) -> str:
    """Translate why two offers were matched, or were not."""
    return "".join(map(_clause_translated, re.split("(; |, but )", text or "")))


def _clause_translated(clause: str) -> str:
    """Translate a clause, and the colours and variants that matching has named in English."""
    text = translated(clause, MATCH_REASON)
    if "brand" in clause:
        return text
    return re.sub(r"[\w-]+", lambda word: translated(word[0], MATCH_REASON), text)


def readable(url: str) -> str:
    """Return the URL unquoted and without its scheme."""
    return printable(unquote(url.partition("://")[2] or url))


def marked(text: str, is_marked: Callable[[str], bool]) -> Iterator[tuple[str, bool]]:
    """Yield the text's words and the spaces between them, each with whether to highlight it."""
    return ((piece, is_marked(piece)) for piece in re.split(r"(\s+)", text) if piece)


def with_arguments(path: str, **changes: object) -> str:
    """Return the path with this request's query string, changed. None removes an argument."""
    arguments = {name: value for name, value in (request.args.to_dict() | changes).items() if value}
    return f"{path}?{urlencode(arguments)}".rstrip("?")


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        link,
        image,
        amount,
        money,
        decimal,
        day,
        moment,
        age,
        translated,
        percent,
        reasons,
        readable,
        marked,
        with_arguments,
    )
} | {"number": whole_number, "price_notes": notes}
