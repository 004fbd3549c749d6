"""Features of a pair that come from the other pairs, given an earlier round's log-odds for all.

Here a model adapts without labels: it sees how similar this data's matches are, which words they
drop, how prices differ between two shops, and how much their ranges overlap.

The features' names are stored in model files. In them, "chance" is a match probability, "odds" are
log-odds, "likeness" is TF-IDF similarity, a "rival" is a competing pair of the same listing,
"partners" are neighbours in the graph of probable matches, and "odd" is the departure from what is
usual between the two shops.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sorted_keys import numbered
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Pairs, Rows
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.comparison import Comparison, Features, gathered, in_chunks
from shopsift.dedup.products.scoring.wording import wording_features

# A pair that has no competitor is treated as if it had one with these log-odds.
_NO_RIVAL = -8.0
_WORST_WORDING = 30


def context_features(corpus: Corpus, comparison: Comparison, log_odds: Floats) -> Features:
    """Return the context features of each compared pair, given the pairs' current log-odds."""
    pairs, features = comparison.pairs, comparison.features
    own, other = np.concatenate(pairs, dtype=np.intp), np.concatenate(pairs[::-1])
    in_shop = numbered(own * len(corpus.shop_size) + corpus.shop[other])[1]
    both = np.tile(np.maximum(log_odds, _NO_RIVAL), 2)
    probabilities = _one_to_one_probabilities(in_shop, both)
    # These come first, while there is room for their large intermediate arrays.
    of_shops = _shop_pair_features(corpus, comparison, probabilities)
    wording = wording_features(corpus, comparison, probabilities)
    fit = -(wording["lone_surprise.low"] + wording["lone_surprise.high"])
    similarity = (features["letters"] + features["words"]) / 2

    def margin(groups: Ints, values: Floats, none: float) -> Floats:
        scores = np.tile(values, 2)
        return scores - _best_rival(groups, scores, none)

    chances = np.tile(probabilities, 2)
    partners = np.bincount(own, chances)[own] - chances
    sides: Features = {
        "margin_in_wording": margin(in_shop, fit, -_WORST_WORDING),
        "margin_by_sound": margin(in_shop, features["sounds"], 0),
        "margin_shared": margin(in_shop, features["shared_sounds"], 0),
        "margin": both - _best_rival(in_shop, both, _NO_RIVAL),
        "margin_anywhere": both - _best_rival(own, both, _NO_RIVAL),
        "likeness_margin": margin(in_shop, similarity, 0),
        "likeness_margin_anywhere": margin(own, similarity, 0),
        "rival_chance": _best_rival(in_shop, chances.astype(np.float32), 0),
        "shop_size": np.minimum(corpus.shop_size, 30).astype(np.float32)[corpus.shop[other]],
        "partners": partners.astype(np.float32),
    }
    graph = match_graph(pairs, probabilities, corpus.size, 0.05)
    neighbours = _shared_neighbours(corpus, pairs, graph, partners)
    del own, other, in_shop, both, chances, partners
    sides |= _dropped_term_features(corpus, comparison, probabilities)
    sides |= _unmatched_by_neighbours(corpus, comparison, probabilities, graph)
    context = _low_and_high(sides) | {"odds": log_odds, "chance": probabilities} | neighbours
    context |= of_shops | wording
    return {name: np.asarray(values, np.float32) for name, values in context.items()}


def _low_and_high(sides: Features) -> Features:
    """Return `both_ways` of features that list all left sides and then all right ones, in place."""
    halves = {name: values.reshape(2, -1) for name, values in sides.items()}
    for each in halves.values():
        each[:] = np.fmin(*each), np.fmax(*each)
    low = {f"{name}.low": each[0] for name, each in halves.items()}
    return low | {f"{name}.high": each[1] for name, each in halves.items()}


def _best_rival(groups: Ints, scores: Floats, none: float) -> Floats:
    """Return for each score the highest other score in its group, or `none` if it is alone."""
    best, second = np.full((2, groups.max(initial=0) + 1), none, scores.dtype)
    np.maximum.at(best, groups, scores)
    rivals = best[groups]
    leaders, others = np.flatnonzero(scores >= rivals), scores.copy()
    others[leaders] = none
    np.maximum.at(second, groups, others)
    alone = leaders[np.bincount(groups[leaders])[groups[leaders]] == 1]
    rivals[alone] = second[groups[alone]]
    return np.asarray(rivals)


def _one_to_one_probabilities(in_shop: Ints, log_odds: Floats) -> Floats:
    """Return the match probabilities, given that an offer has at most one match in a shop.

    This is belief propagation for matchings. Both arguments have each pair twice: first from its
    left side, then from its right.
    """
    weights, half = np.exp(np.minimum(log_odds, 12), dtype=np.float64), len(log_odds) // 2
    # This is the probability that a side is not taken by another of its candidates.
    free = np.ones(len(log_odds))
    for _ in range(6):
        messages = weights * np.roll(free, half)
        free = 1 / (1 + np.maximum(np.bincount(in_shop, messages)[in_shop] - messages, 0))
    return np.asarray(expit(np.log(weights[:half] * free[:half] * free[half:])))


