"""Reading, listing and atomically writing files, on a disk or on S3."""

import json
import os
import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from shopsift.errors import StoreError, first_line
from shopsift.store.fs.s3 import S3Path

StorePath = Path | S3Path
# These are the Parquet writer's options. Without checksums, a flipped bit could be read as a price.
PARQUET: dict[str, Any] = {"compression": "zstd", "write_page_checksum": True}
_REQUESTS_AT_ONCE = 16
_In = TypeVar("_In")
_Out = TypeVar("_Out")


@contextmanager
def replacing(path: StorePath) -> Iterator[Path]:
    """Give a temporary file to write, which replaces `path` if the block succeeds.

    A reader sees the old file or the whole new one, whenever the process dies.
    """
    if isinstance(path, S3Path):
        with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
            yield Path(scratch, "draft")
            path.write_bytes(Path(scratch, "draft").read_bytes())
        return
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
        _sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: StorePath, content: dict[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


def read_json(path: StorePath, *required: str) -> dict[str, Any]:
    """Return a file's JSON object. Raise `StoreError` if it lacks one of the `required` keys."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise StoreError(f"cannot read {path}: {first_line(error)}") from error
    if not isinstance(content, dict) or not all(name in content for name in required):
        raise StoreError(f"{path} is damaged: it must have {', '.join(required)}")
    return content


@contextmanager
def writing_to(path: StorePath) -> Iterator[None]:
    """Turn a full disk or a broken database into a one-line `StoreError` that names `path`."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        raise StoreError(f"cannot write to {path}: {first_line(error)}") from error


def scratch_errors() -> AbstractContextManager[None]:
    """Turn a failure to write temporary files or databases into a one-line `StoreError`."""
    return writing_to(Path(tempfile.gettempdir()))


def listing(folder: StorePath, pattern: str = "*", *, hidden: bool = False) -> list[StorePath]:
    """Return the paths that match a glob pattern, in order of name.

    Hidden files are left out unless `hidden` is set: they are unfinished writes, or the metadata
    that macOS adds.
    """
    found = list[StorePath](folder.glob(pattern))
    return sorted((path for path in found if hidden or not path.name.startswith(".")), key=str)


def map_in_threads(
    root: StorePath, function: Callable[[_In], _Out], items: Sequence[_In]
) -> list[_Out]:
    """Apply a function to each item: in threads on S3, where reading a small file is waiting."""
    if not isinstance(root, S3Path):
        return list(map(function, items))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(function, items))


def remove_tree(folder: StorePath) -> None:
    if isinstance(folder, S3Path):
        folder.remove_tree()
    else:
        shutil.rmtree(folder, ignore_errors=True)


def _sync_folder(folder: Path) -> None:
    # Without this, a power cut can keep a later rename and lose this one.
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
