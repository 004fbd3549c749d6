"""Scoring candidates: first each pair by itself, then in rounds that see all the others."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Floats, Pairs
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.context import graph_of, in_context
from shopsift.dedup.products.scoring.features import Compared, Features, compare, joined
from shopsift.dedup.products.scoring.model import Model
from shopsift.dedup.products.scoring.trees import Tree, log_odds

# Log-odds from which no context has brought a pair back. Most candidates are below.
_HOPELESS = -7.0
_LIKELY = 0.1
_MOST_PARTNERS = 30


@dataclass(frozen=True)
class Scored:
    corpus: Corpus
    compared: Compared
    # The log-odds of the last round, and all that it saw.
    odds: Floats
    features: Features

    @property
    def pairs(self) -> Pairs:
        return self.compared.pairs

    def judged_by(self, trees: list[Tree]) -> "Scored":
        return replace(self, odds=log_odds(trees, self.features))


def score(corpus: Corpus, pairs: Pairs, model: Model) -> Scored:
    scored = score_alone(corpus, pairs, model.alone)
    for number, trees in enumerate(model.rounds):
        scored = with_context(scored, model.alone, number).judged_by(trees)
    return scored


def score_alone(
    corpus: Corpus, pairs: Pairs, trees: list[Tree], least: float = _HOPELESS
) -> Scored:
    def hopeful(chunk: slice) -> Compared:
        compared = compare(corpus, pairs.take(chunk))
        odds = compared.features["own_odds"] = log_odds(trees, compared.features)
        return compared.take(odds > least)

    compared = joined(sparse.in_threads(hopeful, pairs.chunks()))
    return Scored(corpus, compared, compared.features["own_odds"], compared.features)


def with_context(scored: Scored, alone: list[Tree], number: int) -> Scored:
    """What the round of that number sees. The second brings in further candidates."""
    corpus, compared, odds = scored.corpus, scored.compared, scored.odds
    if number == 1:
        added = score_alone(corpus, partners_of_partners(scored), alone, -np.inf)
        # They have had no round of context, which would have shown their rivals.
        compared, odds = joined([compared, added.compared]), np.concatenate([odds, added.odds - 1])
    return Scored(corpus, compared, odds, compared.features | in_context(corpus, compared, odds))


def partners_of_partners(scored: Scored) -> Pairs:
    """Two offers that are each like a third are candidates, however unlike their own words are."""
    corpus = scored.corpus
    graph = graph_of(scored.pairs, expit(scored.odds), corpus.size, _LIKELY)
    graph.data[sparse.ranks(sparse.row_numbers(graph), graph.data) >= _MOST_PARTNERS] = 0
    graph.eliminate_zeros()
    paths = graph @ graph.T
    found = Pairs(sparse.row_numbers(paths), paths.indices)
    found = sparse.union([found.take(paths.data >= _LIKELY / 2)])
    is_new = ~np.isin(found.keys(), scored.pairs.keys(), assume_unique=True)
    return found.take(is_new & (corpus.shop[found.left] != corpus.shop[found.right]))


def feature_names() -> tuple[set[str], set[str]]:
    """Those that a pair has by itself, and in a round."""
    corpus, none = Corpus([], []), sparse.union([])
    in_a_round = with_context(score_alone(corpus, none, []), [], 0).features
    return set(compare(corpus, none).features), set(in_a_round)
