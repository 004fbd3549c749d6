"""Defines a variant as a platform's data or a page's controls describe it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from shopsift.dedup.urls.canonical import without_noise
from shopsift.extract.values.prices import read_amount
from shopsift.extract.values.text import clean

_DECODER = json.JSONDecoder(strict=False)
_MOST_VALUES = 60


class Variant(NamedTuple):
    """One choice of a product. Its prices are in the currency that the page shows."""

    options: dict[str, str]
    price: Decimal | None
    regular_price: Decimal | None = None
    sku: str | None = None
    gtin: str | None = None
    availability: str | None = None
    url: str | None = None
    image_url: str | None = None
    # This is true if the page opens with this variant selected.
    is_chosen: bool = False
    # This is the price as written, whose sign counts where the page shows no other price.
    price_text: str = ""
    # This is true if the words after the price say that it lacks VAT.
    is_net: bool = False


def json_values(text: str, start: re.Pattern[str]) -> Iterator[tuple[Any, int]]:
    """Yield the JSON value that begins where each match of `start` ends, with the value's end."""
    for match in islice(start.finditer(text), _MOST_VALUES):
        try:
            yield _DECODER.raw_decode(text, match.end())
        except (RecursionError, ValueError):
            continue


def parsed(text: str | None) -> Any:
    """Return the value of a JSON text, or None if it is broken."""
    try:
        return _DECODER.decode(text or "")
    except (RecursionError, ValueError):
        return None


def as_dict(value: Any) -> dict[str, Any]:
    """Return an object as it is, and anything else as empty. PHP writes an empty one as `[]`."""
    return value if isinstance(value, dict) else {}


def dicts_in(value: Any) -> list[dict[str, Any]]:
    """Return the objects among a list's items or an object's values."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [each for each in items if isinstance(each, dict)]


def as_text(value: Any) -> str:
    return clean(str(value), 200) if type(value) in (str, int, float, Decimal) else ""


def as_price(value: Any) -> Decimal | None:
    return read_amount(as_text(value), machine=True)


def as_number(value: Any) -> Decimal:
    """Return a number that may be negative, or zero for anything that is no number."""
    text = as_text(value)
    return Decimal(text) if re.fullmatch(r"-?[0-9]{1,12}(?:\.[0-9]+)?", text) else Decimal(0)


def stock(is_in_stock: bool) -> str:
    return "InStock" if is_in_stock else "OutOfStock"


def parameters_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))


def url_with(url: str, parameters: dict[str, str]) -> str:
    """Return a page's URL with these parameters in place of its own, and without empty ones."""
    merged = {name: value for name, value in (parameters_of(url) | parameters).items() if value}
    return without_noise(urlsplit(url)._replace(query=urlencode(merged), fragment="").geturl())
