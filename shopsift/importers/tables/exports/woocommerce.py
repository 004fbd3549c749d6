"""WooCommerce's export of products, in any language.

Its headings are translated, and differently in each version, but its values and the order of its
columns are not. A full export is read by that order, and one of chosen columns by its words.
"""

import re

from shopsift.importers.tables.columns import FieldPositions
from shopsift.importers.tables.exports.export import (
    Cells,
    Export,
    Table,
    inherited,
    is_false,
    options_in,
    word,
)
from shopsift.importers.tables.heading_words import meanings_of
from shopsift.importers.tables.values import read_text

_TYPES = re.compile(r"(?:simple|variable|variation|grouped|external|subscription|bundle)\b")
_PARENT_TYPES = ("variable", "grouped")
_PUBLISHED = re.compile(
    r"(?i)publi|pubbl|avalda|опубл|veröff|julkais|paskelb|zveřej|zverej|közzét|udgiv"
)
_PARENT = re.compile(
    r"(?i)parent|vanem|ülem|родител|батьк|übergeordnet|nadrzędn|nadřaz|vecāk|tėvin|superior|genitore"
)
_AS_IN_ANY_LIST = """id name sku gtin mpn brand description category image_url availability price
    sale_price regular_price sale_start sale_end"""
# These are the distances of columns from the tax status, and from the last of the dimensions.
_FROM_TAX = {"name": -8, "published": -7, "sale_start": -2, "sale_end": -1, "availability": 2}
_FROM_HEIGHT = {"sale_price": 3, "regular_price": 4, "category": 5, "image_url": 8, "parent": 11}
_SHARED = ("name", "brand", "description", "category", "image_url")


class WooCommerce(Export):
    platform = "WooCommerce"
    # Prices have the shop's own decimal mark, and no mark for thousands.
    decimal_mark = None

    @staticmethod
    def columns_in(table: Table) -> FieldPositions | None:
        types = (
            at
            for at, heading in enumerate(table.headings)
            if at == 1 or meanings_of(heading) == {"type"}
            if 2 * sum(bool(_TYPES.match(it)) for it in table.texts(at)) > len(table.sample)
        )
        if (type_at := next(types, None)) is None:
            return None
        found = {it: at for it, at in table.recognised.items() if it in _AS_IN_ANY_LIST.split()}
        for key, pattern in (("published", _PUBLISHED), ("parent", _PARENT)):
            named = [at for at, it in enumerate(table.headings) if pattern.search(it)]
            found |= {key: named[:1]} if named else {}
        for end in ("start", "end"):
            named = [at for at, it in enumerate(table.headings) if {end, "date"} <= meanings_of(it)]
            found = ({f"sale_{end}": named[:1]} if named else {}) | found
        if by_order := _by_order(table):
            found.pop("price", None)
        return found | by_order | _attributes(table) | {"type": [type_at]}

    def survey(self, cells: Cells) -> None:
        if word(cells["type"]).startswith("variable"):
            for key in (read_text(cells.get("sku")), f"id:{read_text(cells.get('id'))}"):
                self.remember(str(key), cells)

    def offer(self, cells: Cells) -> Cells | None:
        if word(cells["type"]).startswith(_PARENT_TYPES):
            return None
        parent = read_text(cells.get("parent"))
        product = self.recall(parent.replace("id: ", "id:")) if parent else {}
        is_hidden = is_false(cells.get("published")) or is_false(product.get("published"))
        if not (parent or "variation" in word(cells["type"])):
            return cells | {"is_hidden": is_hidden}
        # A comma inside an attribute's value is escaped.
        options = {
            label: it.replace("\\,", ",") for label, it in options_in(cells, product).items()
        }
        return inherited(cells, product, _SHARED) | {
            "options": options,
            "group_id": parent if options else None,
            "is_hidden": is_hidden,
        }


def _by_order(table: Table) -> FieldPositions:
    """Return the columns of an export that has all the usual ones, or else none."""
    width = len(table.headings)
    has_unit = [bool(re.search(r"[(（].+[)）]", each)) for each in table.headings]
    for tax in (11, 12):
        # The later place is that of versions with a barcode, and older ones lack "low stock" too.
        for height in (tax + 9, tax + 10):
            if (
                height + _FROM_HEIGHT["parent"] < width
                and all(has_unit[height - 3 : height + 1])
                and "taxable" in table.texts(tax)
            ):
                found = {key: [tax + distance] for key, distance in _FROM_TAX.items()}
                found |= {key: [height + distance] for key, distance in _FROM_HEIGHT.items()}
                return found | {"id": [0], "sku": [2], "description": [tax - 3, tax - 4]}
    return {}


def _attributes(table: Table) -> FieldPositions:
    """Return the columns of attributes: of those with one number, its name and then its value."""
    numbered = {
        at: match[1]
        for at, heading in enumerate(table.headings)
        if (match := re.fullmatch(r"[^\d:]*\b(\d\d?)\b[^\d:]*", heading))
    }
    # A download has a number too, and ends with its URL.
    for at in [at for at in numbered if "link" in meanings_of(table.headings[at])]:
        has_id = at > 1 and "ID" in table.headings[at - 2]
        for each in range(at - 1 - has_id, at + 1):
            numbered.pop(each, None)
    found: FieldPositions = {}
    for at, number in numbered.items():
        if numbered.get(at + 1) == number and f"label{number}" not in found:
            found |= {f"label{number}": [at], f"choice{number}": [at + 1]}
    return found
