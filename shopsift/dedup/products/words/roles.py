"""The part that each stem plays in a store: whether it names a brand, or tells products apart."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import hstack

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Rows
from shopsift.dedup.arrays.top_k import argmax, top_k
from shopsift.dedup.products.words.forms import Forms
from shopsift.dedup.products.words.stems import Stems

_SIBLINGS = 4
_MIN_SIBLING_SIMILARITY = 0.35
_READS = 1500
_FIRST_WORD_WEIGHT = 0.3


class Contrasts(NamedTuple):
    """How stems tell a shop's offers apart. Each value lies between 0 and 1."""

    # For each stored value of `Stems.names`: how nearly that stem alone parts it from a sibling.
    in_listing: Floats
    # For each stem: the mean of that over its uses.
    of_stem: Floats


def contrasts(stems: Stems, forms: Forms, figures: Matrix, shop: Ints) -> Contrasts:
    """Compare each listing with its nearest siblings in its own shop.

    Two offers of one shop are two products. So where they differ in just one word, that word tells
    products apart. `figures` has the listings' numbers, codes and quantities.
    """
    terms = hstack([stems.names, figures], "csr")
    vectors = sparse.split_columns(sparse.tf_idf(terms), shop)
    queries, index = sparse.rarest(vectors, _READS), vectors.T.tocsr()
    pairs = top_k(queries, index, _SIBLINGS + 1, threshold=_MIN_SIBLING_SIMILARITY / 2).pairs
    pairs = pairs.take(pairs.left != pairs.right)
    sizes, shared = np.diff(terms.indptr), lookups.dots(terms, pairs)
    differences = np.maximum(sizes[pairs.left], sizes[pairs.right]) - shared
    is_close = shared >= np.maximum(differences, 1)
    pairs, differences = pairs.take(is_close), differences[is_close]

    places = sparse.places(stems.names)[pairs.left]
    rows = Rows(places).numbers
    is_own = forms.found(pairs.right[rows], places.indices) == 0
    in_listing = np.zeros(stems.names.nnz)
    np.maximum.at(in_listing, places.data, is_own / np.maximum(differences[rows], 1) ** 1.5)
    total = np.bincount(stems.names.indices, in_listing, len(stems.stems))
    uses = sparse.column_counts(stems.names)
    return Contrasts(in_listing, total / (uses + 1))


def brand_likeness(stems: Stems, shop: Ints) -> Floats:
    """Return for each stem how much it is used as a brand or another proper name, from 0 to 1.

    Such a word has a capital letter inside a name, or stands in the brand field. Some shops fill
    that field with the name's first word, and some capitalise every word, so each counts only where
    it says something: away from the name's start, and in a name that also has lower-case words.
    """
    counts = np.diff(stems.names.indptr) - np.diff(stems.first.indptr)
    is_telling = np.diff(stems.capitalised.indptr) < counts
    later = (stems.names - stems.first.multiply(stems.names)).tocsr()
    later.eliminate_zeros()
    rows, size = Rows(later).numbers, len(stems.stems)
    is_named = lookups.values_at(stems.brands, rows, later.indices) > 0
    is_capital = lookups.values_at(stems.capitalised, rows, later.indices) > 0
    weights = np.where(is_named | is_telling[rows], 1, 0.1)
    votes = np.bincount(later.indices, weights * (is_named | is_capital), size).astype(float)
    seen = np.bincount(later.indices, weights, size).astype(float)
    # A word that only ever stands first is a brand in a shop that begins its names with brands.
    first, shops = stems.first.indices, shop[Rows(stems.first).numbers]
    known = np.minimum(seen[first], 1)
    habit = (np.bincount(shops, known * votes[first] / (seen[first] + 1e-6)) + 1) / (
        np.bincount(shops, known) + 2
    )
    votes += np.bincount(first, _FIRST_WORD_WEIGHT * habit[shops], size)
    seen += np.bincount(first, minlength=size) * _FIRST_WORD_WEIGHT
    return np.asarray((votes + 0.1) / (seen + 0.3))


def exclusiveness(in_shops: Matrix, shop_size: Ints) -> Floats:
    """Return for each stem how unlikely it is that chance keeps it to one shop, from 0 to 1.

    A shop's own brand is on many of its offers and on none of the others'.
    """
    uses = np.asarray(in_shops.sum(axis=0))
    most, owner = in_shops.max(axis=0).toarray().ravel(), argmax(in_shops.T.tocsr())
    share = shop_size[owner] / max(shop_size.sum(), 1)
    return np.asarray(
        np.where(most >= 0.9 * uses, 1 - share ** np.sqrt(np.maximum(most - 1, 0)), 0)
    )
