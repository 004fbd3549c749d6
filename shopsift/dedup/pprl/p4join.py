"""Finding all pairs of bit vectors whose Tanimoto (Jaccard) similarity reaches a threshold.

It follows P4Join, by Sehili, Kolb, Borgs, Schnell and Rahm (2015). A vector's *length* is its
number of set bits. Bits are ordered by frequency and vectors by length, and filters rule pairs out
before their overlap is counted in full. We add one filter, the early exit: the position filter's
bound, taken after a fixed number of 64-bit words (the *head*), which a CPU works out for many pairs
at once. No filter loses a pair.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

# There is a row of bytes for each vector, with its lowest bit first.
Vectors: TypeAlias = npt.NDArray[np.uint8]
# There is a row for each pair: two row numbers, and the number of bits that the vectors share.
Found: TypeAlias = npt.NDArray[np.int32]
_Array: TypeAlias = npt.NDArray[Any]

_LEFT_ROWS, _RIGHT_ROWS, _CHUNK, _SAMPLE = 512, 4096, 8192, 64
# Counting an overlap in full costs about as much as the early exit spends on this many words.
_FULL_COUNT = 100


class JoinFilters(NamedTuple):
    """Which of the join's filters to use. The defaults are those that pay in the benchmarks."""

    length: bool = True
    prefix: bool = False
    position: bool = False
    early_exit: bool = True


class Plan(NamedTuple):
    """The threshold as a fraction, and the filters, in a form that numba can take."""

    numerator: int
    denominator: int
    length: bool
    prefix: bool
    position: bool
    # This is the number of words after which the early exit is tried. It is even.
    head: int


class Prepared(NamedTuple):
    """Vectors in order of length, with their rarest bits first. `rows` has their input rows."""

    rows: _Array
    words: _Array
    lengths: _Array
    # This is the position of the last bit of each vector's prefix.
    prefix_ends: _Array
    # `heads` has the head words, transposed, and `rests` counts each vector's bits after them.
    heads: _Array
    rests: _Array
    # A pair's overlap must be at least the sum of its two vectors' `needs`.
    needs: _Array


class Tile(NamedTuple):
    """A range of left rows against one of right rows. `is_within` marks a self-join."""

    left_start: int
    left_end: int
    right_start: int
    right_end: int
    is_within: bool


def has_kernel() -> bool:
    """Return whether numba is installed, without which the join uses no filter within a tile."""
    return find_spec("numba") is not None


def lengths_of(vectors: Vectors) -> _Array:
    return np.asarray(np.bitwise_count(vectors).sum(1, np.int64))


def can_meet(ours: _Array, theirs: _Array, threshold: Fraction) -> bool:
    """Return whether the length filter passes any pair from two sorted arrays of lengths."""
    (low, high), (other_low, other_high) = (map(int, each[[0, -1]]) for each in (ours, theirs))
    return threshold * low <= other_high and threshold * other_low <= high


def join(
    left: Vectors,
    right: Vectors | None,
    threshold: Fraction,
    *,
    threads: int = 1,
    filters: JoinFilters = JoinFilters(),  # noqa: B008
) -> Iterator[Found]:
    """Yield the similar pairs, in pieces and in no order.

    Without `right`, yield each pair within `left` once. The threshold must be above 0. A vector
    with no bit set is similar to nothing.
    """
    sides = [left] if right is None else [left, right]
    if not all(map(len, sides)):
        return
    order = np.argsort(sum(map(_bit_counts, sides)), kind="stable")
    ordered = [_ordered(side, order, threshold) for side in sides]
    head = _best_head(ordered[0], ordered[-1]) if filters.early_exit else 0
    prepared = [_with_head(side, head, filters.early_exit) for side in ordered]
    ours, theirs = prepared[0], prepared[-1]
    plan = Plan(
        *threshold.as_integer_ratio(), filters.length, filters.prefix, filters.position, head
    )
    join_tile = _tile_joiner()

    def pairs_in(tile: Tile) -> Found:
        found = np.empty((_LEFT_ROWS * _RIGHT_ROWS, 3), np.int32)
        a, b, overlaps = found[: join_tile(ours, theirs, tile, plan, found)].T
        return np.stack([ours.rows[a], theirs.rows[b], overlaps], 1, dtype=np.int32)

    tiles = _tiles(ours.lengths, theirs.lengths, threshold * filters.length, right is None)
    with ThreadPoolExecutor(threads) as pool:
        # Only a few tiles are submitted ahead, so that a caller who stops reading stops the work.
        waiting = deque(pool.submit(pairs_in, t) for _, t in zip(range(4 * threads), tiles))  # noqa: B905
        while waiting:
            if tile := next(tiles, None):
                waiting.append(pool.submit(pairs_in, tile))
            if len(found := waiting.popleft().result()):
                yield found


