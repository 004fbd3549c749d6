"""Says which field a single heading names. `price_columns` does that for amounts."""

from shopsift.extract.heuristics.vocabulary import phrases
from shopsift.importers.tables.column_values import ColumnValues
from shopsift.importers.tables.heading_words import (
    MONEY,
    meanings_of,
    plain,
)
from shopsift.importers.tables.price_quantities import is_quantity_column

# A mistake in these fields would move an offer to another shop, day or id, or change its name, so
# only a whole heading counts.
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
FIELD_WORDS = {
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
_BY_HEADING = {
    plain(heading): (field, rank)
    for field, headings in _WHOLE_HEADINGS.items()
    for rank, heading in enumerate(phrases(headings))
}
_BY_MEANINGS = {
    frozenset(words.split()): (field, rank)
    for field, each in FIELD_WORDS.items()
    for rank, words in enumerate(phrases(each))
}
FILLERS = {"neutral", "language", MONEY}


def field_named(
    heading: str, words: frozenset[str], values: ColumnValues
) -> tuple[str, float] | None:
    """Return the field, other than a price, that a heading names, and the heading's rank."""
    if _says_if_vat_is_in(heading, values):
        return "has_vat", 0
    if is_quantity_column(heading, values):
        return "price_quantity", 0
    return _BY_HEADING.get(plain(heading)) or _by_words(heading, words, values)


def meanings_of_path(heading: str) -> frozenset[str]:
    """Return a heading's meanings. The nested `price.vat` is the price's VAT, and not a price."""
    parent, _, key = heading.rpartition(".")
    if parent and " " not in heading and meanings_of(key) - {"rate", "neutral"} == {"vat"}:
        words = meanings_of(parent)
        return meanings_of(heading if words & {"with", "without"} or "price" not in words else key)
    return meanings_of(heading)


def _says_if_vat_is_in(heading: str, values: ColumnValues) -> bool:
    """Return whether a column such as "Tax included" has a yes or a no for each price."""
    words = meanings_of(heading) - FILLERS - {"product"}
    if words in ({"vat", "price"}, {"vat", "with", "price"}):
        return values.are_yes_or_no and not values.are_digits
    return words == {"vat", "with"} and values.are_yes_or_no


def _by_words(text: str, words: frozenset[str], values: ColumnValues) -> tuple[str, float] | None:
    telling = words - FILLERS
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
