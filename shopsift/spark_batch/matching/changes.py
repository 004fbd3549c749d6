"""A night's matching of only what has changed.

The changed offers are matched together with the whole products of their likely matches. The result
replaces the last run's where it touches a changed offer, and is dropped elsewhere.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.sparse import Bools
from shopsift.spark_batch.columns import (
    HASH,
    codes,
    flags,
    hashes,
    looked_up,
    places,
    values,
    whole,
)
from shopsift.spark_batch.engine import Dataset
from shopsift.spark_batch.flow import Flow
from shopsift.spark_batch.matching.components import EDGES, components, edges_between, labelled
from shopsift.spark_batch.matching.keys import keys_of
from shopsift.spark_batch.matching.likeness import nearest
from shopsift.spark_batch.matching.tasks import Matched, Matching
from shopsift.spark_batch.offers import Change
from shopsift.store.schemas import KEYS, MATCHES, TEXT

_ASKED = KEYS.append(pa.field("is_asked", pa.bool_()))
_NODES = pa.schema([("node", HASH)])
_EXACT = pa.schema([("value", HASH), ("node", HASH), ("is_asked", pa.bool_())])
_MEMBERS = pa.schema([("product", TEXT), ("node", HASH), ("is_wanted", pa.bool_())])
_NEIGHBOURS = 2
# Of those with a changed offer's name, barcode or picture. So many show that it is no one's own.
_MOST_SHARERS = 50


def match_changes(
    flow: Flow, matching: Matching, offers: Dataset, last: Matched
) -> tuple[Matched, int]:
    """And the number of offers that were looked at again."""
    assert last.keys
    assert last.adaptation
    keys = flow.keep(flow.by("offer_id", [offers, last.keys], _keys_today, _ASKED))
    valid = flow.count(keys)
    wanted = flow.keep(_with_their_products(flow, offers, _likely_matches(flow, keys, valid)))
    some, their_keys = (flow.keep(_among(flow, each, wanted)) for each in (offers, keys))
    their_keys = flow.select(their_keys, *KEYS.names)
    count = flow.count(some)

    # Few, but in as many tables as all the offers were.
    few = flow.sized(count)
    some, their_keys = (few.keep(few.union(each, by="offer_id")) for each in (some, their_keys))
    found = matching.of_some(few, some, their_keys, last.adaptation)
    touched = few.keep(_touched(few, some, found))
    inputs = [last.matches, found, touched]
    matches = flow.by(["offer_id", "offer_id", "node"], inputs, _replaced, MATCHES)
    return Matched(
        flow.keep(matches), valid, flow.select(keys, *KEYS.names), last.adaptation
    ), count


def _is_changed(offers: pa.Table) -> Bools:
    return np.asarray(values(offers["change"]) == Change.NEW_OR_ALTERED)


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
    return both.append_column("is_asked", [np.arange(len(both)) >= len(kept)])


def _likely_matches(flow: Flow, keys: Dataset, count: int) -> list[Dataset]:
    near = nearest(flow, keys, count, _NEIGHBOURS)
    return [
        flow.map(near, lambda bonds: pa.table([bonds["other"]], _NODES), _NODES),
        flow.by("value", [flow.map(keys, _exact_values, _EXACT)], _sharers, _NODES),
    ]


def _exact_values(keys: pa.Table) -> pa.Table:
    rows = values(pc.list_parent_indices(keys["exact"]))
    columns = [hashes(keys["offer_id"])[rows], flags(keys["is_asked"])[rows]]
    return pa.table([pc.list_flatten(keys["exact"]), *columns], _EXACT)


def _sharers(exact: pa.Table) -> pa.Table:
    asked = whole(exact["value"].filter(exact["is_asked"]))
    shared = exact.filter(pc.is_in(exact["value"], asked))
    shared = shared.sort_by([("value", "ascending"), ("node", "ascending")])
    return shared.select(["node"]).filter(places(values(shared["value"])) < _MOST_SHARERS)


def _with_their_products(flow: Flow, offers: Dataset, found: list[Dataset]) -> Dataset:
    def members(offers: pa.Table, *nodes: pa.Table) -> pa.Table:
        is_wanted = _is_changed(offers) | _is_among(offers, pa.concat_tables(nodes))
        return pa.table([_old_products(offers), hashes(offers["offer_id"]), is_wanted], _MEMBERS)

    def wanted(members: pa.Table) -> pa.Table:
        product = codes(members["product"])
        is_wanted = np.bincount(product, flags(members["is_wanted"]))[product] > 0
        return members.select(["node"]).filter(is_wanted)

    offers = flow.select(offers, "offer_id", "product_id", "change")
    listed = flow.by(["offer_id", *["node"] * len(found)], [offers, *found], members, _MEMBERS)
    return flow.by("product", [listed], wanted, _NODES)


def _old_products(offers: pa.Table) -> pa.ChunkedArray:
    return offers["product_id"].fill_null(offers["offer_id"])


def _touched(flow: Flow, offers: Dataset, matches: Dataset) -> Dataset:
    """The offers that old and new products connect to a changed one."""

    def ties(offers: pa.Table, matches: pa.Table) -> pa.Table:
        leaders = looked_up(offers["offer_id"], matches, "offer_id")["leader"]
        offers = offers.append_column("old", _old_products(offers))
        offers = offers.append_column("new", leaders.fill_null(offers["offer_id"]))
        return pa.concat_tables(edges_between("offer_id", each, offers) for each in ("old", "new"))

    def touched(offers: pa.Table) -> pa.Table:
        component = codes(offers["component"])
        is_touched = np.bincount(component, _is_changed(offers))[component] > 0
        return pa.table([hashes(offers["offer_id"])[is_touched]], _NODES)

    offers = flow.select(offers, "offer_id", "product_id", "change")
    stars = components(flow, flow.by("offer_id", [offers, matches], ties, EDGES))
    offers = labelled(flow, offers, "offer_id", stars, "component")
    return flow.by("component", [offers], touched, _NODES)


def _replaced(old: pa.Table, new: pa.Table, touched: pa.Table) -> pa.Table:
    kept = old.filter(~_is_among(old, touched))
    return pa.concat_tables([kept, new.filter(_is_among(new, touched))])
