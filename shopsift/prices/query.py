"""The filters and options of a price statistic, and the offers that the filters select."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

import pyarrow as pa

from shopsift.catalogue.current_offers import offers_query
from shopsift.catalogue.product_redirects import current_ids
from shopsift.errors import InputError, StoreError
from shopsift.store import schemas
from shopsift.store.calendar import Calendar
from shopsift.store.folder import Store
from shopsift.store.offer_states import Today, currency_order
from shopsift.store.runs import latest_run
from shopsift.store.scratch_database import scratch_database


@dataclass(frozen=True, kw_only=True)
class PriceQuery:
    shops: tuple[str, ...] = ()
    # A product is named by its own id, or by the id of any of its offers.
    products: tuple[str, ...] = ()
    # These match any part of a product's category or name, ignoring case.
    category: str = ""
    name: str = ""
    since: date | None = None
    until: date | None = None
    # If this is given, an offer of any source is stale once it is more days old than this.
    max_age: int | None = None
    # Two observations are compared only if they are at most this many days apart.
    max_gap: int = 35
    # A dip in a price counts as an unadvertised sale if it lasts at most this many days.
    sale_days: int = 28
    # The price index's period is day, week or month. By default, the history's length decides.
    period: str | None = None


_OFFER_COLUMNS = [
    "shop",
    "url",
    "name",
    "category",
    "price",
    "currency",
    "availability",
    "is_from_price",
    "is_vat_computed",
    "member_price",
    "promotion",
    "unit_price",
    "unit",
]
_NAMED = """
    CREATE TABLE named AS (
        SELECT offer_id, product_id, shop, url, latest.name AS offer_name,
            price, currency, availability, source, state,
            is_from_price, is_vat_computed, member_price, promotion, unit_price, unit,
            day_of(epoch_ms(first_seen)) AS first_day, day_of(epoch_ms(last_seen)) AS last_day,
            day_of(latest_time) AS latest_day,
            coalesce(product_id, offer_id) AS key,
            coalesce(products.name, latest.name) AS name,
            coalesce(products.category, latest.category) AS category
        FROM ({offers}) AS latest LEFT JOIN products USING (product_id)
    )"""
_CURRENCIES = "SELECT currency, count(price) FROM named GROUP BY currency"
_SELECTED = "FROM named WHERE {} ORDER BY lower(name), key, shop, offer_id"
_CONDITIONS = {
    "shops": "list_contains($shops, shop)",
    "products": """key IN (
        SELECT key FROM named WHERE list_has_any($products, [product_id, offer_id]))""",
    "category": "contains(lower(category), lower($category))",
    "name": "(contains(lower(name), lower($name)) OR contains(lower(offer_name), lower($name)))",
}


def select_offers(store: Store, query: PriceQuery) -> tuple[pa.Table, list[str | None]]:
    """Return the offers that fit the query, as of its last day, sorted by product and by shop.

    Also return the whole store's `currency_order`. Days are day numbers, and `latest_day` is the
    store's.

    The `key` column identifies the product. An offer that no run has matched yet counts as a
    product of its own. Raise `InputError` if no offer fits, or `StoreError` if the store has none.
    """
    run = latest_run(store)
    query = replace(query, products=tuple(current_ids(run, query.products)))
    filters = {name: value for name in _CONDITIONS if (value := getattr(query, name))}
    with scratch_database("offers") as database:
        offers = offers_query(database, store, run, _OFFER_COLUMNS, _today(store, query))
        database.add_function("day_of", partial(_days, store.calendar), ["BIGINT"], "BIGINT")
        files = run.files("products") if run else []
        database.stream("products", schemas.PRODUCTS, files, ["product_id", "name", "category"])
        conditions = " AND ".join(["true", *(_CONDITIONS[name] for name in filters)])
        database.connection.execute(_NAMED.format(offers=offers))
        currencies = currency_order(dict(database.connection.sql(_CURRENCIES).fetchall()))
        statement = _SELECTED.format(conditions)
        table = database.connection.sql(statement, params=filters).to_arrow_table().combine_chunks()
    if not table and not filters:
        raise StoreError("the store has no offers yet: crawl a shop or import a file first")
    if missing := set(query.shops) - set(table["shop"].unique().to_pylist()):
        others = " that fit the other filters" * (len(filters) > 1)
        raise InputError(f"the store has no offers of the shop {min(missing)}{others}")
    if not table:
        descriptions = (
            f"{name} {value if isinstance(value, str) else ', '.join(value)!r}"
            for name, value in filters.items()
        )
        raise InputError(f"no offer in the store fits {' and '.join(descriptions)}")
    return table, currencies


def _today(store: Store, query: PriceQuery) -> Today:
    # The calendar's last day has no end that a time could name.
    day = min(query.until or store.calendar.today(), date.max - timedelta(days=2))
    return Today(store.calendar, store.calendar.start_of(day + timedelta(days=1)), query.max_age)


def _days(calendar: Calendar, milliseconds: pa.ChunkedArray) -> pa.Array:
    return pa.array(calendar.day_numbers(milliseconds.fill_null(0).to_numpy()))
