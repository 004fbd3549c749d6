"""Writing prices, times, counts and shops' own words as text."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

_WEB_URL = re.compile(r"https?://[^\s\\/?#@]+(?:[/?#].*)?", re.IGNORECASE)


def as_text(value: Decimal | datetime) -> str:
    """Write a price with at least two decimals, or a time in ISO 8601 to the second."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    whole, _, fraction = f"{value:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


def as_json(row: dict[str, Any]) -> dict[str, Any]:
    """Return a flat row with its prices and times as text."""
    return {
        name: as_text(value) if isinstance(value, Decimal | datetime) else value
        for name, value in row.items()
    }


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{ending}"


def printable(text: str) -> str:
    """Replace the characters that could move a terminal's cursor."""
    return "".join(each if each.isprintable() else "?" for each in text)


def is_web_url(url: str) -> bool:
    """Return whether a URL is http or https, and so may be a link, as `javascript:` may not."""
    return _WEB_URL.fullmatch(url) is not None


def type_name(value: object) -> str:
    """Name a value's type in a message, with its library, since many have a `Response`."""
    library = type(value).__module__.partition(".")[0]
    return f"{library}.{type(value).__name__}".removeprefix("builtins.")
