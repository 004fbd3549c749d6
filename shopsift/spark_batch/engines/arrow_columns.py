"""Small operations on Arrow columns. Python touches a value only where Arrow has no way."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from shopsift.dedup.arrays.sparse import Bools, Ints
from shopsift.store.schemas import TEXT

Column: TypeAlias = Any
HASH = pa.uint64()


def table_of(rows: Iterable[Sequence[object]], schema: pa.Schema) -> pa.Table:
    """Return a table of the rows, whose values are in the order of the schema."""
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    arrays = [pa.array(values, field.type) for values, field in zip(columns, schema, strict=True)]
    return pa.Table.from_arrays(arrays, schema=schema)


def with_columns(table: pa.Table, schema: pa.Schema, **columns: Column) -> pa.Table:
    """Return a table of the schema, with the given columns and the table's own for the rest."""
    chosen = [columns[name] if name in columns else table[name] for name in schema.names]
    return pa.Table.from_arrays(chosen, schema=schema)


def whole(column: Column) -> pa.Array:
    """Return the column as one array, without chunks."""
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def values(column: Column) -> Any:
    """Return the column as a NumPy array."""
    return whole(column).to_numpy(zero_copy_only=False)


def flags(column: Column) -> Bools:
    """Return a boolean column as a NumPy array, in which null is false."""
    return np.asarray(values(column.fill_null(False)))


def hashes(column: Column) -> Ints:
    """Return texts' 64-bit hashes, the same on every machine. A `HASH` column is left as it is."""
    if column.type == HASH:
        return np.asarray(values(column))
    texts = values(column.cast(pa.binary()))
    return np.fromiter(map(xxh3_64_intdigest, texts), np.uint64, len(texts))


def repeated_hashes(column: Column) -> Ints:
    """Return what `hashes` does, more quickly where few of the texts are distinct."""
    encoded = whole(column).dictionary_encode()
    return np.asarray(hashes(encoded.dictionary)[values(encoded.indices)])


def mixed(hashed: Any, numbers: Any) -> Ints:
    """Return a new hash from a hash and a number. Either may be an array."""
    value = np.atleast_1d(np.asarray(numbers).astype(np.uint64)) * np.uint64(0xD6E8FEB86659FD93)
    value = (value + hashed) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(value ^ (value >> np.uint64(29)))


def lists(rows: Ints, items: Any, count: int) -> pa.Array:
    """Return `count` lists, with each item in the list of its row. `rows` must be sorted."""
    return pa.ListArray.from_arrays(np.cumsum(np.bincount(rows + 1, minlength=count + 1)), items)


def codes(column: Column) -> Ints:
    """Return a number from 0 for each distinct value, and -1 for null."""
    return np.asarray(values(whole(column).dictionary_encode().indices.fill_null(-1)))


def converted(column: Column, convert: Callable[[str], str | None]) -> pa.Array:
    """Return `convert` of each text, calling it once for each distinct one. Null stays null."""
    encoded = whole(column).dictionary_encode()
    return pa.array(list(map(convert, values(encoded.dictionary))), TEXT).take(encoded.indices)


def looked_up(keys: Column, table: pa.Table, column: str) -> pa.Table:
    """Return for each key the table's first row that has it in `column`, or a row of nulls."""
    return table.take(pc.index_in(keys, whole(table[column])))


def same(one: Column, other: Column) -> Bools:
    """Return whether the columns are equal in each row, where two nulls are equal."""
    return flags(pc.equal(one, other)) | flags(pc.and_(one.is_null(), other.is_null()))
