"""The join gives exactly the pairs of brute force."""

from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.dedup.pprl import p4join
from shopsift.dedup.pprl.links import Links, gathered, links_of, one_to_one
from shopsift.dedup.pprl.p4join import JoinFilters, join
from tests.dedup.vectors import THRESHOLDS, brute_force, families, lists

# The tests share one process, so that the kernel is compiled only once.
pytestmark = pytest.mark.xdist_group("kernel")
FILTERS = st.builds(JoinFilters, *[st.booleans()] * 4)


def joined(left, right, threshold, **options):
    found = gathered(join(left, right, threshold, **options), 10**7)
    return list(zip(*links_of(found, left, right), strict=True))


def vectors(*rows):
    return np.packbits(
        [[place in row for place in range(16)] for row in rows], 1, bitorder="little"
    )


def test_the_papers_example_gives_its_pair_and_prefixes():
    a, b, c = {0, 2, 3, 6, 9, 11, 13, 14}, {0, 1, 5, 9}, {0, 2, 6, 9, 11, 13, 14}
    every_filter = JoinFilters(True, True, True, True)
    assert joined(vectors(a, b, c), None, Fraction(4, 5), filters=every_filter) == [(0, 2, 7 / 8)]
    # This is the paper's order of the bits. It gives the prefixes 101, 000111 and 01011 to B, C and
    # A.
    order = np.array([1, 3, 5, 2, 6, 11, 13, 14, 0, 9, 4, 7, 8, 10, 12, 15])
    prepared = p4join._ordered(vectors(a, b, c), order, Fraction(4, 5))
    assert (list(prepared.rows), list(prepared.prefix_ends)) == ([1, 2, 0], [2, 5, 4])


@pytest.mark.parametrize("has_kernel", [True, False])
@given(lists(), THRESHOLDS, FILTERS, st.integers(1, 3), st.sampled_from([3, 4096]))
def test_any_lists_give_the_pairs_of_brute_force(
    has_kernel, sides, threshold, filters, threads, tile
):
    if has_kernel:
        pytest.importorskip("numba")
    sizes = {"_LEFT_ROWS": tile, "_RIGHT_ROWS": tile + 2, "_CHUNK": tile + 1} if tile == 3 else {}
    with patch.multiple(p4join, has_kernel=lambda: has_kernel, **sizes):
        found = joined(*sides, threshold, filters=filters, threads=threads)
    assert found == brute_force(*sides, threshold)


@pytest.mark.parametrize("rows", [(1300,), (600, 4200)])
def test_lists_of_many_strips_and_tiles(rows):
    both = families(7, sum(rows), 125)
    sides = both[: rows[0]], both[rows[0] :] if len(rows) > 1 else None
    expected = brute_force(*sides, Fraction(4, 5))
    assert len(expected) > 1000
    assert joined(*sides, Fraction(4, 5), threads=2) == expected


@pytest.mark.parametrize("fill", [0.1, 0.5, 0.8])
@pytest.mark.parametrize("threshold", [Fraction(1, 2), Fraction(4, 5), Fraction(19, 20)])
def test_the_early_exit_keeps_the_pairs_that_just_reach_the_threshold(fill, threshold):
    # Each copy has one bit fewer or one more than the last, so some lie on either side of the
    # threshold. One vector on the right makes the bound exact.
    rng = np.random.default_rng(1)
    bits = rng.random(1000) < fill
    copies = []
    for value in (True, False):
        copy = bits.copy()
        for place in rng.permutation(np.flatnonzero(bits == value)):
            copy[place] = not value
            copies.append(copy.copy())
    sides = [np.packbits(each, 1, bitorder="little") for each in (copies, [bits])]
    assert joined(*sides, threshold) == brute_force(*sides, threshold)


def test_one_to_one_takes_the_best_links_first():
    links = Links(*map(np.array, ([0, 0, 1, 1], [1, 2, 1, 2], [0.99, 0.9, 0.85, 0.8])))
    assert list(one_to_one(links, "ab", "xyz").similarity) == [0.99, 0.8]
    assert list(one_to_one(links, "abc", None).similarity) == [0.99]
