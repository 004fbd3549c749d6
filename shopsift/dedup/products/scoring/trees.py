"""Gradient-boosted trees as plain lists: fitted by scikit-learn, and evaluated without it."""

import re
from typing import Any, TypeAlias

import numpy as np

from shopsift.dedup.arrays.sparse import Bools, Floats
from shopsift.dedup.products.scoring.features import Features, rows_of

# A tree is a leaf's log-odds, or [feature, threshold, whether NaN goes low, low tree, high tree].
Tree: TypeAlias = float | list[Any]

# These features may only raise a pair's log-odds, or only lower them. Such monotonic constraints
# keep a model sane on data unlike its training data.
_INCREASING = re.compile(
    "letters|words|(shared_)?sounds|spelling|description|same_.*|code_said.*|.*_agree|said_.*|odds|chance"
    "|(likeness_)?margin.*|shared_partners|odd_letters|overlap"
)
_DECREASING = re.compile(
    "unsaid_.*|undescribed_.*|code_unsaid.*|code_fitted|brand_unsaid|price_gap|.*_clash|.*_alone"
    "|rival_chance|.*surprise|separate_partners|odd_price|odd_unsaid|odd_lone|lone_.*|amount_gap"
)
_CHUNK = 32_768
MOST_LEAVES = 256


def predict_log_odds(trees: list[Tree], features: Features) -> Floats:
    """Return for each row of features the sum of the leaves that it reaches in the trees."""
    total = np.zeros(len(next(iter(features.values()))), np.float32)
    for start in range(0, len(total), _CHUNK):
        # A chunk is short enough to stay in the processor's cache.
        part = rows_of(features, slice(start, start + _CHUNK))
        for tree in trees:
            leaves: list[float] = []
            reached = _leaf_numbers(tree, part, leaves)
            total[start : start + _CHUNK] += np.array(leaves, np.float32).take(reached)
    return total


def _leaf_numbers(tree: Tree, features: Features, leaves: list[float]) -> Any:
    """Append the tree's leaves to `leaves`, and return the index of the one each row reaches.

    The indexes are single bytes, for speed, so a tree can have at most `MOST_LEAVES` leaves.
    """
    if not isinstance(tree, list):
        leaves.append(tree)
        return np.uint8(len(leaves) - 1)
    name, threshold, unknown_goes_low, low, high = tree
    values = features[name]
    goes_high = ~(values <= threshold) if not unknown_goes_low else values > threshold
    below, above = (_leaf_numbers(side, features, leaves) for side in (low, high))
    # Arithmetic is quicker than `np.where`, which branches.
    return below + goes_high.view(np.uint8) * (above - below)


def grow(
    features: Features, labels: Bools, weights: Floats, *, count: int, leaves: int, rate: float
) -> list[Tree]:
    """Fit `count` trees of at most `leaves` leaves, and return them after the baseline log-odds."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    names = [name for name, values in features.items() if not np.isnan(values).all()]
    booster = HistGradientBoostingClassifier(
        learning_rate=rate,
        max_iter=count,
        max_leaf_nodes=leaves,
        l2_regularization=5.0,
        max_features=0.3,
        max_bins=63,
        monotonic_cst=[_monotonic_constraint(name.partition(".")[0]) for name in names],
        early_stopping=False,
        random_state=0,
    )
    booster.fit(np.column_stack([features[name] for name in names]), labels, weights)

    def as_tree(nodes: Any, number: int) -> Tree:
        node = nodes[number]
        if node["is_leaf"]:
            return round(float(node["value"]), 4)
        threshold = float(np.format_float_positional(np.float32(min(node["num_threshold"], 1e30))))
        sides = (as_tree(nodes, node[side]) for side in ("left", "right"))
        return [names[node["feature_idx"]], threshold, bool(node["missing_go_to_left"]), *sides]

    # scikit-learn shows its trees in no public way. A test checks this reading of them.
    grown = [as_tree(tree.nodes, 0) for (tree,) in booster._predictors]
    return [round(float(booster._baseline_prediction.item()), 4), *grown]


def _monotonic_constraint(name: str) -> int:
    return 1 if _INCREASING.fullmatch(name) else -1 if _DECREASING.fullmatch(name) else 0
