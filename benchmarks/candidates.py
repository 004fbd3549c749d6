"""Measure each blocking pass's recall of the true pairs across shops, and its cost.

python benchmarks/candidates.py DATA
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from shopsift.dedup.arrays import sparse
from shopsift.dedup.arrays.sparse import Ints, Pairs
from shopsift.dedup.products.blocking.passes import DEFAULT_PASSES, PASSES, candidates
from shopsift.dedup.products.scoring.rounds import score
from shopsift.store.model_files import read_model
from training.labelled import CLUSTERED, Labelled, from_clusters

SETS = ("ee-grocery", "ru-prosept", "pricerunner", *CLUSTERED)


def pairs_across_shops(groups: Ints, shops: Ints) -> int:
    """Count the pairs of offers that are in one group and in different shops."""

    def pairs(*keys: Ints) -> int:
        counts = np.unique(np.stack(keys), axis=1, return_counts=True)[1]
        return int((counts * (counts - 1) // 2).sum())

    return pairs(groups) - pairs(groups, shops)


def report(each: Labelled, name: str, pairs: Pairs, seconds: float | None = None) -> None:
    """Print the pairs' recall. `connected` also counts true pairs joined by a chain of them."""
    corpus, same = each.corpus, each.labels(pairs)[1]
    graph = csr_array((same[same], pairs.take(same)), shape=(corpus.size, corpus.size))
    connected = pairs_across_shops(connected_components(graph, directed=False)[1], corpus.shop)
    true = pairs_across_shops(each.truth, corpus.shop)
    print(
        f"  {name:24} recall {same.sum() / true:6.1%}, connected {connected / true:6.1%},"
        f" {len(same) / corpus.size:5.1f} pairs an offer",
        "" if seconds is None else f"in {seconds:.1f} s",
    )


def main(data: Path) -> None:
    for each in (from_clusters(data / "matching" / name) for name in SETS):
        print(each.name)
        found = {}
        for name in PASSES:
            started = time.process_time()
            found[name] = candidates(each.corpus, [name])
            report(each, name, found[name], time.process_time() - started)
        default = sparse.union(found[name] for name in DEFAULT_PASSES)
        scored = sparse.union([default, score(each.corpus, default, read_model(None)).pairs])
        report(each, "default, with partners", scored)
        report(each, "and all other passes", sparse.union([scored, *found.values()]))


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
