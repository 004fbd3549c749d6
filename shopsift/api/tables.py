"""Reading rows from a pandas, Polars or Arrow table or a list of dicts, and adding columns to it.

pandas, Polars and Spark are no dependencies. Whoever has such a table has imported its library.
"""

import math
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa

from shopsift.errors import InputError
from shopsift.records import Offer, as_row
from shopsift.text import type_name

_KEPT_PREFIX = "original_"
_WHAT_IT_TAKES = (
    "match_offers takes a pandas, Polars or Spark DataFrame, an Arrow table, "
    "or a list of dicts or offers"
)


def rows_of(table: Any) -> Iterator[Mapping[str, Any]]:
    """Yield each row by its column names, with None for an empty cell."""
    rows: Iterable[Mapping[Any, Any]]
    if _is_frame(table, "pandas"):
        names = _distinct(list(map(str, table.columns)))
        cells = table.astype(object).where(table.notna(), None)
        rows = (dict(zip(names, row, strict=True)) for row in cells.to_numpy().tolist())
    elif _is_frame(table, "polars"):
        rows = table.iter_rows(named=True)
    elif isinstance(table, pa.Table):
        _distinct(table.column_names)
        rows = (row for batch in table.to_batches() for row in batch.to_pylist())
    elif isinstance(table, list | tuple):
        rows = map(_as_mapping, table)
    else:
        raise InputError(f"{_WHAT_IT_TAKES}, not {type_name(table)}")
    return map(plain_row, rows)


def plain_row(row: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name): _plain(cell) for name, cell in row.items()}


def is_spark_frame(table: object) -> bool:
    """Return whether the table is a Spark DataFrame. Refuse one that cannot be matched."""
    modules = [kind.__module__ for kind in type(table).__mro__ if kind.__name__ == "DataFrame"]
    if any(name.startswith("pyspark.sql.connect.") for name in modules):
        raise InputError(
            "Spark Connect lacks the RDDs that match_offers needs: "
            "use a classic Spark session, or pass table.toPandas()"
        )
    if "pyspark.pandas.frame" in modules:
        raise InputError("match_offers takes no pandas-on-Spark DataFrame: pass table.to_spark()")
    is_spark = "pyspark.sql.dataframe" in modules
    if is_spark and cast(Any, table).isStreaming:
        raise InputError("match_offers needs all offers at once, and this DataFrame is a stream")
    return is_spark


def spark_names(frame: Any, added: Sequence[str]) -> list[str]:
    """Return the names of a Spark DataFrame's columns beside the added ones. Spark ignores case."""
    new = _new_names([name.lower() for name in _distinct(frame.columns)], added)
    return [new.get(name.lower(), name) for name in frame.columns]


def with_columns(table: Any, added: pa.Table) -> Any:
    """Return a new table of the same kind, with the added columns after its own.

    A column of its own that has an added column's name is kept as `original_NAME`.
    """
    if _is_frame(table, "pandas"):
        kept = table.rename(columns=_new_names(list(table.columns), added.column_names))
        # Plain integers would become floats beside an empty cell.
        types = {pa.int64(): sys.modules["pandas"].Int64Dtype()}
        frame = added.to_pandas(types_mapper=types.get)
        return kept.assign(**{name: frame[name].array for name in frame})
    if _is_frame(table, "polars"):
        kept = table.rename(_new_names(table.columns, added.column_names))
        return kept.with_columns(sys.modules["polars"].from_arrow(added))
    if isinstance(table, pa.Table):
        kept = table.rename_columns(_new_names(table.column_names, added.column_names))
        for field, column in zip(added.schema, added.columns, strict=True):
            kept = kept.append_column(field, column)
        return kept
    table = list(map(_as_mapping, table))
    names = _new_names({name for row in table for name in row}, added.column_names)
    return [
        {names.get(name, name): cell for name, cell in row.items()} | more
        for row, more in zip(table, added.to_pylist(), strict=True)
    ]


def _is_frame(table: object, library: str) -> bool:
    return library in sys.modules and isinstance(table, sys.modules[library].DataFrame)


def _distinct(names: list[str]) -> list[str]:
    """Return the column names, or refuse a table in which either of two columns may be meant."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"the table has several columns named {repeated[0]!r}: rename or drop one")
    return names


def _as_mapping(row: object) -> Mapping[Any, Any]:
    if isinstance(row, Offer):
        return as_row(row)
    if not isinstance(row, Mapping):
        raise InputError(f"{_WHAT_IT_TAKES}, but this list holds a {type_name(row)}")
    return row


def _plain(cell: Any) -> object:
    """Return a cell in Python's own types, with None for the many ways to say that it is empty."""
    if isinstance(cell, np.ndarray | np.number | np.bool_):
        cell = cell.tolist()
    pandas = sys.modules.get("pandas")
    if pandas and (cell is pandas.NA or cell is pandas.NaT):
        return None
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _new_names(own: Collection[str], added: Sequence[str]) -> dict[str, str]:
    names = {}
    for name in (name for name in added if name in own):
        names[name] = _KEPT_PREFIX + name
        while names[name] in own:
            names[name] = _KEPT_PREFIX + names[name]
    return names
