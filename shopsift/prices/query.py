"""The filters and options of a price statistic, and the offers that the filters select."""

from dataclasses import dataclass, replace
from datetime import date

import pyarrow as pa

from shopsift.catalogue.current_offers import offers_query
from shopsift.catalogue.product_redirects import current_ids
from shopsift.errors import InputError, StoreError
from shopsift.store import schemas
from shopsift.store.folder import Store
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
    # A price counts as today's for this many days after it was observed.
    max_age: int = 7
    # Two observations are compared only if they are at most this many days apart.
    max_gap: int = 35
    # A dip in a price counts as an unadvertised sale if it lasts at most this many days.
    sale_days: int = 28
    # The price index's period is day, week or month. By default, the history's length decides.
    period: str | None = None


_QUERY = """
    WITH named AS (
        SELECT offer_id, product_id, shop, url, latest.name AS offer_name,
            epoch_ms(first_seen) AS first_seen,
            coalesce(product_id, offer_id) AS key,
            coalesce(products.name, latest.name) AS name,
            coalesce(products.category, latest.category) AS category
        FROM ({offers}) AS latest LEFT JOIN products USING (product_id)
    )
    SELECT * FROM named
    WHERE {conditions}
    ORDER BY lower(name), key, shop, offer_id"""
_CONDITIONS = {
    "shops": "list_contains($shops, shop)",
    "products": """key IN (
        SELECT key FROM named WHERE list_has_any($products, [product_id, offer_id]))""",
    "category": "contains(lower(category), lower($category))",
    "name": "(contains(lower(name), lower($name)) OR contains(lower(offer_name), lower($name)))",
}


def select_offers(store: Store, query: PriceQuery) -> pa.Table:
    """Return the offers that fit the query, sorted by product and then by shop.

    The `key` column identifies the product. An offer that no run has matched yet counts as a
    product of its own. Raise `InputError` if no offer fits, or `StoreError` if the store has none.
    """
    run = latest_run(store)
    query = replace(query, products=tuple(current_ids(run, query.products)))
    filters = {name: value for name in _CONDITIONS if (value := getattr(query, name))}
    with scratch_database("offers") as database:
        offers = offers_query(database, store, run, ["shop", "url", "name", "category"])
        files = run.files("products") if run else []
        database.stream("products", schemas.PRODUCTS, files, ["product_id", "name", "category"])
        conditions = " AND ".join(["true", *(_CONDITIONS[name] for name in filters)])
        statement = _QUERY.format(offers=offers, conditions=conditions)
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
    return table
