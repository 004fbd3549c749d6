"""Makes a table's row of a nested record. Each value's heading is its path, as in `brand.name`."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from shopsift.extract.variants.variant import as_dict, as_number
from shopsift.importers.feeds.tree import TEXT, members
from shopsift.importers.tables import columns
from shopsift.records import LANGUAGES

PRICES = frozenset(columns.PRICES)
_MAX_DEPTH = 5
# A nested object stands for the value of the first of these keys that it has.
_MAIN_KEYS = (TEXT, "name", "amount", "value", "url", "src", "href", "@value", *LANGUAGES)
_PICTURE_KEYS = (TEXT, "url", "src", "href", "contenturl", "link")
_AMOUNT_KEYS = (TEXT, "amount", "value", "@value")
# An object such as `{"name": "EAN", "value": "..."}` is one value under a label.
_LABEL_KEYS = (
    *("name", "param_name", "attribute_code", "attribute_name", "key", "label", "type"),
    *("price_type", "pricetype", "group", "customer_group"),
)
_VALUE_KEYS = (TEXT, "value", "val", "attribute_value", "amount", "price")
# A dump of a database has its cells as `<field name="price">`.
_CELLS = ("field", "column", "col", "cell")
_TIER = re.compile(
    r"(?:min|from)[_-]?(?:qty|quantity|count)|(?:qty|quantity)(?:[_-]?(?:min|from))?", re.I
)
_SCALES = ("scale", "minor_unit", "currency_minor_unit")
_PRICE_WORD = re.compile(r"price|pricing|hind|hinnad|цен[аы]|cen[ay]|kain|preis", re.IGNORECASE)


@lru_cache(maxsize=4096)
def field_of(key: str) -> str | None:
    """Return the field that a key names by itself, if any."""
    return next(iter(columns.recognise([key], {})), None)


@lru_cache(maxsize=4096)
def is_about_prices(key: str) -> bool:
    return bool(_PRICE_WORD.search(key)) or field_of(key) in PRICES


def flatten(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return a record's values by their paths. A list gives its first, or its labelled ones."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, str) or not isinstance(value, Mapping | list):
            flat[key] = value
        else:
            _add(flat, key, key, value, 1)
    # schema.org nests a product's price under `offers`.
    for path in [each for each in flat if each.startswith("offers.") and each.count(".") == 1]:
        flat.setdefault(path.removeprefix("offers."), flat[path])
    # IdoSell's feeds have the name among the descriptions.
    if "description.name" in flat:
        flat.setdefault("name", flat["description.name"])
    return flat


def _add(flat: dict[str, Any], path: str, key: str, value: Any, depth: int) -> None:
    given = [each for each in members(value) if each not in (None, "")]
    field = field_of(str(key))
    if field == "category" and len(given) > 1:
        names = (_main_value(each, field) if isinstance(each, Mapping) else each for each in given)
        flat[path] = " > ".join(map(str, filter(None, names)))
        return
    if (field is None or is_about_prices(key)) and any(map(labelled, given)):
        _add_labelled(flat, path, given)
        if not (given := [each for each in given if not labelled(each)]):
            return
    first = _preferred(given, key)
    if not isinstance(first, Mapping):
        flat[path] = first
        return
    first = _in_whole_units(first) if is_about_prices(key) else first
    if (main := _main_value(first, field)) is not None and (field or TEXT in first):
        flat[path] = main
    for name, each in first.items() if depth < _MAX_DEPTH else ():
        if isinstance(each, Mapping | list):
            _add(flat, f"{path}.{name}", name, each, depth + 1)
        elif name != TEXT:
            flat[f"{path}.{name}"] = each


def _add_labelled(flat: dict[str, Any], path: str, given: list[Any]) -> None:
    for label, value in filter(None, map(labelled, given)):
        flat.setdefault(label if path.lower() in _CELLS else f"{path}.{label}", value)
    if currency := lowered(given[0]).get("currency"):
        flat.setdefault(f"{path}.currency", currency)


def lowered(record: Any) -> dict[str, Any]:
    """Return an object with its keys in lower case, and anything else as empty."""
    return {str(k).lower(): v for k, v in record.items()} if isinstance(record, Mapping) else {}


def labelled(member: Any) -> tuple[str, Any] | None:
    """Return the label and the value of a parameter, or None for any other value."""
    fields = lowered(member)
    label = next((fields[key] for key in _LABEL_KEYS if key in fields), None)
    key = next((key for key in _VALUE_KEYS if key in fields), None)
    if not (key and label and isinstance(label, str)):
        return None
    value = next(members(fields[key]), None)
    return label, _main_value(value, None) if isinstance(value, Mapping) else value


def _preferred(given: list[Any], list_key: str) -> Any:
    """Return the value in the preferred language, or the price of the fewest, or else the first."""
    if len(given) < 2 or not isinstance(given[0], Mapping):
        return next(iter(given), None)
    if "lang" in given[0]:
        languages = [str(lowered(each).get("lang"))[:2].lower() for each in given]
        return given[next((languages.index(each) for each in LANGUAGES if each in languages), 0)]
    key = next((key for key in given[0] if _TIER.fullmatch(str(key))), None)
    if key and is_about_prices(list_key):
        return min(given, key=lambda each: as_number(as_dict(each).get(key)))
    return given[0]


def _in_whole_units(money: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return `{"amount": 2490, "divisor": 100}`, or the same with `"scale": 2`, as 24.90."""
    key = "amount" if "amount" in money else "value"
    amount, divisor = money.get(key), money.get("divisor")
    scale = next(filter(None, map(money.get, _SCALES)), None)
    divisor = 10**scale if type(scale) is int and 0 < scale < 9 else divisor
    if type(amount) is int and type(divisor) is int and divisor > 0:
        rest = {name: it for name, it in money.items() if name not in (*_SCALES, "divisor")}
        return rest | {key: Decimal(amount) / divisor}
    return money


def _main_value(value: Mapping[str, Any], field: str | None) -> Any:
    inner = lowered(value)
    keys = (
        _AMOUNT_KEYS if field in PRICES else _PICTURE_KEYS if field == "image_url" else _MAIN_KEYS
    )
    found = (inner.get(key) for key in keys)
    return next((each for each in found if not isinstance(each, Mapping | list | None)), None)
