"""Each offer's nearest neighbours by TF-IDF, taken for each other shop.

One list for all shops would fill up with the siblings from those that word their names alike.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sparse_dot_topn import sp_matmul_topn

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Floats, Ints, Matrix, Pairs, Vocabulary
from shopsift.dedup.products.corpus import Corpus
from shopsift.dedup.products.parsing.title import ParsedTitle

# A search reads this many entries of the index at most, which keeps the whole pass linear.
_READS = 4000
_BANDS = 24
_LOOKED_AT, _MOST_KEPT = 96, 40
_LEAST_LIKENESS = 0.1


def nearest(corpus: Corpus) -> Pairs:
    vectors = sparse.tf_idf(Vocabulary().matrix(map(_keys, corpus.meanings)))
    if corpus.neighbourhood.any():
        vectors = _kept_apart(vectors, corpus.neighbourhood)
    queries = _rarest(vectors)
    found = sparse.union(_searched(queries, vectors, corpus.shop))
    found = found.take(corpus.shop[found.left] != corpus.shop[found.right])
    return _best_of(found, likeness(corpus, found), corpus.shop)


def likeness(corpus: Corpus, pairs: Pairs) -> Floats:
    return (sparse.dots(corpus.letter_vectors, pairs) + sparse.dots(corpus.word_vectors, pairs)) / 2


def _keys(meaning: ParsedTitle) -> list[str]:
    """Terms, and their parts of five letters, which find compounds and other forms."""
    terms = [*meaning.terms, *meaning.brand, *meaning.codes]
    return terms + [term[at : at + 5] + "~" for term in terms for at in range(len(term) - 4)]


def _kept_apart(vectors: Matrix, neighbourhood: Ints) -> Matrix:
    """With columns of its own for each neighbourhood."""
    keys = neighbourhood[sparse.row_numbers(vectors)].astype(np.int64) << 32 | vectors.indices
    distinct, columns = np.unique(keys, return_inverse=True)
    parts = vectors.data, columns.astype(vectors.indptr.dtype), vectors.indptr
    return csr_array(parts, (vectors.shape[0], len(distinct) or 1))


def _rarest(vectors: Matrix) -> Matrix:
    """Each row with as many of its rarest keys as `_READS` allows."""
    rows, reads = sparse.row_numbers(vectors), sparse.column_counts(vectors)[vectors.indices]
    order = np.lexsort((reads, rows))
    so_far = np.concatenate([[0], np.cumsum(reads[order])])
    kept = np.empty(len(order), bool)
    kept[order] = so_far[1:] - so_far[vectors.indptr[rows]] <= _READS
    queries = sparse.with_values(vectors, vectors.data * kept * (reads > 1)).copy()
    queries.eliminate_zeros()
    return queries


def _searched(queries: Matrix, vectors: Matrix, shop: Ints) -> Iterator[Pairs]:
    """A large shop is searched alone, and small ones in bands of several."""
    sizes = np.bincount(shop)
    order = np.argsort(-sizes, kind="stable")
    before = np.cumsum(sizes[order]) - sizes[order]
    band_of = np.empty(len(sizes), np.int64)
    band_of[order] = np.arange(len(sizes)) if len(sizes) <= _BANDS else before * _BANDS // len(shop)
    bands = np.unique(band_of)
    for band in bands:
        members = np.flatnonzero(band_of[shop] == band)
        shops = int(np.count_nonzero(band_of == band))
        wanted = min(_LOOKED_AT // len(bands), 12) + min(shops - 1, 4)
        index = csr_matrix(vectors[members].T)
        hits = sp_matmul_topn(csr_matrix(queries), index, wanted, threshold=0.03)
        yield Pairs(sparse.row_numbers(hits), members[hits.indices])


def _best_of(pairs: Pairs, scores: Floats, shop: Ints) -> Pairs:
    """Those that are among the best few, from either side, in the other's shop."""
    own, other = np.concatenate(pairs), np.concatenate(pairs[::-1])
    scores = np.tile(scores, 2)
    in_shop = sparse.ranks(own.astype(np.int64) << 32 | shop[other], scores)
    best = np.zeros(len(shop), scores.dtype)
    np.maximum.at(best, own, scores)
    near = (scores >= np.maximum(0.25 * best[own], _LEAST_LIKENESS)) & (in_shop < 6)
    # Each shop's best comes before any shop's second, unless that is far better.
    overall = sparse.ranks(own, np.where(near, scores - 0.1 * in_shop, -1))
    kept = near & (overall < np.where(in_shop < 2, _MOST_KEPT, _MOST_KEPT // 3))
    return pairs.take(kept.reshape(2, -1).any(axis=0))
