"""A store's segments, for comparing two imports."""

from shopsift.store.parquet import read_batches
from shopsift.store.schemas import SEGMENT_TABLES
from shopsift.store.segments.segment_files import committed, files_of


def stored_rows(store):
    """Return each table's rows in their order, without the ids of imports, which are random."""
    segments = committed(store)
    return {
        table: [
            row | {"crawl_id": row.get("crawl_id", "").split("-")[2:]}
            for path in files_of(segments, table)
            for batch in read_batches(path)
            for row in batch.to_pylist()
        ]
        for table in SEGMENT_TABLES
    }
