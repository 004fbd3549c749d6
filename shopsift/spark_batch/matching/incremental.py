"""A night's matching of only what has changed.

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
from shopsift.spark_batch.matching.blocking_keys import keys_of
from shopsift.spark_batch.matching.knn import nearest
from shopsift.spark_batch.matching.tasks import Matched, Matching
from shopsift.spark_batch.steps.absences import not_retired
from shopsift.spark_batch.steps.latest_offers import Change
from shopsift.store.schemas import KEYS, MATCHES, texts

# An offer that has just retired is asked about too: another may take its place.
_ASKED = pa.schema([*KEYS, ("is_asked", pa.bool_()), ("is_retired", pa.bool_())])
_NODES = pa.schema([("node", HASH)])
_EXACT = pa.schema([("value", HASH), ("shop", HASH), ("node", HASH), ("is_asked", pa.bool_())])
# An offer's product in the last run, and tonight.
_MEMBERS = pa.schema([*texts("old new"), ("node", HASH), ("is_marked", pa.bool_())])
_NEIGHBOURS = 2
# Of a shop's offers with one name, barcode or picture. So many show that it is no one's own.
_MOST_SHARERS = 50


def match_changes(
    flow: Flow, matching: Matching, offers: Dataset, last: Matched
) -> tuple[Matched, int]:
    """And the number of offers that were looked at again."""
    assert last.keys
    assert last.adaptation
    asked = flow.keep(flow.by("offer_id", [offers, last.keys], _keys_today, _ASKED))
    likely = _likely_matches(flow, asked)
    wanted = flow.keep(_with_their_products(flow, offers, likely))
    keys = flow.select(flow.map(asked, not_retired), *KEYS.names)
    some, their_keys = (flow.keep(_among(flow, each, wanted)) for each in (offers, keys))
    count = flow.count(some)

    # Few, but in as many tables as all the offers were.
    few = flow.sized(count)
    some, their_keys = (few.keep(few.union(each, by="offer_id")) for each in (some, their_keys))
    found = matching.of_some(few, few.map(some, not_retired), their_keys, last.adaptation)
    touched = few.keep(_touched(few, some, found))
    found = few.by("leader", [_among(few, found, touched)], _led_anew, MATCHES)
    inputs = [last.matches, found, touched]
    matches = flow.keep(flow.by(["offer_id", "offer_id", "node"], inputs, _replaced, MATCHES))
    valid = flow.totals(asked, valid=lambda table: int((~flags(table["is_retired"])).sum()))
    return Matched(matches, valid["valid"], keys, last.adaptation), count


def _is_changed(offers: pa.Table) -> Bools:
    return np.asarray(values(offers["change"]) == Change.CHANGED)


def _is_among(table: pa.Table, nodes: pa.Table) -> Bools:
    return flags(pc.is_in(pa.array(hashes(table["offer_id"])), whole(nodes["node"])))


def _among(flow: Flow, dataset: Dataset, nodes: Dataset) -> Dataset:
    def step(table: pa.Table, nodes: pa.Table) -> pa.Table:
        return table.filter(_is_among(table, nodes))

    return flow.by(["offer_id", "node"], [dataset, nodes], step, dataset.schema)


def _keys_today(offers: pa.Table, keys: pa.Table) -> pa.Table:
    changed = offers.filter(_is_changed(offers))
    kept = keys.filter(~flags(pc.is_in(keys["offer_id"], whole(changed["offer_id"]))))
    both = pa.concat_tables([kept, keys_of(changed)])
    retired = whole(changed["offer_id"].filter(changed["is_retired"]))
    is_asked, is_retired = np.arange(len(both)) >= len(kept), pc.is_in(both["offer_id"], retired)
    return with_columns(both, _ASKED, is_asked=is_asked, is_retired=is_retired)


def _likely_matches(flow: Flow, keys: Dataset) -> Dataset:
    """The nearest offers, and all that rules could link to either or take for their rivals."""
    near = nearest(flow, keys, flow.count(keys), _NEIGHBOURS)
    near = flow.map(near, lambda bonds: pa.table([bonds["other"]], _NODES), _NODES)
    exact = flow.by(["offer_id", "node"], [keys, near], _exact_values, _EXACT)
    return flow.by("value", [exact], _sharers, _NODES)


def _exact_values(keys: pa.Table, near: pa.Table) -> pa.Table:
    rows, node = values(pc.list_parent_indices(keys["exact"])), hashes(keys["offer_id"])
    is_asked = flags(keys["is_asked"]) | flags(pc.is_in(pa.array(node), whole(near["node"])))
    columns = (each[rows] for each in (hashes(keys["shop"]), node, is_asked))
    return pa.table([pc.list_flatten(keys["exact"]), *columns], _EXACT)


def _sharers(exact: pa.Table) -> pa.Table:
    asked = whole(exact["value"].filter(exact["is_asked"]))
    shared = exact.filter(pc.is_in(exact["value"], asked))
    shared = shared.sort_by([(name, "ascending") for name in ("value", "shop", "node")])
    place = places(mixed(values(shared["value"]), values(shared["shop"])))
    return shared.select(["node"]).filter(flags(shared["is_asked"]) | (place < _MOST_SHARERS))


def _with_their_products(flow: Flow, offers: Dataset, found: Dataset) -> Dataset:
    def members(offers: pa.Table, nodes: pa.Table) -> pa.Table:
        return _members(offers, offers["offer_id"], _is_changed(offers) | _is_among(offers, nodes))

    offers = flow.select(offers, "offer_id", "product_id", "change")
    return _spread(flow, flow.by(["offer_id", "node"], [offers, found], members, _MEMBERS), "old")


def _touched(flow: Flow, offers: Dataset, matches: Dataset) -> Dataset:
    """The old products that had a changed offer, and those that tonight's join to any of these.

    What is left of the latter may fit a third product, which waits for a full run: its id is safe.
    """

    def members(offers: pa.Table, matches: pa.Table) -> pa.Table:
        leaders = looked_up(offers["offer_id"], matches, "offer_id")["leader"]
        return _members(offers, leaders.fill_null(offers["offer_id"]), _is_changed(offers))

    offers = flow.select(offers, "offer_id", "product_id", "change")
    listed = flow.by("offer_id", [offers, matches], members, _MEMBERS)
    return _spread(flow, listed, "old", "new", "old")


def _members(offers: pa.Table, new: pa.ChunkedArray, is_marked: Bools) -> pa.Table:
    old = offers["product_id"].fill_null(offers["offer_id"])
    return pa.table([old, new, hashes(offers["offer_id"]), is_marked], _MEMBERS)


def _spread(flow: Flow, members: Dataset, *products: str) -> Dataset:
    """The marked nodes, once the mark has spread through the products of each column in turn."""

    def step(column: str, members: pa.Table) -> pa.Table:
        product = codes(members[column])
        is_marked = np.bincount(product, flags(members["is_marked"]))[product] > 0
        return with_columns(members, _MEMBERS, is_marked=is_marked)

    for column in products:
        members = flow.by(column, [members], partial(step, column), _MEMBERS)
    return flow.map(members, lambda each: each.select(["node"]).filter(each["is_marked"]), _NODES)


def _led_anew(matches: pa.Table) -> pa.Table:
    """Of products from which untouched offers have been taken."""
    matches = matches.sort_by("offer_id")
    leaders = looked_up(matches["leader"], matches, "leader")["offer_id"]
    is_there = pc.is_in(matches["matched_to"], whole(matches["offer_id"]))
    link = ("matched_to", "confidence", "reasons")
    kept = {name: pc.if_else(is_there, matches[name], None) for name in link}
    return with_columns(matches, MATCHES, leader=leaders, **kept)


def _replaced(old: pa.Table, new: pa.Table, touched: pa.Table) -> pa.Table:
    return pa.concat_tables([old.filter(~_is_among(old, touched)), new])
