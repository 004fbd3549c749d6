"""Writing several segments' rows as one segment, a row group at a time."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.errors import StoreError
from shopsift.records import MEGABYTE
from shopsift.store.folder import new_id
from shopsift.store.fs.atomic import PARQUET, StorePath, replacing, write_json
from shopsift.store.offer_states import Today
from shopsift.store.parquet import read_batches
from shopsift.store.schemas import SEGMENT_TABLES
from shopsift.store.segments.segment_files import MERGED, Segment, files_of

_ROW_GROUP_BYTES = 32 * MEGABYTE
# Batches are small, since a page may have 100,000 characters.
_BATCH_ROWS = 1024
_VERSION = ["key", "fetched_at", "crawl_id"]


def merge(sources: list[Segment], newer: list[Segment]) -> None:
    """Write the rows of `sources`, in their order, as one new segment.

    A page is dropped if `sources` or `newer` have a later version of it.
    """
    folder = sources[0].name.rpartition("/")[0]
    merged, counts = Segment(sources[0].store, f"{folder}/{new_id()}{MERGED}"), {}
    for table in dict.fromkeys(table for each in sources for table in each.tables):
        batches: Iterator[pa.RecordBatch]
        batches = chain.from_iterable(checked_batches(each, table) for each in sources)
        if table == "pages":
            batches = _latest_pages(batches, sources, newer)
        counts[table] = _write(batches, merged.file(table))
    lineage = {each.stem: each.lineage_entry for each in sources}
    write_json(merged.marker, {"rows": counts, "sources": lineage})


def checked_batches(segment: Segment, table: str) -> Iterator[pa.RecordBatch]:
    """Yield a table's rows. Raise `StoreError` at the end if the commit file has another count."""
    path, unread = segment.file(table), segment.rows(table)
    for batch in read_batches(path, _BATCH_ROWS, SEGMENT_TABLES[table].names) if unread else ():
        unread -= len(batch)
        yield batch
    if unread:
        raise StoreError(f"{path} is damaged: it must have {segment.rows(table):,} rows")


def _latest_pages(
    batches: Iterator[pa.RecordBatch], sources: list[Segment], newer: list[Segment]
) -> Iterator[pa.RecordBatch]:
    """Yield the batches without those pages of which a later version exists."""
    latest: dict[str, tuple[Any, ...]] = {}
    versions = partial(_versions, Today.of(sources[0].store.calendar).cutoff_ms)
    for segments in sources, newer:
        for path in files_of(segments, "pages"):
            for key, version in chain.from_iterable(
                map(versions, read_batches(path, columns=_VERSION))
            ):
                # Only the sources' keys are held, so that memory does not grow with the shop.
                if segments is sources or key in latest:
                    latest[key] = max(version, latest.get(key, version))
    for batch in batches:
        yield batch.filter(pa.array([latest[key] == each for key, each in versions(batch)]))


def _versions(cutoff_ms: int, batch: pa.RecordBatch) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Yield each page's key, and a tuple that orders its versions as an export does."""
    times = batch["fetched_at"].cast(pa.int64()).to_pylist()
    counts = [time < cutoff_ms for time in times]
    versions = zip(counts, times, batch["crawl_id"].to_pylist(), strict=True)
    return zip(batch["key"].to_pylist(), versions, strict=True)


def _write(batches: Iterator[pa.RecordBatch], path: StorePath) -> int:
    """Write the batches, and return the number of rows. Without any, no file is written."""
    groups, rows = _row_groups(batches), 0
    if (first := next(groups, None)) is not None:
        with (
            replacing(path) as draft,
            pq.ParquetWriter(draft, first.schema, **PARQUET) as writer,
        ):
            for group in chain([first], groups):
                writer.write_table(group)
                rows += len(group)
    return rows


def _row_groups(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    group, size = [], 0
    for batch in filter(len, batches):
        group.append(batch)
        size += batch.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group)
