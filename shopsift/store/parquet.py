"""Reading the store's Parquet files, whichever release wrote them, and writing large ones."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import chain

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.errors import StoreError, first_line
from shopsift.records import MEGABYTE
from shopsift.store.fs.atomic import PARQUET, StorePath, replacing
from shopsift.store.fs.s3 import S3Path
from shopsift.store.schemas import OPTIONAL_COLUMNS, source_in_format_1

_ROW_GROUP_BYTES = 32 * MEGABYTE


def read_batches(
    path: StorePath, rows: int = 65_536, columns: Sequence[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """Yield a file's rows, with exactly these columns if any are named.

    A column that is newer than the file reads as null. Any other missing column, like every kind of
    damage, raises `StoreError`.
    """
    is_remote = isinstance(path, S3Path)
    opening = path.open_input_file() if isinstance(path, S3Path) else nullcontext(path)
    try:
        # Buffering joins the reads of neighbouring columns into one request.
        with (
            opening as source,
            pq.ParquetFile(source, pre_buffer=is_remote, page_checksum_verification=True) as file,
        ):
            unread, names = file.metadata.num_rows, file.schema_arrow.names
            missing = [name for name in columns or () if name not in names]
            if not set(missing) <= set(OPTIONAL_COLUMNS.names):
                raise StoreError(f"{path} is damaged: it has another table's columns")
            derives_source = "source" in missing and "page_url" in names
            wanted = list({*(columns or ()), "page_url"}) if derives_source else columns
            for batch in file.iter_batches(rows, columns=wanted):
                unread -= len(batch)
                yield _filled_in(batch, missing).select(columns) if missing else batch
        # A page's header has no checksum, and Arrow skips a page of an unknown type.
        if unread:
            raise StoreError(f"{path} is damaged: some of its rows cannot be read")
    except (OSError, ValueError, pa.ArrowException) as error:
        cause = first_line(error).partition(". ")[0].rstrip(".")
        raise StoreError(f"cannot read {path}: {cause} (see `shopsift check`)") from error


def _filled_in(batch: pa.RecordBatch, names: list[str]) -> pa.RecordBatch:
    for field in map(OPTIONAL_COLUMNS.field, names):
        column = pa.nulls(len(batch), field.type)
        if field.name == "source" and "page_url" in batch.schema.names:
            column = pa.array(map(source_in_format_1, batch["page_url"].to_pylist()), field.type)
        batch = batch.append_column(field, column)
    return batch


def write_batches(batches: Iterator[pa.RecordBatch], path: StorePath) -> int:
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
