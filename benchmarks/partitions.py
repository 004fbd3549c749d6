"""Measure the F1 that partitioning costs: real sets matched whole, and as a large store is.

python benchmarks/partitions.py DATA [SET [OFFERS_IN_A_TASK]...]
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.candidates import pairs_across_shops
from shopsift.cli.shared.scratch_store import open_scratch_store
from shopsift.dedup.arrays.sparse import Ints, Vocabulary
from shopsift.dedup.products.evaluation.ground_truth import Scores
from shopsift.spark_batch.engines.operations import Sizes
from shopsift.spark_batch.job import run_job
from shopsift.spark_batch.options import Options
from training.labelled import table


def report(folder: Path, tasks: list[int]) -> None:
    clusters = {row["id"]: row["cluster"] for row in table(folder, "clusters")}
    ways = {f"by partitions, in tasks of {n:,}": Sizes(whole=0, task=n) for n in tasks}
    with open_scratch_store((folder / "offers.csv.gz",), {}, None, None) as (rows, engine):
        before = None
        for label, sizes in ({"in one task": Sizes()} | ways).items():
            run_job(rows.store, engine, Options(), full=True, sizes=sizes)
            found = rows.matched().read_all().sort_by("id").to_pydict()
            ours, shops = (Vocabulary().column(found[name]) for name in ("product_id", "shop"))
            true = Vocabulary().column(map(clusters.get, found["id"]))
            like = "" if before is None else f", {f1(ours, before, shops):.1%} against the last"
            print(f"{folder.name}, {label}: F1 {f1(ours, true, shops):.1%}{like}", flush=True)
            before = ours


def f1(ours: Ints, theirs: Ints, shops: Ints) -> float:
    both = ours.astype(np.int64) * len(theirs) + theirs
    return Scores.of(*(pairs_across_shops(each, shops) for each in (both, ours, theirs))).f1


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name in sys.argv[2:3] or ("ee-grocery", "ru-prosept", "pricerunner"):
        report(Path(sys.argv[1], "matching", name), [*map(int, sys.argv[3:])] or [Sizes().task])
