"""Reading rows from a pandas, Polars or Arrow table or a list of dicts, and adding columns to it.

Neither pandas nor Polars is a dependency. Whoever has such a table has imported its library.
"""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from shopsift.errors import InputError

_KEPT_PREFIX = "original_"


def rows_of(table: Any) -> Iterator[Mapping[str, Any]]:
    """Yield each row by its column names, with None for an empty cell."""
    if _is_frame(table, "pandas"):
        names = list(map(str, table.columns))
        cells = table.astype(object).where(table.notna(), None)
        rows = (dict(zip(names, row, strict=True)) for row in cells.to_numpy().tolist())
    elif _is_frame(table, "polars"):
        rows = table.iter_rows(named=True)
    elif isinstance(table, pa.Table):
        rows = (row for batch in table.to_batches() for row in batch.to_pylist())
    elif isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        rows = (row for row in table)
    else:
        raise InputError(
            "match_offers takes a pandas or Polars DataFrame, an Arrow table or a list of dicts, "
            f"not {type(table).__name__}"
        )
    return ({str(name): _or_none(cell) for name, cell in row.items()} for row in rows)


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
    names = _new_names({name for row in table for name in row}, added.column_names)
    return [
        {names.get(name, name): cell for name, cell in row.items()} | more
        for row, more in zip(table, added.to_pylist(), strict=True)
    ]


def _is_frame(table: object, library: str) -> bool:
    return library in sys.modules and isinstance(table, sys.modules[library].DataFrame)


def _or_none(cell: object) -> object:
    """Treat NaN, which is unequal to itself, as an empty cell."""
    return None if isinstance(cell, float) and cell != cell else cell


def _new_names(own: Collection[str], added: Sequence[str]) -> dict[str, str]:
    names = {}
    for name in (name for name in added if name in own):
        names[name] = _KEPT_PREFIX + name
        while names[name] in own:
            names[name] = _KEPT_PREFIX + names[name]
    return names
