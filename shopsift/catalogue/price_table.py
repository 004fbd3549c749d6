"""The `prices` table: each offer's observations, and the crawls that did not find it."""

from collections.abc import Iterator

import pyarrow as pa

from shopsift.catalogue.crawl_history import NOT_SEEN, Crawl, crawls_by_shop, files_in
from shopsift.records import UNAVAILABLE
from shopsift.store import schemas
from shopsift.store.folder import Store
from shopsift.store.runs import latest_run
from shopsift.store.scratch_database import Database
from shopsift.store.segments.segment_files import committed

_OBSERVED = "shop url name price regular_price currency availability observed_at"
PRICES = pa.schema(
    schemas.texts("offer_id product_id")
    + [schemas.OBSERVATIONS.field(name) for name in _OBSERVED.split()]
    + schemas.texts("status crawl_id")
)
# This selects the last revision of each offer in each crawl.
_SEEN = f"""
    WITH seen AS (
        SELECT observations.*, number, ends_at,
            if(availability IN {UNAVAILABLE}, 'sold_out', 'seen') AS status
        FROM observations JOIN crawls USING (crawl_id)
        QUALIFY row_number() OVER (PARTITION BY offer_id, crawl_id ORDER BY revision DESC) = 1
    )"""
# This adds a row for each crawl that missed an offer, up to the first complete one that did.
_GAPS = """
    UNION ALL BY NAME
    SELECT * FROM (
        SELECT offer_id, shop, url, name, unnest(range(number + 1, gap_end + 1)) AS number
        FROM (
            SELECT *, least(ends_at, lead(number) OVER offer - 1) AS gap_end FROM seen
            WINDOW offer AS (PARTITION BY offer_id ORDER BY number, observed_at, crawl_id)
        )
        WHERE gap_end > number
    )
    JOIN (
        SELECT number, crawl_id, began AS observed_at, absence AS status
        FROM crawls WHERE is_first_id
    ) USING (number)"""


def timeline(database: Database, store: Store, *, gaps: bool) -> Iterator[pa.RecordBatch]:
    """Return the table's batches. With `gaps`, a crawl that missed an offer has a row too.

    Shops are read one at a time, so that no sort is larger than one shop's history.
    """
    run, shops = latest_run(store), crawls_by_shop(store, committed(store))
    files = run.files("offers") if run else []
    database.stream("offers", schemas.OFFERS, files, ["offer_id", "product_id", "shop"])
    database.connection.execute("CREATE TABLE ids AS FROM offers ORDER BY shop")
    columns = [*PRICES.names, "revision"]
    query = f"""{_SEEN}
        SELECT history.*, product_id FROM (FROM seen {_GAPS * gaps}) AS history
        LEFT JOIN (FROM ids WHERE shop = getvariable('shop')) AS ids USING (offer_id)
        ORDER BY offer_id, number, observed_at, crawl_id"""

    def batches() -> Iterator[pa.RecordBatch]:
        for shop, crawls in shops.items():
            database.stream("observations", schemas.OBSERVATIONS, files_in(crawls), columns)
            database.connection.register("crawls", _numbered(crawls))
            database.connection.execute("SET VARIABLE shop = ?", [shop])
            yield from database.batches(query, PRICES)

    return batches()


def _numbered(crawls: list[Crawl]) -> pa.Table:
    """Return a row for each crawl id, with its crawl's position in the shop's history.

    `ends_at` is the position of the next complete crawl, or else of the last crawl. An offer that a
    complete crawl misses has no more rows until it is back.
    """
    rows, ends_at = [], len(crawls) - 1
    for number, crawl in reversed(list(enumerate(crawls))):
        row = {"number": number, "ends_at": ends_at, "began": crawl.began, "absence": crawl.absence}
        for crawl_id in crawl.ids:
            rows.append(row | {"crawl_id": crawl_id, "is_first_id": crawl_id == crawl.ids[0]})
        if crawl.absence == NOT_SEEN:
            ends_at = number
    return pa.Table.from_pylist(rows)
