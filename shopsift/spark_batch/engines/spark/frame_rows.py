"""Reading a Spark DataFrame's rows on the executors, into the offers of a `table_job`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from itertools import accumulate, chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.importers.entries import Entry
from shopsift.importers.lists.one_shop import ShopSigns
from shopsift.importers.tables.rows import SAMPLE_ROWS
from shopsift.importers.tables.tables import TableStart
from shopsift.records import now
from shopsift.spark_batch.engines.arrow_columns import table_of, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.engines.spark.engine import SparkEngine
from shopsift.spark_batch.table_job import observation, offer_id_of, unknown_shop
from shopsift.store.schemas import OBSERVATIONS, TEXT

# Such a function reads rows, each given with its place, and describes their table before them.
ReadRows = Callable[[Iterator[tuple[str, Mapping[str, Any]]]], Iterator[Entry]]
# A row that cannot be read has only its `row_id` and its `problem`.
ROWS = pa.schema([*OBSERVATIONS, ("row_id", pa.int64()), ("problem", TEXT)])
_NUMBERED = ROWS.append(pa.field("task", pa.int64()))
_SIGNS = ("offer_id", "name", "sku", "gtin", "price")
_ROWS_IN_A_TABLE = 20_000
_SAMPLE = "sample"


def read_frame(
    engine: SparkEngine, frame: Any, names: list[str], read_rows: ReadRows
) -> tuple[Dataset, int]:
    """Return a frame's `ROWS` as a kept dataset, and the number of its offers.

    The frame has the columns of these names, and last each row's id, which rises.
    """
    row_id = frame.columns[-1]
    sample = [_cells(names, row) for row in frame.orderBy(row_id).take(SAMPLE_ROWS)]
    start, *_ = read_rows((_SAMPLE, row) for row in sample)
    assert isinstance(start, TableStart)
    # A row of a platform's export may take its name from another row.
    if start.platform or len(sample) < SAMPLE_ROWS:
        frame, sample = frame.repartition(1).sortWithinPartitions(row_id), []
    read = partial(_tables, read_rows, names, sample, now())
    tables = engine.keep(Dataset(_NUMBERED, frame.rdd.mapPartitionsWithIndex(read)))

    offers, has_shops = Counter[int](), False
    for task, count, has_a_shop in tables.tables.map(_summary).collect():
        offers[task] += count
        has_shops |= has_a_shop
    before = [0, *accumulate(offers[task] for task in range(max(offers, default=0)))]
    rows = engine.map(tables, partial(_numbered, before), ROWS)
    is_one_shop = not has_shops and _is_one_shop(Flow(engine), rows)
    return engine.keep(engine.map(rows, partial(_with_shops, is_one_shop), ROWS)), offers.total()


def only_offers(rows: pa.Table) -> pa.Table:
    return rows.filter(rows["offer_id"].is_valid())


def _cells(names: list[str], row: Any) -> dict[str, Any]:
    return dict(zip(names, row.asDict(recursive=True).values(), strict=False))


def _tables(
    read_rows: ReadRows,
    names: list[str],
    sample: list[dict[str, Any]],
    time: datetime,
    task: int,
    rows: Iterable[Any],
) -> Iterator[pa.Table]:
    """Read one partition, and number its offers from 1.

    The frame's first rows are read before it, since they decide what the columns and formats are.
    """

    def read() -> Iterator[dict[str, Any]]:
        number = 0
        for entry in read_rows(chain(((_SAMPLE, row) for row in sample), first, placed)):
            if entry.is_row and entry.place != _SAMPLE:
                place = {"row_id": int(entry.place), "task": task}
                if not entry.offers:
                    yield place | {"problem": entry.problem}
                for offer in entry.offers:
                    yield observation(entry, offer, number := number + 1, time) | place

    placed = ((str(row[-1]), _cells(names, row)) for row in rows)
    if first := list(islice(placed, 1)):
        found = read()
        while batch := list(islice(found, _ROWS_IN_A_TABLE)):
            yield pa.Table.from_pylist(batch, _NUMBERED)


def _summary(rows: pa.Table) -> tuple[int, int, bool]:
    """Return a table's task, the number of its offers, and whether any of them names its shop."""
    offers, shops = (pc.count(rows[name]).as_py() for name in ("offer_id", "shop"))
    return rows["task"][0].as_py(), offers, shops > 0


def _numbered(before: list[int], rows: pa.Table) -> pa.Table:
    """Number the offers through the whole frame, given how many come before each task's."""
    start = before[rows["task"][0].as_py()]
    ids = (each and offer_id_of(start + int(each)) for each in rows["offer_id"].to_pylist())
    return with_columns(rows, ROWS, offer_id=pa.array(ids, TEXT))


def _is_one_shop(flow: Flow, rows: Dataset) -> bool:
    schema = pa.schema({"is_one_shop": pa.bool_()})

    def judge(offers: pa.Table) -> pa.Table:
        signs = ShopSigns()
        for batch in offers.sort_by("offer_id").to_batches(_ROWS_IN_A_TABLE):
            for row in batch.to_pylist():
                signs.add(row)
        return table_of([[signs.is_one_shop]], schema)

    offers = flow.map(flow.select(rows, *_SIGNS), only_offers)
    return any(flow.engine.collect(flow.together([offers], judge, schema))[0].to_pylist())


def _with_shops(is_one_shop: bool, rows: pa.Table) -> pa.Table:
    named = zip(rows["shop"].to_pylist(), rows["offer_id"].to_pylist(), strict=True)
    shops = (shop or (own and unknown_shop(own, is_one_shop=is_one_shop)) for shop, own in named)
    return with_columns(rows, ROWS, shop=pa.array(shops, TEXT))
