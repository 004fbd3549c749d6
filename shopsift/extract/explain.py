"""Where each field of a page came from, and what else it might have been."""

import re
from collections.abc import Iterator
from decimal import Decimal

from lxml.cssselect import CSSSelector
from lxml.etree import _Element as Element

from shopsift.extract.candidates import FIELDS, Candidate
from shopsift.extract.extractor import OfferExtractor
from shopsift.records import as_text

# A name with a long number in it belongs to one product or one build.
_LASTING_NAME = re.compile(r"[A-Za-z](?!.*\d{3})[\w-]*")
_TOO_FEW = "it looks like a listing, or has no two of a price, a buy button and a product code"
_MOST_RIVALS = 6
_VALUE_WIDTH = 38


def explain(reading: OfferExtractor) -> Iterator[str]:
    """For each field, the value taken (`*`) and its rivals: source, selector and objection."""
    offers = reading.offers()
    if not offers:
        excluded = reading.sources.rules.is_product(reading.document.url) is False
        why = "its address matches none of product_urls" if excluded else _TOO_FEW
        yield f"Not taken for one product's page: {why}."
    else:
        variants = f" It has {len(offers)} variants; this is the first." if len(offers) > 1 else ""
        yield f"One product's page, by {reading.evidence}.{variants}"
    for field in FIELDS:
        taken = reading.winner(field) if offers and getattr(offers[0], field) else None
        claims = list(dict.fromkeys(reading.claims(field)))[: _MOST_RIVALS + 1]
        lines = [_line(claim, claim == taken) for claim in claims]
        if reading.sources.rules.selectors.get(field) and not any(
            c.source == "rule" for c in claims
        ):
            lines.insert(0, "  your rule's selector matches nothing")
        for number, line in enumerate(lines or ["  -"]):
            yield f"{'' if number else field:14}{line}"


def selector_for(element: Element) -> str:
    """A short CSS selector whose first match is the element, where there is one."""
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
    tag = str(element.tag) if _LASTING_NAME.fullmatch(str(element.tag)) else "*"
    if _LASTING_NAME.fullmatch(element.get("id", "")):
        return f"{tag}#{element.get('id')}"
    classes = [name for name in element.get("class", "").split() if _LASTING_NAME.fullmatch(name)]
    return ".".join([tag, *classes[:2]])


def _line(claim: Candidate, taken: bool) -> str:
    value = as_text(claim.value) if isinstance(claim.value, Decimal) else claim.value
    if len(value) > _VALUE_WIDTH:
        value = value[: _VALUE_WIDTH - 1] + "…"
    where = "" if claim.element is None else selector_for(claim.element)
    why = f"({claim.rejected})" if claim.rejected else ""
    return (
        f"{'*' if taken else ' '} {value:{_VALUE_WIDTH}}  {claim.source:11} {where} {why}".rstrip()
    )
