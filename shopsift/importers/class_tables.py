"""Reads a statistician's tables: the classes of products or categories, and their weights."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from shopsift.errors import InputError
from shopsift.importers.opening import Source
from shopsift.importers.tables.heading_words import plain
from shopsift.importers.tables.sheets import csv_table, workbook_tables
from shopsift.importers.tables.values import (
    decimal_mark,
    read_number_code,
    read_price,
    read_shop,
    read_text,
)
from shopsift.importers.tables.workbooks import is_workbook

# These are the columns that can say what a row is about. The first that a row fills counts.
KEYS = ("offer_id", "product_id", "gtin", "url", "sku", "name", "category")
# Of a field's headings, an earlier one is preferred.
_HEADINGS = {
    "class": "class classcode classid coicop ecoicop coicopcode klass klassikood класс кодкласса"
    " classname klassinimi group grupp rühm группа",
    "weight": "weight weights share kaal kaalud osakaal osatähtsus вес доля",
    "shop": "shop store pood kauplus магазин",
    "offer_id": "offerid pakkumiseid",
    "product_id": "productid tooteid id",
    "gtin": "gtin ean ean13 eankood barcode ribakood vöötkood triipkood штрихкод",
    "url": "url link address aadress ссылка",
    "sku": "sku tootekood артикул",
    "name": "name productname product nimetus tootenimi toode nimi название наименование товар",
    "category": "category shopcategory shopscategory kategooria poekategooria категория",
}
_FIELDS = {field: list(map(plain, words.split())) for field, words in _HEADINGS.items()}
Complain = Callable[[str], None]
_Cells = dict[str, Any]


class ClassKey(NamedTuple):
    # This is one of `KEYS`.
    field: str
    # The shop and the value are `folded`. A key without a shop holds in all shops.
    shop: str | None
    value: str


def folded(text: str) -> str:
    """Return a name in the form in which the tables' names are compared with the store's."""
    text = unicodedata.normalize("NFKC", text)
    return " ".join(text.casefold().replace(">", " > ").split())


def read_classes(path: Path, complain: Complain) -> dict[ClassKey, str]:
    """Return the class that each row gives. A bad row is told to `complain`, and skipped."""
    classes, spellings = dict[ClassKey, str](), dict[str, str]()
    for place, cells in _rows(path, "class", KEYS, complain):
        try:
            if name := read_text(cells["class"]):
                name = spellings.setdefault(folded(name), name)
                if (earlier := classes.setdefault(_key(cells), name)) != name:
                    raise InputError(f"an earlier row gives it the class {earlier[:40]}")
        except InputError as error:
            complain(f"{path}, {place}: {error}; skipped")
    if not classes:
        raise InputError(f"{path} gives no class to anything")
    return classes


def read_weights(path: Path, field: str, complain: Complain) -> dict[str, float]:
    """Return the weight of each `folded` class or category, as `field` says.

    A bad weight raises `InputError`, since an index without it would be wrong.
    """
    rows = list(_rows(path, "weight", dict.fromkeys((field, "class")), complain))
    texts = [(read_text(cells["weight"]) or "").rstrip("%‰ ") for _, cells in rows]
    mark, weights = decimal_mark(texts) or _shared_mark(texts), dict[str, float]()
    for (place, cells), text in zip(rows, texts, strict=True):
        if not text or not (name := read_text(cells.get(field, cells.get("class")))):
            continue
        is_number = isinstance(cells["weight"], int | float)
        try:
            weight = _weight(cells["weight"] if is_number else text, mark)
            if weights.setdefault(folded(name), weight) != weight:
                raise InputError(f"an earlier row gives {name[:40]} another weight")
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from error
    if not any(weights.values()):
        raise InputError(f"{path} has no weight above zero")
    return weights


def _shared_mark(texts: list[str]) -> str | None:
    """Return the mark that all weights have, since their ratios are then the same either way."""
    given = list(filter(None, texts))
    return next((m for m in ".," if all(re.fullmatch(rf"\d+\{m}\d+", it) for it in given)), None)


def _weight(cell: str | float, mark: str | None) -> float:
    text = str(cell)
    if not text[:1].isdigit():
        raise InputError(f"the weight {text[:40]} is not a number from 0 up")
    try:
        return float(read_price(cell, mark) or 0)
    except InputError as error:
        raise InputError(f"the weight {text[:40]} is not one clear number, such as 12.5") from error


def _key(cells: _Cells) -> ClassKey:
    shop = read_text(cells.get("shop"))
    for field in KEYS:
        cell = cells.get(field)
        if value := read_number_code(cell, field) if field in ("gtin", "sku") else read_text(cell):
            return ClassKey(field, shop and folded(read_shop(shop)), folded(value))
    raise InputError("it names no product and no category")


def _rows(
    path: Path, needed: str, one_of: Collection[str], complain: Complain
) -> Iterator[tuple[str, _Cells]]:
    """Yield each row's place and cells, from the first sheet that has the wanted columns."""

    def columns(headings: Sequence[Any]) -> dict[str, int]:
        texts = [plain(each) for each in headings]
        found = {
            field: texts.index(heading)
            for field, known in _FIELDS.items()
            if (heading := next((each for each in known if each in texts), None))
        }
        return found if needed in found and found.keys() & set(one_of) else {}

    def find_headings(rows: Sequence[Sequence[Any]]) -> tuple[tuple[int, int], int]:
        at = next((at for at, row in enumerate(rows) if columns(row)), None)
        return (at is not None, 0), at or 0

    try:
        with ExitStack() as stack:
            if is_workbook(source := Source(path)):
                sheets = workbook_tables(source, None, find_headings)
            else:
                sheets = iter([stack.enter_context(csv_table(source, None, find_headings))[0]])
            if not (sheet := next((each for each in sheets if columns(each.headings)), None)):
                wanted = f"{needed} and one of {', '.join(one_of)}"
                raise InputError(f"it must be CSV or a workbook, with the columns {wanted}")
            places = columns(sheet.headings)
            for place, row in sheet.rows:
                if isinstance(row, str):
                    complain(f"{path}, {place}: {row}; skipped")
                elif not columns(row):
                    yield place, {f: row[at] if at < len(row) else None for f, at in places.items()}
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
