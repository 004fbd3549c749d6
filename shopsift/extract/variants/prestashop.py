"""Reads PrestaShop's combinations.

Up to version 1.6 a page has them all, each with what it adds to the price before tax. Later
versions describe only the combination that the page shows.
"""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from shopsift.dedup.urls.canonical import without_noise
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.html.document import Document
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.variants.controls import UNNAMED, label_of
from shopsift.extract.variants.variant import (
    Variant,
    as_dict,
    as_number,
    as_price,
    as_text,
    dicts_in,
    json_values,
    parsed,
    stock,
)

_COMBINATIONS = re.compile(r"\bvar combinations\s*=\s*")
_ATTRIBUTES = re.compile(r"\bvar attributesCombinations\s*=\s*")
_SETTING = re.compile(r"\bvar (\w+)\s*=\s*'?(-?[\d.]+|true|false)'?;")
_CENT = Decimal("0.01")


def read(layout: Layout) -> list[Variant]:
    document = layout.document
    if not document.scripts_mention(b"var combinations"):
        return []
    text = "\n".join(script.text or "" for script in document.scripts)
    settings = dict(_SETTING.findall(text))
    combinations = as_dict(next(json_values(text, _COMBINATIONS), (None, 0))[0])
    slugs = {
        as_text(each.get("id_attribute")): each
        for each in dicts_in(next(json_values(text, _ATTRIBUTES), (None, 0))[0])
    }
    labels = {
        each.get("name", "").removeprefix("group_"): each
        for each in reversed(document.root.xpath("//*[starts-with(@name, 'group_')]"))
    }
    names = {group: _label(control, layout) for group, control in labels.items()}
    return [_variant(each, settings, slugs, names, document) for each in dicts_in(combinations)]


def shown_options(document: Document) -> dict[str, str]:
    """Return the choices of the one combination that a page of version 1.7 or later shows."""
    if not document.mentions(b"id_product_attribute"):
        return {}
    details = document.root.find(".//*[@id='product-details']")
    product = as_dict(parsed(None if details is None else details.get("data-product")))
    pairs = ((each.get("group"), each.get("name")) for each in dicts_in(product.get("attributes")))
    return {as_text(group) or UNNAMED: as_text(name) for group, name in pairs if as_text(name)}


def _label(control: Any, layout: Layout) -> str:
    label = next(iter(control.xpath("ancestor::fieldset[1]/label")), None)
    return label_of(control, layout) if label is None else as_text(label.text).strip(" :")


def _variant(
    data: dict[str, Any],
    settings: dict[str, str],
    slugs: dict[str, dict[str, Any]],
    names: dict[str, str],
    document: Document,
) -> Variant:
    values = as_dict(data.get("attributes_values"))
    ids = data["attributes"] if isinstance(data.get("attributes"), list) else []
    own = [(key, slugs.get(key, {})) for key in map(as_text, ids)]
    route = "".join(
        f"/{key}-{as_text(each.get('group'))}-{as_text(each.get('attribute'))}" for key, each in own
    )
    price, regular = _prices(data, settings)
    availability = stock(as_number(data.get("quantity")) > 0)
    if availability != "InStock" and settings.get("allowBuyWhenOutOfStock") in ("true", "1"):
        availability = "InStock" if settings.get("stock_management") == "0" else "BackOrder"
    return Variant(
        {names.get(key) or f"{UNNAMED} {key}": as_text(value) for key, value in values.items()},
        price=price,
        regular_price=regular,
        sku=read_code(as_text(data.get("reference"))),
        gtin=read_gtin(as_text(data.get("ean13"))),
        availability=availability,
        url=without_noise(document.url).partition("#")[0] + (route and f"#{route}"),
    )


def _prices(data: dict[str, Any], settings: dict[str, str]) -> list[Decimal | None]:
    """Return the price and the regular price, by the steps of the default theme's script."""
    base = settings.get("productPriceTaxExcluded") or settings.get("productBasePriceTaxExcl")
    if not base:
        return [None, None]
    is_net = "true" in (
        settings.get("noTaxForThisProduct"),
        settings.get("customerGroupWithoutTax"),
    )
    tax = 1 + as_number(settings.get("taxRate")) / 100
    special = as_dict(data.get("specific_price"))
    regular = as_number(base) + as_number(data.get("price"))
    if (fixed := as_number(special.get("price"))) > 0:
        # A fixed price for the whole product leaves a combination its addition.
        is_own = as_number(special.get("id_product_attribute"))
        regular = fixed if is_own else fixed + as_number(data.get("price"))
    price, reduction = regular, as_number(special.get("reduction"))
    if special.get("reduction_type") == "percentage":
        price *= 1 - reduction
    else:
        price -= (
            reduction if as_text(special.get("reduction_tax")) == "0" else reduction / (tax or 1)
        )
    price *= 1 - as_number(settings.get("groupReduction"))
    shown = (each if is_net else each * tax for each in (price, regular))
    amounts = (as_price(f"{each:f}") for each in shown)
    return [each and each.quantize(_CENT, ROUND_HALF_UP) for each in amounts]
