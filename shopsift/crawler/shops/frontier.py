"""Every address that one crawl has met, and what became of it. It lives in the journal."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from enum import IntEnum, StrEnum
from typing import NamedTuple

from shopsift.dedup.urls.seen_filter import SeenFilter
from shopsift.dedup.urls.summaries import LinkSummary
from shopsift.store.crawl_log import UrlOutcome

# The ranks of an entry that has none yet, of an earlier night's page, and of a redirect's target.
UNRANKED, KNOWN, TARGET = -1, 0, 1
_COLUMNS = "key, url, kind, attempts, hops, due, rank, source, label, prices"


class ItemKind(IntEnum):
    """What an address is expected to be. Lower kinds are fetched first."""

    # It is fetched anew by each command, so it has no row.
    ROBOTS = -1
    START = 0
    SITEMAP = 1
    # The usual place for a sitemap, and the less usual ones. That there is none is no failure.
    DEFAULT_SITEMAP = 2
    GUESSED_SITEMAP = 3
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


class FrontierItem(NamedTuple):
    key: str
    url: str
    kind: ItemKind
    attempts: int = 0
    hops: int = 0
    # Not to be fetched before this time, in seconds since the epoch.
    due: float = 0
    # Within a kind, the lowest rank is fetched first.
    rank: int = UNRANKED
    # As in `LinkSummary`.
    source: str | None = None
    label: str = ""
    prices: str = ""

    @property
    def link(self) -> LinkSummary:
        return LinkSummary(self.key, self.source, self.label, self.prices, self.rank == KNOWN)

    @property
    def is_sitemap(self) -> bool:
        return self.kind in (ItemKind.SITEMAP, ItemKind.DEFAULT_SITEMAP, ItemKind.GUESSED_SITEMAP)


class Frontier:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            f"""CREATE TABLE IF NOT EXISTS frontier (
                {_COLUMNS}, state, reason, cause, UNIQUE (key))"""
        )
        database.execute("CREATE INDEX IF NOT EXISTS spared ON frontier (reason) WHERE cause != ''")
        database.execute(
            "CREATE INDEX IF NOT EXISTS queue ON frontier (due, kind, rank) WHERE state = 'pending'"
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

    def add(self, entry: FrontierItem, state: State = State.PENDING, reason: str = "") -> None:
        query = "INSERT INTO frontier VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')"
        self._database.execute(query, (*entry, state, reason))
        self.pending += state == State.PENDING

    def update(self, entry: FrontierItem, state: State, reason: str = "", cause: str = "") -> None:
        """Say what became of an entry. A redirect's reason is the key that it leads to."""
        was_pending = self.outcome(entry.key) == (State.PENDING, "")
        self._database.execute(
            """UPDATE frontier SET url = ?, kind = ?, attempts = ?, hops = ?, due = ?, rank = ?,
            source = ?, label = ?, prices = ?, state = ?, reason = ?, cause = ? WHERE key = ?""",
            (*entry[1:], state, reason, cause, entry.key),
        )
        self.pending += (state == State.PENDING) - was_pending

    def retry_failed(self, due: float) -> None:
        """Queue what failed once more, as retries."""
        self.pending += self._database.execute(
            """UPDATE frontier SET state = 'pending', reason = '', attempts = 1, hops = 0, due = ?
            WHERE state = 'failed'""",
            (due,),
        ).rowcount

    def requeue(self, reason: str) -> None:
        """Queue again what was skipped for a reason."""
        self.pending += self._database.execute(
            """UPDATE frontier SET state = 'pending', reason = '', cause = ''
            WHERE state = 'skipped' AND cause != '' AND reason = ?""",
            (reason,),
        ).rowcount

    def outcome(self, key: str) -> tuple[State, str] | None:
        query = "SELECT state, reason FROM frontier WHERE key = ?"
        row = self._database.execute(query, (key,)).fetchone()
        return row and (State(row[0]), row[1])

    def first_pending(self, besides: Collection[str] = ()) -> FrontierItem | None:
        """Retries come after everything else, in the order that they fall due."""
        rows = self._database.execute(
            f"""SELECT {_COLUMNS} FROM frontier WHERE state = 'pending'
            ORDER BY due, kind, rank, rowid LIMIT ?""",
            (len(besides) + 1,),
        ).fetchall()
        waiting = (row for row in rows if row[0] not in besides)
        return next(
            (FrontierItem(key, url, ItemKind(kind), *rest) for key, url, kind, *rest in waiting),
            None,
        )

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

    def outcomes(self) -> Iterator[UrlOutcome]:
        query = "SELECT key, url, state, reason, cause FROM frontier"
        return map(UrlOutcome._make, self._database.execute(query))
