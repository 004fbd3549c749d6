"""Features from what the store's matches show about wording: what they translate, and drop.

The matches are those that are certain, such as a shop's own translations, and those that the last
round found probable. Each pair is judged without its own share in these counts.
"""

import numpy as np
from scipy.sparse import vstack

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Pairs, Rows
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.features import Comparison, Features, both_ways
from shopsift.dedup.products.words.translations import learn_translations

_MIN_WEIGHT = 0.05
# A stem is known to be mere wording if other matches of this total weight lack it on one side, and
# they are at least this share of the matches that have it.
_DROPS_OF_WORDING, _DROP_SHARE_OF_WORDING = 2.5, 0.5


def wording_features(corpus: Corpus, comparison: Comparison, probabilities: Floats) -> Features:
    """Return for each pair how much of its difference is mere wording in this store."""
    pairs, lone, weights = _with_known_matches(corpus, comparison, probabilities)
    taught, rests = np.flatnonzero(weights), _untranslated(lone, weights)
    habits = _Habits(corpus, pairs.take(taught), [each[taught] for each in rests], weights[taught])
    count, stems = len(probabilities), corpus.words.stems
    whole = stems.names @ (stems.rarity * stems.weight)
    match_rates = _MatchRates(corpus, comparison.pairs, probabilities)

    def side(rest: Matrix, own: Ints, other: Ints) -> Features:
        rest = rest[:count]
        rows, stem = Rows(rest), rest.indices
        left = rest.data * corpus.words.stems.weight[stem]
        rarity = corpus.words.stems.rarity[stem]
        drop_rate = habits.drop_rate(stem, other[rows.numbers], weights[rows.numbers], rest.data)
        bits = -np.log(drop_rate) * left
        unusual = left * (1 - drop_rate)
        return {
            "said_in_translation": rows.sum((1 - rest.data) * rarity),
            "lone_untranslated": rows.sum(left * rarity),
            "lone_untranslated_share": rows.sum(left * rarity) / (whole[own] + 1e-6),
            "lone_surprise": rows.sum(bits),
            "lone_greatest_surprise": rows.max(bits),
            "lone_unusual": rows.sum(unusual * rarity),
            "lone_unusual_contrast": rows.max(unusual * corpus.words.contrasts.of_stem[stem]),
            "lone_unusual_brand": rows.max(unusual * corpus.words.brand_likeness[stem]),
            "lone_seldom_matched": rows.max(left * match_rates.shortfall(stem, own[rows.numbers])),
        }

    return both_ways(side(rests[0], *comparison.pairs), side(rests[1], *comparison.pairs.swapped()))


def differ_in_known_wording(corpus: Corpus, comparison: Comparison, probabilities: Floats) -> Bools:
    """Return whether each pair has lone stems, all of which other matches translate or drop."""
    pairs, lone, weights = _with_known_matches(corpus, comparison, probabilities)
    rests, stems = _untranslated(lone, weights), corpus.words.stems
    drops = (rests[0] + rests[1]).T @ weights
    uses = (stems.names[pairs.left] + stems.names[pairs.right]).T @ weights
    is_known = np.diff(lone[0].indptr) + np.diff(lone[1].indptr) > 0
    for rest in rests:
        rows, stem = Rows(rest), rest.indices
        elsewhere = drops[stem] - weights[rows.numbers] * rest.data
        is_wording = elsewhere >= np.maximum(_DROPS_OF_WORDING, _DROP_SHARE_OF_WORDING * uses[stem])
        is_known &= rows.max(rest.data * stems.weight[stem] * ~is_wording) < 0.5
    return np.asarray(is_known[: len(probabilities)])


def _untranslated(lone: tuple[Matrix, Matrix], weights: Floats) -> list[Matrix]:
    """Return for each side how much of each lone stem the other matches leave untranslated."""
    taught = np.flatnonzero(weights)
    table = learn_translations(lone[0][taught], lone[1][taught], weights[taught])
    return [
        sparse.with_values(ours, 1 - table.translated(ours, theirs, weights))
        for ours, theirs in (lone, lone[::-1])
    ]


