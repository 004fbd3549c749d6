"""How far a store's other matches excuse the words that only one name of a pair has."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints
from shopsift.dedup.products.scoring.adaptation import knows_much_wording, knows_wording
from shopsift.dedup.products.scoring.model import Adaptation
from shopsift.dedup.products.scoring.rounds import ScoredPairs
from shopsift.dedup.products.scoring.wording import differ_in_known_wording

# The model cannot judge a word that is in no more names than this, however large the store is.
_USES_OF_A_RARE_WORD = 2
# A word is familiar as wording once the matches of this many listings lack it.
_DROPS_OF_WORDING = 3
# A name that adds more stems than this describes its product, and does not name a variant.
_MOST_ADDED_STEMS = 3


class Excused(IntEnum):
    """Which of the terms that only one of two names has may be mere wording."""

    NONE = 0
    # These are words of letters alone, and not numbers or codes.
    WORDS = 1
    # The model judges them, but for two makers' names.
    ALL_BUT_MAKERS = 2
    ALL = 3


class _Lone(NamedTuple):
    """For each pair, how many stems of each kind one of its sides has alone."""

    every: Floats
    # Few other matches lack these.
    unfamiliar: Floats
    # Hardly any other name has these, and no other match lacks them.
    rare: Floats
    # Most other matches keep these, or too few lack them.
    kept: Floats


def excuses(scored: ScoredPairs, plausible: Bools, adaptation: Adaptation) -> list[Excused]:
    """Return what is excused in each of the `plausible` pairs."""
    if knows_wording(adaptation):
        knows_much = scored.corpus.is_of_large_store or knows_much_wording(adaptation)
        levels = _by_familiarity(scored, plausible, knows_much=knows_much)
    else:
        is_known = differ_in_known_wording(scored.corpus, scored.comparison, expit(scored.log_odds))
        levels = np.where(is_known[plausible], Excused.WORDS, Excused.NONE)
    members = list(Excused)
    return [members[level] for level in levels.tolist()]


def _by_familiarity(scored: ScoredPairs, plausible: Bools, *, knows_much: bool) -> Ints:
    """Excuse nothing where one name only adds a word that the store shows too little about."""
    kinds, is_cyrillic = _kinds_of_stems(scored), scored.corpus.words.stems.is_cyrillic
    ours, theirs = (_Lone(*(each[plausible].sign() @ kinds).T) for each in scored.comparison.lone)
    left, right = scored.pairs.take(plausible)
    in_one_alphabet = is_cyrillic[left] == is_cyrillic[right]

    def only_adds(side: _Lone, other: _Lone) -> Bools:
        if knows_much:
            added = side.rare
            is_all = in_one_alphabet & (side.every == added) & (other.every == 0)
        else:
            added = side.unfamiliar
            # Across alphabets, any word of the other name may be the translation.
            is_all = np.where(in_one_alphabet, other.unfamiliar, other.every) == 0
        return np.asarray(is_all & (added > 0) & (added <= _MOST_ADDED_STEMS))

    return np.select(
        [only_adds(ours, theirs) | only_adds(theirs, ours), ours.kept * theirs.kept > 0],
        [Excused.NONE, Excused.ALL_BUT_MAKERS],
        Excused.ALL,
    )


def _kinds_of_stems(scored: ScoredPairs) -> Bools:
    """Return a row for each stem, with a column for each field of `_Lone`."""
    corpus, pairs, stems = scored.corpus, scored.pairs, scored.corpus.words.stems
    is_match = (scored.log_odds > 0) | (corpus.group[pairs.left] == corpus.group[pairs.right])
    # A listing counts once, however many matches it has, so that it cannot vouch for itself.
    ours, theirs = (
        sparse.summed_rows(lone[is_match], rows[is_match], corpus.size)
        for lone, rows in zip(scored.comparison.lone, pairs, strict=True)
    )
    drops = sparse.column_counts(ours + theirs)
    in_matches = sparse.column_counts(stems.names[np.unique(pairs.take(is_match))])
    is_unfamiliar = drops < _DROPS_OF_WORDING
    is_rare = (drops <= 1) & (sparse.column_counts(stems.names) <= _USES_OF_A_RARE_WORD)
    is_kept = is_unfamiliar | (2 * drops < in_matches)
    return np.column_stack([np.ones_like(is_rare), is_unfamiliar, is_rare, is_kept])
