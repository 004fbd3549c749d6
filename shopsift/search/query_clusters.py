"""Clusters of search queries, and the favoured ones of each (Gupta, Duhan, Sharma and Aggarwal)."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

# The weights of shared words and of shared clicks, and the least sum that joins two queries.
_WORDS, _CLICKS, _THRESHOLD = 0.5, 0.5, 0.25
_LEAST_SHARE, _LEAST_COUNT = 0.2, 2
# Of the queries with one word or click, only the latest are compared, so the time is linear.
_MOST_COMPARED = 200


class Asked(NamedTuple):
    text: str
    words: frozenset[str]
    clicks: frozenset[str]
    # The text of its cluster's first query. None while it is new, or has new clicks.
    cluster: str | None = None


def similarity(one: Asked, other: Asked) -> float:
    return _WORDS * _overlap(one.words, other.words) + _CLICKS * _overlap(one.clicks, other.clicks)


def place(queries: Iterable[Asked]) -> dict[str, str]:
    """A cluster for each query that has none: the most similar query's. The others stay."""
    having = defaultdict[str, deque[Asked]](lambda: deque(maxlen=_MOST_COMPARED))
    placed = {}
    for query in sorted(queries, key=lambda each: each.cluster is None):
        marks = query.words | query.clicks
        if query.cluster is None:
            others = {other.text: other for mark in marks for other in having[mark]}
            scored = ((similarity(query, each), each.cluster or "") for each in others.values())
            best, cluster = max(scored, default=(0, ""))
            placed[query.text] = cluster if best >= _THRESHOLD else query.text
            query = query._replace(cluster=placed[query.text])
        for mark in marks:
            having[mark].append(query)
    return placed


def favoured(counts: Mapping[str, int], clusters: Mapping[str, str]) -> list[str]:
    """The queries that have a large share of their cluster's searches, the commonest first."""
    totals = Counter[str]()
    for text, count in counts.items():
        totals[clusters[text]] += count
    # A cluster of many rare queries still has its commonest.
    ranked = sorted(counts, key=lambda text: (-counts[text], text))
    commonest = {clusters[text]: text for text in reversed(ranked)}
    return [
        text
        for text in ranked
        if counts[text] >= _LEAST_COUNT
        if commonest[clusters[text]] == text
        or counts[text] >= _LEAST_SHARE * totals[clusters[text]]
    ]


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
