"""Finds the product's code where no known word labels it, by the name of its element.

A theme names its elements in English, whatever the language of the shop.
"""

import re

from lxml.etree import _Element as Element

from shopsift.extract.candidates import Candidate
from shopsift.extract.heuristics.labelled_values import code_in
from shopsift.extract.heuristics.layout import Layout
from shopsift.extract.html.tiles import class_names_of
from shopsift.extract.values.text import clean

_NAME = re.compile(
    r"(?:\bsku|(?:product|prod|item|goods|article)-?(?:code|ref|reference|number|no|nr)"
    r"|\barti[ck]ul|\bartnr)(?:-?(?:value|val|number|code|text|wrapper))?(?![\w-])"
)
_CODE_AT_END = re.compile(r"(?:\D{1,30}[:：#№.] ?|[^\W\d]\D{1,30} )?(?=\S*\d)([\w./-]{3,30})", re.S)
_BEFORE, _AFTER = 15, 80


def unlabelled_codes(layout: Layout) -> list[Candidate]:
    """Return the code near the heading as a candidate, or nothing if there are several."""
    found: dict[str, Element] = {}
    start = layout.heading_position
    for at in range(max(start - _BEFORE, 0), min(start + _AFTER, len(layout.texts))):
        if len(text := layout.texts[at]) < 60 and (match := _CODE_AT_END.fullmatch(text)):
            element = layout.owner(at)
            is_named = any(_NAME.search(_names(e)) for e in layout.own_ancestors(element)[:2])
            if is_named and not (layout.rejection(element) or layout.is_hidden(element)):
                found.setdefault(code_in(clean(match[1])) or "", element)
    codes = [Candidate("sku", code, "page", element) for code, element in found.items() if code]
    return codes if len(codes) == 1 and layout.heading is not None else []


def _names(element: Element) -> str:
    """Return an element's classes and id, and the names that it has for the shop's own tests."""
    marks = (value for name, value in element.items() if str(name).startswith("data-"))
    return " ".join([class_names_of(element), *(each.lower()[:40] for each in marks)])
