"""The nightly job's runs. Each has its own folder, and counts once its manifest is written."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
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
from shopsift.store.receipts import note_run
from shopsift.store.removals import Removals
from shopsift.text import as_text

_MANIFEST = "manifest.json"
# Several runs are kept, so that an export can go on reading one while the next is committed.
_KEPT_RUNS = 3
# A run that has no manifest by this age is taken to have been killed.
_ABANDONED_AFTER = timedelta(days=7)


@dataclass(frozen=True)
class Run:
    """One run of the nightly job: a folder of tables, and a manifest that names their files."""

    folder: StorePath

    @property
    def manifest_path(self) -> StorePath:
        return self.folder / _MANIFEST

    def manifest(self) -> dict[str, Any]:
        return read_json(self.manifest_path, "segments", "files", "counts")

    def files(self, table: str) -> list[StorePath]:
        return [self.folder / table / name for name in self.manifest()["files"].get(table, ())]

    def rows(self, table: str, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
        batches = (
            batch for path in self.files(table) for batch in read_batches(path, 8192, columns)
        )
        return (row for batch in batches for row in batch.to_pylist())

    def can_be_continued(self, cutoff: datetime) -> bool:
        """Return whether its offers and the segments that it has not read give today's offers.

        They do not if something that it left for a later day now counts, or if its clock was ahead.
        A run of format 1 does not say.
        """
        manifest, today = self.manifest(), as_text(cutoff)
        next_due = manifest.get("next_due") or today
        return bool("cutoff" in manifest and manifest["cutoff"] <= today <= next_due)

    def outdated(self, removals: Removals) -> set[str]:
        """Return the folders of the shops that have had a removal or a restoration since."""
        return removals.changed_since(self.manifest().get("removed", {}))

    def damage(self, tables: Iterable[str]) -> str | None:
        """Return the error of the tables' first missing or truncated file, or None.

        Only the files' footers are read.
        """
        try:
            for path in (path for table in tables for path in self.files(table)):
                next(read_batches(path, columns=[]), None)
        except StoreError as error:
            return str(error)
        return None

    def commit(self, manifest: dict[str, Any]) -> None:
        """Write the manifest, which makes the run count."""
        with writing_to(self.folder):
            write_json(self.manifest_path, manifest)

    def succeed(self, store: Store, last: "Run | None", manifest: dict[str, Any]) -> None:
        """Commit this run as the successor of `last`, from which it took its product ids.

        Raise `BusyError` if another run has ended since. Two successors of one run could give one
        id to two products.
        """
        if latest_run(store) != last:
            raise BusyError("another dedup of this store ended meanwhile, and its catalogue stands")
        self.commit(manifest)


def latest_run(store: Store) -> Run | None:
    """Return the newest committed run, or None if there is none."""
    folders = committed_runs(store)
    return Run(folders[-1]) if folders else None


@contextmanager
def new_run(store: Store) -> Iterator[Run]:
    """Give a new run to fill and commit. A failure removes it, and success removes old runs."""
    last = latest_run(store)
    run = Run(store.runs / new_id(after=last.folder.name if last else ""))
    with writing_to(store.runs):
        run.folder.mkdir(parents=True)
    try:
        yield run
    except BaseException:
        _remove(run.folder)
        raise
    with suppress(OSError, StoreError):  # This run is committed, and the next will tidy up.
        if latest := latest_run(store):
            note_run(store, latest.folder)
        _remove_old(store)


def write_table(table: pa.Table, folder: StorePath, name: str) -> str:
    """Write one part of a run's table into `folder`, and return the file's name."""
    name = f"part-{name}.parquet"
    with writing_to(folder):
        folder.mkdir(exist_ok=True)
        with replacing(folder / name) as draft:
            # Most columns have few repeats, so dictionaries would only take time.
            pq.write_table(table, draft, use_dictionary=False, **PARQUET)
    return name


def committed_runs(store: Store) -> list[StorePath]:
    """Return the folders of the runs that have a manifest, oldest first."""
    return [manifest.parent for manifest in listing(store.runs, f"*/{_MANIFEST}")]


def remove_earlier_runs(store: Store) -> None:
    for folder in committed_runs(store)[:-1]:
        _remove(folder)


def _remove_old(store: Store) -> None:
    committed = committed_runs(store)
    for folder in committed[:-_KEPT_RUNS]:
        _remove(folder)
    for folder in listing(store.runs):
        with suppress(ValueError):  # The folder's name is not a run's id.
            if folder not in committed and now() - time_of(folder.name) > _ABANDONED_AFTER:
                _remove(folder)


def _remove(folder: StorePath) -> None:
    # The manifest goes first, so that no reader takes half a run for a whole one.
    with suppress(OSError, StoreError):
        (folder / _MANIFEST).unlink(missing_ok=True)
        remove_tree(folder)
