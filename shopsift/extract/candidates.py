"""What one source says of one field."""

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
    field: str
    value: str | Decimal
    source: str
    # Where the page shows it, if it does.
    element: Element | None = None
    # Why it is not to be taken, such as "unit price". It is kept for `--explain`.
    rejected: str | None = None


def first_taken(claims: Iterable[Candidate], field: str) -> Candidate | None:
    return next((each for each in claims if each.field == field and not each.rejected), None)
