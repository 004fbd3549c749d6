"""Stored pages: HTML files, and WARC files, plain or packed with gzip or xz."""

import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from shopsift.errors import InputError, first_line
from shopsift.extract.document import is_html
from shopsift.records import MAX_PAGE_BYTES

_PACKED: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"\xfd7": lzma.LZMAFile,
}
_WIDE_TEXT = (b"\xff\xfe", b"\xfe\xff")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, ArchiveLoadFailed)


class StoredPage(NamedTuple):
    # None for an HTML file, which does not say where it came from.
    url: str | None
    # At most one byte past the limit, which is enough to be refused.
    body: bytes
    content_type: str


def read_pages(path: Path) -> Iterator[StoredPage]:
    """The file's pages, one at a time. Damage raises an error after the pages before it."""
    try:
        with _unpacked(path) as file:
            start = file.read(1024)
            file.seek(0)
            if start.lstrip().startswith(b"WARC/"):
                yield from _archived(file)
            elif start.startswith(_WIDE_TEXT) or (b"\0" not in start and b"<" in start):
                yield StoredPage(None, file.read(MAX_PAGE_BYTES + 1), "")
            else:
                raise InputError(f"{path} is {'neither HTML nor WARC' if start else 'empty'}")
    except _DAMAGE as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error


@contextmanager
def _unpacked(path: Path) -> Iterator[BufferedIOBase]:
    with path.open("rb") as file:
        opener = _PACKED.get(file.read(2))
    with opener(path) if opener else path.open("rb") as file:
        yield file


class _Salvaging:
    """Hands on what was whole in a cut-off file: one long read would raise and lose all of it."""

    def __init__(self, file: BufferedIOBase) -> None:
        self._file = file
        self.damage: Exception | None = None
        self.tell = file.tell

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read1(size)
        except _DAMAGE as error:
            self.damage = error
            return b""


def _archived(file: BufferedIOBase) -> Iterator[StoredPage]:
    stream = _Salvaging(file)
    for record in WARCIterator(stream):
        http = record.http_headers
        url = record.rec_headers.get_header("WARC-Target-URI", "")
        if record.rec_type not in ("response", "resource") or not url.startswith("http"):
            continue
        if http and http.get_statuscode() != "200":
            continue
        content_type = (http.get_header("Content-Type") if http else record.content_type) or ""
        body = record.content_stream().read(MAX_PAGE_BYTES + 1)
        if len(body) <= MAX_PAGE_BYTES:
            record.raw_stream.read(MAX_PAGE_BYTES)
            if getattr(record.raw_stream, "limit", 0):
                raise EOFError(f"it is cut off in the page {url}")
        if is_html(content_type, body):
            yield StoredPage(url, body, content_type)
    if stream.damage:
        raise stream.damage
