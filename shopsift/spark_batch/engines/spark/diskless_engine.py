"""The Spark engine for a scratch store that only the driver can reach."""

from collections.abc import Sequence
from contextlib import ExitStack

import pyarrow as pa
from pyspark import SparkContext

from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.engines.spark.engine import SparkEngine
from shopsift.store.fs.atomic import StorePath

_NAME = "all.parquet"


class DisklessEngine(SparkEngine):
    """Keeps on the executors what the job takes for files. Closing `held` frees all that it kept.

    `files` has the dataset that stands for each path.
    """

    def __init__(self, context: SparkContext, held: ExitStack) -> None:
        super().__init__(context)
        self.files: dict[StorePath, Dataset] = {}
        self._held = held

    def read(self, files: Sequence[StorePath], schema: pa.Schema) -> Dataset:
        if not files:
            return super().read([], schema)
        tables = self.context.union([self.files[path].tables for path in files])
        return Dataset(schema, tables.map(lambda table: table.select(schema.names).cast(schema)))

    def keep(self, dataset: Dataset) -> Dataset:
        kept = super().keep(dataset)
        self._held.callback(kept.tables.unpersist)
        return kept

    def write(self, dataset: Dataset, folder: StorePath) -> list[str]:
        self.files[folder / _NAME] = self.keep(dataset)
        return [_NAME]
