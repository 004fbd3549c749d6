"""Gradient-boosted trees as plain lists: fitted by scikit-learn, and evaluated without it."""

import re
from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import or_
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shopsift.dedup.arrays.sparse import Bools, Floats
from shopsift.dedup.products.scoring.comparison import Features, rows_of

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
_CHUNK = 100_000
# A leaf's number is a single byte, for speed.
MOST_LEAVES = 256
# This is a set of rows, with a bit for each.
_Bits: TypeAlias = NDArray[np.uint8]


def predict_log_odds(trees: list[Tree], features: Features) -> Floats:
    """Return for each row of features the sum of the leaves that it reaches in the trees."""
    count = len(next(iter(features.values())))
    chunks = (rows_of(features, slice(at, at + _CHUNK)) for at in range(0, count or 1, _CHUNK))
    return np.concatenate([_sum_of_leaves(trees, each) for each in chunks])


def _sum_of_leaves(trees: list[Tree], features: Features) -> Floats:
    """Send all rows down each tree together, as sets of bits."""
    total = np.zeros(len(next(iter(features.values()))), np.float32)
    everyone = np.packbits(np.ones(len(total), bool))

    # Most splits occur in several trees.
    @cache
    def going_high(name: str, threshold: float, unknown_goes_low: bool) -> _Bits:
        if unknown_goes_low:
            return np.packbits(features[name] > threshold)
        return ~np.packbits(features[name] <= threshold)

    for tree in trees:
        leaves, reached = zip(*_leaves(tree, everyone, going_high), strict=True)
        total += np.array(leaves, np.float32).take(_set_numbers(reached, len(total)))
    return total


def _leaves(tree: Tree, rows: _Bits, going_high: Callable[..., _Bits]) -> list[tuple[float, _Bits]]:
    """Return each leaf's log-odds, with those of the rows that reach it."""
    if not isinstance(tree, list):
        return [(tree, rows)]
    *split, low, high = tree
    above = rows & going_high(*split)
    return _leaves(low, rows ^ above, going_high) + _leaves(high, above, going_high)


def _set_numbers(sets: Sequence[_Bits], count: int) -> NDArray[np.uint8]:
    """Return for each of `count` rows the number of the one set that it is in, bit by bit."""
    numbers = np.zeros(count, np.uint8)
    for bit in reversed(range((len(sets) - 1).bit_length())):
        with_bit = reduce(or_, (each for number, each in enumerate(sets) if number >> bit & 1))
        numbers += numbers
        numbers += np.unpackbits(with_bit, count=count)
    return numbers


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
