"""P4Join's inner loop, which numba compiles and runs without the global interpreter lock."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from shopsift.dedup.pprl.bit_slices import STEP, all_exceed
from shopsift.dedup.pprl.p4join import BLOCK

_ONE = np.uint64(1)


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(context: Any, word: Any) -> Any:
    """Count set bits with LLVM's `ctpop`, which becomes one instruction."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


def _compiled(function: Callable[..., Any]) -> Any:
    # numba renews its cache only when this file changes, so touch it after editing `bit_slices`.
    try:
        return njit(function, nogil=True, cache=True)
    except RuntimeError:  # There is nowhere to keep the machine code.
        return njit(function, nogil=True)


@_compiled
def join_tile(left: Any, right: Any, misses: Any, tile: Any, plan: Any, found: Any) -> int:  # noqa: C901
    """Write the row numbers and the overlap of each pair to `found`, and return their count.

    The arguments are `Prepared`, `Tile` and `Plan` of `p4join`. `misses` has a slice for each right
    block and each position, which marks the vectors that the early exit counts there.
    """
    count, numerator, denominator = 0, plan.numerator, plan.denominator
    # The arrays leave their tuples here, or numba would count references to them for each pair.
    ours, our_lengths, our_ends = left.words, left.lengths, left.prefix_ends
    theirs, their_lengths, their_ends = right.words, right.lengths, right.prefix_ends
    probed = ours[tile.left_start : tile.left_end]
    steps, starts = _set_positions(~probed if plan.is_dense else probed)
    scratch = np.zeros((64, BLOCK // 64), np.uint64)
    for block in range(tile.right_start // BLOCK, -(-tile.right_end // BLOCK)):
        first = block * BLOCK
        start, end = max(first, tile.right_start), min(first + BLOCK, tile.right_end)
        shortest, longest, slices = their_lengths[start], their_lengths[end - 1], misses[block]
        for row, a in enumerate(range(tile.left_start, tile.left_end)):
            length, lowest = our_lengths[a], max(start, (a + 1) * tile.is_within)
            if lowest >= end or (plan.length and not _can_meet(length, shortest, longest, plan)):
                continue
            if plan.early_exit:
                # This is the most bits that one vector of a pair may have and the other lack.
                having, lacking = (longest, length) if plan.is_dense else (length, shortest)
                spare = max(having * denominator - lacking * numerator, 0)
                spare //= numerator + denominator
                own = range(starts[row], starts[row + 1])
                if all_exceed(spare, slices, steps, own, scratch):
                    continue
            for b in range(lowest, end):
                if scratch[0, (b - first) // 64] >> np.uint64(b % 64) & _ONE:
                    continue
                other = their_lengths[b]
                needed = numerator * (length + other)
                if plan.length and not _can_meet(length, other, other, plan):
                    continue
                if plan.prefix or plan.position:
                    last = min(our_ends[a], their_ends[b])
                    shared, passed, their_passed = _counts_up_to(last, ours, a, theirs, b)
                    most = shared + min(length - passed, other - their_passed)
                    if (plan.prefix and not shared) or (
                        plan.position and most * (numerator + denominator) < needed
                    ):
                        continue
                overlap = 0
                for word in range(ours.shape[1]):
                    overlap += _popcount(ours[a, word] & theirs[b, word])
                if overlap and overlap * (numerator + denominator) >= needed:
                    found[count, 0], found[count, 1], found[count, 2] = a, b, overlap
                    count += 1
    return count


@njit(inline="always")  # type: ignore[untyped-decorator]
def _can_meet(length: int, shortest: int, longest: int, plan: Any) -> bool:
    return bool(
        plan.numerator * length <= plan.denominator * longest
        and plan.numerator * shortest <= plan.denominator * length
    )


@njit(inline="always")  # type: ignore[untyped-decorator]
def _lowest_bit(word: Any) -> Any:
    return _popcount(~word & (word - _ONE))


@njit  # type: ignore[untyped-decorator]
def _set_positions(words: Any) -> tuple[Any, Any]:
    """Return the positions of the set bits, a step of them in each row, and each vector's first.

    A vector's last step is filled up with the position after its last, where nothing is counted.
    """
    rows, width = words.shape
    positions, starts = np.empty(rows * 64 * width, np.uint32), np.zeros(rows + 1, np.int64)
    count = 0
    for row in range(rows):
        for at in range(width):
            word = words[row, at]
            while word:
                positions[count], word = 64 * at + _lowest_bit(word), word & (word - _ONE)
                count += 1
        while count % STEP:
            positions[count] = 64 * width
            count += 1
        starts[row + 1] = count // STEP
    return positions.reshape(-1, STEP), starts


@njit(inline="always")  # type: ignore[untyped-decorator]
def _counts_up_to(last: int, ours: Any, a: int, theirs: Any, b: int) -> tuple[int, int, int]:
    """Count the shared bits, and each vector's own, up to and including position `last`."""
    shared = own = other = 0
    for word in range(last // 64 + 1):
        mask = ~np.uint64(0) >> np.uint64(max(64 * word + 63 - last, 0))
        one, two = ours[a, word] & mask, theirs[b, word] & mask
        shared, own, other = (
            shared + _popcount(one & two),
            own + _popcount(one),
            other + _popcount(two),
        )
    return shared, own, other
