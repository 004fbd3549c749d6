"""Reads the products of Wix Stores, in versions 1 and 3 of its catalogue API."""

from datetime import datetime
from typing import Any

from shopsift.extract.apis import listed
from shopsift.extract.apis.listed import Listed, UnpublishedError
from shopsift.extract.apis.values import (
    as_currency,
    as_description,
    as_name,
    as_url,
    at,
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

_STOCK = {"IN_STOCK": "InStock", "PARTIALLY_OUT_OF_STOCK": "InStock", "OUT_OF_STOCK": "OutOfStock"}


def is_product(item: dict[str, Any]) -> bool:
    is_first = (
        "productType" in item
        and at(item.get("priceData") or item.get("price"), "price") is not None
    )
    return "name" in item and (is_first or bool(item.keys() & {"actualPriceRange", "variantsInfo"}))


def saved_offers(item: dict[str, Any], time: datetime) -> list[Listed]:
    if item.get("visible") is False:
        raise UnpublishedError
    prices = as_dict(item.get("priceData") or item.get("price"))
    page = item.get("productPageUrl")
    link = (
        at(item, "url", "url")
        or item.get("url")
        or as_name(at(page, "base")).rstrip("/") + as_name(at(page, "path"))
    )
    image = at(item, "media", "mainMedia") or at(item, "media", "main")
    product = Offer(
        url=as_url(link, NOWHERE) or NOWHERE,
        name=as_name(item["name"]),
        brand=as_text(at(item, "brand", "name") or item.get("brand")) or None,
        description=as_description(item.get("plainDescription") or item.get("description")),
        currency=as_currency(prices.get("currency") or item.get("currency")),
        image_url=as_url(at(image, "image", "url"), NOWHERE),
    )
    key = _id(item) or product.name
    # Unless they are managed, the variants of version 1 are all the same article.
    given = (
        item.get("variants") if item.get("manageVariants") else at(item, "variantsInfo", "variants")
    )
    if variants := dicts_in(given):
        articles = {
            _id(each) or str(number): _first_variant(each) if prices else _third_variant(each, item)
            for number, each in enumerate(variants)
            if as_dict(each.get("variant", each)).get("visible") is not False
        }
        if not articles:
            raise UnpublishedError
        return listed.variants_or_lowest(product, key, articles)
    if prices:
        article = _first_variant(
            {"variant": item | {"priceData": prices}, "stock": item.get("stock")}
        )
        ends = [at(item, "priceRange", end) for end in ("minValue", "maxValue")]
    else:
        ends = [at(item, "actualPriceRange", end, "amount") for end in ("minValue", "maxValue")]
        article = Variant(
            {},
            price=as_price(ends[0]),
            regular_price=as_price(at(item, "compareAtPriceRange", "minValue", "amount")),
            availability=_STOCK.get(as_text(at(item, "inventory", "availabilityStatus"))),
        )
    is_one_price = ends[1] in (None, ends[0])
    return (listed.simple if is_one_price else listed.from_price)(product, key, article)


def _id(item: dict[str, Any]) -> str:
    return as_text(item.get("id") or item.get("_id"))


def _first_variant(data: dict[str, Any]) -> Variant:
    prices, status = as_dict(at(data, "variant", "priceData")), as_dict(data.get("stock"))
    choices = as_dict(data.get("choices")).items()
    is_in_stock = status.get("inStock")
    return Variant(
        {as_text(label): as_text(value) for label, value in choices if as_text(value)},
        price=as_price(prices.get("discountedPrice")) or as_price(prices.get("price")),
        regular_price=as_price(prices.get("price")),
        sku=read_code(as_text(at(data, "variant", "sku"))),
        availability=_STOCK.get(as_text(status.get("inventoryStatus")))
        or (None if is_in_stock is None else stock(is_in_stock is True)),
    )


def _choice_names(choice: dict[str, Any], item: dict[str, Any]) -> dict[str, Any]:
    """Return a choice's names. Unless the request asked for them, only the product has them."""
    key = at(choice, "optionChoiceIds", "choiceId")
    names = (
        {"optionName": option.get("name"), "choiceName": each.get("name")}
        for option in dicts_in(item.get("options"))
        for each in dicts_in(at(option, "choicesSettings", "choices"))
        if key and each.get("choiceId") == key
    )
    return as_dict(choice.get("optionChoiceNames")) or next(names, {})


def _third_variant(data: dict[str, Any], item: dict[str, Any]) -> Variant:
    names = [_choice_names(each, item) for each in dicts_in(data.get("choices"))]
    actual, discounted, usual = (
        as_price(at(data, "price", kind, "amount"))
        for kind in ("actualPrice", "priceAfterDiscount", "compareAtPrice")
    )
    is_in_stock = at(data, "inventoryStatus", "inStock")
    return Variant(
        {as_text(e.get("optionName")) or UNNAMED: as_text(e.get("choiceName")) for e in names if e},
        price=discounted or actual,
        regular_price=usual or actual,
        sku=read_code(as_text(data.get("sku"))),
        gtin=read_gtin(as_text(data.get("barcode"))),
        availability=None if is_in_stock is None else stock(is_in_stock is True),
    )
