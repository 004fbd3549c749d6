"""Features from what the store's matches show about wording: what they translate, and drop.

The matches are those that are certain, such as a shop's own translations, and those that the last
round found probable. Each pair is judged without its own share in these counts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import vstack

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Pairs, Rows
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.scoring.comparison import Comparison, Features, both_ways, in_chunks
from shopsift.dedup.products.words.translations import Translations, learn_translations

_MIN_WEIGHT = 0.05
# A stem is known to be mere wording if other matches of this total weight lack it on one side, and
# they are at least this share of the matches that have it.
_DROPS_OF_WORDING, _DROP_SHARE_OF_WORDING = 2.5, 0.5


class _Matches(NamedTuple):
    pairs: Pairs
    lone: tuple[Matrix, Matrix]
    weights: Floats


def wording_features(corpus: Corpus, comparison: Comparison, probabilities: Floats) -> Features:
    """Return for each pair how much of its difference is mere wording in this store."""
    matches, weights = _matches(corpus, comparison, probabilities)
    table, stems = learn_translations(*matches.lone, matches.weights), corpus.words.stems
    habits = _Habits(corpus, matches, _untranslated(table, matches.lone, matches.weights))
    whole = stems.names @ (stems.rarity * stems.weight)
    match_rates = _MatchRates(corpus, comparison.pairs, probabilities)

    def side(rest: Matrix, own: Ints, other: Ints, weight: Floats) -> Features:
        rows, stem = sparse.entries(rest)
        left, rarity = rest.data * stems.weight[stem], stems.rarity[stem]
        voices = corpus.words.voice[other][rows.numbers]
        drop_rate = habits.drop_rate(stem, voices, weight[rows.numbers], rest.data)
        bits = -np.log(drop_rate) * left
        unusual, untranslated = left * (1 - drop_rate), rows.sum(left * rarity)
        return {
            "said_in_translation": rows.sum((1 - rest.data) * rarity),
            "lone_untranslated": untranslated,
            "lone_untranslated_share": (untranslated / (whole[own] + 1e-6)).astype(np.float32),
            "lone_surprise": rows.sum(bits),
            "lone_greatest_surprise": rows.max(bits),
            "lone_unusual": rows.sum(unusual * rarity),
            "lone_unusual_contrast": rows.max(unusual * corpus.words.contrasts.of_stem[stem]),
            "lone_unusual_brand": rows.max(unusual * corpus.words.brand_likeness[stem]),
            "lone_seldom_matched": rows.max(left * match_rates.shortfall(stem, own[rows.numbers])),
        }

    def of_pairs(at: slice) -> Features:
        (left, right), weight = comparison.pairs.take(at), weights[at]
        ours, theirs = _untranslated(table, [each[at] for each in comparison.lone], weight)
        return both_ways(side(ours, left, right, weight), side(theirs, right, left, weight))

    return in_chunks(comparison.pairs, of_pairs)


def differ_in_known_wording(corpus: Corpus, comparison: Comparison, probabilities: Floats) -> Bools:
    """Return whether each pair has lone stems, all of which other matches translate or drop."""
    matches, weights = _matches(corpus, comparison, probabilities)
    table, stems = learn_translations(*matches.lone, matches.weights), corpus.words.stems
    ours, theirs = _untranslated(table, matches.lone, matches.weights)
    drops = (ours + theirs).T @ matches.weights
    uses = (stems.names[matches.pairs.left] + stems.names[matches.pairs.right]).T @ matches.weights
    is_known = np.diff(comparison.lone[0].indptr) + np.diff(comparison.lone[1].indptr) > 0
    for rest in _untranslated(table, comparison.lone, weights):
        rows, stem = Rows(rest), rest.indices
        elsewhere = drops[stem] - weights[rows.numbers] * rest.data
        is_wording = elsewhere >= np.maximum(_DROPS_OF_WORDING, _DROP_SHARE_OF_WORDING * uses[stem])
        is_known &= rows.max(rest.data * stems.weight[stem] * ~is_wording) < 0.5
    return np.asarray(is_known)


def _untranslated(table: Translations, lone: Sequence[Matrix], weights: Floats) -> list[Matrix]:
    """Return for each side how much of each lone stem the other matches leave untranslated."""
    return [
        sparse.with_values(ours, 1 - table.translated(ours, theirs, weights))
        for ours, theirs in (lone, lone[::-1])
    ]


def _matches(
    corpus: Corpus, comparison: Comparison, probabilities: Floats
) -> tuple[_Matches, Floats]:
    """Return the probable and the certain matches, and each compared pair's weight among them."""
    compared, known = comparison.pairs, corpus.known_matches
    added = known.take(~known.are_among(compared))
    pairs = Pairs(*map(np.concatenate, zip(compared, added, strict=True)))
    sure = np.concatenate([probabilities, np.ones(len(added.left))])
    sure[corpus.group[pairs.left] == corpus.group[pairs.right]] = 1
    # An offer with twenty matches is still one use of its words.
    matches = np.bincount(np.concatenate(pairs), np.tile(sure, 2), corpus.size)
    weights = sure / np.maximum(np.maximum(matches[pairs.left], matches[pairs.right]), 1)
    weights *= weights >= _MIN_WEIGHT

    taught, count = np.flatnonzero(weights), len(probabilities)
    ours, theirs = (
        vstack([scored[taught[taught < count]], more[taught[taught >= count] - count]], "csr")
        for scored, more in zip(comparison.lone, corpus.words.lone_stems(added), strict=True)
    )
    return _Matches(pairs.take(taught), (ours, theirs), weights[taught]), weights[:count]


class _Habits:
    """How often matches drop each stem, in all and towards each shop."""

    def __init__(self, corpus: Corpus, matches: _Matches, rests: list[Matrix]) -> None:
        own, other = np.concatenate(matches.pairs), np.concatenate(matches.pairs.swapped())
        both, words = np.tile(matches.weights, 2)[:, None], corpus.words
        by_voice = [
            sparse.summed_rows(
                each.multiply(both), words.voice[other], words.voice.max(initial=0) + 1
            )
            for each in (words.stems.names[own], vstack(rests, "csr"))
        ]
        self._in_shop = list(map(lookups.lookup_in, by_voice))
        self._in_all = uses, drops = [np.asarray(each.sum(axis=0)) for each in by_voice]
        # A stem that no match has is expected to behave like others of its kind.
        kind = (words.brand_likeness > 0.5) + 2 * (words.contrasts.of_stem > 0.25)
        kind += 4 * (sparse.column_counts(words.stems.cyrillic) > 0)
        once = np.minimum(uses, 1) / np.maximum(uses, 1e-6)
        usual = (np.bincount(kind, drops * once) + 1) / (np.bincount(kind, uses * once) + 10)
        self._usual = usual[kind]

    def drop_rate(self, stems: Ints, voices: Ints, own_weights: Floats, rests: Floats) -> Floats:
        """Return the share of each stem's uses that matches in the other listing's voice lack."""
        rate, own_drops = self._usual[stems], own_weights * rests
        in_all = (each[stems] for each in self._in_all)
        for used, dropped in (in_all, (each(voices, stems) for each in self._in_shop)):
            dropped = np.maximum(dropped - own_drops, 0)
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
        found = self._found[stems] - self._best.take(rows)
        expected = self._expected[stems] - self._usual.take(rows)
        return np.asarray(np.maximum(1 - (found + 1) / (expected + 1), 0))
