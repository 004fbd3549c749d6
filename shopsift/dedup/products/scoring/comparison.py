"""Pairs of listings with their features, and putting those together from chunks of the pairs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import vstack

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Pairs

# A count or a flag may be held as a byte.
Features = dict[str, Floats]


@dataclass(frozen=True)
class Comparison:
    """Some pairs of listings, with their features."""

    pairs: Pairs
    features: Features
    # Each side's matrix has a row for each pair, which holds for each of that side's terms the
    # share of it that the other side lacks, unless that is none.
    unmatched: tuple[Matrix, Matrix]
    # These likewise hold the stems that the other side lacks altogether.
    lone: tuple[Matrix, Matrix]

    def extended(self, more: "Comparison") -> "Comparison":
        """Return these pairs and then the others. This uses up `features`, to save memory."""
        features = {
            name: np.concatenate([self.features.pop(name), values])
            for name, values in more.features.items()
        }
        return _joined([self, more], features)

    def take(self, which: Ints) -> "Comparison":
        unmatched, lone = ((a[which], b[which]) for a, b in (self.unmatched, self.lone))
        return Comparison(self.pairs.take(which), rows_of(self.features, which), unmatched, lone)


def rows_of(features: Features, which: Bools | Ints | slice) -> Features:
    return {name: values[which] for name, values in features.items()}


def gathered(parts: Iterable[Features], most: int) -> Features:
    """Join the parts, of at most `most` rows together, without holding all of them at once."""
    whole, end = Features(), 0
    for part in parts:
        whole = whole or {name: np.empty(most, values.dtype) for name, values in part.items()}
        start, end = end, end + len(next(iter(part.values())))
        for name, values in part.items():
            whole[name][start:end] = values
    return rows_of(whole, slice(end))


def in_chunks(pairs: Pairs, features_of: Callable[[slice], Features]) -> Features:
    """Return the features of all pairs, computed for a slice of them at a time."""
    return gathered(sparse.in_threads(features_of, pairs.chunks()), len(pairs.left))


def concatenated(comparisons: Iterable[Comparison], most: int) -> Comparison:
    """Join comparisons of at most `most` pairs together."""
    parts: list[Comparison] = []

    def their_features() -> Iterator[Features]:
        for each in comparisons:
            parts.append(replace(each, features={}))
            yield each.features

    return _joined(parts, gathered(their_features(), most))


def _joined(parts: list[Comparison], features: Features) -> Comparison:
    left, right = (np.concatenate([part.pairs[side] for part in parts]) for side in (0, 1))
    unmatched, lone = _stacked([e.unmatched for e in parts]), _stacked([e.lone for e in parts])
    return Comparison(Pairs(left, right), features, unmatched, lone)


def _stacked(parts: list[tuple[Matrix, Matrix]]) -> tuple[Matrix, Matrix]:
    ours, theirs = (vstack(side, "csr") for side in zip(*parts, strict=True))
    return ours, theirs


def both_ways(left: Features, right: Features) -> Features:
    """Return the lower and the higher of two sides' features, which makes them symmetric."""
    low = {f"{name}.low": np.fmin(left[name], right[name]) for name in left}
    return low | {f"{name}.high": np.fmax(left[name], right[name]) for name in left}
