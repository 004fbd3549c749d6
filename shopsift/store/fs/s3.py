"""Objects on S3, behind as much of `pathlib.Path` as the store needs."""

import errno
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from shopsift.errors import StoreError, first_line

SCHEME = "s3://"
_CONNECT_SECONDS, _SILENT_SECONDS, _ATTEMPTS = 5, 30, 4
# The SDK's word for a failure -> what the user can do about it.
_ADVICE = {
    "NO_SUCH_BUCKET": "the bucket does not exist",
    "ACCESS_DENIED|SIGNATURE_DOES_NOT_MATCH|INVALID_ACCESS_KEY_ID": (
        "access is denied: check the bucket's name, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    ),
    "NETWORK_CONNECTION": "no answer from {endpoint}: {cause}",
    "HTTP status 301": "the bucket is in another region: set AWS_REGION",
}


class Stat(NamedTuple):
    st_size: int
    st_mtime: float


@dataclass(frozen=True, order=True)
class S3Path:
    """Only a name, so it can be sent to a worker, which connects as its own environment says.

    What is not there raises `FileNotFoundError`, and any other failure `StoreError`.
    """

    # `bucket/key`
    location: str
    # From the listing that found it, which saves a request.
    _stat: Stat | None = field(default=None, compare=False, repr=False)

    @classmethod
    def parse(cls, url: str) -> "S3Path":
        location = url[len(SCHEME) :].rstrip("/")
        bucket, *folders = location.split("/")
        if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII) or {"", ".", ".."} & {bucket, *folders}:
            # Not repeated here, since it may hold a password.
            raise StoreError("a store on S3 is written s3://bucket/prefix")
        return cls(location)

    def __str__(self) -> str:
        return SCHEME + self.location

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(f"{self.location}/{name}")

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]

    @property
    def parent(self) -> "S3Path":
        return S3Path(self.location.rpartition("/")[0] or self.location)

    @property
    def bucket(self) -> "S3Path":
        return S3Path(self.location.partition("/")[0])

    def exists(self) -> bool:
        with suppress(FileNotFoundError):
            return bool(self.stat())
        return False

    def stat(self) -> Stat:
        if self._stat:
            return self._stat
        with self._asking() as system:
            info = system.get_file_info(self.location)
        if info.type.name == "NotFound":
            raise self._missing()
        return _stat_of(info)

    def iterdir(self) -> Iterator["S3Path"]:
        return self.glob("*")

    def glob(self, pattern: str) -> Iterator["S3Path"]:
        """One listing, at a request for 1,000 objects. `**` is not understood."""
        from pyarrow.fs import FileSelector

        parts = pattern.rstrip("/").split("/")
        if len(parts) > 1 and not re.search(r"[*?[]", parts[0]):
            return (self / parts[0]).glob(pattern.partition("/")[2])
        selector = FileSelector(self.location, allow_not_found=True, recursive=len(parts) > 1)
        with self._asking() as system:
            listed = system.get_file_info(selector)

        def matches(info: Any) -> bool:
            names = info.path[len(self.location) + 1 :].split("/")
            is_wanted = len(names) == len(parts) and not (info.is_file and pattern.endswith("/"))
            return is_wanted and all(map(fnmatchcase, names, parts))

        return (S3Path(info.path, _stat_of(info)) for info in listed if matches(info))

    def mkdir(self, *, parents: bool = False, exist_ok: bool = False) -> None:
        """A folder is there as soon as something is in it."""

    @contextmanager
    def reading(self) -> Iterator[Any]:
        """An Arrow file, which fetches the ranges that are read."""
        with self._asking() as system, system.open_input_file(self.location) as file:
            yield file

    def read_bytes(self) -> bytes:
        with self.reading() as file:
            return bytes(file.read())

    def upload(self, source: Path) -> None:
        """The object is whole or absent."""
        # Arrow publishes a stream however it is left, and Ctrl-C reaches only the main thread.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(self._put, source.read_bytes()).result()

    def _put(self, content: bytes) -> None:
        # Not `copy_files`, which reports no failure of the upload's last request.
        with self._asking() as system, system.open_output_stream(self.location, None) as stream:
            stream.write(content)

    def unlink(self, missing_ok: bool = False) -> None:
        with suppress(*[FileNotFoundError] * missing_ok), self._asking() as system:
            system.delete_file(self.location)

    def remove_tree(self) -> None:
        with self._asking() as system:
            system.delete_dir(self.location)

    def _missing(self) -> FileNotFoundError:
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self))

    @contextmanager
    def _asking(self) -> Iterator[Any]:
        variables = frozenset(each for each in os.environ.items() if each[0].startswith("AWS_"))
        try:
            yield _connection(os.getpid(), variables)
        except FileNotFoundError as error:
            raise self._missing() from error
        except OSError as error:
            raise StoreError(f"cannot use {self}: {_explained(error)}") from error


@cache
def _connection(process: int, variables: frozenset[tuple[str, str]]) -> Any:
    """One for each process and environment. Credentials are found by AWS's SDK."""
    from pyarrow import fs

    if not hasattr(fs, "AwsStandardS3RetryStrategy"):
        raise StoreError("this build of PyArrow has no S3 support: install PyPI's")
    return fs.S3FileSystem(
        endpoint_override=_endpoint(),
        region=os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
        tls_ca_file_path=os.environ.get("AWS_CA_BUNDLE"),
        connect_timeout=_CONNECT_SECONDS,
        request_timeout=_SILENT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(_ATTEMPTS),
        # A small object then takes one request, not the three of a multipart upload.
        allow_delayed_open=True,
    )


def _endpoint() -> str | None:
    url = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return url.rstrip("/") if url else None


def _stat_of(info: Any) -> Stat:
    return Stat(info.size or 0, (info.mtime_ns or 0) / 1e9)


def _explained(error: OSError) -> str:
    for signs, advice in _ADVICE.items():
        if re.search(signs, str(error)):
            cause = str(error).splitlines()[0].partition(" operation: ")[2].partition(";")[0]
            return advice.format(endpoint=_endpoint() or "AWS", cause=cause)
    return first_line(error)
