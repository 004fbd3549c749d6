"""An index is one SQLite file, made from the store and replaced whole when the store changes.

It bears a stamp of what it was made from. So nothing in it is stale unnoticed, and a damaged or
deleted one is simply made again.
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
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import replacing, writing_to
from shopsift.store.runs import Run, latest_run
from shopsift.store.segments.segment_files import committed

# Raise it when the tables or the terms change.
_MAKE = f"1 {version('shopsift')} {version('pystemmer')}"
# Nobody sees the file until it is whole.
_UNSAFE = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000"

Filler = Callable[[sqlite3.Connection, Store, Run | None], None]


@dataclass(frozen=True)
class Index:
    store: Store
    name: str
    fill: Filler

    @property
    def path(self) -> Path:
        return self.store.indexes / f"{self.name}.sqlite"

    def is_current(self) -> bool:
        return self._stamp() == _stamp_of(self.store, latest_run(self.store))

    def is_usable(self) -> bool:
        """Whether this shopsift can read it, current or not."""
        return self._stamp().startswith(f"{_MAKE}:")

    def refresh(self) -> None:
        with writing_to(self.store.indexes):
            self.store.indexes.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                run = latest_run(self.store)
                # Taken first: what comes in meanwhile is then a reason to make it again.
                if (stamp := _stamp_of(self.store, run)) != self._stamp():
                    self._make(run, stamp)

    def discard(self) -> None:
        with writing_to(self.path):
            self.path.unlink(missing_ok=True)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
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

    def _make(self, run: Run | None, stamp: str) -> None:
        # A folder of its own, so that what a killed command left there can be told and removed.
        drafts = self.store.indexes / f".{self.name}"
        drafts.mkdir(exist_ok=True)
        for leftover in drafts.iterdir():
            leftover.unlink()
        made = drafts / self.path.name
        with replacing(made) as draft, closing(sqlite3.connect(draft)) as connection:
            connection.executescript(_UNSAFE)
            self.fill(connection, self.store, run)
            connection.execute("CREATE TABLE made AS SELECT ? AS stamp", (stamp,))
            connection.commit()
        made.replace(self.path)

    def _connection(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro&immutable=1", uri=True))

    def _stamp(self) -> str:
        with suppress(sqlite3.DatabaseError), self._connection() as connection:
            return str(connection.execute("SELECT max(stamp) FROM made").fetchone()[0])
        return ""


def _stamp_of(store: Store, run: Run | None) -> str:
    names = [run.folder.name if run else "", *(segment.name for segment in committed(store))]
    return f"{_MAKE}:{xxh3_128_hexdigest(' '.join(names).encode())}"
