"""Measure the F1 that partitioning costs: real sets matched whole, and as a large store is.

python benchmarks/partitions.py DATA
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.candidates import pairs_across_shops
from shopsift.cli.shared.scratch_store import open_scratch_store
from shopsift.dedup.arrays.sparse import Vocabulary
from shopsift.dedup.products.evaluation.ground_truth import Scores
from shopsift.spark_batch.engines.operations import Sizes
from shopsift.spark_batch.job import run_job
from shopsift.spark_batch.options import Options
from training.labelled import table


def report(folder: Path) -> None:
    clusters = {row["id"]: row["cluster"] for row in table(folder, "clusters")}
    with open_scratch_store((folder / "offers.csv.gz",), {}, None, None) as (rows, engine):
        for label, sizes in (("in one task", Sizes()), ("by partitions", Sizes(whole=0))):
            run_job(rows.store, engine, Options(), full=True, sizes=sizes)
            found = rows.matched().read_all().to_pydict()
            ours, shops = (Vocabulary().column(found[name]) for name in ("product_id", "shop"))
            true = Vocabulary().column(map(clusters.get, found["id"]))
            both = ours.astype(np.int64) * len(true) + true
            scores = Scores.of(*(pairs_across_shops(each, shops) for each in (both, ours, true)))
            print(f"{folder.name}, {label}: F1 {scores.f1:.1%}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for name in ("ee-grocery", "ru-prosept", "pricerunner"):
        report(Path(sys.argv[1], "matching", name))
