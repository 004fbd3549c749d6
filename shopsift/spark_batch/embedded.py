"""The embedded engine: one table in memory at a time, and the rest in a scratch folder."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from shopsift.spark_batch.engine import Dataset, Router, joined, read_tables, split
from shopsift.store.files import StorePath, writing_to
from shopsift.store.runs import write_table

_PACKING = pa.ipc.IpcWriteOptions(compression="lz4")


@contextmanager
def embedded_engine() -> Iterator["EmbeddedEngine"]:
    with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        yield EmbeddedEngine(Path(scratch))


class EmbeddedEngine:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._numbers = itertools.count()

    def read(self, files: Sequence[StorePath], schema: pa.Schema) -> Dataset:
        return Dataset(schema, lambda: read_tables(files, schema))

    def map(self, dataset: Dataset, step: Callable[[pa.Table], pa.Table], to: pa.Schema) -> Dataset:
        return self._keep(map(step, dataset.tables()), to)

    def by_key(
        self, inputs: Sequence[tuple[Dataset, Router]], step: Callable[..., pa.Table], to: pa.Schema
    ) -> Dataset:
        groups: dict[int, list[list[Path]]] = defaultdict(lambda: [[] for _ in inputs])
        for side, (dataset, router) in enumerate(inputs):
            for table in dataset.tables():
                for number, piece in split(table, router):
                    groups[number][side].append(self._save(piece))

        def gather(paths: list[Path], schema: pa.Schema) -> pa.Table:
            table = joined([_load(path) for path in paths], schema)
            for path in paths:
                path.unlink()
            return table

        schemas = [dataset.schema for dataset, _ in inputs]
        return self._keep((step(*map(gather, groups[n], schemas)) for n in sorted(groups)), to)

    def collect(self, dataset: Dataset) -> pa.Table:
        return joined(list(dataset.tables()), dataset.schema)

    def write(self, dataset: Dataset, folder: StorePath) -> list[str]:
        return [write_table(table, folder, f"{n:05}") for n, table in enumerate(dataset.tables())]

    def _keep(self, tables: Iterable[pa.Table], schema: pa.Schema) -> Dataset:
        paths = [self._save(table) for table in tables]
        return Dataset(schema, lambda: map(_load, paths))

    def _save(self, table: pa.Table) -> Path:
        path = self._scratch / f"{next(self._numbers)}.arrow"
        with (
            writing_to(self._scratch),
            pa.OSFile(str(path), "wb") as file,
            pa.ipc.new_stream(file, table.schema, options=_PACKING) as writer,
        ):
            writer.write_table(table)
        return path


def _load(path: Path) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_stream(file).read_all()
