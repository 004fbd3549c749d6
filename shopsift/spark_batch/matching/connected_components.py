"""Connected components of a graph that does not fit in one place.

Each task contracts the edges that it has into stars. With every edge sent to both of its ends,
that converges in a logarithmic number of rounds on one star for each component.
"""

from functools import partial

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shopsift.spark_batch.engines.arrow_columns import (
    HASH,
    codes,
    hashes,
    looked_up,
    values,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset

EDGES = pa.schema([("node", HASH), ("other", HASH)])
# This many edges take about as much memory as one offer.
EDGES_PER_OFFER = 20


def components(flow: Flow, edges: Dataset) -> Dataset:
    """Return an edge from each node to the lowest node of its component, except from that one."""
    edges = flow.keep(edges)
    flow = flow.sized(flow.count(edges) // EDGES_PER_OFFER)
    if flow.groups == 1:
        return flow.keep(flow.together([edges], _stars, EDGES))
    while True:
        by_node = flow.by("node", [flow.map(edges, both_ways)], _distinct, EDGES)
        if not flow.totals(by_node, open=_count_unconverged)["open"]:
            return flow.keep(flow.map(by_node, _downward))
        edges = flow.keep(flow.map(by_node, _stars))


def linked_offers(flow: Flow, links: Dataset) -> Dataset:
    """Return the `components` of the graph of links, whose nodes are the hashes of offer ids."""
    edges = flow.map(links, partial(_edges_between, "left_offer_id", "right_offer_id"), EDGES)
    return components(flow, edges)


def _edges_between(one: str, other: str, table: pa.Table) -> pa.Table:
    """Hash two columns of ids into edges. A collision merely joins two components."""
    return pa.table([hashes(table[one]), hashes(table[other])], schema=EDGES)


def both_ways(edges: pa.Table) -> pa.Table:
    turned = with_columns(edges, edges.schema, node=edges["other"], other=edges["node"])
    return pa.concat_tables([edges, turned])


def with_component(flow: Flow, dataset: Dataset, column: str, stars: Dataset, into: str) -> Dataset:
    """Return the dataset with the component of each row's `column` in the column `into`.

    `stars` is a result of `components`. A node that is not in it is its own component.
    """
    schema = dataset.schema
    schema = schema if into in schema.names else schema.append(pa.field(into, HASH))
    step = partial(_with_labels, column, into, schema)
    return flow.by([column, "node"], [dataset, stars], step, schema)


def _with_labels(
    column: str, into: str, schema: pa.Schema, table: pa.Table, stars: pa.Table
) -> pa.Table:
    nodes = pa.array(hashes(table[column]))
    labels = looked_up(nodes, stars, "node")["other"].fill_null(nodes)
    return with_columns(table, schema, **{into: labels})


def _stars(edges: pa.Table) -> pa.Table:
    """Contract the edges into stars, each centred on the lowest node of a local component."""
    ends = np.concatenate([values(column) for column in edges.columns])
    nodes, numbers = np.unique(ends, return_inverse=True)
    graph = coo_array((np.ones(len(edges), bool), np.split(numbers, 2)), (len(nodes),) * 2)
    component = connected_components(graph, directed=False)[1]
    lowest = nodes[np.unique(component, return_index=True)[1]][component]
    return _downward(pa.table([nodes, lowest], schema=EDGES))


def _distinct(edges: pa.Table) -> pa.Table:
    edges = edges.filter(values(edges["node"]) != values(edges["other"]))
    return edges.group_by(EDGES.names, use_threads=False).aggregate([])


def _downward(edges: pa.Table) -> pa.Table:
    return edges.filter(values(edges["other"]) < values(edges["node"]))


def _count_unconverged(edges: pa.Table) -> int:
    """Count the edges that are in no star, where a node with a lower neighbour has no other."""
    node = codes(edges["node"])
    is_downward = values(edges["other"]) < values(edges["node"])
    return int(np.count_nonzero(is_downward & (np.bincount(node)[node] > 1)))
