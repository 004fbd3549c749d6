"""Recognises which column holds which field, by the words in its heading and by its values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from shopsift.errors import InputError
from shopsift.importers.tables.column_values import ColumnValues
from shopsift.importers.tables.heading_fields import (
    FIELD_WORDS,
    FILLERS,
    field_named,
    meanings_of_path,
)
from shopsift.importers.tables.heading_words import (
    MAX_HEADING,
    MONEY,
    UNKNOWN,
    is_net,
    meanings_of,
    plain,
)
from shopsift.importers.tables.price_columns import (
    choose_prices,
    price_column,
    unnamed_price,
)
from shopsift.importers.tables.price_quantities import is_unit_column
from shopsift.importers.tables.sale_columns import bare_sale_price, sale_terms
from shopsift.importers.tables.suggested_prices import with_suggestions
from shopsift.records import Role, fields_with

# This maps each field to the positions of its columns. A row's first filled one counts.
FieldPositions = dict[str, list[int]]

# These are the fields that `--column` can name.
USER_FIELDS = [
    *fields_with(Role.READ),
    *("sale_price", "sale_start", "sale_end", "on_sale", "vat_rate", "price_quantity"),
    *("url", "shop", "language", "date", "id"),
]
PRICES = ("sale_price", "price", "regular_price", "net_price")
AMOUNTS = (*PRICES, "member_price")
_SAMPLE_ROWS = 200
# A field that has no words of its own goes by its name.
_WITH_WORDS = (*FIELD_WORDS, *AMOUNTS, "price_quantity")
_BY_NAME = {plain(it): (it, 0) for it in USER_FIELDS if it not in _WITH_WORDS}
# These tests find a field that no heading names, or confirm a heading that has an unknown word.
_BY_VALUES: dict[str, Callable[[ColumnValues], bool]] = {
    "gtin": lambda values: values.are_barcodes,
    "image_url": lambda values: values.are_pictures,
    "url": lambda values: values.are_pages,
    "currency": lambda values: values.are_currencies,
    "availability": lambda values: values.are_stock_words,
}


class NoNameColumnError(InputError):
    """A table in which no column can be told to hold the offers' names."""

    def __init__(self, headings: str) -> None:
        super().__init__(headings)
        self._headings = headings

    def __str__(self) -> str:
        return self.advising("--column name=HEADING")

    def advising(self, option: str) -> str:
        return f"no column holds names: choose one with {option} (it has {self._headings})"


def recognise(
    headings: Iterable[object], chosen: Mapping[str, str], sample: Sequence[Sequence[Any]] = ()
) -> FieldPositions:
    """Map each field to the positions of its columns, the preferred one first.

    `chosen` maps fields to the headings that the user named, or to "" for no column.
    `sample` has the first rows.
    """
    texts = ["" if each is None or len(str(each)) > MAX_HEADING else str(each) for each in headings]
    words, values = list(map(meanings_of_path, texts)), values_of(sample, len(texts))
    given = {field: it for field, name in chosen.items() if (it := positions_of(name, texts))}
    taken = {at for each in given.values() for at in each}
    ranked: dict[str, list[tuple[float, int]]] = {}
    prices = []
    for at, text in enumerate(texts):
        if at in taken or not text:
            continue
        if known := field_named(text, words[at], values[at]) or _BY_NAME.get(plain(text)):
            ranked.setdefault(known[0], []).append((known[1], at))
        elif price := price_column(at, words[at], values[at]):
            prices.append(price)
    found = {field: [at for _, at in sorted(each)] for field, each in ranked.items()}
    has_links = "url" in found or "url" in given
    prices = with_suggestions(prices, texts, has_links=has_links)
    found |= choose_prices(prices, is_chosen="price" in chosen, has_links=has_links)
    # A column that says that it has no VAT has none, even if the user takes it for the price.
    if "price" in given and is_net(words[given["price"][0]]):
        given.setdefault("net_price", given["price"])
    found = {field: at for field, at in found.items() if field not in chosen} | given
    if "price" in found and "sale_price" not in chosen:
        found = bare_sale_price(texts, _free(found, values), values[found["price"][0]]) | found
    if "sale_price" in found and len(found.keys() & set(PRICES)) > 1:
        found = sale_terms(texts, _free(found, values)) | found
    if sample:
        _add_by_values(found, words, values, has_price_headings=bool(prices))
    if sample and "price_quantity" not in found.keys() | chosen.keys():
        units = [at for at, it in _free(found, values).items() if is_unit_column(texts[at], it)]
        found |= {"price_unit": units[:1]} if units else {}
    return {field: at for field, at in found.items() if field in given or field not in chosen}


