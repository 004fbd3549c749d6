"""What every reader of a file gives, and what the user may tell it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from shopsift.dedup.pages.features import PageFeatures
from shopsift.dedup.pages.signatures.methods import Auto, Signature
from shopsift.extract.selectors import ShopRules
from shopsift.importers.batches import ReadPairs, Spread
from shopsift.records import LANGUAGES, Offer, Page


@dataclass(slots=True, kw_only=True)
class Entry:
    """One row, or one page, with its offers."""

    # Such as "line 12", for messages.
    place: str
    offers: list[Offer] = field(default_factory=list)
    page: Page | None = None
    features: PageFeatures | None = None
    shop: str | None = None
    # The row's own id, if the table has them.
    id: str | None = None
    # A page's address.
    url: str | None = None
    # A digest of all the row's cells, known to us or not.
    digest: str | None = None
    time: datetime | None = None
    # Why it is skipped. Or, if it has offers all the same, what was left out of them.
    problem: str | None = None
    # Something that the user should know of the file as a whole.
    note: str | None = None
    # Whether it is a table's row, which `match` must answer for even if it is skipped.
    is_row: bool = False


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    shop: str | None = None
    # Field -> the heading of its column.
    columns: Mapping[str, str] = field(default_factory=dict)
    currency: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    time: datetime | None = None
    # Where an HTML file came from.
    url: str | None = None
    languages: Sequence[str] = LANGUAGES
    rules: Mapping[str, ShopRules] = field(default_factory=dict)
    signature: Signature = field(default_factory=Auto)
    # The ways to Spark, which is not this layer's.
    spread: Spread = map
    read_pairs: ReadPairs | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the hints without the ways to other workers."""
        return vars(self) | {"spread": map, "read_pairs": None}
