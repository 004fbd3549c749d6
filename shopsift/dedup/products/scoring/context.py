"""Features of a pair that come from the other pairs, given an earlier round's log-odds for all.

Here a model adapts without labels: it sees how similar this data's matches are, which words they
drop, how prices differ between two shops, and how much their ranges overlap.

The features' names are stored in model files. In them, "chance" is a match probability, "odds" are
log-odds, "likeness" is TF-IDF similarity, a "rival" is a competing pair of the same listing,
"partners" are neighbours in the graph of probable matches, and "odd" is the departure from what is
usual between the two shops.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Pairs, Rows
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.features import Comparison, Features, both_ways, rows_of
from shopsift.dedup.products.scoring.wording import wording_features

# A pair that has no competitor is treated as if it had one with these log-odds.
_NO_RIVAL = -8.0
_WORST_WORDING = 30


def context_features(corpus: Corpus, comparison: Comparison, log_odds: Floats) -> Features:
    """Return the context features of each compared pair, given the pairs' current log-odds."""
    pairs = comparison.pairs
    own, other = np.concatenate(pairs), np.concatenate(pairs[::-1])
    in_shop = np.unique(own.astype(np.int64) << 32 | corpus.shop[other], return_inverse=True)[1]
    both = np.tile(np.maximum(log_odds, _NO_RIVAL), 2)
    probabilities = _one_to_one_probabilities(in_shop, both)
    similarity = np.tile(comparison.features["letters"] + comparison.features["words"], 2) / 2
    sounds = np.tile(comparison.features["sounds"], 2)
    shared = np.tile(comparison.features["shared_sounds"], 2)
    wording = wording_features(corpus, comparison, probabilities)
    fit = -np.tile(wording["lone_surprise.low"] + wording["lone_surprise.high"], 2)
    sides: Features = {
        "margin_in_wording": fit - _best_rival(in_shop, fit, -_WORST_WORDING),
        "margin_by_sound": sounds - _best_rival(in_shop, sounds, 0),
        "margin_shared": shared - _best_rival(in_shop, shared, 0),
        "margin": both - _best_rival(in_shop, both, _NO_RIVAL),
        "margin_anywhere": both - _best_rival(own, both, _NO_RIVAL),
        "likeness_margin": similarity - _best_rival(in_shop, similarity, 0),
        "likeness_margin_anywhere": similarity - _best_rival(own, similarity, 0),
        "rival_chance": _best_rival(in_shop, np.tile(probabilities, 2), 0),
        "shop_size": np.minimum(corpus.shop_size[corpus.shop[other]], 30).astype(np.float32),
        "partners": np.bincount(own, np.tile(probabilities, 2))[own] - np.tile(probabilities, 2),
    }
    graph = match_graph(pairs, probabilities, corpus.size, 0.05)
    sides |= _dropped_term_features(corpus, comparison, probabilities)
    sides |= _unmatched_by_neighbours(corpus, comparison, probabilities, graph)
    left, right = rows_of(sides, slice(len(log_odds))), rows_of(sides, slice(len(log_odds), None))
    features = both_ways(left, right) | {"odds": log_odds, "chance": probabilities}
    features |= _shared_neighbours(corpus, pairs, graph, features)
    features |= _shop_pair_features(corpus, comparison, probabilities)
    features |= wording
    return {name: values.astype(np.float32) for name, values in features.items()}


def _best_rival(groups: Ints, scores: Floats, none: float) -> Floats:
    """Return for each score the highest other score in its group, or `none` if it is alone."""
    best, second = np.full((2, groups.max(initial=0) + 1), none, scores.dtype)
    np.maximum.at(best, groups, scores)
    is_best = scores >= best[groups]
    np.maximum.at(second, groups[~is_best], scores[~is_best])
    is_alone = is_best & (np.bincount(groups, is_best)[groups] == 1)
    return np.asarray(np.where(is_alone, second[groups], best[groups]))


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
    sides = list(zip(comparison.unmatched, np.split(weights, 2), strict=True))
    size = len(corpus.terms)
    uses, drops = np.zeros((2, size))
    for unmatched, weight in sides:
        each = weight[Rows(unmatched).numbers]
        uses += np.bincount(unmatched.indices, each, size)
        drops += np.bincount(unmatched.indices, each * unmatched.data, size)
    usual = (np.bincount(corpus.kind, drops) + 2) / (np.bincount(corpus.kind, uses) + 10)

    def surprise(unmatched: Matrix, weight: Floats) -> Floats:
        rows, terms = Rows(unmatched), unmatched.indices
        # The pair's own counts are taken out, or it would excuse the very terms that it drops.
        each = weight[rows.numbers]
        dropped = np.maximum(drops[terms] - each * unmatched.data, 0) + usual[corpus.kind[terms]]
        bits = -np.log(dropped / (uses[terms] - each + 1)) * unmatched.data**2
        return np.stack([rows.sum(bits), rows.max(bits)])

    total, most = np.hstack([surprise(*side) for side in sides])
    return {"surprise": total, "greatest_surprise": most}


def _unmatched_by_neighbours(
    corpus: Corpus, comparison: Comparison, probabilities: Floats, graph: Matrix
) -> Features:
    """Return how much of each side's name the other side's matches in third shops lack too."""
    pooled = graph @ corpus.names
    pooled.sort_indices()
    own_share = probabilities * (probabilities >= 0.05)

    def left_over(unmatched: Matrix, other: Ints) -> Floats:
        rows, rarity = Rows(unmatched), corpus.rarity[unmatched.indices]
        in_neighbours = sparse.values_at(pooled, other[rows.numbers], unmatched.indices)
        matched = in_neighbours - own_share[rows.numbers]
        left = rarity * unmatched.data * np.clip(1 - matched, 0, 1)
        return np.stack([rows.sum(left) / (rows.sum(rarity) + 1e-6), rows.max(left)])

    share, rarest = np.hstack(list(map(left_over, comparison.unmatched, comparison.pairs[::-1])))
    return {"unsaid_by_partners": share, "unsaid_by_partners_rarest": rarest}


def _shared_neighbours(corpus: Corpus, pairs: Pairs, graph: Matrix, known: Features) -> Features:
    """Return how far the two listings' probable matches in other shops are the same ones."""
    by_shop = csr_array(
        (graph.data, (Rows(graph).numbers, corpus.shop[graph.indices])),
        shape=(corpus.size, len(corpus.shop_size) or 1),
    )
    shared = sparse.dots(graph, pairs)
    apart = np.maximum(sparse.dots(by_shop, pairs) - shared, 0)
    return {
        "shared_partners.low": shared / (known["partners.high"] + 0.2),
        "shared_partners.high": shared / (known["partners.low"] + 0.2),
        "separate_partners": apart / (apart + shared + 0.5),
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
    shop_pair = np.unique(shops.keys(), return_inverse=True)[1]

    def usual(values: Floats, prior: float, groups: Ints | None = None) -> Floats:
        """Return the mean over the two shops' other probable matches, smoothed by a prior.

        Without `groups`, the prior is itself moved towards the mean over all shops.
        """
        weights = np.where(np.isnan(values), 0, probabilities**2)
        parts = weights * np.nan_to_num(values)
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
    return {
        "odd_price": gap / (usual(np.minimum(gap, 0.7), 0.2) + 0.02),
        "odd_letters": letters - usual(letters, 0.7),
        "odd_unsaid": unmatched - usual(unmatched, 0.15),
        "odd_lone": lone - usual(lone, 0.1),
        "usual_lone": usual(lone, 0.1),
        "overlap": (other_matches + 1) / (smaller + 4),
    }
