"""Adapting a model's log-odds to the data at hand, with labelled pairs or without any."""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit, logit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints
from shopsift.dedup.products.scoring.features import Features, rows_of
from shopsift.dedup.products.scoring.model import Adaptation, Tuning
from shopsift.dedup.products.scoring.rounds import ScoredPairs
from shopsift.dedup.products.scoring.trees import grow, predict_log_odds

# Tuning needs this many labelled matches, and as many labelled pairs that only look like matches.
FEWEST_LABELS = 15
# With this many labels of each class, the tuned trees and the model have equal weight.
_LABELS_FOR_EQUAL_WEIGHT = 100
_MOST_LABELS = 100_000
_FEWEST_USES = 8
TUNING_FEATURES = ("odds.last", "odds.by_words", "odds.with_words")
_USUAL_CONFIDENT_SHARE = 0.63
_MIN_SHIFT, _MAX_SHIFT = -1.2, 0.5


def tune(scored: ScoredPairs, labelled: Bools, same: Bools) -> Tuning | None:
    """Learn from the labelled pairs what the model has missed, or return None if they are few.

    `labelled` and `same` are masks of the scored pairs.
    """
    rows = np.flatnonzero(labelled)
    rows = rows[:: len(rows) // _MOST_LABELS + 1]
    labels = same[rows]
    count = min(np.count_nonzero(labels), np.count_nonzero(~labels))
    if count < FEWEST_LABELS:
        return None
    words = _word_weights(scored, rows, labels)
    features = rows_of(_tuning_features(scored, words), rows)
    trees = grow(features, labels, np.ones(len(rows)), count=100, leaves=12, rate=0.08)
    return Tuning(words=words, trees=trees, share=float(count / (count + _LABELS_FOR_EQUAL_WEIGHT)))


def adapted_log_odds(scored: ScoredPairs, adaptation: Adaptation) -> Floats:
    """Return the pairs' log-odds, shifted and then blended with those of any tuned trees."""
    shifted, tuning = scored.log_odds + adaptation.shift, adaptation.tuning
    if tuning is None:
        return shifted
    log_odds = predict_log_odds(tuning.trees, _tuning_features(scored, tuning.words))
    return np.asarray(tuning.share * log_odds + (1 - tuning.share) * shifted)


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


def calibration_shift(scored: ScoredPairs) -> float:
    """Return what to add to the log-odds, judged without labels by how ambiguous the data is.

    Where offers have clear matches, most plausible best candidates are confident ones. Where many
    are doubtful, most of those offers have no match, and the model has merely found the nearest
    sibling product.
    """
    best = np.zeros(scored.corpus.size)
    np.maximum.at(best, np.concatenate(scored.pairs), np.tile(expit(scored.log_odds), 2))
    # The added counts are a prior, which makes the shift strict where offers are few.
    confident_share = (np.count_nonzero(best > 0.9) + 8) / (np.count_nonzero(best > 0.3) + 20)
    shift = logit(confident_share) - logit(_USUAL_CONFIDENT_SHARE)
    return float(np.clip(shift, _MIN_SHIFT, _MAX_SHIFT))
