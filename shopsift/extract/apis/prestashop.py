"""Reads PrestaShop's products, as its category listings and its web service give them."""

import re
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from shopsift.extract.apis import listed
from shopsift.extract.apis.listed import Listed, UnpublishedError
from shopsift.extract.apis.values import (
    as_count,
    as_description,
    as_name,
    as_rounded,
    as_url,
)
from shopsift.extract.html.document import NOWHERE
from shopsift.extract.values.codes import read_code, read_condition, read_gtin
from shopsift.extract.values.prices import read_currency
from shopsift.extract.variants.variant import (
    Variant,
    as_dict,
    as_price,
    as_text,
)
from shopsift.records import Offer

_COMBINATION = re.compile(r"#/|[?&]id_product_attribute=[1-9]")


def offers(item: dict[str, Any], context: Mapping[str, Any]) -> list[Listed]:
    """Return the offer of a listing's product, unless only its page can tell what it costs."""
    if _has_combinations(item) or not item.get("add_to_cart_url"):
        return []
    return listed.simple(*_in_listing(item, context))


def _has_combinations(item: dict[str, Any]) -> bool:
    links = [each for name in ("url", "add_to_cart_url") if isinstance(each := item.get(name), str)]
    return bool(
        item.get("main_variants")
        or as_count(item.get("id_product_attribute"))
        or any(map(_COMBINATION.search, links))
    )


def _in_listing(item: dict[str, Any], context: Mapping[str, Any]) -> tuple[Offer, str, Variant]:
    base = context["category"]
    product = Offer(
        url=as_url(item.get("url"), base),
        name=as_name(item.get("name")),
        brand=as_text(item.get("manufacturer_name")) or None,
        description=as_description(item.get("description_short")),
        category=as_text(item.get("category_name")) or None,
        currency=context["currency"],
        image_url=as_url(as_dict(as_dict(item.get("cover")).get("large")).get("url"), base),
        language=context["language"],
    )
    article = Variant(
        {},
        price=_amount(item, "price"),
        regular_price=_amount(item, "regular_price"),
        sku=read_code(as_text(item.get("reference"))),
        # Early releases, and shops that have widened the listing's fields, give this too.
        gtin=read_gtin(as_text(item.get("ean13"))),
        # Only its page says whether it is on backorder.
        availability="InStock" if item.get("add_to_cart_url") else None,
    )
    return product, as_text(item.get("id_product")), article


def _amount(item: dict[str, Any], name: str) -> Decimal | None:
    """Return an amount with as many decimals as the shop writes, which is usually two."""
    written = re.sub(r"[^0-9]", "", as_text(item.get(name))).lstrip("0")
    amounts = [as_rounded(item.get(f"{name}_amount"), decimals) for decimals in (2, 0, 1, 3, 4)]
    fitting = (each for each in amounts if str(each).replace(".", "").lstrip("0") == written)
    return next(fitting, amounts[0])


def is_product(item: dict[str, Any]) -> bool:
    is_stored = item.keys() & {"id_tax_rules_group", "id_category_default", "link_rewrite"}
    is_listed = item.keys() >= {"id_product", "price_amount"}
    return "name" in item and (is_listed or bool(is_stored and item.keys() >= {"id", "price"}))


def saved_offers(item: dict[str, Any], time: datetime) -> list[Listed]:
    if item.get("active") is False or _stored(item.get("active")) == "0":
        raise UnpublishedError
    if "price_amount" not in item:
        return _from_web_service(item)
    currency = read_currency(as_text(item.get("price")))
    context = {"category": NOWHERE, "currency": currency, "language": None}
    make = listed.from_price if _has_combinations(item) else listed.simple
    return make(*_in_listing({"url": NOWHERE} | item, context))


def _from_web_service(item: dict[str, Any]) -> list[Listed]:
    """The web service gives the price without tax. Sales and stock are resources of their own."""
    field = {name: _stored(value) for name, value in item.items()}.get
    price, is_taxed = as_price(field("price")), field("id_tax_rules_group") != "0"
    product = Offer(
        url=NOWHERE,
        name=as_name(field("name")),
        brand=as_text(field("manufacturer_name")) or None,
        description=as_description(field("description_short") or field("description")),
        mpn=read_code(as_text(field("mpn"))),
        condition=read_condition(as_text(field("condition"))),
        net_price=price if is_taxed else None,
        # Each combination, which is a resource of its own, may add to the price.
        is_from_price=bool(price and as_count(field("id_default_combination"))),
    )
    codes = (read_gtin(as_text(field(name))) for name in ("ean13", "upc", "isbn"))
    article = Variant(
        {},
        price=None if is_taxed else price,
        sku=read_code(as_text(field("reference"))),
        gtin=next(filter(None, codes), None),
    )
    return listed.simple(product, as_text(field("id")), article)


def _stored(value: Any) -> str:
    """Return a field of the web service's JSON or XML, in the first language that has it."""
    if isinstance(value, list):
        return next(filter(None, map(_stored, value)), "")
    if isinstance(value, dict):
        return _stored(value.get("language") or value.get("value") or value.get("#text"))
    return value if isinstance(value, str) else as_text(value)
