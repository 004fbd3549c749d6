"""Turning match probabilities into three answers: the same, possibly the same, or different."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Pairs
from shopsift.dedup.products.clustering import ties
from shopsift.dedup.products.clustering.clusters import (
    REVIEWED_APART,
    SAME_SHOP,
    UNLIKE,
    Clusters,
    Edge,
)
from shopsift.dedup.products.clustering.earlier_joins import EarlierJoins
from shopsift.dedup.products.clustering.excuses import excuses
from shopsift.dedup.products.clustering.objections import Objections
from shopsift.dedup.products.clustering.review_decisions import Decisions, pair_of
from shopsift.dedup.products.record import Reason, Relation
from shopsift.dedup.products.scoring.model import Adaptation
from shopsift.dedup.products.scoring.rounds import ScoredPairs

_TIE = "another product fits just as well"
# A pair that is not joined is reported as a rival from this match probability up.
_MIN_RIVAL_PROBABILITY = 0.1
_MIN_POSSIBLE_PROBABILITY = 0.25


@dataclass(frozen=True)
class Answers:
    """Decides on the scored pairs of one task."""

    scored: ScoredPairs
    objections: Objections
    decisions: Decisions
    adaptation: Adaptation
    earlier: EarlierJoins

    def add_to(
        self, clusters: Clusters, log_odds: Floats, threshold: float, repeat_threshold: float | None
    ) -> None:
        """Join the clusters that are the same, and add an edge for each pair that came near."""
        corpus, pairs = self.scored.corpus, self.scored.pairs
        # Probabilities are rounded, so that a last bit that differs between machines breaks no tie.
        probabilities = np.round(expit(log_odds.astype(float)), 4)
        plausible = probabilities >= _MIN_RIVAL_PROBABILITY
        joins, group = self.earlier.standing(corpus, pairs.take(plausible))
        apart = group[pairs.left] != group[pairs.right]
        doubts = self._doubts(apart & plausible, repeat_threshold)

        # A pair with a doubt is treated as if it had never been scored.
        trusted = apart & (doubts == "") & ~self.earlier.keeps_apart(corpus, pairs)
        chain = self._chains(group, trusted & (probabilities >= threshold))
        ours, theirs = chain[pairs.left], chain[pairs.right]
        has_match = trusted & (ours >= 0) & (theirs >= 0)
        records = [each.record for each in corpus.listings]
        # The order of the clusters settles which side of a pair is named first.
        clusters.meet(records[row] for row in _in_order_of_mention(pairs.take(has_match)))
        # Only a chain of matches can join two clusters, so the pairs across chains play no part.
        kept = has_match & (ours == theirs)
        likely = ((records[a], records[b], p) for a, b, p in self._rows(kept, probabilities))
        earlier = [(records[a], records[b], p) for a, b, p in joins]
        clusters.join_by_probability(
            likely, self.objections.conflicts, threshold, repeat_threshold, earlier
        )

        best = self._is_among_best_two(probabilities * apart)
        for left, right, probability, doubt in self._rows(best, probabilities, doubts):
            one, other = records[left], records[right]
            if clusters.are_joined(one, other):
                continue
            refusal = clusters.refusal_between(one, other, self.objections.conflicts)
            is_open = refusal is None and doubt != REVIEWED_APART
            is_possible = is_open and (probability >= _MIN_POSSIBLE_PROBABILITY or doubt == _TIE)
            relation = Relation.POSSIBLE if is_possible else None
            why = (doubt or refusal) if refusal == SAME_SHOP else (refusal or doubt)
            ids = one.offer_id, other.offer_id
            clusters.edges.append(Edge(*ids, Reason.MODEL, probability, why or UNLIKE, relation))

    def _chains(self, group: Ints, is_match: Bools) -> Ints:
        """Return each listing's connected component among the matches, or -1 if it has none."""
        ends = tuple(group[side] for side in self.scored.pairs.take(is_match))
        graph = csr_array((np.ones(len(ends[0])), ends), (len(group), len(group)))
        chains = connected_components(graph, directed=False)[1]
        return np.where(np.bincount(chains)[chains] > 1, chains, -1)[group]

    def _doubts(self, plausible: Bools, repeat_threshold: float | None) -> Any:
        """Return for each pair, in words, why its own score must not join it, or ""."""
        corpus, pairs = self.scored.corpus, self.scored.pairs
        doubts = np.full(len(plausible), "", object)
        doubts[ties.under_one_name(corpus, pairs)] = _TIE
        doubts[ties.in_one_shop(self.scored) & (repeat_threshold is None)] = _TIE
        rows = self._rows(plausible, np.arange(len(plausible)))
        levels = excuses(self.scored, plausible, self.adaptation)
        for (left, right, row), excused in zip(rows, levels, strict=True):
            ids = corpus.listings[left].offer_id, corpus.listings[right].offer_id
            doubts[row] = (
                REVIEWED_APART
                if self.decisions.get(pair_of(*ids)) is False
                else self.objections.doubt(left, right, excused) or doubts[row]
            )
        return doubts

    def _rows(self, which: Bools, *columns: Any) -> Iterator[tuple[Any, ...]]:
        """Iterate over the chosen pairs as tuples of the left row, the right row and `columns`."""
        return zip(*(each[which].tolist() for each in (*self.scored.pairs, *columns)), strict=True)

    def _is_among_best_two(self, probabilities: Floats) -> Bools:
        """Return whether each pair is a plausible one among the best two of either offer."""
        is_best = probabilities >= _MIN_RIVAL_PROBABILITY
        pairs = self.scored.pairs.take(is_best)
        ranks = sparse.ranks(np.concatenate(pairs), np.tile(probabilities[is_best], 2))
        is_best[np.flatnonzero(is_best)] = (ranks < 2).reshape(2, -1).any(axis=0)
        return is_best


def _in_order_of_mention(pairs: Pairs) -> Iterable[int]:
    rows, firsts = np.unique(np.column_stack(pairs), return_index=True)
    return list(rows[np.argsort(firsts)].tolist())
