"""The blocking passes, which propose candidate pairs of listings from different shops."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

import numpy as np

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Ints, Pairs
from shopsift.dedup.products.blocking.knn import nearest
from shopsift.dedup.products.blocking.ppjoin import similar_sets
from shopsift.dedup.products.blocking.sorted_neighbourhood import neighbours
from shopsift.dedup.products.corpus import Corpus

# A code that more listings than this have names a series or a standard, and not a product.
_MOST_WITH_A_CODE = 40
_WINDOW = 3


def identifiers(corpus: Corpus) -> Pairs:
    """Return the pairs that share a model code or an image."""
    codes = corpus.codes
    long = corpus.length[codes.indices] >= 5
    coded = _pairs_sharing_a_value(sparse.row_numbers(codes)[long], codes.indices[long])
    pictured = np.flatnonzero(corpus.image >= 0)
    return sparse.union([coded, _pairs_sharing_a_value(pictured, corpus.image[pictured])])


def _pairs_sharing_a_value(rows: Ints, values: Ints) -> Pairs:
    few = np.bincount(values)[values] <= _MOST_WITH_A_CODE
    order = np.flatnonzero(few)[np.argsort(values[few], kind="stable")]
    rows, values = rows[order], values[order]
    same = (
        (gap, np.flatnonzero(values[gap:] == values[:-gap])) for gap in range(1, _MOST_WITH_A_CODE)
    )
    return sparse.union(Pairs(rows[at], rows[at + gap]) for gap, at in same)


def neighbourhood(corpus: Corpus) -> Pairs:
    """Return the pairs that sorted neighbourhood finds on three keys.

    The keys are a name's terms as written, in alphabetical order, and from the rarest down.
    """
    rarity = dict(zip(corpus.terms, corpus.rarity.tolist(), strict=True))
    terms = [each.terms for each in corpus.titles]
    keys: Iterable[Sequence[list[str]]] = (
        terms,
        [sorted(each) for each in terms],
        [sorted(each, key=lambda term: (-rarity[term], term)) for each in terms],
    )
    window = sparse.pairs_from(neighbours(corpus.size, _WINDOW))
    orders = (np.array(sorted(range(corpus.size), key=key.__getitem__), np.int32) for key in keys)
    return sparse.union(Pairs(order[window.left], order[window.right]) for order in orders)


def ppjoin(corpus: Corpus) -> Pairs:
    """Return the pairs whose names' terms have a Jaccard similarity of three fifths or more."""
    sets = [part.tolist() for part in np.split(corpus.names.indices, corpus.names.indptr[1:-1])]
    return sparse.pairs_from(similar_sets(sets, Fraction(3, 5), longest_list=100))


# The functions' names are those by which the user asks for a pass.
PASSES: dict[str, Callable[[Corpus], Pairs]] = {
    each.__name__: each for each in (identifiers, nearest, neighbourhood, ppjoin)
}
DEFAULT_PASSES = ("identifiers", "nearest")


def candidates(corpus: Corpus, passes: Iterable[str] = DEFAULT_PASSES) -> Pairs:
    """Return the named passes' pairs that lie in one partition and in two shops, each once."""
    pairs = sparse.union(PASSES[name](corpus) for name in passes)
    in_one_partition = corpus.partition[pairs.left] == corpus.partition[pairs.right]
    return pairs.take(in_one_partition & (corpus.shop[pairs.left] != corpus.shop[pairs.right]))
