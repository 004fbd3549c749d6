"""What has been found out about each domain, kept on disk so that a killed run can go on."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from shopsift.crawler.seeds import parse_shard
from shopsift.errors import BusyError
from shopsift.store.fs.atomic import writing_to
from shopsift.store.journal.kv import KeyTable, connect

# A site may open or close a shop, so no answer is believed for longer than this.
_LIFETIME_SECONDS = 30 * 86400
# A run that was stopped longer ago than this is not resumed: its unknown domains are tried again.
_RESUMABLE_SECONDS = 2 * 86400
_BATCH = 500
_BUSY = "another discover is using this store; wait for it to end"


class Finding(NamedTuple):
    domain: str
    # This is None for a domain that is no shop, or unknown.
    shop: str | None = None
    # None means unknown, and `evidence` then has the cause.
    is_shop: bool | None = None
    platform: str | None = None
    evidence: str = ""
    # For a shop, this is where its crawl starts. Otherwise it is where the domain has led.
    url: str | None = None


class Totals(NamedTuple):
    shops: int
    leading_to_shops: int
    others: int
    unknown: int


class Findings:
    """The domains of this run, and the findings of this run and of earlier ones."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript("""
            CREATE TABLE IF NOT EXISTS findings (
                domain TEXT PRIMARY KEY, shop, is_shop, platform, evidence, url, found_at
            ) WITHOUT ROWID;
            CREATE TEMPORARY TABLE listed (domain TEXT UNIQUE, seed);
            CREATE TEMPORARY TABLE due (domain, seed);
        """)
        self._run = KeyTable(database, "run")

    def begin(self, domains: Iterable[tuple[str, str]], *, again: bool) -> tuple[int, int]:
        """Take the domains with their seeds, and return how many there are and how many are due.

        An unknown domain is due unless the run that is being resumed has tried it. With `again`,
        so is every other.
        """
        now, database = time.time(), self._database
        database.execute("BEGIN")
        database.executemany("INSERT OR IGNORE INTO listed VALUES (?, ?)", domains)
        began = float(self._run.get("began") or 0)
        if not now - _RESUMABLE_SECONDS < began <= now:
            self._run.replace("began", str(began := now))
        # Similar names often share a server, so a random order keeps more servers busy.
        due = database.execute(
            """INSERT INTO due SELECT domain, seed FROM listed LEFT JOIN findings USING (domain)
            WHERE found_at IS NULL OR found_at < iif(is_shop IS NULL OR ?, ?, ?)
            ORDER BY random()""",
            (again, began, now - _LIFETIME_SECONDS),
        ).rowcount
        database.execute("COMMIT")
        return database.execute("SELECT count(*) FROM listed").fetchone()[0], due

    def due(self) -> Iterator[tuple[str, str]]:
        last = 0
        query = f"SELECT rowid, domain, seed FROM due WHERE rowid > ? LIMIT {_BATCH}"
        # An open cursor would keep the log from being folded into the database.
        while rows := self._database.execute(query, (last,)).fetchall():
            last = rows[-1][0]
            yield from (row[1:] for row in rows)

    def keep(self, finding: Finding) -> None:
        query = "REPLACE INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._database.execute(query, (*finding, time.time()))

    def finish(self) -> None:
        self._run.delete("began")

    def __iter__(self) -> Iterator[Finding]:
        """Yield the findings of the listed domains, in the list's order."""
        query = "SELECT findings.* FROM listed JOIN findings USING (domain) ORDER BY listed.rowid"
        for domain, shop, is_shop, platform, evidence, url, _ in self._database.execute(query):
            is_shop = None if is_shop is None else bool(is_shop)
            yield Finding(domain, shop, is_shop, platform, evidence, url)

    def shops(self) -> Iterator[Finding]:
        """Yield one finding for each shop: its own domain's, or else that with the shortest URL."""
        rows = self._database.execute("""
            SELECT domain, shop, platform, evidence, url, min((domain != shop) * 1e6 + length(url))
            FROM listed JOIN findings USING (domain) WHERE is_shop GROUP BY shop ORDER BY shop""")
        for domain, shop, platform, evidence, url, _ in rows:
            yield Finding(domain, shop, True, platform, evidence, url)

    def totals(self) -> Totals:
        row = self._database.execute("""
            SELECT count(DISTINCT shop), total(is_shop), total(NOT is_shop), total(is_shop IS NULL)
            FROM listed JOIN findings USING (domain)""").fetchone()
        return Totals(*map(int, row))


@contextmanager
def open_findings(folder: Path, shard: str | None) -> Iterator[Findings]:
    """Open a shard's findings in a local folder. Only one process can."""
    name = "{}-of-{}".format(*parse_shard(shard or "1/1"))
    path = folder / f"{name}.sqlite"
    with ExitStack() as held:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(FileLock(path.with_suffix(".lock"), blocking=False))
            except Timeout:
                raise BusyError(_BUSY) from None
            findings = Findings(held.enter_context(closing(connect(path))))
        try:
            yield findings
        except sqlite3.DatabaseError:
            # The caller's other errors, such as a closed pipe, are not this file's.
            with writing_to(path):
                raise
