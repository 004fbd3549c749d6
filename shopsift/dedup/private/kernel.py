"""P4Join's inner loop, which numba compiles. It releases the interpreter's lock."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

# So many encodings' first words stay in the CPU's nearest cache.
_STRIP = 512


@intrinsic  # type: ignore[untyped-decorator]
def _ones(context: Any, word: Any) -> Any:
    """LLVM's population count, which it turns into the widest instructions that the CPU has."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


def _compiled(function: Callable[..., Any]) -> Any:
    try:
        return njit(function, nogil=True, cache=True)
    except RuntimeError:  # There is nowhere to keep the machine code.
        return njit(function, nogil=True)


@_compiled
def join_tile(left: Any, right: Any, tile: Any, plan: Any, found: Any) -> int:
    """Write the row numbers and the overlap of each pair to `found`, and return their count.

    The arguments are `Prepared`, `Tile` and `Plan` of `p4join`.
    """
    count = 0
    slack = np.empty(_STRIP, np.int64)
    for strip in range(tile.right_start, tile.right_end, _STRIP):
        lengths = right.lengths[strip : min(strip + _STRIP, tile.right_end)]
        for a in range(tile.left_start, tile.left_end):
            length, start, end = left.lengths[a], 0, len(lengths)
            if plan.length:
                start = np.searchsorted(lengths, -(-length * plan.over // plan.under))
                end = np.searchsorted(lengths, length * plan.under // plan.over, side="right")
            if tile.is_within:
                start = max(start, a + 1 - strip)
            if start >= end:
                continue
            own = slack[: end - start]
            if not _bound(left, a, right, strip + start, plan.head, own):
                continue
            for at in range(end - start):
                if own[at] >= 0:
                    overlap = _overlap(left, a, right, strip + start + at, plan)
                    if overlap:
                        found[count, 0], found[count, 1] = a, strip + start + at
                        found[count, 2] = overlap
                        count += 1
    return count


@njit(inline="always")  # type: ignore[untyped-decorator]
def _bound(left: Any, a: int, right: Any, first: int, head: int, slack: Any) -> bool:
    """Leave the count early: by how much could each pair pass, if all after its head agreed?

    These loops run over many encodings at once, so that they compile to vector instructions.
    Returns whether any pair could.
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
            slack[at] += _ones(one & ones[at]) + _ones(two & twos[at])
    signs = -1
    for at in range(len(slack)):
        signs &= slack[at]
    return signs >= 0


@njit(inline="always")  # type: ignore[untyped-decorator]
def _overlap(left: Any, a: int, right: Any, b: int, plan: Any) -> int:
    """The bits that two share, or 0 if those are too few."""
    ours, theirs = left.lengths[a], right.lengths[b]
    needed = plan.over * (ours + theirs)
    if plan.prefix or plan.position:
        last = min(left.prefix_ends[a], right.prefix_ends[b])
        shared = 0
        for word in range(last // 64 + 1):
            mask = ~np.uint64(0) >> np.uint64(max(64 * word + 63 - last, 0))
            one, other = left.words[a, word] & mask, right.words[b, word] & mask
            shared += _ones(one & other)
            ours, theirs = ours - _ones(one), theirs - _ones(other)
        if plan.prefix and not shared:
            return 0
        if plan.position and (shared + min(ours, theirs)) * (plan.over + plan.under) < needed:
            return 0
    overlap = 0
    for word in range(left.words.shape[1]):
        overlap += _ones(left.words[a, word] & right.words[b, word])
    return overlap if overlap * (plan.over + plan.under) >= needed else 0
