"""A scratch file of observations as numbers, written by shop and read by block of offers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.prices.panel import Array, millionths
from shopsift.records import UNAVAILABLE
from shopsift.store.fs.atomic import StorePath
from shopsift.store.segments.segment_files import read_batches

_HELD_ROWS = 500_000
_READ = ["offer_id", "crawl_id", "revision", "price", "regular_price", "currency", "availability"]
_SCHEMA = pa.schema(
    dict.fromkeys(["offer", "source", "revision", "currency"], pa.int32())
    | {"price": pa.int64(), "regular_price": pa.int64(), "sold_out": pa.bool_()}
)


class ObservationSpill:
    """`bounds` are the offers at which each block starts, and at which the last one ends."""

    def __init__(self, path: Path, bounds: Array) -> None:
        self._path, self._bounds = str(path), bounds
        self.currencies: list[str | None] = [None]
        self._held: list[pa.Table] = []
        self._held_rows = self._written = 0
        # Each block's batches in the file.
        self._batches = defaultdict[int, list[int]](list)

    @contextmanager
    def writing(self) -> Iterator[None]:
        options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)
        with (
            pa.OSFile(self._path, "wb") as file,
            pa.ipc.new_file(file, _SCHEMA, options=options) as self._writer,
        ):
            yield
            self._flush()

    def add(
        self,
        files: list[StorePath],
        ids: pa.ChunkedArray,
        offers: Array,
        sources: Mapping[str, int],
    ) -> None:
        """The rows of one shop's files that have these offer and crawl ids, under their numbers."""
        for rows in _in_chunks(files):
            offer = pc.index_in(rows["offer_id"], ids)
            source = pc.index_in(rows["crawl_id"], pa.array(sources, pa.string()))
            named = set(rows["currency"].unique().to_pylist())
            self.currencies += sorted(named.difference(self.currencies))
            columns = {
                "offer": pa.array(offers).take(offer),
                "source": pa.array(sources.values(), pa.int32()).take(source),
                "revision": rows["revision"].fill_null(0),
                "currency": pc.index_in(rows["currency"], pa.array(self.currencies, pa.string())),
                "price": millionths(rows["price"]),
                "regular_price": millionths(rows["regular_price"]),
                "sold_out": pc.is_in(rows["availability"], pa.array(UNAVAILABLE)),
            }
            self._held.append(pa.table(columns).drop_null().cast(_SCHEMA))
            self._held_rows += len(self._held[-1])
            if self._held_rows >= _HELD_ROWS:
                self._flush()

    def read(self, block: int) -> dict[str, Array]:
        with pa.OSFile(self._path) as file:
            batches = map(pa.ipc.open_file(file).get_batch, self._batches[block])
            rows = pa.Table.from_batches(batches, _SCHEMA)
        return {name: rows[name].to_numpy() for name in _SCHEMA.names}

    def _flush(self) -> None:
        if self._held_rows:
            # In the order of offers, an unchanged price packs into almost nothing.
            rows = pa.concat_tables(self._held).combine_chunks()
            (rows,) = rows.take(np.argsort(rows["offer"].to_numpy(), kind="stable")).to_batches()
            cuts = np.searchsorted(rows["offer"].to_numpy(), self._bounds)
            for block, (start, end) in enumerate(pairwise(cuts)):
                if end > start:
                    self._writer.write_batch(rows[start:end])
                    self._batches[block].append(self._written)
                    self._written += 1
        self._held, self._held_rows = [], 0


def _in_chunks(files: list[StorePath]) -> Iterator[pa.Table]:
    """Each look-up hashes the shop's offer ids anew, so it must be of many rows."""
    held, count = [], 0
    for path in files:
        for batch in read_batches(path, columns=_READ):
            held.append(batch)
            count += len(batch)
            if count >= _HELD_ROWS:
                yield pa.Table.from_batches(held)
                held, count = [], 0
    if held:
        yield pa.Table.from_batches(held)
