"""Blocking by k nearest neighbours: the most similar listings by TF-IDF, in each other shop.

A single list of neighbours would fill up with sibling products from the shops that word their names
alike, and leave no room for the true match in a shop that does not.
"""

from collections.abc import Iterator

import numpy as np

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sparse import Bools, Floats, Ints, Matrix, Pairs, Vocabulary
from shopsift.dedup.arrays.top_k import top_k
from shopsift.dedup.products.corpus import Corpus

# A search reads this many entries of the index at most, which keeps the whole pass linear.
_READS = 4000
_BANDS = 24
_MOST_RETRIEVED, _MOST_KEPT = 96, 40
_MIN_SIMILARITY = 0.1


def nearest(corpus: Corpus) -> Pairs:
    """Return the pairs of a listing and one of its nearest neighbours in another shop."""
    terms = ((*each.terms, *each.brand, *each.codes) for each in corpus.titles)
    vectors = sparse.tf_idf(Vocabulary().matrix_of_parts(terms, _keys))
    found = _neighbours(corpus, vectors, corpus.shop, corpus.shop)
    found = _best_pairs(found, similarity(corpus, found), corpus.shop)
    return sparse.union([found, _in_the_other_alphabet(corpus)])


def _in_the_other_alphabet(corpus: Corpus) -> Pairs:
    """Return the pairs of a Cyrillic and a Latin name that are nearest by sound and by size."""
    is_cyrillic = corpus.words.stems.is_cyrillic
    if is_cyrillic.all() or not is_cyrillic.any():
        return sparse.union([])
    voices = corpus.words.voice
    found = _neighbours(corpus, corpus.words.sound_vectors, voices, is_cyrillic)
    return _best_pairs(found, lookups.dots(corpus.words.sound_vectors, found), voices)


def _neighbours(corpus: Corpus, vectors: Matrix, shop: Ints, side: Ints | Bools) -> Pairs:
    """Return the pairs of near neighbours that differ both in their shop and in `side`."""
    if corpus.partition.any():
        vectors = sparse.split_columns(vectors, corpus.partition)
    found = sparse.union(_search(sparse.rarest(vectors, _READS), vectors, shop, side))
    return found.take(corpus.shop[found.left] != corpus.shop[found.right])


def similarity(corpus: Corpus, pairs: Pairs) -> Floats:
    """Return for each pair the mean of its TF-IDF cosines on trigrams and on words."""
    letters, words = (lookups.dots(e, pairs) for e in (corpus.letter_vectors, corpus.word_vectors))
    return (letters + words) / 2


def _keys(term: str) -> list[str]:
    """Return a term and its 5-grams, which find compounds and inflected forms."""
    return [term, *[term[at : at + 5] + "~" for at in range(len(term) - 4)]]


def _search(queries: Matrix, vectors: Matrix, shop: Ints, side: Ints | Bools) -> Iterator[Pairs]:
    """Yield the queries' top hits in each shop or, where shops are many, in each band of shops.

    A large shop is a band by itself, and small shops share one.
    """
    sizes = np.bincount(shop)
    order = np.argsort(-sizes, kind="stable")
    before = np.cumsum(sizes[order]) - sizes[order]
    band_of = np.empty(len(sizes), np.int64)
    band_of[order] = np.arange(len(sizes)) if len(sizes) <= _BANDS else before * _BANDS // len(shop)
    bands = np.unique(band_of)

    def in_band(band: int) -> Pairs:
        members = np.flatnonzero(band_of[shop] == band)
        shops = int(np.count_nonzero(band_of == band))
        wanted = min(_MOST_RETRIEVED // len(bands), 12) + min(shops - 1, 4)
        # A band that is all on one side has nothing for the queries of that side.
        asking = np.flatnonzero((side != side[members].min()) | (side != side[members].max()))
        hits = top_k(queries[asking], vectors[members].T.tocsr(), wanted, threshold=0.03).pairs
        found = Pairs(asking[hits.left], members[hits.right])
        return found.take(side[found.left] != side[found.right])

    return sparse.in_threads(in_band, bands.tolist())


def _best_pairs(pairs: Pairs, scores: Floats, shop: Ints) -> Pairs:
    """Keep the pairs in which either listing is among the other's best few in its shop."""
    own, other = np.concatenate(pairs), np.concatenate(pairs[::-1])
    scores = np.tile(scores, 2)
    best = np.zeros(len(shop), scores.dtype)
    np.maximum.at(best, own, scores)
    near = np.flatnonzero(scores >= np.maximum(0.25 * best[own], _MIN_SIMILARITY))
    in_shop = sparse.ranks(own[near].astype(np.int64) * len(shop) + shop[other[near]], scores[near])
    near, in_shop = near[in_shop < 6], in_shop[in_shop < 6]
    # Each shop's best comes before any shop's second, unless that is far better.
    overall = sparse.ranks(own[near], scores[near] - 0.1 * in_shop)
    kept = np.zeros(len(own), bool)
    kept[near] = overall < np.where(in_shop < 2, _MOST_KEPT, _MOST_KEPT // 3)
    return pairs.take(np.logical_or(*kept.reshape(2, -1)))
