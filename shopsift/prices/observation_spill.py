"""A scratch file that regroups observations: written shop by shop, read by block of offers."""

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
from shopsift.store.parquet import read_batches

_BUFFER_ROWS = 500_000
_COLUMNS_READ = [
    "offer_id",
    "crawl_id",
    "revision",
    "price",
    "regular_price",
    "currency",
    "availability",
]
_SCHEMA = pa.schema(
    dict.fromkeys(["offer", "crawl", "revision", "currency"], pa.int32())
    | {"price": pa.int64(), "regular_price": pa.int64(), "sold_out": pa.bool_()}
)


class ObservationSpill:
    """Observations on disk, with numbers in place of offer ids, crawl ids and currencies.

    Block n has the offers from `bounds[n]` up to, and not including, `bounds[n + 1]`.
    """

    def __init__(self, path: Path, bounds: Array) -> None:
        self._path, self._bounds = str(path), bounds
        # A currency's number is its position in this list.
        self.currencies: list[str | None] = [None]
        self._buffer: list[pa.Table] = []
        self._buffered_rows = self._written = 0
        # For each block, this lists the positions of its record batches in the file.
        self._batches = defaultdict[int, list[int]](list)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Open the file for `add`. It can be read once the context has ended."""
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
        crawls: Mapping[str, int],
    ) -> None:
        """Add the observations in one shop's files.

        `offers` has the number of each offer id in `ids`, and `crawls` the number of each crawl id.
        Rows of other offers or crawls are dropped.
        """
        for rows in _in_chunks(files):
            offer = pc.index_in(rows["offer_id"], ids)
            crawl = pc.index_in(rows["crawl_id"], pa.array(crawls, pa.string()))
            named = set(rows["currency"].unique().to_pylist())
            self.currencies += sorted(named.difference(self.currencies))
            columns = {
                "offer": pa.array(offers).take(offer),
                "crawl": pa.array(crawls.values(), pa.int32()).take(crawl),
                "revision": rows["revision"].fill_null(0),
                "currency": pc.index_in(rows["currency"], pa.array(self.currencies, pa.string())),
                "price": millionths(rows["price"]),
                "regular_price": millionths(rows["regular_price"]),
                "sold_out": pc.is_in(rows["availability"], pa.array(UNAVAILABLE)),
            }
            self._buffer.append(pa.table(columns).drop_null().cast(_SCHEMA))
            self._buffered_rows += len(self._buffer[-1])
            if self._buffered_rows >= _BUFFER_ROWS:
                self._flush()

    def read(self, block: int) -> dict[str, Array]:
        with pa.OSFile(self._path) as file:
            batches = map(pa.ipc.open_file(file).get_batch, self._batches[block])
            rows = pa.Table.from_batches(batches, _SCHEMA)
        return {name: rows[name].to_numpy() for name in _SCHEMA.names}

    def _flush(self) -> None:
        if self._buffered_rows:
            # Sorting by offer also lets an unchanged price compress to almost nothing.
            rows = pa.concat_tables(self._buffer).combine_chunks()
            (rows,) = rows.take(np.argsort(rows["offer"].to_numpy(), kind="stable")).to_batches()
            cuts = np.searchsorted(rows["offer"].to_numpy(), self._bounds)
            for block, (start, end) in enumerate(pairwise(cuts)):
                if end > start:
                    self._writer.write_batch(rows[start:end])
                    self._batches[block].append(self._written)
                    self._written += 1
        self._buffer, self._buffered_rows = [], 0


def _in_chunks(files: list[StorePath]) -> Iterator[pa.Table]:
    """Yield the files' rows in large tables.

    `index_in` hashes all the shop's offer ids at each call, so small batches would be slow.
    """
    batches, count = [], 0
    for path in files:
        for batch in read_batches(path, columns=_COLUMNS_READ):
            batches.append(batch)
            count += len(batch)
            if count >= _BUFFER_ROWS:
                yield pa.Table.from_batches(batches)
                batches, count = [], 0
    if batches:
        yield pa.Table.from_batches(batches)
