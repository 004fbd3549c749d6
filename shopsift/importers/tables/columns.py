"""Recognising which column holds which field, by headings in Estonian, Russian and English."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from shopsift.errors import InputError
from shopsift.extract.heuristics.vocabulary import phrases
from shopsift.records import Role, fields_with

# Each field's headings are in order of preference. A field that is not here goes by its own name.
_HEADINGS = {
    "name": """name, product name, title, product title, item name, nimetus, toote nimetus,
        tootenimetus, toote nimi, tootenimi, kauba nimetus, nimi, pealkiri, наименование,
        наименование товара, название, название товара, имя, product, item, toode, kaup, товар""",
    "price": """price incl vat, price with vat, price inc vat, gross price, hind km-ga,
        hind koos km-ga, hind käibemaksuga, цена с ндс, variant price, price, current price,
        selling price, retail price, product price, müügihind, jaehind, hind, розничная цена, цена,
        стоимость""",
    "sale_price": """sale price, special price, discount price, discounted price, soodushind,
        kampaaniahind, цена со скидкой, акционная цена, цена по акции""",
    "regular_price": """regular price, list price, old price, original price, compare at price,
        variant compare at price, rrp, tavahind, vana hind, täishind, старая цена, обычная цена,
        базовая цена""",
    "net_price": """net price, price excl vat, price ex vat, price without vat, price tax excl,
        price tax excluded, hind km-ta, hind ilma km-ta, hind käibemaksuta, hind ilma käibemaksuta,
        km-ta hind, netohind, цена без ндс, цена нетто""",
    "member_price": """member price, loyalty price, club price, card price, kliendihind,
        kliendikaardi hind, hind kliendikaardiga, püsikliendi hind, цена по карте, клубная цена""",
    "promotion": "promotion",
    "condition": "condition, item condition, google shopping condition, seisukord, состояние",
    "currency": "currency, price currency, currency code, valuuta, vääring, валюта",
    "sku": """sku, variant sku, product code, item code, article number, article, item number,
        tootekood, toote kood, kaubakood, artikkel, artikli nr, artiklikood, артикул, код товара,
        code, reference, kood, код""",
    "gtin": """gtin, ean, ean13, gtin13, upc, barcode, variant barcode, ean code, isbn,
        gtin upc ean or isbn, triipkood, ribakood, vöötkood, ean kood, штрихкод, штрих-код""",
    "mpn": """mpn, part number, manufacturer part number, google shopping mpn, tootja kood,
        артикул производителя, код производителя""",
    "brand": """brand, brands, brand name, manufacturer, vendor, kaubamärk, bränd, tootja, бренд,
        производитель, торговая марка, марка""",
    "description": "description, body html, short description, kirjeldus, tootekirjeldus, описание",
    "category": """category, categories, product type, product category, breadcrumbs, kategooria,
        kategooriad, tootegrupp, категория, категории, группа, раздел""",
    "availability": """availability, in stock, stock status, available, stock,
        variant inventory qty,
        inventory quantity, saadavus, laoseis, laos, наличие, в наличии, остаток""",
    "url": """url, link, product url, page url, aadress, toote link, viide, ссылка,
        адрес, ссылка на товар""",
    "image_url": """image url, image link, variant image, variant image url, image, images,
        image src, product image url, image urls, main image, picture, photo, pilt, pildi link,
        pildi aadress, pildid, изображение, изображения, картинка, фото""",
    "shop": """shop, store, seller, merchant, retailer, site, pood, kauplus, müüja, магазин,
        продавец""",
    "language": "language, lang, keel, язык",
    "date": "observed at, date, last seen, timestamp, scraped at, kuupäev, aeg, дата",
    "id": "id, offer id, row id, item id, ид",
    # The rest describe variants and sales in the exports of Shopify, WooCommerce and Google.
    "handle": "handle, url handle",
    "type": "type",
    "parent": "parent",
    "sale_period": "sale price effective date, date sale price ends",
    "option1": "option1 value, attribute 1 values, color, colour, värv, värvus, цвет",
    "option2": "option2 value, attribute 2 values, size, suurus, размер",
    "option3": "option3 value, attribute 3 values",
    **{f"option{n}_name": f"option{n} name, attribute {n} name" for n in (1, 2, 3)},
    "group_id": "item group id, group id",
}
# These are the fields that `--column` can name.
USER_FIELDS = [*fields_with(Role.READ), "sale_price", "url", "shop", "language", "date", "id"]
_CURRENCY = re.compile(
    r"[\s,(\[/_]+(€|eur|euro|eurot|\$|usd|руб\.?|rub|₽|£|gbp|sek)(?:/\w+)?[)\]]?$", re.I
)


class NoNameColumnError(InputError):
    """A table in which no heading is known to mean the offers' names."""

    def __init__(self, headings: str) -> None:
        super().__init__(headings)
        self._headings = headings

    def __str__(self) -> str:
        return self.advising("--column name=HEADING")

    def advising(self, option: str) -> str:
        return f"no column holds names: choose one with {option} (it has {self._headings})"


