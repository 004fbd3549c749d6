"""BlockSplit (Kolb, Thor and Rahm, 2012): a large block's pairs as many small match tasks.

It departs from the paper in one way. A sub-block meets only the next few, so that a block of any
size costs time in proportion to it.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

REACH = 3


class MatchTask(NamedTuple):
    """The pairs between two sub-blocks of a block or, if they are one, inside it."""

    one: int
    other: int
    pairs: int


def match_tasks(sub_blocks: Sequence[int]) -> Iterator[MatchTask]:
    """From the sub-blocks' sizes."""
    for one, size in enumerate(sub_blocks):
        yield MatchTask(one, one, size * (size - 1) // 2)
        for other in range(one + 1, min(one + REACH + 1, len(sub_blocks))):
            yield MatchTask(one, other, size * sub_blocks[other])


def assigned(costs: Sequence[int], nodes: int) -> list[int]:
    """A node for each task: the largest goes first, to the node with the least to do."""
    loads, chosen = [(0, node) for node in range(nodes)], [0] * len(costs)
    for task in sorted(range(len(costs)), key=lambda task: -costs[task]):
        load, chosen[task] = loads[0]
        heapq.heapreplace(loads, (load + costs[task], chosen[task]))
    return chosen
