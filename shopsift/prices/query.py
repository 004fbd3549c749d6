"""The filters and options of a price statistic, and the offers that the filters select."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from shopsift.catalogue.current_offers import offers_query
from shopsift.catalogue.product_redirects import current_ids
from shopsift.errors import InputError, StoreError
from shopsift.importers.class_tables import ClassKey
from shopsift.prices.classes import classify
from shopsift.prices.pack_sizes import resizable_offers
from shopsift.store import schemas
from shopsift.store.calendar import Calendar
from shopsift.store.folder import Store
from shopsift.store.offer_states import Today, currency_order
from shopsift.store.runs import latest_run
from shopsift.store.scratch_database import Database, scratch_database


@dataclass(frozen=True, kw_only=True)
class PriceQuery:
    shops: tuple[str, ...] = ()
    # A product is named by its own id, or by the id of any of its offers.
    products: tuple[str, ...] = ()
    # These match any part of a product's category or name, ignoring case. Categories add up.
    categories: tuple[str, ...] = ()
    name: str = ""
    # If the user's own classes are given, only the offers that have one are selected.
    classes: Mapping[ClassKey, str] | None = None
    # These are the index's weights of the `folded` classes or, without classes, of the categories.
    weights: Mapping[str, float] | None = None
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

    @property
    def stratum(self) -> str:
        """The column whose values have the weights."""
        return "class" if self.classes else "category"

    def is_weighted(self, by: str) -> bool:
        """Return whether the weights apply to the index of such a group."""
        return bool(self.weights) and by not in (self.stratum, "product", "offer")


class Selection(NamedTuple):
    # These are sorted by product and by shop. Days are day numbers, and `latest_day` is the
    # store's. `key` identifies the product: an offer that no run has matched yet is one by itself.
    offers: pa.Table
    # This is the whole store's `currency_order`.
    currencies: list[str | None]
    # These are the `resizable_offers` at each `place` where one `is_selected`, sorted by place.
    packs: pa.Table
    # So many offers fit the filters but have no class, and these rows of the classes fit no offer.
    unclassified: int
    unused_classes: list[ClassKey]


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
    "sku",
    "gtin",
]
_NAMED = """
    CREATE TABLE named AS (
        SELECT offer_id, product_id, shop, url, latest.name AS offer_name, sku, gtin,
            first_seen, last_seen, latest.category AS own_category,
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
# A product's category stands for its offers' own only where shops are compared. A shop that names
# no category at all borrows those of its products.
_OWN_CATEGORIES = """
    UPDATE named SET category = own_category WHERE shop = (
        SELECT min(shop) FROM named WHERE {}
        HAVING min(shop) = max(shop) AND count(own_category) > 0
    )"""
_FITTING = """
    CREATE TABLE fitting AS
    SELECT * EXCLUDE (sku, gtin, first_seen, last_seen, own_category)
    FROM named LEFT JOIN classes USING (offer_id) WHERE {}"""
_SELECTED = "FROM fitting ORDER BY lower(name), key, shop, offer_id"
_PACKS = """
    SELECT offer_id, shop, source, offer_name, currency, first_day, place,
        offer_id IN (SELECT offer_id FROM fitting) AS is_selected
    FROM named JOIN resizable USING (offer_id)
    QUALIFY bool_or(is_selected) OVER (PARTITION BY place) ORDER BY place, offer_id"""
_NO_CLASSES = pa.schema(schemas.texts("offer_id class")).empty_table()
_CONDITIONS = {
    "shops": "list_contains([lower(x) FOR x IN $shops], lower(shop))",
    "products": """key IN (
        SELECT key FROM named WHERE list_has_any($products, [product_id, offer_id]))""",
    "categories": "list_bool_or([contains(lower(category), lower(x)) FOR x IN $categories])",
    "name": "(contains(lower(name), lower($name)) OR contains(lower(offer_name), lower($name)))",
}


def select_offers(store: Store, query: PriceQuery) -> Selection:
    """Return the offers that fit the query, as of its last day.

    Raise `InputError` if no offer fits, or `StoreError` if the store has none.
    """
    run = latest_run(store)
    query = replace(query, products=tuple(current_ids(run, query.products)))
    filters = {name: value for name in _CONDITIONS if (value := getattr(query, name))}
    with scratch_database("offers") as database:
        offers = offers_query(database, store, run, _OFFER_COLUMNS, _today(store, query))
        database.add_function("day_of", partial(_days, store.calendar), ["BIGINT"], "BIGINT")
        files = run.files("products") if run else []
        database.stream("products", schemas.PRODUCTS, files, ["product_id", "name", "category"])
        connection = database.connection
        connection.execute(_NAMED.format(offers=offers))
        currencies = currency_order(dict(connection.sql(_CURRENCIES).fetchall()))
        _run_with(database, _OWN_CATEGORIES, {"shops": query.shops} if query.shops else {})
        classes, unused = (
            classify(database, run, query.classes) if query.classes else (_NO_CLASSES, [])
        )
        connection.register("classes", classes)
        _run_with(database, _FITTING, filters)
        shops = connection.sql("SELECT DISTINCT shop FROM fitting").fetchall()
        _check_found([shop for (shop,) in shops], filters)
        leaving_out = f"DELETE FROM fitting WHERE class IS NULL AND {bool(query.classes)}"
        ((unclassified,),) = connection.execute(leaving_out).fetchall()
        connection.register("resizable", resizable_offers(database))
        table, packs = (
            connection.sql(each).to_arrow_table().combine_chunks() for each in (_SELECTED, _PACKS)
        )
    if not table:
        raise InputError("the table of classes gives a class to none of these offers")
    return Selection(table, currencies, packs, unclassified, unused)


def _run_with(database: Database, statement: str, filters: Mapping[str, object]) -> None:
    """Run a statement that has a gap for the filters' condition."""
    conditions = " AND ".join(["true", *(_CONDITIONS[name] for name in filters)])
    database.connection.execute(statement.format(conditions), filters)


def _check_found(shops: list[str], filters: Mapping[str, str | tuple[str, ...]]) -> None:
    """Raise an error unless some offers fit the filters, and some of each shop that they name."""
    if not shops and not filters:
        raise StoreError("the store has no offers yet: crawl a shop or import a file first")
    found = {shop.lower() for shop in shops}
    if missing := [shop for shop in filters.get("shops", ()) if shop.lower() not in found]:
        others = " that fit the other filters" * (len(filters) > 1)
        raise InputError(f"the store has no offers of the shop {min(missing)}{others}")
    if not shops:
        descriptions = (
            f"{name} {value if isinstance(value, str) else ', '.join(value)!r}"
            for name, value in filters.items()
        )
        raise InputError(f"no offer in the store fits {' and '.join(descriptions)}")


def _today(store: Store, query: PriceQuery) -> Today:
    # The calendar's last day has no end that a time could name.
    day = min(query.until or store.calendar.today(), date.max - timedelta(days=2))
    return Today(store.calendar, store.calendar.start_of(day + timedelta(days=1)), query.max_age)


def _days(calendar: Calendar, milliseconds: pa.ChunkedArray) -> pa.Array:
    return pa.array(calendar.day_numbers(milliseconds.fill_null(0).to_numpy()))
