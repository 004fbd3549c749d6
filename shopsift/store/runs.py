"""Nightly runs. Each has a folder of its own, and counts only once its manifest is written."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.store.files import read_json, replacing, write_json, writing_to
from shopsift.store.folder import Store, new_id
from shopsift.store.segments import read_batches

_MANIFEST = "manifest.json"
# More than one, so that an export that is reading the last run outlives the next.
_KEPT_RUNS = 3
_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Run:
    folder: Path

    def manifest(self) -> dict[str, Any]:
        return read_json(self.folder / _MANIFEST, "segments", "files", "counts")

    def files(self, table: str) -> list[Path]:
        return [self.folder / table / name for name in self.manifest()["files"][table]]

    def rows(self, table: str, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
        batches = (
            batch for path in self.files(table) for batch in read_batches(path, 8192, columns)
        )
        return (row for batch in batches for row in batch.to_pylist())

    def commit(self, manifest: dict[str, Any]) -> None:
        with writing_to(self.folder):
            write_json(self.folder / _MANIFEST, manifest)


def latest_run(store: Store) -> Run | None:
    whole = _whole_runs(store)
    return Run(whole[-1]) if whole else None


@contextmanager
def new_run(store: Store) -> Iterator[Run]:
    """A folder to fill and commit. A failure removes it, and success removes old runs."""
    run = Run(store.runs / new_id())
    with writing_to(store.runs):
        run.folder.mkdir(parents=True)
    try:
        yield run
    except BaseException:
        _remove(run.folder)
        raise
    kept = _whole_runs(store)[-_KEPT_RUNS:]
    for folder in set(store.runs.iterdir()) - set(kept):
        with suppress(OSError):  # Another job may be tidying up too.
            abandoned = time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_SECONDS
            if abandoned or (folder < kept[0] and (folder / _MANIFEST).exists()):
                _remove(folder)


def write_table(table: pa.Table, folder: Path, name: str) -> str:
    name = f"part-{name}.parquet"
    with writing_to(folder):
        folder.mkdir(exist_ok=True)
        with replacing(folder / name) as draft:
            pq.write_table(table, draft, compression="zstd")
    return name


def _whole_runs(store: Store) -> list[Path]:
    return sorted(manifest.parent for manifest in store.runs.glob(f"*/{_MANIFEST}"))


def _remove(folder: Path) -> None:
    # The manifest goes first, so that no reader takes half a run for a whole one.
    with suppress(OSError):
        (folder / _MANIFEST).unlink()
    shutil.rmtree(folder, ignore_errors=True)
