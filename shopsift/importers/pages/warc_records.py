"""Reads the records of a WARC file, and the page that a response holds."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from shopsift.errors import InputError, PageError, first_line
from shopsift.extract.html.document import is_html
from shopsift.importers.opening import Source
from shopsift.importers.pages.http_bodies import ENOUGH, TruncatedError, decoded_body


class StoredPage(NamedTuple):
    # The URL is None where the file does not say where the page came from.
    url: str | None
    # The body ends at most one byte past the size limit, which is enough for it to be refused.
    body: bytes
    content_type: str = ""
    time: datetime | None = None
    # This says why the file does not have the whole page. The body is then empty.
    problem: str | None = None


def is_warc(source: Source) -> bool:
    return source.start(100).lstrip().startswith(b"WARC/")


def warc_records(source: Source) -> Iterator[tuple[ArcWarcRecord, str]]:
    """Yield each response and revisit with its URL. Damage is raised after those before it."""
    with source.binary() as file:
        try:
            for record in WARCIterator(file):
                url = record.rec_headers.get_header("WARC-Target-URI", "")
                if record.rec_type in ("response", "resource", "revisit") and url[:4] == "http":
                    yield record, url
                while record.raw_stream.read(1 << 16):
                    pass
                if record.length is None or record.raw_stream.limit:
                    raise InputError("it is cut off")
        except AttributeError as error:  # warcio raises this for a record without a URL.
            raise InputError("it is damaged: a record has no WARC-Target-URI") from error
        except (ArchiveLoadFailed, EOFError) as error:
            raise InputError(f"it is cut off or damaged: {first_line(error)}") from error


def pages_in(record: ArcWarcRecord, url: str | None, time: datetime | None) -> Iterator[StoredPage]:
    """Yield the record's page, if it holds HTML that was served with status 200."""
    http = record.http_headers
    if record.rec_type == "revisit" or (http and http.get_statuscode() != "200"):
        return
    content_type = (http.get_header("Content-Type") if http else record.content_type) or ""
    body = record.raw_stream.read(ENOUGH)
    try:
        if len(body) < ENOUGH:
            _check_whole(record)
        body = decoded_body(body, http.get_header) if http else body
    except PageError as error:
        if is_html(content_type, body):
            yield StoredPage(url, b"", content_type, time, str(error))
    else:
        if is_html(content_type, body):
            yield StoredPage(url, body, content_type, time)


def _check_whole(record: ArcWarcRecord) -> None:
    if getattr(record.raw_stream, "limit", 0):
        raise TruncatedError("the file ends in it")
    if not (headers := record.rec_headers):
        return
    if (cause := headers.get_header("WARC-Truncated")) is not None:
        raise TruncatedError(f"WARC-Truncated: {cause[:20]}")
    if headers.get_header("WARC-Segment-Number"):
        raise TruncatedError("it is split over several records")
