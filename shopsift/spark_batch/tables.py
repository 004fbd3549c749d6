"""Records and links as Arrow tables, and the ways to route rows to groups."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import partial
from operator import attrgetter

import numpy as np
import numpy.typing as npt
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from shopsift.dedup.products.record import Link, Listing, Reason, Record
from shopsift.dedup.products.traits import Traits
from shopsift.spark_batch.engine import Router
from shopsift.store.schemas import TEXT

RECORDS = pa.schema([(name, TEXT) for name in Record._fields])
# Clustering needs no more of a record than these.
_LINK_FIELDS = ("offer_id", "shop", *Traits._fields)
LINKS = pa.schema(
    [("reason", pa.int8())]
    + [(f"{side}_{name}", TEXT) for side in ("left", "right") for name in _LINK_FIELDS]
)
_LISTING_TYPES = {"price": pa.float64(), "is_translation": pa.bool_()}
LISTINGS = pa.schema([(name, _LISTING_TYPES.get(name, TEXT)) for name in Listing._fields])


def table_of(rows: Iterable[Sequence[object]], schema: pa.Schema) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    arrays = [pa.array(values, field.type) for values, field in zip(columns, schema, strict=True)]
    return pa.Table.from_arrays(arrays, schema=schema)


def records_of(table: pa.Table) -> list[Record]:
    return list(map(Record, *(table[name].to_pylist() for name in Record._fields)))


def listings_in(table: pa.Table) -> list[Listing]:
    return list(map(Listing, *(table[name].to_pylist() for name in Listing._fields)))


def links_table(links: Iterable[Link]) -> pa.Table:
    fields = attrgetter(*_LINK_FIELDS)
    return table_of(((reason, *fields(a), *fields(b)) for reason, a, b in links), LINKS)


def links_of(table: pa.Table) -> list[Link]:
    def side(offer_id: str, shop: str, *traits: str | None) -> Record:
        return Record(offer_id, shop, "", None, *traits)

    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    half = 1 + len(_LINK_FIELDS)
    return [Link(Reason(row[0]), side(*row[1:half]), side(*row[half:])) for row in rows]


def by_hash(column: str, groups: int) -> Router:
    """Rows with one value go to one group. Rows with none are spread by their offer id."""
    return partial(_hashed, column, groups)


def by_range(column: str, bounds: Sequence[str]) -> Router:
    return partial(_ranged, column, bounds)


def together(table: pa.Table) -> npt.NDArray[np.int64]:
    return np.zeros(len(table), np.int64)


def _hashed(column: str, groups: int, table: pa.Table) -> npt.NDArray[np.int64]:
    if groups == 1:
        return together(table)
    values = table[column].fill_null(table["offer_id"]).cast(pa.binary()).to_pylist()
    return np.fromiter((xxh3_64_intdigest(value) % groups for value in values), np.int64)


def _ranged(column: str, bounds: Sequence[str], table: pa.Table) -> npt.NDArray[np.int64]:
    return np.fromiter((bisect_right(bounds, key) for key in table[column].to_pylist()), np.int64)
