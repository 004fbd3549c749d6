"""Reads the products and variations of WooCommerce's Store API."""

from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from shopsift.extract.apis import listed
from shopsift.extract.apis.listed import Listed
from shopsift.extract.apis.values import (
    as_count,
    as_currency,
    as_description,
    as_name,
    as_url,
    first_in,
)
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.variants.controls import UNNAMED
from shopsift.extract.variants.variant import (
    Variant,
    as_dict,
    as_price,
    as_text,
    dicts_in,
    stock,
    url_with,
)
from shopsift.records import Offer

_MOST_DECIMALS = 8


def simple_offers(item: dict[str, Any], base: str, language: str | None) -> list[Listed]:
    """Return the offer of a product that is one article. `base` is the answer's URL."""
    return whole_offers(item, base, language) if _is_simple(item) else []


def whole_offers(item: dict[str, Any], base: str, language: str | None) -> list[Listed]:
    """Return one offer for a product, whatever its options. A range gives its lowest price."""
    product, key = _product(_shared(item, base), item, language), as_text(as_count(item.get("id")))
    make = listed.from_price if as_dict(item.get("prices")).get("price_range") else listed.simple
    return make(product, key, _article(item, {}, base))


def variation_offers(
    item: dict[str, Any], parent: dict[str, Any], base: str, language: str | None
) -> list[Listed]:
    """Return a variation's offer, if its `parent` names it, and strike it off the parent's list."""
    if (key := as_text(item.get("id"))) not in parent["options"]:
        return []
    product = _product(parent["shared"], item, language)
    article = _article(item, parent["options"].pop(key), base)
    if parent["is_alone"]:
        return listed.simple(product, key, article)
    # A variation without a code of its own reports its product's.
    article = article._replace(sku=None if article.sku == parent["sku"] else article.sku)
    return listed.variant(product, key, article, parent["sku"] or as_text(item.get("parent")))


def _is_simple(item: dict[str, Any]) -> bool:
    # Extensions give options or a range to a product whose price depends on what is entered.
    is_open = item.get("has_options") or item["prices"].get("price_range")
    return item.get("type") in ("simple", "external") and not is_open


def parent_of(item: dict[str, Any], base: str) -> dict[str, Any] | None:
    """Return what a product's variations need of it, with the choices of each by its id."""
    terms = {
        (as_text(attribute.get("name")), as_text(term.get("slug"))): as_text(term.get("name"))
        for attribute in dicts_in(item.get("attributes"))
        for term in dicts_in(attribute.get("terms"))
    }
    options: dict[str, dict[str, str]] = {}
    for variation in dicts_in(item.get("variations")):
        chosen = options.setdefault(as_text(variation.get("id")), {})
        for attribute in dicts_in(variation.get("attributes")):
            label, slug = as_text(attribute.get("name")), as_text(attribute.get("value"))
            # Without a value, the variation stands for any.
            if value := terms.get((label, slug)) or as_text(unquote(slug)):
                chosen[label or UNNAMED] = value
    shared, is_alone = _shared(item, base), len(options) == 1
    if not (options and shared["url"] and shared["name"]):
        return None
    if not is_alone:
        if not all(options.values()):
            return None
        shared["name"] = listed.bare_name(shared["name"], options.values())
    sku = read_code(as_text(item.get("sku")))
    return {"shared": shared, "sku": sku, "options": options, "is_alone": is_alone}


def _shared(item: dict[str, Any], base: str) -> dict[str, Any]:
    """Return the fields of an offer that all of a product's variations share."""
    return {
        "url": as_url(item.get("permalink"), base),
        "name": as_name(item.get("name")),
        "brand": as_text(first_in(item.get("brands")).get("name")) or None,
        "category": as_text(first_in(item.get("categories")).get("name")) or None,
        # The page's markup prefers the short description too.
        "description": as_description(item.get("short_description"))
        or as_description(item.get("description")),
        "image_url": as_url(first_in(item.get("images")).get("src"), base),
    }


def _product(shared: dict[str, Any], item: dict[str, Any], language: str | None) -> Offer:
    currency = as_currency(as_dict(item.get("prices")).get("currency_code"))
    return Offer(**shared, currency=currency, language=language)


def _article(item: dict[str, Any], options: dict[str, str], base: str) -> Variant:
    prices, url = as_dict(item.get("prices")), as_url(item.get("permalink"), base)
    availability = stock(item["is_in_stock"] is True) if "is_in_stock" in item else None
    return Variant(
        options,
        price=_amount(prices, "price"),
        regular_price=_amount(prices, "regular_price"),
        sku=read_code(as_text(item.get("sku"))),
        gtin=read_gtin(as_text(item.get("global_unique_id"))),
        availability="BackOrder" if item.get("is_on_backorder") is True else availability,
        url=url and url_with(url, {}),
        image_url=as_url(first_in(item.get("images")).get("src"), base),
    )


def _amount(prices: dict[str, Any], name: str) -> Decimal | None:
    amount, decimals = as_count(prices.get(name)), as_count(prices.get("currency_minor_unit"))
    if amount is None or decimals is None or decimals > _MOST_DECIMALS:
        return None
    return as_price(f"{Decimal(amount).scaleb(-decimals):f}")
