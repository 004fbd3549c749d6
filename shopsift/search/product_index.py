"""Builds the index of products: their terms, their offers, and the pairs to review."""

import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from shopsift.catalogue.current_offers import offers_query
from shopsift.records import UNAVAILABLE, Row
from shopsift.search.index_file import Index
from shopsift.search.review_pairs import index_review_pairs
from shopsift.search.terms import TOKENIZER, code_of, terms_of, terms_of_name
from shopsift.store import schemas
from shopsift.store.folder import Store
from shopsift.store.offer_states import (
    PRICED_STATES,
    State,
    currency_order,
    has_comparable_price,
    names_one_article,
    price_tiers,
)
from shopsift.store.runs import Run
from shopsift.store.scratch_database import BATCH_ROWS, Database, scratch_database

# A product's number is `(MAX_SHOPS - its shop count) << POSITION_BITS | its position by name`, so
# that ranking can boost what many shops sell without a join.
MAX_SHOPS, POSITION_BITS = 255, 32
_MAX_REPEATS = 5
PRODUCT_COLUMNS = ["product_id", "name", "brand", "gtin", "category", "image_url"]
_OFFER_TEXTS = (
    "offer_id shop url name brand category sku mpn gtin currency availability image_url state unit"
)
_OFFER_COLUMNS = [
    *_OFFER_TEXTS.split(),
    *("description", "price", "regular_price", "unit_price", "last_seen", "listed", "in_stock"),
    *("cheapness", "is_comparable", "price_counts", *schemas.PRICE_NOTES),
    *("matched_to", "confidence", "reasons", "rival", "rival_confidence", "refusal"),
]
_RELATION_COLUMNS = ["product_id", "other_product_id", *schemas.RELATED_OFFERS.names]
_TABLES = f"""
    CREATE VIRTUAL TABLE words USING fts5(name, more, content='', tokenize="{TOKENIZER}");
    CREATE TABLE products (number INTEGER PRIMARY KEY, {", ".join(PRODUCT_COLUMNS)});
    CREATE TABLE offers (product INT, {", ".join(_OFFER_COLUMNS)});
    CREATE TABLE relations ({", ".join(_RELATION_COLUMNS)});
    CREATE TABLE prices (shop, currency, offers INT);
    CREATE TABLE redirects (product_id TEXT PRIMARY KEY, new_product_id) WITHOUT ROWID"""
_LOOKUPS = """
    INSERT INTO words (words) VALUES ('optimize');
    CREATE INDEX products_by_id ON products (product_id);
    CREATE INDEX offers_by_id ON offers (offer_id);
    CREATE INDEX relations_by_id ON relations (product_id);
    CREATE INDEX relations_by_other_id ON relations (other_product_id);
    CREATE INDEX offers_to_filter
        ON offers (product, cheapness, shop, price, currency, in_stock, price_counts);
    CREATE TABLE shops AS SELECT shop, count(*) AS offers, sum(listed) AS listed,
        max(last_seen) AS last_seen FROM offers GROUP BY shop ORDER BY shop;
    CREATE TABLE totals AS SELECT (SELECT count(*) FROM products) AS products,
        count(*) AS offers, count(*) FILTER (WHERE is_new) AS unmatched
        FROM (SELECT offer_id = product_id AS is_new FROM offers JOIN products ON number = product)
"""
# Prices become millionths, and times milliseconds. An offer that no run has matched yet counts as a
# product of its own.
_LATEST = f"""
    CREATE TABLE latest AS
    SELECT {_OFFER_TEXTS.replace(" ", ", ")}, other_names, left(description, 500) AS description,
        coalesce(product_id, offer_id) AS product_id, epoch_ms(seen.last_seen) AS last_seen,
        (price::DECIMAL(38, 6) * 1000000)::BIGINT AS price,
        (regular_price::DECIMAL(38, 6) * 1000000)::BIGINT AS regular_price,
        (member_price::DECIMAL(38, 6) * 1000000)::BIGINT AS member_price,
        (unit_price::DECIMAL(38, 6) * 1000000)::BIGINT AS unit_price,
        promotion, is_from_price, is_vat_computed,
        state = '{State.CURRENT}' AS listed,
        listed AND coalesce(availability, '') NOT IN {UNAVAILABLE} AS in_stock
    FROM ({{offers}}) AS seen"""
_PRICES = "SELECT shop, currency, count(price) FROM latest GROUP BY ALL HAVING count(price) > 0"
# `cheapness` ranks all offers from the cheapest. An offer's price counts for a price limit only if
# its product has no offer in a better state.
_RANKS = f"""
    CREATE TABLE ranks AS
    SELECT offer_id, row_number() OVER (ORDER BY tier, price, shop, offer_id) AS cheapness,
        is_comparable, is_comparable AND state IN {PRICED_STATES}
            AND state = arg_min(state, tier) OVER (PARTITION BY product_id) AS price_counts
    FROM (
        SELECT *, tier_of(state, is_comparable, availability, currency) AS tier FROM (
            SELECT offer_id, product_id, shop, price, state, availability, currency,
                has_comparable_price(
                    price NOT NULL, is_from_price,
                    bool_or(names_one_article(state, is_from_price)) OVER (PARTITION BY product_id)
                ) AS is_comparable
            FROM latest
        )
    )"""
