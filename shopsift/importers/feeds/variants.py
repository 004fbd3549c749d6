"""Makes a row of each variant that is nested in a product's record."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from shopsift.importers.feeds.flattening import PRICES, field_of, flatten, is_about_prices
from shopsift.importers.feeds.shapes import ASIDE, VARIANTS
from shopsift.importers.feeds.tree import members

_CHOICE = re.compile(r"(?:(?:option|attribute|param|parameter|choice)s?\.)+([^.]+)", re.IGNORECASE)
_OPTIONS = ("option1", "option2", "option3")


def variant_rows(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the record's row or, if it has variants with prices or codes, a row for each."""
    for key, value in record.items():
        if isinstance(value, dict | list) and (variants := _variants(key, value)):
            product = flatten({name: each for name, each in record.items() if name != key})
            for variant in _with_choices(variants):
                yield _merged(product, variant, is_alone=len(variants) == 1)
            return
    yield flatten(record)


def _variants(key: str, value: Any) -> list[dict[str, Any]]:
    if key != "offers" and not VARIANTS.fullmatch(key):
        return []
    # XML has an element around the list, as in `<variants><variant>`.
    if isinstance(value, dict) and len(value) == 1:
        (inner,) = value.values()
        value = inner if isinstance(inner, dict | list) else value
    rows = [flatten(each) for each in members(value) if isinstance(each, Mapping)]
    paths = {path for row in rows for path in row if not ASIDE.search(path)}
    has_codes = bool({"sku", "gtin"} & set(map(field_of, paths)))
    if key == "offers":
        # schema.org's offers without codes are one article on several terms.
        return rows if has_codes and len(rows) > 1 else []
    return rows if has_codes or any(map(is_about_prices, paths)) else []


def _with_choices(variants: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Give variants that have neither names nor options the parameters in which they differ."""
    paths = dict.fromkeys(path for each in variants for path in each)
    if set(map(field_of, paths)) & {"name", *_OPTIONS}:
        return variants
    labels = {
        path: match[1]
        for path in paths
        if (match := _CHOICE.fullmatch(path)) and field_of(match[1]) in (None, *_OPTIONS)
        if len({str(each.get(path)) for each in variants}) > 1
    }
    for option, (path, label) in zip(_OPTIONS, labels.items(), strict=False):
        for each in variants:
            each |= {option: each.pop(path, None), f"{option}_name": label}
    return variants


def _merged(product: dict[str, Any], variant: dict[str, Any], *, is_alone: bool) -> dict[str, Any]:
    variant = {path: value for path, value in variant.items() if value not in (None, "")}
    own = {field_of(path) for path in variant} - {None, "name"}
    # A product's old price is not that of a variant with a price of its own, nor its barcode.
    own |= (PRICES if own & PRICES else set()) | (set() if is_alone else {"gtin"})
    row = {path: value for path, value in product.items() if field_of(path) not in own}
    name_path = next((path for path in row if field_of(path) == "name"), "name")
    name = str(row.get(name_path) or "")
    for path, value in variant.items():
        if field_of(path) != "name":
            row[path] = value
        elif name.casefold() in str(value).casefold():
            row[name_path] = value
        else:
            row.setdefault("option3 value", value)
    return row
