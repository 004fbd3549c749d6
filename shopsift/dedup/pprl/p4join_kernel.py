"""P4Join's inner loop, which numba compiles and runs without the global interpreter lock."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

# The heads of this many vectors fit in the CPU's first-level cache.
_STRIP = 512


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(context: Any, word: Any) -> Any:
    """Count set bits with LLVM's `ctpop`, which becomes the CPU's widest such instruction."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


def _compiled(function: Callable[..., Any]) -> Any:
    try:
        return njit(function, nogil=True, cache=True)
    except RuntimeError:  # There is nowhere to keep the machine code.
        return njit(function, nogil=True)


@_compiled
def join_tile(left: Any, right: Any, tile: Any, plan: Any, found: Any) -> int:  # noqa: C901
    """Write the row numbers and the overlap of each pair to `found`, and return their count.

    The arguments are `Prepared`, `Tile` and `Plan` of `p4join`.
    """
    count = 0
    slack = np.empty(_STRIP, np.int64)
    # The arrays leave their tuples here, or numba would count references to them for each pair.
    ours, our_ends = left.words, left.prefix_ends
    theirs, their_ends = right.words, right.prefix_ends
    for strip in range(tile.right_start, tile.right_end, _STRIP):
        lengths = right.lengths[strip : min(strip + _STRIP, tile.right_end)]
        for a in range(tile.left_start, tile.left_end):
            length, start, end = left.lengths[a], 0, len(lengths)
            if plan.length:
                start = np.searchsorted(lengths, -(-length * plan.numerator // plan.denominator))
                end = np.searchsorted(
                    lengths, length * plan.denominator // plan.numerator, side="right"
                )
            if tile.is_within:
                start = max(start, a + 1 - strip)
            if start >= end or not _bound(
                left, a, right, strip + start, plan.head, slack[start:end]
            ):
                continue
            for at in range(start, end):
                if slack[at] < 0:
                    continue
                b, needed = strip + at, plan.numerator * (length + lengths[at])
                if plan.prefix or plan.position:
                    last = min(our_ends[a], their_ends[b])
                    shared, passed, their_passed = _counts_up_to(last, ours, a, theirs, b)
                    most = shared + min(length - passed, lengths[at] - their_passed)
                    if (plan.prefix and not shared) or (
                        plan.position and most * (plan.numerator + plan.denominator) < needed
                    ):
                        continue
                overlap = 0
                for word in range(ours.shape[1]):
                    overlap += _popcount(ours[a, word] & theirs[b, word])
                if overlap and overlap * (plan.numerator + plan.denominator) >= needed:
                    found[count, 0], found[count, 1], found[count, 2] = a, b, overlap
                    count += 1
    return count


@njit(inline="always")  # type: ignore[untyped-decorator]
def _bound(left: Any, a: int, right: Any, first: int, head: int, slack: Any) -> bool:
    """Fill `slack` for the early exit, and return whether any of the pairs may still match.

    A pair's slack is the margin by which it would pass if all its bits after the head agreed. These
    loops run over many vectors at once, so that they compile to vector instructions.
    """
    end = first + len(slack)
    rests, needs = right.rests[first:end], right.needs[first:end]
    rest, need = left.rests[a], left.needs[a]
    for at in range(len(slack)):
        slack[at] = min(rest, rests[at]) - need - needs[at]
    for word in range(0, head, 2):
        one, two = left.words[a, word], left.words[a, word + 1]
        ones, twos = right.heads[word, first:end], right.heads[word + 1, first:end]
        for at in range(len(slack)):
            slack[at] += _popcount(one & ones[at]) + _popcount(two & twos[at])
    signs = -1
    for at in range(len(slack)):
        signs &= slack[at]
    return signs >= 0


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
