"""The largest few dot products of each sparse vector with many others: a search by similarity."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from shopsift.dedup.arrays.sparse import Ints, Matrix, Pairs, ranks, row_numbers

# About this many products are held at a time, which bounds the memory.
_READS_AT_ONCE = 800_000
# Positive floats are in the same order as their bits, of which the sign's is always 0.
_SCORE_BITS = 31
# A row is long if it has this many values for each hit.
_LONG = 16


class Hits(NamedTuple):
    """Pairs of a query's row and an index's column, by query and then from the best down."""

    pairs: Pairs
    scores: npt.NDArray[Any]


def top_k(queries: Matrix, index: Matrix, k: int, threshold: float) -> Hits:
    """Return the `k` largest values above `threshold` in each row of `queries @ index`.

    Both are CSR matrices of positive 32-bit numbers. Of equal values, the later column is taken.
    """
    count, width = queries.shape[0], index.shape[1]
    reads = np.append(0, np.diff(index.indptr)[queries.indices].cumsum())[queries.indptr[:-1]]
    # A product takes time for each column of the index too, so a wide one gets larger chunks.
    by_reads = reads // max(_READS_AT_ONCE, 4 * width)
    by_bits = np.arange(count) >> (64 - _SCORE_BITS - width.bit_length())
    cuts = [0, *np.flatnonzero(np.diff(by_reads + by_bits)) + 1, count]
    found = [_best(queries[start:end] @ index, k, threshold) for start, end in pairwise(cuts)]
    sizes, columns, scores = map(np.concatenate, zip(*found, strict=True))
    return Hits(Pairs(np.repeat(np.arange(count, dtype=np.int32), sizes), columns), scores)


def argmax(matrix: Matrix) -> Ints:
    """Return the column of each row's largest value, or 0. SciPy's own loops over rows in Python.

    The values are positive. Of equal ones, the one that is stored first is taken.
    """
    rows, columns = row_numbers(matrix), np.zeros(matrix.shape[0], matrix.indices.dtype)
    is_first = ranks(rows, matrix.data) == 0
    columns[rows[is_first]] = matrix.indices[is_first]
    return columns


def _best(products: Matrix, k: int, threshold: float) -> tuple[Ints, Ints, npt.NDArray[Any]]:
    """Return the number of hits in each row, and their columns and scores."""
    floors = np.repeat(_floors(products, k, threshold), np.diff(products.indptr))
    at = np.flatnonzero(products.data >= floors)
    ends = np.searchsorted(at, products.indptr)
    sizes, column_bits = np.diff(ends), products.shape[1].bit_length()
    # Sorting one number that holds the row, the score and the column is many times quicker than
    # sorting by three.
    keys = np.repeat(np.arange(len(sizes), dtype=np.uint64) << _SCORE_BITS, sizes)
    keys |= products.data[at].view(np.uint32)
    keys <<= column_bits
    keys |= products.indices[at].astype(np.uint64)
    keys.sort()
    sizes = np.minimum(sizes, k)
    before = np.cumsum(sizes) - sizes
    best = keys[np.repeat(ends[1:] - 1 + before, sizes) - np.arange(sizes.sum())]
    scores = (best >> column_bits).astype(np.uint32) & 2**_SCORE_BITS - 1
    return sizes, (best & 2**column_bits - 1).astype(np.int32), scores.view(products.dtype)


def _floors(products: Matrix, k: int, threshold: float) -> npt.NDArray[Any]:
    """Return for each row a value that its hits all reach, which spares sorting the others.

    A long row is cut into `k` parts, and so has `k` values as large as the least of their maxima.
    """
    sizes = np.diff(products.indptr)
    # The next number after the threshold has the next bits, whether it is whole or a float.
    least_above = np.array(threshold, products.dtype).view(np.uint32) + np.uint32(1)
    floors: npt.NDArray[Any] = np.full(len(sizes), least_above).view(products.dtype)
    if len(long := np.flatnonzero(sizes >= _LONG * k)):
        cuts = products.indptr[long, None] + sizes[long, None] * np.arange(k + 1) // k
        # The last part of each row runs on to the next long row, and is not looked at.
        maxima = np.maximum.reduceat(np.append(products.data, floors[0]), cuts.ravel())
        floors[long] = np.maximum(maxima.reshape(cuts.shape)[:, :k].min(1), floors[long])
    return floors
