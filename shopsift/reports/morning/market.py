"""Reads what a report needs of the store: the offers of one's own and of the watched products."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from shopsift.catalogue.current_offers import offers_query
from shopsift.catalogue.product_redirects import current_ids
from shopsift.dedup.products.record import Relation
from shopsift.records import Row
from shopsift.reports.morning.second_listings import second_listings
from shopsift.reports.morning.shop_prices import ShopPrices, shop_prices
from shopsift.store import schemas
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import listing
from shopsift.store.offer_states import State, Today, currency_order
from shopsift.store.removals import read_removals
from shopsift.store.runs import Run, latest_run
from shopsift.store.scratch_database import Database, scratch_database
from shopsift.store.segments.segment_files import committed
from shopsift.store.watch_list import WatchList, read_watch_list

# This many of the products that only rivals sell are listed.
MAX_MISSING = 2000
# A change of any of these can be news.
PRICE_COLUMNS = ["price", "currency", "availability", *schemas.PRICE_NOTES]
_COLUMNS = ["offer_id", "shop", "url", "name", "category", "gtin", "sku", *PRICE_COLUMNS]
# An offer that no run has matched yet counts as a product of its own.
_LATEST = f"""
    CREATE TABLE latest AS
    SELECT {", ".join(_COLUMNS)}, first_seen, last_seen, gone_at, state,
        coalesce(product_id, offer_id) AS product_id, product_id IS NULL AS is_unmatched
    FROM ({{offers}}) WHERE state != '{State.UPCOMING}'"""
_SHOPS = f"""
    SELECT shop, min(first_seen) AS first_seen, max(last_seen) AS last_seen,
        max(greatest(last_seen, gone_at)) AS changed_at,
        max(last_seen) FILTER (price NOT NULL) AS priced_at,
        count(price) FILTER (state = '{State.CURRENT}') AS prices
    FROM latest GROUP BY shop ORDER BY shop"""
_CURRENCIES = "SELECT currency, count(price) FROM latest GROUP BY currency"
# A watched category includes those below it, as "Köök" includes "Köök > Pannid".
_TRACKED = f"""
    CREATE TABLE tracked AS
    WITH categories AS (
        SELECT category FROM (SELECT DISTINCT category FROM latest)
        SEMI JOIN (SELECT unnest($categories::VARCHAR[]) AS watched)
            ON starts_with(lower(category) || ' > ', lower(watched) || ' > ')
    )
    SELECT product_id, bool_or(is_mine) AS is_mine, bool_or(is_watched) AS is_watched FROM (
        SELECT product_id, coalesce(shop = $mine AND state != '{State.GONE}', false) AS is_mine,
            product_id IN (SELECT unnest($products::VARCHAR[]))
                OR offer_id IN (SELECT unnest($products::VARCHAR[]))
                OR coalesce(category IN (FROM categories), false) AS is_watched
        FROM latest
    ) WHERE is_mine OR is_watched GROUP BY product_id"""
# These are the offers under each barcode that a rival has both in an own product and outside one.
_REPEATED = """
    WITH rivals AS (
        SELECT offer_id, product_id, shop, name, price, lpad(gtin, 14, '0') AS barcode,
            product_id IN (SELECT product_id FROM tracked WHERE is_mine) AS is_mine
        FROM latest WHERE gtin NOT NULL AND shop != $mine AND NOT is_unmatched
    )
    FROM rivals SEMI JOIN (FROM rivals WHERE is_mine) USING (shop, barcode)
    QUALIFY NOT bool_and(is_mine) OVER (PARTITION BY shop, barcode) ORDER BY offer_id"""
_MOVE = "UPDATE latest SET product_id = moved.product_id FROM moved WHERE offer_id = moved.id"
_UNMATCHED = "SELECT offer_id, shop, first_seen FROM latest WHERE is_unmatched"
_OFFERS = "SELECT latest.*, is_watched FROM latest JOIN tracked USING (product_id)"
_LINKS = """
    SELECT offer_id, matched_to, confidence FROM matches
    SEMI JOIN (FROM latest SEMI JOIN tracked USING (product_id)) USING (offer_id)
    WHERE matched_to NOT NULL"""
_POSSIBLE = f"""
    SELECT DISTINCT product_id, other_id FROM (
        SELECT unnest([product_id, other_product_id]) AS product_id,
            unnest([other_product_id, product_id]) AS other_id,
            unnest([other_shop, shop]) AS other_shop
        FROM relations WHERE relation = '{Relation.POSSIBLE}'
    ) SEMI JOIN (FROM tracked WHERE is_mine) USING (product_id)
    WHERE other_shop IN (SELECT DISTINCT shop FROM latest WHERE shop != $mine)"""
_MISSING = f"""
    CREATE TABLE missing AS
    SELECT product_id, count(DISTINCT shop) AS shops FROM latest
    ANTI JOIN (FROM tracked WHERE is_mine) USING (product_id)
    WHERE state = '{State.CURRENT}' AND NOT is_unmatched AND $mine NOT NULL GROUP BY product_id"""
_MISSING_OFFERS = f"""
    SELECT latest.*, coalesce(is_watched, false) AS is_watched
    FROM latest SEMI JOIN (FROM missing ORDER BY shops DESC, product_id LIMIT {MAX_MISSING})
        USING (product_id)
    LEFT JOIN tracked USING (product_id)"""


class ShopTimes(NamedTuple):
    shop: str
    first_seen: datetime
    last_seen: datetime
    # This is the time of its latest observation or absence.
    changed_at: datetime
    priced_at: datetime | None
    # This counts its current offers that have a price.
    prices: int


@dataclass(frozen=True)
class Market:
    mine: str | None
    watch_list: WatchList
    # These are the ids that the watch list's products have today, in its order.
    watched_ids: list[str]
    shops: Mapping[str, ShopTimes]
    currencies: list[str | None]
    # These are all the offers of the products that are one's own or watched, gone ones too.
    offers: list[Row]
    # This has the `offer_id`, `shop` and `first_seen` of each offer that no run has matched.
    unmatched: pa.Table
    # This maps an offer to the one that it was joined to, and the confidence of that match.
    links: Mapping[str, tuple[str, float]]
    # Each pair is an own product and a product that is a possible match of it.
    possible: list[tuple[str, str]]
    # These are the offers of the first `MAX_MISSING` of `missing_count` products.
    missing_offers: list[Row]
    missing_count: int

    @cached_property
    def prices(self) -> ShopPrices:
        return shop_prices(self.offers, self.currencies, self.mine)


def read_market(store: Store, mine: str | None) -> Market:
    """Read the store once. `mine` is the own shop, as the store spells it."""
    run, watched = latest_run(store), read_watch_list(store)
    today = Today.of(store.calendar, own_shops=[mine] if mine else [])
    with scratch_database("offers") as database:
        execute = database.connection.execute
        execute(_LATEST.format(offers=offers_query(database, store, run, _COLUMNS, today)))
        products = current_ids(run, watched.products)
        execute(_TRACKED, {"mine": mine, "products": products, "categories": watched.categories})
        repeats = _add_second_listings(database, store, mine)
        execute(_MISSING, {"mine": mine})
        _stream_matches(database, run)
        return Market(
            mine=mine,
            watch_list=watched,
            watched_ids=products,
            shops={row["shop"]: ShopTimes(**row) for row in _rows(database, _SHOPS)},
            currencies=currency_order(dict(execute(_CURRENCIES).fetchall())),
            offers=_rows(database, _OFFERS),
            unmatched=database.connection.sql(_UNMATCHED).to_arrow_table(),
            links={one: (other, sure) for one, other, sure in execute(_LINKS).fetchall()} | repeats,
            possible=execute(_POSSIBLE, {"mine": mine}).fetchall(),
            missing_offers=_rows(database, _MISSING_OFFERS),
            missing_count=_rows(database, "SELECT count(*) AS count FROM missing")[0]["count"],
        )


def store_stamp(store: Store) -> tuple[object, ...]:
    """Return a value that differs whenever a report of the store may."""
    return (
        latest_run(store),
        [segment.name for segment in committed(store)],
        read_removals(store).stamp,
        [path.name for path in listing(store.verdicts, "*/*.json")],
        read_watch_list(store),
        store.calendar.cutoff(),
    )


def _add_second_listings(
    database: Database, store: Store, mine: str | None
) -> dict[str, tuple[str, float]]:
    """Move the rivals' second listings to the own products, and return their links."""
    rows = _rows(database, _REPEATED, mine=mine)
    inside, outside = ([row for row in rows if row["is_mine"] is each] for each in (True, False))
    if found := second_listings(store, inside, outside):
        moved = {"id": list(found), "product_id": [each["product_id"] for each in found.values()]}
        database.connection.register("moved", pa.table(moved))
        database.connection.execute(_MOVE)
    return {offer_id: (first["offer_id"], 1.0) for offer_id, first in found.items()}


def _stream_matches(database: Database, run: Run | None) -> None:
    # A stream does not say how long it is, so the joins are run as they are written.
    database.connection.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
    for table, columns in {
        "matches": ["offer_id", "matched_to", "confidence"],
        "relations": ["product_id", "other_product_id", "shop", "other_shop", "relation"],
    }.items():
        database.stream(table, schemas.RUN_TABLES[table], run.files(table) if run else [], columns)


def _rows(database: Database, query: str, **parameters: object) -> list[Row]:
    table = database.connection.sql(query, params=parameters).to_arrow_table()
    columns = {name: _values(table[name]) for name in table.column_names}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _values(column: pa.ChunkedArray) -> list[object]:
    """Return a column's values. Times and prices repeat, and are slow to convert one by one."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(schemas.TIME)
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    distinct = encoded.dictionary.to_pylist()
    return [distinct[place] for place in encoded.indices.to_numpy().tolist()]
