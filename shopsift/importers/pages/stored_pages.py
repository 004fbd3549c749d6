"""Reading stored pages out of HTML files, WARC files and Hadoop sequence files."""

import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord, ArcWarcRecordLoader

from shopsift.errors import InputError, first_line
from shopsift.extract.html.document import is_html
from shopsift.importers.batches import ReadPairs
from shopsift.importers.entries import ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.tables.values import read_sighting
from shopsift.records import MAX_PAGE_BYTES

# A sequence file's key is a URL, or a host and a path, and may end in a timestamp.
_STAMP = r"(?:(?:::|[\s,;|])\s*(?P<time>\d{4}-?\d\d-?\d\d[\dT:Z -]*))?\s*$"
_KEYS = (
    re.compile(rf"(?P<url>https?://\S+?){_STAMP}"),
    re.compile(rf"^(?P<host>[\w.-]+\.\w+(?::\d+)?)(?:::|\s)(?P<path>/\S*?){_STAMP}"),
)


class StoredPage(NamedTuple):
    # The URL is None where the file does not say where the page came from.
    url: str | None
    # The body ends at most one byte past the size limit, which is enough for it to be refused.
    body: bytes
    content_type: str = ""
    time: datetime | None = None


def html_pages(source: Source, read_options: ReadOptions) -> Iterator[StoredPage]:
    with source.binary() as file:
        body = file.read(MAX_PAGE_BYTES + 1)
    yield StoredPage(read_options.url, body, f"text/html; charset={read_options.encoding or ''}")


def is_warc(source: Source) -> bool:
    return source.start(100).lstrip().startswith(b"WARC/")


def warc_pages(source: Source, read_options: ReadOptions) -> Iterator[StoredPage]:
    for record, url in warc_records(source):
        yield from pages_in(record, url, _time(record.rec_headers.get_header("WARC-Date")))


def warc_records(source: Source) -> Iterator[tuple[ArcWarcRecord, str]]:
    """Yield each response with its URL. Damage raises an error after the responses before it."""
    with source.binary() as file:
        try:
            for record in WARCIterator(file):
                url = record.rec_headers.get_header("WARC-Target-URI", "")
                if record.rec_type in ("response", "resource") and url.startswith("http"):
                    yield record, url
                while record.raw_stream.read(1 << 16):
                    pass
                if record.length is None or record.raw_stream.limit:
                    raise InputError("it is cut off")
        except AttributeError as error:  # warcio raises this for a record without a URL.
            raise InputError("it is damaged: a record has no WARC-Target-URI") from error
        except (ArchiveLoadFailed, EOFError) as error:
            raise InputError(f"it is cut off or damaged: {first_line(error)}") from error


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


def pages_in(record: ArcWarcRecord, url: str | None, time: datetime | None) -> Iterator[StoredPage]:
    """Yield the record's page, if it holds HTML that was served with status 200."""
    http = record.http_headers
    if http and http.get_statuscode() != "200":
        return
    content_type = (http.get_header("Content-Type") if http else record.content_type) or ""
    body = record.content_stream().read(MAX_PAGE_BYTES + 1)
    if len(body) <= MAX_PAGE_BYTES:
        record.raw_stream.read(MAX_PAGE_BYTES)
        if getattr(record.raw_stream, "limit", 0):
            raise InputError(f"it is cut off in the page {url}")
    if is_html(content_type, body):
        yield StoredPage(url, body, content_type, time)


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
