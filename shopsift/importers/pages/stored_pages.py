"""Stored pages: HTML files, WARC files and Hadoop sequence files."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord, ArcWarcRecordLoader

from shopsift.dedup.pages.signatures.methods import Signature
from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import InputError, PageError, first_line
from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.html.document import NOWHERE, Document, is_html
from shopsift.extract.html.links import links_of, page_of
from shopsift.importers.batches import ReadPairs, in_batches
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.tables.values import read_sighting
from shopsift.ingest.page_content import PageContent
from shopsift.records import MAX_PAGE_BYTES, Offer

# Even an empty page takes as long to read as this many bytes of one.
_PAGE_COST = 16_000
_STAMP = r"(?:(?:::|[\s,;|])\s*(?P<time>\d{4}-?\d\d-?\d\d[\dT:Z -]*))?\s*$"
_KEYS = (
    re.compile(rf"(?P<url>https?://\S+?){_STAMP}"),
    re.compile(rf"^(?P<host>[\w.-]+\.\w+(?::\d+)?)(?:::|\s)(?P<path>/\S*?){_STAMP}"),
)


class StoredPage(NamedTuple):
    # None where the file does not say where the page came from.
    url: str | None
    # At most one byte past the limit, which is enough to be refused.
    body: bytes
    content_type: str = ""
    time: datetime | None = None


def html_pages(source: Source, read_options: ReadOptions) -> Iterator[StoredPage]:
    with source.binary() as file:
        body = file.read(MAX_PAGE_BYTES + 1)
    yield StoredPage(read_options.url, body, f"text/html; charset={read_options.encoding or ''}")


def warc_pages(source: Source, read_options: ReadOptions) -> Iterator[StoredPage]:
    for record, url in warc_records(source):
        yield from pages_in(record, url, _time(record.rec_headers.get_header("WARC-Date")))


def warc_entries(source: Source, read_options: ReadOptions, *, whole: bool) -> Iterator[Entry]:
    """A packed file cannot be read from its middle, so its pages are cut out here."""
    batches = in_batches(warc_pages(source, read_options), lambda page: _PAGE_COST + len(page.body))
    for entries in read_options.spread(
        lambda some: list(page_entries(some, read_options, whole=whole)), batches
    ):
        yield from entries


def warc_records(source: Source) -> Iterator[tuple[ArcWarcRecord, str]]:
    """Each response, with its address. Damage raises an error after those before it."""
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
        except AttributeError as error:  # How warcio meets a record without its address.
            raise InputError("it is damaged: a record has no WARC-Target-URI") from error
        except (ArchiveLoadFailed, EOFError) as error:
            raise InputError(f"it is cut off or damaged: {first_line(error)}") from error


def sequence_pages(source: Source, read_options: ReadOptions) -> Iterator[StoredPage]:
    return _pairs_reader(read_options)(source.path, _paired_pages)


def sequence_entries(source: Source, read_options: ReadOptions, *, whole: bool) -> Iterator[Entry]:
    return _pairs_reader(read_options)(
        source.path, lambda pairs: page_entries(_paired_pages(pairs), read_options, whole=whole)
    )


def _pairs_reader(read_options: ReadOptions) -> ReadPairs:
    if read_options.read_pairs is None:
        raise InputError("this command does not read Hadoop sequence files: import it")
    return read_options.read_pairs


def _paired_pages(pairs: Iterable[tuple[Any, Any]]) -> Iterator[StoredPage]:
    """Each key holds an address, and perhaps a time. Each value is HTML or an HTTP response."""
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
            yield StoredPage(url, body[: MAX_PAGE_BYTES + 1], "", time)


def reading_of(page: StoredPage, read_options: ReadOptions) -> OfferExtractor:
    """A page without an address is read under the one that it calls canonical, if any."""
    document = Document(page.url or NOWHERE, page.body, page.content_type)
    if page.url is None and (url := document.claimed_url) and not url.startswith(NOWHERE):
        document = Document(url, page.body, page.content_type)
    rules = read_options.rules
    if document.url == NOWHERE:
        # Whose page it is, only the user can tell: by naming the shop, or by having rules for one.
        own = rules.get(read_options.shop or "") or (
            next(iter(rules.values())) if len(rules) == 1 else None
        )
        rules = {shop_of(NOWHERE): replace(own, product_urls=[])} if own else {}
    return OfferExtractor(document, rules)


def page_entries(
    pages: Iterable[StoredPage], read_options: ReadOptions, *, whole: bool
) -> Iterator[Entry]:
    """The offers of each page and, if `whole`, the record that a store keeps of it."""
    for stored in pages:
        entry = Entry(place=(stored.url or "the page")[:200], time=stored.time)
        try:
            reading = reading_of(stored, read_options)
            document, entry.offers = reading.document, reading.offers()
            if document.url == NOWHERE:
                entry.offers = list(map(_unplaced, entry.offers))
            else:
                entry.url, entry.shop = document.url, shop_of(canonical_key(document.url))
            if whole and entry.shop:
                _add_page(entry, reading, stored.body, read_options.signature)
        except Exception as error:  # noqa: BLE001 - one bad page never ends a run
            entry.offers, entry.problem = [], first_line(error)
        yield entry


def _add_page(entry: Entry, reading: OfferExtractor, body: bytes, signature: Signature) -> None:
    content = PageContent(reading.document, body, entry.offers)
    try:
        entry.sample = content.sample(signature)
    except PageError as error:
        entry.problem = str(error)
    links = links_of(reading.document, reading.markup.links())
    entry.page = page_of(reading.document, links, content.fingerprints(signature, entry.sample))


def _unplaced(offer: Offer) -> Offer:
    image = offer.image_url and offer.image_url.replace(NOWHERE, "/")
    return replace(offer, url=None, image_url=image)


def pages_in(record: ArcWarcRecord, url: str | None, time: datetime | None) -> Iterator[StoredPage]:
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
    text = key.decode("utf-8", "replace") if isinstance(key, bytes | bytearray) else str(key)
    for pattern in _KEYS:
        if match := pattern.search(text[:3000]):
            parts = match.groupdict()
            return parts.get("url") or f"http://{parts['host']}{parts['path']}", _time(
                parts["time"]
            )
    return None, None


def _time(text: str | None) -> datetime | None:
    try:
        return read_sighting(text) if text else None
    except InputError:
        return None
