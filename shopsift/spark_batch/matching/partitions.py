"""Splitting the offers into small partitions (canopies) that cut through few products.

The method is Borůvka's clustering, stopped early. It starts from the clusters that rules have
linked. In each round, a cluster that is not yet large enough joins the one to which it has the
heaviest edge. These partitions are not Spark's: one matching task holds many of them.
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
    linked_offers,
    with_component,
)
from shopsift.spark_batch.matching.knn import WEIGHTED_EDGES, nearest, strongest_first

# A cluster goes on growing. An offer's partition is its last cluster that was not too large.
_MEMBERS = pa.schema([("node", HASH), ("cluster", HASH), ("partition", HASH)])
_NEIGHBOURS = 8
_ROUNDS = 6
# A partition of this size lets an offer meet its match's sibling products too.
_TARGET_SIZE = 120
# A larger cluster still joins another if their edge has this weight for each of its offers.
_STRONG_WEIGHT_PER_OFFER = 50


def partition_offers(flow: Flow, keys: Dataset, count: int, links: Dataset) -> Dataset:
    """Return an edge from each offer that is not alone to its partition. No link is cut."""
    edges = flow.map(nearest(flow, keys, count, _NEIGHBOURS), _squared)
    joins = linked_offers(flow, links)
    members = flow.map(keys, _singletons, _MEMBERS)
    members = with_component(flow, members, "cluster", joins, "cluster")
    update = partial(_update_partitions, np.inf)
    members = flow.keep(flow.by("cluster", [members], update, _MEMBERS))
    for _ in range(_ROUNDS):
        edges = with_component(flow, flow.map(edges, _summed), "other", joins, "other")
        edges = with_component(flow, edges, "node", joins, "node")
        edges = flow.keep(flow.map(edges, _summed))
        inputs = [flow.map(edges, both_ways), members]
        joins = components(flow, flow.by(["node", "cluster"], inputs, _strongest_edges, EDGES))
        if not flow.count(joins):
            break
        members = with_component(flow, members, "cluster", joins, "cluster")
        update = partial(_update_partitions, flow.sizes.partition)
        members = flow.keep(flow.by("cluster", [members], update, _MEMBERS))
    return flow.by("partition", [members], _without_singletons, EDGES)


def _squared(edges: pa.Table) -> pa.Table:
    """Square the weights, so that one close neighbour outweighs several distant ones."""
    return with_columns(edges, WEIGHTED_EDGES, weight=values(edges["weight"]) ** 2 // 1000)


def _singletons(keys: pa.Table) -> pa.Table:
    return pa.table([hashes(keys["offer_id"])] * 3, _MEMBERS)


def _update_partitions(most: float, members: pa.Table) -> pa.Table:
    """Make each cluster of at most `most` offers the partition of its members."""
    cluster = codes(members["cluster"])
    fits = np.bincount(cluster)[cluster] <= most
    chosen = pc.if_else(fits, members["cluster"], members["partition"])
    return with_columns(members, _MEMBERS, partition=chosen)


def _summed(edges: pa.Table) -> pa.Table:
    """Add up the weights of parallel edges, and drop the loops."""
    edges = edges.filter(pc.field("node") != pc.field("other"))
    summed = edges.group_by(EDGES.names, use_threads=False).aggregate([("weight", "sum")])
    return summed.rename_columns(WEIGHTED_EDGES.names)


def _strongest_edges(edges: pa.Table, members: pa.Table) -> pa.Table:
    """Return the heaviest edge of each cluster that should still grow."""
    edges = strongest_first(_summed(edges))
    best = edges.filter(starts(values(edges["node"])))
    clusters, sizes = pc.value_counts(members["cluster"]).flatten()
    size = values(sizes.take(pc.index_in(best["node"], clusters)))
    return best.select(EDGES.names).filter(
        (size < _TARGET_SIZE) | (values(best["weight"]) >= _STRONG_WEIGHT_PER_OFFER * size)
    )


def _without_singletons(members: pa.Table) -> pa.Table:
    number = codes(members["partition"])
    members = members.filter(np.bincount(number)[number] > 1)
    return members.select(["node", "partition"]).rename_columns(EDGES.names)
