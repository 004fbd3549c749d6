"""Finding all pairs of bit vectors whose Tanimoto (Jaccard) similarity reaches a threshold.

It follows P4Join, by Sehili, Kolb, Borgs, Schnell and Rahm (2015). A vector's *length* is its
number of set bits. Bits are ordered by frequency and vectors by length, and filters rule pairs out
before their overlap is counted in full. We add one filter, the early exit. It goes through a
vector's set bits, rarest first, and counts those that each of a *block* of other vectors lacks,
until all of them lack too many. Where most bits are set, it goes through the unset ones instead,
commonest first, and counts those that the others have. No filter loses a pair.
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

# A block has a vector for each bit of an AVX2 register.
BLOCK = 256
_LEFT_ROWS, _RIGHT_ROWS, _CHUNK = 512, 4096, 8192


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
    early_exit: bool
    # This is true if the early exit goes through unset bits.
    is_dense: bool


class Prepared(NamedTuple):
    """Vectors in order of length, with their rarest bits first. `rows` has their input rows."""

    rows: _Array
    words: _Array
    lengths: _Array
    # This is the position of the last bit of each vector's prefix.
    prefix_ends: _Array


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
    shares = sum(map(_bit_shares, sides)) / len(sides)
    is_dense = filters.early_exit and bool(np.mean(shares) > 0.5)
    order = np.argsort(-shares if is_dense else shares, kind="stable")
    prepared = [_ordered(side, order, threshold) for side in sides]
    ours, theirs = prepared[0], prepared[-1]
    misses = _bit_sliced(theirs.words if is_dense else ~theirs.words)
    plan = Plan(*threshold.as_integer_ratio(), *filters, is_dense)
    join_tile = _tile_joiner()

    def pairs_in(tile: Tile) -> Found:
        found = np.empty((_LEFT_ROWS * _RIGHT_ROWS, 3), np.int32)
        a, b, overlaps = found[: join_tile(ours, theirs, misses, tile, plan, found)].T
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


def _bit_shares(vectors: Vectors) -> _Array:
    """Return how often each bit is set in a sample. Any order of the bits gives the same pairs."""
    return np.asarray(next(_unpacked(vectors[:: -(-len(vectors) // _CHUNK)])).mean(0))


def _ordered(vectors: Vectors, order: _Array, threshold: Fraction) -> Prepared:
    lengths = lengths_of(vectors)
    rows = np.argsort(lengths, kind="stable")
    lengths, (numerator, denominator) = lengths[rows], threshold.as_integer_ratio()
    words = np.zeros((len(rows), -(-vectors.shape[1] // 8)), "<u8")
    for number, bits in enumerate(_unpacked(vectors[rows])):
        chunk = words[number * _CHUNK :][:_CHUNK].view(np.uint8)
        chunk[:, : vectors.shape[1]] = np.packbits(bits.take(order, 1), 1, bitorder="little")
    # As in the paper, a prefix has one bit more than a match can lack, rounded up.
    prefixes = np.minimum(-(-lengths * (denominator - numerator) // denominator) + 1, lengths)
    return Prepared(rows, words, lengths, _places(words, prefixes))


def _places(words: _Array, ranks: _Array) -> _Array:
    """Return for each row the position of its n-th set bit, where `ranks` gives n from 1."""
    so_far = np.bitwise_count(words).cumsum(1, np.int16)
    rows, word = np.arange(len(words)), (so_far < ranks[:, None]).sum(1)
    left = (ranks - np.where(word, so_far[rows, word - 1], 0)).astype(np.uint8)
    bits = np.unpackbits(words[rows, word, None].view(np.uint8), 1, bitorder="little")
    return np.asarray(64 * word + (bits.cumsum(1, np.uint8) < left[:, None]).sum(1))


def _bit_sliced(words: _Array) -> _Array:
    """Return a slice for each block and each position, with that bit of each of its vectors.

    One more position follows, whose slices are empty.
    """
    blocks = np.pad(words, ((0, -len(words) % BLOCK), (0, 0))).reshape(-1, BLOCK, words.shape[1])
    sliced = np.zeros((len(blocks), 64 * words.shape[1] + 1, BLOCK // 64), "<u8")
    for block, slices in zip(blocks, sliced, strict=True):
        bits = np.unpackbits(block.view(np.uint8), 1, bitorder="little")
        slices[:-1] = np.packbits(bits.T.copy(), 1, bitorder="little").view("<u8")
    return sliced


def _tile_joiner() -> Callable[[Prepared, Prepared, _Array, Tile, Plan, Found], int]:
    if not has_kernel():
        return _count_all
    from shopsift.dedup.pprl.p4join_kernel import join_tile

    joiner: Callable[..., int] = join_tile
    return joiner


def _count_all(
    left: Prepared, right: Prepared, misses: _Array, tile: Tile, plan: Plan, found: Found
) -> int:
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
