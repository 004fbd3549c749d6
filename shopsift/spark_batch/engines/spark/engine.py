"""The Spark engine. An RDD's elements are whole Arrow tables, which the JVM sees as bytes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark import SparkContext, StorageLevel

from shopsift.spark_batch.engines.protocol import (
    Dataset,
    Router,
    Step,
    files_by_task,
    joined,
    read_tables,
    split,
)
from shopsift.store.fs.atomic import StorePath
from shopsift.store.runs import write_table


class SparkEngine:
    def __init__(self, context: SparkContext) -> None:
        self.context = context

    def read(self, files: Sequence[StorePath], schema: pa.Schema) -> Dataset:
        tasks = files_by_task(files)
        spread = self.context.parallelize(tasks, len(tasks) or 1)
        return Dataset(schema, spread.flatMap(lambda paths: read_tables(paths, schema)))

    def map(self, dataset: Dataset, step: Step, to: pa.Schema) -> Dataset:
        return Dataset(to, dataset.tables.map(step))

    def by_key(
        self, inputs: Sequence[tuple[Dataset, Router]], step: Step, to: pa.Schema
    ) -> Dataset:
        schemas = [dataset.schema for dataset, _ in inputs]

        def pieces_of(side: int, dataset: Dataset, router: Router) -> Any:
            return dataset.tables.flatMap(
                lambda table: ((number, (side, piece)) for number, piece in split(table, router))
            )

        def run(pieces: Iterable[tuple[int, tuple[int, pa.Table]]]) -> Iterator[pa.Table]:
            sides: list[list[pa.Table]] = [[] for _ in schemas]
            for _, (side, piece) in pieces:
                sides[side].append(piece)
            if any(sides):
                yield step(*map(joined, sides, schemas))

        # Inputs are routed before the union, or Spark would pass each table to Python once more.
        groups = max(router.groups for _, router in inputs)
        routed = [pieces_of(n, *each).partitionBy(groups, int) for n, each in enumerate(inputs)]
        together = self.context.union(routed)
        assert together.getNumPartitions() == groups, "Spark did not unite them group by group"
        return Dataset(to, together.mapPartitions(run))

    def keep(self, dataset: Dataset) -> Dataset:
        return Dataset(dataset.schema, dataset.tables.filter(len).persist(StorageLevel.DISK_ONLY))

    def collect(self, dataset: Dataset) -> pa.Table:
        return joined(dataset.tables.collect(), dataset.schema)

    def write(self, dataset: Dataset, folder: StorePath) -> list[str]:
        def write_task(task: int, tables: Iterable[pa.Table]) -> Iterator[str]:
            numbered = enumerate(filter(len, tables))
            return (write_table(table, folder, f"{task:05}-{n}") for n, table in numbered)

        return list(dataset.tables.mapPartitionsWithIndex(write_task).collect())
