"""Measure the nightly job on generated offers, beside bare SQL window queries. Needs Linux.

python benchmarks/scale.py snm|spark|default|night|prices|skew [OFFERS]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from benchmarks.generated_offers import crawl
from shopsift.dedup.products.evaluation.ground_truth import Scores
from shopsift.spark_batch.engines.arrow_columns import table_of
from shopsift.spark_batch.engines.embedded import embedded_engine
from shopsift.spark_batch.engines.operations import Flow, Sizes
from shopsift.spark_batch.matching import blocking_keys, blocks, knn, tfidf
from shopsift.spark_batch.steps.latest_offers import read_offers
from shopsift.store.folder import Store
from shopsift.store.runs import Run, latest_run
from shopsift.store.schemas import KEYS
from shopsift.store.segments.segment_files import committed

OFFERS = 1_800_000
# This baseline sorts, and compares each row with the two before it. It does not clean or cluster.
WINDOW = """
    SELECT *, (name = lag(name, 1) OVER w AND price = lag(price, 1) OVER w
        AND shop = lag(shop, 1) OVER w) OR (name = lag(name, 2) OVER w
        AND price = lag(price, 2) OVER w AND shop = lag(shop, 2) OVER w) AS is_duplicate
    FROM offers WINDOW w AS (ORDER BY left(lower(name), 30), price, shop)"""
PEERS = {
    "DuckDB": f"""import duckdb, sys
duckdb.execute("SET enable_progress_bar = false")
duckdb.read_parquet(sys.argv[1]).create_view("offers")
duckdb.sql({WINDOW!r}).write_parquet(sys.argv[2], compression="zstd")""",
    "Spark": f"""import os, sys
from pyspark.sql import SparkSession
os.environ |= {{"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_DRIVER_MEMORY": "2g"}}
spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
spark.read.parquet(sys.argv[1]).createTempView("offers")
spark.sql({WINDOW!r}).write.parquet(sys.argv[2], compression="zstd")""",
}


class Time(NamedTuple):
    seconds: float
    cpu: float


def measure(label: str, *words: object) -> Time:
    """Run Python with these arguments, print its time and peak memory, and return the time.

    The memory is that of all its processes together, sampled once a second.
    """
    started, used, peak = time.monotonic(), sum(os.times()[2:4]), 0
    process = subprocess.Popen([sys.executable, *map(str, words)], stderr=subprocess.PIPE)
    while True:
        peak = max(peak, memory(process.pid))
        with suppress(subprocess.TimeoutExpired):
            said = process.communicate(timeout=1)[1].decode()
            break
    if process.returncode:
        sys.exit(said)
    seconds, cpu = time.monotonic() - started, sum(os.times()[2:4]) - used
    print(f"{label}: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak / 2**20:.2f} GB", flush=True)
    return Time(seconds, cpu)


def memory(pid: int) -> int:
    """Return the kilobytes of a process and its descendants. A shared page counts once."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(memory(int(child)) for each in lists for child in each.read_text().split())
    return 0


def dedup(label: str, store: Path, *options: str) -> Time:
    return measure(label, "-m", "shopsift", "dedup", "--store", store, *options)


def pairs(query: str, one: str, other: str) -> tuple[int, int, int]:
    """Count the pairs of rows that agree in both columns, in the first, and in the second."""
    counting = "SELECT sum(n * (n - 1) // 2) FROM (SELECT count(*) AS n FROM ({}) GROUP BY {})"
    keys = f"{one}, {other}", one, other
    both, first, second = (duckdb.sql(counting.format(query, k)).fetchall()[0][0] for k in keys)
    return both, first, second


def offers_of(run: Run) -> str:
    return f"read_parquet({list(map(str, run.files('offers')))})"


def scored(store: Path) -> Run:
    run = latest_run(Store(store))
    scores = Scores.of(*pairs(f"FROM {offers_of(run)}", "product_id", "category"))
    print(f"  precision, recall, F1: {scores.precision:.1%}, {scores.recall:.1%}, {scores.f1:.1%}")
    return run


def against_a_window(scratch: Path, count: int, peer: str, *options: str) -> None:
    crawl(store := scratch / "store", count)
    file = scratch / "offers.parquet"
    duckdb.read_parquet(f"{store}/segments/*/*.parquet").write_parquet(str(file))
    bare = measure(f"bare {peer}", "-c", PEERS[peer], file, scratch / "out")
    ours = dedup("snm", store, "--method", "snm", *options)
    print(f"  {ours.seconds / bare.seconds:.1f} times the bare query")


