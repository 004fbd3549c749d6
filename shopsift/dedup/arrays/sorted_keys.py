"""Runs of equal keys in sorted arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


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
