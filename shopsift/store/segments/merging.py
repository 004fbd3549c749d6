"""Writing several segments' rows as one segment, a row group at a time."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from shopsift.errors import StoreError
from shopsift.store.folder import new_id
from shopsift.store.fs.atomic import write_json
from shopsift.store.offer_states import Today
from shopsift.store.parquet import read_batches, write_batches
from shopsift.store.schemas import SEGMENT_TABLES
from shopsift.store.segments.segment_files import MERGED, Segment, files_of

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
        counts[table] = write_batches(batches, merged.file(table))
    # The rows of a source that was purged meanwhile must not come back in this merge.
    if not all((each.store.segments / folder / each.marker.name).exists() for each in sources):
        for table in counts:
            merged.file(table).unlink(missing_ok=True)
        return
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
