"""Finds the page that a WARC revisit record stands for (WARC 1.1, 6.7)."""

import sqlite3
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from warcio.recordloader import ArcWarcRecord

from shopsift.errors import InputError
from shopsift.importers.opening import Source
from shopsift.importers.pages.warc_records import StoredPage, is_warc, pages_in, warc_records
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.journal.kv import connect

_NOT_FOUND = "it is a revisit of a page that no imported archive has"
_NOT_MODIFIED, _IDENTICAL = "server-not-modified", "identical-payload-digest"
_SEEN_AGAIN = """INSERT INTO originals SELECT wanted.key, seen.date, content_type, body, problem
    FROM seen_again AS seen JOIN wanted USING (key) JOIN originals ON originals.key = digest"""
_LATEST = """SELECT content_type, body, problem FROM originals
    WHERE key = ? AND (date <= ? OR key NOT LIKE 'latest %') ORDER BY date DESC LIMIT 1"""


class Originals:
    """The pages in some archives that their revisit records refer to.

    Most archives have no revisits, so nothing is read until the first one asks. Then the archives
    are read twice: for what the revisits refer to, and for those pages, which are kept on disk.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def pages_for(
        self, revisit: ArcWarcRecord, url: str, time: datetime | None
    ) -> Iterator[StoredPage]:
        """Yield the page as it was seen again at `time`, unless the revisit is of no page."""
        if not _may_be_a_page(revisit):
            return
        profile = revisit.rec_headers.get_header("WARC-Profile", _NOT_MODIFIED)
        if _NOT_MODIFIED not in profile and _IDENTICAL not in profile:
            # Another profile may stand for a page that has changed a little, as by its price.
            yield StoredPage(url, b"", "", time, "it is a revisit of an unknown kind")
            return
        with scratch_errors():
            rows = (
                self._database.execute(_LATEST, (key, _date(revisit, "WARC-Date"))).fetchone()
                for key in _references(revisit, url)
            )
            content_type, body, problem = next(filter(None, rows), ("", b"", _NOT_FOUND))
        if body or problem:
            yield StoredPage(url, body and zlib.decompress(body), content_type, time, problem)

    @cached_property
    def _database(self) -> sqlite3.Connection:
        database = connect(None)
        weakref.finalize(self, database.close)
        database.executescript(
            """CREATE TABLE wanted (key PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE originals (key, date, content_type, body, problem);
            CREATE TABLE seen_again (key, date, digest);
            CREATE INDEX by_key ON originals (key, date);
            BEGIN"""
        )
        for record, url in self._records():
            if record.rec_type == "revisit" and _may_be_a_page(record):
                keys = zip(_references(record, url))
                database.executemany("INSERT OR IGNORE INTO wanted VALUES (?)", keys)
                header = record.rec_headers.get_header
                if _IDENTICAL in header("WARC-Profile", ""):
                    seen = (
                        f"latest {url}",
                        _date(record, "WARC-Date"),
                        header("WARC-Payload-Digest"),
                    )
                    database.execute("INSERT INTO seen_again VALUES (?, ?, ?)", seen)
        for record, url in self._records():
            query = "SELECT key FROM wanted WHERE key IN (?, ?, ?, ?)"
            if record.rec_type != "revisit" and (
                wanted := database.execute(query, _names(record, url)).fetchall()
            ):
                # What is no page is kept as empty, so that its revisits do not count as lost.
                page = next(pages_in(record, url, None), StoredPage(url, b""))
                body = page.body and zlib.compress(page.body, 1)
                row = (_date(record, "WARC-Date"), page.content_type, body, page.problem)
                insert = "INSERT INTO originals VALUES (?, ?, ?, ?, ?)"
                database.executemany(insert, (key + row for key in wanted))
        # A page that went back to an earlier version is that version at its next 304.
        database.execute(_SEEN_AGAIN)
        return database

    def _records(self) -> Iterator[tuple[ArcWarcRecord, str]]:
        for source in map(Source, self._paths):
            # An archive's damage is reported when its own pages are read.
            with suppress(InputError):
                if source.path.is_file() and is_warc(source):
                    yield from warc_records(source)


def _may_be_a_page(revisit: ArcWarcRecord) -> bool:
    if not (http := revisit.http_headers):
        return True
    content_type = http.get_header("Content-Type") or "html"
    return http.get_statuscode() in ("200", "304") and "html" in content_type.lower()


def _names(record: ArcWarcRecord, url: str) -> list[str | None]:
    """Return the keys by which a revisit may refer to a record."""
    header, http = record.rec_headers.get_header, record.http_headers
    is_served = not http or http.get_statuscode() == "200"
    return [
        header("WARC-Record-ID"),
        f"{_date(record, 'WARC-Date')} {url}",
        header("WARC-Payload-Digest") if is_served else None,
        f"latest {url}" if is_served else None,
    ]


def _references(revisit: ArcWarcRecord, url: str) -> list[str]:
    """Return the keys of the record that a revisit refers to, the surest first."""
    header = revisit.rec_headers.get_header
    keys = [header("WARC-Refers-To")]
    if date := _date(revisit, "WARC-Refers-To-Date"):
        keys.append(f"{date} {header('WARC-Refers-To-Target-URI', url).strip('<>')}")
    if _NOT_MODIFIED not in header("WARC-Profile", ""):
        keys.append(header("WARC-Payload-Digest"))
    elif not any(keys):
        # A revisit that names its original must not get another version, with another price.
        keys.append(f"latest {url}")
    return list(filter(None, keys))


def _date(record: ArcWarcRecord, name: str) -> str:
    """Return a date to the second, since a reference may leave out the fraction."""
    return str(record.rec_headers.get_header(name, ""))[:19]
