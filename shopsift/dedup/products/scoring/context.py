"""What the rest of the data says of a pair, given the chances that an earlier round gave to all.

This is where a model adapts without labels: it sees how alike this data's matches are, which words
they drop, how prices differ between two shops, and how much of their ranges those share.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Pairs, Rows
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.features import Compared, Features, both_ways, rows_of

# The log-odds of a rival where there is none.
_NO_RIVAL = -8.0


def in_context(corpus: Corpus, compared: Compared, odds: Floats) -> Features:
    """`odds` are log-odds."""
    pairs = compared.pairs
    own, other = np.concatenate(pairs), np.concatenate(pairs[::-1])
    in_shop = np.unique(own.astype(np.int64) << 32 | corpus.shop[other], return_inverse=True)[1]
    both = np.tile(np.maximum(odds, _NO_RIVAL), 2)
    chances = _shared_out(in_shop, both)
    likeness = np.tile(compared.features["letters"] + compared.features["words"], 2) / 2
    sides: Features = {
        "margin": both - _best_rival(in_shop, both, _NO_RIVAL),
        "margin_anywhere": both - _best_rival(own, both, _NO_RIVAL),
        "likeness_margin": likeness - _best_rival(in_shop, likeness, 0),
        "likeness_margin_anywhere": likeness - _best_rival(own, likeness, 0),
        "rival_chance": _best_rival(in_shop, np.tile(chances, 2), 0),
        "shop_size": np.minimum(corpus.shop_size[corpus.shop[other]], 30).astype(np.float32),
        "partners": np.bincount(own, np.tile(chances, 2))[own] - np.tile(chances, 2),
    }
    graph = graph_of(pairs, chances, corpus.size, 0.05)
    sides |= _dropped_terms(corpus, compared, chances)
    sides |= _said_by_partners(corpus, compared, chances, graph)
    left, right = (rows_of(sides, part) for part in (slice(len(odds)), slice(len(odds), None)))
    features = both_ways(left, right) | {"odds": odds, "chance": chances}
    features |= _third_offers(corpus, pairs, graph, features)
    features |= _shop_habits(corpus, compared, chances)
    return {name: values.astype(np.float32) for name, values in features.items()}


def _best_rival(groups: Ints, scores: Floats, none: float) -> Floats:
    """For each score, the highest other one in its group."""
    best, second = np.full((2, groups.max(initial=0) + 1), none, scores.dtype)
    np.maximum.at(best, groups, scores)
    is_best = scores >= best[groups]
    np.maximum.at(second, groups[~is_best], scores[~is_best])
    is_alone = is_best & (np.bincount(groups, is_best)[groups] == 1)
    return np.asarray(np.where(is_alone, second[groups], best[groups]))


def _shared_out(in_shop: Ints, odds: Floats) -> Floats:
    """Chances, if an offer has at most one match in a shop: belief propagation for matchings."""
    weights, half = np.exp(np.minimum(odds, 12), dtype=np.float64), len(odds) // 2
    # How free each side is of its other suitors.
    free = np.ones(len(odds))
    for _ in range(6):
        suits = weights * np.roll(free, half)
        free = 1 / (1 + np.maximum(np.bincount(in_shop, suits)[in_shop] - suits, 0))
    return np.asarray(expit(np.log(weights[:half] * free[:half] * free[half:])))


def _dropped_terms(corpus: Corpus, compared: Compared, chances: Floats) -> Features:
    """A term that likely matches often leave unsaid is filler. One that they keep is not."""
    own, sure = np.concatenate(compared.pairs), np.tile(chances**2, 2)
    # An offer with twenty matches is still one use of its words.
    weights = sure / np.maximum(np.bincount(own, sure), 1)[own]
    sides = list(zip(compared.unsaid, np.split(weights, 2), strict=True))
    size = len(corpus.terms)
    uses, drops = np.zeros((2, size))
    for unsaid, weight in sides:
        each = weight[Rows(unsaid).numbers]
        uses += np.bincount(unsaid.indices, each, size)
        drops += np.bincount(unsaid.indices, each * unsaid.data, size)
    usual = (np.bincount(corpus.kind, drops) + 2) / (np.bincount(corpus.kind, uses) + 10)

    def surprise(unsaid: Matrix, weight: Floats) -> Floats:
        rows, terms = Rows(unsaid), unsaid.indices
        # Without the pair itself, or it would excuse what it drops.
        each = weight[rows.numbers]
        dropped = np.maximum(drops[terms] - each * unsaid.data, 0) + usual[corpus.kind[terms]]
        bits = -np.log(dropped / (uses[terms] - each + 1)) * unsaid.data**2
        return np.stack([rows.sum(bits), rows.max(bits)])

    total, most = np.hstack([surprise(*side) for side in sides])
    return {"surprise": total, "greatest_surprise": most}


def _said_by_partners(
    corpus: Corpus, compared: Compared, chances: Floats, graph: Matrix
) -> Features:
    """What the other offer does not say, its matches in third shops may."""
    pooled = graph @ corpus.names
    pooled.sort_indices()
    itself = chances * (chances >= 0.05)

    def left_over(unsaid: Matrix, other: Ints) -> Floats:
        rows, rarity = Rows(unsaid), corpus.rarity[unsaid.indices]
        said = sparse.values_at(pooled, other[rows.numbers], unsaid.indices) - itself[rows.numbers]
        left = rarity * unsaid.data * np.clip(1 - said, 0, 1)
        return np.stack([rows.sum(left) / (rows.sum(rarity) + 1e-6), rows.max(left)])

    share, rarest = np.hstack(list(map(left_over, compared.unsaid, compared.pairs[::-1])))
    return {"unsaid_by_partners": share, "unsaid_by_partners_rarest": rarest}


def _third_offers(corpus: Corpus, pairs: Pairs, graph: Matrix, known: Features) -> Features:
    """Whether the two offers' matches in other shops are the same ones."""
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


