"""Turning the pairs that a join found into links, in one order whichever engine found them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from shopsift.dedup.pprl.p4join import Found, Vectors, lengths_of
from shopsift.errors import InputError


class Links(NamedTuple):
    """Pairs of row numbers, sorted by falling similarity and then by row."""

    left: npt.NDArray[np.int32]
    right: npt.NDArray[np.int32]
    similarity: npt.NDArray[np.float64]


class TooManyPairsError(InputError):
    def __init__(self, most: int) -> None:
        super().__init__(f"over {most:,} pairs are that similar: raise --threshold, or --max-pairs")


def gathered(pieces: Iterable[Found], most: int) -> Found:
    """Concatenate a join's pieces. Raises `TooManyPairsError` once there are over `most` pairs."""
    kept, count = [np.empty((0, 3), np.int32)], 0
    for piece in pieces:
        kept.append(piece)
        if (count := count + len(piece)) > most:
            raise TooManyPairsError(most)
    return np.concatenate(kept)


def links_of(found: Found, left: Vectors, right: Vectors | None) -> Links:
    """Return the pairs as links with their Tanimoto similarity."""
    a, b, overlaps = found.T
    if right is None:
        a, b, right = np.minimum(a, b), np.maximum(a, b), left
    similarity = overlaps / (lengths_of(left)[a] + lengths_of(right)[b] - overlaps)
    order = np.lexsort((b, a, -similarity))
    return Links(a[order], b[order], similarity[order])


def one_to_one(links: Links, left_ids: Sequence[str], right_ids: Sequence[str] | None) -> Links:
    """Keep each link whose two ids no better link has taken.

    Without `right_ids`, both sides are one list, and an id that is taken on one side is taken on
    both.
    """
    lefts = set[str]()
    rights, right_ids = (lefts, left_ids) if right_ids is None else (set(), right_ids)
    kept = []
    for place, (a, b) in enumerate(zip(links.left, links.right, strict=True)):
        if left_ids[a] not in lefts and right_ids[b] not in rights:
            lefts.add(left_ids[a])
            rights.add(right_ids[b])
            kept.append(place)
    return Links(links.left[kept], links.right[kept], links.similarity[kept])
