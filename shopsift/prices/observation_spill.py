"""A scratch file that regroups observations: written shop by shop, read by block of offers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.prices.crawl_days import CrawlDay
from shopsift.prices.panel import Array, millionths
from shopsift.records import UNAVAILABLE
from shopsift.store.calendar import Calendar, day_number
from shopsift.store.fs.atomic import StorePath
from shopsift.store.parquet import read_batches
from shopsift.store.schemas import OBSERVATIONS

# This stands for the revision of an absence, which so gives way to an observation of its time.
ABSENCE = -1
_BUFFER_ROWS = 400_000
_COLUMNS_READ = [
    "offer_id",
    "crawl_id",
    "source",
    "observed_at",
    "revision",
    "price",
    "regular_price",
    "member_price",
    "promotion",
    "currency",
    "availability",
]
_SCHEMA = pa.schema(
    dict.fromkeys(
        ["offer", "crawl_day", "tie_break", "revision", "currency", "promotion"], pa.int32()
    )
    | dict.fromkeys(["time", "price", "regular_price", "member_price"], pa.int64())
    | {"sold_out": pa.bool_()}
)


class ObservationSpill:
    """Observations and absences on disk, with numbers in place of ids and currencies.

    Block n has the offers from `bounds[n]` up to, and not including, `bounds[n + 1]`. Of the days
    before `since`, only the absences are kept.
    """

    def __init__(self, path: Path, bounds: Array, calendar: Calendar, since: date) -> None:
        self._path, self._bounds, self._calendar = str(path), bounds, calendar
        self._since = day_number(since)
        # The number of a currency or of a promotion is its position in its list.
        self.currencies: list[str | None] = [None]
        self.promotions: list[str | None] = [None]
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
        absences: pa.Table,
        selections: list[tuple[pa.ChunkedArray, Array]],
        crawl_days: Mapping[int, CrawlDay],
    ) -> None:
        """Add one shop's absences, and the observations in its files.

        A selection has offers' ids and their numbers, and `crawl_days` are by their numbers. An
        offer's rows are kept once for each selection that has it. Those of other days are dropped.
        """
        index = _CrawlDayIndex(crawl_days)
        for rows in filter(None, chain(_in_chunks(files), [_as_observations(absences)])):
            time = rows["observed_at"].cast(pa.int64()).to_numpy()
            days = self._calendar.day_numbers(time)
            columns = {
                **index.numbers(rows, days),
                "revision": rows["revision"].fill_null(0),
                "currency": _numbered(rows["currency"], self.currencies),
                "promotion": _numbered(rows["promotion"], self.promotions),
                "member_price": millionths(rows["member_price"]),
                "time": time,
                "price": millionths(rows["price"]),
                "regular_price": millionths(rows["regular_price"]),
                "sold_out": pc.is_in(rows["availability"], pa.array(UNAVAILABLE)),
            }
            kept = (days >= self._since) | (columns["revision"].to_numpy() == ABSENCE)
            for ids, offers in selections:
                offer = pa.array(offers).take(pc.index_in(rows["offer_id"], ids))
                table = pa.table({"offer": offer} | columns).select(_SCHEMA.names)
                self._buffer.append(table.filter(kept).drop_null().cast(_SCHEMA))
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


class _CrawlDayIndex:
    """Finds the crawl day that each of a shop's rows belongs to."""

    def __init__(self, crawl_days: Mapping[int, CrawlDay]) -> None:
        known = [
            {"crawl_id": crawl_id, "source": each.crawl.source, "day": day_number(each.day), "n": n}
            for n, each in crawl_days.items()
            for crawl_id in each.crawl.ids
        ]
        table = pa.Table.from_pylist(known)
        self._ids, self._sources = table["crawl_id"].unique().sort(), table["source"].unique()
        self._numbers, (_, self._keys) = table["n"], self._keys_of(table, table["day"])

    def numbers(self, rows: pa.Table, days: Array) -> dict[str, pa.ChunkedArray]:
        """Return each row's `crawl_day` or null, and a `tie_break` that sorts as its crawl id."""
        crawl, keys = self._keys_of(rows, days)
        return {"crawl_day": self._numbers.take(pc.index_in(keys, self._keys)), "tie_break": crawl}

    def _keys_of(self, rows: pa.Table, days: Array) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
        crawl = pc.index_in(rows["crawl_id"], self._ids)
        source = pc.index_in(rows["source"], self._sources)
        both = pc.add(pc.multiply(crawl, len(self._sources)), source).cast(pa.int64())
        return crawl, pc.add(pc.shift_left(both, 32), days)


def _numbered(texts: pa.ChunkedArray, known: list[str | None]) -> pa.ChunkedArray:
    """Return each text's position in `known`, to which the new ones are added."""
    known += sorted(set(texts.unique().to_pylist()).difference(known))
    return pc.index_in(texts, pa.array(known, pa.string()))


def _as_observations(absences: pa.Table) -> pa.Table:
    empty = {name: pa.nulls(len(absences), OBSERVATIONS.field(name).type) for name in _COLUMNS_READ}
    own = dict(zip(absences.schema.names, absences.columns, strict=True))
    return pa.table(empty | own | {"revision": pa.repeat(ABSENCE, len(absences))})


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
