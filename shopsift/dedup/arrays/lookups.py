"""Looking up many cells of a sparse matrix at once, and the dot products of pairs of its rows."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Pairs, in_threads

# This takes rows and as many columns, and gives the value of each such cell.
Lookup = Callable[[Ints, Ints], Floats]
_MOST_DENSE_BYTES = 24_000_000
# This many rows are spread out at a time, which stay in the processor's cache.
_SPREAD_ROWS = 16


def values_at(matrix: Matrix, rows: Ints, columns: Ints) -> Floats:
    if not (len(rows) and matrix.nnz):
        return np.zeros(len(rows), matrix.dtype)
    return np.asarray(matrix[rows, columns])


def lookup_in(matrix: Matrix) -> Lookup:
    """Return `values_at` for a matrix with long rows, which are slow to search."""
    height, width = matrix.shape
    if height * width * matrix.dtype.itemsize > _MOST_DENSE_BYTES:
        return partial(values_at, matrix.tocsc())
    cells = matrix.toarray().ravel()
    return lambda rows, columns: np.asarray(cells.take(rows * width + columns))


def values_in(matrix: Matrix, rows: Ints, asked: Matrix) -> Floats:
    """Return for each stored value of `asked` the value in that column of one of a matrix's rows.

    `rows` names that row for each row of `asked`. This is quick where equal rows are adjacent,
    since each is then spread out into a dense array just once.
    """
    is_first, width = starts(rows), matrix.shape[1]
    firsts, spread = np.flatnonzero(is_first), matrix[rows[is_first]]
    offsets = np.arange(len(firsts), dtype=asked.indices.dtype) % _SPREAD_ROWS * width
    written = np.repeat(offsets.astype(np.intp), np.diff(spread.indptr)) + spread.indices
    ends = asked.indptr[np.append(firsts, len(rows))]
    read = np.repeat(offsets, np.diff(ends))
    read += asked.indices
    dense, found = np.zeros(_SPREAD_ROWS * width, matrix.dtype), np.empty(len(read), matrix.dtype)
    blocks = [*range(0, len(firsts), _SPREAD_ROWS), len(firsts)]
    for ours, theirs in zip(_slices(spread.indptr[blocks]), _slices(ends[blocks]), strict=True):
        dense[written[ours]] = spread.data[ours]
        # No index is out of range, but in the default mode NumPy would buffer the result.
        dense.take(read[theirs], out=found[theirs], mode="wrap")
        dense[written[ours]] = 0
    return found


def _slices(ends: Ints) -> list[slice]:
    return [slice(*each) for each in pairwise(ends.tolist())]


def dots_with(matrix: Matrix, rows: Ints, others: Matrix) -> Floats:
    """Return the dot product of each row of `others` with the matrix's row that `rows` names."""
    # Giving each stored value a column of its own lets SciPy multiply and add in one pass.
    parts = others.data, np.arange(others.nnz, dtype=others.indptr.dtype), others.indptr
    return np.asarray(csr_array(parts, (len(rows), others.nnz)) @ values_in(matrix, rows, others))


def dots(matrix: Matrix, pairs: Pairs) -> Floats:
    """Return the dot product of each pair's rows. It is quickest for pairs in sorted order."""

    def part(at: slice) -> Floats:
        return dots_with(matrix, pairs.left[at], matrix[pairs.right[at]])

    return np.concatenate(list(in_threads(part, pairs.chunks())))
