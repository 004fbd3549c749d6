"""Reads the products of Magento 2, as its GraphQL and REST APIs give them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from shopsift.extract.apis import listed
from shopsift.extract.apis.listed import Listed, UnpublishedError
from shopsift.extract.apis.values import (
    as_count,
    as_currency,
    as_description,
    as_name,
    as_rounded,
    as_url,
    at,
    first_in,
    is_between,
)
from shopsift.extract.html.document import NOWHERE
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.variants.controls import UNNAMED
from shopsift.extract.variants.variant import (
    Variant,
    as_dict,
    as_price,
    as_text,
    dicts_in,
    stock,
)
from shopsift.records import Offer

_SIMPLE_TYPES = ("SimpleProduct", "VirtualProduct", "DownloadableProduct")
_STOCK = {"IN_STOCK": "InStock", "OUT_OF_STOCK": "OutOfStock"}
_DISABLED = 2
# A bundle with this type of price costs what its parts do.
_DYNAMIC = "0"
# The REST API lists the children of these as products of their own.
_PARENT_TYPES = ("configurable", "grouped")
_BARCODES = ("gtin", "ean", "upc", "barcode")


def id_of(item: dict[str, Any]) -> str:
    return as_text(item.get("id") or item.get("sku"))


def offers(item: dict[str, Any], context: Mapping[str, Any]) -> list[Listed]:
    key, kind = as_name(item.get("url_key")), item.get("__typename")
    url = key and as_url(context["root"] + key + as_text(item.get("url_suffix")), context["root"])
    # An option that must be filled in may add to the price.
    if not url or any(each.get("required") for each in dicts_in(item.get("options"))):
        return []
    product = _product(item, url, context["language"])
    if kind == "ConfigurableProduct":
        group_id = read_code(as_text(item.get("sku"))) or id_of(item)
        return listed.variants(product, group_id, _children(item, url))
    article, highest = _article(item, {}, url), _money(item, "maximum_price").get("value")
    if kind not in _SIMPLE_TYPES or as_rounded(highest) not in (None, article.price):
        return []
    return listed.simple(product, id_of(item), article)


def _product(item: dict[str, Any], url: str, language: str | None) -> Offer:
    texts = (as_dict(item.get(name)).get("html") for name in ("short_description", "description"))
    return Offer(
        url=url,
        name=as_name(item.get("name")),
        description=next(filter(None, map(as_description, texts)), None),
        category=as_text([{}, *dicts_in(item.get("categories"))][-1].get("name")) or None,
        currency=as_currency(_money(item, "minimum_price").get("currency")),
        image_url=_image(item, url),
        language=language,
    )


def _children(item: dict[str, Any], url: str) -> dict[str, Variant]:
    attributes = dicts_in(item.get("configurable_options"))
    attributes.sort(key=lambda each: as_count(each.get("position")) or 0)
    children = {}
    for variant in dicts_in(item.get("variants")):
        values = {as_text(each.get("code")): each for each in dicts_in(variant.get("attributes"))}
        choices = [
            (each, values.get(as_text(each.get("attribute_code")), {})) for each in attributes
        ]
        options = {as_text(a.get("label")) or UNNAMED: as_text(v.get("label")) for a, v in choices}
        fragment = "&".join(
            f"{as_text(a.get('attribute_id'))}={as_text(v.get('value_index'))}" for a, v in choices
        )
        child = as_dict(variant.get("product"))
        if id_of(child) and options and all(options.values()):
            children[id_of(child)] = _article(child, options, f"{url}#{fragment}")
    return children


def _article(item: dict[str, Any], options: dict[str, str], url: str) -> Variant:
    return Variant(
        options,
        price=as_rounded(_money(item, "minimum_price").get("value")),
        regular_price=as_rounded(_money(item, "minimum_price", "regular_price").get("value")),
        sku=read_code(as_text(item.get("sku"))),
        availability=_STOCK.get(as_text(item.get("stock_status"))),
        url=as_url(url, url),
        image_url=_image(item, url),
    )


def _money(item: dict[str, Any], end: str, kind: str = "final_price") -> dict[str, Any]:
    return as_dict(as_dict(as_dict(item.get("price_range")).get(end)).get(kind))


def _image(item: dict[str, Any], base: str) -> str | None:
    url = as_url(as_dict(item.get("image")).get("url"), base)
    return None if url and "/placeholder/" in url else url


def is_product(item: dict[str, Any]) -> bool:
    is_rest = item.keys() >= {"sku", "type_id"} and bool(
        item.keys() & {"attribute_set_id", "custom_attributes"}
    )
    return "name" in item and (
        is_rest
        or bool(_money(item, "minimum_price") or _money(item, "minimum_price", "regular_price"))
    )


def saved_offers(item: dict[str, Any], time: datetime) -> list[Listed]:
    """A user's query may have asked for fewer fields than a crawl's."""
    if "price_range" not in item:
        return _from_rest(item, time)
    attributes = dicts_in(first_in(item.get("variants")).get("attributes"))
    labels = [
        {"attribute_code": each.get("code"), "label": each.get("code")} for each in attributes
    ]
    kind = "ConfigurableProduct" if item.get("variants") else "SimpleProduct"
    defaults = {"__typename": kind, "configurable_options": labels, "url_key": "-"}
    item = defaults | {"id": item.get("sku") or item["name"]} | {k: v for k, v in item.items() if v}
    context = {"root": NOWHERE, "language": None}
    product, article = _product(item, NOWHERE, None), _article(item, {}, NOWHERE)
    if article.price is None and not item.get("variants"):
        return listed.simple(product, id_of(item), article._replace(price=article.regular_price))
    # The query may have asked for the variants, but not for their prices.
    found = offers(item, context)
    is_priced = found and (article.price is None or any(each.offer.price for each in found))
    return found if is_priced else listed.from_price(product, id_of(item), article)


def _from_rest(item: dict[str, Any], time: datetime) -> list[Listed]:
    if as_count(item.get("status")) == _DISABLED:
        raise UnpublishedError
    if item["type_id"] in _PARENT_TYPES:
        return []
    own = {
        as_text(e.get("attribute_code")): e.get("value")
        for e in dicts_in(item.get("custom_attributes"))
    }
    usual, special = as_price(item.get("price")), as_price(own.get("special_price"))
    if item["type_id"] == "bundle" and as_text(own.get("price_type")) == _DYNAMIC:
        usual = None
    # A special price lasts to the end of its last day, though that is written as its midnight.
    days = (as_text(own.get(f"special_{end}_date"))[:10] for end in ("from", "to"))
    if not (usual and special and is_between(time, *days)):
        special = None
    elif item["type_id"] == "bundle":
        # A bundle's special price is a percentage of its price.
        special = as_rounded(str(usual * special / 100))
    stock_item = as_dict(at(item, "extension_attributes", "stock_item"))
    is_untracked = stock_item.get("manage_stock") is False and not stock_item.get(
        "use_config_manage_stock"
    )
    product = Offer(
        url=NOWHERE,
        name=as_name(item["name"]),
        description=as_description(own.get("short_description") or own.get("description")),
    )
    article = Variant(
        {},
        price=min(filter(None, (usual, special)), default=None),
        regular_price=usual,
        sku=read_code(as_text(item["sku"])),
        gtin=next(filter(None, (read_gtin(as_text(own.get(name))) for name in _BARCODES)), None),
        availability=stock(is_untracked or bool(stock_item.get("is_in_stock")))
        if stock_item
        else None,
    )
    return listed.simple(product, id_of(item), article)
