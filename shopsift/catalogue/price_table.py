"""The `prices` table: each offer's observations and absences, and the crawls that missed it."""

from collections.abc import Iterator

import pyarrow as pa

from shopsift.catalogue.crawl_history import WHOLE, Crawl, files_in, shop_histories
from shopsift.catalogue.unit_prices import with_quantities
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
    + schemas.texts("status crawl_id source")
    + [schemas.OBSERVATIONS.field(name) for name in ("net_price", *schemas.PRICE_NOTES)]
    + [*schemas.texts("category"), pa.field("quantity", pa.float64())]
    + [schemas.OBSERVATIONS.field(name) for name in ("unit", "unit_price")]
)
# This selects the last revision of each observation.
_SEEN = f"""
    WITH seen AS (
        SELECT *, if(availability IN {UNAVAILABLE}, 'sold_out', 'seen') AS status FROM observations
        QUALIFY 1 = row_number() OVER (
            PARTITION BY offer_id, crawl_id, observed_at ORDER BY revision DESC
        )
    )"""
# This adds a row for the first absence after an observation. It also adds one for each crawl of the
# observation's source that missed the offer, until the offer is seen or gone.
_GAPS = """
    UNION ALL BY NAME
    SELECT * EXCLUDE (was_seen) FROM (
        SELECT offer_id, shop, observed_at, crawl_id, source, status,
            lag(url) OVER offer AS url, lag(name) OVER offer AS name,
            lag(category) OVER offer AS category,
            lag(status) OVER offer != 'not_seen' AS was_seen
        FROM (
            FROM seen SEMI JOIN absences USING (offer_id)
            UNION ALL BY NAME SELECT *, 'not_seen' AS status FROM absences
        )
        WINDOW offer AS (PARTITION BY offer_id ORDER BY observed_at, crawl_id, status != 'not_seen')
    )
    WHERE status = 'not_seen' AND was_seen
    UNION ALL BY NAME
    SELECT offer_id, shop, url, name, category, source, crawl_id, began AS observed_at,
        outcome AS status
    FROM (
        SELECT *, unnest(range(seen_in + 1, gap_end)) AS number FROM (
            SELECT offer_id, shop, url, name, category, source, observed_at AS seen_at,
                number AS seen_in, least(next_whole, lead(number) OVER offer) AS gap_end
            FROM seen JOIN crawls USING (crawl_id, source)
            WINDOW offer AS (PARTITION BY offer_id, source ORDER BY number, observed_at, crawl_id)
        )
    ) AS gaps
    JOIN (FROM crawls WHERE is_first_id) USING (number, source)
    ANTI JOIN (FROM absences JOIN crawls USING (crawl_id, source)) AS gone
        ON gone.offer_id = gaps.offer_id AND gone.observed_at >= seen_at
            AND gone.number <= gaps.number"""


def timeline(database: Database, store: Store, *, gaps: bool) -> Iterator[pa.RecordBatch]:
    """Return the table's batches. With `gaps`, absences and crawls that missed an offer have rows.

    Shops are read one at a time, so that no sort is larger than one shop's history.
    """
    run, segments = latest_run(store), committed(store)
    files = run.files("offers") if run else []
    database.stream("offers", schemas.OFFERS, files, ["offer_id", "product_id", "shop"])
    database.connection.execute("CREATE TABLE ids AS FROM offers ORDER BY shop")
    columns = [*PRICES.names, "revision"]
    query = f"""{_SEEN}
        SELECT history.*, product_id, NULL AS quantity
        FROM (FROM seen {_GAPS * gaps}) AS history
        LEFT JOIN (FROM ids WHERE shop = getvariable('shop')) AS ids USING (offer_id)
        ORDER BY offer_id, observed_at, crawl_id, status != 'not_seen'"""

    def batches() -> Iterator[pa.RecordBatch]:
        for shop, crawls, absences in shop_histories(database, store, segments):
            files = files_in(reading for crawl in crawls for reading in crawl.readings)
            database.stream("observations", schemas.OBSERVATIONS, files, columns)
            database.connection.register("absences", absences)
            database.connection.register("crawls", _numbered(crawls))
            database.connection.execute("SET VARIABLE shop = ?", [shop])
            yield from map(with_quantities, database.batches(query, PRICES))

    return batches()


def _numbered(crawls: list[Crawl]) -> pa.Table:
    """Return a row for each crawl id and source, with its crawl's position in the shop's history.

    `next_whole` is the position at which the source was next read whole, or else one past the last.
    An offer that was not found then is no longer that source's.
    """
    rows, next_whole = [], dict[str, int]()
    for number, crawl in reversed(list(enumerate(crawls))):
        row = {"number": number, "next_whole": next_whole.get(crawl.source, len(crawls))}
        described = {"source": crawl.source, "began": crawl.began, "outcome": crawl.outcome}
        for crawl_id in crawl.ids:
            ids = {"crawl_id": crawl_id, "is_first_id": crawl_id == crawl.ids[0]}
            rows.append(row | described | ids)
        if crawl.outcome == WHOLE:
            next_whole[crawl.source] = number
    return pa.Table.from_pylist(rows)
