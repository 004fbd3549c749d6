"""The Spark engine. An RDD's elements are whole Arrow tables, which the JVM sees as bytes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark import SparkContext, StorageLevel

from shopsift.spark_batch.engine import Dataset, Router, joined, read_tables, split
from shopsift.store.files import StorePath
from shopsift.store.runs import write_table

_FILES_PER_TASK = 32


class SparkEngine:
    def __init__(self, context: SparkContext) -> None:
        self.context = context
        self._tasks = context.defaultParallelism

    def read(self, files: Sequence[StorePath], schema: pa.Schema) -> Dataset:
        # Each task's share is of every so-many-th file, so that one big shop is spread out.
        count = max(min(len(files), self._tasks), -(-len(files) // _FILES_PER_TASK), 1)
        shares = self.context.parallelize([files[start::count] for start in range(count)], count)
        self._tasks = max(self._tasks, count)
        return Dataset(schema, shares.flatMap(lambda share: read_tables(share, schema)))

    def map(self, dataset: Dataset, step: Callable[[pa.Table], pa.Table], to: pa.Schema) -> Dataset:
        return Dataset(to, dataset.tables.map(step).persist(StorageLevel.DISK_ONLY))

    def by_key(
        self, inputs: Sequence[tuple[Dataset, Router]], step: Callable[..., pa.Table], to: pa.Schema
    ) -> Dataset:
        schemas = [dataset.schema for dataset, _ in inputs]

        def pieces_of(side: int, dataset: Dataset, router: Router) -> Any:
            return dataset.tables.flatMap(
                lambda table: ((number, (side, piece)) for number, piece in split(table, router))
            )

        def run(pieces: Iterable[tuple[int, pa.Table]]) -> pa.Table:
            sides: list[list[pa.Table]] = [[] for _ in schemas]
            for side, piece in pieces:
                sides[side].append(piece)
            return step(*map(joined, sides, schemas))

        pieces = self.context.union([pieces_of(side, *each) for side, each in enumerate(inputs)])
        groups = pieces.groupByKey(self._tasks, partitionFunc=int)
        return Dataset(to, groups.values().map(run).persist(StorageLevel.DISK_ONLY))

    def collect(self, dataset: Dataset) -> pa.Table:
        return joined(dataset.tables.collect(), dataset.schema)

    def write(self, dataset: Dataset, folder: StorePath) -> list[str]:
        def write_task(task: int, tables: Iterable[pa.Table]) -> Iterator[str]:
            return (write_table(table, folder, f"{task:05}-{n}") for n, table in enumerate(tables))

        return list(dataset.tables.mapPartitionsWithIndex(write_task).collect())
