"""The search gives exactly the best few of the whole product."""

from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from shopsift.dedup.arrays import top_k as module
from shopsift.dedup.arrays.top_k import top_k


def found(queries, index, k, threshold):
    hits = top_k(queries, index, k, threshold)
    return list(zip(*hits.pairs, hits.scores, strict=True))


@given(
    st.integers(0, 1000),
    st.tuples(st.integers(0, 12), st.integers(1, 6), st.sampled_from([0, 1, 7, 150])),
    st.sampled_from([np.int32, np.float32]),
    st.integers(1, 5),
    st.integers(0, 12),
    st.sampled_from([1, 10**6]),
)
def test_the_hits_are_those_of_brute_force(seed, sizes, kind, k, threshold, reads):
    # Small whole numbers make many scores equal, to each other and to the threshold.
    rng = np.random.default_rng(seed)
    queries, index = (
        (rng.integers(1, 4, shape) * (rng.random(shape) < 0.4)).astype(kind)
        for shape in (sizes[:2], sizes[1:])
    )
    expected = [
        (row, column, score)
        for row, scores in enumerate(queries @ index)
        for score, column in sorted(zip(scores, range(len(scores)), strict=True))[::-1][:k]
        if score > threshold
    ]
    with patch.object(module, "_READS_AT_ONCE", reads):
        assert found(csr_array(queries), csr_array(index), k, threshold) == expected


def test_more_rows_and_columns_than_one_sort_key_can_number():
    count, width = 10_000, 2**21
    queries = csr_array(np.ones((count, 1), np.float32))
    index = csr_array(([1, 2], ([0, 0], [0, width - 1])), (1, width), np.float32)
    assert found(queries, index, 1, 0.5) == [(row, width - 1, 2) for row in range(count)]
