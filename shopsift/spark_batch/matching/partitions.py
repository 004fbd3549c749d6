"""Parting the offers into small neighbourhoods that cut through few products.

It is Borůvka's clustering with a stop. From the groups that rules have linked, each joins the one
that it has the strongest bond to, round after round, until it is large enough.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.spark_batch.engines.arrow_columns import HASH, codes, hashes, values, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.connected_components import (
    EDGES,
    both_ways,
    components,
    labelled,
    linked_offers,
)
from shopsift.spark_batch.matching.knn import WEIGHTED_EDGES, nearest, strongest_first

# A cluster goes on growing. An offer's neighbourhood is its last one that was not too large.
_MEMBERS = pa.schema([("node", HASH), ("cluster", HASH), ("neighbourhood", HASH)])
_NEIGHBOURS = 8
_ROUNDS = 6
# Enough for an offer to meet its match's siblings too.
_ENOUGH = 120
# A larger cluster still joins one that holds this much of its offers' bonds, in thousandths.
_STRONG = 50


def neighbourhoods(flow: Flow, keys: Dataset, count: int, links: Dataset) -> Dataset:
    """An edge from each offer that is not alone to its neighbourhood. No link is cut."""
    bonds = flow.map(nearest(flow, keys, count, _NEIGHBOURS), _emphasised)
    joins = linked_offers(flow, links)
    members = labelled(flow, flow.map(keys, _alone, _MEMBERS), "cluster", joins, "cluster")
    members = flow.keep(flow.by("cluster", [members], partial(_settled, np.inf), _MEMBERS))
    for _ in range(_ROUNDS):
        bonds = labelled(flow, flow.map(bonds, _summed), "other", joins, "other")
        bonds = labelled(flow, bonds, "node", joins, "node")
        bonds = flow.keep(flow.map(bonds, _summed))
        picks = flow.by(["node", "cluster"], [flow.map(bonds, both_ways), members], _picks, EDGES)
        joins = components(flow, picks)
        if not flow.count(joins):
            break
        members = labelled(flow, members, "cluster", joins, "cluster")
        settled = partial(_settled, flow.sizes.neighbourhood)
        members = flow.keep(flow.by("cluster", [members], settled, _MEMBERS))
    return flow.by("neighbourhood", [members], _in_company, EDGES)


def _emphasised(bonds: pa.Table) -> pa.Table:
    """So that one close likeness outweighs several faint ones."""
    return with_columns(bonds, WEIGHTED_EDGES, weight=values(bonds["weight"]) ** 2 // 1000)


def _alone(keys: pa.Table) -> pa.Table:
    return pa.table([hashes(keys["offer_id"])] * 3, _MEMBERS)


def _settled(most: float, members: pa.Table) -> pa.Table:
    cluster = codes(members["cluster"])
    fits = np.bincount(cluster)[cluster] <= most
    chosen = pc.if_else(fits, members["cluster"], members["neighbourhood"])
    return with_columns(members, _MEMBERS, neighbourhood=chosen)


def _summed(bonds: pa.Table) -> pa.Table:
    bonds = bonds.filter(pc.field("node") != pc.field("other"))
    summed = bonds.group_by(EDGES.names, use_threads=False).aggregate([("weight", "sum")])
    return summed.rename_columns(WEIGHTED_EDGES.names)


def _picks(bonds: pa.Table, members: pa.Table) -> pa.Table:
    bonds = strongest_first(_summed(bonds))
    best = bonds.filter(starts(values(bonds["node"])))
    clusters, sizes = pc.value_counts(members["cluster"]).flatten()
    size = values(sizes.take(pc.index_in(best["node"], clusters)))
    return best.select(EDGES.names).filter(
        (size < _ENOUGH) | (values(best["weight"]) >= _STRONG * size)
    )


def _in_company(members: pa.Table) -> pa.Table:
    number = codes(members["neighbourhood"])
    members = members.filter(np.bincount(number)[number] > 1)
    return members.select(["node", "neighbourhood"]).rename_columns(EDGES.names)
