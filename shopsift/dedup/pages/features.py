"""What duplicate detection needs to know about a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Block(NamedTuple):
    """The text of a paragraph, a table cell or the like, without clocks and view counters."""

    text: str
    # This is true if most of the text is in links.
    is_link: bool
    has_price: bool
    # A tile is a link with a price in it or right after it, as another product's is.
    in_tile: bool = False


@dataclass(frozen=True, kw_only=True)
class PageFeatures:
    """A page as one signature sees it. `key` is its canonical key, and `size` is in bytes."""

    url: str
    key: str
    size: int
    fingerprint: str
    # This is the CPU time that computing the fingerprint took.
    seconds: float
    # There is a digest for each offer. `has_codes` is true if they all have an SKU or a GTIN.
    offers: Sequence[str]
    has_codes: bool
    title: str
    headings: Sequence[str]
    # These are the blocks of the page's main part. Only the signature `auto` reads them.
    blocks: Sequence[Block]


class Original(NamedTuple):
    """The earlier page that a duplicate repeats."""

    url: str
    key: str
    # This says how that is known, such as "same offers". It is stored as `duplicate_reason`.
    reason: str
