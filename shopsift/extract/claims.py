"""What one source says of one field."""

from decimal import Decimal
from typing import NamedTuple

from lxml.etree import _Element as Element


class Claim(NamedTuple):
    field: str
    value: str | Decimal
    source: str
    # Where the page shows it, if it does.
    element: Element | None = None
    # Why it is not to be taken, such as "unit price". It is kept for `--explain`.
    objection: str | None = None
