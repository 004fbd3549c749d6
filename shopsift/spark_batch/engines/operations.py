"""The job's operations on datasets, such as grouping and counting, built on any `Engine`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from shopsift.dedup.arrays.sparse import Ints
from shopsift.spark_batch.engines.arrow_columns import hashes, table_of
from shopsift.spark_batch.engines.protocol import TABLE_ROWS, Dataset, Engine, Router, Step


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """How many offers the job handles together at each of its stages."""

    # A group of a shuffle has this many offers. It changes where work is done, never the result.
    group: int = TABLE_ROWS
    # Up to `quick` offers take so little time that any change has all of them matched again.
    quick: int = 5000
    # Up to `whole` offers are matched in one task. More are split into tasks of `task` offers.
    whole: int = 50_000
    task: int = 20_000
    # These are the most offers in a sub-block of BlockSplit, and in a partition.
    sub_block: int = 1000
    partition: int = 5000


SIZES = Sizes()


@dataclass(frozen=True)
class Flow:
    """An engine, with the number of groups into which it shuffles the rows in hand."""

    engine: Engine
    sizes: Sizes = SIZES
    groups: int = 1

    def sized(self, rows: int) -> "Flow":
        """Return a flow with enough groups for that many offers, or rows of a like size."""
        return replace(self, groups=-(-rows // self.sizes.group) or 1)

    def map(self, dataset: Dataset, step: Step, to: pa.Schema | None = None) -> Dataset:
        """Apply `step` to each table. `to` is the result's schema, if that is another one."""
        return self.engine.map(dataset, step, dataset.schema if to is None else to)

    def keep(self, dataset: Dataset) -> Dataset:
        """Return the dataset cached, so that it is computed only once."""
        return self.engine.keep(dataset)

    def select(self, dataset: Dataset, *names: str) -> Dataset:
        schema = pa.schema(map(dataset.schema.field, names))
        return self.map(dataset, lambda table: table.select(names), schema)

    def by(
        self, columns: str | Sequence[str], inputs: Sequence[Dataset], step: Step, to: pa.Schema
    ) -> Dataset:
        """Shuffle the inputs by a column, and call `step` with each group's table of each input.

        Rows with equal values land in one group, and so do a text and its hash. `columns` is one
        name for all inputs, or a name for each.
        """
        columns = [columns] * len(inputs) if isinstance(columns, str) else columns
        routers = map(self.router, columns)
        return self.engine.by_key(list(zip(inputs, routers, strict=True)), step, to)

    def router(self, column: str) -> Router:
        """Return the router that groups rows by the hash of a column."""
        return Router(self.groups, partial(_group_numbers, column, self.groups))

    def together(self, inputs: Sequence[Dataset], step: Step, to: pa.Schema) -> Dataset:
        """Call `step` once, in one task, with all the rows of each input."""
        return self.sized(0).by("", inputs, step, to)

    def union(self, *inputs: Dataset, by: str) -> Dataset:
        """Return the rows of all inputs, grouped by the column `by`."""
        return self.by(by, inputs, lambda *tables: pa.concat_tables(tables), inputs[0].schema)

    def totals(self, dataset: Dataset, **counters: Callable[[pa.Table], int]) -> dict[str, int]:
        """Return for each counter the sum of what it gives for the dataset's tables."""
        schema = pa.schema([(name, pa.int64()) for name in counters])

        def count(table: pa.Table) -> pa.Table:
            return table_of([[counter(table) for counter in counters.values()]], schema)

        counts = self.engine.collect(self.map(dataset, count, schema)).to_pydict()
        return {name: sum(values) for name, values in counts.items()}

    def count(self, dataset: Dataset) -> int:
        return self.totals(dataset, rows=len)["rows"]


def _group_numbers(column: str, groups: int, table: pa.Table) -> Ints:
    """Return each row's group. Rows with no value in the column are spread by their offer id."""
    values = table[column]
    values = values.fill_null(table["offer_id"]) if values.null_count else values
    return (hashes(values) % np.uint64(groups)).astype(np.int64)
