"""Finds the product in a page's scripts: application state, analytics and platform objects.

Scripts are large and mostly code, so they are not parsed. They are searched for the product's name,
and only the object that has it as its name is read.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from json_repair import repair_json

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.extract.candidates import Candidate
from shopsift.extract.html.document import Document
from shopsift.extract.values.card_prices import card_prices
from shopsift.extract.values.codes import read_availability, read_code, read_gtin
from shopsift.extract.values.prices import read_amount, read_currency
from shopsift.extract.values.text import clean

# Keys are written as `_plain` leaves them. Each field's keys are in order of preference.
_NAMES = ("name", "title", "productname", "producttitle", "itemname", "contentname", "displayname")
_KEYS = {
    "price": "saleprice finalprice currentprice sellingprice specialprice discountedprice"
    " discountprice pricewithtax priceincltax grossprice price"
    " productprice pricing prices priceinfo pricerange",
    "regular_price": "compareatprice regularprice listprice oldprice originalprice wasprice",
    "currency": "currency currencycode pricecurrency",
    "sku": "sku productsku productcode itemcode articlenumber reference itemid productid",
    "gtin": "gtin gtin13 ean ean13 barcode upc",
    "brand": "brand brandname itembrand vendor manufacturer",
    "availability": "availability stockstatus instock isinstock available",
}
# A price that is an object has its amount under one of these keys.
_AMOUNTS = (
    "current",
    "sale",
    "final",
    "minimumprice",
    "minvariantprice",
    "gross",
    "amount",
    "value",
)
_NAME_KEY = re.compile(r"""(\w+)["']?\s*:\s*(["'])(?:(?!\2)[^\\]|\\.)*$""")
_CURRENCY = re.compile(r"""urrency(?:_?[cC]ode)?["']?\s*:\s*["']([A-Z]{3})["']""")
_BRACES = re.compile(r"""[{}]|"(?:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_DECODER = json.JSONDecoder(strict=False)
_MOST_HITS, _MOST_OBJECTS, _LOOK_BACK, _MAX_LOOSE_OBJECT = 30, 4, 20_000, 4_000


def script_candidates(document: Document, title: str) -> list[Candidate]:
    """Return candidates from the objects whose name is the `title`, or its main part."""
    candidates = []
    for found, script in islice(_objects_named(document, title), _MOST_OBJECTS):
        read = dict(_fields(found, document.host))
        read |= card_prices(found, read.get("price"))
        if "price" in read and "currency" not in read and (match := _CURRENCY.search(script)):
            read["currency"] = match[1]
        if read.keys() & {"price", "sku", "gtin"}:
            rejected = "it may be in cents" if _may_be_cents(found, read) else None
            candidates += [
                Candidate(f, v, "script", None, rejected if "price" in f else None)
                for f, v in read.items()
            ]
    return candidates


def _may_be_cents(found: dict[str, Any], read: dict[str, str | Decimal]) -> bool:
    """Return whether a price such as 3900 may be in cents, with nothing to say if it is.

    That is so only in currencies in which few things cost thousands.
    """
    price = found.get("price")
    unconverted = isinstance(price, int) and price >= 1000 and read.get("price") == price
    return unconverted and read.get("currency", "EUR") in ("EUR", "USD", "GBP", "CHF")


def _objects_named(document: Document, title: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield each object that has the product's name, with the script that holds it."""
    # The start of a title is the product's name; its end may be the shop's.
    first_words = re.findall(r"\w+", title)[:3]
    if not first_words:
        return
    word = max(first_words, key=lambda each: (each.isascii() and len(each) > 3, len(each)))
    wanted, hits = normal_name(title), 0
    needles = dict.fromkeys((word, json.dumps(word)[1:-1]))
    for element in document.scripts:
        script = element.text or ""
        for needle in needles if "ld+json" not in element.get("type", "") else ():
            at = script.find(needle)
            if at >= 0 and script.count('\\"', max(at - 200, 0), at + 200) > 5:
                # State is often JSON inside a string.
                script = script.replace('\\"', '"').replace("\\\\", "\\")
                at = script.find(needle)
            while at >= 0 and hits < _MOST_HITS:
                hits += 1
                key = _NAME_KEY.search(script[max(at - 80, 0) : at])
                if key and _plain(key[1]) in _NAMES:
                    found = _object_around(script, at - len(key[0]))
                    name = normal_name(clean(str(found.get(_plain(key[1]), ""))))
                    if name and (name == wanted or _is_title_of(name, title)):
                        yield found | {"name": found[_plain(key[1])]}, script
                at = script.find(needle, at + len(needle))


def _is_title_of(name: str, title: str) -> bool:
    """Return whether the title is the normalised `name` with a suffix, such as the shop's name."""
    return name == normal_name(re.split(r" [-–—|] ", title)[0]) or name == normal_name(
        re.sub(r" [-–—|] [^-–—|]*$", "", title)
    )


def _object_around(script: str, at: int) -> dict[str, Any]:
    """Return the innermost object around the position `at`, with plain keys; empty if none."""
    start, floor = at, max(at - _LOOK_BACK, 0)
    while (start := script.rfind("{", floor, start)) >= 0:
        if script.count("{", start, at) > script.count("}", start, at):
            break
    else:
        return {}
    try:
        try:
            found = _DECODER.raw_decode(script, start)[0]
        except ValueError:
            found = repair_json(_balanced(script, start) or "{}", return_objects=True)
    except (RecursionError, ValueError):
        return {}
    return _plain_keys(found)


def _balanced(script: str, start: int) -> str | None:
    """Return the text from the brace at `start` to its closing brace, if that is near enough."""
    depth = 0
    for token in _BRACES.finditer(script, start, start + _MAX_LOOSE_OBJECT):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return script[start : token.end()]
    return None


def _fields(found: dict[str, Any], host: str) -> Iterator[tuple[str, str | Decimal]]:
    """Yield the offer's fields that an object holds, each with its value."""
    yield "name", clean(str(found["name"]))
    variants = found.get("variants")
    only = _plain_keys(variants[0]) if isinstance(variants, list) and len(variants) == 1 else {}
    nested = [_plain_keys(found.get(key)) for key in _KEYS["price"].split()]
    # Shopify's product objects count in cents.
    places = (
        2 if found.keys() & {"handle", "publictitle"} and isinstance(found.get("price"), int) else 0
    )
    for field, keys in _KEYS.items():
        holders = [found, *nested, only] if field != "price" else [found, only]
        values = [each[key] for each in holders for key in keys.split() if key in each]
        if field == "price" and "contentname" in found:
            values.append(found.get("value"))
        if value := next(filter(None, (_read(field, each, places, host) for each in values)), None):
            yield field, value


def _read(field: str, value: Any, places: int, host: str) -> str | Decimal | None:
    if field in ("price", "regular_price"):
        return _amount(value, places, depth=0)
    if isinstance(value, bool):
        return ("InStock" if value else "OutOfStock") if field == "availability" else None
    if isinstance(value, dict):
        value = value.get("name") or value.get("code")
    if not isinstance(value, str | int):
        return None
    text = clean(str(value))
    if field == "currency":
        return read_currency(text, host)
    return {"gtin": read_gtin, "availability": read_availability}.get(field, read_code)(text)


def _amount(value: Any, places: int, depth: int) -> Decimal | None:
    """Return the price in a value or a nested object. `places` is 2 if it counts in cents."""
    if isinstance(value, dict) and depth < 4:
        inner = _plain_keys(value)
        if "centamount" in inner:
            return _amount(inner["centamount"], 2, depth + 1)
        unit = inner.get("currencyminorunit", inner.get("fractiondigits"))
        keys = (*_KEYS["price"].split()[:10], *_AMOUNTS)
        places = unit if isinstance(unit, int) and 0 <= unit <= 4 else places
        return next(
            filter(None, (_amount(inner.get(key), places, depth + 1) for key in keys)), None
        )
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    # JavaScript may have a variable or an expression here, which is no price.
    if not re.fullmatch(r"\D{0,4}[\d\s.,]+\D{0,5}", str(value)):
        return None
    amount = read_amount(str(value), machine=True)
    return amount and amount / 10**places


def _plain_keys(value: Any) -> dict[str, Any]:
    return {_plain(key): each for key, each in value.items()} if isinstance(value, dict) else {}


def _plain(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")
