"""The Spark engine. An RDD's elements are whole Arrow tables, which the JVM sees as bytes."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext, StorageLevel
from pyspark.errors import PySparkException

from shopsift.errors import EngineError, first_line
from shopsift.spark_batch.engine import Dataset, Router, joined, read_tables, split, write_table

_MASTER = re.compile(r"local(?:\[(?:\*|[1-9]\d*)(?:,\d+)?\])?|yarn|(?:spark|k8s)://\S+")
_FILES_PER_TASK = 32


def check_master(master: str) -> None:
    if not _MASTER.fullmatch(master):
        raise EngineError(f"{master!r} is no Spark master, such as local[*] or spark://host:7077")
    if not os.environ.get("JAVA_HOME") and not shutil.which("java"):
        raise EngineError("Spark needs Java 17 or later: install it")


@contextmanager
def spark_engine(master: str) -> Iterator["SparkEngine"]:
    check_master(master)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
    }
    if master.startswith("local"):
        # Nothing but this machine has any business with a local job.
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    conf = SparkConf().setMaster(master).setAppName("shopsift").setAll(list(settings.items()))
    try:
        with SparkContext(conf=conf) as context:
            yield SparkEngine(context)
    except (Py4JError, PySparkException, FileNotFoundError) as error:
        raise EngineError(f"Spark failed: {_cause(error)}") from error


class SparkEngine:
    def __init__(self, context: SparkContext) -> None:
        self._context = context
        self._tasks = context.defaultParallelism

    def read(self, files: Sequence[Path], schema: pa.Schema) -> Dataset:
        # Each task's share is of every so-many-th file, so that one big shop is spread out.
        count = max(min(len(files), self._tasks), -(-len(files) // _FILES_PER_TASK), 1)
        shares = self._context.parallelize([files[start::count] for start in range(count)], count)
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

        pieces = self._context.union([pieces_of(side, *each) for side, each in enumerate(inputs)])
        groups = pieces.groupByKey(self._tasks, partitionFunc=int)
        return Dataset(to, groups.values().map(run).persist(StorageLevel.DISK_ONLY))

    def read_pairs(self, path: Path) -> Iterator[tuple[Any, Any]]:
        """A Hadoop sequence file's keys and values, brought here one split at a time."""
        # Hadoop takes these characters in a path for a pattern or a list, and skips hidden files.
        with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
            if re.search(r"[][{}*?,\\:]", str(path.resolve())[2:]) or path.name[0] in "._":
                Path(scratch, "pages").symlink_to(path.resolve())
                path = Path(scratch, "pages")
            try:
                pairs: Any = self._context.sequenceFile(f"file://{path.absolute().as_posix()}")
                yield from pairs.toLocalIterator()
            except (Py4JError, PySparkException) as error:
                raise EngineError(f"Spark failed: {_cause(error)}") from error

    def collect(self, dataset: Dataset) -> pa.Table:
        return joined(dataset.tables.collect(), dataset.schema)

    def write(self, dataset: Dataset, folder: Path) -> list[str]:
        def write_task(task: int, tables: Iterable[pa.Table]) -> Iterator[str]:
            return (write_table(table, folder, f"{task:05}-{n}") for n, table in enumerate(tables))

        return list(dataset.tables.mapPartitionsWithIndex(write_task).collect())


def _cause(error: Exception) -> str:
    """The line that names the failure, out of Spark's pages of Python and Java stack."""
    lines = re.findall(r"^[:\s]*[\w.]+(?:Error|Exception): (.+)$", str(error), re.MULTILINE)
    ours = re.findall(r"shopsift\.errors\.\w+: (.+)", str(error))
    return str((ours or lines[-1:] or [first_line(error)])[0][:300])
