"""Fitting a model's odds to the data at hand: from labelled pairs, or from none."""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit, logit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints
from shopsift.dedup.products.scoring.features import Features, rows_of
from shopsift.dedup.products.scoring.model import Adaptation, Tuning
from shopsift.dedup.products.scoring.rounds import Scored
from shopsift.dedup.products.scoring.trees import grow, log_odds

# Of matches, and of pairs that look like matches and are not.
FEWEST_LABELS = 15
# With so many of each, the new trees and the model have an equal say.
_EQUAL_SAY = 100
_MOST_LABELS = 100_000
_FEWEST_USES = 8
TUNING_FEATURES = ("odds.last", "odds.by_words", "odds.with_words")
_USUALLY_SURE = 0.63
_STRICTEST, _BOLDEST = -1.2, 0.5


def tune(scored: Scored, labelled: Bools, same: Bools) -> Tuning | None:
    """Learn from the labelled pairs what the model has missed. None if they are too few."""
    rows = np.flatnonzero(labelled)
    rows = rows[:: len(rows) // _MOST_LABELS + 1]
    labels = same[rows]
    count = min(np.count_nonzero(labels), np.count_nonzero(~labels))
    if count < FEWEST_LABELS:
        return None
    words = _word_weights(scored, rows, labels)
    features = rows_of(_features(scored, words), rows)
    trees = grow(features, labels, np.ones(len(rows)), count=100, leaves=12, rate=0.08)
    return Tuning(words=words, trees=trees, share=float(count / (count + _EQUAL_SAY)))


def adapted(scored: Scored, adaptation: Adaptation) -> Floats:
    shifted, tuning = scored.odds + adaptation.shift, adaptation.tuning
    if tuning is None:
        return shifted
    odds = log_odds(tuning.trees, _features(scored, tuning.words))
    return np.asarray(tuning.share * odds + (1 - tuning.share) * shifted)


def _word_weights(scored: Scored, rows: Ints, labels: Bools) -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression

    ours, theirs = scored.compared.unsaid
    unsaid = ours[rows] + theirs[rows]
    # A rarer word's weight would only give away its own pairs' labels.
    columns = np.flatnonzero(sparse.column_counts(unsaid) >= _FEWEST_USES)
    table = hstack([unsaid[:, columns], csr_array(scored.odds[rows, None])], dtype=float)
    weights = LogisticRegression(C=0.3, max_iter=1000).fit(table, labels).coef_[0, :-1]
    found = zip(columns, weights.round(2).tolist(), strict=True)
    return {scored.corpus.terms[column]: weight for column, weight in found if abs(weight) > 0.1}


def _features(scored: Scored, words: dict[str, float]) -> Features:
    weights = np.array([words.get(term, 0) for term in scored.corpus.terms], np.float32)
    evidence = scored.compared.unsaid[0] @ weights + scored.compared.unsaid[1] @ weights
    added = (scored.odds, evidence, scored.odds + evidence)
    return scored.features | dict(zip(TUNING_FEATURES, added, strict=True))


def calibration(scored: Scored) -> float:
    """What to add to the odds, by how full of look-alikes the data is. It takes no labels.

    Where offers have plain matches, most plausible best candidates are sure ones. Where many are
    doubtful, most of those have no match, and the model has merely found the nearest sibling.
    """
    best = np.zeros(scored.corpus.size)
    np.maximum.at(best, np.concatenate(scored.pairs), np.tile(expit(scored.odds), 2))
    # With little to go by, it is strict.
    sure = (np.count_nonzero(best > 0.9) + 8) / (np.count_nonzero(best > 0.3) + 20)
    return float(np.clip(logit(sure) - logit(_USUALLY_SURE), _STRICTEST, _BOLDEST))
