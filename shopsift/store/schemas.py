"""The columns of the store's Parquet files."""

from collections.abc import Iterable
from decimal import Decimal

import pyarrow as pa

from shopsift.records import LIST_SOURCE, OFFER_FIELDS, PAGES_SOURCE

TEXT = pa.string()
PRICE = pa.decimal128(18, 6)
TIME = pa.timestamp("ms", tz="UTC")


def texts(names: str) -> list[pa.Field]:
    """Return a string column for each of the space-separated names."""
    return [pa.field(name, TEXT) for name in names.split()]


def other_end(names: Iterable[str]) -> list[str]:
    """Return the names that these columns have for the second offer or product of a pair."""
    return [f"other_{name}" for name in names]


def source_in_format_1(page_url: str | None) -> str:
    """Return the source of an observation that was stored before observations named theirs."""
    return PAGES_SOURCE if page_url else LIST_SOURCE


_ARROW_TYPES = {
    str: TEXT,
    Decimal: PRICE,
    bool: pa.bool_(),
    tuple[str, ...]: pa.list_(TEXT),
    dict[str, str]: pa.map_(TEXT, TEXT),
}
OFFER_SCHEMA = pa.schema((name, _ARROW_TYPES[each.type]) for name, each in OFFER_FIELDS.items())
_OFFER_COLUMNS = [*texts("shop"), *OFFER_SCHEMA, pa.field("is_variant", pa.bool_())]

OBSERVATIONS = pa.schema(
    [
        *texts("offer_id"),
        *_OFFER_COLUMNS,
        pa.field("observed_at", TIME),
        *texts("crawl_id page_url"),
        pa.field("revision", pa.int32()),
        *texts("source"),
    ]
)
ABSENCES = pa.schema(
    [*texts("offer_id shop source reason"), pa.field("observed_at", TIME), *texts("crawl_id")]
)
PAGES = pa.schema(
    [
        *texts("shop url key title text"),
        pa.field("links", pa.list_(TEXT)),
        pa.field("offer_ids", pa.list_(TEXT)),
        *texts("md5 simhash signature fingerprint duplicate_of duplicate_reason"),
        pa.field("fetched_at", TIME),
        *texts("crawl_id"),
    ]
)
ALIASES = pa.schema(texts("offer_id key name sku gtin mpn brand image description language"))
SEGMENT_TABLES = {
    "observations": OBSERVATIONS,
    "absences": ABSENCES,
    "pages": PAGES,
    "aliases": ALIASES,
}
ADDRESSES = pa.schema(texts("key url state reason cause"))
LINK_CHECKS = pa.schema(
    {
        "digest": pa.string(),
        "is_fetched": pa.bool_(),
        "wait": pa.int32(),
        "nights_passed": pa.int32(),
    }
)

_SEEN = [pa.field("first_seen", TIME), pa.field("last_seen", TIME)]
_STATE = [*texts("source state"), pa.field("gone_at", TIME)]
OFFERS = pa.schema([*texts("offer_id product_id"), *_OFFER_COLUMNS, *_SEEN, *_STATE])
# An offer is retired if its shop no longer shows it, and it is therefore no longer matched.
RUN_OFFERS = OFFERS.append(pa.field("is_retired", pa.bool_()))
# These fields say what a price is, and are shown wherever it is.
PRICE_NOTES = ("is_from_price", "is_vat_computed", "member_price", "promotion")
PRODUCT_OFFER = pa.struct(
    [
        *texts("offer_id shop"),
        pa.field("price", PRICE),
        *texts("currency availability url"),
        pa.field("last_seen", TIME),
        pa.field("listed", pa.bool_()),
        *texts("state"),
        *map(OFFER_SCHEMA.field, PRICE_NOTES),
    ]
)
PRODUCTS = pa.schema(
    [
        *texts("product_id name brand gtin category"),
        pa.field("shop_count", pa.int64()),
        pa.field("offer_count", pa.int64()),
        pa.field("confidence", pa.float64()),
        pa.field("min_price", PRICE),
        pa.field("max_price", PRICE),
        *texts("currency cheapest_shop cheapest_url image_url"),
        pa.field("last_seen", TIME),
        pa.field("offers", pa.list_(PRODUCT_OFFER)),
        *texts("state"),
        pa.field("price_seen", TIME),
        OFFER_SCHEMA.field("is_from_price"),
    ]
)
ID_CHANGES = pa.schema(
    [
        *texts("product_id change new_product_id"),
        pa.field("offer_count", pa.int64()),
        pa.field("changed_at", TIME),
    ]
)
KEYS = pa.schema(
    [*texts("offer_id shop"), pa.field("keys", pa.list_(TEXT)), ("exact", pa.list_(pa.uint64()))]
)
MATCHES = pa.schema(
    [
        *texts("offer_id leader matched_to"),
        pa.field("confidence", pa.float64()),
        *texts("reasons rival"),
        pa.field("rival_confidence", pa.float64()),
        *texts("refusal"),
    ]
)
# A relation is a possible match or another pack. `reason` says why the two were not joined.
RELATED_OFFERS = pa.schema(
    [*texts("offer_id other_offer_id relation"), ("confidence", pa.float64()), *texts("reason")]
)
# A run keeps one pair of offers for each related pair of products, and says this of each offer.
RELATED_END = ["product_id", "offer_id", "shop", "name", "url"]
RELATIONS = pa.schema(
    [
        *((name, TEXT) for name in (*RELATED_END, *other_end(RELATED_END))),
        *map(RELATED_OFFERS.field, ("relation", "confidence", "reason")),
    ]
)
DECISIONS = pa.schema([*texts("left_id right_id"), ("label", pa.int8()), ("decided_at", TIME)])
LINKED = pa.schema([*texts("left_id right_id"), ("similarity", pa.float64())])
ADAPTATION = pa.schema(texts("json"))
# A run keeps this of each offer that was removed, so that it can be restored to its product.
REMOVED_OFFERS = pa.schema([*texts("offer_id product_id shop"), MATCHES.field("confidence")])
RUN_TABLES = {
    "offers": RUN_OFFERS,
    "products": PRODUCTS,
    "matches": MATCHES,
    "relations": RELATIONS,
    "id_changes": ID_CHANGES,
    "keys": KEYS,
    "adaptation": ADAPTATION,
    "removed_offers": REMOVED_OFFERS,
    "unrevised_matches": MATCHES,
    "unrevised_relations": RELATED_OFFERS,
}
# A file may lack any of these columns, if it was written before the column existed.
OPTIONAL_COLUMNS = pa.schema([*OFFER_SCHEMA, *_STATE, PRODUCTS.field("price_seen")])
