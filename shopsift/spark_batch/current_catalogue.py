"""The catalogue with the prices of this moment, even if no dedup has read them yet."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shopsift.catalogue.current_offers import offers_query
from shopsift.catalogue.related_products import CATALOGUE, catalogue_query
from shopsift.spark_batch.steps.products import products_of
from shopsift.store import schemas
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, scratch_errors
from shopsift.store.offer_states import currency_order
from shopsift.store.runs import Run
from shopsift.store.scratch_database import Database, scratch_database
from shopsift.store.segments.segment_files import committed, not_among
from shopsift.text import as_text

_OFFERS = pa.schema([*schemas.OFFERS, ("confidence", pa.float64())])
_CURRENT = """
    CREATE TABLE current AS
    SELECT seen.* REPLACE (coalesce(product_id, offer_id) AS product_id), matches.confidence
    FROM ({}) AS seen LEFT JOIN matches USING (offer_id)"""


@contextmanager
def current_catalogue(store: Store, run: Run) -> Iterator[pa.RecordBatchReader]:
    """Give the run's products, each with its offers as they were last seen.

    An offer that the run has not matched is a product of its own, as it is in a search.
    """
    with (
        tempfile.TemporaryDirectory(prefix="shopsift-") as folder,
        scratch_database("products") as database,
    ):
        files: list[StorePath] = run.files("products")
        if _is_behind(store, run):
            files = [path := Path(folder, "products.parquet")]
            with scratch_errors(), pq.ParquetWriter(path, schemas.PRODUCTS) as writer:
                for products in _products(database, store, run):
                    writer.write_table(products)
        batches = database.batches(catalogue_query(database, run, files), CATALOGUE)
        yield pa.RecordBatchReader.from_batches(CATALOGUE, batches)


def _is_behind(store: Store, run: Run) -> bool:
    manifest = run.manifest()
    is_of_today = manifest.get("cutoff") == as_text(store.calendar.cutoff())
    return not is_of_today or bool(not_among(committed(store), manifest["segments"]))


def _products(database: Database, store: Store, run: Run) -> Iterator[pa.Table]:
    database.stream("matches", schemas.MATCHES, run.files("matches"), ["offer_id", "confidence"])
    database.connection.execute(_CURRENT.format(offers_query(database, store, run)))
    priced = database.connection.sql("SELECT currency, count(price) FROM current GROUP BY ALL")
    currencies, rest = currency_order(dict(priced.fetchall())), _OFFERS.empty_table()
    for batch in database.batches("SELECT * FROM current ORDER BY product_id", _OFFERS):
        # The last product may have more offers in the next batch.
        offers = pa.concat_tables([rest, pa.table(batch)])
        start = pc.index(offers["product_id"], offers["product_id"][-1]).as_py()
        if start:
            yield products_of(currencies, offers.slice(0, start))
        rest = offers.slice(start)
    if rest.num_rows:
        yield products_of(currencies, rest)
