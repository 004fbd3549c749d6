"""Every address that one crawl has met, and what became of it. It lives in the journal."""

import sqlite3
from collections import Counter
from collections.abc import Collection
from enum import IntEnum, StrEnum
from typing import NamedTuple

from shopsift.dedup.urls.seen import SeenFilter


class Kind(IntEnum):
    """What an address is expected to be. Lower kinds are fetched first."""

    # It is fetched anew by each command, so it has no row.
    ROBOTS = -1
    START = 0
    SITEMAP = 1
    # The usual place for a sitemap, and the less usual ones. That there is none is no failure.
    USUAL = 2
    GUESS = 3
    PAGE = 4


class State(StrEnum):
    PENDING = "pending"
    DONE = "done"
    REDIRECTED = "redirected"
    GONE = "gone"
    # A sitemap that was looked for, and that the shop does not have.
    ABSENT = "absent"
    SKIPPED = "skipped"
    BLOCKED = "blocked"
    FAILED = "failed"


class Entry(NamedTuple):
    key: str
    url: str
    kind: Kind
    attempts: int = 0
    hops: int = 0
    # Not to be fetched before this time, in seconds since the epoch.
    due: float = 0

    @property
    def is_sitemap(self) -> bool:
        return self.kind in (Kind.SITEMAP, Kind.USUAL, Kind.GUESS)


class Frontier:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            """CREATE TABLE IF NOT EXISTS frontier (
                key TEXT UNIQUE, url, kind, attempts, hops, due, state, reason)"""
        )
        database.execute(
            "CREATE INDEX IF NOT EXISTS queue ON frontier (due, kind) WHERE state = 'pending'"
        )
        self.reload()

    def reload(self) -> None:
        """Rebuild what is kept in memory, as after a transaction that was undone."""
        keys = (key for (key,) in self._database.execute("SELECT key FROM frontier"))
        self._seen = SeenFilter(lambda key: self.outcome(key) is not None, keys)
        self.pending = self.tally()[State.PENDING].total()

    def is_new(self, key: str) -> bool:
        """Whether the crawl has not met this key. If so, `add` must follow."""
        return self._seen.add(key)

    def add(self, entry: Entry, state: State = State.PENDING, reason: str = "") -> None:
        query = "INSERT INTO frontier VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.execute(query, (*entry, state, reason))
        self.pending += state == State.PENDING

    def update(self, entry: Entry, state: State, reason: str = "") -> None:
        """Say what became of an entry. A redirect's reason is the key that it leads to."""
        was_pending = self.outcome(entry.key) == (State.PENDING, "")
        self._database.execute(
            """UPDATE frontier SET url = ?, kind = ?, attempts = ?, hops = ?, due = ?, state = ?,
            reason = ? WHERE key = ?""",
            (*entry[1:], state, reason, entry.key),
        )
        self.pending += (state == State.PENDING) - was_pending

    def retry_failed(self, due: float) -> None:
        """Queue what failed once more, as retries."""
        self.pending += self._database.execute(
            """UPDATE frontier SET state = 'pending', reason = '', attempts = 1, hops = 0, due = ?
            WHERE state = 'failed'""",
            (due,),
        ).rowcount

    def outcome(self, key: str) -> tuple[State, str] | None:
        query = "SELECT state, reason FROM frontier WHERE key = ?"
        row = self._database.execute(query, (key,)).fetchone()
        return row and (State(row[0]), row[1])

    def first_pending(self, besides: Collection[str] = ()) -> Entry | None:
        """Retries come after everything else, in the order that they fall due."""
        rows = self._database.execute(
            """SELECT key, url, kind, attempts, hops, due FROM frontier WHERE state = 'pending'
            ORDER BY due, kind, rowid LIMIT ?""",
            (len(besides) + 1,),
        ).fetchall()
        entries = (Entry(key, url, Kind(kind), *rest) for key, url, kind, *rest in rows)
        return next((entry for entry in entries if entry.key not in besides), None)

    def tally(self) -> dict[State, Counter[str]]:
        """For each state, how many addresses have each reason."""
        counts: dict[State, Counter[str]] = {state: Counter() for state in State}
        for state, reason, count in self._database.execute(
            """SELECT state, iif(state = 'redirected', '', reason) AS why, count(*)
            FROM frontier GROUP BY state, why"""
        ):
            counts[State(state)][reason] = count
        return counts

    def examples(self, state: State, most: int, reason: str | None = None) -> dict[str, str]:
        """The first addresses in a state, each with its reason."""
        query = """SELECT url, reason FROM frontier WHERE state = ? AND reason = ifnull(?, reason)
            ORDER BY rowid LIMIT ?"""
        return dict(self._database.execute(query, (state, reason, most)))
