"""The pairs in which an offer fits two different products equally, so that a match is a guess."""

import numpy as np

from shopsift.dedup.arrays.sparse import Bools, Ints, Pairs, Vocabulary
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.rounds import Scored


def in_one_shop(scored: Scored) -> Bools:
    """Nothing tells two of a shop's offers apart."""
    features = scored.features
    is_tied = (features["margin.low"] == 0) & (features["likeness_margin.low"] == 0)
    return np.asarray(is_tied | _has_twin(scored))


def _has_twin(scored: Scored) -> Bools:
    """Where many offers are alike, candidates run out, and chance gives one twin a margin."""
    corpus, pairs = scored.corpus, scored.pairs
    twins = Vocabulary().column(
        (listing.shop, listing.price, listing.is_translation, each.words, each.quantities)
        for listing, each in zip(corpus.listings, corpus.meanings, strict=True)
    )
    own, other = np.concatenate(pairs).astype(np.int64), twins[np.concatenate(pairs[::-1])]
    size = np.bincount(twins)[other]
    rows = np.flatnonzero(size > 1)
    group = np.unique(own[rows] << 32 | other[rows], return_inverse=True)[1]
    odds = np.tile(scored.features["own_odds"], 2)[rows]
    best = np.full(len(rows), -np.inf, odds.dtype)
    np.maximum.at(best, group, odds)
    is_shared = np.bincount(group, odds == best[group])[group] > 1
    is_tied = np.zeros(len(own), bool)
    is_tied[rows] = is_shared | (np.bincount(group)[group] < size[rows])
    return np.asarray(is_tied.reshape(2, -1).any(axis=0))


def under_one_name(corpus: Corpus, pairs: Pairs) -> Bools:
    """A name comes with several barcodes or brands, and one of the two offers gives none."""
    names = Vocabulary().column(tuple(each.terms) or ("",) for each in corpus.meanings)
    # A brand that is in the name is every such offer's.
    brands = (set(each.brand).isdisjoint(each.words) and each.brand[:1] for each in corpus.meanings)
    is_one_name = names[pairs.left] == names[pairs.right]
    is_open = (_is_open(names, each, pairs) for each in (corpus.gtin, Vocabulary().column(brands)))
    return np.asarray(is_one_name & np.logical_or(*is_open))


def _is_open(names: Ints, values: Ints, pairs: Pairs) -> Bools:
    distinct = np.unique(np.stack([names, values])[:, values >= 0], axis=1)[0]
    has_several = np.bincount(distinct, minlength=len(names))[names[pairs.left]] > 1
    return np.asarray(has_several & ((values[pairs.left] < 0) != (values[pairs.right] < 0)))
