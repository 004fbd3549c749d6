"""Ending the offers of a shop that was only one version of a list, such as `hulgi-2026-11`."""

import shutil
from contextlib import closing
from datetime import datetime
from typing import Any

from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.importers.lists.succession import KEPT
from shopsift.ingest.recorder import record_absence
from shopsift.records import LIST_SOURCE, Absence
from shopsift.store.folder import Store, new_id
from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import committed, files_of


def retire(store: Store, shop: str, names: set[str], time: datetime, import_id: str) -> None:
    """Record that a list of this time and these normalised names replaces the shop's offers.

    A list that has most of the offers replaces them all, and a smaller one only those that it has.
    """
    seen = _latest(store, shop, "observations", "name", "source")
    gone = _latest(store, shop, "absences")
    listed = {offer_id for offer_id, row in seen.items() if normal_name(row["name"]) in names}
    ended = [
        row
        for offer_id, row in seen.items()
        if (offer_id in listed or len(listed) >= KEPT * len(seen))
        and row["source"].startswith(LIST_SOURCE)
        and row["observed_at"] <= time
        and not (offer_id in gone and gone[offer_id]["observed_at"] >= row["observed_at"])
    ]
    if not ended:
        return
    folder = store.journals / f"import-{new_id()}"
    try:
        with closing(Journal(store, shop, folder, reads_aliases=False)) as journal:
            # The absences are the import's, and are removed with it.
            journal.state.crawl_id = f"{import_id}-{new_id()[-6:]}"
            with journal.transaction():
                for row in ended:
                    record_absence(
                        journal,
                        row["offer_id"],
                        Absence.NOT_LISTED,
                        source=row["source"],
                        time=time,
                    )
            journal.publish()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _latest(store: Store, shop: str, table: str, *columns: str) -> dict[str, dict[str, Any]]:
    """Return each offer's latest row in one of a shop's tables."""
    latest: dict[str, dict[str, Any]] = {}
    for path in files_of(committed(store, shop), table):
        for batch in read_batches(path, columns=["offer_id", "observed_at", *columns]):
            for row in batch.to_pylist():
                if row["observed_at"] >= latest.get(row["offer_id"], row)["observed_at"]:
                    latest[row["offer_id"]] = row
    return latest
