"""Counting the requests that each URL stage would save a crawl of an archive's pages."""

import sqlite3
from collections import Counter
from functools import partial

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.deny import is_action, is_file
from shopsift.dedup.urls.policy import BARREN, REPEATS, CrawlPolicy
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary
from shopsift.extract.html.anchor_text import AnchorTexts
from shopsift.extract.html.links import within_shop
from shopsift.ingest.page import IngestedPage
from shopsift.records import now
from shopsift.store.journal.kv import JsonTable

_KEYS, _UNWANTED = "canonical_keys", "actions_and_files"
_STAGE_OF = {REPEATS: "url_rules", BARREN: "barren_patterns"}
IN_WORDS = {
    _KEYS: "canonical keys",
    _UNWANTED: "cart, account and file links",
    "url_rules": "learned URL rules",
    "barren_patterns": "barren patterns",
}


class UrlStages:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._tables = partial(JsonTable, database)
        self._urls, self._links = self._tables("stage_urls"), self._tables("stage_links")
        self._pages, self._found = self._tables("stage_pages"), self._tables("stage_found")
        self._policies: dict[str, CrawlPolicy] = {}
        self._saved = Counter[str]()

    def is_new(self, url: str) -> bool:
        """Tell whether this is the archive's first page with this canonical key."""
        self._meet(url, LinkSummary(key := canonical_key(url)))
        return self._pages.add(key)

    def add(self, page: IngestedPage) -> None:
        document, key, links = page.document, page.key, page.links
        self._fetch(LinkSummary(*self._links.get(key)), page.summary)
        anchor_texts = AnchorTexts(document, key)
        for each in within_shop(links, key):
            _, anchors = document.anchors.get(each, ("", []))
            for url in {links[each], *(document.resolve(a.get("href", "")) for a in anchors)}:
                if url and self._urls.get(url) is None:
                    self._meet(url, anchor_texts.link(each))

    def rows(self) -> dict[str, dict[str, int]]:
        rows = {
            stage: {"requests_saved": self._saved[stage], "products_lost": 0} for stage in IN_WORDS
        }
        for shop in self._policies:
            for reason, stage in _STAGE_OF.items():
                item_digests = set()
                for _, (_, summary) in self._held(shop, reason).items():
                    rows[stage]["requests_saved"] += 1
                    item_digests |= {
                        f
                        for f in PageSummary(*summary).item_digests
                        if not self._found.get(f"{shop} {f}")
                    }
                rows[stage]["products_lost"] += len(item_digests)
        return rows

    def _meet(self, url: str, link: LinkSummary) -> None:
        if not self._urls.add(url):
            return
        if not self._links.add(link.key, link):
            self._saved[_KEYS] += 1
        elif is_action(link.key) or is_file(link.key):
            self._saved[_UNWANTED] += 1

    def _fetch(self, link: LinkSummary, summary: PageSummary) -> None:
        shop = shop_of(link.key)
        if shop not in self._policies:
            tables = partial(self._tables, owner=f"stages:{shop}")
            self._policies[shop] = CrawlPolicy(tables, now().date(), learns=True, gives_up=True)
        policy, waiting = self._policies[shop], [(link, summary)]
        while waiting:
            link, summary = waiting.pop()
            if is_action(link.key):
                continue
            if skip := policy.reason_to_skip(link):
                self._held(shop, skip.reason).set(link.key, (link, summary))
            else:
                policy.saw(link, summary)
                for item in summary.item_digests:
                    self._found.add(f"{shop} {item}")
            for held in (self._held(shop, reason) for reason in policy.invalidated()):
                waiting += [(LinkSummary(*row[0]), PageSummary(*row[1])) for _, row in held.items()]
                held.clear()

    def _held(self, shop: str, reason: str) -> JsonTable:
        return self._tables(f"held_{_STAGE_OF[reason]}", shop)
