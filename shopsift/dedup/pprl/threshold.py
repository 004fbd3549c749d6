"""Choosing a threshold from the encodings themselves, above the similarity that strangers reach.

Strangers of one town share most of their address, so no fixed threshold suits every list. Nearly
all pairs of records are strangers, though, and their number falls about as a power of the distance
(1 - similarity). That line is fitted where strangers are many, and followed to where none is left.
"""

from fractions import Fraction
from math import ceil, log

import numpy as np
import numpy.typing as npt

from shopsift.dedup.pprl.p4join import Vectors

# For each hardening, these are the lowest threshold, and the one for lists that are too short to
# learn from.
_LOWEST = {"none": 0.8, "balance": 0.75, "fold": 0.45}
_UNINFORMED = {"none": 0.9, "balance": 0.89, "fold": 0.72}
_MIN_PAIRS, _MIN_RANK, _SAMPLE, _REFITS = 100, 20, 2000, 3
# So many false pairs may be expected in all, or for each true one. Both are low, because the line
# is followed far.
_FALSE_PAIRS, _FALSE_SHARE = 0.002, 0.0002
# Pairs that are closer than this are as good as equal.
_MIN_DISTANCE = 0.001

_Floats = npt.NDArray[np.float32]


def choose_threshold(left: Vectors, right: Vectors | None, harden: str) -> Fraction:
    """Return the threshold to use if the user gives none, in thousandths."""
    level = chance_level(left, right)
    chosen = _UNINFORMED[harden] if level is None else max(level, _LOWEST[harden])
    return Fraction(ceil(round(1000 * chosen, 6)), 1000)


def chance_level(left: Vectors, right: Vectors | None) -> float | None:
    """Estimate the similarity that unrelated records stay below, or None if they are too few.

    Without `right`, `left` is compared with itself.
    """
    sides = [np.unique(side, axis=0) for side in (left, right) if side is not None]
    sizes = len(sides[0]), len(sides[-1])
    pairs = sizes[0] * sizes[1] if right is not None else sizes[0] * (sizes[0] - 1) // 2
    if pairs < _MIN_PAIRS:
        return None
    generator = np.random.default_rng(0)
    samples = [side[generator.permutation(len(side))[:_SAMPLE]] for side in sides]
    similarities = _similarities(samples[0], samples[-1])
    if right is None:
        similarities = similarities[np.triu_indices(len(similarities), 1)]
    log_distances = np.sort(np.log(np.maximum(1 - similarities, _MIN_DISTANCE)), axis=None)
    sampled = len(log_distances) / pairs

    def limit(true_pairs: int, rank: int) -> float:
        false_pairs = max(_FALSE_PAIRS * sampled, _FALSE_SHARE * true_pairs)
        return _extrapolate(log_distances[true_pairs:], rank, false_pairs)

    # At first any record may have its match, so the line is fitted well beyond that many pairs.
    # Once the true pairs are known and set aside, it can be fitted closer to them.
    found = limit(0, 2 * min(map(len, samples)))
    for _ in range(_REFITS):
        true_pairs = min(int(np.searchsorted(log_distances, found)), len(log_distances) // 2)
        found = max(found, limit(true_pairs, true_pairs))
    return 1 - float(np.exp(found))


def _extrapolate(ascending: _Floats, rank: int, count: float) -> float:
    """Return the value below which `count` of them are expected, from their slope at `rank`."""
    near = min(max(rank, _MIN_RANK), len(ascending) // 4)
    far = min(10 * near, len(ascending) // 2)
    slope = float(ascending[far] - ascending[near]) / log(far / near)
    return float(ascending[near]) - slope * log(near / count)


def _similarities(left: Vectors, right: Vectors) -> _Floats:
    """Return the Tanimoto similarity of each left vector with each right one."""
    ours, theirs = (np.unpackbits(side, 1).astype(np.float32) for side in (left, right))
    overlaps = ours @ theirs.T
    unions = ours.sum(1)[:, None] + theirs.sum(1) - overlaps
    return np.asarray(overlaps / np.maximum(unions, 1))
