"""Bit vectors that come in families of near copies, and their pairs by brute force."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

THRESHOLDS = st.sampled_from([Fraction(n, 20) for n in (1, 10, 15, 16, 19, 20)]) | st.fractions(
    Fraction(1, 100), 1, max_denominator=10**10
)


def families(seed, rows, width):
    """Some families are empty, and some full."""
    chance = np.random.default_rng(seed)
    count = rows // 8 + 1
    parents = chance.random((count, 8 * width)) < chance.uniform(-0.1, 1.1, (count, 1))
    flips = chance.random((rows, 8 * width)) < chance.choice([0, 0.02, 0.1], (rows, 1))
    return np.packbits(parents[chance.integers(count, size=rows)] ^ flips, 1)


@st.composite
def lists(draw):
    """Two lists, or one and None."""
    rows, width = draw(st.integers(0, 30)), draw(st.sampled_from([1, 2, 8, 17, 125]))
    both = families(draw(st.integers(0, 10**6)), rows, width)
    cut = draw(st.none() | st.integers(0, rows))
    return (both, None) if cut is None else (both[:cut], both[cut:])


def brute_force(left, right, threshold):
    ours, theirs = (
        [int.from_bytes(row) for row in side] for side in (left, left if right is None else right)
    )
    over, under = threshold.as_integer_ratio()
    pairs = [
        (a, b, shared / either)
        for a, one in enumerate(ours)
        for b, other in enumerate(theirs)
        if right is not None or a < b
        if (shared := (one & other).bit_count())
        and shared * under >= over * (either := (one | other).bit_count())
    ]
    return sorted(pairs, key=lambda pair: -pair[2])
