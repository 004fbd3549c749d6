"""Recognises the page of one variant, and that of a parent which only links to such pages."""

import re
from itertools import islice

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.heuristics.vocabulary import SIZE
from shopsift.extract.html.tiles import leads_away
from shopsift.extract.sources import Sources
from shopsift.extract.values.text import clean, text_of
from shopsift.extract.variants.choices import name_of
from shopsift.extract.variants.controls import Choice, Control
from shopsift.extract.variants.dimensions import GARMENT_SIZE, are_amounts
from shopsift.extract.variants.names import has_amount_of, has_choice
from shopsift.extract.variants.terms import is_extra
from shopsift.records import UNAVAILABLE, Offer

_REACH, _BLOCK_LEVELS = 80, 2
_LOOKS = ("class", "aria-pressed", "aria-checked", "aria-selected")


def shown_options(offer: Offer, controls: list[Control], layout: Layout) -> dict[str, str]:
    """Return the choices of the one variant that a page shows, or none if it is no such page."""
    options = {}
    for control in _amount_controls(controls):
        named = [each for each in control.choices if _is_named(each, offer)]
        chosen = [name_of(each) for each in named or control.choices if named or each.is_chosen]
        # A name that has the amount in other words would only be made longer.
        is_reworded = named and not has_choice(offer.name, chosen[0])
        if len(chosen) == 1 and are_amounts(chosen) and not is_reworded:
            options[control.label] = chosen[0]
    has_code = offer.gtin or offer.mpn or (offer.sku and offer.sku_source != "url")
    return options or ({} if has_code or controls else _stated_size(layout))


def lacks_amount(offer: Offer, controls: list[Control]) -> bool:
    """Return whether the page offers several amounts, and the offer's name has none of them."""
    choices = [each for control in _amount_controls(controls) for each in control.choices]
    return bool(choices) and not any(_is_named(each, offer) for each in choices)


def lacks_amount_of_buttons(offer: Offer, layout: Layout) -> bool:
    """Return whether plain buttons offer several amounts, and none is pressed or in the name."""
    start = layout.heading_position
    near = range(start + 1, min(start + _REACH, len(layout.texts)))
    short = (at for at in near if len(layout.texts[at]) < 12 and are_amounts([layout.texts[at]]))
    buttons = {
        layout.texts[at]: button
        for at in short
        for button in layout.own_ancestors(layout.owner(at))[:2]
        if button.tag == "button" and not layout.rejection(button)
    }
    # A pressed button is styled differently, so its classes or states are not the others'.
    looks = {tuple(each.get(name) for name in _LOOKS) for each in buttons.values()}
    is_named = any(has_amount_of(offer.name, each) for each in buttons)
    return len(buttons) > 1 and len(looks) == 1 and not is_named


def _is_named(choice: Choice, offer: Offer) -> bool:
    return has_amount_of(offer.name, name_of(choice))


def _amount_controls(controls: list[Control]) -> list[Control]:
    """Return the controls that choose a weight or a measure, perhaps after a prompt."""
    return [
        each
        for each in controls
        if are_amounts(names := [name_of(choice) for choice in each.choices][1:])
        and not is_extra(each)
        and (len(names) > 1 or are_amounts([name_of(each.choices[0])]))
    ]


def _stated_size(layout: Layout) -> dict[str, str]:
    """Return the size in a table of properties, which may be all that tells two pages apart."""
    texts, start = layout.texts, layout.heading_position
    for at in range(start + 1, min(start + _REACH, len(texts) - 2)):
        label, _, value = texts[at].partition(":")
        if len(label) < 12 and SIZE.fullmatch(label.lower().strip()):
            value, following = (value, texts[at + 1]) if value else texts[at + 1 : at + 3]
            # A row of several sizes is a choice, or a chart.
            is_one = _is_size(value) and not _is_size(following)
            if is_one and not layout.rejection(layout.owner(at)):
                return {clean(label): clean(value)}
    return {}


def _is_size(text: str) -> bool:
    return bool(GARMENT_SIZE.fullmatch(text.strip()) or re.fullmatch(r"\s*\d\d(?:[.,]5)?", text))


def only_links_to_variants(offer: Offer, sources: Sources) -> bool:
    """Return whether a page sells nothing itself, and links to its variants under its own name."""
    layout, document = sources.layout, sources.document
    if layout.heading is None or offer.gtin or offer.availability in UNAVAILABLE:
        return False
    name = normal_name(offer.name)
    linked = set(map(document.key_of, sources.markup.variant_links())) - {None}
    if not linked.isdisjoint(document.own_keys):
        return False
    for block in islice(layout.heading.iterancestors(), _BLOCK_LEVELS):
        if next(block.iter("form", "button", "select"), None) is not None:
            break
        for anchor in islice(block.iter("a"), 50):
            text = normal_name(text_of(anchor))
            is_named = text == name or (offer.is_from_price and text.startswith(f"{name} "))
            if is_named and leads_away(anchor, document) and not layout.rejection(anchor):
                linked.add(document.key_of(anchor.get("href", "")))
    others = linked - set(document.translations.values())
    return len(others) > 1 and not layout.buy_buttons
