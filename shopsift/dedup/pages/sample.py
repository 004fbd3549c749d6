"""What is kept of a page for telling whether it repeats another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self


class Block(NamedTuple):
    """A paragraph, a cell or the like."""

    text: str
    # Whether it is mostly a link's text, and whether it has an amount of money.
    is_link: bool
    has_price: bool


@dataclass(frozen=True, kw_only=True)
class Sample:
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
    main_text: str
    # Those of its main part, without related products and banners. Most pages never need them.
    blocks: Callable[[], list[Block]]

    def detached(self, *, with_blocks: bool) -> Self:
        """One that does without the page's tree, and can be pickled."""
        return replace(self, blocks=partial(list, self.blocks() if with_blocks else []))


class Original(NamedTuple):
    """The page that another repeats."""

    url: str
    key: str
    # How that is known.
    reason: str
