"""The last run's possible matches and packs: as tables of pairs, and beside each product."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from shopsift.catalogue.unit_prices import unit_price_of
from shopsift.dedup.products.record import Relation
from shopsift.records import Row
from shopsift.store.fs.atomic import StorePath
from shopsift.store.runs import Run
from shopsift.store.schemas import (
    PRICE,
    PRODUCTS,
    RELATIONS,
    RUN_OFFERS,
    other_end,
    texts,
)
from shopsift.store.scratch_database import BATCH_ROWS, Database

# Each relation has this name wherever it is listed with a product or an offer.
LIST_NAMES = {Relation.POSSIBLE.value: "possible_matches", Relation.OTHER_PACK.value: "other_packs"}
_WHY = [RELATIONS.field("confidence"), RELATIONS.field("reason")]
_RELATED = pa.list_(pa.struct([*texts("product_id name"), *_WHY]))
CATALOGUE = pa.schema([*PRODUCTS, *((name, _RELATED) for name in LIST_NAMES.values())])
POSSIBLE_MATCHES = RELATIONS.remove(RELATIONS.get_field_index("relation"))
_PACK = pa.schema(
    [
        *texts("product_id name"),
        ("min_price", PRICE),
        *texts("currency"),
        ("unit_price", PRICE),
        *texts("unit cheapest_shop cheapest_url state"),
    ]
)
PACKS = pa.schema(
    [
        *_PACK,
        *zip(other_end(_PACK.names), _PACK.types, strict=True),
        ("unit_gap_percent", pa.float64()),
        *_WHY,
    ]
)

_LISTS = ", ".join(
    f"""list(
        {{'product_id': other_id, 'name': name, 'confidence': confidence, 'reason': reason}}
        ORDER BY confidence DESC, other_id
    ) FILTER (relation = '{relation}') AS {name}"""
    for relation, name in LIST_NAMES.items()
)
_BY_PRODUCT = f"""
    CREATE TABLE related AS SELECT product_id, {_LISTS} FROM (
        SELECT unnest([product_id, other_product_id]) AS product_id,
            unnest([other_product_id, product_id]) AS other_id,
            unnest([other_name, name]) AS name, relation, confidence, reason
        FROM relations
    ) GROUP BY product_id"""
_CATALOGUE = f"""
    SELECT products.*, {", ".join(f"coalesce({n}, []) AS {n}" for n in LIST_NAMES.values())}
    FROM products LEFT JOIN related USING (product_id) ORDER BY lower(name), product_id"""
_POSSIBLE_MATCHES = f"""
    SELECT * FROM relations WHERE relation = '{Relation.POSSIBLE}'
    ORDER BY confidence DESC, product_id, other_product_id"""
_PRODUCT_COLUMNS = [*_PACK.names, "is_from_price"]
_OFFER_COLUMNS = ["offer_id", "product_id", "shop", "url", "price", "name", "unit_price", "unit"]
# A product's row does not say which offer is its cheapest, so that is found by shop, price and URL.
_PACKS = f"""
    CREATE TABLE pairs AS SELECT * FROM relations WHERE relation = '{Relation.OTHER_PACK}';
    CREATE TABLE priced AS
    SELECT packs.*, offers.name AS offer_name, unit_price, unit FROM offers RIGHT JOIN (
        SELECT * FROM products
        WHERE product_id IN (SELECT unnest([product_id, other_product_id]) FROM pairs)
    ) AS packs ON offers.product_id = packs.product_id AND shop = cheapest_shop
        AND price = min_price AND url IS NOT DISTINCT FROM cheapest_url
    QUALIFY 1 = row_number() OVER (PARTITION BY packs.product_id ORDER BY offer_id)"""
_PRICED_PAIRS = """
    SELECT one, other, confidence, reason FROM pairs
    JOIN priced AS one ON one.product_id = pairs.product_id
    JOIN priced AS other ON other.product_id = pairs.other_product_id
    ORDER BY lower(one.name), one.product_id, other.product_id"""


def catalogue_query(database: Database, run: Run, products: Sequence[StorePath] = ()) -> str:
    """Return the SQL for the rows of `CATALOGUE`, from these files of products or the run's."""
    _stream_relations(database, run)
    database.stream("products", PRODUCTS, products or run.files("products"))
    database.connection.execute(_BY_PRODUCT)
    return _CATALOGUE


def possible_matches_query(database: Database, run: Run) -> str:
    """Register the run's files, and return the SQL for the rows of `POSSIBLE_MATCHES`."""
    _stream_relations(database, run)
    return _POSSIBLE_MATCHES


def pack_rows(database: Database, run: Run) -> Iterator[Row]:
    """Yield a row of `PACKS` for each two packs of one article, with their cheapest offers."""
    _stream_relations(database, run)
    database.stream("products", PRODUCTS, run.files("products"), _PRODUCT_COLUMNS)
    database.stream("offers", RUN_OFFERS, run.files("offers"), _OFFER_COLUMNS)
    database.connection.execute(_PACKS)
    for batch in database.connection.sql(_PRICED_PAIRS).to_arrow_reader(BATCH_ROWS):
        for row in batch.to_pylist():
            one, other = (with_unit_price(row[side]) for side in ("one", "other"))
            others = dict(zip(other_end(other), other.values(), strict=True))
            yield row | one | others | {"unit_gap_percent": unit_gap_percent(one, other)}


def with_unit_price(pack: Row) -> Row:
    """Return a product's row with the unit price of its cheapest offer, where that can be told."""
    price, unit = (None, None) if pack["min_price"] is None else unit_price_of(pack)
    return pack | {"unit_price": price, "unit": unit}


def unit_gap_percent(one: Row, other: Row) -> float | None:
    """Return how much dearer the other pack is by the unit, or None if they cannot be compared."""
    is_alike = all(one[name] == other[name] for name in ("unit", "currency", "state"))
    if not (is_alike and one["unit_price"] and other["unit_price"]):
        return None
    return round(100 * (float(other["unit_price"] / one["unit_price"]) - 1), 2)


def _stream_relations(database: Database, run: Run) -> None:
    # A stream does not say how long it is. The joins are therefore run as they are written, with
    # the small table on the right, which is the one that is held in memory.
    database.connection.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
    database.stream("relations", RELATIONS, run.files("relations"))
