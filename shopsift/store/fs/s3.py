"""Paths on S3: `pathlib` handles the names, and PyArrow's S3 file system makes the requests.

universal-pathlib and cloudpathlib offer such paths too, but both forget the sizes and times that a
listing gave. A store of thousands of files would then cost a request for each of them every night.
"""

import errno
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any

from shopsift.errors import StoreError, first_line

_ATTEMPTS = 4
# Each key is a pattern for an error of AWS's SDK, and its value tells the user what to do.
_ADVICE = {
    "NO_SUCH_BUCKET": "the bucket does not exist",
    "ACCESS_DENIED|SIGNATURE_DOES_NOT_MATCH|INVALID_ACCESS_KEY_ID": (
        "access is denied: check the bucket's name, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    ),
    "NETWORK_CONNECTION": "no answer from {endpoint}: {cause}",
    "HTTP status 301": "the bucket is in another region: set AWS_REGION",
}


class S3Path(PurePosixPath):
    """A path `bucket/key`, with those methods of `pathlib.Path` that the store uses.

    It holds no connection, so it can be sent to a worker, which connects as its own environment
    says. A missing object raises `FileNotFoundError`, and any other failure `StoreError`.
    """

    # This is the `FileInfo` from the listing that found the path, which saves `stat` a request.
    _listed: Any = None

    def __str__(self) -> str:
        return f"s3://{super().__str__()}"

    def exists(self) -> bool:
        with suppress(FileNotFoundError):
            return bool(self.stat())
        return False

    def stat(self) -> SimpleNamespace:
        with self._request() as (s3, key):
            info = self._listed or s3.get_file_info(key)
            if info.type.name == "NotFound":
                raise FileNotFoundError
        return SimpleNamespace(st_size=info.size or 0, st_mtime=(info.mtime_ns or 0) / 1e9)

    def glob(self, pattern: str) -> Iterator["S3Path"]:
        """Yield the matches from one listing, at a request for 1,000 objects. There is no `**`."""
        from pyarrow.fs import FileSelector

        folders_only, pattern = pattern.endswith("/"), pattern.rstrip("/")
        with self._request() as (s3, key):
            selector = FileSelector(key, allow_not_found=True, recursive="/" in pattern)
            listed = s3.get_file_info(selector)
        for info in listed:
            name = info.path.removeprefix(f"{key}/")
            matches = name.count("/") == pattern.count("/") and fnmatchcase(name, pattern)
            if matches and not (folders_only and info.is_file):
                path = self / name
                path._listed = info
                yield path

    def mkdir(self, *, parents: bool = False, exist_ok: bool = False) -> None:
        """Do nothing, since a folder exists on S3 as soon as an object is in it."""

    @contextmanager
    def open_input_file(self) -> Iterator[Any]:
        """Open the object as an Arrow file, which fetches only the ranges that are read."""
        with self._request() as (s3, key), s3.open_input_file(key) as file:
            yield file

    def read_bytes(self) -> bytes:
        with self.open_input_file() as file:
            return bytes(file.read())

    def write_bytes(self, content: bytes) -> None:
        """Upload the object, which then appears whole or not at all."""

        def upload() -> None:
            # Arrow's `copy_files` would not report a failure of the upload's last request.
            with self._request() as (s3, key), s3.open_output_stream(key, None) as stream:
                stream.write(content)

        # Arrow publishes even an interrupted stream, and Ctrl-C reaches only the main thread.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(upload).result()

    def unlink(self, missing_ok: bool = False) -> None:
        with suppress(*[FileNotFoundError] * missing_ok), self._request() as (s3, key):
            s3.delete_file(key)

    def remove_tree(self) -> None:
        with suppress(FileNotFoundError), self._request() as (s3, key):
            s3.delete_dir(key)

    @contextmanager
    def _request(self) -> Iterator[tuple[Any, str]]:
        """Give the file system and its name for this path, and turn its errors into one line."""
        env = os.environ
        endpoint = (env.get("AWS_ENDPOINT_URL_S3") or env.get("AWS_ENDPOINT_URL", "")).rstrip("/")
        variables = frozenset(each for each in env.items() if each[0].startswith("AWS_"))
        try:
            yield _connection(endpoint, os.getpid(), variables), super().__str__()
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self)) from error
        except OSError as error:
            cause = re.split("[;\n]", str(error).partition(" operation: ")[2])[0]
            advice = next((_ADVICE[sign] for sign in _ADVICE if re.search(sign, str(error))), "")
            problem = advice.format(endpoint=endpoint or "AWS", cause=cause) or first_line(error)
            raise StoreError(f"cannot use {self}: {problem}") from error


@cache
def _connection(endpoint: str, process: int, variables: frozenset[tuple[str, str]]) -> Any:
    """Connect once for each process and set of AWS variables. AWS's SDK finds the credentials."""
    from pyarrow import fs

    if not hasattr(fs, "AwsStandardS3RetryStrategy"):
        raise StoreError("this build of PyArrow has no S3 support: install PyPI's")
    return fs.S3FileSystem(
        endpoint_override=endpoint or None,
        region=os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
        tls_ca_file_path=os.environ.get("AWS_CA_BUNDLE"),
        connect_timeout=5,
        request_timeout=30,
        retry_strategy=fs.AwsStandardS3RetryStrategy(_ATTEMPTS),
        # A small object then takes one request, not the three of a multipart upload.
        allow_delayed_open=True,
    )
