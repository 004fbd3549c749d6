"""Sorting keys, and the runs of equal keys in sorted arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def order_of(keys: NDArray[Any]) -> NDArray[np.intp]:
    """Return the rows in the order of their keys, and those with equal keys in their own order.

    The keys are whole numbers from 0. Sorting numbers is several times as fast as `argsort`, so
    each row is packed into its key where it fits.
    """
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    return np.sort(keys.astype(np.int64) << bits | np.arange(len(keys))) & (1 << bits) - 1


def descending(scores: NDArray[Any]) -> NDArray[Any]:
    """Return keys for `order_of` that put the highest score first, compared as 32-bit numbers."""
    # A float's bits, without the sign, are in the order of its size.
    bits = np.abs(scores, dtype=np.float32).view(np.int32)
    return np.asarray(np.int64(2**31) - np.where(scores < 0, -bits, bits))


def numbered(keys: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the distinct keys, which are whole numbers from 0, and each row's place among them."""
    order, numbers = order_of(keys), np.empty(len(keys), np.intp)
    is_first = starts(in_order := keys[order])
    numbers[order] = np.cumsum(is_first) - 1
    return in_order[is_first], numbers


def distinct_counts(groups: NDArray[Any], values: NDArray[Any]) -> NDArray[np.intp]:
    """Return how many distinct values each row's group has. Both are whole numbers from 0."""
    keys = np.sort(groups.astype(np.int64) << 32 | values)
    return np.asarray(np.bincount(keys[starts(keys)] >> 32)[groups])


def starts(*keys: NDArray[Any]) -> NDArray[np.bool_]:
    """Return for each row whether it is the first with its keys."""
    is_first = np.ones(len(keys[0]), bool)
    is_first[1:] = np.logical_or.reduce([each[1:] != each[:-1] for each in keys])
    return is_first


def ends(*keys: NDArray[Any]) -> NDArray[np.bool_]:
    """Return for each row whether it is the last with its keys."""
    return np.roll(starts(*keys), -1)


def run_numbers(*keys: NDArray[Any]) -> NDArray[np.intp]:
    """Return the number of each row's run, from 0."""
    return np.asarray(np.cumsum(starts(*keys)) - 1)


def places(keys: NDArray[Any]) -> NDArray[np.intp]:
    """Return each row's position within its run, from 0."""
    rows = np.arange(len(keys))
    return np.asarray(rows - np.maximum.accumulate(rows * starts(keys)))
