"""From the pairs that a join found to links, in one order whichever engine found them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from shopsift.dedup.private.p4join import Found, Vectors, lengths_of
from shopsift.errors import InputError


class Links(NamedTuple):
    """Row numbers, the most similar first, and then in the order of the rows."""

    left: npt.NDArray[np.int32]
    right: npt.NDArray[np.int32]
    similarity: npt.NDArray[np.float64]


def too_many(most: int) -> InputError:
    return InputError(f"over {most:,} pairs are that similar: raise --threshold, or --max-pairs")


def gathered(pieces: Iterable[Found], most: int) -> Found:
    kept, count = [np.empty((0, 3), np.int32)], 0
    for piece in pieces:
        kept.append(piece)
        if (count := count + len(piece)) > most:
            raise too_many(most)
    return np.concatenate(kept)


def links_of(found: Found, left: Vectors, right: Vectors | None) -> Links:
    a, b, overlaps = found.T
    if right is None:
        a, b, right = np.minimum(a, b), np.maximum(a, b), left
    similarity = overlaps / (lengths_of(left)[a] + lengths_of(right)[b] - overlaps)
    order = np.lexsort((b, a, -similarity))
    return Links(a[order], b[order], similarity[order])


def one_to_one(links: Links, left_ids: Sequence[str], right_ids: Sequence[str] | None) -> Links:
    """Each link whose two ids no better link has taken. Within one list, an id is in one link."""
    lefts = set[str]()
    rights, right_ids = (lefts, left_ids) if right_ids is None else (set(), right_ids)
    kept = []
    for place, (a, b) in enumerate(zip(links.left, links.right, strict=True)):
        if left_ids[a] not in lefts and right_ids[b] not in rights:
            lefts.add(left_ids[a])
            rights.add(right_ids[b])
            kept.append(place)
    return Links(links.left[kept], links.right[kept], links.similarity[kept])
