"""Comparing a list's next version with its earlier ones, once the version between is removed.

An offer that the removed version lacked was gone by then, so the next version did not say so again.
"""

import shutil
from contextlib import closing

import pyarrow as pa

from shopsift.importers.import_notes import gaps_in
from shopsift.importers.lists.absences import Gaps, record_dropped_offers
from shopsift.records import LIST_SOURCE
from shopsift.store.folder import Store, file_name, new_id, origin_id
from shopsift.store.fs.atomic import read_json
from shopsift.store.import_list import Import
from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.segments.compaction import delete_segment
from shopsift.store.segments.segment_files import SegmentListing, committed, files_of


def mend_lists(store: Store, removed: Import, imports: list[Import]) -> None:
    """Record the absences that the imports after a removed one would have found without it."""
    notes = {each.import_id: each.note for each in imports if each.is_done}

    def gaps_of(import_id: str) -> Gaps:
        return gaps_in(read_json(notes[import_id]) if import_id in notes else {})

    for shop in removed.shops:
        for source, import_id in _next_imports(store, shop, removed.import_id).items():
            folder = store.journals / f"import-{new_id()}"
            try:
                with closing(Journal(store, shop, folder, reads_aliases=False)) as journal:
                    journal.state.crawl_id = f"{import_id}{_mark(removed)}{new_id()[-6:]}"
                    record_dropped_offers(journal, import_id, source, gaps_of(import_id), gaps_of)
            finally:
                shutil.rmtree(folder, ignore_errors=True)


def unmend_lists(store: Store, restored: Import) -> None:
    """Delete what `mend_lists` recorded. What has been merged stays, and is still true."""
    for shop in restored.shops:
        for segment in SegmentListing(store, file_name(shop)).current:
            if _mark(restored) in segment.stem:
                delete_segment(segment)


def _mark(removed: Import) -> str:
    return f"-without{removed.import_id[-6:]}"


def _next_imports(store: Store, shop: str, after: str) -> dict[str, str]:
    """Return for each of a shop's lists the id of its first import after that one."""
    segments = [each for each in committed(store, shop) if each.stems[-1] > after]
    found: dict[str, str] = {}
    for path in files_of(segments, "observations"):
        for batch in read_batches(path, columns=["source", "crawl_id"]):
            for row in pa.table(batch).group_by(batch.schema.names).aggregate([]).to_pylist():
                source, import_id = row["source"], origin_id(row["crawl_id"])
                if source.startswith(LIST_SOURCE) and import_id > after:
                    found[source] = min(import_id, found.get(source, import_id))
    return found
