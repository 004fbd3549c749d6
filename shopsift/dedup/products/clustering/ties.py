"""Ties: pairs in which an offer fits two different products equally, so a match is a guess."""

import numpy as np

from shopsift.dedup.arrays.sparse import Bools, Ints, Pairs, Vocabulary
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.rounds import ScoredPairs


def in_one_shop(scored: ScoredPairs) -> Bools:
    """Return whether, in each pair, another listing of the same shop fits equally well."""
    features = scored.features
    is_tied = (features["margin.low"] == 0) & (features["likeness_margin.low"] == 0)
    return np.asarray(is_tied | _has_identical_listing(scored))


def _has_identical_listing(scored: ScoredPairs) -> Bools:
    """Return whether either side's shop has an identical listing that may score as well.

    Where many listings are alike, blocking does not propose them all, so one of the identical ones
    can get a margin over the others by accident.
    """
    corpus, pairs = scored.corpus, scored.pairs
    identical = Vocabulary().column(
        (listing.shop, listing.price, listing.is_translation, each.words, each.quantities)
        for listing, each in zip(corpus.listings, corpus.titles, strict=True)
    )
    own, other = np.concatenate(pairs).astype(np.int64), identical[np.concatenate(pairs[::-1])]
    size = np.bincount(identical)[other]
    rows = np.flatnonzero(size > 1)
    group = np.unique(own[rows] << 32 | other[rows], return_inverse=True)[1]
    log_odds = np.tile(scored.features["own_odds"], 2)[rows]
    best = np.full(len(rows), -np.inf, log_odds.dtype)
    np.maximum.at(best, group, log_odds)
    is_shared = np.bincount(group, log_odds == best[group])[group] > 1
    is_tied = np.zeros(len(own), bool)
    is_tied[rows] = is_shared | (np.bincount(group)[group] < size[rows])
    return np.asarray(is_tied.reshape(2, -1).any(axis=0))


def under_one_name(corpus: Corpus, pairs: Pairs) -> Bools:
    """Return whether each pair has a name that several products share, and cannot tell which.

    That is so if the name occurs with several barcodes or brands, and just one of the two listings
    gives none.
    """
    names = Vocabulary().column(tuple(each.terms) or ("",) for each in corpus.titles)
    # A brand that is part of the name is the same for all listings with that name.
    brands = (set(each.brand).isdisjoint(each.words) and each.brand[:1] for each in corpus.titles)
    is_one_name = names[pairs.left] == names[pairs.right]
    is_ambiguous = (
        _is_ambiguous(names, each, pairs) for each in (corpus.gtin, Vocabulary().column(brands))
    )
    return np.asarray(is_one_name & np.logical_or(*is_ambiguous))


def _is_ambiguous(names: Ints, values: Ints, pairs: Pairs) -> Bools:
    """Return whether each pair's name has several values, and just one side lacks a value."""
    distinct = np.unique(np.stack([names, values])[:, values >= 0], axis=1)[0]
    has_several = np.bincount(distinct, minlength=len(names))[names[pairs.left]] > 1
    return np.asarray(has_several & ((values[pairs.left] < 0) != (values[pairs.right] < 0)))
