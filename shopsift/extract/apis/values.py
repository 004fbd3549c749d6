"""Reads the values in an API's answer, none of which can be trusted to have its type."""

import re
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Any
from urllib.parse import urljoin

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.extract.values.locales import currency_codes
from shopsift.extract.values.text import clean
from shopsift.extract.variants.variant import as_dict, as_price, as_text, dicts_in
from shopsift.records import MAX_DESCRIPTION, MAX_URL_LENGTH

_HIDDEN = re.compile(r"<(style|script)\b.*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"</?[A-Za-z!][^<>]*>")


def as_name(value: Any) -> str:
    return clean(value) if isinstance(value, str) else as_text(value)


def as_description(value: Any) -> str | None:
    """Return the text of a piece of HTML."""
    if not isinstance(value, str):
        return None
    shown = _HIDDEN.sub(" ", value[: 20 * MAX_DESCRIPTION])
    return clean(_TAG.sub(" ", shown), MAX_DESCRIPTION) or None


def as_count(value: Any) -> int | None:
    """Return a whole number that is not negative, which may be written as text."""
    text = as_text(value)
    return int(text) if re.fullmatch(r"[0-9]{1,15}", text) else None


def as_rounded(value: Any, decimals: int = 2) -> Decimal | None:
    """Return a price as a page shows it, since a platform adds tax in floating point."""
    price = as_price(value)
    return (price and price.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP)) or None


def as_currency(value: Any) -> str | None:
    code = as_text(value).upper()
    return code if code in currency_codes() else None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_url(value: Any, base: str) -> str | None:
    """Return a link's absolute URL, or None if it is no http(s) URL."""
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        return None
    try:
        url = urljoin(base, value.strip())
        canonical_key(url)
    except ValueError:
        return None
    return url if len(url) <= MAX_URL_LENGTH else None


def first_in(value: Any) -> dict[str, Any]:
    return next(iter(dicts_in(value)), {})


def at(value: Any, *keys: str) -> Any:
    """Return the value that the keys lead to, or None."""
    for key in keys:
        value = as_dict(value).get(key)
    return value


def is_between(time: datetime, start: Any, end: Any) -> bool:
    """Return whether a time is within ISO bounds, which are in its zone and may be empty.

    A bound that is only a date includes all of that day.
    """
    present = f"{time:%FT%T}"
    first, last = (as_text(each)[:19].replace(" ", "T") for each in (start, end))
    return first <= present and present[: len(last)] <= last
