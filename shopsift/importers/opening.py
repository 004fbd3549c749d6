"""Opens users' files as bytes or as text, unpacking gzip and xz within limits."""

import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import dropwhile
from pathlib import Path
from typing import IO, Any

from shopsift.errors import InputError, first_line
from shopsift.extract.html.decoding import encoding_of
from shopsift.records import MEGABYTE

MAX_LINE = 10 * MEGABYTE
# Unpacked, a file may be this many times its size, or this large, whichever is more.
MAX_GROWTH, ALWAYS_ALLOWED = 500, 256 * MEGABYTE
_SAMPLE_BYTES = 64 * 1024
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)


class Source:
    """A user's file, which can be read more than once.

    `position` is how many of the bytes on disk the current read has passed, for showing progress.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.position = 0
        # A reader of rows sets this, since plain text has no other sign of being cut off.
        self.ends_in_mid_line = False
        # This says what cut the last read short, if anything did.
        self._damage: str | None = None

    def raw(self) -> io.BufferedReader:
        """Open the bytes as they are, without unpacking them."""
        return self.path.open("rb")

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    @contextmanager
    def binary(self) -> Iterator[io.BufferedReader]:
        """Open the unpacked bytes.

        Damage looks like the end of the file, so that what came before it can be used. It raises
        `InputError` when the `with` block ends.
        """
        self._damage = None
        try:
            with self.raw() as file:
                limit = max(self.size * MAX_GROWTH, ALWAYS_ALLOWED)
                yield io.BufferedReader(_Unpacking(self, file, limit), 1 << 16)
        except (OSError, InputError) as error:
            raise InputError(self._damage or first_line(error)) from error
        if self._damage:
            raise InputError(self._damage)

    @property
    def is_damaged(self) -> bool:
        return self._damage is not None

    def start(self, size: int) -> bytes:
        """Return the first `size` unpacked bytes. Damage raises only if there are none."""
        with self.binary() as file:
            start = file.read(size)
            self._damage = None if start else self._damage
        return start

    def start_text(self, size: int) -> str:
        """Return the first `size` unpacked bytes as text."""
        return self.start(size).decode(self._encoding, "replace")

    @contextmanager
    def text(self, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
        """Open the unpacked text, as `binary` does. Without an `encoding`, it is detected."""
        encoding = encoding or self._encoding
        with self.binary() as file:
            yield io.TextIOWrapper(file, encoding=encoding, errors="replace", newline="")

    def believable_encoding(self, named: str) -> str | None:
        """Return the encoding to read in when a server or the file names one, or None to detect it.

        Many name their default whatever they hold. Text that is valid UTF-8 is hardly ever anything
        else, and text that is not cannot be that.
        """
        try:
            "a".encode(named)
        except (LookupError, ValueError):
            return None
        if self.start(4).startswith(_BYTE_ORDER_MARKS):
            return None
        codec = codecs.lookup(named).name
        if codec.startswith("utf-16"):
            return "utf-16-le" if codec == "utf-16" and b"\0" in self.start(4) else None
        try:
            codecs.getincrementaldecoder("utf-8")().decode(self._sample)
        except UnicodeDecodeError:
            return None if codec in ("utf-8", "ascii") else named
        return "utf-8"

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self._sample or self.start(_SAMPLE_BYTES))

    @cached_property
    def _sample(self) -> bytes:
        with self.binary() as file:
            chunks = iter(partial(file.read, _SAMPLE_BYTES), b"")
            # ASCII tells nothing, and the first other letter may be on the file's last line.
            rest = dropwhile(bytes.isascii, chunks)
            sample = next(rest, b"") + next(rest, b"")
            self._damage = None  # Reading the text will report it.
        return sample


class Download(Source):
    """A file that is in memory only. Its `name` may hint at its format."""

    def __init__(self, name: str, body: bytes) -> None:
        super().__init__(Path(name))
        self._body = body

    def raw(self) -> io.BufferedReader:
        return io.BufferedReader(io.BytesIO(self._body))

    @property
    def size(self) -> int:
        return len(self._body)


def lines_of(file: IO[str]) -> Iterator[str]:
    """Yield a file's lines, and raise `InputError` at one that is too long to hold."""
    while line := file.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise InputError(f"it has a line of more than {MAX_LINE // MEGABYTE} MB")
        yield line


class _Unpacking(io.RawIOBase):
    """A stream of unpacked bytes, which reports its position and any damage to its `Source`."""

    def __init__(self, source: Source, file: io.BufferedReader, limit: int) -> None:
        self._source, self._file, self._left = source, file, limit
        self._position = 0
        self._stream: io.BufferedIOBase = file
        if file.peek(6).startswith(b"\x1f\x8b"):
            self._stream = gzip.GzipFile(fileobj=file)
        elif file.peek(6).startswith(b"\xfd7zXZ"):
            self._stream = lzma.LZMAFile(file)  # noqa: SIM115 - it holds nothing but `file`

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        source = self._source
        try:
            # `read1` unpacks one step at a time. A longer read would lose what came before damage.
            data = b"" if source.is_damaged else self._stream.read1(len(buffer))
        except _DAMAGE as error:
            cut_off = isinstance(error, EOFError)
            source._damage, data = "it is cut off" if cut_off else first_line(error), b""
        self._position += len(data)
        if self._position > self._left:
            source._damage, data = f"it unpacks to more than {MAX_GROWTH} times its size", b""
        source.position = self._file.tell()
        buffer[: len(data)] = data
        return len(data)
