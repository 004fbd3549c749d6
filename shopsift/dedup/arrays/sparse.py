"""Sets of things as rows of sparse (CSR) matrices, and pairs of rows as arrays."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import count
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt
from pyarrow import cpu_count
from scipy.sparse import csr_array

from shopsift.dedup.arrays import sorted_keys
from shopsift.dedup.arrays.sorted_keys import order_of, starts

Ints: TypeAlias = npt.NDArray[np.integer[Any]]
Floats: TypeAlias = npt.NDArray[np.floating[Any]]
Bools: TypeAlias = npt.NDArray[np.bool_]
Matrix: TypeAlias = Any
Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
Whole = TypeVar("Whole", bound=Hashable)

_CHUNK = 25_000
_WIDEST = 2**31 - 1
# Each thread holds a chunk in memory, and more threads would wait for the interpreter's lock.
# Arrow's CPU count follows OMP_NUM_THREADS, which is set where tasks run side by side.
_THREADS = min(cpu_count(), 4)


class Pairs(NamedTuple):
    """Pairs of row numbers, as two arrays of one length."""

    left: Ints
    right: Ints

    def take(self, which: Ints | Bools | slice) -> "Pairs":
        return Pairs(self.left[which], self.right[which])

    def swapped(self) -> "Pairs":
        return Pairs(self.right, self.left)

    def keys(self) -> Ints:
        """Return one number for each pair, which is the same whichever way round the pair is."""
        low = np.minimum(self.left, self.right).astype(np.int64)
        return np.asarray(low << 32 | np.maximum(self.left, self.right))

    def are_among(self, others: "Pairs") -> Bools:
        """Return whether each pair is one of the others, either way round."""
        ours, theirs = self.keys(), np.sort(others.keys())
        return np.asarray(np.searchsorted(theirs, ours, "right") > np.searchsorted(theirs, ours))

    def chunks(self) -> list[slice]:
        """Return slices that cover the pairs: at least one, so that results can be concatenated."""
        return [slice(at, at + _CHUNK) for at in range(0, len(self.left) or 1, _CHUNK)]


def in_threads(work: Callable[[Chunk], Result], chunks: list[Chunk]) -> Iterator[Result]:
    """Map `work` over the chunks in threads. NumPy and SciPy release the interpreter's lock."""
    if len(chunks) < 2:
        yield from map(work, chunks)
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        yield from pool.map(work, chunks)


def union(parts: Iterable[Pairs]) -> Pairs:
    """Return each pair once, with its lower row on the left, in sorted order."""
    keys = np.sort(np.concatenate([np.empty(0, np.int64), *(part.keys() for part in parts)]))
    keys = keys[starts(keys)]
    return Pairs((keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32))


def pairs_from(pairs: Iterable[tuple[int, int]]) -> Pairs:
    both: Any = np.fromiter(pairs, np.dtype((np.int32, 2)))
    return Pairs(both[:, 0], both[:, 1])


class Vocabulary:
    """Gives things consecutive numbers, in the order in which it meets them."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, values: Iterable[Hashable | None]) -> Ints:
        """Return the number of each value, or -1 for an empty one."""
        return np.fromiter((self.numbers[each] if each else -1 for each in values), np.int32)

    def matrix(self, rows: Iterable[Iterable[Hashable]]) -> Matrix:
        """Return a matrix with a column for each thing, and a 1 where a row has that thing."""
        numbered = (map(self.numbers.__getitem__, row) for row in rows)
        return self.widened(matrix_of(numbered, _WIDEST))

    def matrix_of_parts(
        self, rows: Iterable[Iterable[Whole]], parts_of: Callable[[Whole], Iterable[Hashable]]
    ) -> Matrix:
        """Return a `matrix` of the parts of the rows' things. Each thing is taken apart once."""
        wholes = Vocabulary()
        used = wholes.matrix(rows)
        return ones(used @ self.matrix(map(parts_of, wholes.numbers) if wholes else [()]))

    def widened(self, matrix: Matrix) -> Matrix:
        """Add columns to a matrix, in place, for the things that were met since it was made."""
        matrix.resize(matrix.shape[0], len(self) or 1)
        return matrix


def matrix_of(rows: Iterable[Iterable[int]], width: int) -> Matrix:
    """Return a matrix with a 1 in the columns that each row lists."""
    columns, ends = array("i"), array("q", [0])
    for row in rows:
        columns.extend(row)
        ends.append(len(columns))
    return ones_at(columns, ends, width)


def ones_at(columns: Any, ends: Any, width: int) -> Matrix:
    """Return a matrix with a 1 in the listed columns. Row n has `ends[n]` to `ends[n + 1]`."""
    index = np.int32 if len(columns) < 2**31 else np.int64
    parts = np.ones(len(columns), np.float32), np.array(columns, index), np.array(ends, index)
    return ones(csr_array(parts, shape=(len(ends) - 1, width)))


