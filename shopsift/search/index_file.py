"""Keeps a search index in one SQLite file, and rebuilds it whole when the store changes.

The file has a stamp, a digest of the run and the segments that it was built from, so a stale index
is always noticed. A damaged or deleted one is built again.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from xxhash import xxh3_128_hexdigest

from shopsift.errors import StoreError, first_line
from shopsift.search.terms import STEMMER_VERSION
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import replacing, writing_to
from shopsift.store.removals import read_removals
from shopsift.store.runs import Run, latest_run
from shopsift.store.segments.segment_files import committed, not_among

# Raise the first number whenever the tables or the terms change.
_INDEX_VERSION = f"4 {version('shopsift')} {STEMMER_VERSION}"
# Building needs no journal or sync, since no reader sees the file until it is complete.
_BUILD_PRAGMAS = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000"

# A filler creates an index's tables in an empty database, and fills them.
Filler = Callable[[sqlite3.Connection, Store, Run | None], None]


@dataclass(frozen=True)
class Index:
    store: Store
    name: str
    fill: Filler
    # An index that does not need the run is not built again for a new one.
    needs_run: bool = True

    @property
    def path(self) -> Path:
        return self.store.indexes / f"{self.name}.sqlite"

    def is_current(self) -> bool:
        """Return whether this version of shopsift built the index from the store as it is now."""
        return self._stamp() == _stamp_of(self.store, self._run())

    def is_usable(self) -> bool:
        """Return whether this version of shopsift can read the index, even if it is stale."""
        return self._stamp().startswith(f"{_INDEX_VERSION}:")

    def refresh(self) -> None:
        """Build the index unless it is current. Only one process builds it at a time."""
        with writing_to(self.store.indexes):
            self.store.indexes.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                run = self._run()
                # The stamp is taken first, so data that arrives meanwhile makes the index stale.
                if (stamp := _stamp_of(self.store, run)) != self._stamp():
                    self._build(run, stamp)

    def discard(self) -> None:
        with writing_to(self.path):
            self.path.unlink(missing_ok=True)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Open the index read-only. If it proves corrupt, delete it and raise `StoreError`."""
        try:
            with self._connection() as connection:
                connection.row_factory = sqlite3.Row
                yield connection
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self.discard()
            raise StoreError(
                f"cannot read {self.path}: {first_line(error)}; search again, and it is made anew"
            ) from error

    def _run(self) -> Run | None:
        return latest_run(self.store) if self.needs_run else None

    def _build(self, run: Run | None, stamp: str) -> None:
        # Drafts have a folder of their own, so that a killed command's leftovers can be removed.
        drafts = self.store.indexes / f".{self.name}"
        drafts.mkdir(exist_ok=True)
        for leftover in drafts.iterdir():
            leftover.unlink()
        built = drafts / self.path.name
        with replacing(built) as draft, closing(sqlite3.connect(draft)) as connection:
            connection.executescript(_BUILD_PRAGMAS)
            self.fill(connection, self.store, run)
            connection.execute("CREATE TABLE made AS SELECT ? AS stamp", (stamp,))
            connection.commit()
        built.replace(self.path)

    def _connection(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro&immutable=1", uri=True))

    def _stamp(self) -> str:
        """Return the file's stamp, or an empty string if the file is missing or unreadable."""
        with suppress(sqlite3.DatabaseError), self._connection() as connection:
            return str(connection.execute("SELECT max(stamp) FROM made").fetchone()[0])
        return ""


def _stamp_of(store: Store, run: Run | None) -> str:
    segments, cutoff = committed(store), store.calendar.cutoff()
    names = [run.folder.name if run else "", *(segment.name for segment in segments)]
    names.append(read_removals(store).stamp)
    # Only a run can say that no price is waiting for its day. Without that, each day may differ.
    if not (run and run.can_be_continued(cutoff)) or not_among(
        segments, run.manifest()["segments"]
    ):
        names.append(cutoff.isoformat())
    return f"{_INDEX_VERSION}:{xxh3_128_hexdigest(' '.join(names).encode())}"
