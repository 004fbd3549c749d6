"""Keeping the last run's decisions where nothing has changed, when some offers are matched again.

A night's task has few offers to learn from, so it judges less well than that run did.
"""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shopsift.dedup.arrays.sparse import Bools, Ints, Pairs, Vocabulary, pairs_from
from shopsift.dedup.products.corpus import Corpus


class EarlierJoins(NamedTuple):
    """What the last run decided about those of a task's offers that have not changed."""

    # This maps each such offer's id to its product's.
    products: Mapping[str, str] = {}
    # Each of these has the ids of two offers that the model joined, and its confidence.
    joins: Sequence[tuple[str, str, float]] = ()
    # These are the ids of the products in which no offer has changed or retired.
    intact: Container[str] = ()

    def keeps_apart(self, corpus: Corpus, pairs: Pairs) -> Bools:
        """Return whether each pair's offers are in two intact products."""
        products = (self.products.get(each.offer_id) for each in corpus.listings)
        product = Vocabulary().column(each if each in self.intact else None for each in products)
        ours, theirs = product[pairs.left], product[pairs.right]
        return np.asarray((ours >= 0) & (theirs >= 0) & (ours != theirs))

    def standing(
        self, corpus: Corpus, plausible: Pairs
    ) -> tuple[list[tuple[int, int, float]], Ints]:
        """Return the joins that stand, by rows, and each row's group once they are made."""
        if not self.joins:
            return [], corpus.group
        is_open = self._is_open(corpus, plausible)
        rows = {each.offer_id: n for n, each in enumerate(corpus.listings) if not is_open[n]}
        joins = [(rows[a], rows[b], sure) for a, b, sure in self.joins if a in rows and b in rows]
        ends = tuple(corpus.group[side] for side in pairs_from(each[:2] for each in joins))
        graph = coo_array((np.ones(len(joins), bool), ends), (corpus.size, corpus.size))
        return joins, connected_components(graph, directed=False)[1][corpus.group]

    def _is_open(self, corpus: Corpus, plausible: Pairs) -> Bools:
        """Return whether each row must be judged again.

        That is so if it has changed, if a changed offer of its shop may take its place, or if
        rules now link it to an offer that was not in its product or must be judged again.
        """
        product = Vocabulary().column(self.products.get(each.offer_id) for each in corpus.listings)
        own, other = np.concatenate(plausible), np.concatenate(plausible.swapped())
        is_changed, places = product < 0, product.astype(np.int64) << 32
        contested = (places[other] | corpus.shop[own])[is_changed[own]]
        is_open = is_changed | np.isin(places | corpus.shop, contested)
        left, right = corpus.known_matches
        is_open[left[product[left] != product[right]]] = True
        return np.isin(corpus.group, corpus.group[is_open])


NO_JOINS = EarlierJoins()
