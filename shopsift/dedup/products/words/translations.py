"""A table of the stems that stand for each other, learned from pairs that match.

In a pair of matching names, the words that each has alone are often one thing in two languages, or
two synonyms. A pair of stems that turns up so again and again is a translation.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sparse import Floats, Matrix, Rows

_MOST_TRANSLATIONS = 4
_MIN_ASSOCIATION = 0.08
# Two stems whose association is this strong translate each other fully.
_FULL_ASSOCIATION = 0.5
# This is added to each stem's count, so that one pair proves less than several.
_PRIOR_USES = 0.4


class Translations(NamedTuple):
    """Weighted counts of the matches in which stems were unmatched."""

    # For each stem, this counts the matches in which each of its best translations faced it.
    together: Matrix
    uses: Floats

    def translated(self, ours: Matrix, theirs: Matrix, own_weights: Floats) -> Floats:
        """Return how well one of their stems translates each of ours, from 0 to 1.

        The matrices have a row of unmatched stems for each pair, and the result has a number for
        each stored value of `ours`. What a pair itself has added to the counts, its weight in
        `own_weights`, is left out: otherwise every pair would confirm itself.
        """
        rows, result = Rows(ours).numbers, np.zeros(ours.nnz, np.float32)
        options = self.together[ours.indices]
        asked = Rows(options).numbers
        there = np.flatnonzero(lookups.values_at(theirs, rows[asked], options.indices) > 0)
        asked, counts, others = asked[there], options.data[there], options.indices[there]
        own = own_weights[rows[asked]]
        with_own = counts, self.uses[ours.indices[asked]], self.uses[others]
        strength = _association(*(np.maximum(e - own, 0) for e in with_own)) / _FULL_ASSOCIATION
        np.maximum.at(result, asked, np.minimum(strength, 1).astype(np.float32))
        return result


def learn_translations(ours: Matrix, theirs: Matrix, weights: Floats) -> Translations:
    """Count the unmatched stems of pairs that match with the given weights."""
    ours, theirs = ours.sign(), theirs.sign()
    one_way = csr_array(ours.T @ theirs.multiply(weights[:, None]))
    together = csr_array(one_way + one_way.T)
    uses = (ours + theirs).T @ weights
    rows = Rows(together).numbers
    strength = _association(together.data, uses[rows], uses[together.indices])
    # In "pear juice", the word for juice also faces the word for pear. As in competitive linking
    # (Melamed, 2000), a pair of stems is discounted if either has a much better translation.
    best = Rows(together).max(strength)
    discount = strength / np.maximum(best[rows], best[together.indices])
    strength *= discount
    together.data *= (
        discount
        * (strength >= _MIN_ASSOCIATION)
        * (sparse.ranks(rows, strength) < _MOST_TRANSLATIONS)
    )
    together.eliminate_zeros()
    return Translations(together, uses)


def _association(together: Floats, ours: Floats, theirs: Floats) -> Floats:
    """Return the cosine of two stems' occurrences, which is near 1 if they always go together."""
    return np.asarray(together / np.sqrt((ours + _PRIOR_USES) * (theirs + _PRIOR_USES)))
