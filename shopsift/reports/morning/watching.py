"""Starts and stops watching products and categories. A watched product is followed when merged."""

from collections.abc import Iterable

from shopsift.catalogue.product_redirects import current_ids
from shopsift.errors import InputError
from shopsift.records import MAX_TEXT
from shopsift.store.folder import Store
from shopsift.store.runs import latest_run
from shopsift.store.watch_list import add_to_watch_list, read_watch_list, remove_from_watch_list


def watch_category(store: Store, category: str) -> None:
    if not (category := category.strip()) or len(category) > MAX_TEXT:
        raise InputError(f"a category has from 1 to {MAX_TEXT:,} characters")
    add_to_watch_list(store, "category", category)


def watched_ids(store: Store, names: Iterable[str]) -> list[str]:
    """Return the watch list's entries that stand for any of these products' or offers' ids."""
    wanted, kept = set(names), read_watch_list(store).products
    pairs = zip(kept, current_ids(latest_run(store), kept), strict=True)
    return [then for then, now in pairs if not wanted.isdisjoint((then, now))]


def stop_watching_product(store: Store, names: Iterable[str]) -> None:
    remove_from_watch_list(store, "product", watched_ids(store, names))