def _dropped_term_features(
    corpus: Corpus, comparison: Comparison, probabilities: Floats
) -> Features:
    """Return how surprising each side's unmatched terms are.

    A term that probable matches often leave out is filler, and one that they keep is
    discriminative.
    """
    own, sure = np.concatenate(comparison.pairs), np.tile(probabilities**2, 2)
    # An offer with twenty matches is still one use of its words.
    weights = sure / np.maximum(np.bincount(own, sure), 1)[own]
    halves = weights.reshape(2, -1)
    uses = corpus.names.T @ np.bincount(own, weights, corpus.size)
    drops = comparison.unmatched[0].T @ halves[0] + comparison.unmatched[1].T @ halves[1]
    usual = (np.bincount(corpus.kind, drops) + 2) / (np.bincount(corpus.kind, uses) + 10)
    usual = usual[corpus.kind]

    def surprise(side: int, at: slice) -> Features:
        unmatched, weight = comparison.unmatched[side][at], halves[side][at]
        rows, terms = sparse.entries(unmatched)
        # The pair's own counts are taken out, or it would excuse the very terms that it drops.
        each = weight[rows.numbers]
        dropped = np.maximum(drops[terms] - each * unmatched.data, 0) + usual[terms]
        bits = -np.log(dropped / (uses[terms] - each + 1)) * unmatched.data**2
        return {"surprise": rows.sum(bits), "greatest_surprise": rows.max(bits)}

    return _of_each_side(comparison.pairs, surprise)


def _unmatched_by_neighbours(
    corpus: Corpus, comparison: Comparison, probabilities: Floats, graph: Matrix
) -> Features:
    """Return how much of each side's name the other side's matches in third shops lack too."""
    pairs, pooled = comparison.pairs, graph @ corpus.names
    pooled.sort_indices()
    own_share = probabilities * (probabilities >= 0.05)
    whole = (corpus.names @ corpus.rarity).astype(np.float32) + 1e-6

    def left_over(side: int, at: slice) -> Features:
        unmatched, own, other = comparison.unmatched[side][at], pairs[side], pairs[1 - side]
        rows, terms = sparse.entries(unmatched)
        in_neighbours = lookups.values_at(pooled, other[at][rows.numbers], unmatched.indices)
        matched = in_neighbours - own_share[at][rows.numbers]
        left = corpus.rarity[terms] * unmatched.data * np.clip(1 - matched, 0, 1)
        return {
            "unsaid_by_partners": rows.sum(left) / whole[own[at]],
            "unsaid_by_partners_rarest": rows.max(left),
        }

    return _of_each_side(pairs, left_over)


def _of_each_side(pairs: Pairs, features_of: Callable[[int, slice], Features]) -> Features:
    """Return the features of all left sides, which are side 0, and then of all right ones."""
    left, right = (in_chunks(pairs, partial(features_of, side)) for side in (0, 1))
    return gathered([left, right], 2 * len(pairs.left))


def _shared_neighbours(corpus: Corpus, pairs: Pairs, graph: Matrix, partners: Floats) -> Features:
    """Return how far the two listings' probable matches in other shops are the same ones."""
    by_shop = csr_array(
        (graph.data, (Rows(graph).numbers, corpus.shop[graph.indices])),
        shape=(corpus.size, len(corpus.shop_size) or 1),
    )
    shared, sides = lookups.dots(graph, pairs), partners.reshape(2, -1)
    apart = np.maximum(lookups.dots(by_shop, pairs) - shared, 0)
    return {
        "shared_partners.low": (shared / (np.fmax(*sides) + 0.2)).astype(np.float32),
        "shared_partners.high": (shared / (np.fmin(*sides) + 0.2)).astype(np.float32),
        "separate_partners": (apart / (apart + shared + 0.5)).astype(np.float32),
    }


def match_graph(pairs: Pairs, probabilities: Floats, size: int, least: float) -> Matrix:
    """Return the symmetric matrix of the match probabilities that are at least `least`."""
    kept = probabilities >= least
    half = csr_array((probabilities[kept], pairs.take(kept)), shape=(size, size))
    return half + half.T


def _shop_pair_features(corpus: Corpus, comparison: Comparison, probabilities: Floats) -> Features:
    """Return how each pair compares with the other probable matches between its two shops."""
    left, right = comparison.pairs
    shops = Pairs(corpus.shop[left], corpus.shop[right])
    lower, higher = np.minimum(*shops).astype(np.int64), np.maximum(*shops)
    shop_pair = numbered(lower * len(corpus.shop_size) + higher)[1]

    def usual(values: Floats, prior: float, groups: Ints | None = None) -> Floats:
        """Return the mean over the two shops' other probable matches, smoothed by a prior.

        Without `groups`, the prior is itself moved towards the mean over all shops.
        """
        is_unknown = np.isnan(values)
        weights = np.where(is_unknown, 0, probabilities**2)
        parts = weights * np.where(is_unknown, 0, values)
        if groups is None:
            prior, groups = (parts.sum() + 5 * prior) / (weights.sum() + 5), shop_pair
        total = np.bincount(groups, parts)[groups] - parts + 5 * prior
        return np.asarray(total / (np.bincount(groups, weights)[groups] - weights + 5))

    rise = (corpus.log_price[left] - corpus.log_price[right]) * np.sign(shops.left - shops.right)
    rise = np.where(corpus.same_currency(comparison.pairs), rise, np.nan)
    gap = np.abs(rise - usual(np.clip(rise, -0.7, 0.7), 0, shop_pair))
    letters, unmatched = comparison.features["letters"], comparison.features["unsaid_share.low"]
    lone = (comparison.features["lone_share.low"] + comparison.features["lone_share.high"]) / 2
    smaller = np.minimum(*(corpus.shop_size[each] for each in shops))
    other_matches = np.bincount(shop_pair, probabilities)[shop_pair] - probabilities
    usual_lone = usual(lone, 0.1)
    features = {
        "odd_price": gap / (usual(np.minimum(gap, 0.7), 0.2) + 0.02),
        "odd_letters": letters - usual(letters, 0.7),
        "odd_unsaid": unmatched - usual(unmatched, 0.15),
        "odd_lone": lone - usual_lone,
        "usual_lone": usual_lone,
        "overlap": (other_matches + 1) / (smaller + 4),
    }
    return {name: values.astype(np.float32) for name, values in features.items()}
