"""Moving columns between Python's lists, Arrow and bytes."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from shopsift.records import is_constant

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


def column_of(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Return values as an array of a type or, if all are None, of the type that takes no room."""
    if is_constant(values):
        is_empty = values[0] is None
        return pa.repeat(pa.scalar(values[0], pa.null() if is_empty else kind), len(values))
    return pa.array(values, kind)


def values_of(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Return a column as a list, as `to_pylist` does, but faster and with maps as dictionaries."""
    if column.null_count == len(column):
        return [None] * len(column)
    if pa.types.is_string(column.type):
        return list(column.to_numpy(zero_copy_only=False).tolist())
    return list(column.to_pylist(maps_as_pydicts="strict"))


def joined(tables: Sequence[pa.Table]) -> pa.Table:
    """Return the rows of several tables, in some of which a column may be empty and untyped."""
    return pa.concat_tables(tables, promote_options="default")


def to_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=_WRITING) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def from_bytes(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content, options=_READING).read_all()
