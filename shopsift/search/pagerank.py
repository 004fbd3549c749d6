"""PageRank (Brin and Page, 1998), by power iteration."""

import numpy as np
from scipy.sparse import csr_array

from shopsift.dedup.arrays.sparse import Floats, Pairs

_DAMPING, _TOLERANCE, _MAX_ITERATIONS = 0.85, 1e-9, 200


def pagerank(pages: int, links: Pairs) -> Floats:
    """Return each page's PageRank, scaled to a mean of 1 so that shops of any size compare.

    A link goes from `left` to `right`, and must be given only once. A page without links shares its
    rank among all pages.
    """
    links = links.take(links.left != links.right)
    outgoing = np.bincount(links.left, minlength=pages)
    flow = csr_array((1 / outgoing[links.left], (links.right, links.left)), shape=(pages, pages))
    ranks = np.ones(pages)
    for _ in range(_MAX_ITERATIONS):
        passed = _DAMPING * (flow @ ranks)
        ranks, before = passed + (pages - passed.sum()) / pages, ranks
        if np.abs(ranks - before).mean() < _TOLERANCE:
            break
    # Pages that the graph cannot tell apart must tie, whatever the order of the additions.
    return np.round(ranks, 6)
