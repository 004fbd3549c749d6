"""Measure how much 200 true review answers raise F1 on a labelled set's other pairs.

python benchmarks/review.py DATA [SET...]

The answers are to the review page's first questions, or to random pairs: of offers of different
shops, or of those that the last run weighed as links or near misses.
"""

import random
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from decimal import Decimal
from itertools import combinations, islice
from pathlib import Path

from shopsift.dedup.products.clustering.review_decisions import pair_of
from shopsift.dedup.products.evaluation.ground_truth import Scores
from shopsift.records import now
from shopsift.search.product_index import product_index
from shopsift.search.review_pairs import questions_in
from shopsift.spark_batch.engines.factory import open_engine
from shopsift.spark_batch.job import run_job
from shopsift.spark_batch.options import Options
from shopsift.store.folder import Store, new_id
from shopsift.store.review_decisions import DecisionLog
from shopsift.store.runs import latest_run
from shopsift.store.segments.segment_files import Segment
from training.labelled import table

ANSWERS, SEEDS = 200, 5
Pair = tuple[str, str]


def pairs_of(groups: dict[str, str], shops: dict[str, str]) -> set[Pair]:
    members = defaultdict(list)
    for offer, group in sorted(groups.items()):
        members[group].append(offer)
    pairs = (pair for offers in members.values() for pair in combinations(offers, 2))
    return {(one, other) for one, other in pairs if shops[one] != shops[other]}


def matched(store: Store, shops: dict[str, str]) -> set[Pair]:
    with open_engine(None) as engine:
        run_job(store, engine, Options(), full=True)
    rows = latest_run(store).rows("offers", ["offer_id", "product_id"])
    return pairs_of({row["offer_id"]: row["product_id"] for row in rows}, shops)


def filled(folder: Path, offers: list[dict[str, str]]) -> Store:
    store, crawl = Store(folder, create=True), {"crawl_id": new_id(), "observed_at": now()}
    fields = ("shop", "name", "brand", "description", "currency", "sku", "mpn", "image_url")
    rows = [
        {field: offer[field] or None for field in fields}
        | {"offer_id": offer["id"], "price": Decimal(offer["price"] or 0) or None}
        | crawl
        for offer in offers
    ]
    Segment(store, f"all/{crawl['crawl_id']}-00000").commit({"observations": rows}, 0)
    return store


def measure(folder: Path, scratch: Path) -> None:
    offers = list(table(folder, "offers"))
    shops = {row["id"]: row["shop"] for row in offers}
    truth = {row["id"]: row["cluster"] for row in table(folder, "clusters")}
    true, store = pairs_of(truth, shops), filled(scratch / "before", offers)
    before = matched(store, shops)

    def f1(found: set[Pair], asked: set[Pair]) -> float:
        return 100 * Scores.of(len(found & true - asked), len(found - asked), len(true - asked)).f1

    def gain(asked: set[Pair]) -> tuple[float, float]:
        copy = Store(shutil.copytree(store.root, tempfile.mkdtemp(dir=scratch), dirs_exist_ok=True))
        for one, other in sorted(asked):
            DecisionLog(copy).add(one, other, truth[one] == truth[other])
        after = f1(matched(copy, shops), asked)
        return after, after - f1(before, asked)

    def report(way: str, samples: list[set[Pair]]) -> None:
        afters, gains = zip(*map(gain, samples), strict=True)
        spread = f" ({min(gains):+.1f} to {max(gains):+.1f})" * (len(gains) > 1)
        figures = f"F1 {statistics.mean(afters):.1f}, {statistics.mean(gains):+.1f}{spread}"
        print(f"{folder.name}, {way}: {figures}", flush=True)

    (index := product_index(store)).refresh()
    with index.reading() as connection:
        report("review", [{each[:2] for each in islice(questions_in(connection), ANSWERS)}])
    rng, matches = random.Random(0), list(latest_run(store).rows("matches"))
    links = ("matched_to", "rival")
    weighed = sorted({pair_of(row["offer_id"], row[n]) for row in matches for n in links if row[n]})
    report("random weighed pairs", [set(rng.sample(weighed, ANSWERS)) for _ in range(SEEDS)])
    ids = sorted(shops)
    drawn = iter(lambda: pair_of(*rng.sample(ids, 2)), None)
    across = (pair for pair in drawn if shops[pair[0]] != shops[pair[1]])
    report("random pairs", [set(islice(across, ANSWERS))])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name in sys.argv[2:] or ["ee-grocery"]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(sys.argv[1], "matching", name), Path(scratch))
