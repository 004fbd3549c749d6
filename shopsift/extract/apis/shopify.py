"""Reads Shopify's products, as its storefront, its Admin API and GraphQL give them."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from shopsift.extract.apis import listed
from shopsift.extract.apis.listed import Listed, UnpublishedError
from shopsift.extract.apis.values import (
    as_currency,
    as_description,
    as_list,
    as_name,
    as_url,
    at,
    first_in,
)
from shopsift.extract.html.document import NOWHERE
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.variants.controls import UNNAMED
from shopsift.extract.variants.variant import (
    Variant,
    as_dict,
    as_number,
    as_price,
    as_text,
    dicts_in,
    stock,
    url_with,
)
from shopsift.records import Offer

_PRODUCT_ID = "gid://shopify/Product/"


def offers(item: dict[str, Any], context: Mapping[str, Any]) -> list[Listed]:
    """`context` has the shop's `root`, `currency` and `language`, which the answer lacks."""
    parts = _parts(item, context)
    return listed.variants(*parts) if parts else []


def _parts(
    item: dict[str, Any], context: Mapping[str, Any]
) -> tuple[Offer, str, dict[str, Variant]] | None:
    """Return the product, its id and its variants."""
    handle = as_name(item.get("handle"))
    url = handle and as_url(f"products/{quote(handle, safe='')}", context["root"])
    if not url:
        return None
    product = Offer(
        url=url,
        name=as_name(item.get("title")),
        brand=as_text(item.get("vendor")) or None,
        description=as_description(item.get("body_html")),
        category=as_text(item.get("product_type")) or None,
        currency=context["currency"],
        image_url=as_url(first_in(item.get("images")).get("src"), url),
        language=context["language"],
    )
    labels = [as_text(as_dict(e).get("name", e)) for e in as_list(item.get("options"))]
    articles = {
        key: _article(each, labels, url_with(url, {"variant": key}))
        for each in dicts_in(item.get("variants"))
        if (key := as_text(each.get("id")))
    }
    return product, as_text(item.get("id")) or handle, articles


def _article(data: dict[str, Any], labels: list[str], url: str) -> Variant:
    options = {}
    for number, label in enumerate([*labels, "", "", ""][:3], 1):
        value = as_text(data.get(f"option{number}"))
        if value and value != "Default Title":
            options[label or f"{UNNAMED} {number}"] = value
    return Variant(
        options,
        price=as_price(data.get("price")),
        regular_price=as_price(data.get("compare_at_price")),
        sku=read_code(as_text(data.get("sku"))),
        gtin=read_gtin(as_text(data.get("barcode"))),
        availability=_availability(data),
        url=url,
        image_url=as_url(as_dict(data.get("featured_image")).get("src"), url),
    )


def is_product(item: dict[str, Any]) -> bool:
    first = first_in(_nodes(item.get("variants")))
    is_graphql = as_text(item.get("id")).startswith(_PRODUCT_ID)
    is_rest = "handle" in item and "option1" in first and "id" in first
    return (
        "title" in item
        and "variants" in item
        and (is_rest or is_graphql or "selectedOptions" in first)
    )


def is_in_parts(item: dict[str, Any]) -> bool:
    """Return whether an object is a product without its variants, or a part of one.

    A bulk operation writes each variant and each picture on a line of its own.
    """
    is_bare = as_text(item.get("id")).startswith(_PRODUCT_ID) and "variants" not in item
    return (is_bare and "title" in item) or as_text(item.get("__parentId")).startswith(_PRODUCT_ID)


def saved_offers(item: dict[str, Any], time: datetime) -> list[Listed]:
    _check_published(item)
    page_url = as_url(item.get("onlineStoreUrl"), NOWHERE) or NOWHERE
    if "option1" not in first_in(item["variants"]):
        item = _from_graphql(item)
    elif "price_min" in item:
        item = _from_ajax(item)
    context = {
        "root": page_url.rpartition("products/")[0] or NOWHERE,
        "currency": as_currency(first_in(item["variants"]).get("price_currency")),
        "language": None,
    }
    parts = _parts(item, context)
    return listed.variants_or_lowest(*parts) if parts else []


