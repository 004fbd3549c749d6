"""Each offer's nearest neighbours in other shops, by the cosine of their keys."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix
from sparse_dot_topn import sp_matmul_topn

from shopsift.dedup.arrays.sorted_keys import places, starts
from shopsift.dedup.arrays.sparse import row_numbers
from shopsift.spark_batch.engines.arrow_columns import codes, flags, mixed, values
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.blocks import in_blocks
from shopsift.spark_batch.matching.connected_components import EDGES
from shopsift.spark_batch.matching.tfidf import sketches

# The weight is a cosine in thousandths.
WEIGHTED_EDGES = EDGES.append(pa.field("weight", pa.int64()))
_LOOKED_AT, _KEPT_IN_A_BLOCK = 16, 4
_LEAST = 250


def nearest(flow: Flow, keys: Dataset, count: int, most: int) -> Dataset:
    """The bonds from each offer to its `most` nearest. `keys` has `count` offers."""

    def best(bonds: pa.Table) -> pa.Table:
        bonds = strongest_first(bonds)
        node = values(bonds["node"])
        rows = np.flatnonzero(starts(node, values(bonds["other"])))
        return bonds.take(rows[places(node[rows]) < most])

    found = in_blocks(flow, sketches(flow, keys, count), searched, WEIGHTED_EDGES)
    return flow.by("node", [found], best, WEIGHTED_EDGES)


def strongest_first(bonds: pa.Table) -> pa.Table:
    """Those of one node lie together."""
    rank = codes(bonds["node"]).astype(np.int64) << 32 | (2**32 - 1 - values(bonds["weight"]))
    return bonds.take(np.lexsort((values(bonds["other"]), rank)))


def searched(placed: pa.Table) -> pa.Table:
    """One product of matrices does all the match tasks, since each has columns of its own."""
    home, away, node = (values(placed[name]) for name in ("home", "away", "node"))
    is_asked = flags(placed["is_asked"])
    task = codes(pa.array(home + away))
    needed = (np.bincount(task) > 1) & (np.bincount(task, is_asked) > 0)
    rows = np.flatnonzero(needed[task])
    # One that asks comes last, so that it stands for no other and finds them.
    placed = placed.take(rows[np.lexsort((node[rows], is_asked[rows]))])
    home, away, node, shop, wording = (
        values(placed[name]) for name in ("home", "away", "node", "shop", "wording")
    )
    # One offer stands for all that are worded alike, or they would find only each other.
    standing = np.sort(np.unique(mixed(home, wording), return_index=True)[1])
    asking = np.flatnonzero(flags(placed["is_asked"]))
    if not len(asking):
        return WEIGHTED_EDGES.empty_table()

    index, queries = _vectors(placed, (standing, home), (asking, away))
    hits = sp_matmul_topn(queries, index.T.tocsr(), _LOOKED_AT, _LEAST * 1000, sort=True)
    own, other = asking[row_numbers(hits)], standing[hits.indices]
    is_repeat = (wording[own] == wording[other]) & (own != other)
    kept = np.flatnonzero((shop[own] != shop[other]) | is_repeat)
    kept = kept[places(own[kept]) < _KEPT_IN_A_BLOCK]
    return pa.table([node[own[kept]], node[other[kept]], hits.data[kept] // 1000], WEIGHTED_EDGES)


def _vectors(placed: pa.Table, *sides: tuple[np.ndarray, np.ndarray]) -> list[csr_matrix]:
    """For some rows and each row's place, a matrix with a column for each key in each place."""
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
