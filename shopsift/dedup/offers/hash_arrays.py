"""Sets of millions of texts, held as arrays of their hashes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def hashes_of(values: Sequence[object]) -> NDArray[np.int64]:
    """Return the values' hashes, which hold for this process. That of None is 0, and no other."""
    hashes = np.fromiter(map(hash, values), np.int64, len(values))
    return np.where(hashes == hash(None), 0, hashes | 1)


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Return the distinct values in order."""
    ordered = np.sort(values)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def are_among(values: NDArray[Any], ordered: NDArray[Any]) -> Mask:
    """Return for each value whether a sorted array has it."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    is_found: Mask = ordered.take(np.searchsorted(ordered, values), mode="clip") == values
    return is_found


def are_repeated(values: NDArray[Any]) -> Mask:
    """Return for each value whether it occurs more than once."""
    ordered = np.sort(values)
    return are_among(values, distinct(ordered[1:][ordered[1:] == ordered[:-1]]))


def numbered(values: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return where each distinct value first occurs, and the number of each value among those."""
    # `np.unique` gives the same, but by a slower sort and in twice the memory.
    order = np.argsort(values).astype(np.int32)
    ordered = values[order]
    is_start = np.ones(len(values), bool)
    is_start[1:] = ordered[1:] != ordered[:-1]
    numbers = np.empty(len(values), np.int32)
    numbers[order] = np.cumsum(is_start, dtype=np.int32) - 1
    return np.minimum.reduceat(order, np.flatnonzero(is_start)), numbers


def positions(values: NDArray[Any], among: NDArray[Any]) -> NDArray[np.int32]:
    """Return a position of each value in `among`, or -1."""
    if not len(among):
        return np.full(len(values), -1, np.int32)
    order = np.argsort(among).astype(np.int32)
    found = order.take(np.searchsorted(among[order], values), mode="clip")
    found[among[found] != values] = -1
    return found
