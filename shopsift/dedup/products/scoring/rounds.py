"""Scoring the candidates: first each pair by itself, then in rounds that see all other pairs."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy.special import expit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Floats, Pairs
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.comparison import Comparison, Features, concatenated
from shopsift.dedup.products.scoring.context import context_features, match_graph
from shopsift.dedup.products.scoring.features import compare
from shopsift.dedup.products.scoring.model import Model
from shopsift.dedup.products.scoring.trees import Tree, predict_log_odds

# A pair below these log-odds is dropped, since context brings none back. Most candidates are.
_MIN_LOG_ODDS = -7.0
_CERTAIN = 9.0
_MIN_NEIGHBOUR_PROBABILITY = 0.1
_MOST_NEIGHBOURS = 30


@dataclass(frozen=True)
class ScoredPairs:
    corpus: Corpus
    comparison: Comparison
    # These are the log-odds from the latest round, and the features that it was given.
    log_odds: Floats
    features: Features
    # This is what each pair gains in log-odds once barcodes have ruled out some of its competitors.
    # It is kept apart, because the barcodes are also the labels for tuning.
    known_rivals: Floats | float = 0

    @property
    def pairs(self) -> Pairs:
        return self.comparison.pairs

    def rescored(self, trees: list[Tree]) -> "ScoredPairs":
        return replace(self, log_odds=predict_log_odds(trees, self.features))


def score(corpus: Corpus, pairs: Pairs, model: Model) -> ScoredPairs:
    """Return the plausible pairs, with their log-odds after the model's last round."""
    scored = score_alone(corpus, pairs, model.alone)
    for number, trees in enumerate(model.rounds):
        # The last round's features are freed before the next are made.
        scored = replace(scored, features={})
        scored = for_round(scored, model.alone, number)
        scored = with_context(scored).rescored(trees)
    scored = replace(scored, known_rivals=_gain_from_barcodes(scored, model.rounds[-1]))
    # The small objects of clustering cannot use the memory that arrays have freed.
    pa.system_memory_pool().release_unused()
    return scored


def _gain_from_barcodes(scored: ScoredPairs, trees: list[Tree]) -> Floats | float:
    """Score the last round again, given which pairs the barcodes have already decided."""
    corpus, (left, right) = scored.corpus, scored.pairs
    ours, theirs = corpus.gtin[left], corpus.gtin[right]
    is_decided = (ours >= 0) & (theirs >= 0)
    if not is_decided.any():
        return 0
    known = np.where(corpus.group[left] == corpus.group[right], _CERTAIN, -_CERTAIN)
    log_odds = np.where(is_decided, known, scored.features["odds"])
    features = scored.features | context_features(corpus, scored.comparison, log_odds)
    return np.where(is_decided, 0, predict_log_odds(trees, features) - scored.log_odds)


def score_alone(
    corpus: Corpus, pairs: Pairs, trees: list[Tree], least: float = _MIN_LOG_ODDS
) -> ScoredPairs:
    """Score each pair by its own features, and keep those with log-odds above `least`."""

    def plausible(chunk: slice) -> Comparison:
        comparison = compare(corpus, pairs.take(chunk))
        log_odds = comparison.features["own_odds"] = predict_log_odds(trees, comparison.features)
        return comparison.take(np.flatnonzero(log_odds > least))

    comparison = concatenated(sparse.in_threads(plausible, pairs.chunks()), len(pairs.left))
    return ScoredPairs(corpus, comparison, comparison.features["own_odds"], comparison.features)


def for_round(scored: ScoredPairs, alone: list[Tree], number: int) -> ScoredPairs:
    """Return the pairs of round `number`, counted from 0, without context.

    Round 1 adds candidates, and uses up the features of `scored.comparison`.
    """
    corpus, comparison, log_odds = scored.corpus, scored.comparison, scored.log_odds
    if number == 1:
        added = score_alone(corpus, neighbours_of_neighbours(scored), alone, -np.inf)
        # The added pairs are marked down, since no round has yet weighed their competitors.
        log_odds = np.concatenate([log_odds, added.log_odds - 1])
        comparison = comparison.extended(added.comparison)
    return ScoredPairs(corpus, comparison, log_odds, comparison.features)


def with_context(scored: ScoredPairs) -> ScoredPairs:
    """Add the context features, which come from the pairs' present log-odds."""
    context = context_features(scored.corpus, scored.comparison, scored.log_odds)
    return replace(scored, features=scored.comparison.features | context)


def neighbours_of_neighbours(scored: ScoredPairs) -> Pairs:
    """Return the new pairs whose listings both probably match a third, however unlike they are."""
    corpus = scored.corpus
    graph = match_graph(
        scored.pairs, expit(scored.log_odds), corpus.size, _MIN_NEIGHBOUR_PROBABILITY
    )
    graph.data[sparse.ranks(sparse.row_numbers(graph), graph.data) >= _MOST_NEIGHBOURS] = 0
    graph.eliminate_zeros()
    paths = graph @ graph.T
    found = Pairs(sparse.row_numbers(paths), paths.indices)
    found = sparse.union([found.take(paths.data >= _MIN_NEIGHBOUR_PROBABILITY / 2)])
    is_new = ~found.are_among(scored.pairs)
    return found.take(is_new & (corpus.shop[found.left] != corpus.shop[found.right]))


def feature_names() -> tuple[set[str], set[str]]:
    """Return the names of a pair's own features, and of all the features that a round sees."""
    corpus, none = Corpus([], []), sparse.union([])
    in_a_round = with_context(score_alone(corpus, none, [])).features
    return set(compare(corpus, none).features), set(in_a_round)
