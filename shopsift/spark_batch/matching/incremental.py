"""Incremental matching, which matches again only the offers that have changed.

The changed offers are matched together with the whole products of their likely matches. The result
replaces the last run's where it touches a changed offer, and is dropped elsewhere.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import places
from shopsift.dedup.arrays.sparse import Bools
from shopsift.spark_batch.engines.arrow_columns import (
    HASH,
    codes,
    flags,
    hashes,
    looked_up,
    mixed,
    values,
    whole,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.blocking_keys import exact_keys_of, keys_of
from shopsift.spark_batch.matching.earlier_joins import earlier_joins
from shopsift.spark_batch.matching.knn import nearest
from shopsift.spark_batch.matching.tasks import Matched, Matching
from shopsift.spark_batch.steps.latest_offers import Change
from shopsift.spark_batch.steps.states import not_retired
from shopsift.store.schemas import KEYS, MATCHES, RELATED_OFFERS, texts

# `is_asked` marks the offers whose neighbours are searched for. An offer that has just retired is
# one of them, since another may take its place.
_QUERY_KEYS = pa.schema([*KEYS, ("is_asked", pa.bool_()), ("is_retired", pa.bool_())])
_NODES = pa.schema([("node", HASH)])
_EXACT = pa.schema([("value", HASH), ("shop", HASH), ("node", HASH), ("is_asked", pa.bool_())])
# `old` is an offer's product in the last run, and `new` its cluster in this one.
_MEMBERS = pa.schema([*texts("old new"), ("node", HASH), ("is_marked", pa.bool_())])
_ENDS = ["offer_id", "other_offer_id"]
# `matched` and `touched` say whether a relation's first offer was matched again, and whether it
# takes the result.
_FLAGGED = pa.schema(
    [*RELATED_OFFERS, *((n, pa.bool_()) for n in ("is_new", "matched", "touched"))]
)
_NEIGHBOURS = 2
# At most this many of a shop's offers with one name, barcode or picture are matched again. They are
# enough to show that the value identifies no product.
_MOST_PER_VALUE = 50


def match_changes(
    flow: Flow, matching: Matching, offers: Dataset, last: Matched
) -> tuple[Matched, int]:
    """Return the last run's matches brought up to date, and how many offers were matched again.

    A store that has no keys is not searched for new neighbours, so only its prices may change.
    """
    assert last.adaptation
    if last.keys:
        asked = flow.keep(flow.by("offer_id", [offers, last.keys], _updated_keys, _QUERY_KEYS))
        near = nearest(flow, asked, flow.count(asked), _NEIGHBOURS)
        near = flow.map(near, lambda edges: pa.table([edges["other"]], _NODES), _NODES)
        keys = flow.select(flow.map(asked, not_retired), *KEYS.names)
    else:
        asked, keys = flow.keep(flow.map(offers, _exact_keys, _QUERY_KEYS)), None
        rivals = flow.map(last.matches, _rivals, pa.schema(texts(" ".join(_ENDS))))
        near = flow.keep(_related_to_changed(flow, offers, rivals))
    likely = _sharing_exact_keys(flow, asked, near)
    related = _related_to_changed(flow, offers, last.relations)
    wanted = flow.keep(with_their_products(flow, offers, likely, related))
    some = flow.keep(among(flow, offers, wanted))
    count = flow.count(some)

    # These offers are few but lie in as many tables as all the offers did, so they are regrouped.
    few = flow.sized(count)
    some = few.keep(few.union(some, by="offer_id"))
    their_keys = keys and few.keep(few.union(among(flow, keys, wanted), by="offer_id"))
    listed = few.map(some, not_retired)
    earlier = few.keep(earlier_joins(few, listed, among(flow, last.matches, wanted)))
    found, new_relations = matching.match_subset(few, listed, their_keys, last.adaptation, earlier)
    touched = few.keep(_touched(few, some, found))
    found = few.by("leader", [among(few, found, touched)], _with_new_leaders, MATCHES)
    matches = updated_matches(flow, last.matches, found, touched)
    relations = updated_relations(flow, last.relations, new_relations, wanted, touched)
    valid = flow.totals(asked, valid=lambda table: int((~flags(table["is_retired"])).sum()))
    return Matched(matches, relations, valid["valid"], keys, last.adaptation), count


def nodes_of(flow: Flow, offers: Dataset) -> Dataset:
    return flow.map(offers, lambda each: pa.table([hashes(each["offer_id"])], _NODES), _NODES)


def _is_changed(offers: pa.Table) -> Bools:
    return np.asarray(values(offers["change"]) == Change.CHANGED)


def _is_among(table: pa.Table, nodes: pa.Table, column: str = "offer_id") -> Bools:
    return flags(pc.is_in(pa.array(hashes(table[column])), whole(nodes["node"])))


def among(flow: Flow, dataset: Dataset, nodes: Dataset) -> Dataset:
    """Return the rows of the offers whose hashed ids are among `nodes`."""

    def step(table: pa.Table, nodes: pa.Table) -> pa.Table:
        return table.filter(_is_among(table, nodes))

    return flow.by(["offer_id", "node"], [dataset, nodes], step, dataset.schema)


def _updated_keys(offers: pa.Table, keys: pa.Table) -> pa.Table:
    """Return the last run's keys, with those of the changed offers computed again."""
    changed = offers.filter(_is_changed(offers))
    kept = keys.filter(~flags(pc.is_in(keys["offer_id"], whole(changed["offer_id"]))))
    both = pa.concat_tables([kept, keys_of(changed)])
    retired = whole(changed["offer_id"].filter(changed["is_retired"]))
    is_asked, is_retired = np.arange(len(both)) >= len(kept), pc.is_in(both["offer_id"], retired)
    return with_columns(both, _QUERY_KEYS, is_asked=is_asked, is_retired=is_retired)


