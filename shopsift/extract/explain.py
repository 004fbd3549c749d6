"""Writes `extract --explain`: where each field came from, and what else it might have been."""

import re
from collections.abc import Iterator
from decimal import Decimal

from lxml.cssselect import CSSSelector
from lxml.etree import _Element as Element

from shopsift.extract.candidates import FIELDS, Candidate
from shopsift.extract.extractor import OfferExtractor
from shopsift.text import as_text

# A class or an id with a long number in it belongs to one product or one build of the theme, and
# would make a selector that soon stops matching.
_STABLE_NAME = re.compile(r"[A-Za-z](?!.*\d{3})[\w-]*")
_NO_EVIDENCE = "it looks like a listing, or has no two of a price, a buy button and a product code"
_MOST_ALTERNATIVES = 6
_VALUE_WIDTH = 38


def explain(extractor: OfferExtractor) -> Iterator[str]:
    """Yield lines that show each field's candidates, with `*` before the one that was taken.

    A candidate's line has its value, its source, a CSS selector and any reason for its rejection.
    """
    offers = extractor.offers()
    if not offers:
        excluded = extractor.sources.rules.is_product(extractor.document.url) is False
        why = "its address matches none of product_urls" if excluded else _NO_EVIDENCE
        yield f"Not taken for one product's page: {why}."
    else:
        variants = f" It has {len(offers)} variants; this is the first." if len(offers) > 1 else ""
        yield f"One product's page, by {extractor.evidence}.{variants}"
    for field in FIELDS:
        taken = extractor.winner(field) if offers and getattr(offers[0], field) else None
        candidates = list(dict.fromkeys(extractor.candidates(field)))[: _MOST_ALTERNATIVES + 1]
        lines = [_line(candidate, candidate == taken) for candidate in candidates]
        if extractor.sources.rules.selectors.get(field) and not any(
            each.source == "rule" for each in candidates
        ):
            lines.insert(0, "  your rule's selector matches nothing")
        for number, line in enumerate(lines or ["  -"]):
            yield f"{'' if number else field:14}{line}"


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
