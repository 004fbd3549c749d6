"""A model of the user's own: another's trees, tuned on labelled pairs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shopsift.dedup.arrays.sparse import Floats
from shopsift.dedup.products.evaluation.ground_truth import Scores, Truth
from shopsift.dedup.products.matcher import Matcher
from shopsift.dedup.products.scoring.adaptation import FEWEST_LABELS, adapted, calibration, tune
from shopsift.dedup.products.scoring.model import Adaptation, Model
from shopsift.errors import InputError

_FOLDS = 4
# In order of preference, where they do equally well.
_THRESHOLDS = (0.5, 0.6, 0.4, 0.7, 0.3)


class Learned(NamedTuple):
    model: Model
    # The labelled pairs that were likely enough to be scored, and so to learn from.
    matches: int
    others: int
    # On the labels: the first model's, and the new one's on those that it had not seen.
    before: Scores
    after: Scores


def learn(matcher: Matcher, base: Model, truth: Truth, shops: Mapping[str, str]) -> Learned:
    scored = matcher.scored
    ids = [each.offer_id for each in matcher.corpus.listings]
    said = [truth.same(ids[left], ids[right]) for left, right in zip(*scored.pairs, strict=True)]
    labelled = np.array([each is not None for each in said], bool)
    same = np.array([bool(each) for each in said], bool)
    matches, others = int(same.sum()), int((labelled & ~same).sum())
    tuning = tune(scored, labelled, same)
    if tuning is None:
        raise InputError(
            f"too few labels to learn from: it takes {FEWEST_LABELS} matches and {FEWEST_LABELS}"
            f" look-alikes that differ, across shops, and there are {matches} and {others}"
        )

    # Thresholds are chosen on odds from trees that have not seen the pair.
    shift = calibration(scored)
    untuned = adapted(scored, Adaptation(shift))
    unseen, folds = untuned.copy(), scored.pairs.left % _FOLDS
    for fold in range(_FOLDS):
        if part := tune(scored, labelled & (folds != fold), same):
            unseen[folds == fold] = adapted(scored, Adaptation(shift, part))[folds == fold]

    def scores(odds: Floats, threshold: float, repeat_threshold: float | None) -> Scores:
        leaders = matcher.clustered(odds, threshold, repeat_threshold).leaders()
        return truth.scores(leaders, shops)["pairs"]

    tried = {
        (threshold, repeat): scores(unseen, threshold, repeat)
        for repeat_at in (None, 0.7, 0.0)
        for threshold in _THRESHOLDS
        for repeat in [None if repeat_at is None else max(threshold, repeat_at)]
    }
    threshold, repeat = best = max(tried, key=lambda each: round(tried[each].f1, 3))
    model = replace(base, tuning=tuning, threshold=threshold, repeat_threshold=repeat)
    return Learned(model, matches, others, scores(untuned, base.threshold, None), tried[best])
