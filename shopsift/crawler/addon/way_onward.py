"""Telling which of a spider's requests lead it somewhere new, so that no URL rule cuts its way.

Two pages may give the same items and yet differ in what matters most to a spider that walks from
page to page: only one of them links to the next.
"""

import sqlite3
from collections.abc import Collection, Iterable

from shopsift.dedup.urls.patterns import name_of, url_parts
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.ingest.page import IngestedPage
from shopsift.ingest.page_summary import digest, session_parameters
from shopsift.store.journal.kv import KeyTable


class WayOnward:
    """The keys that a spider has asked for, and the digests of the pages that it has read."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._requested = KeyTable(database, "requested")
        self._digests = KeyTable(database, "page_digests")

    def new_keys(self, page: IngestedPage, keys: Iterable[str]) -> set[str]:
        """Note the keys that a page's callback asked for, and return those that are new.

        A known key with another session token is not new.
        """
        tokens = session_parameters(page.key, page.links)
        self._requested.put(_without(tokens, page.key))
        return {key for key in set(keys) if self._requested.put(_without(tokens, key))}

    def distinguish(self, summary: PageSummary, new_keys: Collection[str]) -> PageSummary:
        """Return a summary by which a page that leads somewhere new repeats no earlier page."""
        if self._digests.put(summary.digest) or not new_keys:
            return summary
        return summary._replace(digest=digest((summary.digest, sorted(new_keys))))


def only_ways_onward(page: IngestedPage, new_keys: set[str]) -> set[str]:
    """Return the new keys on which a walk may hang: a page's only one, and its `rel=next`."""
    if len(new_keys) == 1:
        return new_keys
    document = page.document
    elements = (*document.link_tags, *(a for _, each in document.anchors.values() for a in each))
    hrefs = (e.get("href", "") for e in elements if "next" in e.get("rel", "").lower().split())
    return new_keys.intersection(map(document.key_of, hrefs))


def _without(names: Collection[str], key: str) -> str:
    parts = url_parts(key)
    kept = tuple(each for each in parts.parameters if name_of(each) not in names)
    return parts._replace(parameters=kept).key
