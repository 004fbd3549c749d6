"""BlockSplit (Kolb, Thor and Rahm, 2012): a large block's pairs as many small match tasks.

It departs from the paper in one way. A sub-block meets only the next few, so that a block of any
size costs time in proportion to it.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# A sub-block is compared with this many of those that follow it.
_REACH = 3


class MatchTask(NamedTuple):
    """The pairs between two sub-blocks of a block or, if `one` is `other`, inside one."""

    one: int
    other: int
    pairs: int


def match_tasks(sub_blocks: Sequence[int]) -> Iterator[MatchTask]:
    """Yield the match tasks of a block whose sub-blocks have the given sizes."""
    for one, size in enumerate(sub_blocks):
        yield MatchTask(one, one, size * (size - 1) // 2)
        for other in range(one + 1, min(one + _REACH + 1, len(sub_blocks))):
            yield MatchTask(one, other, size * sub_blocks[other])


def assigned(costs: Sequence[int], nodes: int) -> list[int]:
    """Return a node for each task. The largest task goes first, to the least loaded node."""
    loads, chosen = [(0, node) for node in range(nodes)], [0] * len(costs)
    for task in sorted(range(len(costs)), key=lambda task: -costs[task]):
        load, chosen[task] = loads[0]
        heapq.heapreplace(loads, (load + costs[task], chosen[task]))
    return chosen
