"""Completes the rows of variants in the exports of Shopify, WooCommerce and Google Merchant."""

import json
from typing import Any

from shopsift.importers.tables.values import read_text
from shopsift.store.journal.kv import KeyTable, connect

_INHERITED = ("name", "brand", "description", "category", "image_url", "url")
_OPTIONS = ("option1", "option2", "option3")
_OPTION_NAMES = tuple(f"{option}_name" for option in _OPTIONS)
_PARENT_TYPES = ("variable", "grouped")


class Variants:
    """Gives each variant's row the fields of its product's row, and a name of its own."""

    def __init__(self) -> None:
        # Products are kept on disk, because a sorted export has them all before any variant.
        self._products = KeyTable(connect(None), "products")

    def complete(self, cells: dict[str, Any]) -> dict[str, Any] | None:
        """Return a row's completed cells, or None if the row is no offer.

        A product that has variants is no offer, nor is a row that only adds a picture.
        """
        if "handle" in cells and "option1" in cells:
            return self._shopify(cells)
        if "parent" in cells and "type" in cells:
            return self._woocommerce(cells)
        return _named_by_options(cells)

    def _shopify(self, cells: dict[str, Any]) -> dict[str, Any] | None:
        handle = str(cells["handle"])
        if cells.get("name"):
            cells["category"] = cells.get("category") or cells.get("type")
            self._remember(handle, cells)
        if not any(cells.get(field) for field in ("option1", "sku", "price", "name")):
            return None
        return _named_by_options(self._inherit(handle, cells))

    def _woocommerce(self, cells: dict[str, Any]) -> dict[str, Any] | None:
        if str(cells["type"]).lower().startswith(_PARENT_TYPES):
            for key in (cells.get("sku"), f"id:{cells.get('id')}"):
                self._remember(str(key), cells)
            return None
        if not cells["parent"]:
            return cells
        return _named_by_options(self._inherit(str(cells["parent"]), cells))

    def _remember(self, key: str, cells: dict[str, Any]) -> None:
        shared = {
            field: cells[field] for field in (*_INHERITED, *_OPTION_NAMES) if cells.get(field)
        }
        self._products.replace(key, json.dumps(shared, default=str))

    def _inherit(self, key: str, cells: dict[str, Any]) -> dict[str, Any]:
        shared = json.loads(self._products.get(key) or "{}")
        shared["group_id"] = key if options_of(cells) else None
        return cells | {field: value for field, value in shared.items() if not cells.get(field)}


def options_of(cells: dict[str, Any]) -> dict[str, str]:
    """Return a variant's choices, each under its option's name or else its column's heading."""
    choices = {field: read_text(cells.get(field)) for field in _OPTIONS}
    return {
        read_text(cells.get(f"{field}_name")) or cells["headings"][field]: choice
        for field, choice in choices.items()
        if choice and choice.lower() != "default title"
    }


def _named_by_options(cells: dict[str, Any]) -> dict[str, Any]:
    """Return the cells with the options that the name lacks added to it: "Shirt - S / Red"."""
    name = read_text(cells.get("name"))
    if name is None:
        return cells
    words = f" {name.casefold().replace(',', ' ')} "
    new = [each for each in options_of(cells).values() if f" {each.casefold()} " not in words]
    return cells | {"name": " - ".join(filter(None, [name, " / ".join(new)]))}
