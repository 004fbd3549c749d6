"""Product ids. One is minted once, inherited by the greatest overlap, and never used again."""

from datetime import datetime
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_hexdigest

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.spark_batch.engines.arrow_columns import (
    Column,
    codes,
    converted,
    flags,
    looked_up,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.steps import retired_offers
from shopsift.store.schemas import ID_CHANGES, MATCHES, RUN_OFFERS, TEXT, TIME, texts

_CONFIDENCE = MATCHES.field("confidence")
_LED = RUN_OFFERS.append(pa.field("leader", TEXT)).append(_CONFIDENCE)
# `product_id` is tonight's. An offer's `old_id` lives on in its product if it has `won`.
IDENTIFIED = pa.schema([*RUN_OFFERS, _CONFIDENCE, *texts("old_id"), pa.field("won", pa.bool_())])
_MEMBERS = ("product_id", "leader", "first_seen", "offer_id", "is_retired")
# An old id, the new product that has most of its offers, how many, and the oldest of them.
_CLAIMS = pa.schema(
    [*texts("product_id leader"), ("offers", pa.int64()), ("first_seen", TIME), *texts("offer_id")]
)
_OLDEST_FIRST = [("first_seen", "ascending"), ("offer_id", "ascending")]
_STRONGEST_FIRST = [("offers", "descending"), *_OLDEST_FIRST]


def with_ids(flow: Flow, offers: Dataset, matches: Dataset, run: int, has_retired: bool) -> Dataset:
    """Kept, with the offers of a product in one table. `run` counts the store's runs from 1."""
    matches = flow.select(matches, "offer_id", "leader", "confidence")
    inputs = [led := flow.by("offer_id", [offers, matches], _with_leaders, _LED)]
    if run > 1:
        members = flow.map(flow.select(led, *_MEMBERS), pa.Table.drop_null)
        heirs = [retired_offers.successors(flow, led)] if has_retired else []
        claims = flow.by("product_id", [members, *heirs], _claims, _CLAIMS)
        if has_retired:
            led = flow.by("product_id", [led, claims], retired_offers.following, _LED)
        inputs = [led, claims]
    return flow.keep(flow.by("leader", inputs, partial(_identified, run), IDENTIFIED))


def id_changes(time: datetime, offers: pa.Table) -> pa.Table:
    """A row for each old id and each other product that has some of its offers now."""
    moved = offers.select(["old_id", "product_id", "won"])
    moved = moved.filter(pc.field("old_id") != pc.field("product_id"))
    counted = moved.group_by(moved.column_names).aggregate([([], "count_all")])
    return with_columns(
        counted,
        ID_CHANGES,
        product_id=counted["old_id"],
        change=pc.if_else(counted["won"], "merged", "split"),
        new_product_id=counted["product_id"],
        offer_count=counted["count_all"],
        changed_at=pa.repeat(pa.scalar(time, TIME), len(counted)),
    )


def _with_leaders(offers: pa.Table, matches: pa.Table) -> pa.Table:
    """An offer that was linked to none, an invalid one too, is a product of its own."""
    found = looked_up(offers["offer_id"], matches, "offer_id")
    alone = pc.if_else(offers["is_retired"], offers["product_id"], offers["offer_id"])
    leaders = found["leader"].fill_null(alone)
    return with_columns(offers, _LED, leader=leaders, confidence=found["confidence"])


def _claims(members: pa.Table, heirs: pa.Table | None = None) -> pa.Table:
    """Retired offers have a say only where a product has no others."""
    product, is_live = codes(members["product_id"]), ~flags(members["is_retired"])
    members = members.filter(is_live | (np.bincount(product, is_live)[product] == 0))
    if heirs is not None:
        heir = looked_up(members["product_id"], heirs.sort_by("leader"), "product_id")["leader"]
        leaders = pc.if_else(members["is_retired"], heir, None).fill_null(members["leader"])
        members = with_columns(members, members.schema, leader=leaders)
    members = members.sort_by(_OLDEST_FIRST)
    old, new = (codes(members[name]).astype(np.int64) for name in ("product_id", "leader"))
    _, oldest, counts = np.unique(old << 32 | new, return_index=True, return_counts=True)
    order = np.lexsort((oldest, -counts, old[oldest]))
    best = order[starts(old[oldest[order]])]
    return with_columns(members.take(oldest[best]), _CLAIMS, offers=counts[best])


def _identified(run: int, offers: pa.Table, claims: pa.Table | None = None) -> pa.Table:
    claims = _CLAIMS.empty_table() if claims is None else claims.sort_by(_STRONGEST_FIRST)
    offers = retired_offers.without_strays(offers)
    inherited = looked_up(offers["leader"], claims, "leader")["product_id"]
    without = offers.select(_MEMBERS).filter(inherited.is_null()).sort_by(_OLDEST_FIRST)
    minted = _minted(run, looked_up(offers["leader"], without, "leader")["offer_id"])
    winners = looked_up(offers["product_id"], claims, "product_id")["leader"]
    return with_columns(
        offers,
        IDENTIFIED,
        product_id=inherited.fill_null(minted),
        old_id=offers["product_id"],
        won=flags(pc.equal(winners, offers["leader"])),
    )


def _minted(run: int, oldest: pa.ChunkedArray) -> Column:
    """From a product's oldest offer. Later that may leave it, and found a second one."""
    if run > 1:
        oldest = converted(oldest, lambda each: xxh3_128_hexdigest(f"{run} {each}".encode())[:20])
    return pc.binary_join_element_wise("p", oldest, "")
