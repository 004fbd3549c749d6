"""Reads the configuration that Magento gives its scripts for a configurable product."""

import re
from decimal import Decimal
from typing import Any

from shopsift.dedup.urls.canonical import without_noise
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.html.document import Document
from shopsift.extract.values.codes import read_code
from shopsift.extract.variants.controls import UNNAMED
from shopsift.extract.variants.platforms import product_id
from shopsift.extract.variants.variant import (
    Variant,
    as_dict,
    as_number,
    as_price,
    as_text,
    dicts_in,
    json_values,
    stock,
)

_CONFIGURATION = re.compile(r'(?=\{\s*"attributes"\s*:\s*\{)')
_CENT = Decimal("0.01")
# A child's choices are pairs of an attribute and one of its options.
_Choices = list[tuple[dict[str, Any], dict[str, Any]]]


def read(layout: Layout) -> list[Variant]:
    document = layout.document
    if not any(map(document.scripts_mention, (b'"baseprice"', b'"optionprices"'))):
        return []
    own = product_id(document)
    configurations = [
        value
        for script in document.scripts
        if 'Price"' in (text := script.text or "")
        for value, _ in json_values(text, _CONFIGURATION)
        if ("optionPrices" in value or "basePrice" in value)
        # Tiles with swatches have configurations of their own.
        and (not own or as_text(value.get("productId", own)) == own)
    ]
    if len({as_text(each.get("productId")) for each in configurations}) != 1:
        return []
    children: dict[str, _Choices] = {}
    for attribute in dicts_in(configurations[0]["attributes"]):
        for option in dicts_in(attribute.get("options")):
            for child in _ids(option.get("products")):
                children.setdefault(child, []).append((attribute, option))
    return [_variant(configurations[0], *each, document) for each in children.items()]


def _variant(data: dict[str, Any], child: str, choices: _Choices, document: Document) -> Variant:
    if "optionPrices" in data:
        # `finalPrice` has tax if the shop shows any price with it, and `basePrice` never has.
        prices = as_dict(as_dict(data["optionPrices"]).get(child))
        amounts = [as_dict(prices.get(key)).get("amount") for key in ("finalPrice", "oldPrice")]
    else:
        # Magento 1 gives what each option adds to the product's price.
        amounts = [
            str(as_number(data.get(base)) + sum(as_number(each.get(added)) for _, each in choices))
            for base, added in (("basePrice", "price"), ("oldPrice", "oldPrice"))
        ]
    price, regular = (amount and amount.quantize(_CENT) for amount in map(as_price, amounts))
    # Only a shop that lists sold-out children says which are salable.
    salable = [ids for each in dicts_in(data.get("salable")) for ids in each.values()]
    images = dicts_in(as_dict(data.get("images")).get(child))
    fragment = "&".join(f"{as_text(a.get('id'))}={as_text(o.get('id'))}" for a, o in choices)
    return Variant(
        {as_text(a.get("label")) or UNNAMED: as_text(o.get("label")) for a, o in choices},
        price=price,
        regular_price=regular,
        sku=read_code(as_text(as_dict(data.get("sku") or data.get("skus")).get(child))),
        availability=stock(any(child in _ids(each) for each in salable)) if salable else None,
        url=f"{without_noise(document.url).partition('#')[0]}#{fragment}",
        image_url=document.picture(str(images[0].get("img") or "")) if images else None,
    )


def _ids(value: Any) -> list[str]:
    return list(map(as_text, value)) if isinstance(value, list) else []