def ones(matrix: Matrix) -> Matrix:
    """Sort each row's columns and give each of them the value 1, in place."""
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def summed_rows(matrix: Matrix, groups: Ints, count: int = 0) -> Matrix:
    """Return a row for each group, or for at least `count`, with the sum of its members' rows."""
    ones = np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))
    sums = csr_array(ones, shape=(max(groups.max(initial=0) + 1, count), len(groups))) @ matrix
    sums.sort_indices()
    return sums


def places(matrix: Matrix) -> Matrix:
    """Return a matrix whose stored values are their own positions, which survive taking rows."""
    return csr_array(
        (np.arange(matrix.nnz, dtype=np.int32), matrix.indices, matrix.indptr), matrix.shape
    )


def split_columns(matrix: Matrix, groups: Ints) -> Matrix:
    """Give each group of rows columns of its own, so that no search finds a row of another."""
    keys = groups[row_numbers(matrix)].astype(np.int64) * matrix.shape[1] + matrix.indices
    distinct, columns = sorted_keys.numbered(keys)
    parts = matrix.data, columns.astype(matrix.indptr.dtype), matrix.indptr
    return csr_array(parts, (matrix.shape[0], len(distinct) or 1))


def rarest(matrix: Matrix, most_reads: int) -> Matrix:
    """Return each row cut down to its rarest columns, which have `most_reads` values together."""
    rows, reads = row_numbers(matrix), column_counts(matrix)[matrix.indices]
    order = order_of(rows * np.int64(matrix.shape[0] + 1) + reads)
    so_far = np.concatenate([[0], np.cumsum(reads[order])])
    fits = np.empty(len(order), bool)
    fits[order] = so_far[1:] - so_far[matrix.indptr[rows]] <= most_reads
    return kept(matrix, matrix.data * fits * (reads > 1))


def column_counts(matrix: Matrix) -> Ints:
    """Return the number of stored values in each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def row_numbers(matrix: Matrix) -> Ints:
    """Return the row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


class Rows:
    """Aggregates by row an array with one number for each stored value. An empty row gives 0."""

    def __init__(self, matrix: Matrix) -> None:
        self._count = matrix.shape[0]
        # NumPy would convert narrower indexes at each use.
        self.numbers = np.repeat(np.arange(self._count), np.diff(matrix.indptr))

    def take(self, which: Ints) -> "Rows":
        """Return the same rows with only some of the stored values."""
        fewer = copy(self)
        fewer.numbers = self.numbers[which]
        return fewer

    def sum(self, values: Floats) -> Floats:
        return np.bincount(self.numbers, values, self._count).astype(np.float32)

    def count(self, which: Bools) -> Any:
        return np.bincount(self.numbers.compress(which), None, self._count)

    def max(self, values: Floats | Bools) -> Floats:
        most = np.zeros(self._count, np.float32)
        np.maximum.at(most, self.numbers, values.astype(np.float32, copy=False))
        return most


def entries(matrix: Matrix) -> tuple[Rows, Ints]:
    """Return the row and the column of each stored value."""
    return Rows(matrix), matrix.indices.astype(np.intp)


def with_values(matrix: Matrix, values: Floats | Bools) -> Matrix:
    """Return a matrix with the same stored positions, and these values in them."""
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def kept(matrix: Matrix, values: Floats | Bools) -> Matrix:
    """Return a matrix with these values in place of the stored ones, and without the zeros."""
    at = np.flatnonzero(values != 0)
    ends = np.searchsorted(at, matrix.indptr).astype(matrix.indptr.dtype)
    return csr_array((values[at].astype(np.float32), matrix.indices[at], ends), matrix.shape)


def rarity(matrix: Matrix) -> Floats:
    """Return each column's inverse document frequency, scaled to lie between 0 and 1."""
    # A hundred rows are added, so that a word still counts when there are two offers and both have
    # it.
    rows = matrix.shape[0] + 100
    return np.asarray(np.log(rows / np.maximum(column_counts(matrix), 1)) / np.log(rows))


def tf_idf(matrix: Matrix) -> Matrix:
    """Return the matrix weighted by inverse document frequency, with rows of unit length."""
    weights = rarity(matrix)
    lengths = np.sqrt(matrix.sign() @ weights**2)
    values = weights[matrix.indices]
    values /= np.repeat(lengths, np.diff(matrix.indptr))
    return with_values(matrix, values)


def ranks(groups: Ints, scores: Floats) -> Ints:
    """Return each score's rank within its group, from 0 for the highest."""
    order = order_of(sorted_keys.descending(scores))
    order = order[order_of(groups[order])]
    found = np.empty(len(order), np.int64)
    found[order] = sorted_keys.places(groups[order])
    return found
