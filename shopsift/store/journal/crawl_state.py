"""The small facts about a crawl that its journal saves with every transaction."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class CrawlState:
    crawl_id: str
    segments: int = 0
    unpublished_bytes: int = 0
    pages: int = 0
    duplicate_pages: int = 0
    offers: int = 0

    # An import's: how many of its rows for this shop are in, and the day of the last.
    imported: int = 0
    imported_day: str = ""

    # The `shops` spider's.
    requests: int = 0
    # Pages that count against the budget, failed ones too.
    fetched: int = 0
    known_links: int = 0
    sitemaps: int = 0
    guessed_sitemaps: bool = False
    not_modified: int = 0
    # The origin at which the start address answered.
    home: str | None = None
    start_fault: str | None = None
    moved_to: list[str] = field(default_factory=list)
    # In seconds since the epoch, like `ended`.
    not_before: float = 0
    # Once the crawl has ended: its verdict, and which command it was part of.
    verdict: dict[str, Any] | None = None
    command: str | None = None
    ended: float = 0
