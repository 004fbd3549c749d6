"""Clusters search queries, and picks the favoured queries of each cluster.

The method is that of Gupta, Duhan, Sharma and Aggarwal: queries are similar if they share words or
clicked results.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_WORD_WEIGHT, _CLICK_WEIGHT = 0.5, 0.5
# A query joins another's cluster if their similarity reaches this.
_THRESHOLD = 0.25
# A favoured query has this share of its cluster's searches, and this many of them.
_MIN_SHARE, _MIN_COUNT = 0.2, 2
# Only this many of the latest queries with each word or click are compared, to keep time linear.
_MAX_COMPARED = 200


class LoggedQuery(NamedTuple):
    text: str
    words: frozenset[str]
    clicks: frozenset[str]
    # A cluster is named by its first query's text. This is None if the query needs a cluster,
    # because it is new or has new clicks.
    cluster: str | None = None


def similarity(one: LoggedQuery, other: LoggedQuery) -> float:
    return _WORD_WEIGHT * _jaccard(one.words, other.words) + _CLICK_WEIGHT * _jaccard(
        one.clicks, other.clicks
    )


def assign_clusters(queries: Iterable[LoggedQuery]) -> dict[str, str]:
    """Return a cluster for each query that has none. The other queries keep theirs.

    A query joins the cluster of the most similar one, or else starts its own.
    """
    postings = defaultdict[str, deque[LoggedQuery]](lambda: deque(maxlen=_MAX_COMPARED))
    assigned = {}
    for query in sorted(queries, key=lambda each: each.cluster is None):
        features = query.words | query.clicks
        if query.cluster is None:
            others = {other.text: other for feature in features for other in postings[feature]}
            scored = ((similarity(query, each), each.cluster or "") for each in others.values())
            best, cluster = max(scored, default=(0, ""))
            assigned[query.text] = cluster if best >= _THRESHOLD else query.text
            query = query._replace(cluster=assigned[query.text])
        for feature in features:
            postings[feature].append(query)
    return assigned


def favoured(counts: Mapping[str, int], clusters: Mapping[str, str]) -> list[str]:
    """Return the queries that have a large share of their cluster's searches, commonest first."""
    totals = Counter[str]()
    for text, count in counts.items():
        totals[clusters[text]] += count
    # A cluster's commonest query needs no share, so a cluster of many rare ones has a favourite.
    ranked = sorted(counts, key=lambda text: (-counts[text], text))
    commonest = {clusters[text]: text for text in reversed(ranked)}
    return [
        text
        for text in ranked
        if counts[text] >= _MIN_COUNT
        if commonest[clusters[text]] == text or counts[text] >= _MIN_SHARE * totals[clusters[text]]
    ]


def _jaccard(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