def plain(heading: object) -> str:
    """Return a heading without its case, spacing, punctuation, diacritics and currency."""
    text = unicodedata.normalize("NFD", _CURRENCY.sub("", str(heading).strip()).casefold())
    return "".join(each for each in text if each.isalnum())


_KNOWN = {
    plain(heading): (field, rank)
    for field, headings in ({field: field for field in USER_FIELDS} | _HEADINGS).items()
    for rank, heading in enumerate(phrases(headings))
}
_NAME_HEADINGS = set(phrases(_HEADINGS["name"]))


def recognise(headings: Iterable[object], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """Map each field to the positions of its columns, the preferred heading first.

    `chosen` maps fields to the headings that the user named, which override the built-in ones.
    """
    wanted = {plain(heading): field for field, heading in chosen.items()}
    ranked: dict[str, list[tuple[int, int]]] = {}
    for position, heading in enumerate(headings):
        name = plain(heading) if heading is not None and len(str(heading)) < 200 else ""
        fields = [field for field, given in chosen.items() if plain(given) == name and name]
        # A column that says that it has no VAT has none, even if the user takes it for the price.
        if "price" in fields and _KNOWN.get(name, ("",))[0] == "net_price":
            fields.append("net_price")
        if name not in wanted and (known := _KNOWN.get(name)) and known[0] not in chosen:
            ranked.setdefault(known[0], []).append((known[1], position))
        for field in fields:
            ranked.setdefault(field, []).append((0, position))
    # Only the best heading counts for the price. Where its cell is empty, another column may hold
    # another kind of price, such as one without VAT.
    best = min(ranked.get("price", [(0, 0)]))[0]
    return {
        field: [position for rank, position in sorted(each) if field != "price" or rank == best]
        for field, each in ranked.items()
    }


def is_name_heading(text: str, chosen: Mapping[str, str]) -> bool:
    """Return whether a cell is a heading for names: a quick test for a repeated header row."""
    if len(text) > 40:
        return False
    return text == chosen["name"] if "name" in chosen else text.casefold() in _NAME_HEADINGS


def currency_in(heading: object) -> str | None:
    """Return the currency at the end of a heading, such as the "€" of "Hind (€)"."""
    match = _CURRENCY.search(str(heading).strip())
    return match[1] if match else None


def check(headings: list[object], columns: dict[str, list[int]], chosen: Mapping[str, str]) -> None:
    """Refuse a table that has no names, or lacks a column that the user named."""
    shown = ", ".join(str(each)[:30] for each in headings[:15] if each not in (None, ""))
    for field, heading in chosen.items():
        if field not in columns:
            raise InputError(f"it has no column {heading}; its headings are {shown}")
    if "name" not in columns:
        raise NoNameColumnError(shown)