def graph_of(pairs: Pairs, chances: Floats, size: int, least: float) -> Matrix:
    kept = chances >= least
    half = csr_array((chances[kept], pairs.take(kept)), shape=(size, size))
    return half + half.T


def _shop_habits(corpus: Corpus, compared: Compared, chances: Floats) -> Features:
    left, right = compared.pairs
    shops = Pairs(corpus.shop[left], corpus.shop[right])
    couple = np.unique(shops.keys(), return_inverse=True)[1]

    def usual(values: Floats, prior: float, groups: Ints | None = None) -> Floats:
        """Among the two shops' other likely matches; where those are few, among all."""
        weights = np.where(np.isnan(values), 0, chances**2)
        parts = weights * np.nan_to_num(values)
        if groups is None:
            prior, groups = (parts.sum() + 5 * prior) / (weights.sum() + 5), couple
        total = np.bincount(groups, parts)[groups] - parts + 5 * prior
        return np.asarray(total / (np.bincount(groups, weights)[groups] - weights + 5))

    rise = (corpus.log_price[left] - corpus.log_price[right]) * np.sign(shops.left - shops.right)
    rise = np.where(corpus.one_currency(compared.pairs), rise, np.nan)
    gap = np.abs(rise - usual(np.clip(rise, -0.7, 0.7), 0, couple))
    letters, unsaid = compared.features["letters"], compared.features["unsaid_share.low"]
    smaller = np.minimum(*(corpus.shop_size[each] for each in shops))
    return {
        "odd_price": gap / (usual(np.minimum(gap, 0.7), 0.2) + 0.02),
        "odd_letters": letters - usual(letters, 0.7),
        "odd_unsaid": unsaid - usual(unsaid, 0.15),
        "overlap": (np.bincount(couple, chances)[couple] - chances + 1) / (smaller + 4),
    }
