"""What a shop shows in place of a page, and which of its known product pages it still links.

A page that has lost its product may have been withdrawn, or may be hidden for a while behind an age
check, a queue or a notice. The answer itself seldom says which, but the rest of the shop does.
"""

import json
from collections.abc import Iterable

from shopsift.crawler.shops.previous_offers import PreviousOffers
from shopsift.dedup.urls.canonical import origin_of
from shopsift.ingest.page import IngestedPage
from shopsift.ingest.page_summary import digest
from shopsift.store.journal.journal import Journal
from shopsift.store.journal.kv import KeyTable

# Goods that stand in for this many pages are part of a notice, and not those pages' successors.
_PAGES_OF_A_NOTICE = 3


class Substitutes:
    """Keeps, for a page's key, the address or the digest of what came in its place.

    The constructor and every method must be called inside one of the journal's transactions.
    """

    def __init__(self, journal: Journal, previous: PreviousOffers) -> None:
        self._database, self._previous = journal.database, previous
        self._linked = KeyTable(self._database, "linked_pages")
        self._product_pages = KeyTable(self._database, "product_pages")
        self._has_previous = self._exists("previous")
        if not self._exists("sqlite_master WHERE name = 'substitutes'"):
            self._database.execute("CREATE TABLE substitutes (key PRIMARY KEY, shown, kind)")
            self._database.execute("CREATE INDEX substitutes_by_shown ON substitutes (shown)")
            if journal.state.pages:
                # An earlier version began this crawl, and did not note what its pages linked.
                self._database.execute(
                    "INSERT INTO linked_pages SELECT DISTINCT key, '' FROM previous"
                )

    @property
    def has_links(self) -> bool:
        """Whether the shop links any of its known product pages."""
        return self._exists("linked_pages")

    def saw_links(self, keys: Iterable[str], source: str) -> None:
        if not self._has_previous:
            return
        self._database.execute(
            """INSERT OR IGNORE INTO linked_pages SELECT key, '' FROM previous
            WHERE key IN (SELECT value FROM json_each(?)) AND key != ?""",
            (json.dumps(list(keys)), source),
        )

    def saw_temporary_redirect(self, key: str, target: str) -> None:
        # The query of a gate's address often differs with each request.
        self._put(key, target.partition("?")[0], "redirect")

    def saw_page(self, key: str, page: IngestedPage) -> None:
        """Note a page that has been read, and is not saved yet."""
        if not page.offers:
            if not is_front_page(key):
                self._put(key, str(page.summary.digest), "text")
        elif is_front_page(key) or self._previous.are_all_missing(key, page.offers):
            self._put(key, _goods_of(page), "goods")

    def saw_product_page(self, key: str) -> None:
        self._product_pages.put(key)

    def forget(self, key: str) -> None:
        self._database.execute("DELETE FROM substitutes WHERE key = ?", (key,))

    def is_notice(self, page: IngestedPage) -> bool:
        """Return whether a page with offers is shown for many pages that had other goods."""
        return self._is_common(_goods_of(page)) or self._is_common(page.key)

    def pages_that_showed(self, page: IngestedPage) -> list[str]:
        query = "SELECT key FROM substitutes WHERE shown = ?"
        return [key for (key,) in self._database.execute(query, (_goods_of(page),))]

    def is_successor(self, key: str) -> bool:
        """Return whether a redirect's target is a product's page, and no notice."""
        return key in self._product_pages and not self._is_common(key)

    def redirects_temporarily(self, key: str) -> bool:
        return self._exists("substitutes WHERE key = ? AND kind = 'redirect'", key)

    def may_be_listed(self, key: str) -> bool:
        """Return whether the shop links a known page, or hides another page in the same way.

        That other page may be the listing that would have linked it.
        """
        query = "SELECT shown FROM substitutes WHERE key = ?"
        (shown,) = self._database.execute(query, (key,)).fetchone() or ("",)
        return key in self._linked or (
            not is_front_page(shown)
            and self._exists(
                "substitutes WHERE shown = ? AND kind != 'goods' AND key NOT IN "
                "(SELECT key FROM previous)",
                shown,
            )
        )

    def _is_common(self, shown: str) -> bool:
        return self._exists(
            """substitutes WHERE shown = ?
            AND (kind = 'goods' OR key IN (SELECT key FROM previous))""",
            shown,
            at_least=_PAGES_OF_A_NOTICE,
        )

    def _put(self, key: str, shown: str, kind: str) -> None:
        self._database.execute("REPLACE INTO substitutes VALUES (?, ?, ?)", (key, shown, kind))

    def _exists(self, rows: str, *values: str, at_least: int = 1) -> bool:
        query = f"SELECT 1 FROM {rows} LIMIT 1 OFFSET {at_least - 1}"
        return self._database.execute(query, values).fetchone() is not None


def is_front_page(key: str) -> bool:
    return "://" in key and key == f"{origin_of(key)}/"


def _goods_of(page: IngestedPage) -> str:
    return str(digest(sorted((offer.name, offer.sku or "") for offer in page.offers)))
