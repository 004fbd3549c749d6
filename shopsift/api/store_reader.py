"""`open_store`: a store's offers, products and prices as Arrow tables."""

import os
from contextlib import AbstractContextManager

import pyarrow as pa

from shopsift.catalogue.tables import TABLE_NAMES, read_table
from shopsift.errors import InputError
from shopsift.store.folder import DEFAULT_STORE, Store


class StoreReader:
    """Reads the tables that `shopsift export` writes. Each call reads the store as it is then."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __repr__(self) -> str:
        return f"shopsift.open_store({str(self._store.root)!r})"

    def offers(self) -> pa.Table:
        """Return each offer as it was last seen, with its product's id."""
        return self._whole("offers")

    def products(self) -> pa.Table:
        """Return the products of the last `shopsift dedup`, each with its offers."""
        return self._whole("products")

    def possible_matches(self) -> pa.Table:
        """Return each pair of products that may be one, but that `shopsift dedup` did not join."""
        return self._whole("possible-matches")

    def packs(self) -> pa.Table:
        """Return each pair of products that are packs of one article, with their unit prices."""
        return self._whole("packs")

    def prices(self, *, seen_only: bool = False) -> pa.Table:
        """Return a row for each offer and crawl.

        With `seen_only`, there are no rows for the crawls that did not find an offer.
        """
        return self._whole("prices", seen_only=seen_only)

    def batches(
        self, table: str, *, seen_only: bool = False
    ) -> AbstractContextManager[pa.RecordBatchReader]:
        """Stream any table that `shopsift export` knows, for one that is too large for memory."""
        if table not in TABLE_NAMES:
            raise InputError(f"there is no table {table!r}: choose from {', '.join(TABLE_NAMES)}")
        return read_table(self._store, table, gaps=not seen_only)

    def _whole(self, table: str, *, seen_only: bool = False) -> pa.Table:
        with self.batches(table, seen_only=seen_only) as batches:
            return batches.read_all()


def open_store(path: str | os.PathLike[str] = DEFAULT_STORE) -> StoreReader:
    """Open the store in a folder or at `s3://bucket/prefix`, for reading only."""
    return StoreReader(Store(os.fspath(path)))
