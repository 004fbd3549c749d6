"""Reads the variations that WooCommerce puts into its form's `data-product_variations`."""

import re
from typing import Any
from urllib.parse import unquote

from lxml.etree import _Element as Element

from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.values.codes import read_code, read_gtin
from shopsift.extract.values.text import clean
from shopsift.extract.variants.controls import UNNAMED, Choice, label_of, options_of
from shopsift.extract.variants.platforms import product_id
from shopsift.extract.variants.variant import (
    Variant,
    as_dict,
    as_price,
    as_text,
    dicts_in,
    parsed,
    stock,
    url_with,
)


def read(layout: Layout) -> list[Variant]:
    """Return the variations. A product with more than 30 has `false` in their place."""
    if (form := _own_form(layout)) is None:
        return []
    lists = _lists(form, layout)
    variations = dicts_in(parsed(form.get("data-product_variations")))
    return [_variant(each, lists, layout) for each in variations]


def chosen_options(layout: Layout) -> dict[str, str]:
    """Return the choices with which the form opens, if it has one for each attribute."""
    form = _own_form(layout)
    lists = {} if form is None else _lists(form, layout)
    chosen = {label: c.text for label, choices in lists.values() for c in choices if c.is_chosen}
    return chosen if len(chosen) == len(lists) else {}


def _own_form(layout: Layout) -> Element | None:
    document = layout.document
    if not document.mentions(b"data-product_variations"):
        return None
    own = product_id(document)
    # Quick views of related products and the parts of a bundle have such forms too.
    for form in document.root.iterfind(".//*[@data-product_variations]"):
        if form.get("data-product_id", own) == own if own else not layout.rejection(form):
            return form
    return None


def _lists(form: Element, layout: Layout) -> dict[str, tuple[str, list[Choice]]]:
    """Return the label and the choices of each attribute, by the name of its field."""
    selects = form.iter("select")
    return {each.get("name", ""): (_label(each, layout), options_of(each)) for each in selects}


def _label(select: Element, layout: Layout) -> str:
    is_labelled = select.get("id") and (label := label_of(select, layout)) != UNNAMED
    return label if is_labelled else _from_slug(select.get("name", ""))


def _from_slug(name: str) -> str:
    words = re.sub(r"^attribute_(?:pa_)?", "", unquote(name))
    return as_text(words.replace("-", " ").capitalize()) or UNNAMED


def _variant(
    data: dict[str, Any], lists: dict[str, tuple[str, list[Choice]]], layout: Layout
) -> Variant:
    slugs = {name: as_text(slug) for name, slug in as_dict(data.get("attributes")).items()}
    options, chosen = {}, []
    # An empty slug means that the variation stands for any value.
    for name, slug in filter(lambda pair: pair[1], slugs.items()):
        label, choices = lists.get(name, (_from_slug(name), []))
        choice = next((each for each in choices if as_text(each.value) == slug), None)
        options[label] = choice.text if choice else as_text(unquote(slug))
        chosen.append(bool(choice and choice.is_chosen))
    is_backordered = "available-on-backorder" in str(data.get("availability_html"))
    is_in_stock = data.get("is_in_stock") is not False
    return Variant(
        options,
        # These two have VAT if the shop's pages show prices with it.
        price=as_price(data.get("display_price")),
        regular_price=as_price(data.get("display_regular_price")),
        sku=read_code(as_text(data.get("sku"))),
        gtin=read_gtin(as_text(data.get("global_unique_id") or data.get("gtin"))),
        availability="BackOrder" if is_backordered else stock(is_in_stock),
        url=url_with(layout.document.url, slugs),
        image_url=layout.document.picture(str(as_dict(data.get("image")).get("url") or "")),
        is_chosen=bool(chosen) and all(chosen),
        price_text=clean(str(data.get("price_html") or "")),
    )
