"""The counters and flags of a crawl, which its journal saves with every transaction."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class CrawlState:
    """The progress of one crawl or import of one shop. Journals store these fields by name."""

    crawl_id: str
    # These are the number of segments published so far, and the size of the outbox's rows.
    segments: int = 0
    unpublished_bytes: int = 0
    pages: int = 0
    duplicate_pages: int = 0
    offers: int = 0

    # An import keeps how many of its rows for this shop are recorded, and the day of the last one.
    imported: int = 0
    imported_day: str = ""

    # Only the `shops` spider uses the rest.
    requests: int = 0
    # This counts the pages that are charged to the page budget, including failed ones.
    fetched: int = 0
    known_links: int = 0
    sitemaps: int = 0
    guessed_sitemaps: bool = False
    not_modified: int = 0
    # These are the shop's hosts in this crawl. They differ from its name if it has moved.
    hosts: list[str] = field(default_factory=list)
    # This is the origin at which the seed URL answered.
    home: str | None = None
    # This says why the seed URL failed, if it did.
    start_fault: str | None = None
    # These are the URLs on other hosts to which a seed URL redirected.
    moved_to: list[str] = field(default_factory=list)
    # These are the largest total that a listing states, the number of URLs in the sitemaps of
    # products, and how many of those gave no offer.
    stated_total: int = 0
    listed_products: int = 0
    unread_products: int = 0
    # These pages worked lately. They are products' pages from the time that one is found.
    control_urls: list[str] = field(default_factory=list)
    controls_have_offers: bool = False
    # No request may be sent before this time. Like `ended`, it is in seconds since the epoch.
    not_before: float = 0
    last_result_at: float = 0
    # This is true if the crawl was begun because the one before it had grown old.
    follows_an_old_crawl: bool = False
    # An old crawl counts the nights in a row on which it was resumed and read no page.
    pages_when_resumed: int = 0
    idle_nights: int = 0
    # A crawl that has ended keeps its verdict, the command that it was part of, and when it ended.
    verdict: dict[str, Any] | None = None
    command: str | None = None
    ended: float = 0
