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
_SHARE_BYTES, _SHARE_FILES = 8 * MEGABYTE, 128

Step = Callable[..., pa.Table]


class Router(NamedTuple):
    groups: int
    # Gives each row of a table the number of its group.
    route: Callable[[pa.Table], npt.NDArray[np.integer[Any]]]


@dataclass(frozen=True)
class Dataset:
    schema: pa.Schema
    # The engine's own handle on the tables, which have no order.
    tables: Any


class Engine(Protocol):
    """A dataset is a recipe, followed each time that it is used, unless it is kept."""

    def read(self, files: Sequence[StorePath], schema: pa.Schema) -> Dataset:
        """The rows of Parquet files."""

    def map(self, dataset: Dataset, step: Step, to: pa.Schema) -> Dataset:
        """One table for each table, whole and with its rows in order."""

    def by_key(
        self, inputs: Sequence[tuple[Dataset, Router]], step: Step, to: pa.Schema
    ) -> Dataset:
        """One table for each group that has rows. `step` gets each input's, in any order."""

    def keep(self, dataset: Dataset) -> Dataset:
        """The same, made only once."""

    def collect(self, dataset: Dataset) -> pa.Table:
        """All the rows, here. Only for small results."""

    def write(self, dataset: Dataset, folder: StorePath) -> list[str]:
        """Write Parquet files, and return their names."""


def size_of(path: StorePath) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise StoreError(f"cannot read {path}: {first_line(error)}") from error


def shares(files: Sequence[StorePath]) -> list[list[StorePath]]:
    """The files that each task reads."""
    found: list[list[StorePath]] = []
    size = 0
    for path in files:
        if not found or size >= _SHARE_BYTES or len(found[-1]) == _SHARE_FILES:
            found.append([])
            size = 0
        found[-1].append(path)
        size += size_of(path)
    return found


def read_tables(files: Sequence[StorePath], schema: pa.Schema) -> Iterator[pa.Table]:
    """The files' rows in tables of about one size, however small or large the files are."""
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
    """A table that goes whole to one group is passed on itself."""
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
            # Copies, not slices: a slice would be sent with the whole of its table.
            yield number, whole.take(rows)


def joined(tables: Sequence[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(tables).combine_chunks() if tables else schema.empty_table()
