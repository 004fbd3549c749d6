"""Shopify's export of products, with its current headings or its older ones.

A product's first row has its title and its first variant. Its other rows have the same handle, and
each adds a variant or only a picture.
"""

from typing import Any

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

_HEADINGS = {
    "handle": "url handle, handle",
    "id": "id",
    "name": "title",
    "description": "description, body html",
    "brand": "vendor",
    "category": "product category, type",
    "url": "url",
    "published": "published on online store, published",
    "status": "status",
    "sku": "sku, variant sku",
    "gtin": "variant barcodes, barcodes, barcode, variant barcode",
    "mpn": "google shopping manufacturer part number mpn, google shopping mpn",
    "condition": "google shopping condition",
    "price": "price, variant price",
    "regular_price": "compare at price, variant compare at price",
    "tracker": "inventory tracker, variant inventory tracker",
    "availability": "inventory quantity, variant inventory qty",
    "policy": "continue selling when out of stock, variant inventory policy",
    # In a variant's row, the product's column has only the gallery's next picture.
    "image_url": "variant image url, variant image",
    "gallery": "product image url, image src",
    **{f"label{n}": f"option{n} name" for n in (1, 2, 3)},
    **{f"choice{n}": f"option{n} value" for n in (1, 2, 3)},
}
_SHARED = ("name", "brand", "description", "category", "url", "condition", "status", "published")


class Shopify(Export):
    platform = "Shopify"

    @staticmethod
    def columns_in(table: Table) -> FieldPositions | None:
        found = table.find(_HEADINGS)
        own = {"choice1", "tracker", "policy", "gallery"} & found.keys() or table.find(
            {"own": "url handle, variant price"}
        )
        return found if own and found.keys() >= {"handle", "name"} else None

    def survey(self, cells: Cells) -> None:
        if cells["name"] and not self.recall(str(cells["handle"])):
            self.remember(str(cells["handle"]), cells)

    def offer(self, cells: Cells) -> Cells | None:
        product = self.recall(str(cells["handle"])) if cells["handle"] else cells
        is_variant = any(cells.get(field) for field in ("choice1", "sku", "price"))
        if not is_variant and (not cells["name"] or product.get("price")):
            return None
        cells = inherited(cells, product, _SHARED)
        options = options_in(cells, product)
        options = {label: it for label, it in options.items() if it.lower() != "default title"}
        status = word(cells["status"])
        return cells | {
            "options": options,
            "group_id": cells["handle"] if options else None,
            "image_url": cells.get("image_url") or product.get("gallery") or cells.get("gallery"),
            "availability": _stock(cells),
            "is_hidden": status in ("draft", "archived") or is_false(cells["published"]),
        }


def _stock(cells: Cells) -> Any:
    """Return what says whether a variant can be bought, which it always can if it is untracked."""
    is_untracked = "tracker" in cells and not word(cells["tracker"])
    if is_untracked or word(cells.get("policy")) in ("continue", "true"):
        return "InStock"
    return cells.get("availability")