def _check_published(item: dict[str, Any]) -> None:
    is_offline = item.get("published_at", item.get("publishedAt", True)) is None
    if is_offline or as_text(item.get("status")).lower() in ("draft", "archived"):
        raise UnpublishedError


class ProductsInParts:
    """Puts together one file's products that are `is_in_parts`. Call `rest` after the last part."""

    def __init__(self) -> None:
        self._products: dict[str, dict[str, Any]] = {}

    def add(self, item: dict[str, Any]) -> None:
        if not (parent := as_text(item.get("__parentId"))).startswith(_PRODUCT_ID):
            _check_published(item)
            self._products[as_text(item["id"])] = item | {"variants": []}
        elif "price" in item and parent in self._products:
            self._products[parent]["variants"].append(item)

    def rest(self, time: datetime) -> Iterator[Listed]:
        for product in self._products.values():
            yield from saved_offers(product, time)


def _availability(variant: dict[str, Any]) -> str | None:
    """A variant that may be ordered while it is sold out counts as available, as on its page."""
    if variant.get("available") is not None:
        return stock(variant["available"] is True)
    is_untracked = not variant.get("inventory_management", True)
    if is_untracked or as_text(variant.get("inventory_policy")).lower() == "continue":
        return "InStock"
    quantity = variant.get("inventory_quantity")
    return None if quantity is None else stock(as_number(quantity) > 0)


def _nodes(value: Any) -> list[dict[str, Any]]:
    """Return the objects of a list, or of a GraphQL connection."""
    if isinstance(value, dict):
        value = value.get("nodes") or [each.get("node") for each in dicts_in(value.get("edges"))]
    return dicts_in(value)


def _from_ajax(item: dict[str, Any]) -> dict[str, Any]:
    """`/products/HANDLE.js` gives its prices in hundredths, whatever the currency."""
    prices = ("price", "compare_at_price")
    return item | {
        "body_html": item.get("description"),
        "product_type": item.get("type"),
        "images": [{"src": item.get("featured_image")}],
        "variants": [
            each | {name: f"{as_number(each.get(name)).scaleb(-2):f}" for name in prices}
            for each in dicts_in(item["variants"])
        ],
    }


def _from_graphql(item: dict[str, Any]) -> dict[str, Any]:
    variants = _nodes(item["variants"]) or _ends_of_range(item)
    image = item.get("featuredImage") or first_in(_nodes(item.get("images")))
    return item | {
        "id": _number(item.get("id")),
        "handle": item.get("handle") or "-",
        "body_html": item.get("descriptionHtml") or item.get("description"),
        "product_type": item.get("productType"),
        "images": [{"src": at(image, "url")}],
        "options": first_in(variants).get("selectedOptions"),
        "variants": [_variant_from_graphql(each, n) for n, each in enumerate(variants, 1)],
    }


def _ends_of_range(item: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a product's lowest and highest price, as if they were its variants.

    The Admin API's `priceRange` has another scale. Only the storefront's has `availableForSale`.
    """
    ends = item.get("priceRangeV2") or ("availableForSale" in item and item.get("priceRange"))
    return [{"price": at(ends, f"{end}VariantPrice")} for end in ("min", "max")]


def _variant_from_graphql(node: dict[str, Any], position: int) -> dict[str, Any]:
    choices = [each.get("value") for each in dicts_in(node.get("selectedOptions"))]
    price, usual = node.get("price") or node.get("priceV2"), node.get("compareAtPrice")
    return node | {
        **{f"option{n}": each for n, each in enumerate(choices or [node.get("title")], 1)},
        "id": _number(node.get("id")) or node.get("sku") or node.get("title") or str(position),
        "price": at(price, "amount") or price,
        "compare_at_price": at(usual, "amount") or usual,
        "price_currency": at(price, "currencyCode"),
        "available": node.get("availableForSale"),
        "inventory_management": at(node, "inventoryItem", "tracked") is not False,
        "inventory_policy": node.get("inventoryPolicy"),
        "inventory_quantity": node.get("inventoryQuantity"),
        "featured_image": {"src": at(node, "image", "url")},
    }


def _number(global_id: Any) -> str:
    return as_text(global_id).rpartition("/")[2]
