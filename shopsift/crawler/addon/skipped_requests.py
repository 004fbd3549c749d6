"""The requests that the add-on has skipped, kept in case their rule or trap is invalidated."""

import sqlite3
from collections.abc import Iterator

from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.patterns import site_of
from shopsift.dedup.urls.policy import Skip
from shopsift.store.crawl_log import UrlOutcome


class SkippedRequests:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            "CREATE TABLE IF NOT EXISTS held (site, shop, key, url, reason, cause, request)"
        )
        database.execute("CREATE INDEX IF NOT EXISTS held_by_site ON held (site, reason)")
        database.execute("CREATE INDEX IF NOT EXISTS held_by_shop ON held (shop)")

    def add(self, key: str, url: str, skip: Skip, request: bytes | int) -> None:
        """Keep a skipped request. `request` is whatever lets the caller make it again."""
        row = (site_of(key), shop_of(key), key, url, *skip, request)
        self._database.execute("INSERT INTO held VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def release(self, site: str, reason: str) -> Iterator[bytes | int]:
        """Yield the site's requests that were skipped for a reason, and then forget them."""
        which = "FROM held WHERE site = ? AND reason = ?"
        rows = self._database.execute(f"SELECT request {which}", (site, reason))
        yield from (request for (request,) in rows)
        self._database.execute(f"DELETE {which}", (site, reason))

    def outcomes(self, shop: str) -> Iterator[UrlOutcome]:
        query = "SELECT key, url, 'skipped', reason, cause FROM held WHERE shop = ?"
        return map(UrlOutcome._make, self._database.execute(query, (shop,)))
