"""Adapting a model's log-odds to the data at hand, with labelled pairs or without any."""

import numpy as np
from scipy.sparse import csr_array, hstack

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints
from shopsift.dedup.products.parsing.extra_words import SHORTEST_MODEL_CODE
from shopsift.dedup.products.scoring.comparison import Features, rows_of
from shopsift.dedup.products.scoring.model import Adaptation, Tuning
from shopsift.dedup.products.scoring.rounds import ScoredPairs
from shopsift.dedup.products.scoring.trees import grow, predict_log_odds

# Tuning needs this many labelled matches, and as many labelled pairs that only look like matches.
FEWEST_LABELS = 15
# With this many labels of each class, the tuned trees and the model have equal weight.
_LABELS_FOR_EQUAL_WEIGHT = 100
# With fewer labels than this, that weight is checked by cross-validation.
_LABELS_TO_TRUST, _FOLDS = 400, 3
_MOST_LABELS = 100_000
_FEWEST_USES = 8
TUNING_FEATURES = ("odds.last", "odds.by_words", "odds.with_words")
_SURE_LOG_ODDS = 2
# A store with fewer offers or reworded offers than these shows too little of how its shops differ
# in wording for the model to judge a new word.
_FEWEST_OFFERS, _FEWEST_REWORDED, _LEAST_REWORDED_SHARE = 200, 40, 0.05
# A pair that differs in words loses up to this much in log-odds, and half of it in a store that has
# this many reworded offers.
_MOST_CAUTION, _REWORDED_FOR_HALF = 2.5, 100
# With this many, that loss has all but faded.
_MANY_REWORDED = 3 * _REWORDED_FOR_HALF


def tune(scored: ScoredPairs, labelled: Bools, same: Bools) -> Tuning | None:
    """Learn from the labelled pairs what the model has missed, or return None if they are few.

    `labelled` and `same` are masks of the scored pairs.
    """
    rows = np.flatnonzero(labelled)
    rows = rows[:: len(rows) // _MOST_LABELS + 1]
    labels = same[rows]
    count = int(min(np.count_nonzero(labels), np.count_nonzero(~labels)))
    if count < FEWEST_LABELS:
        return None
    share = count / (count + _LABELS_FOR_EQUAL_WEIGHT)
    if count < _LABELS_TO_TRUST:
        share = min(share, _validated_share(scored, rows, labels))
    return _fitted(scored, rows, labels, share)


def _fitted(scored: ScoredPairs, rows: Ints, labels: Bools, share: float) -> Tuning:
    words = _word_weights(scored, rows, labels)
    features = rows_of(_tuning_features(scored, words), rows)
    trees = grow(features, labels, np.ones(len(rows)), count=100, leaves=12, rate=0.08)
    return Tuning(words=words, trees=trees, share=share)


def _validated_share(scored: ScoredPairs, rows: Ints, labels: Bools) -> float:
    """Return the weight at which tuned trees best predict the labels that they have not seen.

    With few labels, the trees may know less than the model does.
    """
    # Each fold gets its part of the matches.
    folds = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS
    tuned = np.zeros(len(rows))
    for fold in range(_FOLDS):
        is_held = folds == fold
        tuning = _fitted(scored, rows[~is_held], labels[~is_held], 1)
        features = rows_of(_tuning_features(scored, tuning.words), rows[is_held])
        tuned[is_held] = predict_log_odds(tuning.trees, features)
    shares = np.linspace(0, 1, 11)[:, None]
    blended = shares * tuned + (1 - shares) * scored.log_odds[rows]
    losses = np.logaddexp(0, np.where(labels, -blended, blended)).sum(axis=1)
    return float(shares[losses.argmin(), 0])


def adapted_log_odds(scored: ScoredPairs, adaptation: Adaptation) -> Floats:
    """Return the pairs' log-odds, less the store's caution, and blended with any tuned trees'."""
    has_code = scored.features["code_said.high"] >= SHORTEST_MODEL_CODE
    differences = np.minimum(scored.features["lone_count.high"], 1) * ~has_code
    # In a small store an extra word is a doubt instead, and the pair stays a possible match.
    caution = _caution(adaptation.reworded_offers) * knows_wording(adaptation)
    log_odds = scored.log_odds - caution * differences
    if tuning := adaptation.tuning:
        tuned = predict_log_odds(tuning.trees, _tuning_features(scored, tuning.words))
        log_odds = tuning.share * tuned + (1 - tuning.share) * log_odds
    return np.asarray(log_odds + scored.known_rivals)


def _caution(reworded_offers: int) -> float:
    """Return what a pair that differs in words loses, in a store with this many reworded offers.

    The model judges a word by how the store's sure matches treat it, and guesses where those are
    few. The number of doubtful scores plays no part: it is no sign of look-alikes, since shops that
    word their names differently give doubtful scores too.
    """
    return _MOST_CAUTION / (1 + (reworded_offers / _REWORDED_FOR_HALF) ** 3)


def _word_weights(scored: ScoredPairs, rows: Ints, labels: Bools) -> dict[str, float]:
    """Return the log-odds that each common word adds to a pair in which only one side has it."""
    from sklearn.linear_model import LogisticRegression

    ours, theirs = scored.comparison.unmatched
    unmatched = ours[rows] + theirs[rows]
    # A rarer word's weight would only give away its own pairs' labels.
    columns = np.flatnonzero(sparse.column_counts(unmatched) >= _FEWEST_USES)
    table = hstack([unmatched[:, columns], csr_array(scored.log_odds[rows, None])], dtype=float)
    weights = LogisticRegression(C=0.3, max_iter=1000).fit(table, labels).coef_[0, :-1]
    found = zip(columns, weights.round(2).tolist(), strict=True)
    return {scored.corpus.terms[column]: weight for column, weight in found if abs(weight) > 0.1}


def _tuning_features(scored: ScoredPairs, words: dict[str, float]) -> Features:
    weights = np.array([words.get(term, 0) for term in scored.corpus.terms], np.float32)
    evidence = scored.comparison.unmatched[0] @ weights + scored.comparison.unmatched[1] @ weights
    added = (scored.log_odds, evidence, scored.log_odds + evidence)
    return scored.features | dict(zip(TUNING_FEATURES, added, strict=True))


def count_reworded_offers(scored: ScoredPairs) -> int:
    """Return how many listings have a match in other words that is known, or sure by the model.

    Where shops copy each other's names, the few sure pairs that differ are as likely to be
    look-alikes, and so none is counted. Nor is any in a small store.
    """
    if scored.corpus.size < _FEWEST_OFFERS:
        return 0
    group, pairs = scored.corpus.group, scored.pairs
    is_sure = (scored.log_odds > _SURE_LOG_ODDS) | (group[pairs.left] == group[pairs.right])
    is_reworded = is_sure & (scored.features["lone_count.high"] > 0)
    sure, reworded = (len(np.unique(pairs.take(each))) for each in (is_sure, is_reworded))
    return reworded if reworded >= _LEAST_REWORDED_SHARE * sure else 0


def knows_wording(adaptation: Adaptation) -> bool:
    """Return whether the store has enough matches or labels for the model to judge any word."""
    return adaptation.tuning is not None or adaptation.reworded_offers >= _FEWEST_REWORDED


def knows_much_wording(adaptation: Adaptation) -> bool:
    """Return whether the store has enough matches for the model to judge all but rare words."""
    return adaptation.reworded_offers >= _MANY_REWORDED
