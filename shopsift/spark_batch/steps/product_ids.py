"""Stable product ids: an id passes to the cluster with most of its offers, and is never reused."""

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
_WITH_LEADERS = RUN_OFFERS.append(pa.field("leader", TEXT)).append(_CONFIDENCE)
# `product_id` is this run's and `old_id` the last run's. `won` says that the offer's cluster has
# the best claim to `old_id`, which then either stays its id or is merged into that.
IDENTIFIED = pa.schema([*RUN_OFFERS, _CONFIDENCE, *texts("old_id"), pa.field("won", pa.bool_())])
_MEMBERS = ("product_id", "leader", "first_seen", "offer_id", "is_retired")
# A claim has an old id, the cluster that has most of its offers, their number, and the oldest of
# them.
_CLAIMS = pa.schema(
    [*texts("product_id leader"), ("offers", pa.int64()), ("first_seen", TIME), *texts("offer_id")]
)
_OLDEST_FIRST = [("first_seen", "ascending"), ("offer_id", "ascending")]
_STRONGEST_FIRST = [("offers", "descending"), *_OLDEST_FIRST]


def with_ids(
    flow: Flow,
    offers: Dataset,
    matches: Dataset,
    run: int,
    has_retired: bool,
    pointed_at: list[str],
) -> Dataset:
    """Return the offers with product ids, as a kept dataset with each product in one table.

    `run` counts the store's runs from 1. The offers `pointed_at` have just been taken out of
    their products or put back, and do not decide which id those have.
    """
    matches = flow.select(matches, "offer_id", "leader", "confidence")
    inputs = [with_leaders := flow.by("offer_id", [offers, matches], _with_leaders, _WITH_LEADERS)]
    if run > 1:
        members = flow.map(flow.select(with_leaders, *_MEMBERS), pa.Table.drop_null)
        successors = [retired_offers.successors(flow, with_leaders)] if has_retired else []
        claims = flow.by(
            "product_id", [members, *successors], partial(_claims, pointed_at), _CLAIMS
        )
        if has_retired:
            with_leaders = flow.by(
                "product_id", [with_leaders, claims], retired_offers.following, _WITH_LEADERS
            )
        inputs = [with_leaders, claims]
    return flow.keep(flow.by("leader", inputs, partial(_assign_ids, run), IDENTIFIED))


def id_changes(time: datetime, offers: pa.Table) -> pa.Table:
    """Return a row for each old id and each other product that has some of its offers."""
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
    """Add each offer's leader. An unmatched or invalid offer is a cluster of its own."""
    found = looked_up(offers["offer_id"], matches, "offer_id")
    alone = pc.if_else(offers["is_retired"], offers["product_id"], offers["offer_id"])
    leaders = found["leader"].fill_null(alone)
    return with_columns(offers, _WITH_LEADERS, leader=leaders, confidence=found["confidence"])


def _claims(
    pointed_at: list[str], members: pa.Table, successors: pa.Table | None = None
) -> pa.Table:
    """Return the cluster with the best claim to each old id.

    Retired offers count only where a product has no others.
    """
    product, is_live = codes(members["product_id"]), ~flags(members["is_retired"])
    members = members.filter(is_live | (np.bincount(product, is_live)[product] == 0))
    if successors is not None:
        successors = successors.sort_by("leader")
        successor = looked_up(members["product_id"], successors, "product_id")["leader"]
        leaders = pc.if_else(members["is_retired"], successor, None).fill_null(members["leader"])
        members = with_columns(members, members.schema, leader=leaders)
    members = members.sort_by(_OLDEST_FIRST)
    old, new = (codes(members[name]).astype(np.int64) for name in ("product_id", "leader"))
    _, oldest, claim = np.unique(old << 32 | new, return_index=True, return_inverse=True)
    has_vote = ~flags(pc.is_in(members["offer_id"], pa.array(pointed_at, TEXT)))
    counts = np.bincount(claim, has_vote).astype(np.int64)
    order = np.lexsort((oldest, -counts, old[oldest]))
    best = order[starts(old[oldest[order]])]
    return with_columns(members.take(oldest[best]), _CLAIMS, offers=counts[best])


def _assign_ids(run: int, offers: pa.Table, claims: pa.Table | None = None) -> pa.Table:
    """Give each cluster the old id to which it has its strongest claim, or else a new id."""
    claims = _CLAIMS.empty_table() if claims is None else claims.sort_by(_STRONGEST_FIRST)
    offers = retired_offers.without_strays(offers)
    inherited = looked_up(offers["leader"], claims, "leader")["product_id"]
    without = offers.select(_MEMBERS).filter(inherited.is_null()).sort_by(_OLDEST_FIRST)
    new_ids = _new_ids(run, looked_up(offers["leader"], without, "leader")["offer_id"])
    winners = looked_up(offers["product_id"], claims, "product_id")["leader"]
    return with_columns(
        offers,
        IDENTIFIED,
        product_id=inherited.fill_null(new_ids),
        old_id=offers["product_id"],
        won=flags(pc.equal(winners, offers["leader"])),
    )


def _new_ids(run: int, oldest: pa.ChunkedArray) -> Column:
    """Return ids made from each cluster's oldest offer.

    That offer may later leave its product and start another, so the run's number goes into the id
    too.
    """
    if run > 1:
        oldest = converted(oldest, lambda each: xxh3_128_hexdigest(f"{run} {each}".encode())[:20])
    return pc.binary_join_element_wise("p", oldest, "")
