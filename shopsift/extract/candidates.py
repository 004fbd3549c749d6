"""Defines a candidate: a value that one source on a page proposes for one field of an offer."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from lxml.etree import _Element as Element

from shopsift.records import PRICE_FIELDS, Role, fields_with

# These are the fields to look for, with the name and the prices first.
FIELDS = tuple(
    sorted(fields_with(Role.READ), key=lambda name: name not in ("name", *PRICE_FIELDS, "currency"))
)


class Candidate(NamedTuple):
    """A proposed value. Its `source` is a word such as "rule", "json-ld", "script" or "page"."""

    field: str
    value: str | Decimal
    source: str
    # This is the element that shows the value, if one does.
    element: Element | None = None
    # This is the reason not to take the value, such as "unit price". `--explain` shows it.
    rejected: str | None = None


def first_taken(candidates: Iterable[Candidate], field: str) -> Candidate | None:
    """Return the first candidate for a field that has not been rejected."""
    return next((each for each in candidates if each.field == field and not each.rejected), None)