def _tiles(ours: _Array, theirs: _Array, threshold: Fraction, is_within: bool) -> Iterator[Tile]:
    for a in range(0, len(ours), _LEFT_ROWS):
        for b in range(a if is_within else 0, len(theirs), _RIGHT_ROWS):
            lengths = ours[a : a + _LEFT_ROWS], theirs[b : b + _RIGHT_ROWS]
            if can_meet(*lengths, threshold):
                yield Tile(a, a + len(lengths[0]), b, b + len(lengths[1]), is_within)


def _unpacked(vectors: Vectors) -> Iterator[_Array]:
    chunks = (vectors[at : at + _CHUNK] for at in range(0, len(vectors), _CHUNK))
    return (np.unpackbits(chunk, 1, bitorder="little") for chunk in chunks)


def _bit_counts(vectors: Vectors) -> _Array:
    """Count how often each bit is set in a sample. Any order of the bits gives the same pairs."""
    return np.asarray(next(_unpacked(vectors[:: -(-len(vectors) // _CHUNK)])).sum(0, np.int64))


def _ordered(vectors: Vectors, order: _Array, threshold: Fraction) -> Prepared:
    lengths = lengths_of(vectors)
    rows = np.argsort(lengths, kind="stable")
    lengths, (numerator, denominator) = lengths[rows], threshold.as_integer_ratio()
    words = np.zeros((len(rows), -(-vectors.shape[1] // 16) * 2), "<u8")
    for number, bits in enumerate(_unpacked(vectors[rows])):
        chunk = words[number * _CHUNK :][:_CHUNK].view(np.uint8)
        chunk[:, : vectors.shape[1]] = np.packbits(bits.take(order, 1), 1, bitorder="little")
    # As in the paper, a prefix has one bit more than a match can lack, rounded up.
    prefixes = np.minimum(-(-lengths * (denominator - numerator) // denominator) + 1, lengths)
    needs = lengths * numerator // (numerator + denominator)
    return Prepared(rows, words, lengths, _places(words, prefixes), words[:0], lengths, needs)


def _places(words: _Array, ranks: _Array) -> _Array:
    """Return for each row the position of its n-th set bit, where `ranks` gives n from 1."""
    so_far = np.bitwise_count(words).cumsum(1, np.int16)
    rows, word = np.arange(len(words)), (so_far < ranks[:, None]).sum(1)
    left = (ranks - np.where(word, so_far[rows, word - 1], 0)).astype(np.uint8)
    bits = np.unpackbits(words[rows, word, None].view(np.uint8), 1, bitorder="little")
    return np.asarray(64 * word + (bits.cumsum(1, np.uint8) < left[:, None]).sum(1))


def _best_head(ours: Prepared, theirs: Prepared) -> int:
    """Return the head that costs least on a sample. A shorter one leaves more pairs to count."""
    a, b = (
        np.linspace(0, len(it.rows) - 1, _SAMPLE + n, dtype=int)
        for n, it in enumerate((ours, theirs))
    )
    one, other = ours.words[a, None], theirs.words[None, b]

    def so_far(words: _Array) -> _Array:
        return np.asarray(np.bitwise_count(words).cumsum(2, np.int64)[..., 1::2])

    rests = ours.lengths[a, None, None] - so_far(one), theirs.lengths[b, None] - so_far(other)
    needed = ours.needs[a, None, None] + theirs.needs[b, None]
    passing = (so_far(one & other) + np.minimum(*rests) >= needed).mean((0, 1))
    heads = 2 * np.arange(1, len(passing) + 1)
    return int(heads[np.argmin(heads + _FULL_COUNT * passing)])


def _with_head(side: Prepared, head: int, is_used: bool) -> Prepared:
    rests = np.bitwise_count(side.words[:, head:]).sum(1, np.int64)
    heads = np.ascontiguousarray(side.words[:, :head].T)
    # With the early exit off, the bound must pass every pair, or it would act as a length filter.
    return side._replace(heads=heads, rests=rests, needs=side.needs * is_used)


def _tile_joiner() -> Callable[[Prepared, Prepared, Tile, Plan, Found], int]:
    if not has_kernel():
        return _count_all
    from shopsift.dedup.pprl.p4join_kernel import join_tile

    joiner: Callable[..., int] = join_tile
    return joiner


def _count_all(left: Prepared, right: Prepared, tile: Tile, plan: Plan, found: Found) -> int:
    """Do what `p4join_kernel.join_tile` does, without filters or numba."""
    count = 0
    for a in range(tile.left_start, tile.left_end):
        rows = slice(max(tile.right_start, (a + 1) * tile.is_within), tile.right_end)
        overlaps = lengths_of(left.words[a] & right.words[rows])
        needed = plan.numerator * (left.lengths[a] + right.lengths[rows])
        (b,) = np.nonzero(overlaps * (plan.numerator + plan.denominator) >= np.maximum(needed, 1))
        found[count : count + len(b)] = np.stack(
            [np.full_like(b, a), b + rows.start, overlaps[b]], 1
        )
        count += len(b)
    return count