def _exact_keys(offers: pa.Table) -> pa.Table:
    keys = exact_keys_of(offers := not_retired(offers))
    is_asked = pc.is_in(keys["offer_id"], whole(offers["offer_id"].filter(_is_changed(offers))))
    return with_columns(keys, _QUERY_KEYS, is_asked=is_asked, is_retired=np.zeros(len(keys), bool))


def _rivals(matches: pa.Table) -> pa.Table:
    return matches.select(["offer_id", "rival"]).drop_null().rename_columns(_ENDS)


def _sharing_exact_keys(flow: Flow, keys: Dataset, near: Dataset) -> Dataset:
    """Return the changed offers' neighbours, and all that share an exact key with either.

    Rules could link those that share an exact key, or refuse a link because of them.
    """
    exact = flow.by(["offer_id", "node"], [keys, near], _exact_values, _EXACT)
    return flow.by("value", [exact], _sharing_a_value, _NODES)


def _exact_values(keys: pa.Table, near: pa.Table) -> pa.Table:
    rows, node = values(pc.list_parent_indices(keys["exact"])), hashes(keys["offer_id"])
    is_asked = flags(keys["is_asked"]) | flags(pc.is_in(pa.array(node), whole(near["node"])))
    columns = (each[rows] for each in (hashes(keys["shop"]), node, is_asked))
    return pa.table([pc.list_flatten(keys["exact"]), *columns], _EXACT)


def _sharing_a_value(exact: pa.Table) -> pa.Table:
    asked = whole(exact["value"].filter(exact["is_asked"]))
    shared = exact.filter(pc.is_in(exact["value"], asked))
    shared = shared.sort_by([(name, "ascending") for name in ("value", "shop", "node")])
    place = places(mixed(values(shared["value"]), values(shared["shop"])))
    return shared.select(["node"]).filter(flags(shared["is_asked"]) | (place < _MOST_PER_VALUE))


def _related_to_changed(flow: Flow, offers: Dataset, relations: Dataset) -> Dataset:
    """Return the nodes of the offers that were related to a changed one in the last run."""

    def both_ways(pairs: pa.Table) -> pa.Table:
        return pa.concat_tables([pairs, pairs.select(_ENDS[::-1]).rename_columns(_ENDS)])

    def others(pairs: pa.Table, offers: pa.Table) -> pa.Table:
        changed = whole(offers["offer_id"].filter(_is_changed(offers)))
        pairs = pairs.filter(pc.is_in(pairs["offer_id"], changed))
        return pa.table([hashes(pairs["other_offer_id"])], _NODES)

    pairs = flow.map(flow.select(relations, *_ENDS), both_ways)
    return flow.by("offer_id", [pairs, flow.select(offers, "offer_id", "change")], others, _NODES)


def with_their_products(flow: Flow, offers: Dataset, *found: Dataset) -> Dataset:
    """Return the nodes of all the offers in the old products of changed and found offers."""

    def members(offers: pa.Table, *nodes: pa.Table) -> pa.Table:
        is_found = _is_among(offers, pa.concat_tables([_NODES.empty_table(), *nodes]))
        return _members(offers, offers["offer_id"], _is_changed(offers) | is_found)

    offers = flow.select(offers, "offer_id", "product_id", "change")
    marked = flow.by(["offer_id", *["node"] * len(found)], [offers, *found], members, _MEMBERS)
    return _propagate_marks(flow, marked, "old")


def _touched(flow: Flow, offers: Dataset, matches: Dataset) -> Dataset:
    """Return the nodes of the offers whose matches are replaced.

    They are the old products that had a changed offer, and the old products that the new clusters
    join to any of those. What is left of the latter may fit a third product. That one waits for a
    full run, so its id is safe.
    """

    def members(offers: pa.Table, matches: pa.Table) -> pa.Table:
        leaders = looked_up(offers["offer_id"], matches, "offer_id")["leader"]
        return _members(offers, leaders.fill_null(offers["offer_id"]), _is_changed(offers))

    offers = flow.select(offers, "offer_id", "product_id", "change")
    listed = flow.by("offer_id", [offers, matches], members, _MEMBERS)
    return _propagate_marks(flow, listed, "old", "new", "old")


def _members(offers: pa.Table, new: pa.ChunkedArray, is_marked: Bools) -> pa.Table:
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
    return flow.map(members, lambda each: each.select(["node"]).filter(each["is_marked"]), _NODES)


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
    return pa.concat_tables([old.filter(~_is_among(old, touched)), new])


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
            matched=_is_among(both, matched),
            touched=_is_among(both, touched),
        )

    def other_end(both: pa.Table, matched: pa.Table, touched: pa.Table) -> pa.Table:
        is_matched = flags(both["matched"]) & _is_among(both, matched, "other_offer_id")
        is_touched = flags(both["touched"]) | _is_among(both, touched, "other_offer_id")
        is_judged = is_matched & is_touched
        return both.filter(is_judged == flags(both["is_new"])).select(RELATED_OFFERS.names)

    nodes = [matched, touched]
    both = flow.by(["offer_id"] * 2 + ["node"] * 2, [old, new, *nodes], first_end, _FLAGGED)
    return flow.by(["other_offer_id", "node", "node"], [both, *nodes], other_end, RELATED_OFFERS)
