"""What is left of a segment without the rows of removed crawls and imports.

A merged segment holds many imports, so a remainder is a copy without those rows. It is kept in
`remainders/`, and whoever first needs it makes it. The segment itself stays as it is.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shopsift.store.fs.atomic import listing, read_json, write_json, writing_to
from shopsift.store.parquet import read_batches, write_batches
from shopsift.store.removals import Hidden
from shopsift.store.schemas import SEGMENT_TABLES

if TYPE_CHECKING:
    from shopsift.store.segments.segment_files import Segment

# Batches are small, since a page may have 100,000 characters.
_BATCH_ROWS = 4096


def without_hidden(segments: list["Segment"], hidden: Hidden) -> list["Segment"]:
    """Return one shop's segments, with a remainder for each that has hidden rows and others."""
    if hidden.is_all or not hidden.ids:
        return [] if hidden.is_all else segments
    of_shop, found = Hidden(ids=hidden.ids_of_shop), []
    for segment in segments:
        if not hidden.touches(segment.stems):
            found.append(segment)
        elif not all(map(of_shop.covers, segment.stems)):
            remainder = _remainder(segment, segments, hidden)
            found += [remainder] * bool(remainder.tables)
    return found


def _remainder(segment: "Segment", segments: list["Segment"], hidden: Hidden) -> "Segment":
    folder = segment.store.remainders / segment.folder / hidden.digest
    marker = folder / segment.marker.name
    if not marker.exists():
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            rows = {
                table: write_batches(
                    _rows_left(segment, table, segments, hidden), folder / segment.file(table).name
                )
                for table in segment.tables
            }
            write_json(marker, read_json(segment.marker) | {"rows": rows})
    files = listing(folder, f"{segment.stem}.*")
    return replace(segment, listed={path.name.partition(".")[2]: path for path in files})


def _rows_left(
    segment: "Segment", table: str, segments: list["Segment"], hidden: Hidden
) -> Iterator[pa.RecordBatch]:
    batches = read_batches(segment.file(table), _BATCH_ROWS, SEGMENT_TABLES[table].names)
    if table == "aliases":
        unused = _unused_offers(segment, segments, hidden)
        for batch in batches:
            yield batch.filter([each not in unused for each in batch["offer_id"].to_pylist()])
    elif not all(map(hidden.covers, segment.stems)):
        for batch in batches:
            yield batch.filter(~_are_hidden(batch, hidden))


def _unused_offers(segment: "Segment", segments: list["Segment"], hidden: Hidden) -> set[str]:
    """Return the offers that nothing has shown since the segment began, but its hidden rows.

    An alias is stored only when it is new. Later imports thus rely on a removed one's aliases.
    """
    unused = set(_offer_ids(segment, hidden, are_hidden=True))
    for later in segments:
        if unused and later.stems[-1] >= segment.stems[0]:
            unused.difference_update(_offer_ids(later, hidden, are_hidden=False))
    return unused


def _offer_ids(segment: "Segment", hidden: Hidden, *, are_hidden: bool) -> Iterator[str]:
    if segment.has("observations"):
        for batch in read_batches(segment.file("observations"), columns=["offer_id", "crawl_id"]):
            wanted = _are_hidden(batch, hidden) == are_hidden
            yield from batch["offer_id"].filter(wanted).to_pylist()


def _are_hidden(batch: pa.RecordBatch, hidden: Hidden) -> NDArray[np.bool_]:
    ids = batch["crawl_id"].dictionary_encode()
    are_hidden = np.array(list(map(hidden.covers, ids.dictionary.to_pylist())), bool)
    return are_hidden[np.asarray(ids.indices, np.int64)]
