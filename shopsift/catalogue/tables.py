"""The four tables that a store can be read as."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from shopsift.errors import StoreError, first_line
from shopsift.store import schemas
from shopsift.store.files import StorePath
from shopsift.store.folder import Store
from shopsift.store.runs import latest_run
from shopsift.store.segments import committed, files_of, not_among, read_batches

_BATCH_ROWS = 10_000
_QUERIES = {
    # The last run's offers, brought up to date with what has been crawled since.
    "offers": """
        SELECT * REPLACE (
            max(product_id) OVER offer AS product_id, min(first_seen) OVER offer AS first_seen
        )
        FROM (
            SELECT * FROM offers UNION ALL BY NAME
            SELECT *, observed_at AS first_seen, observed_at AS last_seen FROM observations
        )
        WINDOW offer AS (PARTITION BY offer_id)
        QUALIFY row_number() OVER (
            offer ORDER BY last_seen DESC, crawl_id DESC NULLS LAST, revision DESC
        ) = 1
        ORDER BY shop, name, offer_id""",
    "products": "SELECT * FROM products ORDER BY lower(name), product_id",
    "prices": """
        SELECT observations.*, product_id FROM observations LEFT JOIN offers USING (offer_id)
        QUALIFY row_number() OVER (PARTITION BY offer_id, crawl_id ORDER BY revision DESC) = 1
        ORDER BY observations.shop, offer_id, observed_at, crawl_id""",
    "pages": """
        SELECT * FROM pages
        QUALIFY row_number() OVER (PARTITION BY key ORDER BY fetched_at DESC, crawl_id DESC) = 1
        ORDER BY shop, key""",
}
_PRICE_COLUMNS = "shop url name price regular_price currency availability observed_at"
_SCHEMAS = {
    "offers": schemas.OFFERS,
    "products": schemas.PRODUCTS,
    "prices": pa.schema(
        schemas.texts("offer_id product_id")
        + [schemas.OBSERVATIONS.field(name) for name in _PRICE_COLUMNS.split()]
    ),
    "pages": schemas.PAGES,
}


@contextmanager
def read_table(store: Store, name: str) -> Iterator[pa.RecordBatchReader]:
    """`offers`, `products`, `prices` or `pages`, in batches and in a fixed order."""
    schema, damage = _SCHEMAS[name], list[StoreError]()

    def batches_of(files: list[StorePath]) -> Iterator[pa.RecordBatch]:
        try:
            for path in files:
                yield from read_batches(path, _BATCH_ROWS)
        except StoreError as error:
            damage.append(error)  # DuckDB would bury it in an error of its own.
            raise

    with (
        tempfile.TemporaryDirectory(prefix="shopsift-") as scratch,
        duckdb.connect(config={"temp_directory": scratch, "memory_limit": "1GB"}) as database,
    ):
        # The files go in through Arrow, since DuckDB would take `[` or `*` in a path for a pattern.
        for source, (its_schema, files) in _sources(store, name).items():
            database.register(
                source, pa.RecordBatchReader.from_batches(its_schema, batches_of(files))
            )
        try:
            result: pa.RecordBatchReader = database.sql(_QUERIES[name]).to_arrow_reader(_BATCH_ROWS)
            batches = (batch.select(schema.names).cast(schema) for batch in result)
            yield pa.RecordBatchReader.from_batches(schema, batches)
        except duckdb.Error as error:
            failure = StoreError(f"cannot read the store's {name}: {first_line(error)}")
            raise (damage or [failure])[0] from error


def _sources(store: Store, name: str) -> dict[str, tuple[pa.Schema, list[StorePath]]]:
    run = latest_run(store)
    if name == "products":
        if run is None:
            raise StoreError("the store has no products yet: run `shopsift dedup` first")
        return {"products": (schemas.PRODUCTS, run.files("products"))}
    segments = committed(store)
    if name == "pages":
        return {"pages": (schemas.PAGES, files_of(segments, "pages"))}
    if run and name == "offers":
        segments = not_among(segments, run.manifest()["segments"])
    return {
        "offers": (schemas.OFFERS, run.files("offers") if run else []),
        "observations": (schemas.OBSERVATIONS, files_of(segments, "observations")),
    }
