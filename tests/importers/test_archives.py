"""WARC records: their codings, their revisits, and those that are cut off."""

import gzip
import zlib
from contextlib import suppress
from pathlib import Path

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.errors import InputError, PageError
from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.opening import Source
from shopsift.importers.pages.http_bodies import ENOUGH, decoded_body, zstd
from shopsift.importers.pages.revisits import Originals

PROFILE = "WARC-Profile: http://netpreserve.org/warc/1.1/revisit/"
CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda body: zlib.compress(body, wbits=-15),
    "br": lambda body: brotli.compress(body, quality=1),
    "zstd": zstd.compress,
    "gzip, br": lambda body: brotli.compress(gzip.compress(body), quality=1),
}


def page(price="1249.90"):
    return f"""<html><div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">Kann</h1>
    <p itemprop="offers" itemscope itemtype="https://schema.org/Offer"><b itemprop="price">{price}""".encode()


def record(body=b"", http="", more="", kind="response", url="a", day=1, status=200, media="html"):
    head = f"HTTP/1.1 {status} X\nContent-Type: text/{media}\n{http}".strip() + "\n\n"
    block = head.replace("\n", "\r\n").encode() + body
    head = f"WARC/1.1\nWARC-Type: {kind}\nWARC-Target-URI: http://a.ee/{url}\n"
    head += f"WARC-Date: 2026-01-0{day}T00:00:00Z\nContent-Length: {len(block)}\n{more}"
    return (head.strip() + "\n\n").replace("\n", "\r\n").encode() + block + b"\r\n\r\n"


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in (body[:9], body[9:], b""))


def read(*records, **options):
    """Return the price or the problem of each page."""
    Path("a.warc").write_bytes(b"".join(records))
    found = []
    with suppress(InputError):
        for entry in read_entries(Source(Path("a.warc")), ReadOptions(**options), whole_pages=True):
            found += [entry.problem] if entry.problem else [float(o.price) for o in entry.offers]
    return found


@pytest.mark.parametrize("coding", CODINGS)
def test_codings(coding):
    body, http = CODINGS[coding](page()), f"Content-Encoding: {coding}"
    assert read(record(body, http)) == [1249.9]
    assert read(record(chunked(body), f"{http}\nTransfer-Encoding: Chunked")) == [1249.9]
    # Some archivers keep the headers and decode the body.
    assert read(record(page(), f"{http}\nTransfer-Encoding: chunked")) == [1249.9]
    header = {"Content-Encoding": coding}.get
    assert len(decoded_body(CODINGS[coding](b"<" * 2 * ENOUGH), header)) == ENOUGH


@given(st.sampled_from(sorted(CODINGS)), st.booleans(), st.data())
def test_a_coded_body_is_whole_or_refused(coding, is_chunked, data):
    body = CODINGS[coding](page())
    body = chunked(body) if is_chunked else body
    headers = {"Content-Encoding": coding, "Transfer-Encoding": "chunked" * is_chunked}
    with suppress(PageError):
        cut = body[: data.draw(st.integers(1, len(body)))]
        assert decoded_body(cut, headers.get) == page()


@pytest.mark.parametrize(
    "cut",
    [
        record(page("12"), more="WARC-Truncated: length"),
        record(page("12"), more="WARC-Segment-Number: 1"),
        record(page("12"), f"Content-Length: {len(page())}"),
        record(chunked(page())[:-12], "Transfer-Encoding: chunked"),
        record(gzip.compress(page(), 0)[:-13], "Content-Encoding: gzip"),
        record(page())[:-9],
    ],
    ids=["marked", "segment", "length", "chunks", "gzip", "file"],
)
def test_a_truncated_page_is_counted_and_gives_no_offer(cut):
    whole, problem = read(record(page("5.00"), url="b"), cut)
    assert whole == 5
    assert "the page is truncated" in problem


@pytest.mark.parametrize(
    ("more", "status", "price"),
    [
        (f"{PROFILE}identical-payload-digest\nWARC-Payload-Digest: sha1:A\nWARC-Truncated: length", 200, 5),
        (f"{PROFILE}server-not-modified\nWARC-Refers-To: <urn:uuid:1>", 304, 5),
        ("WARC-Refers-To-Target-URI: http://a.ee/a\nWARC-Refers-To-Date: 2026-01-01T00:00:00.5Z", 200, 5),
        (f"{PROFILE}server-not-modified", 304, 6),
        (f"{PROFILE}server-not-modified\nWARC-Refers-To: <urn:uuid:9>", 304, "it is a revisit of a page that no imported archive has"),
    ],
)  # fmt: skip
def test_revisits(more, status, price):
    first = record(page("5.00"), more="WARC-Record-ID: <urn:uuid:1>\nWARC-Payload-Digest: sha1:A")
    revisit = record(more=more, kind="revisit", day=3, status=status)
    style = record(more="WARC-Payload-Digest: sha1:B", kind="revisit", media="css")
    found = read(first, record(page("6.00"), day=2), revisit, style, record(page("7.00"), day=4))
    assert found == [5, 6, price, 7]


def test_a_revisit_finds_its_page_in_another_archive_of_the_import():
    digest = "WARC-Payload-Digest: sha1:A"
    Path("b.warc.gz").write_bytes(gzip.compress(record(page("5.00"), more=digest)))
    originals = Originals([Path("a.warc"), Path("b.warc.gz")])
    assert read(record(more=digest, kind="revisit", url="b"), originals=originals) == [5]


def test_a_304_stands_for_the_version_that_was_last_seen():
    digest = "WARC-Payload-Digest: sha1:A"
    again = record(more=f"{PROFILE}identical-payload-digest\n{digest}", kind="revisit", day=3)
    same = record(more=f"{PROFILE}server-not-modified", kind="revisit", day=4, status=304)
    first, second = record(page("5.00"), more=digest), record(page("6.00"), day=2)
    assert read(first, second, again, same) == [5, 6, 5, 5]


def test_a_revisit_of_an_unknown_profile_is_not_interpreted():
    first = record(page("5.00"), more="WARC-Record-ID: <urn:uuid:1>")
    revisit = record(more=f"{PROFILE}diff\nWARC-Refers-To: <urn:uuid:1>", kind="revisit", day=2)
    assert read(first, revisit) == [5, "it is a revisit of an unknown kind"]
