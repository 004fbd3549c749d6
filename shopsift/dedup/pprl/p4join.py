"""All pairs of bit vectors whose Tanimoto similarity reaches a threshold.

P4Join, by Sehili, Kolb, Borgs, Schnell and Rahm (2015): bits are ordered by frequency and vectors
by length, and filters spare pairs the full count. We add one: the position filter's bound, taken
after a fixed number of words, which a CPU works out for many pairs at once. All are exact.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

# A row of bytes for each vector, its lowest bit first.
Vectors: TypeAlias = npt.NDArray[np.uint8]
# A row for each pair: two row numbers, and how many bits they share.
Found: TypeAlias = npt.NDArray[np.int32]
_Array: TypeAlias = npt.NDArray[Any]

_LEFT_ROWS, _RIGHT_ROWS, _CHUNK, _SAMPLE = 512, 4096, 8192, 64
# A full count costs about as much as the bound spends on this many words.
_FULL_COUNT = 100


class BloomFilters(NamedTuple):
    """Those that are on are those that pay: see the benchmarks."""

    length: bool = True
    prefix: bool = False
    position: bool = False
    early_exit: bool = True


class Plan(NamedTuple):
    # The threshold, as a fraction.
    over: int
    under: int
    length: bool
    prefix: bool
    position: bool
    # The words after which the count may be left. An even number.
    head: int


class Prepared(NamedTuple):
    """Vectors in order of length, with their rarest bits first."""

    rows: _Array
    words: _Array
    lengths: _Array
    # The place of the last bit of each one's prefix.
    prefix_ends: _Array
    # The first words, word by word, and the count of the bits after them.
    heads: _Array
    rests: _Array
    # Each one's part of the overlap that a pair needs, rounded down.
    needs: _Array


class Tile(NamedTuple):
    left_start: int
    left_end: int
    right_start: int
    right_end: int
    is_within: bool


def has_kernel() -> bool:
    return find_spec("numba") is not None


def lengths_of(vectors: Vectors) -> _Array:
    return np.asarray(np.bitwise_count(vectors).sum(1, np.int64))


def can_meet(ours: _Array, theirs: _Array, threshold: Fraction) -> bool:
    """The length filter, for two runs of lengths in order."""
    (low, high), (other_low, other_high) = (map(int, each[[0, -1]]) for each in (ours, theirs))
    return threshold * low <= other_high and threshold * other_low <= high


def join(
    left: Vectors,
    right: Vectors | None,
    threshold: Fraction,
    *,
    threads: int = 1,
    filters: BloomFilters = BloomFilters(),  # noqa: B008
) -> Iterator[Found]:
    """The pairs, in pieces and in no order. Without `right`, those within `left`, each once.

    The threshold is above 0. A vector without bits is like none.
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
        # Only a few are under way, so that a reader who has had enough can stop them.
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
    """In an even sample. Any order of the bits gives the same pairs."""
    return np.asarray(next(_unpacked(vectors[:: -(-len(vectors) // _CHUNK)])).sum(0, np.int64))


def _ordered(vectors: Vectors, order: _Array, threshold: Fraction) -> Prepared:
    lengths = lengths_of(vectors)
    rows = np.argsort(lengths, kind="stable")
    lengths, (over, under) = lengths[rows], threshold.as_integer_ratio()
    words = np.zeros((len(rows), -(-vectors.shape[1] // 16) * 2), "<u8")
    for number, bits in enumerate(_unpacked(vectors[rows])):
        chunk = words[number * _CHUNK :][:_CHUNK].view(np.uint8)
        chunk[:, : vectors.shape[1]] = np.packbits(bits.take(order, 1), 1, bitorder="little")
    # As in the paper: one more than a match can lack, rounded up.
    prefixes = np.minimum(-(-lengths * (under - over) // under) + 1, lengths)
    needs = lengths * over // (over + under)
    return Prepared(rows, words, lengths, _places(words, prefixes), words[:0], lengths, needs)


def _places(words: _Array, ranks: _Array) -> _Array:
    """Where each row has its bit of that rank, counted from 1."""
    so_far = np.bitwise_count(words).cumsum(1, np.int16)
    rows, word = np.arange(len(words)), (so_far < ranks[:, None]).sum(1)
    left = (ranks - np.where(word, so_far[rows, word - 1], 0)).astype(np.uint8)
    bits = np.unpackbits(words[rows, word, None].view(np.uint8), 1, bitorder="little")
    return np.asarray(64 * word + (bits.cumsum(1, np.uint8) < left[:, None]).sum(1))


def _best_head(ours: Prepared, theirs: Prepared) -> int:
    """The number of words that costs least on a sample: fewer leave more pairs to count in full."""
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
    # With no head, the bound would be the length filter over again.
    return side._replace(heads=heads, rests=rests, needs=side.needs * is_used)


def _tile_joiner() -> Callable[[Prepared, Prepared, Tile, Plan, Found], int]:
    if not has_kernel():
        return _count_all
    from shopsift.dedup.pprl.p4join_kernel import join_tile

    joiner: Callable[..., int] = join_tile
    return joiner


def _count_all(left: Prepared, right: Prepared, tile: Tile, plan: Plan, found: Found) -> int:
    """What the kernel does, without filters or numba."""
    count = 0
    for a in range(tile.left_start, tile.left_end):
        rows = slice(max(tile.right_start, (a + 1) * tile.is_within), tile.right_end)
        overlaps = lengths_of(left.words[a] & right.words[rows])
        needed = plan.over * (left.lengths[a] + right.lengths[rows])
        (b,) = np.nonzero(overlaps * (plan.over + plan.under) >= np.maximum(needed, 1))
        found[count : count + len(b)] = np.stack(
            [np.full_like(b, a), b + rows.start, overlaps[b]], 1
        )
        count += len(b)
    return count
