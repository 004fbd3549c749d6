"""Arrow tables of the records, listings and links that matching works on."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.offers.identifiers import FORMS, Identifiers
from shopsift.dedup.offers.image_keys import picture_of
from shopsift.dedup.products.parsing.name_similarity import normal_name
from shopsift.dedup.products.record import MATCHED_DESCRIPTION, Link, Listing, Reason, Record
from shopsift.spark_batch.engines.arrow_columns import (
    HASH,
    Column,
    converted,
    flags,
    table_of,
    values,
    with_columns,
)
from shopsift.store.schemas import TEXT

RECORDS = pa.schema([(name, TEXT) for name in Record._fields])
# A link carries only those fields of its two records that clustering needs.
_LINK_FIELDS = ("offer_id", "shop", *Identifiers._fields)
LINKS = pa.schema(
    [("reason", pa.int8())]
    + [(f"{side}_{name}", TEXT) for side in ("left", "right") for name in _LINK_FIELDS]
)
_LISTING_TYPES = {"price": pa.float64(), "is_translation": pa.bool_(), "partition": HASH}
LISTINGS = pa.schema([(name, _LISTING_TYPES.get(name, TEXT)) for name in Listing._fields])
_DETAILS = ("sku", "description", "url", "image_url", "currency")


def valid_records(offers: pa.Table, identifiers: Sequence[str] = Identifiers._fields) -> pa.Table:
    """Return the offers' records, without the invalid ones, whose name has no letter or digit."""
    return _named(_records(offers, identifiers))


def thesis_records(offers: pa.Table) -> pa.Table:
    """Return the records for the method `snm`, whose only identifier is the image.

    It also takes for invalid an offer that has none of `_DETAILS`.
    """
    details = [flags(pc.not_equal(offers[name], "")) for name in _DETAILS]
    records = _records(offers, ["image"])
    return _named(records.filter(np.logical_or.reduce(details)))


def translated_records(offers: pa.Table) -> pa.Table:
    """Return a record for each of an offer's names in other languages."""
    return valid_records(_translations(offers))


def listings(offers: pa.Table) -> pa.Table:
    """Return a listing for each name of each valid offer."""
    own, is_valid = _listings(offers, is_translation=False)
    others, has_name = _listings(_translations(offers.filter(is_valid)), is_translation=True)
    return pa.concat_tables([own.filter(is_valid), others.filter(has_name)])


def with_condition(texts: Column, offers: pa.Table) -> Column:
    """Add "Used" or "Refurbished" to the names or barcodes of the offers that are not new.

    Second-hand goods have the name and the barcode of new ones, but are another product.
    """
    marked = pc.binary_join_element_wise(texts, offers["condition"], " ")
    return pc.if_else(flags(pc.not_equal(offers["condition"], "New")), marked, texts)


def records_in(table: pa.Table) -> list[Record]:
    return list(map(Record, *(values(table[name]) for name in Record._fields)))


def listings_in(table: pa.Table) -> list[Listing]:
    return list(map(Listing, *(table[name].to_pylist() for name in Listing._fields)))


def links_table(links: Iterable[Link]) -> pa.Table:
    fields = attrgetter(*_LINK_FIELDS)
    return table_of(((reason, *fields(a), *fields(b)) for reason, a, b in links), LINKS)


def links_in(table: pa.Table) -> list[Link]:
    def side(offer_id: str, shop: str, *identifiers: str | None) -> Record:
        return Record(offer_id, shop, "", None, *identifiers)

    rows = zip(*(values(table[name]).tolist() for name in LINKS.names), strict=True)
    half = 1 + len(_LINK_FIELDS)
    return [Link(Reason(row[0]), side(*row[1:half]), side(*row[half:])) for row in rows]


def _records(offers: pa.Table, identifiers: Sequence[str]) -> pa.Table:
    """Return the offers' records with the named identifiers, leaving the others null."""
    found = dict.fromkeys(Identifiers._fields, pa.nulls(len(offers), TEXT))
    for identifier in identifiers:
        field, form = FORMS[identifier]
        found[identifier] = converted(offers[field], form)
    found["image"] = converted(found["image"], picture_of)
    found["gtin"] = with_condition(found["gtin"], offers)
    if "sku" in identifiers:
        # Variants on one page are different products whatever codes they share, so each gets an SKU
        # of its own.
        own = pc.binary_join_element_wise(found["sku"].fill_null(""), offers["offer_id"], "#")
        found["sku"] = pc.if_else(flags(offers["is_variant"]), own, found["sku"])
    amount = pc.ascii_lpad(offers["price"].cast(TEXT), 19, "0")
    price = pc.binary_join_element_wise(amount, offers["currency"].fill_null(""), " ")
    name = converted(with_condition(offers["name"], offers), normal_name)
    return with_columns(offers, RECORDS, name=name, price=price, **found)


def _named(records: pa.Table) -> pa.Table:
    return records.filter(pc.field("name") != "")


def _translations(offers: pa.Table) -> pa.Table:
    names = offers["other_names"]
    repeated = offers.take(pc.list_parent_indices(names))
    return with_columns(repeated, offers.schema, name=pc.list_flatten(names))


def _listings(offers: pa.Table, *, is_translation: bool) -> tuple[pa.Table, pa.Array]:
    """Return the offers' listings, and whether each has a valid name."""
    records = _records(offers, ["sku", "gtin", "image"])
    table = with_columns(
        offers,
        LISTINGS,
        name=with_condition(offers["name"], offers),
        description=pc.utf8_slice_codeunits(offers["description"], 0, MATCHED_DESCRIPTION),
        # The cast goes by way of text, which rounds as Python does.
        price=offers["price"].cast(TEXT).cast(pa.float64()),
        **{identifier: records[identifier] for identifier in ("sku", "gtin", "image")},
        is_translation=pa.repeat(is_translation, len(offers)),
        partition=np.zeros(len(offers), np.uint64),
    )
    return table, flags(pc.not_equal(records["name"], ""))
