"""Fine-tuning a model on the user's labelled pairs, as `shopsift train` does."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shopsift.dedup.arrays.sparse import Floats
from shopsift.dedup.products.evaluation.ground_truth import Scores, Truth
from shopsift.dedup.products.matcher import Matcher
from shopsift.dedup.products.scoring.adaptation import (
    FEWEST_LABELS,
    adapted_log_odds,
    count_reworded_offers,
    tune,
)
from shopsift.dedup.products.scoring.model import Adaptation, Model
from shopsift.errors import InputError

_FOLDS = 4
# Of thresholds that do equally well, the earlier one is chosen.
_THRESHOLDS = (0.5, 0.6, 0.4, 0.7, 0.3)


class Learned(NamedTuple):
    model: Model
    # These count the labelled pairs that were probable enough to be scored, and so to learn from.
    matches: int
    others: int
    # These are the base model's scores on the labels, and the new model's cross-validated ones.
    before: Scores
    after: Scores


def learn(matcher: Matcher, base: Model, truth: Truth, shops: Mapping[str, str]) -> Learned:
    """Tune `base` on the labels, and choose its thresholds by cross-validation.

    Raise `InputError` if the labels are too few.
    """
    scored = matcher.scored
    ids = [each.offer_id for each in matcher.corpus.listings]
    labels = [truth.same(ids[left], ids[right]) for left, right in zip(*scored.pairs, strict=True)]
    labelled = np.array([each is not None for each in labels], bool)
    same = np.array([bool(each) for each in labels], bool)
    matches, others = int(same.sum()), int((labelled & ~same).sum())
    tuning = tune(scored, labelled, same)
    if tuning is None:
        raise InputError(
            f"too few labels to learn from: it takes {FEWEST_LABELS} matches and {FEWEST_LABELS}"
            f" look-alikes that differ, across shops, and there are {matches} and {others}"
        )

    # Thresholds are chosen on log-odds from trees that have not seen the pair.
    reworded_offers = count_reworded_offers(scored)
    untuned = adapted_log_odds(scored, Adaptation(reworded_offers))
    out_of_fold, folds = untuned.copy(), scored.pairs.left % _FOLDS
    for fold in range(_FOLDS):
        held_out = folds == fold
        if part := tune(scored, labelled & ~held_out, same):
            out_of_fold[held_out] = adapted_log_odds(scored, Adaptation(reworded_offers, part))[
                held_out
            ]

    def scores(log_odds: Floats, threshold: float, repeat_threshold: float | None) -> Scores:
        adaptation = Adaptation(reworded_offers, tuning)
        leaders = matcher.clustered(log_odds, threshold, repeat_threshold, adaptation).leaders()
        return truth.scores(leaders, shops)["pairs"]

    tried = {
        (threshold, repeat): scores(out_of_fold, threshold, repeat)
        for repeat_at in (None, 0.7, 0.0)
        for threshold in _THRESHOLDS
        for repeat in [None if repeat_at is None else max(threshold, repeat_at)]
    }
    threshold, repeat = best = max(tried, key=lambda each: round(tried[each].f1, 3))
    model = replace(base, tuning=tuning, threshold=threshold, repeat_threshold=repeat)
    return Learned(model, matches, others, scores(untuned, base.threshold, None), tried[best])
