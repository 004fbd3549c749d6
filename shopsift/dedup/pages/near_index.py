"""An index that finds the 64-bit fingerprints within a small Hamming distance of a given one.

It follows Manku, Jain and Das Sarma, "Detecting near-duplicates for web crawling", 2007. With d + 1
blocks of bits, two fingerprints within distance d agree on a whole block. So each table is sorted
under a permutation that puts another block first. Unlike the paper's, a table is kept in small
packed parts, so that a crawl can add to it.
"""

from array import array
from bisect import bisect_left, insort
from collections import defaultdict
from functools import partial
from itertools import pairwise

MAX_DISTANCE = 12
_BITS, _PART_BITS = 64, 13
_ALL = (1 << _BITS) - 1
# This is the overhead of one part: its array, and its entry in the table's dict.
_PART_BYTES = 144


class NearIndex:
    def __init__(self, distance: int) -> None:
        edges = [_BITS * number // (distance + 1) for number in range(distance + 2)]
        self._tables = [_Table(start, end - start, distance) for start, end in pairwise(edges)]
        self._count = 0

    def add(self, fingerprint: int) -> None:
        for table in self._tables:
            table.add(fingerprint)
        self._count += 1

    def near(self, fingerprint: int) -> list[int]:
        """Return the fingerprints within the index's distance of this one, the nearest first."""
        found = {other for table in self._tables for other in table.near(fingerprint)}
        return sorted(found, key=lambda other: ((other ^ fingerprint).bit_count(), other))

    @property
    def size(self) -> int:
        """An estimate of the bytes that the index takes."""
        return sum(len(table.parts) * _PART_BYTES + self._count * 8 for table in self._tables)


class _Table:
    """Fingerprints rotated left by `rotation` bits, so that a block of `width` bits leads."""

    def __init__(self, rotation: int, width: int, distance: int) -> None:
        self.parts = defaultdict[int, "array[int]"](partial(array, "Q"))
        self._rotation, self._distance = rotation, distance
        self._rest = (1 << _BITS - width) - 1
        self._part_shift = _BITS - min(width, _PART_BITS)

    def add(self, fingerprint: int) -> None:
        rotated = _rotated(fingerprint, self._rotation)
        insort(self.parts[rotated >> self._part_shift], rotated)

    def near(self, fingerprint: int) -> list[int]:
        rotated, distance = _rotated(fingerprint, self._rotation), self._distance
        part = self.parts.get(rotated >> self._part_shift, ())
        start = bisect_left(part, rotated & ~self._rest)
        agreeing = part[start : bisect_left(part, (rotated | self._rest) + 1, start)]
        near = [other for other in agreeing if (other ^ rotated).bit_count() <= distance]
        return near and [_rotated(other, _BITS - self._rotation) for other in near]


def _rotated(bits: int, left: int) -> int:
    return (bits << left | bits >> _BITS - left) & _ALL
