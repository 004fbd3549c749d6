"""What the feeds for comparison sites mean by their elements, where a heading does not tell.

Each function takes a row with its headings in lower case, and returns fields for it. The row's
other cells are recognised as any table's are. A field that is None is left to them, and one that
is empty is known to be missing.
"""

import re
from collections.abc import Callable, Set
from typing import Any

from shopsift.extract.apis.listed import UnpublishedError
from shopsift.importers.feeds.flattening import field_of
from shopsift.importers.tables.exports.facebook import HIDDEN

Row = dict[str, Any]
_YES = ("1", "true", "yes")
# Ceneo's codes are the days until dispatch, but for 90 (to order), 99 (ask) and 110 (pre-order).
_CENEO_STOCK = {"1": "InStock", "110": "PreOrder"} | dict.fromkeys(
    ("3", "7", "14", "90"), "BackOrder"
)
_YML_CONDITIONS = {"refurbished": "Refurbished", "new": "New"}
_CODES = ("gtin", "mpn", "sku", "brand")


def format_of(path: tuple[str, ...], keys: Set[str]) -> Callable[[Row], Row] | None:
    """Return the function for a record's format, by the elements that lead to it and its own."""
    tag = path[-1] if path else ""
    if tag == "shopitem":
        return _heureka
    if tag == "o":
        return _ceneo
    if "yml_catalog" in path or (tag == "offer" and "currencyid" in keys):
        return _yandex
    if tag == "item" and keys & {"category_full", "category_link", "delivery_latvija"}:
        return _salidzini
    if "instore" in keys and "pricelist" in path:
        return _hinnavaatlus
    is_syndicated = tag in ("item", "entry") and {"rss", "feed", "rdf", "channel"} & set(path)
    if is_syndicated or keys >= {"id", "title", "link"}:
        return _merchant
    return None


def _merchant(row: Row) -> Row:
    """Google Merchant and Facebook. Nested prices are those of shipping, instalments and clubs."""
    if str(row.get("status") or row.get("visibility")).lower() in HIDDEN:
        raise UnpublishedError
    return {
        "sku": _first(row, "sku", "id"),
        "price": row.get("price") if "offer_price" in row else None,
        # Google's own category may be only a number.
        "category": _first(row, "product_type", "category")
        or re.sub(r"^\d+$", "", str(row.get("google_product_category") or "")),
        "member_price": row.get("loyalty_program.price"),
        "description": _first(row, "description", "summary"),
    }


def _heureka(row: Row) -> Row:
    """Heureka and Zboží. `PRICE` lacks VAT, and `DELIVERY_DATE` is a number of days or a date."""
    delivery, availability = str(row.get("delivery_date") or ""), None
    if delivery.isdecimal():
        availability = "BackOrder" if delivery.strip("0") else "InStock"
    elif re.match(r"\d{4}-", delivery):
        availability = "PreOrder"
    condition = str(_first(row, "condition", "item_type") or "").lower()
    rate = str(row.get("vat") or "").strip(" %")
    return {
        "name": _first(row, "productname", "product", "name"),
        "price": row.get("price_vat") or "",
        "net_price": row.get("price"),
        "vat_rate": re.sub(r"^0[.,](\d)(\d?)$", lambda m: m[1] + (m[2] or "0"), rate),
        "regular_price": _first(row, "price_before_discount", "list_price", "standard_price"),
        "id": _first(row, "item_id", "id"),
        "sku": _first(row, "code", "item_id"),
        "mpn": row.get("productno"),
        "category": _path(row.get("categorytext"), r"\|"),
        "image_url": row.get("imgurl"),
        "availability": availability,
        "condition": "Used" if condition in ("bazar", "bazaar", "open_box") else condition or None,
        **_variant(row, row.get("itemgroup_id"), "param."),
    }


