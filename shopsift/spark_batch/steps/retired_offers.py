"""Which product a retired offer belongs to. It is not matched, so it follows other offers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.rules.exact_match import is_in_store_code
from shopsift.spark_batch.engines.arrow_columns import (
    flags,
    looked_up,
    same,
    values,
    whole,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.records import with_condition
from shopsift.store.schemas import texts

_SUCCESSORS = pa.schema(texts("product_id leader"))
_NEEDED = (
    "offer_id",
    "product_id",
    "leader",
    "gtin",
    "condition",
    "first_seen",
    "last_seen",
    "is_retired",
)


def successors(flow: Flow, offers: Dataset) -> Dataset:
    """Return for each retired offer's product the cluster that has taken over its barcode."""
    barcoded = flow.map(flow.select(offers, *_NEEDED), _with_barcodes)
    return flow.by("gtin", [barcoded], _successors, _SUCCESSORS)


def following(offers: pa.Table, claims: pa.Table) -> pa.Table:
    """Move each retired offer into the cluster that claims its product's id."""
    successor = looked_up(offers["product_id"], claims, "product_id")["leader"]
    leaders = pc.if_else(offers["is_retired"], successor, offers["leader"])
    return with_columns(offers, offers.schema, leader=leaders)


def without_strays(offers: pa.Table) -> pa.Table:
    """Split off, as a cluster of their own, retired offers that would join another barcode."""
    is_retired, gtins = flags(offers["is_retired"]), _barcodes(offers)
    if not is_retired.any():
        return offers
    barcoded = pa.table({"leader": offers["leader"], "gtin": gtins, "is_retired": is_retired})
    # A listed offer's barcode comes first.
    barcoded = barcoded.drop_null().sort_by([("is_retired", "ascending"), ("gtin", "ascending")])
    theirs = looked_up(offers["leader"], barcoded, "leader")["gtin"]
    differs = is_retired & flags(pc.not_equal(gtins, theirs))
    strayed = whole(offers["product_id"].filter(differs))
    is_stray = is_retired & flags(pc.is_in(offers["product_id"], strayed))
    apart = pc.binary_join_element_wise(offers["product_id"], "strays", " ")
    return with_columns(offers, offers.schema, leader=pc.if_else(is_stray, apart, offers["leader"]))


def _barcodes(offers: pa.Table) -> pa.ChunkedArray:
    return with_condition(pc.utf8_lpad(offers["gtin"], 14, "0"), offers)


def _with_barcodes(offers: pa.Table) -> pa.Table:
    offers = offers.filter(offers["gtin"].is_valid())
    return with_columns(offers, offers.schema, gtin=_barcodes(offers))


def _successors(offers: pa.Table) -> pa.Table:
    is_retired = flags(offers["is_retired"])
    retired, listed = offers.filter(is_retired), offers.filter(~is_retired)
    oldest = looked_up(retired["gtin"], listed.sort_by("first_seen"), "gtin")
    # Two offers that were on sale together have been compared already, and found to differ.
    is_later = flags(pc.greater(oldest["first_seen"], retired["last_seen"]))
    reused = pa.concat_arrays(
        [_shared_barcodes(listed, "leader"), _shared_barcodes(retired, "product_id")]
    )
    is_reused = flags(pc.is_in(retired["gtin"], reused))
    is_in_store = np.fromiter(map(is_in_store_code, values(retired["gtin"])), bool, len(retired))
    found = pa.table([retired["product_id"], oldest["leader"]], _SUCCESSORS)
    return found.filter(is_later & ~is_reused & ~is_in_store)


def _shared_barcodes(offers: pa.Table, product: str) -> pa.Array:
    """Return the barcodes that more than one product has."""
    first = looked_up(offers["gtin"], offers, "gtin")[product]
    return whole(offers["gtin"].filter(~same(offers[product], first)))
