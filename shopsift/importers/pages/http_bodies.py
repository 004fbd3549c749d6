"""Undoes the transfer and content codings of a stored HTTP body, and refuses one that is cut off.

warcio's own reader is not used for this, because it gives what it can of a broken stream. A page
that ends in the middle of its price would then look whole.
"""

import re
import sys
import zlib
from collections.abc import Callable
from typing import Any

import brotli

from shopsift.errors import PageError
from shopsift.records import MAX_PAGE_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# One byte past the size limit is enough for a page to be refused.
ENOUGH = MAX_PAGE_BYTES + 1
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\r\n]*)?\r?\n")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z][^\x00-\x08\x0e-\x1f]{12}")


class TruncatedError(PageError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the page is truncated ({cause})")


def decoded_body(body: bytes, header: Callable[[str], str | None]) -> bytes:
    """Return the page in a body, or raise `PageError`. `header` gives an HTTP header's value.

    Some archivers store the decoded page under the headers that it was sent with, so a coding
    counts only if the body is not plain markup.
    """
    if len(body) >= ENOUGH:
        return body[:ENOUGH]
    transfer, content = (
        re.findall(r"[\w-]+", (header(name) or "").lower())
        for name in ("Transfer-Encoding", "Content-Encoding")
    )
    length = (header("Content-Length") or "").strip()
    if "chunked" in transfer:
        body = _unchunked(body) if _CHUNK_SIZE.match(body) else body
    elif re.fullmatch(r"[0-9]{1,18}", length) and len(body) < int(length):
        raise TruncatedError(f"it has {len(body):,} of {int(length):,} bytes")
    for coding in reversed(content + transfer):
        if coding in _DECODERS and 0 < len(body) < ENOUGH and not _MARKUP.match(body):
            try:
                body, is_whole = _DECODERS[coding](body)
            except (zlib.error, brotli.error, zstd.ZstdError):
                is_whole = False
            if not is_whole and len(body) < ENOUGH:
                raise TruncatedError(f"its {coding} stream is broken")
    return body[:ENOUGH]


def _unchunked(body: bytes) -> bytes:
    chunks, position = list[bytes](), 0
    while start := _CHUNK_SIZE.match(body, position):
        if not (size := int(start[1], 16)):
            return b"".join(chunks)
        position = min(start.end() + size, len(body))
        chunks.append(body[start.end() : position])
    raise TruncatedError("its last chunk is missing")


def _frames(body: bytes, decompressor: Callable[[], Any], magic: bytes) -> tuple[bytes, bool]:
    """Return the content of frames that follow each other, and whether the last one ended."""
    page = bytearray()
    while True:
        frame = decompressor()
        page += frame.decompress(body, ENOUGH - len(page))
        body = frame.unused_data
        if len(page) >= ENOUGH or not (frame.eof and body.startswith(magic)):
            return bytes(page), frame.eof


def _gzip(body: bytes) -> tuple[bytes, bool]:
    return _frames(body, lambda: zlib.decompressobj(zlib.MAX_WBITS | 32), b"\x1f\x8b")


def _deflate(body: bytes) -> tuple[bytes, bool]:
    try:
        return _gzip(body)
    except zlib.error:
        # Some servers leave out the zlib header (RFC 9110, 8.4.1.2).
        stream = zlib.decompressobj(-zlib.MAX_WBITS)
        return stream.decompress(body, ENOUGH), stream.eof


def _brotli(body: bytes) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(body, output_buffer_limit=ENOUGH), stream.is_finished()


def _zstd(body: bytes) -> tuple[bytes, bool]:
    return _frames(body, zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd")


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
