"""Segments: Parquet files that never change, and count only once their marker is written."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.errors import StoreError, first_line
from shopsift.store.files import StorePath, read_json, replacing, write_json
from shopsift.store.folder import Store, file_name
from shopsift.store.s3 import S3Path
from shopsift.store.schemas import SEGMENT_TABLES

_MARKER = ".commit.json"


@dataclass(frozen=True)
class Segment:
    """One shop's files of one name, such as `pood.ee/20260101T020000000000Z-3fa9c1-00001`."""

    store: Store
    name: str

    @property
    def marker(self) -> StorePath:
        return self.store.segments / (self.name + _MARKER)

    @property
    def crawl_id(self) -> str:
        return self.name.rpartition("/")[2].rpartition("-")[0]

    def file(self, table: str) -> StorePath:
        return self.store.segments / f"{self.name}.{table}.parquet"

    def rows(self, table: str) -> int:
        return int(self._counts.get(table, 0))

    @cached_property
    def _counts(self) -> Any:
        return read_json(self.marker, "rows")["rows"]

    def commit(self, rows: Mapping[str, list[dict[str, Any]]], last_row: int) -> None:
        """Write each table's rows. `last_row` tells a journal how much of it is in here."""
        self.marker.parent.mkdir(parents=True, exist_ok=True)
        for table, its_rows in rows.items():
            content = pa.Table.from_pylist(its_rows, SEGMENT_TABLES[table])
            with replacing(self.file(table)) as draft:
                pq.write_table(content, draft, compression="zstd")
        counts = {table: len(its_rows) for table, its_rows in rows.items()}
        write_json(self.marker, {"rows": counts, "last_row": last_row})


def committed(store: Store, shop: str | None = None) -> list[Segment]:
    """The whole segments of one shop or of all, each shop's oldest first."""
    markers = store.segments.glob(f"{file_name(shop) if shop else '*'}/*{_MARKER}")
    names = (f"{path.parent.name}/{path.name.removesuffix(_MARKER)}" for path in markers)
    return [Segment(store, name) for name in sorted(names)]


def not_among(segments: list[Segment], names: Iterable[str]) -> list[Segment]:
    """Those with rows that the named ones did not have."""
    known = set(names)
    return [each for each in segments if each.name not in known]


def files_of(segments: list[Segment], table: str) -> list[StorePath]:
    return [each.file(table) for each in segments if each.rows(table)]


def read_batches(
    path: StorePath, rows: int = 65_536, columns: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    is_remote = isinstance(path, S3Path)
    opening = path.reading() if isinstance(path, S3Path) else nullcontext(path)
    try:
        # Buffering joins the reads of neighbouring columns into one request.
        with opening as source, pq.ParquetFile(source, pre_buffer=is_remote) as file:
            yield from file.iter_batches(rows, columns=columns)
    except (OSError, pa.ArrowException) as error:
        raise StoreError(f"cannot read {path}: {first_line(error)}") from error
