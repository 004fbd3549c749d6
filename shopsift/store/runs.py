"""Nightly runs. Each has a folder of its own, and counts only once its manifest is written."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.errors import BusyError, StoreError
from shopsift.records import now
from shopsift.store.folder import Store, new_id, time_of
from shopsift.store.fs.atomic import (
    PARQUET,
    StorePath,
    listing,
    read_json,
    remove_tree,
    replacing,
    write_json,
    writing_to,
)
from shopsift.store.parquet import read_batches

_MANIFEST = "manifest.json"
# More than one, so that an export that is reading the last run outlives the next.
_KEPT_RUNS = 3
_ABANDONED_AFTER = timedelta(days=7)


@dataclass(frozen=True)
class Run:
    folder: StorePath

    def manifest(self) -> dict[str, Any]:
        return read_json(self.folder / _MANIFEST, "segments", "files", "counts")

    def files(self, table: str) -> list[StorePath]:
        return [self.folder / table / name for name in self.manifest()["files"].get(table, ())]

    def rows(self, table: str, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
        batches = (
            batch for path in self.files(table) for batch in read_batches(path, 8192, columns)
        )
        return (row for batch in batches for row in batch.to_pylist())

    def damage(self, tables: Iterable[str]) -> str | None:
        """What is wrong with the first of their files that is missing or cut short."""
        try:
            for path in (path for table in tables for path in self.files(table)):
                next(read_batches(path, columns=[]), None)
        except StoreError as error:
            return str(error)
        return None

    def commit(self, manifest: dict[str, Any]) -> None:
        with writing_to(self.folder):
            write_json(self.folder / _MANIFEST, manifest)

    def succeed(self, store: Store, last: "Run | None", manifest: dict[str, Any]) -> None:
        """Commit a run that has its ids from `last`. Two that did could give one id twice."""
        if latest_run(store) != last:
            raise BusyError("another dedup of this store ended meanwhile, and its catalogue stands")
        self.commit(manifest)


def latest_run(store: Store) -> Run | None:
    whole = whole_runs(store)
    return Run(whole[-1]) if whole else None


@contextmanager
def new_run(store: Store) -> Iterator[Run]:
    """A folder to fill and commit. A failure removes it, and success removes old runs."""
    run, last = Run(store.runs / new_id()), latest_run(store)
    if last and last.folder.name > run.folder.name:
        # It would never count as the latest.
        raise StoreError(
            f"the run {last.folder} is dated after this machine's clock:"
            " set the clock, or give that folder today's date"
        )
    with writing_to(store.runs):
        run.folder.mkdir(parents=True)
    try:
        yield run
    except BaseException:
        _remove(run.folder)
        raise
    with suppress(OSError, StoreError):  # The run stands, and the next one tidies up.
        _remove_old(store)


def write_table(table: pa.Table, folder: StorePath, name: str) -> str:
    name = f"part-{name}.parquet"
    with writing_to(folder):
        folder.mkdir(exist_ok=True)
        with replacing(folder / name) as draft:
            # Most columns have few repeats, so dictionaries would only take time.
            pq.write_table(table, draft, use_dictionary=False, **PARQUET)
    return name


def whole_runs(store: Store) -> list[StorePath]:
    return [manifest.parent for manifest in listing(store.runs, f"*/{_MANIFEST}")]


def _remove_old(store: Store) -> None:
    whole = whole_runs(store)
    for folder in whole[:-_KEPT_RUNS]:
        _remove(folder)
    for folder in listing(store.runs):
        with suppress(ValueError):  # It is no run's folder.
            if folder not in whole and now() - time_of(folder.name) > _ABANDONED_AFTER:
                _remove(folder)


def _remove(folder: StorePath) -> None:
    # The manifest goes first, so that no reader takes half a run for a whole one.
    with suppress(OSError, StoreError):
        (folder / _MANIFEST).unlink(missing_ok=True)
        remove_tree(folder)
