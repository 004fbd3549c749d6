"""Finding the 64-bit fingerprints that are within a few bits of one.

After Manku, Jain and Das Sarma, "Detecting near-duplicates for web crawling", 2007. With d + 1
blocks of bits, two fingerprints within distance d agree on a whole block, so each table leads with
another block. The paper sorts its tables; here the leading block picks a packed bucket, so that a
crawl can add to them.
"""

from array import array
from collections import defaultdict
from functools import partial
from itertools import pairwise

BITS = 64
MAX_DISTANCE = 12
# A bucket's array and its place in its table.
_BUCKET_BYTES = 144


class NearIndex:
    def __init__(self, distance: int) -> None:
        self._distance = distance
        edges = [BITS * number // (distance + 1) for number in range(distance + 2)]
        self._tables = [
            ((1 << high) - (1 << low), defaultdict[int, "array[int]"](partial(array, "Q")))
            for low, high in pairwise(edges)
        ]
        self._count = 0

    def add(self, fingerprint: int) -> None:
        for block, buckets in self._tables:
            buckets[fingerprint & block].append(fingerprint)
        self._count += 1

    def near(self, fingerprint: int) -> list[int]:
        """The nearest first."""
        distance = self._distance
        found = {
            other
            for block, buckets in self._tables
            for other in buckets.get(fingerprint & block, ())
            if (other ^ fingerprint).bit_count() <= distance
        }
        return sorted(found, key=lambda other: ((other ^ fingerprint).bit_count(), other))

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        return sum(len(buckets) * _BUCKET_BYTES + self._count * 8 for _, buckets in self._tables)
