"""Comparing a list's versions again, once one of them is removed or the shop becomes one's own."""

import shutil
from collections.abc import Mapping
from contextlib import closing

import pyarrow as pa

from shopsift.importers.import_notes import gaps_in
from shopsift.importers.lists.absences import Gaps, record_dropped_offers
from shopsift.records import LIST_SOURCE
from shopsift.store.folder import Store, file_name, new_id, origin_id
from shopsift.store.fs.atomic import read_json
from shopsift.store.import_list import Import, all_imports
from shopsift.store.journal.journal import Journal
from shopsift.store.own_shop import set_own_shop
from shopsift.store.parquet import read_batches
from shopsift.store.segments.compaction import delete_segment
from shopsift.store.segments.segment_files import SegmentListing, committed, files_of

# This many of a shop's latest imports are compared again when it becomes the own shop.
_OWN_IMPORTS = 10


def choose_own_shop(store: Store, shop: str | None) -> None:
    """Remember the own shop, and let its latest lists replace the earlier ones."""
    set_own_shop(store, shop)
    if shop and len(sources := _list_imports(store, shop)) > 1:
        latest = dict(list(sources.items())[1:][-_OWN_IMPORTS:])
        _compare_again(store, shop, latest, all_imports(store), "-")


def mend_lists(store: Store, removed: Import, imports: list[Import]) -> None:
    """Record the absences that the imports after a removed one would have found without it.

    An offer that the removed version lacked was gone by then, so the next did not say so again.
    """
    for shop in removed.shops:
        later = _list_imports(store, shop, after=removed.import_id)
        first = {source: import_id for import_id, source in reversed(later.items())}
        sources = {each: source for each, source in later.items() if first[source] == each}
        _compare_again(store, shop, sources, imports, _mark(removed))


def unmend_lists(store: Store, restored: Import) -> None:
    """Delete what `mend_lists` recorded. What has been merged stays, and is still true."""
    for shop in restored.shops:
        for segment in SegmentListing(store, file_name(shop)).current:
            if _mark(restored) in segment.stem:
                delete_segment(segment)


def _mark(removed: Import) -> str:
    return f"-without{removed.import_id[-6:]}"


def _compare_again(
    store: Store, shop: str, sources: Mapping[str, str], imports: list[Import], mark: str
) -> None:
    """Record what each import in `sources` has dropped, in a segment whose name has the `mark`."""
    notes = {each.import_id: each.note for each in imports if each.is_done}

    def gaps_of(import_id: str) -> Gaps:
        return gaps_in(read_json(notes[import_id]) if import_id in notes else {})

    for import_id, source in sources.items():
        folder = store.journals / f"import-{new_id()}"
        try:
            with closing(Journal(store, shop, folder, reads_aliases=False)) as journal:
                journal.state.crawl_id = f"{import_id}{mark}{new_id()[-6:]}"
                record_dropped_offers(journal, import_id, source, gaps_of(import_id), gaps_of)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _list_imports(store: Store, shop: str, after: str = "") -> dict[str, str]:
    """Map the id of each later import of a shop's lists to its source, oldest first."""
    segments = [each for each in committed(store, shop) if each.stems[-1] > after]
    found: dict[str, str] = {}
    for path in files_of(segments, "observations"):
        for batch in read_batches(path, columns=["source", "crawl_id"]):
            for row in pa.table(batch).group_by(batch.schema.names).aggregate([]).to_pylist():
                source, import_id = row["source"], origin_id(row["crawl_id"])
                if source.startswith(LIST_SOURCE) and import_id > after:
                    found[import_id] = source
    return dict(sorted(found.items()))