def _ceneo(row: Row) -> Row:
    labelled = _labelled(row, "attrs.a.")
    is_sold_out = str(row.get("stock")) == "0" and row.get("avail") in (None, "1", "99")
    return {
        **_codes(labelled),
        "brand": labelled.get("producent"),
        "mpn": _first(labelled, "kod_producenta", "kod producenta"),
        "description": row.get("desc"),
        "category": _path(row.get("cat"), "/"),
        "image_url": _first(row, "imgs.main.url", "imgs.i.url"),
        "availability": "OutOfStock"
        if is_sold_out
        else _CENEO_STOCK.get(str(row.get("avail")), row.get("stock") or ""),
        "currency": _unless_named(row, "PLN"),
    }


def _yandex(row: Row) -> Row:
    """Yandex's YML. An offer of the type `vendor.model` has its name in three parts."""
    if any(str(row.get(flag)).lower() in _YES for flag in ("disabled", "archived", "deleted")):
        raise UnpublishedError
    model, name = str(row.get("model") or ""), _first(row, "name", "title")
    if model and not name:
        parts = (str(row.get(key) or "") for key in ("typeprefix", "vendor"))
        name = " ".join([*(each for each in parts if each.lower() not in model.lower()), model])
    if name and "name" not in row and row.get("artist"):
        name = f"{row['artist']} - {name}"
    count = _first(row, "count", "stock_quantity", "quantity_in_stock", "quantity")
    # Every kind of condition, such as "showcasesample", marks an article that is not new.
    condition = row.get("condition.type")
    currency = str(row.get("currencyid") or "").upper()
    codes = _codes(_labelled(row, "param."))
    return {
        "name": name,
        # Marketplaces that use the format add other prices, such as those for larger quantities.
        "price": row.get("price"),
        "regular_price": _first(row, "oldprice", "old_price", "price_old"),
        "is_from_price": str(row.get("price.from")).lower() in _YES or None,
        "currency": "RUB" if currency == "RUR" else currency or None,
        "brand": row.get("vendor") or codes.get("brand"),
        "sku": _first(row, "shop-sku", "sku", "article") or codes.get("sku"),
        "mpn": row.get("vendorcode") or codes.get("mpn"),
        "gtin": row.get("barcode") or codes.get("gtin"),
        "availability": "OutOfStock" if count == "0" else row.get("available") or count,
        "condition": condition and _YML_CONDITIONS.get(condition, "Used"),
        **_variant(row, row.get("group_id"), "param."),
    }


def _salidzini(row: Row) -> Row:
    """Salidzini and Kurpirkt."""
    return {
        "category": _path(row.get("category_full"), ">+"),
        "condition": "Used" if str(row.get("used")).lower() in _YES else None,
        "currency": _unless_named(row, "EUR"),
    }


def _hinnavaatlus(row: Row) -> Row:
    return {"availability": row["instore"], "currency": _unless_named(row, "EUR")}


def _first(row: Row, *keys: str) -> Any:
    for key in keys:
        if value := row.get(key):
            return value
    return None


def _path(category: Any, separator: str) -> str | None:
    return " > ".join(map(str.strip, re.split(separator, str(category)))) if category else None


def _unless_named(row: Row, currency: str) -> str | None:
    """Return the currency that a format prescribes, unless the row names its own."""
    is_named = any(map(str.isalpha, str(row.get("price")))) or any("currenc" in k for k in row)
    return None if is_named else currency


def _labelled(row: Row, prefix: str) -> Row:
    return {k.removeprefix(prefix): v for k, v in row.items() if k.startswith(prefix) and v}


def _codes(labelled: Row) -> Row:
    return {field: v for k, v in labelled.items() if (field := field_of(k)) in _CODES and field}


def _variant(row: Row, group_id: Any, prefix: str) -> Row:
    """Return a variant's choices. The colour and size of any other offer merely describe it."""
    fields = {"group_id": group_id}
    for label, value in _labelled(row, prefix).items() if group_id else ():
        if (option := field_of(label)) in ("option1", "option2") and option not in fields:
            fields |= {str(option): value, f"{option}_name": label.capitalize()}
    return fields