def _free(found: FieldPositions, values: Sequence[ColumnValues]) -> dict[int, ColumnValues]:
    taken = {at for each in found.values() for at in each}
    return {at: each for at, each in enumerate(values) if at not in taken}


def values_of(sample: Sequence[Sequence[Any]], width: int) -> list[ColumnValues]:
    rows = sample[:_SAMPLE_ROWS]
    return [ColumnValues([r[at] if at < len(r) else None for r in rows]) for at in range(width)]


def positions_of(heading: str, headings: Sequence[str]) -> list[int]:
    """Return where a heading is. Its case and punctuation count only if several differ by them."""
    exact = [at for at, each in enumerate(headings) if heading and each.strip() == heading]
    name = plain(heading)
    return exact or [at for at, each in enumerate(headings) if name and plain(each) == name]


def _add_by_values(
    found: FieldPositions,
    words: Sequence[frozenset[str]],
    values: Sequence[ColumnValues],
    *,
    has_price_headings: bool,
) -> None:
    """Add the fields that no heading names, from the columns whose headings allow it."""

    def free(*allowed: str) -> dict[int, ColumnValues]:
        harmless = {UNKNOWN, "product", *FILLERS, *allowed}
        return {at: it for at, it in _free(found, values).items() if words[at] <= harmless}

    for field, test in _BY_VALUES.items():
        if field not in found:
            allowed = {*FIELD_WORDS[field].replace(",", " ").split(), "type"} - {"price"}
            if at := [at for at, each in free(*allowed).items() if test(each)]:
                found[field] = at[:1]
    for field, word in (("gtin", "barcode"), ("sku", "sku"), ("name", "name"), ("name", "title")):
        test = (lambda it: it.are_words) if field == "name" else (lambda it: it.are_codes)
        named = [at for at, each in free(word).items() if word in words[at] and test(each)]
        if named and field not in found:
            found[field] = named[:1]
    is_priced = has_price_headings or found.keys() & set(PRICES)
    if not is_priced and (price := unnamed_price(free())) is not None:
        found["price"] = [price]
    # Texts alone may be anything, but beside codes or amounts they name goods.
    has_goods = found.keys() & {*AMOUNTS, "gtin", "sku", "mpn", "brand", "description"}
    if "name" not in found and (has_goods or any(each.are_amounts for each in free().values())):
        _add_name(found, free("article", "type"), values)


def _add_name(
    found: FieldPositions, free: dict[int, ColumnValues], values: Sequence[ColumnValues]
) -> None:
    """Take the first column of long texts for the name, which may be called a description."""
    texts = {*free, *found.get("sku", ()), *found.get("description", ())}
    if likely := [at for at in sorted(texts) if values[at].likeness_to_names]:
        best = max(likely, key=lambda at: min(values[at].likeness_to_names, 15))
        for field in ("sku", "description"):
            if rest := [at for at in found.pop(field, ()) if at != best]:
                found[field] = rest
        found["name"] = [best]


def price_candidates(
    headings: Sequence[str], columns: FieldPositions, sample: Sequence[Any]
) -> list[str]:
    """Return the headings of the columns that might hold prices, for the user to choose from."""
    taken = {at for field, each in columns.items() for at in each if field not in AMOUNTS}
    values = values_of(sample, len(headings))
    found = [
        (not said, heading)
        for at, heading in enumerate(headings)
        if at not in taken and heading
        if (said := meanings_of(heading) & {"price", "worth", MONEY}) or values[at].are_amounts
    ]
    return [heading for _, heading in sorted(found, key=lambda each: each[0])]


def needed(chosen: Mapping[str, str]) -> set[str]:
    """Return the fields that a table must have."""
    return {"name", *(field for field, heading in chosen.items() if heading)}


def check(headings: Sequence[object], columns: FieldPositions, chosen: Mapping[str, str]) -> None:
    """Refuse a table that has no names, or lacks a column that the user named."""
    shown = ", ".join(str(each)[:30] for each in headings[:15] if each not in (None, ""))
    for field, heading in chosen.items():
        if heading and field not in columns:
            raise InputError(f"it has no column {heading}; its headings are {shown}")
    if "name" not in columns:
        raise NoNameColumnError(shown)