def _with_known_matches(
    corpus: Corpus, comparison: Comparison, probabilities: Floats
) -> tuple[Pairs, tuple[Matrix, Matrix], Floats]:
    """Return the compared pairs and then the other certain ones, with lone stems and weights."""
    compared, known = comparison.pairs, corpus.known_matches
    added = known.take(~np.isin(known.keys(), compared.keys()))
    pairs = Pairs(*map(np.concatenate, zip(compared, added, strict=True)))
    sure = np.concatenate([probabilities, np.ones(len(added.left))])
    sure[corpus.group[pairs.left] == corpus.group[pairs.right]] = 1
    # An offer with twenty matches is still one use of its words.
    matches = np.bincount(np.concatenate(pairs), np.tile(sure, 2), corpus.size)
    weights = sure / np.maximum(np.maximum(matches[pairs.left], matches[pairs.right]), 1)

    ours, theirs = (
        vstack(side, "csr")
        for side in zip(comparison.lone, corpus.words.lone_stems(added), strict=True)
    )
    return pairs, (ours, theirs), weights * (weights >= _MIN_WEIGHT)


class _Habits:
    """How often matches drop each stem, in all and towards each shop."""

    def __init__(self, corpus: Corpus, pairs: Pairs, rests: list[Matrix], weights: Floats) -> None:
        self._corpus = corpus
        own, other = np.concatenate(pairs), np.concatenate(pairs.swapped())
        both, words = np.tile(weights, 2)[:, None], corpus.words
        self._uses, self._drops = (
            sparse.summed_rows(
                each.multiply(both), words.voice[other], words.voice.max(initial=0) + 1
            )
            for each in (words.stems.names[own], vstack(rests, "csr"))
        )

    def drop_rate(self, stems: Ints, others: Ints, own_weights: Floats, rests: Floats) -> Floats:
        """Return the share of each stem's uses that matches in the other listing's shop lack."""
        corpus, voices = self._corpus, self._corpus.words.voice[others]
        uses, drops = (np.asarray(each.sum(axis=0)) for each in (self._uses, self._drops))
        # A stem that no match has is expected to behave like others of its kind.
        kind = (corpus.words.brand_likeness > 0.5) + 2 * (corpus.words.contrasts.of_stem > 0.25)
        kind += 4 * (sparse.column_counts(corpus.words.stems.cyrillic) > 0)
        once = np.minimum(uses, 1) / np.maximum(uses, 1e-6)
        usual = (np.bincount(kind, drops * once) + 1) / (np.bincount(kind, uses * once) + 10)
        rate = usual[kind[stems]]
        in_shop = (sparse.values_at(each, voices, stems) for each in (self._uses, self._drops))
        for used, dropped in ((uses[stems], drops[stems]), tuple(in_shop)):
            dropped = np.maximum(dropped - own_weights * rests, 0)
            rate = (dropped + rate) / (np.maximum(used - own_weights, dropped) + 1)
        return np.asarray(np.maximum(rate, 1e-3))


class _MatchRates:
    """How often the listings that have each stem find a match. Those of an own brand never do."""

    def __init__(self, corpus: Corpus, pairs: Pairs, probabilities: Floats) -> None:
        self._best = np.zeros(corpus.size)
        np.maximum.at(self._best, np.concatenate(pairs), np.tile(probabilities, 2))
        in_shop = np.bincount(corpus.shop, self._best) / np.maximum(corpus.shop_size, 1)
        self._usual = in_shop[corpus.shop]
        self._found, self._expected = (
            corpus.words.stems.names.T @ e for e in (self._best, self._usual)
        )

    def shortfall(self, stems: Ints, rows: Ints) -> Floats:
        """Return the share of their expected matches that the stem's other listings lack."""
        found, expected = (
            self._found[stems] - self._best[rows],
            self._expected[stems] - self._usual[rows],
        )
        return np.asarray(np.maximum(1 - (found + 1) / (expected + 1), 0))
