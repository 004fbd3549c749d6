"""Writes a table as JSON Lines, JSON, CSV, TSV, xlsx or Parquet."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.errors import ExportError, first_line
from shopsift.exports.spreadsheets import write_csv, write_xlsx
from shopsift.store.fs.atomic import replacing
from shopsift.text import as_text

EXTENSIONS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".json")


def check_target(path: Path, *, also: tuple[str, ...] = ()) -> None:
    """Raise `ExportError` if the file's folder is missing, or its extension is unknown.

    Commands call this first, so that they do not fail after hours of crawling. `also` has further
    extensions to accept.
    """
    endings = (*EXTENSIONS, *also)
    if path.suffix.lower() not in endings:
        raise ExportError(f"cannot tell the format of {path}: end it in {', '.join(endings)}")
    if not path.parent.is_dir():
        raise ExportError(f"cannot write {path}: there is no folder {path.parent}")


def write_file(table: pa.RecordBatchReader, path: Path, *, separator: str = ",") -> int:
    """Write the table atomically, in the format that the extension names. Return the row count."""
    check_target(path)
    extension, count = path.suffix.lower(), 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal count
        for batch in table:
            count += len(batch)
            yield batch

    rows = rows_in(batches())
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            if extension == ".parquet":
                with pq.ParquetWriter(file, table.schema, compression="zstd") as writer:
                    for batch in batches():
                        writer.write_batch(batch)
            elif extension == ".xlsx":
                write_xlsx(table.schema.names, rows, file)
            elif extension in (".csv", ".tsv"):
                write_csv(
                    table.schema.names, rows, file, "\t" if extension == ".tsv" else separator
                )
            else:
                (write_json_lines if extension == ".jsonl" else _write_json)(rows, file)
    except OSError as error:
        raise ExportError(f"cannot write {path}: {first_line(error)}") from error
    return count


def rows_in(batches: Iterable[pa.RecordBatch]) -> Iterator[dict[str, Any]]:
    """Return the rows as dicts, in which a map, such as an offer's options, is a dict too."""
    return (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))


def write_json_lines(rows: Iterator[dict[str, Any]], file: BinaryIO) -> None:
    for row in rows:
        file.write(_json(row) + b"\n")


def _write_json(rows: Iterator[dict[str, Any]], file: BinaryIO) -> None:
    file.write(b"[")
    for number, row in enumerate(rows):
        file.write((b",\n" if number else b"\n") + _json(row))
    file.write(b"\n]\n")


def _json(row: dict[str, Any]) -> bytes:
    return json.dumps(row, ensure_ascii=False, default=as_text).encode()
