"""What is kept of a page for telling whether it repeats another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Block(NamedTuple):
    """A paragraph, a cell or the like, without its clocks and counters."""

    text: str
    # Whether it is mostly a link's text; states a price; and is a link or a price of a pair.
    is_link: bool
    has_price: bool
    in_tile: bool = False


@dataclass(frozen=True, kw_only=True)
class PageFeatures:
    url: str
    key: str
    size: int
    fingerprint: str
    # CPU seconds that the fingerprint took.
    seconds: float
    # A digest of each offer, and whether they all have an SKU or a GTIN.
    offers: Sequence[str]
    has_codes: bool
    title: str
    headings: Sequence[str]
    # Those of its main part. Only `auto` reads them.
    blocks: Sequence[Block]


class Original(NamedTuple):
    """The page that another repeats."""

    url: str
    key: str
    # How that is known.
    reason: str
