"""Each offer's k nearest neighbours in other shops, by the cosine of their TF-IDF vectors."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from shopsift.dedup.arrays.sorted_keys import places, starts
from shopsift.dedup.arrays.top_k import top_k
from shopsift.spark_batch.engines.arrow_columns import codes, flags, mixed, values
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.blocks import in_blocks
from shopsift.spark_batch.matching.connected_components import EDGES
from shopsift.spark_batch.matching.tfidf import sketches

# The weight is a cosine in thousandths.
WEIGHTED_EDGES = EDGES.append(pa.field("weight", pa.int64()))
_MOST_RETRIEVED, _KEPT_IN_A_BLOCK = 16, 4
_MIN_WEIGHT = 250


def nearest(flow: Flow, keys: Dataset, count: int, most: int) -> Dataset:
    """Return weighted edges from each offer to its `most` nearest. `keys` has `count` offers."""

    def best(edges: pa.Table) -> pa.Table:
        edges = strongest_first(edges)
        node = values(edges["node"])
        rows = np.flatnonzero(starts(node, values(edges["other"])))
        return edges.take(rows[places(node[rows]) < most])

    found = in_blocks(flow, sketches(flow, keys, count), searched, WEIGHTED_EDGES)
    return flow.by("node", [found], best, WEIGHTED_EDGES)


def strongest_first(edges: pa.Table) -> pa.Table:
    """Sort the edges so that those of one node lie together, the heaviest first."""
    rank = codes(edges["node"]).astype(np.int64) << 32 | (2**32 - 1 - values(edges["weight"]))
    return edges.take(np.lexsort((values(edges["other"]), rank)))


def searched(placed: pa.Table) -> pa.Table:
    """Return the edges from each queried offer to its nearest few in each of its match tasks.

    One matrix product does all the match tasks, since each task has columns of its own.
    """
    home, away, node = (values(placed[name]) for name in ("home", "away", "node"))
    is_asked = flags(placed["is_asked"])
    task = codes(pa.array(home + away))
    needed = (np.bincount(task) > 1) & (np.bincount(task, is_asked) > 0)
    rows = np.flatnonzero(needed[task])
    # Queried offers come last, so that one becomes a representative only if no other can.
    placed = placed.take(rows[np.lexsort((node[rows], is_asked[rows]))])
    home, away, node, shop, wording = (
        values(placed[name]) for name in ("home", "away", "node", "shop", "wording")
    )
    # One offer represents all that have the same keys, or those would find only each other.
    representatives = np.sort(np.unique(mixed(home, wording), return_index=True)[1])
    query_rows = np.flatnonzero(flags(placed["is_asked"]))
    if not len(query_rows):
        return WEIGHTED_EDGES.empty_table()

    index, queries = _vectors(placed, (representatives, home), (query_rows, away))
    hits, scores = top_k(queries, index.T.tocsr(), _MOST_RETRIEVED, _MIN_WEIGHT * 1000)
    own, other = query_rows[hits.left], representatives[hits.right]
    is_repeat = (wording[own] == wording[other]) & (own != other)
    kept = np.flatnonzero((shop[own] != shop[other]) | is_repeat)
    kept = kept[places(own[kept]) < _KEPT_IN_A_BLOCK]
    return pa.table([node[own[kept]], node[other[kept]], scores[kept] // 1000], WEIGHTED_EDGES)


def _vectors(placed: pa.Table, *sides: tuple[np.ndarray, np.ndarray]) -> list[csr_matrix]:
    """Return a matrix for each side, with a column for each key in each place.

    A side is some row numbers, and the `home` or `away` of every row.
    """
    taken = [placed.select(["keys", "weights"]).take(rows).combine_chunks() for rows, _ in sides]
    columns = [
        mixed(place[rows][values(pc.list_parent_indices(keys))], values(pc.list_flatten(keys)))
        for (rows, place), keys in zip(sides, (each["keys"] for each in taken), strict=True)
    ]
    numbers = codes(pa.array(np.concatenate(columns)))
    return [
        csr_matrix(
            (
                values(pc.list_flatten(each["weights"])).astype(np.int32),
                its.copy(),
                np.append(0, np.cumsum(values(pc.list_value_length(each["keys"])))),
            ),
            (len(each), numbers.max(initial=0) + 1),
        )
        for each, its in zip(taken, np.split(numbers, [len(columns[0])]), strict=True)
    ]
