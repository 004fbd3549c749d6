"""Recognises which column holds which field, by the words in its heading and by its values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from shopsift.errors import InputError
from shopsift.extract.heuristics.vocabulary import phrases
from shopsift.importers.tables.column_values import ColumnValues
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
from shopsift.importers.tables.sale_columns import sale_terms
from shopsift.records import Role, fields_with

# This maps each field to the positions of its columns. A row's first filled one counts.
FieldPositions = dict[str, list[int]]

# These are the fields that `--column` can name.
USER_FIELDS = [
    *fields_with(Role.READ),
    *("sale_price", "sale_start", "sale_end", "on_sale", "vat_rate"),
    *("url", "shop", "language", "date", "id"),
]
PRICES = ("sale_price", "price", "regular_price", "net_price")
AMOUNTS = (*PRICES, "member_price")
_SAMPLE_ROWS = 200
# A mistake in these fields would move an offer to another shop, day or id, or change its name, so
# only a whole heading counts. A field that is in neither table goes by its own name.
_WHOLE_HEADINGS = {
    "shop": """shop, store, seller, merchant, retailer, site, pood, kauplus, müüja, магазин,
        продавец, veikals, parduotuvė, kauppa, sklep, obchod""",
    "language": "language, lang, keel, язык",
    "date": "observed at, date, last seen, timestamp, scraped at, kuupäev, aeg, дата",
    "id": "id, offer id, row id, item id, ид",
    "is_from_price": "is from price",
    "group_id": "item group id, group id",
    "option1": """option1, option1 value, option value 1, color, colour, värv, värvus, цвет, krāsa,
        spalva, väri, farbe, kolor, barva""",
    "option2": """option2, option2 value, option value 2, size, suurus, размер, izmērs, dydis, koko,
        größe, rozmiar, velikost""",
    "option3": "option3, option3 value, option value 3",
    **{f"option{n}_name": f"option{n} name, option name {n}" for n in (1, 2, 3)},
}
# Each other field has the meanings that the words of its heading may have, the surest first.
_MEANINGS = {
    "name": "name, title, name article, name regular, name title, product",
    "sku": """sku, sku code, sku number, product code, article number, article code, article,
        product number, code, stock code, purchase code, purchase article, purchase sku""",
    "gtin": "barcode, barcode code, barcode number",
    "mpn": """part, part number, part code, brand part number, brand part, brand code,
        brand article, brand article number, brand number, brand sku""",
    "brand": "brand, brand name, brand title",
    "description": "description, description regular, description article",
    "category": """category, category name, category title, category regular, product type, group,
        group name, group article""",
    "availability": """stock, stock quantity, stock piece, stock quantity piece, stock total,
        stock unit""",
    "url": "link, link article",
    "image_url": "image link, image",
    "currency": "currency, currency code, currency price",
    "condition": "condition",
    "vat_rate": "vat rate, vat",
    "sale_period": "sale price period date, sale price period, sale period, discount period",
}
_BY_HEADING = {plain(it): (it, 0) for it in USER_FIELDS if it not in (*_MEANINGS, *AMOUNTS)} | {
    plain(heading): (field, rank)
    for field, headings in _WHOLE_HEADINGS.items()
    for rank, heading in enumerate(phrases(headings))
}
_BY_MEANINGS = {
    frozenset(words.split()): (field, rank)
    for field, each in _MEANINGS.items()
    for rank, words in enumerate(phrases(each))
}
_FILLERS = {"neutral", "language", MONEY}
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
    words, values = list(map(_meanings_of_path, texts)), values_of(sample, len(texts))
    given = {field: it for field, name in chosen.items() if (it := positions_of(name, texts))}
    taken = {at for each in given.values() for at in each}
    ranked: dict[str, list[tuple[float, int]]] = {}
    prices = []
    for at, text in enumerate(texts):
        if at in taken or not text:
            continue
        if _says_if_vat_is_in(text, values[at]):
            ranked.setdefault("has_vat", []).append((0, at))
        elif known := _BY_HEADING.get(plain(text)) or _field_of(text, words[at], values[at]):
            ranked.setdefault(known[0], []).append((known[1], at))
        elif price := price_column(at, words[at], values[at]):
            prices.append(price)
    found = {field: [at for _, at in sorted(each)] for field, each in ranked.items()}
    found |= choose_prices(prices, "price" in chosen)
    # A column that says that it has no VAT has none, even if the user takes it for the price.
    if "price" in given and is_net(words[given["price"][0]]):
        given.setdefault("net_price", given["price"])
    found = {field: at for field, at in found.items() if field not in chosen} | given
    if "sale_price" in found and len(found.keys() & set(PRICES)) > 1:
        taken = {at for each in found.values() for at in each}
        free = {at: each for at, each in enumerate(values) if at not in taken}
        found = sale_terms(texts, free) | found
    if sample:
        _add_by_values(found, words, values, has_price_headings=bool(prices))
    return {field: at for field, at in found.items() if field in given or field not in chosen}


def _meanings_of_path(heading: str) -> frozenset[str]:
    """Return a heading's meanings. The nested `price.vat` is the price's VAT, and not a price."""
    parent, _, key = heading.rpartition(".")
    if parent and " " not in heading and meanings_of(key) - {"rate", "neutral"} == {"vat"}:
        words = meanings_of(parent)
        return meanings_of(heading if words & {"with", "without"} or "price" not in words else key)
    return meanings_of(heading)


def _says_if_vat_is_in(heading: str, values: ColumnValues) -> bool:
    """Return whether a column such as "Tax included" has a yes or a no for each price."""
    words = meanings_of(heading) - _FILLERS - {"product"}
    if words in ({"vat", "price"}, {"vat", "with", "price"}):
        return values.are_yes_or_no and not values.are_digits
    return words == {"vat", "with"} and values.are_yes_or_no


def values_of(sample: Sequence[Sequence[Any]], width: int) -> list[ColumnValues]:
    rows = sample[:_SAMPLE_ROWS]
    return [ColumnValues([r[at] if at < len(r) else None for r in rows]) for at in range(width)]


def positions_of(heading: str, headings: Sequence[str]) -> list[int]:
    """Return where a heading is. Its case and punctuation count only if several differ by them."""
    exact = [at for at, each in enumerate(headings) if heading and each.strip() == heading]
    name = plain(heading)
    return exact or [at for at, each in enumerate(headings) if name and plain(each) == name]


def _field_of(text: str, words: frozenset[str], values: ColumnValues) -> tuple[str, float] | None:
    """Return the field, other than a price, that a heading's words name, and the heading's rank."""
    telling = words - _FILLERS
    if telling & {"sale", "discount"} and len(ends := telling & {"start", "end"}) == 1:
        is_date = "date" in telling or not (values.are_amounts or not values.texts)
        return (f"sale_{min(ends)}", 0) if is_date or "without" not in telling else None
    known = _BY_MEANINGS.get(telling) or _BY_MEANINGS.get(telling - {"product"})
    if known is None:
        return ("currency", 9) if plain(text) == "currencyid" else None
    field, rank = known
    if field == "vat_rate" and (MONEY in words or not _are_rates(values, "rate" in words)):
        return None
    if field == "url" and values.are_pictures:
        return "image_url", 9
    if telling == {"product"} and values.are_codes:
        return "sku", 99
    if plain(text) in ("products", "items") and not values.are_words:
        return None  # This is the key of a list in JSON.
    return field, rank + ("language" in words) / 2 + ("short" in text.lower()) / 4


def _are_rates(values: ColumnValues, is_said: bool) -> bool:
    """Return whether a column headed VAT has its rates, and not its amounts."""
    rates = {each.rstrip("% ").replace(",", ".") for each in values.texts}
    if is_said or any("%" in each for each in values.texts):
        return True
    return 0 < len(rates) <= min(4, len(values.texts) / 3) and all(map(str.isdigit, rates))


def _add_by_values(
    found: FieldPositions,
    words: Sequence[frozenset[str]],
    values: Sequence[ColumnValues],
    *,
    has_price_headings: bool,
) -> None:
    """Add the fields that no heading names, from the columns whose headings allow it."""

    def free(*allowed: str) -> dict[int, ColumnValues]:
        taken = {at for each in found.values() for at in each}
        harmless = {UNKNOWN, "product", *_FILLERS, *allowed}
        return {at: it for at, it in enumerate(values) if at not in taken and words[at] <= harmless}

    for field, test in _BY_VALUES.items():
        if field not in found:
            allowed = {*_MEANINGS[field].replace(",", " ").split(), "type"} - {"price"}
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
