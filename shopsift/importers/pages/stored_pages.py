"""Reading stored pages out of HTML files, WARC files and Hadoop sequence files."""

import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from warcio.recordloader import ArcWarcRecord, ArcWarcRecordLoader

from shopsift.errors import InputError
from shopsift.importers.batches import ReadPairs
from shopsift.importers.entries import ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.pages.revisits import Originals
from shopsift.importers.pages.warc_records import StoredPage, pages_in, warc_records
from shopsift.importers.tables.times import read_sighting
from shopsift.records import MAX_PAGE_BYTES

# A sequence file's key is a URL, or a host and a path, and may end in a timestamp.
_STAMP = r"(?:(?:::|[\s,;|])\s*(?P<time>\d{4}-?\d\d-?\d\d[\dT:Z -]*))?\s*$"
_KEYS = (
    re.compile(rf"(?P<url>https?://\S+?){_STAMP}"),
    re.compile(rf"^(?P<host>[\w.-]+\.\w+(?::\d+)?)(?:::|\s)(?P<path>/\S*?){_STAMP}"),
)


def html_pages(source: Source, read_options: ReadOptions) -> Iterator[StoredPage]:
    with source.binary() as file:
        body = file.read(MAX_PAGE_BYTES + 1)
    yield StoredPage(read_options.url, body, f"text/html; charset={read_options.encoding or ''}")


def warc_pages(source: Source, read_options: ReadOptions) -> Iterator[StoredPage]:
    originals = read_options.originals or Originals([source.path])
    for record, url in warc_records(source):
        read = originals.pages_for if record.rec_type == "revisit" else pages_in
        yield from read(record, url, _time(record.rec_headers.get_header("WARC-Date")))


def sequence_pages(source: Source, read_options: ReadOptions) -> Iterator[StoredPage]:
    return pairs_reader(read_options)(source.path, paired_pages)


def pairs_reader(read_options: ReadOptions) -> ReadPairs:
    """Return the function that reads sequence files on Spark, or fail if there is none."""
    if read_options.read_pairs is None:
        raise InputError("this command does not read Hadoop sequence files: import it")
    return read_options.read_pairs


def paired_pages(pairs: Iterable[tuple[Any, Any]]) -> Iterator[StoredPage]:
    """Yield the pages in a sequence file's key-value pairs.

    Each key holds a URL and perhaps a time. Each value is HTML or a whole HTTP response.
    """
    for key, value in pairs:
        if not isinstance(value, str | bytes | bytearray):
            raise InputError("its values are neither Text nor BytesWritable")
        url, time = _read_key(key)
        body = value.encode("utf-8", "replace") if isinstance(value, str) else bytes(value)
        if body.startswith(b"HTTP/"):
            stream = io.BytesIO(body)
            http = ArcWarcRecordLoader().load_http_headers("response", "http://", stream, len(body))
            record = ArcWarcRecord("warc", "response", None, stream, http, "", len(body))
            yield from pages_in(record, url, time)
        elif b"<" in body[:1024]:
            content_type = "text/html; charset=utf-8" if isinstance(value, str) else ""
            yield StoredPage(url, body[: MAX_PAGE_BYTES + 1], content_type, time)


def _read_key(key: Any) -> tuple[str | None, datetime | None]:
    """Return the URL and the time in a sequence file's key, each None if it has none."""
    text = key.decode("utf-8", "replace") if isinstance(key, bytes | bytearray) else str(key)
    for pattern in _KEYS:
        if match := pattern.search(text[:3000]):
            parts = match.groupdict()
            url = parts.get("url") or f"http://{parts['host']}{parts['path']}"
            return url, _time(parts["time"])
    return None, None


def _time(text: str | None) -> datetime | None:
    try:
        return read_sighting(text) if text else None
    except InputError:
        return None
