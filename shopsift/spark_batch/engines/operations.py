"""The job's usual moves, made of an engine's few."""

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
    # The offers in a group. It changes where work is done, and never the result.
    group: int = TABLE_ROWS
    # So many offers are matched in one task. More are parted into tasks of the second size.
    whole: int = 50_000
    task: int = 20_000
    # The most offers in a part of a block, and in a neighbourhood.
    sub_block: int = 1000
    neighbourhood: int = 5000


SIZES = Sizes()


@dataclass(frozen=True)
class Flow:
    """An engine, and the number of groups that the rows in hand need."""

    engine: Engine
    sizes: Sizes = SIZES
    groups: int = 1

    def sized(self, rows: int) -> "Flow":
        """For so many offers, or rows that weigh as much."""
        return replace(self, groups=-(-rows // self.sizes.group) or 1)

    def map(self, dataset: Dataset, step: Step, to: pa.Schema | None = None) -> Dataset:
        return self.engine.map(dataset, step, dataset.schema if to is None else to)

    def keep(self, dataset: Dataset) -> Dataset:
        return self.engine.keep(dataset)

    def select(self, dataset: Dataset, *names: str) -> Dataset:
        schema = pa.schema(map(dataset.schema.field, names))
        return self.map(dataset, lambda table: table.select(names), schema)

    def by(
        self, columns: str | Sequence[str], inputs: Sequence[Dataset], step: Step, to: pa.Schema
    ) -> Dataset:
        """Rows with one value meet, as do a text and its hash. Inputs may each have a column."""
        columns = [columns] * len(inputs) if isinstance(columns, str) else columns
        routers = map(self.router, columns)
        return self.engine.by_key(list(zip(inputs, routers, strict=True)), step, to)

    def router(self, column: str) -> Router:
        return Router(self.groups, partial(_hashed, column, self.groups))

    def together(self, inputs: Sequence[Dataset], step: Step, to: pa.Schema) -> Dataset:
        """In one task."""
        return self.sized(0).by("", inputs, step, to)

    def union(self, *inputs: Dataset, by: str) -> Dataset:
        return self.by(by, inputs, lambda *tables: pa.concat_tables(tables), inputs[0].schema)

    def totals(self, dataset: Dataset, **counters: Callable[[pa.Table], int]) -> dict[str, int]:
        schema = pa.schema([(name, pa.int64()) for name in counters])

        def count(table: pa.Table) -> pa.Table:
            return table_of([[counter(table) for counter in counters.values()]], schema)

        counts = self.engine.collect(self.map(dataset, count, schema)).to_pydict()
        return {name: sum(values) for name, values in counts.items()}

    def count(self, dataset: Dataset) -> int:
        return self.totals(dataset, rows=len)["rows"]


def _hashed(column: str, groups: int, table: pa.Table) -> Ints:
    """Rows with no value are spread by their offer id."""
    values = table[column]
    values = values.fill_null(table["offer_id"]) if values.null_count else values
    return (hashes(values) % np.uint64(groups)).astype(np.int64)