def nights(store: Path, count: int) -> tuple[Time, Run]:
    """Run the job, and again after a night in which 2% of the offers have changed.

    Return the first run's time, and the second run.
    """
    crawl(store, count)
    first = dedup(f"{count:,} offers", store)
    before = scored(store)
    crawl(store, count, night=1)
    print(f"  {dedup('the next night', store).cpu / first.cpu:.1%} of the first run's CPU")
    after = scored(store)
    kept, untouched = duckdb.sql(f"""
        WITH offers AS (
            SELECT old.product_id AS old, new.product_id AS new,
                (old.name, old.price) IS DISTINCT FROM (new.name, new.price) AS changed
            FROM {offers_of(after)} AS new LEFT JOIN {offers_of(before)} AS old USING (offer_id)
        ), touched AS (
            SELECT DISTINCT new FROM offers WHERE changed
                OR old IN (SELECT old FROM offers WHERE changed)
        )
        SELECT count(*) FILTER (kept), count(*) FROM (
            SELECT bool_and(old = new) AS kept FROM offers WHERE old IS NOT NULL GROUP BY old
            HAVING NOT bool_or(new IN (FROM touched))
        )""").fetchall()[0]
    print(f"  {kept:,} of {untouched:,} untouched products kept their ids")
    return first, after


def against_a_full_run(store: Path, last: Run) -> None:
    dedup("that night with --full", store, "--full")
    whole = scored(store)
    both = f"""SELECT night.product_id AS one, whole.product_id AS other
        FROM {offers_of(last)} AS night JOIN {offers_of(whole)} AS whole USING (offer_id)"""
    shared, ours, theirs = pairs(both, "one", "other")
    print(f"  of its pairs the night lacks {1 - shared / theirs:.2%}, ", end="")
    print(f"and adds {(ours - shared) / theirs:.2%}")


def night(scratch: Path, count: int) -> Time:
    first, last = nights(store := scratch / "night", count)
    against_a_full_run(store, last)
    shutil.rmtree(store)
    return first


def prices(scratch: Path, count: int) -> None:
    """Run the job, and again after nights in which only prices have changed."""
    crawl(first_store := scratch / "store", count)
    first = dedup(f"{count:,} offers", first_store)
    scored(first_store)
    for share in (0.2, 0.02):
        shutil.copytree(first_store, store := scratch / str(share))
        crawl(store, count, night=1, repriced=share)
        used = dedup(f"a night with {share:.0%} repriced", store)
        print(f"  {used.cpu / first.cpu:.1%} of the first run's CPU")
        last = scored(store)
    against_a_full_run(store, last)


def default(scratch: Path, count: int) -> None:
    short = night(scratch, count // 10)
    long, _ = nights(scratch / "whole", count)
    print(f"ten times the offers take {long.seconds / short.seconds:.1f} times as long")


def skew(scratch: Path, count: int) -> None:
    crawl(store := scratch / "store", count // 10, generic=0.3)
    dedup(f"{count // 10:,} offers, 30% of them in one block", store)
    scored(store)
    work = pa.schema([("pairs", pa.int64()), ("seconds", pa.float64())])

    def timed(placed: pa.Table) -> pa.Table:
        started = time.process_time()
        knn.searched(placed)
        seconds = time.process_time() - started
        homes, aways = (placed[name].to_pylist() for name in ("home", "away"))
        sizes = Counter(homes)
        met = sum(sizes[away] - (home == away) for home, away in zip(homes, aways, strict=True))
        return table_of([(met // 2, seconds)], work)

    for name, sub_block in (("BlockSplit", Sizes().sub_block), ("blocks left whole", count)):
        with embedded_engine() as engine:
            # The work is split into as many tasks as ten times the offers would have.
            flow = Flow(engine, Sizes(sub_block=sub_block)).sized(count)
            opened = Store(store)
            offers = read_offers(flow, committed(opened), None, opened.calendar.cutoff(), full=True)
            keyed = flow.keep(flow.map(offers, blocking_keys.keys_of, KEYS))
            sketched = tfidf.sketches(flow, keyed, flow.count(keyed))
            tasks = engine.collect(blocks.in_blocks(flow, sketched, timed, work))
        ratios = (f"{np.max(t) / np.mean(t):.2f} in {n}" for n, t in tasks.to_pydict().items())
        print(f"{name}, the busiest of {len(tasks)} tasks against the mean: {', '.join(ratios)}")


PARTS = {
    "snm": lambda *given: against_a_window(*given, "DuckDB"),
    "spark": lambda *given: against_a_window(*given, "Spark", "--master", "local[*]"),
    "default": default,
    "night": night,
    "prices": prices,
    "skew": skew,
}

if __name__ == "__main__":
    if not 1 < len(sys.argv) < 4 or sys.argv[1] not in PARTS:
        sys.exit(__doc__)
    duckdb.execute("SET enable_progress_bar = false")
    with tempfile.TemporaryDirectory() as folder:
        PARTS[sys.argv[1]](Path(folder), int(sys.argv[2]) if sys.argv[2:] else OFFERS)