_NUMBERED = f"""
    CREATE TABLE numbered AS
    SELECT product_id, {", ".join(f"products.{c} AS its_{c}" for c in PRODUCT_COLUMNS[1:])},
        ({MAX_SHOPS} - least(shops, {MAX_SHOPS})) * {2**POSITION_BITS} + row_number() OVER (
            ORDER BY lower(coalesce(products.name, first_name)), product_id
        ) AS number
    FROM (
        SELECT product_id, count(DISTINCT shop) AS shops, min(name) AS first_name
        FROM latest GROUP BY product_id
    ) LEFT JOIN products USING (product_id)"""
_ROWS = """
    SELECT * FROM latest JOIN ranks USING (offer_id) JOIN numbered USING (product_id)
    LEFT JOIN matches USING (offer_id) ORDER BY number, cheapness"""


def product_index(store: Store) -> Index:
    return Index(store, "products", _fill)


def _fill(index: sqlite3.Connection, store: Store, run: Run | None) -> None:
    index.executescript(_TABLES)
    stored = itemgetter("number", *_OFFER_COLUMNS)
    add_offer = f"INSERT INTO offers VALUES (?{', ?' * len(_OFFER_COLUMNS)})"
    add_product = f"INSERT INTO products VALUES (?{', ?' * len(PRODUCT_COLUMNS)})"
    with scratch_database("offers") as database:
        database.connection.execute(_LATEST.format(offers=offers_query(database, store, run)))
        prices = database.connection.sql(_PRICES).fetchall()
        index.executemany("INSERT INTO prices VALUES (?, ?, ?)", prices)
        found = _offers(database, run, currencies_in(index))
        for number, rows in groupby(found, itemgetter("number")):
            offers = list(rows)
            product = {c: offers[0].get(f"its_{c}") or offers[0][c] for c in PRODUCT_COLUMNS}
            index.execute(add_product, (number, *product.values()))
            index.executemany(add_offer, map(stored, offers))
            words = (number, *_words(product, offers))
            index.execute("INSERT INTO words (rowid, name, more) VALUES (?, ?, ?)", words)
    changes = run.rows("id_changes") if run else ()
    merges = (row for row in changes if row["change"] == "merged")
    index.executemany("INSERT INTO redirects VALUES (:product_id, :new_product_id)", merges)
    relations = run.rows("relations", _RELATION_COLUMNS) if run else ()
    index.executemany(f"INSERT INTO relations VALUES (:{', :'.join(_RELATION_COLUMNS)})", relations)
    index.executescript(_LOOKUPS)
    index_review_pairs(index)


def currencies_in(index: sqlite3.Connection, shop: str | None = None) -> list[str | None]:
    """Return the currencies of the store's prices, or of one shop's, the commonest first."""
    query = "SELECT currency, sum(offers) FROM prices WHERE coalesce(shop = ?, true) GROUP BY 1"
    return currency_order(dict(map(tuple, index.execute(query, (shop,)))))


def _offers(database: Database, run: Run | None, currencies: list[str | None]) -> Iterator[Row]:
    """Yield every offer with its product and its match, by product and then by `cheapness`."""
    tables = {
        "products": ("products", PRODUCT_COLUMNS),
        "matches": ("matches", []),
    }
    for name, (table, columns) in tables.items():
        database.stream(name, schemas.RUN_TABLES[table], run.files(table) if run else [], columns)
    parameters = ["VARCHAR", "BOOLEAN", "VARCHAR", "VARCHAR"]
    database.add_function(
        "tier_of", lambda a, b, c, d: price_tiers(currencies, a, b, c, d), parameters, "BIGINT"
    )
    database.add_function("has_comparable_price", has_comparable_price, ["BOOLEAN"] * 3, "BOOLEAN")
    database.add_function("names_one_article", names_one_article, parameters[:2], "BOOLEAN")
    for statement in (_RANKS, _NUMBERED):
        database.connection.execute(statement)
    for batch in database.connection.sql(_ROWS).to_arrow_reader(BATCH_ROWS):
        yield from batch.to_pylist()


def _words(product: Row, offers: list[Row]) -> tuple[str, str]:
    """Return the terms of the product's name, and the further terms that its offers have."""
    own = dict.fromkeys(terms_of_name(product["name"] or ""))
    names = {name for offer in offers for name in (offer["name"], *(offer["other_names"] or ()))}
    codes = {offer[field] for offer in offers for field in ("sku", "mpn", "gtin")} - {None}
    details = {offer[field] for offer in offers for field in ("brand", "category")} - {None}
    more = {term for name in names - {None, product["name"]} for term in terms_of_name(name)}
    more |= {*terms_of(" ".join(codes | details)), *map(code_of, codes)}
    more -= own.keys()
    # BM25 penalises long rows, so the name is repeated to keep its weight among many offers' terms.
    repeats = min(1 + len(more) // (len(own) or 1), _MAX_REPEATS)
    return " ".join([*own] * repeats), " ".join(sorted(more))
