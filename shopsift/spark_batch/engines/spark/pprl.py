"""P4Join on Spark: each list is split by length, and two parts whose lengths fit make a task."""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from pyspark import SparkContext, StorageLevel

from shopsift.dedup.pprl.links import TooManyPairsError, gathered
from shopsift.dedup.pprl.p4join import Found, Vectors, can_meet, join, lengths_of

# A task of two parts of this size takes some seconds. Smaller lists are split too, to keep the
# cores busy.
_MOST_ROWS, _FEWEST_PARTS = 50_000, 2


class _Part(NamedTuple):
    number: int
    rows: npt.NDArray[np.intp]
    vectors: Vectors


def join_on_spark(
    context: SparkContext, left: Vectors, right: Vectors | None, threshold: Fraction, most: int
) -> Found:
    """Return the pairs that `join` finds, or raise `TooManyPairsError` if they exceed `most`.

    The driver holds both lists, and a task only its two parts.
    """
    count = max(_FEWEST_PARTS, int(np.ceil(np.sqrt(2 * context.defaultParallelism))))
    sides = [_parts(side, count) for side in (left, left if right is None else right)]
    ours, theirs = (context.parallelize(parts, len(parts) or 1) for parts in sides)
    work = partial(_join_parts, threshold, right is None, most)
    pieces = ours.cartesian(theirs).map(work).persist(StorageLevel.DISK_ONLY)
    try:
        # The pairs are counted first, so that too many never reach the driver.
        if pieces.map(lambda found: most + 1 if found is None else len(found)).sum() > most:
            raise TooManyPairsError(most)
        return gathered((found for found in pieces.collect() if found is not None), most)
    finally:
        pieces.unpersist()


def _parts(vectors: Vectors, fewest: int) -> list[_Part]:
    by_length = np.argsort(lengths_of(vectors), kind="stable")
    parts = np.array_split(by_length, max(fewest, -(-len(vectors) // _MOST_ROWS)))
    return [_Part(number, rows, vectors[rows]) for number, rows in enumerate(parts) if len(rows)]


def _join_parts(
    threshold: Fraction, is_within: bool, most: int, parts: tuple[_Part, _Part]
) -> Found | None:
    """Return the pairs of two parts, or None if they are too many: Spark would retry an error."""
    ours, theirs = parts
    is_repeat = is_within and ours.number > theirs.number
    if is_repeat or not can_meet(lengths_of(ours.vectors), lengths_of(theirs.vectors), threshold):
        return gathered([], most)
    others = None if is_within and ours.number == theirs.number else theirs.vectors
    try:
        found = gathered(join(ours.vectors, others, threshold), most)
    except TooManyPairsError:
        return None
    found[:, 0], found[:, 1] = ours.rows[found[:, 0]], theirs.rows[found[:, 1]]
    return found
