"""What the job asks of an engine. An engine moves Arrow tables and never looks inside them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from shopsift.store.files import StorePath
from shopsift.store.segments import read_batches

TABLE_ROWS = 100_000

# Gives each row of a table the number of its group.
Router = Callable[[pa.Table], npt.NDArray[np.int64]]


@dataclass(frozen=True)
class Dataset:
    schema: pa.Schema
    # The engine's own handle on the tables, which have no order.
    tables: Any


class Engine(Protocol):
    def read(self, files: Sequence[StorePath], schema: pa.Schema) -> Dataset:
        """The rows of Parquet files."""

    def map(self, dataset: Dataset, step: Callable[[pa.Table], pa.Table], to: pa.Schema) -> Dataset:
        """One table for each table, whole and with its rows in order."""

    def by_key(
        self, inputs: Sequence[tuple[Dataset, Router]], step: Callable[..., pa.Table], to: pa.Schema
    ) -> Dataset:
        """One table for each group. `step` gets each input's rows of it, in any order."""

    def collect(self, dataset: Dataset) -> pa.Table:
        """All the rows, here. Only for small results."""

    def write(self, dataset: Dataset, folder: StorePath) -> list[str]:
        """Write Parquet files, and return their names."""


def read_tables(files: Sequence[StorePath], schema: pa.Schema) -> Iterator[pa.Table]:
    """The files' rows in tables of about one size, however small or large the files are."""
    batches, rows = [], 0
    for batch in (batch for path in files for batch in read_batches(path)):
        batches.append(batch)
        rows += len(batch)
        if rows >= TABLE_ROWS:
            yield pa.Table.from_batches(batches, schema)
            batches, rows = [], 0
    if batches:
        yield pa.Table.from_batches(batches, schema)


def split(table: pa.Table, router: Router) -> Iterator[tuple[int, pa.Table]]:
    groups = router(table)
    order = np.argsort(groups, kind="stable")
    numbers, starts = np.unique(groups[order], return_index=True)
    # Copies, not slices: a slice would be sent with the whole of its table.
    for number, rows in zip(numbers, np.split(order, starts[1:]), strict=False):
        yield int(number), table.take(rows)


def joined(tables: Sequence[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(tables).combine_chunks() if tables else schema.empty_table()
