"""Reads the variants in a Shopify page's scripts.

Every page has them in its analytics object, with few fields. Most themes add the whole product, or
the list of its variants, and may do the same for related products.
"""

import re
from decimal import Decimal
from typing import Any

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.variants.controls import UNNAMED, own_controls
from shopsift.extract.variants.variant import (
    Variant,
    as_dict,
    as_price,
    as_text,
    dicts_in,
    json_values,
    parameters_of,
    stock,
    url_with,
)

_VARIANTS = re.compile(r'"variants"\s*:\s*(?=\[)|\A\s*(?=\[\s*\{\s*"id")')
_OPTIONS = re.compile(r'"options"\s*:\s*(?=\[)')
_OPTIONS_REACH = 20_000


def read(layout: Layout) -> list[Variant]:
    document = layout.document
    if not (document.scripts_mention(b'"public_title"') or document.scripts_mention(b'"option1"')):
        return []
    data, labels = _own_variants(layout)
    values = {key: _values(each) for key, each in data.items()}
    if not values or not all(values.values()):
        return []
    if len({*map(len, values.values()), *([len(labels)] if labels else [])}) > 1:
        # The title's " / " was part of a value, and not what divides two.
        values, labels = {key: [" / ".join(each)] for key, each in values.items()}, labels[:1]
    labels = labels or _labels_on_page(list(values.values()), layout)
    chosen = parameters_of(document.url).get("variant")
    return [
        Variant(
            dict(zip(labels, values[key], strict=True)),
            price=_price(each.get("price")),
            regular_price=_price(each.get("compare_at_price")),
            sku=read_code(as_text(each.get("sku"))),
            gtin=read_gtin(as_text(each.get("barcode"))),
            availability=stock(bool(each["available"])) if "available" in each else None,
            url=url_with(document.url, {"variant": key}),
            image_url=document.picture(str(as_dict(each.get("featured_image")).get("src") or "")),
            is_chosen=key == chosen,
        )
        for key, each in data.items()
    ]


def _own_variants(layout: Layout) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Return all that the scripts say of each variant by its id, and the names of the options."""
    lists = []
    for script in layout.document.scripts:
        text = script.text or ""
        if '"public_title"' in text or '"option1"' in text:
            for value, end in json_values(text, _VARIANTS):
                by_id = {as_text(each.get("id")): each for each in dicts_in(value)}
                if any("public_title" in each or "option1" in each for each in by_id.values()):
                    lists.append((by_id, text[end : end + _OPTIONS_REACH]))
    own = next((by_id for by_id, rest in lists if '"pageType":"product"' in rest[:200]), None)
    own = own or next((by_id for by_id, _ in lists if _is_own(by_id, layout)), {})
    merged: dict[str, dict[str, Any]] = {key: {} for key in own}
    labels: list[str] = []
    for by_id, rest in lists:
        if not own.keys().isdisjoint(by_id):
            merged = {key: by_id.get(key, {}) | known for key, known in merged.items()}
            for names, _ in json_values(rest.partition('"variants"')[0], _OPTIONS):
                labels = labels or [as_text(as_dict(each).get("name", each)) for each in names]
    return merged, labels if all(labels) else []


def _is_own(by_id: dict[str, dict[str, Any]], layout: Layout) -> bool:
    """Return whether the variants bear the heading's name, or the product's form sells one."""
    for each in by_id.values():
        title = as_text(each.get("public_title") or each.get("title"))
        if normal_name(as_text(each.get("name"))) == normal_name(f"{layout.name} {title}"):
            return True
    fields = layout.document.root.xpath("//input[@name='id'] | //select[@name='id']/option")
    return any(
        each.get("value") in by_id and not layout.rejection(next(each.iterancestors("form"), each))
        for each in fields
    )


def _values(variant: dict[str, Any]) -> list[str]:
    values = [text for number in "123" if (text := as_text(variant.get(f"option{number}")))]
    values = values or as_text(variant.get("public_title")).split(" / ")
    return [] if values in ([""], ["Default Title"]) else values


def _labels_on_page(rows: list[list[str]], layout: Layout) -> list[str]:
    """Return, for each option, the label of the control that offers its values."""
    controls, labels = own_controls(layout), list[str]()
    for number, values in enumerate(zip(*rows, strict=True), 1):
        offering = (c.label for c in controls if any(each.value in values for each in c.choices))
        label = next(offering, UNNAMED)
        labels.append(f"{label} {number}" if label in labels else label)
    return labels


def _price(value: Any) -> Decimal | None:
    """Return a price. A whole number counts hundredths, even of a currency that has none."""
    price = as_price(value)
    return price and (price / 100 if as_text(value).isdigit() else price)
