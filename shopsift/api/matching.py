"""`match_offers`: which rows of a table are one product."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import pyarrow as pa

from shopsift.api.tables import is_spark_frame, plain_row, rows_of, spark_names, with_columns
from shopsift.errors import InputError
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.read_options import checked_read_options
from shopsift.importers.tables.columns import NoNameColumnError
from shopsift.importers.tables.feeds import Placed, object_entries
from shopsift.spark_batch.engines.factory import open_engine
from shopsift.spark_batch.options import Options
from shopsift.spark_batch.table_job import NO_OFFER, NOT_MATCHED, open_table_job

Table = TypeVar("Table")

_ADDED = pa.schema(
    {
        "product_id": pa.string(),
        "confidence": pa.float64(),
        "reasons": pa.string(),
        "matched_to": pa.int64(),
        "possible_match": pa.int64(),
        "possible_confidence": pa.float64(),
        "possible_reason": pa.string(),
    }
)


def match_offers(
    table: Table,
    *,
    columns: Mapping[str, str] | None = None,
    currency: str | None = None,
    decimal: str | None = None,
    model: str | PathLike[str] | None = None,
) -> Table:
    """Match a table's rows as `shopsift match` does, and return them with more columns.

    The table is a pandas, Polars or Spark DataFrame, an Arrow table or a list of dicts, with one
    offer in each row. The result is a new table of the same kind, with the same rows in the same
    order. A list of `Offer`s, as `extract_offers` gives, comes back as a list of dicts. A Spark
    DataFrame is matched by the executors of its own session.

    Rows of one product share a `product_id`. A matched row has the `confidence` of its match, the
    `reasons` for it, and in `matched_to` the position of the row that it matched, counted from 0. A
    row that cannot be read has no `product_id`, and its `reasons` say why. If a row's product may
    be the same as another, `possible_match` is the position of a row of that one, and comes with a
    `possible_confidence` and a `possible_reason`.

    `columns` maps a field, such as `price`, to the column that holds it, where the column's name
    does not tell. `currency` is for prices that name none, `decimal` is the decimal mark of prices
    that are text, and `model` is a file that `shopsift train` wrote.
    """
    read_options = checked_read_options(columns=columns, currency=currency, decimal=decimal)
    options = Options(model=Path(model) if model else None)
    if is_spark_frame(table):
        return cast(Table, _match_on_spark(table, read_options, options))
    rows, count = rows_of(table), len(cast(Any, table))
    added = [{"reasons": NOT_MATCHED + NO_OFFER} for _ in range(count)]
    if count:
        for position, result in _match(rows, read_options, options):
            added[position] = result
    return cast(Table, with_columns(table, pa.Table.from_pylist(added, _ADDED)))


def _match_on_spark(frame: Any, read_options: ReadOptions, options: Options) -> Any:
    names = spark_names(frame, _ADDED.names)
    from shopsift.spark_batch.engines.spark.frames import match_frame

    read_rows = partial(_spark_entries, replace(read_options, describes_tables=True))
    return match_frame(frame, read_rows, options, names, _ADDED.names)


def _spark_entries(read_options: ReadOptions, rows: Iterable[Placed]) -> Iterator[Entry]:
    return _entries(((place, plain_row(row)) for place, row in rows), read_options)


def _match(
    rows: Iterable[Mapping[str, Any]], read_options: ReadOptions, options: Options
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the position and the added columns of each row that was meant to be an offer."""
    problems: dict[int, str | None] = {}

    def offers() -> Iterator[tuple[str, Entry]]:
        for entry in _entries(((str(at), row) for at, row in enumerate(rows)), read_options):
            if entry.offers:
                entry.id = entry.place
                yield "the table", entry
            elif entry.is_row:
                problems[int(entry.place)] = entry.problem

    with open_engine(None) as engine, open_table_job(offers(), None) as job:
        job.run(engine, options)
        for batch in job.matched():
            for row in batch.to_pylist():
                named = (name for name in ("matched_to", "possible_match") if row[name])
                yield int(row["id"]), row | {name: int(row[name]) for name in named}
    for position, problem in problems.items():
        yield position, {"reasons": f"{NOT_MATCHED}{problem}"}


def _entries(rows: Iterable[Placed], read_options: ReadOptions) -> Iterator[Entry]:
    """Read the rows, each given with its place, as those of a JSON file are read."""
    # A file's reader makes a row of each listed variant, but here the rows must stay as they are.
    left_out = {"variants"} - set(read_options.columns.values())
    objects = (
        (place, {name: cell for name, cell in row.items() if name not in left_out})
        for place, row in rows
    )
    try:
        yield from object_entries(objects, read_options)
    except NoNameColumnError as error:
        advice = 'columns={"name": HEADING}'
        raise InputError(f"cannot read the table: {error.advising(advice)}") from error
    except InputError as error:
        raise InputError(f"cannot read the table: {error}") from error
