"""Magento's export of products.

A configurable product lists its variants, which are rows of their own, often before it. A further
row for a store view has only what differs there.
"""

import re
from functools import lru_cache
from typing import Any

from shopsift.importers.entries import ReadOptions
from shopsift.importers.tables import columns, times
from shopsift.importers.tables.columns import FieldPositions
from shopsift.importers.tables.exports.export import (
    Cells,
    Export,
    Table,
    inherited,
    is_false,
    less_percent,
    word,
)

# The second heading of a pair is that of Magento 1.
_HEADINGS = {
    "sku": "sku",
    "view": "store_view_code, _store",
    "set": "attribute_set_code, _attribute_set",
    "type": "product_type, _type",
    "category": "categories, _category",
    "name": "name",
    "description": "description, short_description",
    "online": "product_online, status",
    "visibility": "visibility",
    "price": "price",
    "sale_price": "special_price",
    "sale_start": "special_price_from_date, special_from_date",
    "sale_end": "special_price_to_date, special_to_date",
    "created": "created_at",
    "image_url": "base_image, image",
    "attributes": "additional_attributes",
    "availability": "is_in_stock",
    "quantity": "qty",
    "manage_stock": "manage_stock",
    "use_default": "use_config_manage_stock",
    "price_type": "bundle_price_type",
    "variants": "configurable_variations",
    "labels": "configurable_variation_labels",
}
_IN_ATTRIBUTES = ("brand", "gtin", "mpn", "condition")
_SHARED = ("name", "brand", "description", "category", "image_url")
_PAIR = re.compile(r"(?:^|,)\s*(\w+)=")


class Magento(Export):
    platform = "Magento"

    def __init__(self, columns: FieldPositions, read_options: ReadOptions) -> None:
        super().__init__(columns, read_options)
        # Dates are in the locale of whoever exported them, which is American unless one shows it.
        self._day_first = False

    @staticmethod
    def columns_in(table: Table) -> FieldPositions | None:
        found = table.find(_HEADINGS)
        own = table.find({"own": "store_view_code, attribute_set_code, product_online"})
        if not ("sku" in found and "name" in found and (own or "_attribute_set" in table.headings)):
            return None
        others = (*_IN_ATTRIBUTES, "url")
        return {it: at for it, at in table.recognised.items() if it in others} | found

    def survey(self, cells: Cells) -> None:
        dates = (cells.get(key) for key in ("created", "sale_start", "sale_end"))
        self._day_first |= bool(times.days_come_first(it for it in dates if "/" in str(it)))
        if cells.get("view"):
            return
        self.remember(f"row {word(cells['sku'])}", {"is_seen": True})
        labels = _pairs(cells.get("labels"))
        shared = {key: cells.get(key) for key in (*_SHARED, "online")} | _attributes(cells)
        for variant in str(cells.get("variants") or "").split("|"):
            choices = _pairs(variant)
            if sku := choices.pop("sku", None):
                options = {labels.get(code, code): choice for code, choice in choices.items()}
                note = shared | {"options": options, "group_id": cells["sku"]}
                self.remember(f"variant {word(sku)}", note)

    def offer(self, cells: Cells) -> Cells | None:
        sku, kind = word(cells["sku"]), word(cells.get("type"))
        is_a_view = cells.get("view") and self.recall(f"row {sku}")
        if kind in ("configurable", "grouped") or is_a_view or not (sku or cells["name"]):
            return None
        product = self.recall(f"variant {sku}")
        cells = inherited(inherited(cells, _attributes(cells), _IN_ATTRIBUTES), product, _SHARED)
        is_only_a_variant = word(cells.get("visibility")).startswith(("not visible", "1"))
        states = [cells.get("online"), product.get("online") if is_only_a_variant else None]
        is_untracked = is_false(cells.get("manage_stock")) and is_false(cells.get("use_default"))
        stock = cells.get("availability")
        image = str(cells["image_url"] or "")
        path = str(cells["category"] or "").split(",")[-1].removeprefix("Default Category")
        options = product.get("options") or {}
        return (cells | (self._bundle_prices(cells) if kind == "bundle" else {})) | {
            "name": _without_choices(cells["name"], list(options.values())),
            "options": options,
            "group_id": product.get("group_id"),
            "category": path.strip("/").replace("/", " > "),
            # A picture's path is no address without the shop's folder of media.
            "image_url": image if "://" in image else None,
            "availability": 1
            if is_untracked
            else cells.get("quantity")
            if stock is None
            else stock,
            **{key: self._date(cells.get(key)) for key in ("sale_start", "sale_end")},
            "is_hidden": any(word(each) in ("0", "2", "disabled") for each in states),
        }

    def _bundle_prices(self, cells: Cells) -> Cells:
        """A bundle's special price is a percentage, and a dynamic one costs what its parts do."""
        is_dynamic = word(cells.get("price_type")) == "dynamic"
        price = None if is_dynamic else self.amount(cells.get("price"))
        share = self.amount(cells.get("sale_price"))
        return {"price": price, "sale_price": price and share and less_percent(price, 100 - share)}

    def _date(self, cell: Any) -> Any:
        """Return a date with slashes as one that can be read in only one way."""
        if match := re.match(r"(\d\d?)/(\d\d?)/(\d{4}|\d\d)\b", str(cell)):
            day, month = (match[1], match[2]) if self._day_first else (match[2], match[1])
            return f"{day}.{month}.{match[3]}"
        return cell


def _pairs(cell: Any) -> dict[str, str]:
    """Return the pairs in a cell such as `color=Red,size=S`."""
    _, *parts = _PAIR.split(str(cell or ""))
    return {code: text.strip('" ') for code, text in zip(parts[::2], parts[1::2], strict=True)}


def _attributes(cells: Cells) -> Cells:
    """Return the standard fields among a row's additional attributes."""
    pairs = _pairs(cells.get("attributes"))
    return {field: text for code, text in pairs.items() if (field := _field_of(code))}


@lru_cache(maxsize=1024)
def _field_of(code: str) -> str | None:
    return next((each for each in columns.recognise([code], {}) if each in _IN_ATTRIBUTES), None)


def _without_choices(name: Any, choices: list[str]) -> Any:
    """Return "Shirt-S-Red" without its choices, which are added again as in any variant's name."""
    text = str(name or "")
    for _ in choices:
        text = next((text[: -len(it) - 1] for it in choices if text.endswith(f"-{it}")), text)
    return text or name
