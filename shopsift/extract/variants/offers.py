"""Turns what the extractor has read of a product into an offer for each of its variants."""

import re
from dataclasses import replace
from itertools import takewhile
from urllib.parse import urlsplit

from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.sources import Sources
from shopsift.extract.values.codes import read_condition
from shopsift.extract.variants import magento, plain, prestashop, shopify, woocommerce
from shopsift.extract.variants.controls import UNNAMED, Control, own_controls
from shopsift.extract.variants.from_prices import is_from_price
from shopsift.extract.variants.inheritance import agree_with_page, offers_of
from shopsift.extract.variants.names import with_choices
from shopsift.extract.variants.own_pages import (
    lacks_amount,
    lacks_amount_of_buttons,
    only_links_to_variants,
    shown_options,
)
from shopsift.extract.variants.platforms import product_id
from shopsift.extract.variants.shown_price import with_shown_price
from shopsift.extract.variants.tables import price_table
from shopsift.extract.variants.variant import Variant
from shopsift.records import Offer

_PLATFORMS = (woocommerce.read, shopify.read, magento.read, prestashop.read)


def with_variants(offers: list[Offer], sources: Sources) -> list[Offer]:
    """Return a page's final offers, beginning with the one that it shows.

    `offers` are the product as a whole, or the several that its markup gives.
    """
    if not offers:
        return []
    first, layout = offers[0], sources.layout
    variants: list[Variant] = next(filter(None, (read(layout) for read in _PLATFORMS)), [])
    source, controls = "script", []
    if not variants and len(offers) == 1:
        controls = own_controls(layout) + price_table(sources.paid, first.price)
        is_lowest = bool(controls) and is_from_price(first, sources)
        variants = plain.read(controls, replace(first, is_from_price=is_lowest), layout)
        source = "page"
    variants = list({tuple(each.options.items()): each for each in variants}.values())
    if len(variants) > 1 and (controls or agree_with_page(variants, offers, sources)):
        code = first.sku if len(offers) == 1 and first.sku_source != "url" else None
        return _grouped(offers_of(variants, offers, source, sources), code, sources)
    if len(offers) > 1:
        return _grouped(offers, None, sources) if _are_variants(offers, sources) else offers
    return _alone(first, variants, controls, sources)


def has_priced_variants(layout: Layout) -> bool:
    """Return whether variants have prices, which a page may show only once one is chosen."""
    variants = next(filter(None, (read(layout) for read in _PLATFORMS)), None)
    variants = variants or plain.read(own_controls(layout), Offer(url=None, name=""), layout)
    return any(each.price for each in variants)


def _alone(
    first: Offer, variants: list[Variant], controls: list[Control], sources: Sources
) -> list[Offer]:
    """Return the offer of a page that gives no variants: a simple product, one variant, or all."""
    layout = sources.layout
    # Markup names a group only if it describes one variant, whatever range the page shows.
    if first.group_id and (options := woocommerce.chosen_options(layout)):
        return [replace(first, options=options, name=with_choices(first.name, options))]
    is_lowest = len({each.price for each in variants}) > 1 or is_from_price(first, sources)
    options = first.options or (variants[0].options if len(variants) == 1 else {})
    if not (is_lowest or options):
        options = prestashop.shown_options(layout.document)
        is_lowest = not options and plain.leave_price_open(controls, first, layout)
    if not (is_lowest or options):
        options = shown_options(first, controls, layout)
        is_lowest = not options and (
            lacks_amount(first, controls) or lacks_amount_of_buttons(first, layout)
        )
    offer = replace(first, is_from_price=is_lowest and first.price is not None)
    if only_links_to_variants(offer, sources):
        return []
    if options and not is_lowest:
        offer = replace(offer, options=options, name=with_choices(offer.name, options))
    return [replace(offer, group_id=offer.group_id or _shown_code([offer], sources))]


def _are_variants(offers: list[Offer], sources: Sources) -> bool:
    """Return whether marked-up offers are of one product, and not the dishes on a menu."""
    if any(each.group_id or each.options for each in offers):
        return True
    name = sources.layout.name
    return len({each.name for each in offers}) == 1 or all(
        name and name.casefold() in each.name.casefold() for each in offers
    )


def _grouped(offers: list[Offer], parent_sku: str | None, sources: Sources) -> list[Offer]:
    """Give variants the code that they share, and choices to those that only their names state."""
    offers = with_shown_price(offers, sources)
    own = {each.sku for each in offers}
    group_id = (
        (parent_sku if parent_sku not in own else None)
        or _shown_code(offers, sources)
        or offers[0].group_id
        or _shared_start([each.sku or "" for each in offers], sources)
        or product_id(sources.document)
        or sources.url_code
        or urlsplit(sources.document.claimed_url or sources.document.url).path
    )
    columns = zip(*(each.name.split() for each in offers), strict=False)
    shared = len(list(takewhile(lambda words: len(set(words)) == 1, columns)))
    shown = {each.value for each in sources.shown_codes if not each.rejected}
    found = []
    for offer in sorted(offers, key=lambda each: each.sku not in shown):
        rest = " ".join(offer.name.split()[shared:]).strip(" -–—,()")
        options = offer.options or ({UNNAMED: rest} if rest else None)
        found.append(replace(offer, group_id=group_id, options=options))
    return _with_conditions(found)


def _with_conditions(offers: list[Offer]) -> list[Offer]:
    """Give each variant its own condition, if that is what the visitor chooses."""
    for label in offers[0].options or ():
        conditions = [read_condition((each.options or {}).get(label, "")) for each in offers]
        if len(set(conditions) - {None}) > 1:
            return [replace(o, condition=c) for o, c in zip(offers, conditions, strict=True)]
    return offers


def _shared_start(skus: list[str], sources: Sources) -> str | None:
    """Return the start of all variants' codes, if the page shows it as a word of its own."""
    columns = takewhile(lambda letters: len(set(letters)) == 1, zip(*skus, strict=False))
    start = "".join(letters[0] for letters in columns)
    words = re.findall(r"\w[\w./-]{3,}\w", sources.document.main_text) if len(start) > 4 else []
    return max(
        (each for each in words if start.startswith(each) and not each.isalpha()),
        key=len,
        default=None,
    )


def _shown_code(offers: list[Offer], sources: Sources) -> str | None:
    """Return the product's code as the page shows it, unless that is an offer's own code."""
    own = {code for each in offers for code in (each.sku, each.gtin, each.mpn)}
    codes = [str(each.value) for each in sources.shown_codes if not each.rejected]
    return codes[0] if codes and own.isdisjoint(codes) else None
