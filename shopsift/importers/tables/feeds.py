"""Reading feeds whose rows name their own fields: XML, JSON, JSON Lines and Parquet."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.errors import InputError, first_line
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.feeds.comments import after_comments
from shopsift.importers.feeds.feed_rows import FeedRows
from shopsift.importers.feeds.flattening import flatten
from shopsift.importers.feeds.json_tree import MAX_NESTING, check_nesting, json_pieces
from shopsift.importers.feeds.records import Record, RecordFinder
from shopsift.importers.feeds.tree import Node
from shopsift.importers.feeds.xml_tree import xml_pieces
from shopsift.importers.opening import Source, lines_of
from shopsift.importers.tables.tables import record_entries
from shopsift.text import plural

# This is a row's place in its file, and either its fields or the `InputError` that it caused.
Placed = tuple[str, Any]


def feed_entries(kind: str, source: Source, read_options: ReadOptions) -> Iterator[Entry]:
    records = _records(kind, source, read_options.encoding, read_options.columns)
    rows = FeedRows(read_options)
    yield from record_entries(rows.of(records), read_options, "." if kind == "xml" else None)
    if rows.unpublished:
        products = plural(rows.unpublished, "draft, archived or hidden product")
        yield Entry(place="the end", note=f"left out {products}")


def object_entries(objects: Iterator[Placed], read_options: ReadOptions) -> Iterator[Entry]:
    """Read rows that are mappings, each as one offer."""
    return record_entries(flat_rows(objects), read_options)


def flat_rows(objects: Iterator[Placed]) -> Iterator[tuple[str, dict[str, Any] | str]]:
    """Yield each row's place, and either its cells by their headings or an error message."""
    for place, each in objects:
        if isinstance(each, Mapping):
            yield place, flatten(each)
        else:
            yield place, str(each) if isinstance(each, InputError) else "it is not an object"


def has_priced_records(source: Source) -> bool:
    """Return whether an XML document has a record with a name and a price before any damage."""
    with suppress(InputError):
        return RecordFinder({}).has_products(xml_pieces(source, None))
    return False


def _records(
    kind: str, source: Source, encoding: str | None, chosen: Mapping[str, str]
) -> Iterator[Record]:
    finder = RecordFinder(chosen)
    if kind == "parquet":
        return (Record(*each) for each in _parquet(source))
    if kind == "jsonl":
        return (each for line in _json_lines(source, encoding) for each in finder.in_line(*line))
    return finder.records(partial(xml_pieces if kind == "xml" else json_pieces, source, encoding))


def _objects(kind: str, source: Source, encoding: str | None) -> Iterator[Placed]:
    return ((each.place, each.fields) for each in _records(kind, source, encoding, {}))


OBJECT_READERS = {kind: partial(_objects, kind) for kind in ("jsonl", "json", "parquet", "xml")}


def _json_lines(source: Source, encoding: str | None) -> Iterator[Placed]:
    decode = json.JSONDecoder(object_hook=Node, parse_float=Decimal, strict=False).decode
    with source.text(encoding) as file:
        for number, line in enumerate(lines_of(file), start=1):
            if not after_comments(line):
                continue
            try:
                value = decode(line)
                if line.count("[") + line.count("{") > MAX_NESTING:
                    check_nesting(value)
            except (ValueError, RecursionError) as error:
                value = InputError(f"it is not JSON: {first_line(error)[:60]}")
            except InputError as error:
                value = error
            yield f"line {number}", value


def _parquet(source: Source) -> Iterator[Placed]:
    try:
        with source.raw() as raw, pq.ParquetFile(raw) as file:
            rows = (row for batch in file.iter_batches(1000) for row in batch.to_pylist())
            for number, row in enumerate(rows, start=1):
                source.position = source.size * number // file.metadata.num_rows
                yield f"row {number}", row
    except (OSError, ValueError, OverflowError, pa.ArrowException) as error:
        raise InputError(f"it is no whole Parquet file: {first_line(error)}") from error
