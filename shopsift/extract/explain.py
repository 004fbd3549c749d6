"""Writes `extract --explain`: where each field came from, and what else it might have been."""

import re
from collections.abc import Iterator
from decimal import Decimal

from lxml.cssselect import CSSSelector
from lxml.etree import _Element as Element

from shopsift.extract.candidates import FIELDS, Candidate
from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.template.correction import SOURCE, correct
from shopsift.extract.template.evidence import evidence_of
from shopsift.extract.template.learner import Template
from shopsift.records import PRICE_FIELDS
from shopsift.text import as_text

# A class or an id with a long number in it belongs to one product or one build of the theme, and
# would make a selector that soon stops matching.
_STABLE_NAME = re.compile(r"[A-Za-z](?!.*\d{3})[\w-]*")
_NO_EVIDENCE = "it looks like a listing, or has no two of a price, a buy button and a product code"
_MOST_ALTERNATIVES = 6
_VALUE_WIDTH = 38


def explain(extractor: OfferExtractor, template: Template | None = None) -> Iterator[str]:
    """Yield lines that show each field's candidates, with `*` before the one that was taken.

    A candidate's line has its value, its source, a CSS selector and any reason for its rejection.
    Given the shop's `template`, the last lines say what that changes.
    """
    offers = extractor.offers()
    if not offers:
        excluded = extractor.sources.rules.is_product(extractor.document.url) is False
        why = "its address matches none of product_urls" if excluded else _NO_EVIDENCE
        yield f"Not taken for one product's page: {why}."
    else:
        variants = f" It has {len(offers)} variants; this is the first." if len(offers) > 1 else ""
        yield f"One product's page, by {extractor.evidence}.{variants}"
    evidence = evidence_of(extractor.sources, offers)
    correction = correct(offers, evidence, template)[0] if template and evidence else None
    for field in FIELDS:
        taken = extractor.winner(field) if offers and getattr(offers[0], field) else None
        candidates = list(dict.fromkeys(extractor.candidates(field)))[: _MOST_ALTERNATIVES + 1]
        if taken and field in PRICE_FIELDS and (final := getattr(offers[0], field)) != taken.value:
            # The offer's price is the winner's only if nothing was done to it afterwards.
            is_net = offers[0].is_vat_computed
            set_aside = taken._replace(rejected="without VAT" if is_net else "not what is paid")
            others = [set_aside if each == taken else each for each in candidates]
            taken = Candidate(field, final, "VAT added" if is_net else "corrected")
            candidates = [taken, *others]
        if correction and (value := getattr(correction.offer, field)) != getattr(offers[0], field):
            taken = value and Candidate(field, value, SOURCE)
            candidates = [taken, *candidates] if taken else candidates
        lines = [_line(candidate, candidate == taken) for candidate in candidates]
        if extractor.sources.rules.selectors.get(field) and not any(
            each.source == "rule" for each in candidates
        ):
            lines.insert(0, "  your rule's selector matches nothing")
        for number, line in enumerate(lines or ["  -"]):
            yield f"{'' if number else field:14}{line}"
    for number, note in enumerate(correction.notes if correction else ()):
        yield f"{'' if number else 'template':14}  {note}"


def describe_template(template: Template) -> Iterator[str]:
    """Yield lines that say what has been learned of a shop."""
    example = {",": "1.234,50", ".": "1,234.50"}.get(template.decimal_mark or "")
    parts = {
        "numbers": [f"are written as {example}"] * bool(example),
        "price": template.price_slots,
        "never changes": [f"{value} in {slot}" for slot, value in template.fixed_slots.items()],
        "markup is off": [
            f"{ratio:g} times its price is shown in {slot}"
            for slot, ratio in template.markup_ratios.items()
        ],
    }
    for label, lines in parts.items():
        for number, line in enumerate(lines):
            yield f"{'' if number else label:14}  {line}"


def selector_for(element: Element) -> str:
    """Return a short CSS selector whose first match is the element, if there is one."""
    root, steps = element.getroottree().getroot(), list[str]()
    for each in (element, *element.iterancestors()):
        steps.insert(0, _step(each))
        matches = CSSSelector(" > ".join(steps), translator="html")(root)
        if matches and matches[0] is element and (len(matches) == 1 or len(steps) > 2):
            break
        parent = each.getparent()
        twins = [] if parent is None else [e for e in parent if _step(e) == steps[0]]
        if twins and twins[0] is not each and parent is not None:
            steps[0] += f":nth-child({parent.index(each) + 1})"
    return " > ".join(steps)


def _step(element: Element) -> str:
    """Return a selector for the element alone: its tag, with its id or its first classes."""
    tag = str(element.tag) if _STABLE_NAME.fullmatch(str(element.tag)) else "*"
    if _STABLE_NAME.fullmatch(element.get("id", "")):
        return f"{tag}#{element.get('id')}"
    classes = [name for name in element.get("class", "").split() if _STABLE_NAME.fullmatch(name)]
    return ".".join([tag, *classes[:2]])


def _line(candidate: Candidate, taken: bool) -> str:
    value = as_text(candidate.value) if isinstance(candidate.value, Decimal) else candidate.value
    if len(value) > _VALUE_WIDTH:
        value = value[: _VALUE_WIDTH - 1] + "…"
    where = "" if candidate.element is None else selector_for(candidate.element)
    why = f"({candidate.rejected})" if candidate.rejected else ""
    mark = "*" if taken else " "
    return f"{mark} {value:{_VALUE_WIDTH}}  {candidate.source:11} {where} {why}".rstrip()
