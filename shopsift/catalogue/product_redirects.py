"""Follows the ids of merged products to the products that they were merged into."""

from collections.abc import Iterable

from shopsift.store.runs import Run


def current_ids(run: Run | None, ids: Iterable[str]) -> list[str]:
    """Return the ids, with that of each merged product replaced by the id that it has today."""
    ids = list(ids)
    if run is None or not ids:
        return ids
    changes = run.rows("id_changes", ["product_id", "change", "new_product_id"])
    # A merged id is never used again, so it has one redirect and they form no loop.
    redirects = {
        row["product_id"]: row["new_product_id"] for row in changes if row["change"] == "merged"
    }
    while not redirects.keys().isdisjoint(ids):
        ids = [redirects.get(each, each) for each in ids]
    return ids
