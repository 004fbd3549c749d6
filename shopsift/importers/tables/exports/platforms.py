"""Tells which platform's export a table is, if any."""

from collections.abc import Sequence
from typing import Any

from shopsift.importers.entries import ReadOptions
from shopsift.importers.tables.columns import FieldPositions
from shopsift.importers.tables.exports.export import Export, Table
from shopsift.importers.tables.exports.facebook import Facebook, is_catalogue
from shopsift.importers.tables.exports.magento import Magento
from shopsift.importers.tables.exports.prestashop import PrestaShop
from shopsift.importers.tables.exports.shopify import Shopify
from shopsift.importers.tables.exports.wix import Wix
from shopsift.importers.tables.exports.woocommerce import WooCommerce

_PLATFORMS: tuple[type[Export], ...] = (Wix, Shopify, Magento, WooCommerce, PrestaShop, Facebook)


def export_of(
    headings: Sequence[str],
    recognised: FieldPositions,
    sample: Sequence[Sequence[Any]],
    read_options: ReadOptions,
) -> Export | None:
    """Return the adapter for a table. The columns that the user named win over the platform's."""
    table, chosen = Table(headings, recognised, sample), read_options.columns
    for platform in _PLATFORMS:
        if own := platform.columns_in(table):
            # A user may have added columns to an export, such as its currency.
            added = {it: recognised[it] for it in ("shop", "date", "currency") if it in recognised}
            columns = {key: at for key, at in (added | own).items() if key not in chosen}
            given = {field: recognised[field] for field in chosen if field in recognised}
            return platform(columns | given, read_options)
    return None


def catalogue_columns(headings: Sequence[str], recognised: FieldPositions) -> FieldPositions:
    """Return the columns that only the format of a catalogue for Facebook or Google tells."""
    table = Table(headings, recognised, ())
    if not is_catalogue(table):
        return {}
    # Facebook's `offer_price` is for those who have claimed an offer.
    price = table.find({"price": "price"}) if "offer_price" in headings else {}
    return price | {"sku": recognised.get("sku", recognised["id"])}
