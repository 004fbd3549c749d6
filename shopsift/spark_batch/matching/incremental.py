"""Incremental matching, which matches again only the offers that have changed.

The changed offers are matched together with the whole products of their likely matches. The result
replaces the last run's where it touches a changed offer, and is dropped elsewhere. What the model
had joined stays joined and what it had kept apart stays apart, unless a changed offer is involved.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.spark_batch.engines.arrow_columns import (
    HASH,
    codes,
    flags,
    hashes,
    looked_up,
    whole,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.earlier_joins import earlier_joins
from shopsift.spark_batch.matching.likely_matches import likely_matches, rivals_of_changed
from shopsift.spark_batch.matching.nodes import NODES, among, is_among, is_changed
from shopsift.spark_batch.matching.tasks import Matched, Matching
from shopsift.spark_batch.steps.states import not_retired
from shopsift.store.schemas import MATCHES, RELATED_OFFERS, texts

# `old` is an offer's product in the last run, and `new` its cluster in this one.
_MEMBERS = pa.schema([*texts("old new"), ("node", HASH), ("is_marked", pa.bool_())])
# `matched` and `touched` say whether a relation's first offer was matched again, and whether it
# takes the result.
_FLAGGED = pa.schema(
    [*RELATED_OFFERS, *((n, pa.bool_()) for n in ("is_new", "matched", "touched"))]
)


def match_changes(
    flow: Flow, matching: Matching, offers: Dataset, last: Matched
) -> tuple[Matched, int]:
    """Return the last run's matches brought up to date, and how many offers were matched again."""
    assert last.adaptation
    likely, keys, valid = likely_matches(flow, offers, last)
    wanted = flow.keep(with_their_products(flow, offers, *likely))
    some = flow.keep(among(flow, offers, wanted))
    count = flow.count(some)

    # These offers are few but lie in as many tables as all the offers did, so they are regrouped.
    few = flow.sized(count)
    some = few.keep(few.union(some, by="offer_id"))
    their_keys = keys and few.keep(few.union(among(flow, keys, wanted), by="offer_id"))
    listed = few.map(some, not_retired)
    earlier = few.keep(earlier_joins(few, some, among(flow, last.matches, wanted)))
    found, new_relations = matching.match_subset(few, listed, their_keys, last.adaptation, earlier)
    touched = few.keep(_touched(few, some, found, rivals_of_changed(few, some, found)))
    found = few.by("leader", [among(few, found, touched)], _with_new_leaders, MATCHES)
    matches = updated_matches(flow, last.matches, found, touched)
    relations = updated_relations(flow, last.relations, new_relations, wanted, touched)
    return Matched(matches, relations, valid, keys, last.adaptation), count


def with_their_products(flow: Flow, offers: Dataset, *found: Dataset) -> Dataset:
    """Return the nodes of all the offers in the old products of changed and found offers."""

    def members(offers: pa.Table, *nodes: pa.Table) -> pa.Table:
        return _members(offers, offers["offer_id"], nodes)

    offers = flow.select(offers, "offer_id", "product_id", "change")
    marked = flow.by(["offer_id", *["node"] * len(found)], [offers, *found], members, _MEMBERS)
    return _propagate_marks(flow, marked, "old")


def _touched(flow: Flow, offers: Dataset, matches: Dataset, *rivals: Dataset) -> Dataset:
    """Return the nodes of the offers whose matches are replaced.

    They are the old products that had a changed offer or have one of its `rivals`, and the old
    products that the new clusters join to any of those. What is left of the latter may fit a third
    product. That one waits for a full run, so its id is safe.
    """

    def members(offers: pa.Table, matches: pa.Table, *nodes: pa.Table) -> pa.Table:
        leaders = looked_up(offers["offer_id"], matches, "offer_id")["leader"]
        return _members(offers, leaders.fill_null(offers["offer_id"]), nodes)

    offers = flow.select(offers, "offer_id", "product_id", "change")
    listed = flow.by(
        ["offer_id", "offer_id", *["node"] * len(rivals)],
        [offers, matches, *rivals],
        members,
        _MEMBERS,
    )
    return _propagate_marks(flow, listed, "old", "new", "old")


def _members(offers: pa.Table, new: pa.ChunkedArray, nodes: Sequence[pa.Table]) -> pa.Table:
    """Return the offers as `_MEMBERS`, marked if they have changed or are among the nodes."""
    is_found = is_among(offers, pa.concat_tables([NODES.empty_table(), *nodes]))
    is_marked = is_changed(offers) | is_found
    old = offers["product_id"].fill_null(offers["offer_id"])
    return pa.table([old, new, hashes(offers["offer_id"]), is_marked], _MEMBERS)


def _propagate_marks(flow: Flow, members: Dataset, *products: str) -> Dataset:
    """Spread the mark through the products of each column in turn, and return the marked nodes."""

    def step(column: str, members: pa.Table) -> pa.Table:
        product = codes(members[column])
        is_marked = np.bincount(product, flags(members["is_marked"]))[product] > 0
        return with_columns(members, _MEMBERS, is_marked=is_marked)

    for column in products:
        members = flow.by(column, [members], partial(step, column), _MEMBERS)
    return flow.map(members, lambda each: each.select(["node"]).filter(each["is_marked"]), NODES)


def updated_matches(flow: Flow, old: Dataset, new: Dataset, touched: Dataset) -> Dataset:
    inputs = [old, new, touched]
    return flow.keep(flow.by(["offer_id", "offer_id", "node"], inputs, _replaced, MATCHES))


def _with_new_leaders(matches: pa.Table) -> pa.Table:
    """Mend the leaders and links of clusters from which untouched offers have been removed."""
    matches = matches.sort_by("offer_id")
    leaders = looked_up(matches["leader"], matches, "leader")["offer_id"]
    is_there = pc.is_in(matches["matched_to"], whole(matches["offer_id"]))
    link = ("matched_to", "confidence", "reasons")
    kept = {name: pc.if_else(is_there, matches[name], None) for name in link}
    return with_columns(matches, MATCHES, leader=leaders, **kept)


def _replaced(old: pa.Table, new: pa.Table, touched: pa.Table) -> pa.Table:
    return pa.concat_tables([old.filter(~is_among(old, touched)), new])


def updated_relations(
    flow: Flow, old: Dataset, new: Dataset, matched: Dataset, touched: Dataset
) -> Dataset:
    """Return the new relations of touched offers, and the old ones that were not judged again."""

    def first_end(old: pa.Table, new: pa.Table, matched: pa.Table, touched: pa.Table) -> pa.Table:
        both = pa.concat_tables([old, new])
        return with_columns(
            both,
            _FLAGGED,
            is_new=np.arange(len(both)) >= len(old),
            matched=is_among(both, matched),
            touched=is_among(both, touched),
        )

    def other_end(both: pa.Table, matched: pa.Table, touched: pa.Table) -> pa.Table:
        is_matched = flags(both["matched"]) & is_among(both, matched, "other_offer_id")
        is_touched = flags(both["touched"]) | is_among(both, touched, "other_offer_id")
        is_judged = is_matched & is_touched
        return both.filter(is_judged == flags(both["is_new"])).select(RELATED_OFFERS.names)

    nodes = [matched, touched]
    both = flow.by(["offer_id"] * 2 + ["node"] * 2, [old, new, *nodes], first_end, _FLAGGED)
    return flow.by(["other_offer_id", "node", "node"], [both, *nodes], other_end, RELATED_OFFERS)
