"""Which offers and days a question is about."""

from dataclasses import dataclass, replace
from datetime import date

import pyarrow as pa

from shopsift.catalogue.product_redirects import current_ids
from shopsift.catalogue.scratch_database import scratch_database
from shopsift.catalogue.tables import offers_query
from shopsift.errors import InputError, StoreError
from shopsift.store import schemas
from shopsift.store.folder import Store
from shopsift.store.runs import latest_run


@dataclass(frozen=True, kw_only=True)
class PriceQuery:
    shops: tuple[str, ...] = ()
    # Products' ids, or those of any of their offers.
    products: tuple[str, ...] = ()
    # Parts of a product's category and name, in any case.
    category: str = ""
    name: str = ""
    since: date | None = None
    until: date | None = None
    # In days: how old today's price may be, how far apart two sightings that are compared, and
    # how long a sale that the shop does not advertise.
    max_age: int = 7
    max_gap: int = 35
    sale_days: int = 28
    # Of the index: day, week or month. Without it, the length of the history decides.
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


def select_offers(store: Store, question: PriceQuery) -> pa.Table:
    """A product's offers lie together, by shop. One that no run has seen is a product alone."""
    run = latest_run(store)
    question = replace(question, products=tuple(current_ids(run, question.products)))
    given = {name: value for name in _CONDITIONS if (value := getattr(question, name))}
    with scratch_database("offers") as database:
        offers = offers_query(database, store, run, ["shop", "url", "name", "category"])
        files = run.files("products") if run else []
        database.stream("products", schemas.PRODUCTS, files, ["product_id", "name", "category"])
        conditions = " AND ".join(["true", *(_CONDITIONS[name] for name in given)])
        query = _QUERY.format(offers=offers, conditions=conditions)
        table = database.connection.sql(query, params=given).to_arrow_table().combine_chunks()
    if not table and not given:
        raise StoreError("the store has no offers yet: crawl a shop or import a file first")
    if missing := set(question.shops) - set(table["shop"].unique().to_pylist()):
        others = " that fit the other filters" * (len(given) > 1)
        raise InputError(f"the store has no offers of the shop {min(missing)}{others}")
    if not table:
        asked = (
            f"{name} {value if isinstance(value, str) else ', '.join(value)!r}"
            for name, value in given.items()
        )
        raise InputError(f"no offer in the store fits {' and '.join(asked)}")
    return table
