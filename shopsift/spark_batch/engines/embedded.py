"""The embedded engine, which holds one table for each core in memory, and the rest on disk."""

import shutil
import tempfile
import warnings
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import pyarrow as pa

from shopsift.errors import EngineError
from shopsift.records import MEGABYTE
from shopsift.spark_batch.engines.protocol import (
    Dataset,
    Router,
    Step,
    files_by_task,
    joined,
    read_tables,
    size_of,
    split,
)
from shopsift.store.fs.atomic import StorePath, writing_to
from shopsift.store.runs import write_table

# Below this much input, starting processes takes longer than they save.
_ALONE_BYTES = 2 * MEGABYTE
# Each process needs up to a gigabyte of memory.
_MOST_PROCESSES = 8
_Result = TypeVar("_Result")
# A part is a function that makes the tables of one task, in whichever process is free.
_Part = Callable[[], Iterable[pa.Table]]


class _Folder:
    """A folder of scratch files, which is deleted when no dataset refers to it any more."""

    def __init__(self, scratch: Path) -> None:
        with writing_to(scratch):
            self.path = Path(tempfile.mkdtemp(dir=scratch))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class _Tables(NamedTuple):
    parts: list[_Part]
    folders: tuple[_Folder, ...] = ()


@dataclass(frozen=True)
class _Piece:
    """A table in a scratch file. Calling it reads the table, so it can serve as a `_Part`."""

    path: Path
    start: int
    size: int

    def __call__(self) -> list[pa.Table]:
        # The file is mapped, so that columns that no step looks at are never read.
        with pa.memory_map(str(self.path)) as file:
            file.seek(self.start)
            return [pa.ipc.open_stream(file.read_buffer(self.size)).read_all()]


@contextmanager
def embedded_engine() -> Iterator["EmbeddedEngine"]:
    with tempfile.TemporaryDirectory(prefix="shopsift-", ignore_cleanup_errors=True) as scratch:
        yield EmbeddedEngine(Path(scratch))


class EmbeddedEngine:
    """An `Engine` that runs in this process or, for larger input, in a pool of processes."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._bytes_read = scratch, 0

    def read(self, files: Sequence[StorePath], schema: pa.Schema) -> Dataset:
        self._bytes_read += sum(map(size_of, files))
        parts: list[_Part] = [partial(read_tables, paths, schema) for paths in files_by_task(files)]
        return Dataset(schema, _Tables(parts))

    def map(self, dataset: Dataset, step: Step, to: pa.Schema) -> Dataset:
        parts = [partial(_mapped, step, part) for part in dataset.tables.parts]
        return Dataset(to, dataset.tables._replace(parts=parts))

    def by_key(
        self, inputs: Sequence[tuple[Dataset, Router]], step: Step, to: pa.Schema
    ) -> Dataset:
        folders = [_Folder(self._scratch)]
        tasks = [
            (side, part, router)
            for side, (dataset, router) in enumerate(inputs)
            for part in dataset.tables.parts
        ]
        routed = self._run(
            partial(_route, part, router, folders[0].path / str(number))
            for number, (_, part, router) in enumerate(tasks)
        )
        groups: dict[int, list[list[_Piece]]] = defaultdict(lambda: [[] for _ in inputs])
        for (side, part, _), pieces in zip(tasks, routed, strict=True):
            for number, piece in pieces:
                groups[number][side].append(piece)
                if piece == part:
                    folders += inputs[side][0].tables.folders
        schemas = [dataset.schema for dataset, _ in inputs]
        parts: list[_Part] = [partial(_run_group, step, groups[n], schemas) for n in sorted(groups)]
        return Dataset(to, _Tables(parts, tuple(set(folders))))

    def keep(self, dataset: Dataset) -> Dataset:
        folder = _Folder(self._scratch)
        saved = self._run(
            partial(_save_part, part, folder.path / str(number))
            for number, part in enumerate(dataset.tables.parts)
        )
        parts: list[_Part] = [piece for pieces in saved for piece in pieces]
        return Dataset(dataset.schema, _Tables(parts, (folder,)))

    def collect(self, dataset: Dataset) -> pa.Table:
        tables = self._run(partial(_compute, part) for part in dataset.tables.parts)
        return joined(list(chain(*tables)), dataset.schema)

    def write(self, dataset: Dataset, folder: StorePath) -> list[str]:
        parts = enumerate(dataset.tables.parts)
        return list(chain(*self._run(partial(_write_part, part, folder, n) for n, part in parts)))

    def _run(self, tasks: Iterable[Callable[[], _Result]]) -> list[_Result]:
        tasks = list(tasks)
        if len(tasks) < 2 or self._bytes_read < _ALONE_BYTES:
            return [task() for task in tasks]
        from joblib import Parallel, cpu_count, delayed

        in_processes = Parallel(min(cpu_count(), _MOST_PROCESSES), batch_size=1, max_nbytes=None)
        try:
            with warnings.catch_warnings():
                # joblib warns when it replaces a process that has grown, but no task is lost.
                warnings.filterwarnings("ignore", "A worker stopped")
                return list(in_processes(delayed(task)() for task in tasks))
        except BrokenExecutor as error:
            raise EngineError(
                "a process of the job was killed, perhaps for lack of memory:"
                " LOKY_MAX_CPU_COUNT=1 runs one at a time"
            ) from error


def _mapped(step: Step, part: _Part) -> Iterator[pa.Table]:
    return map(step, part())


def _run_group(step: Step, sides: list[list[_Piece]], schemas: list[pa.Schema]) -> list[pa.Table]:
    tables = ([table for piece in pieces for table in piece()] for pieces in sides)
    return [step(*map(joined, tables, schemas))]


def _route(part: _Part, router: Router, path: Path) -> list[tuple[int, _Piece]]:
    with _saving(path) as save:
        return [
            # A table that is on disk already, and goes whole to one group, is not written again.
            (number, part if isinstance(part, _Piece) and piece is table else save(piece))
            for table in part()
            for number, piece in split(table, router)
        ]


def _save_part(part: _Part, path: Path) -> list[_Piece]:
    with _saving(path) as save:
        return [save(table) for table in part() if len(table)]


def _compute(part: _Part) -> list[pa.Table]:
    return list(part())


def _write_part(part: _Part, folder: StorePath, number: int) -> list[str]:
    tables = filter(len, part())
    return [write_table(table, folder, f"{number:05}-{n}") for n, table in enumerate(tables)]


@contextmanager
def _saving(path: Path) -> Iterator[Callable[[pa.Table], _Piece]]:
    def save(table: pa.Table) -> _Piece:
        start = file.tell()
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
        return _Piece(path, start, file.tell() - start)

    with writing_to(path.parent.parent), pa.OSFile(str(path), "wb") as file:
        yield save
