"""PrestaShop's list of products as its back office exports it, and its file for importing them."""

from decimal import Decimal

from shopsift.extract.values.vat import gross, standard_rate
from shopsift.importers.tables.columns import FieldPositions
from shopsift.importers.tables.exports.export import (
    Cells,
    Export,
    Table,
    is_false,
    less_percent,
)
from shopsift.importers.tables.heading_words import meanings_of
from shopsift.importers.tables.values import read_text

_HEADINGS = {
    "active": "active 0/1, active, status",
    "name": "name",
    "sku": "reference",
    "gtin": "ean13, upc, isbn",
    "category": "category, categories x y z",
    "description": "description, summary, short description",
    "image_url": "image, image urls x y z",
    "net_price": "price tax excl, price tax excluded",
    "price": "price tax incl, price tax included, final price",
    "availability": "quantity",
    "amount_off": "discount amount",
    "percent_off": "discount percent",
    "sale_start": "discount from yyyy-mm-dd",
    "sale_end": "discount to yyyy-mm-dd",
}
_OWN = {"own": "active 0/1, tax rules id, tax rule id, categories x y z"}
# The list has these after the id, in any language, and then the price without VAT.
_LIST = ("image_url", "name", "sku", "category")
_GROSS, _QUANTITY, _STATUS = 6, 7, 8


class PrestaShop(Export):
    platform = "PrestaShop"

    @staticmethod
    def columns_in(table: Table) -> FieldPositions | None:
        recognised = table.recognised
        if table.find(_OWN):
            # What this file calls the wholesale price is the shop's cost.
            others = ("id", "brand", "mpn", "condition", "url")
            return {it: recognised[it] for it in others if it in recognised} | table.find(_HEADINGS)
        is_list = all(recognised.get(field) == [at] for at, field in enumerate(_LIST, start=1))
        if not (
            is_list and recognised.get("price") == [_GROSS] and len(table.headings) > _QUANTITY
        ):
            return None
        if "quantity" not in meanings_of(table.headings[_QUANTITY]):
            return None
        # The base price of version 1.6 has no VAT, and so is no regular price.
        found = {field: at for field, at in recognised.items() if field != "regular_price"}
        status = table.headings[_STATUS : _STATUS + 1]
        if status and not status[0].lower().startswith(("pos", "poz", "поз", "asu")):
            found["active"] = [_STATUS]
        return found | {"availability": [_QUANTITY]}

    def offer(self, cells: Cells) -> Cells:
        dates = {key: cells.get(key) for key in ("sale_start", "sale_end")}
        return cells | {
            # A discount without an end has this for its date.
            **{key: None for key, cell in dates.items() if str(cell).startswith("0000")},
            "sale_price": cells.get("sale_price") or self._sale_price(cells),
            "is_hidden": is_false(cells.get("active")),
        }

    def _sale_price(self, cells: Cells) -> Decimal | None:
        """Return the discounted price, which has VAT only if the table has prices with it."""
        percent = self.amount((read_text(cells.get("percent_off")) or "").rstrip("% "))
        amount = self.amount(cells.get("amount_off"))
        if not (percent or amount):
            return None
        price = self.amount(cells.get("price") if "price" in cells else cells.get("net_price"))
        if price is None or not amount:
            return price and percent and less_percent(price, percent)
        if "price" in cells:
            return max(price - amount, Decimal(0))
        # An amount is taken off the price with VAT.
        shop = self.read_options.shop or self.read_options.default_shop or ""
        rules = self.read_options.rules
        rate = rules[shop].vat_rate if shop in rules else None
        if rate is None:
            rate = standard_rate(shop, None, self.read_options.currency) or Decimal(0)
        return max(gross(price, rate) - amount, Decimal(0)) * 100 / (100 + rate)
