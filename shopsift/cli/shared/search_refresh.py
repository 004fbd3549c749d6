"""Refreshing the search indexes, before a search and after `dedup`."""

from typing import TYPE_CHECKING

from shopsift.cli.shared.messages import say
from shopsift.errors import StoreError
from shopsift.store.folder import Store

if TYPE_CHECKING:
    from shopsift.search.index_file import Index


def refresh_if_stale(index: "Index") -> None:
    from shopsift.cli.shared.progress import showing_activity

    if not index.is_current():
        with showing_activity(f"Indexing the {index.name} for search"):
            index.refresh()


def refresh_search_indexes(store: Store) -> None:
    """Refresh the indexes that exist already, so that a store that nobody searches builds none.

    The page index is among them, since it holds the stored answers to the most popular queries.
    """
    if not store.indexes.exists():
        return
    from shopsift.reports.prices.history_index import history_index
    from shopsift.search.page_index import page_index
    from shopsift.search.product_index import product_index

    try:
        for index in (product_index(store), page_index(store), history_index(store)):
            if index.path.exists():
                refresh_if_stale(index)
    except StoreError as error:
        say(f"The catalogue is whole, but search was not brought up to date: {error}")
