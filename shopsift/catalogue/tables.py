"""Reading a store as the tables that `shopsift export` offers."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import pyarrow as pa

from shopsift.catalogue.current_offers import offers_query
from shopsift.catalogue.price_table import PRICES, timeline
from shopsift.catalogue.related_products import (
    CATALOGUE,
    PACKS,
    POSSIBLE_MATCHES,
    catalogue_query,
    pack_rows,
    possible_matches_query,
)
from shopsift.errors import StoreError
from shopsift.store import schemas
from shopsift.store.folder import Store
from shopsift.store.offer_states import Today
from shopsift.store.review_decisions import DecisionLog
from shopsift.store.runs import Run, latest_run
from shopsift.store.scratch_database import Database, scratch_database
from shopsift.store.segments.segment_files import committed, files_of

# A page that a clock which was ahead dated in the future gives way to any other version of it.
_PAGES = """
    SELECT * FROM pages
    QUALIFY 1 = row_number() OVER (
        PARTITION BY key ORDER BY epoch_ms(fetched_at) < {} DESC, fetched_at DESC, crawl_id DESC
    )
    ORDER BY shop, key"""
SCHEMAS = {
    "offers": schemas.OFFERS,
    "products": CATALOGUE,
    "possible-matches": POSSIBLE_MATCHES,
    "packs": PACKS,
    "prices": PRICES,
    "pages": schemas.PAGES,
    "id-changes": schemas.ID_CHANGES,
}
TABLE_NAMES = (*SCHEMAS, "decisions")


@contextmanager
def read_table(store: Store, name: str, *, gaps: bool = False) -> Iterator[pa.RecordBatchReader]:
    """Give a reader of one of `TABLE_NAMES`, whose rows come in a fixed order.

    With `gaps`, `prices` also has rows for the crawls that did not find an offer.
    """
    if name == "decisions":
        yield reader_of(DecisionLog(store).rows(), schemas.DECISIONS)
        return
    schema = SCHEMAS[name]
    with scratch_database(name) as database:
        if name == "prices":
            batches = timeline(database, store, gaps=gaps)
        elif name == "packs":
            batches = reader_of(pack_rows(database, _last_run(store)), schema)
        else:
            batches = database.batches(_query(database, store, name), schema)
        yield pa.RecordBatchReader.from_batches(schema, batches)


def reader_of(rows: Iterator[dict[str, Any]], schema: pa.Schema) -> pa.RecordBatchReader:
    """Return a reader that turns dicts into record batches as it is read."""
    lists = iter(lambda: list(islice(rows, 1000)), [])
    batches = (pa.RecordBatch.from_pylist(each, schema) for each in lists)
    return pa.RecordBatchReader.from_batches(schema, batches)


def _query(database: Database, store: Store, name: str) -> str:
    """Register the files that a table is made from, and return the SQL that makes it."""
    if name == "pages":
        database.stream("pages", schemas.PAGES, files_of(committed(store), "pages"))
        return _PAGES.format(Today.of(store.calendar).cutoff_ms)
    if name == "offers":
        return f"{offers_query(database, store, latest_run(store))} ORDER BY shop, name, offer_id"
    run = _last_run(store)
    if name == "id-changes":
        database.stream("changes", schemas.ID_CHANGES, run.files("id_changes"))
        return "SELECT * FROM changes ORDER BY changed_at, product_id, new_product_id"
    return (catalogue_query if name == "products" else possible_matches_query)(database, run)


def _last_run(store: Store) -> Run:
    run = latest_run(store)
    if run is None:
        raise StoreError("the store has no products yet: run `shopsift dedup` first")
    return run
