"""The counters and flags of a crawl, which its journal saves with every transaction."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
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
    # This is the URL of the listing that states that total.
    counting_listing: str | None = None
    # This is the language of the first page that names one.
    language: str | None = None
    # These say how far the choice of sources has come: whether its samples are drawn, whether it
    # has ruled on the waiting pages, and whether it trusts the API to have every product.
    is_planned: bool = False
    has_settled: bool = False
    relies_on_api: bool = False
    has_last_observations: bool = False
    # This counts the API's pages whose turn has come, and that no crawl had read before.
    first_readings: int = 0
    # This is the `Ticket` that lets the crawl in, if the shop cannot be seen without cookies.
    ticket: list[Any] | None = None
    needs_new_session: bool = False
    first_currency: str | None = None
    has_untried_tickets: bool = False
    # This is the key of the page on which a ticket is being tried.
    ticket_trial_page: str | None = None
    # These pages are to be queued again, each with its turn, once the current result is handled.
    shut_pages_due: list[list[Any]] = field(default_factory=list)
    # These are the signs of scripts for which pages are rendered, and whether any page has been.
    script_signs: list[str] = field(default_factory=list)
    renders: bool = False
    # These count the rendered pages, and the listings that the browser did not follow to the end.
    rendered: int = 0
    cut_listings: int = 0
    # This says which request of a rendered page was refused first.
    script_trouble: str | None = None
    # This counts the samples of rendered pages that a learned API has been checked against.
    late_samples: int = 0
    # These are the verdicts on the seeds that were feeds.
    feed_verdicts: list[dict[str, Any]] = field(default_factory=list)
    # This is the time that the requests took, without the pauses between commands.
    busy_seconds: float = 0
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


STATE_FIELDS = tuple(each.name for each in fields(CrawlState))
# Every transaction notes the state before it and after it, and a tuple is far cheaper than a copy.
values_of = attrgetter(*STATE_FIELDS)
