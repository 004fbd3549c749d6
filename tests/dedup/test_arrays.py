"""The quick routines on arrays give what the plain ones of NumPy and SciPy do."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from shopsift.dedup.arrays import lookups, sparse
from shopsift.dedup.arrays.sorted_keys import distinct_counts, numbered, order_of
from shopsift.dedup.arrays.sparse import Pairs, Vocabulary
from shopsift.dedup.arrays.texts import line_matrix, trigram_matrix
from shopsift.dedup.arrays.top_k import argmax
from shopsift.dedup.products.parsing.fragments import trigrams
from shopsift.dedup.products.scoring.trees import MOST_LEAVES, predict_log_odds


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def dense(rng):
    return (rng.random((70, 30)) * (rng.random((70, 30)) < 0.1)).astype(np.float32)


@pytest.mark.parametrize("step", [1, 2**58])
@pytest.mark.parametrize("count", [0, 1, 300])
def test_keys_are_sorted_stably_whether_or_not_they_leave_room_for_the_row(rng, step, count):
    keys = rng.integers(20, size=count) * step
    assert order_of(keys).tolist() == np.argsort(keys, kind="stable").tolist()
    assert all(map(np.array_equal, numbered(keys), np.unique(keys, return_inverse=True)))


def test_of_equal_scores_the_earlier_has_the_better_rank(rng):
    groups, scores = rng.integers(5, size=100), rng.integers(-3, 3, size=100) / 2
    expected = [
        sum((groups == group) & ((scores > score) | ((scores == score) & (np.arange(100) < row))))
        for row, (group, score) in enumerate(zip(groups, scores, strict=True))
    ]
    assert sparse.ranks(groups, scores).tolist() == expected


@pytest.mark.parametrize("arranged", [np.sort, np.asarray])
@pytest.mark.parametrize("count", [0, 1, 500])
def test_dot_products_of_pairs_in_any_order(rng, dense, arranged, count):
    left, right = rng.integers(len(dense), size=(2, count))
    pairs = Pairs(arranged(left), right)
    expected = (dense[pairs.left] * dense[pairs.right]).sum(axis=1)
    assert lookups.dots(csr_array(dense), pairs) == pytest.approx(expected)


@pytest.mark.parametrize("height", [70, 1_000_000])
def test_cells_are_found_in_a_small_matrix_and_in_one_too_large_to_spread_out(rng, dense, height):
    matrix = csr_array(dense)
    matrix.resize(height, 30)
    rows, columns = rng.integers(70, size=500), rng.integers(30, size=500)
    assert np.array_equal(lookups.lookup_in(matrix)(rows, columns), dense[rows, columns])


@pytest.mark.parametrize(
    "texts", [[], [""], ["ab"], ["aaaa", "", "b", "сыр 𝟙\n\naaa\naaa", "\nb\n"]]
)
def test_the_pieces_of_texts_stay_within_their_own(texts):
    lines = (filter(None, each.split("\n")) for each in texts)
    for found, pieces in (
        (trigram_matrix(texts), map(trigrams, texts)),
        (line_matrix(texts), lines),
    ):
        assert np.array_equal(found.toarray(), Vocabulary().matrix(pieces).toarray())


@pytest.mark.parametrize("rows", [[], [[]], [["ab", "b"], [], ["", "cab", "ab"]]])
def test_taking_each_word_apart_once_gives_the_same_rows_and_columns(rows):
    found = Vocabulary().matrix_of_parts(rows, list)
    assert np.array_equal(found.toarray(), Vocabulary().matrix(map("".join, rows)).toarray())


def test_the_first_of_a_rows_largest_values_is_found(rng):
    values = rng.integers(3, size=(50, 3))
    assert argmax(csr_array(values)).tolist() == values.argmax(axis=1).tolist()


def test_the_distinct_values_of_each_rows_group_are_counted(rng):
    groups, values = rng.integers(9, size=(2, 40))
    expected = [len(set(values[groups == each])) for each in groups]
    assert distinct_counts(groups, values).tolist() == expected


def test_each_leaf_of_the_largest_tree_is_reached():
    def tree(low, high):
        middle = (low + high) // 2
        if middle == low:
            return float(low)
        return ["a", middle - 0.5, False, tree(low, middle), tree(middle, high)]

    values = np.array([*range(MOST_LEAVES), np.nan], np.float32)
    found = predict_log_odds([1.0, tree(0, MOST_LEAVES)], {"a": values})
    assert found.tolist() == [*range(1, MOST_LEAVES + 1), MOST_LEAVES]
