"""All pairs of sets whose Jaccard similarity reaches a threshold.

PPJoin, by Xiao, Wang, Lin and Yu (2008): the length, prefix and position filters.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from math import ceil


def similar_sets(
    sets: Sequence[Collection[int]], threshold: Fraction, *, longest_list: int | None = None
) -> Iterator[tuple[int, int]]:
    """Yield the positions in `sets` of each pair that reaches the threshold.

    The result is exact unless a token's list in the inverted index outgrows `longest_list`.
    """
    counts = Counter(token for each in sets for token in each)
    ordered = [sorted(each, key=lambda token: (counts[token], token)) for each in sets]
    over, under = threshold.as_integer_ratio()
    index: dict[int, deque[tuple[int, int, int]]] = defaultdict(lambda: deque(maxlen=longest_list))
    for number in sorted(range(len(sets)), key=lambda each: len(ordered[each])):
        tokens, size = ordered[number], len(ordered[number])
        shortest = ceil(threshold * size)
        overlaps: dict[int, int] = {}
        for place, token in enumerate(tokens[: size - shortest + 1]):
            entries = index[token]
            # Sets come in order of size, so one that is too short now always will be.
            while entries and entries[0][1] < shortest:
                entries.popleft()
            for other, other_size, other_left in entries:
                so_far = overlaps.get(other, 0)
                most = so_far + min(size - place, other_left)
                possible = so_far >= 0 and most * (over + under) >= over * (size + other_size)
                overlaps[other] = so_far + 1 if possible else -1
            entries.append((number, size, size - place))
        own = set(tokens)
        for other in (other for other, overlap in overlaps.items() if overlap > 0):
            shared = len(own.intersection(ordered[other]))
            if shared * (over + under) >= over * (size + len(ordered[other])):
                yield other, number
