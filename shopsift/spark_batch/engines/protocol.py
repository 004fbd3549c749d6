"""What the job asks of an engine. An engine moves Arrow tables and never looks inside them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from shopsift.errors import StoreError, first_line
from shopsift.records import MEGABYTE
from shopsift.store.fs.atomic import StorePath
from shopsift.store.parquet import read_batches

TABLE_ROWS = 100_000
_TASK_BYTES, _TASK_FILES = 8 * MEGABYTE, 128

Step = Callable[..., pa.Table]


class Router(NamedTuple):
    """How a shuffle divides rows among a number of groups."""

    groups: int
    # This function gives each row of a table the number of its group.
    route: Callable[[pa.Table], npt.NDArray[np.integer[Any]]]


@dataclass(frozen=True)
class Dataset:
    """Rows of one schema, spread over any number of Arrow tables."""

    schema: pa.Schema
    # This is the engine's own handle on the tables, which have no order.
    tables: Any


class Engine(Protocol):
    """Datasets are lazy, as Spark's are: one is computed each time it is used, unless kept."""

    def read(self, files: Sequence[StorePath], schema: pa.Schema) -> Dataset:
        """Return the rows of Parquet files as a dataset."""

    def map(self, dataset: Dataset, step: Step, to: pa.Schema) -> Dataset:
        """Apply `step` to each table, which it gets whole and with its rows in order."""

    def by_key(
        self, inputs: Sequence[tuple[Dataset, Router]], step: Step, to: pa.Schema
    ) -> Dataset:
        """Shuffle the inputs, and call `step` once for each group that has rows.

        `step` gets a table for each input, with the rows in any order.
        """

    def keep(self, dataset: Dataset) -> Dataset:
        """Return the dataset cached, so that it is computed only once."""

    def collect(self, dataset: Dataset) -> pa.Table:
        """Return all the rows as one table in this process. This is only for small results."""

    def write(self, dataset: Dataset, folder: StorePath) -> list[str]:
        """Write Parquet files, and return their names."""


def size_of(path: StorePath) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise StoreError(f"cannot read {path}: {first_line(error)}") from error


def files_by_task(files: Sequence[StorePath]) -> list[list[StorePath]]:
    """Divide the files among the tasks that read them, by size and number."""
    found: list[list[StorePath]] = []
    size = 0
    for path in files:
        if not found or size >= _TASK_BYTES or len(found[-1]) == _TASK_FILES:
            found.append([])
            size = 0
        found[-1].append(path)
        size += size_of(path)
    return found


def read_tables(files: Sequence[StorePath], schema: pa.Schema) -> Iterator[pa.Table]:
    """Yield the files' rows in tables of about one size, however small or large the files are."""
    batches, rows = [], 0
    for batch in (batch for path in files for batch in read_batches(path, columns=schema.names)):
        batches.append(batch)
        rows += len(batch)
        if rows >= TABLE_ROWS:
            yield pa.Table.from_batches(batches, schema).combine_chunks()
            batches, rows = [], 0
    if batches:
        yield pa.Table.from_batches(batches, schema).combine_chunks()


def split(table: pa.Table, router: Router) -> Iterator[tuple[int, pa.Table]]:
    """Yield each group's number and rows. A table that goes whole to one group is not copied."""
    if not len(table):
        return
    groups = router.route(table) if router.groups > 1 else np.zeros(1, np.int64)
    if groups.min() == groups.max():
        yield int(groups[0]), table
        return
    # The narrowest type sorts quickest.
    order = np.argsort(groups.astype(np.min_scalar_type(router.groups)), kind="stable")
    whole = table.combine_chunks()
    for number, rows in enumerate(np.split(order, np.cumsum(np.bincount(groups))[:-1])):
        if len(rows):
            # The rows are copied, since a slice would be pickled with the whole of its table.
            yield number, whole.take(rows)


def joined(tables: Sequence[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(tables).combine_chunks() if tables else schema.empty_table()
