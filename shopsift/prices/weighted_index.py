"""Averages the indices of classes with the user's weights, as a Young index does."""

import numpy as np

from shopsift.prices.panel import Array


def weighted_levels(weights: Array, levels: Array) -> Array:
    """Return each period's weighted arithmetic mean of the classes' levels, which starts at 1.

    `levels` has a row for each class and a column for each period, with NaN where the class has no
    index. A class moves with the others while it has none, and one that starts late joins at the
    level that this has given it. So neither makes the mean jump.
    """
    values, scales = np.ones(len(weights)), np.full(len(weights), np.nan)
    means = np.full(levels.shape[1], np.nan)
    for period, level in enumerate(levels.T):
        moved = scales * level
        if (known := np.isfinite(moved)).any():
            movement = weights[known] @ moved[known] / (weights[known] @ values[known])
            values = np.where(known, moved, values * movement)
        elif np.isfinite(scales).any() or not np.isfinite(level).any():
            continue
        scales = np.where(np.isfinite(scales), scales, values / level)
        means[period] = weights @ values / weights.sum()
    return means
