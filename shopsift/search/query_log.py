"""Logs queries and clicks in a local SQLite file. A failure to log never fails a search."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from typing import NamedTuple

from shopsift.records import now
from shopsift.search.query import Query
from shopsift.search.query_clusters import LoggedQuery, assign_clusters, favoured
from shopsift.search.terms import stems_of
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import writing_to

NO_LOG_VARIABLE = "SHOPSIFT_NO_SEARCH_LOG"
_RETENTION = timedelta(days=90)
# The `kind` of a search is `products` or `pages`.
_TABLES = """
    PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS searches (kind, text, day, count, PRIMARY KEY (kind, text, day));
    CREATE TABLE IF NOT EXISTS clicks (kind, text, target, day, PRIMARY KEY (kind, text, target));
    CREATE TABLE IF NOT EXISTS clusters (kind, text, cluster, PRIMARY KEY (kind, text))"""
_SEARCHED = """
    SELECT text, sum(count), cluster FROM searches LEFT JOIN clusters USING (kind, text)
    WHERE kind = ? GROUP BY text ORDER BY min(searches.rowid)"""


class Popularity(NamedTuple):
    query: str
    searches: int
    clicks: int
    cluster: str
    favoured: bool


class QueryLog:
    def __init__(self, store: Store, *, is_on: bool = True) -> None:
        self._path = store.indexes / "log.sqlite"
        self.is_on = is_on and os.environ.get(NO_LOG_VARIABLE, "") in ("", "0")

    def searched(self, kind: str, query: Query) -> None:
        counted = "ON CONFLICT DO UPDATE SET count = count + 1"
        self._record(
            kind, query, [f"INSERT INTO searches VALUES (:kind, :text, :day, 1) {counted}"]
        )

    def clicked(self, kind: str, query: Query, target: str) -> None:
        statements = [
            "REPLACE INTO clicks VALUES (:kind, :text, :target, :day)",
            # The click may show that the query belongs in another cluster.
            "DELETE FROM clusters WHERE kind = :kind AND text = :text",
        ]
        self._record(kind, query, statements, target)

    def popularity(self, kind: str) -> list[Popularity]:
        """Return every logged query, commonest first. Those without a cluster are given one."""
        if self._path.exists():
            with suppress(OSError, sqlite3.DatabaseError), self._opened() as log:
                return _popularity(log, kind)
        return []

    def forget(self) -> None:
        with writing_to(self._path):
            self._path.unlink(missing_ok=True)

    def _record(self, kind: str, query: Query, statements: list[str], target: str = "") -> None:
        values = {"kind": kind, "text": query.text, "day": f"{now():%F}", "target": target}
        if self.is_on and query.words:
            with suppress(OSError, sqlite3.DatabaseError), self._opened() as log:
                for statement in statements:
                    log.execute(statement, values)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, timeout=1)) as log, log:
                log.executescript(_TABLES)
                _prune(log)
                yield log
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._path.unlink()  # The log only serves to speed up popular queries.
            raise


def _prune(log: sqlite3.Connection) -> None:
    """Delete expired entries, once a day. SQLite's `user_version` records that day."""
    if log.execute("PRAGMA user_version").fetchone()[0] != (today := now().toordinal()):
        for table in ("searches", "clicks"):
            log.execute(f"DELETE FROM {table} WHERE day < ?", (f"{now() - _RETENTION:%F}",))
        # A cluster is named after a query, so the name must expire with that query.
        log.execute(
            "DELETE FROM clusters WHERE (kind, text) NOT IN (SELECT kind, text FROM searches)"
            " OR (kind, cluster) NOT IN (SELECT kind, text FROM searches)"
        )
        log.execute(f"PRAGMA user_version = {today}")


def _popularity(log: sqlite3.Connection, kind: str) -> list[Popularity]:
    clicks = defaultdict[str, set[str]](set)
    for text, target in log.execute("SELECT text, target FROM clicks WHERE kind = ?", (kind,)):
        clicks[text].add(target)
    rows = log.execute(_SEARCHED, (kind,)).fetchall()
    assigned = assign_clusters(
        LoggedQuery(text, frozenset(stems_of(text)), frozenset(clicks[text]), cluster)
        for text, _, cluster in rows
    )
    log.executemany("INSERT INTO clusters VALUES (?, ?, ?)", ((kind, *p) for p in assigned.items()))
    counts = {text: count for text, count, _ in rows}
    clusters = {text: cluster for text, _, cluster in rows} | assigned
    chosen = set(favoured(counts, clusters))
    return [
        Popularity(text, counts[text], len(clicks[text]), clusters[text], text in chosen)
        for text in sorted(counts, key=lambda text: (-counts[text], text))
    ]
