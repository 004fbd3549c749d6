"""The export of Wix Stores, from its older catalogue or its newer one.

A product's row is followed by rows for its variants and, in the newer one, for its pictures. An
older variant has a surcharge, and a newer one a price.
"""

import re
from decimal import Decimal
from typing import Any

from shopsift.importers.tables.columns import FieldPositions
from shopsift.importers.tables.exports.export import (
    Cells,
    Export,
    Table,
    inherited,
    is_false,
    less_percent,
    options_in,
    word,
)

_OPTIONS = range(1, 7)
_HEADINGS = {
    "handle": "handleId, handle",
    "type": "fieldType",
    "name": "name",
    "description": "description, plainDescription",
    "image_url": "productImageUrl, media",
    "category": "collection, primaryCategorySlug, categorySlugs",
    "brand": "brand",
    "sku": "sku",
    "gtin": "barcode",
    "price": "price",
    "regular_price": "strikethroughPrice",
    "surcharge": "surcharge",
    "discount_mode": "discountMode",
    "discount": "discountValue",
    "visible": "visible",
    "availability": "inventory",
    **{f"label{n}": f"productOptionName{n}" for n in _OPTIONS},
    **{f"choice{n}": f"productOptionDescription{n}, productOptionChoices{n}" for n in _OPTIONS},
}
_SHARED = ("name", "description", "category", "brand", "discount_mode", "discount", "availability")
_MEDIA = "https://static.wixstatic.com/media/"
_SWATCH = re.compile(r"(?i)^(?:#[\da-f]{3,8}|rgba?\(.*?\)):")


class Wix(Export):
    platform = "Wix"

    @staticmethod
    def columns_in(table: Table) -> FieldPositions | None:
        found = table.find(_HEADINGS)
        return found if found.keys() >= {"handle", "type", "name"} else None

    def survey(self, cells: Cells) -> None:
        kind, handle = word(cells["type"]), cells["handle"]
        if not self.recall(f"{kind} {handle}"):
            self.remember(f"{kind} {handle}", cells)

    def offer(self, cells: Cells) -> Cells | None:
        kind, handle = word(cells["type"]), cells["handle"]
        if kind == "media" or (kind == "product" and self.recall(f"variant {handle}")):
            return None
        product, options = cells, {}
        if kind == "variant":
            product = self.recall(f"product {handle}")
            options = {it: _SWATCH.sub("", text) for it, text in options_in(cells, product).items()}
            # A variant with a price of its own has its own former price too, or none.
            prices = ("price", "regular_price") if cells.get("price") is None else ()
            cells = inherited(cells, product, (*_SHARED, *prices, *(() if options else ["sku"])))
        media = product.get("image_url") or self.recall(f"media {handle}").get("image_url")
        picture = str(media or "").split(";")[0]
        return (cells | self._prices(cells)) | {
            "options": options,
            "group_id": handle if options else None,
            "category": str(cells.get("category") or "").split(";")[0],
            "image_url": picture if "://" in picture or not picture else _MEDIA + picture,
            "is_hidden": is_false(cells.get("visible")) or is_false(product.get("visible")),
        }

    def _prices(self, cells: Cells) -> Cells:
        if (price := self.amount(cells.get("price"))) is None:
            return {}
        price += self._signed(cells.get("surcharge"))
        if not (discount := self.amount(cells.get("discount"))):
            return {"price": price}
        is_share = word(cells.get("discount_mode")) == "percent"
        sale = less_percent(price, discount) if is_share else price - discount
        return {"price": price, "sale_price": max(sale, Decimal(0))}

    def _signed(self, cell: Any) -> Decimal:
        amount = self.amount(word(cell).lstrip("-")) or Decimal(0)
        return -amount if word(cell).startswith("-") else amount
