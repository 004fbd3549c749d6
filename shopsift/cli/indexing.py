"""Renewing search's indexes, for `search` and after `dedup`."""

from typing import TYPE_CHECKING

from shopsift.cli.common import say
from shopsift.errors import StoreError
from shopsift.store.folder import Store

if TYPE_CHECKING:
    from shopsift.search.index_file import Index


def bring_up_to_date(index: "Index") -> None:
    from shopsift.cli.progress import showing_activity

    if not index.is_current():
        with showing_activity(f"Indexing the {index.name} for search"):
            index.refresh()


def refresh_search(store: Store) -> None:
    """Only the indexes that somebody has searched in. That of pages has the favoured answers."""
    if not store.indexes.exists():
        return
    from shopsift.search.page_index import page_index
    from shopsift.search.product_index import product_index

    try:
        for index in (product_index(store), page_index(store)):
            if index.path.exists():
                bring_up_to_date(index)
    except StoreError as error:
        say(f"The catalogue is whole, but search was not brought up to date: {error}")
