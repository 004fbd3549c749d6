"""Counting the requests that each URL filter would save a crawl of an archive's pages.

The stages are canonical keys, the deny list, learned URL rules and barren patterns, in that order.
"""

import sqlite3
from collections import Counter
from functools import partial

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.deny import changes_state, is_file
from shopsift.dedup.urls.policy import BARREN, REPEATS, CrawlPolicy
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary
from shopsift.extract.html.anchor_text import AnchorTexts
from shopsift.extract.html.links import within_shop
from shopsift.ingest.page import IngestedPage
from shopsift.records import now
from shopsift.store.journal.kv import JsonTable

_KEYS, _DENIED = "canonical_keys", "actions_and_files"
_STAGE_OF = {REPEATS: "url_rules", BARREN: "barren_patterns"}
STAGE_LABELS = {
    _KEYS: "canonical keys",
    _DENIED: "cart, account and file links",
    "url_rules": "learned URL rules",
    "barren_patterns": "barren patterns",
}


class UrlStages:
    """Replays an archive's pages through the crawl policy, and counts what it would skip."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._tables = partial(JsonTable, database)
        self._urls, self._links = self._tables("stage_urls"), self._tables("stage_links")
        self._pages, self._found = self._tables("stage_pages"), self._tables("stage_found")
        self._policies: dict[str, CrawlPolicy] = {}
        self._saved = Counter[str]()

    def is_new(self, url: str) -> bool:
        """Tell whether this is the archive's first page with this canonical key."""
        self._see_link(url, LinkSummary(key := canonical_key(url)))
        return self._pages.add(key)

    def add(self, page: IngestedPage) -> None:
        """Replay a page for which `is_new` was true, and count the links on it."""
        document, key, links = page.document, page.key, page.links
        self._simulate_fetch(LinkSummary(*self._links.get(key)), page.summary)
        anchor_texts = AnchorTexts(document, key)
        for each in within_shop(links, key):
            _, anchors = document.anchors.get(each, ("", []))
            for url in {links[each], *(document.resolve(a.get("href", "")) for a in anchors)}:
                if url and self._urls.get(url) is None:
                    self._see_link(url, anchor_texts.link(each))

    def rows(self) -> dict[str, dict[str, int]]:
        """Return each stage's saved requests, and the products that only its skipped pages had."""
        rows = {
            stage: {"requests_saved": self._saved[stage], "products_lost": 0}
            for stage in STAGE_LABELS
        }
        for shop in self._policies:
            for reason, stage in _STAGE_OF.items():
                lost = set()
                for _, (_, summary) in self._skipped(shop, reason).items():
                    rows[stage]["requests_saved"] += 1
                    digests = PageSummary(*summary).item_digests
                    lost |= {each for each in digests if not self._found.get(f"{shop} {each}")}
                rows[stage]["products_lost"] += len(lost)
        return rows

    def _see_link(self, url: str, link: LinkSummary) -> None:
        """Count a new URL as saved if its canonical key is known, or if it is on the deny list."""
        if not self._urls.add(url):
            return
        if not self._links.add(link.key, link):
            self._saved[_KEYS] += 1
        elif changes_state(link.key) or is_file(link.key):
            self._saved[_DENIED] += 1

    def _simulate_fetch(self, link: LinkSummary, summary: PageSummary) -> None:
        """Fetch or skip a page as a crawl would, and retry skipped ones whose rule was refuted."""
        shop = shop_of(link.key)
        if shop not in self._policies:
            tables = partial(self._tables, owner=f"stages:{shop}")
            self._policies[shop] = CrawlPolicy(tables, now().date(), learns=True, gives_up=True)
        policy, waiting = self._policies[shop], [(link, summary)]
        while waiting:
            link, summary = waiting.pop()
            if changes_state(link.key):
                continue
            if skip := policy.reason_to_skip(link):
                self._skipped(shop, skip.reason).set(link.key, (link, summary))
            else:
                policy.saw(link, summary)
                for item in summary.item_digests:
                    self._found.add(f"{shop} {item}")
            for skipped in (self._skipped(shop, reason) for reason in policy.invalidated()):
                waiting += [
                    (LinkSummary(*row[0]), PageSummary(*row[1])) for _, row in skipped.items()
                ]
                skipped.clear()

    def _skipped(self, shop: str, reason: str) -> JsonTable:
        """Return the table of the shop's pages that are skipped for this reason."""
        return self._tables(f"held_{_STAGE_OF[reason]}", shop)
