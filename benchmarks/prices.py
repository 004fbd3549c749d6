"""Measure the time and memory of `shopsift prices` as the offers and the nights grow tenfold.

The made-up prices change on 3% of days, and a tenth of the crawls fail. Needs POSIX.

python benchmarks/prices.py [OFFERS NIGHTS]
"""

import json
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measuring import measure

SHOPS, CHANGING, FAILING = 20, 0.03, 0.1
SIZES = [(10_000, 30), (100_000, 30), (10_000, 300)]


def fill(folder: Path, offers: int, nights: int) -> None:
    """Write a store with a price history, and a run in which each product has two shops."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    from shopsift.prices.panel import as_prices
    from shopsift.records import Verdict
    from shopsift.store.folder import Store
    from shopsift.store.fs.atomic import write_json
    from shopsift.store.runs import new_run, write_table
    from shopsift.store.schemas import OBSERVATIONS
    from shopsift.store.segments.segment_files import Segment, committed
    from shopsift.store.verdicts import write_verdict
    from shopsift.text import as_text

    store, rng = Store(folder, create=True), np.random.default_rng(1)
    latest = []
    for number in range(SHOPS):
        shop, its = f"pood{number}.ee", range(number, offers, SHOPS)
        columns = {field.name: pa.nulls(len(its), field.type) for field in OBSERVATIONS} | {
            "offer_id": pa.array(f"{n:020x}" for n in its),
            "url": pa.array(f"https://{shop}/toode/{n}" for n in its),
            "name": pa.array(f"Toode {n // 2 * 7919 % 10_000_019} must 0,5 l" for n in its),
            "category": pa.array(f"Rühm {n // 2 % 200}" for n in its),
        }
        cents = rng.integers(1000, 50_000, len(its))
        for night in range(nights):
            moves = rng.choice([-1, 1], len(its)) * rng.uniform(0.01, 0.2, len(its))
            cents = np.round(cents * np.exp(moves * (rng.random(len(its)) < CHANGING)))
            time = datetime(2025, 1, 1, 2, tzinfo=UTC) + timedelta(night)
            crawl_id, works = f"{time:%Y%m%dT%H%M%S%f}Z-000000", rng.random() > FAILING
            verdict = Verdict(shop=shop, complete=works, offers=len(its) * works)
            write_verdict(store, crawl_id, verdict)
            if works:
                same = {"shop": shop, "currency": "EUR", "crawl_id": crawl_id, "source": "pages"}
                for name, value in (same | {"observed_at": time, "revision": 0}).items():
                    columns[name] = pa.repeat(value, len(its))
                table = pa.table(columns | {"price": as_prices(cents * 10_000)}).cast(OBSERVATIONS)
                segment = Segment(store, f"{shop}/{crawl_id}-00001")
                segment.marker.parent.mkdir(parents=True, exist_ok=True)
                pq.write_table(table, segment.file("observations"), compression="zstd")
                write_json(segment.marker, {"rows": {"observations": len(its)}, "last_row": 0})
        seen = dict.fromkeys(["first_seen", "last_seen"], table["observed_at"])
        latest.append(pa.table(columns | seen | {"product_id": [f"p{n // 2}" for n in its]}))
    tables = {"offers": latest, "products": latest[::2]}
    with new_run(store) as run:
        files = {
            name: [write_table(pa.concat_tables(parts), run.folder / name, "0")]
            for name, parts in tables.items()
        }
        manifest = {"files": files, "counts": {}, "cutoff": as_text(store.calendar.cutoff())}
        run.commit(manifest | {"segments": [segment.name for segment in committed(store)]})


def main() -> None:
    for offers, nights in [tuple(map(int, sys.argv[1:]))] if sys.argv[1:] else SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            store, found = Path(scratch, "store"), Path(scratch, "frequency.json")
            # The store is made in another process, or that memory would count as each command's.
            making = get_context("spawn").Process(target=fill, args=(store, offers, nights))
            making.start()
            making.join()
            print(f"{offers:,} offers, {nights} nights")
            for name, words in {
                "cheapest": ("prices", "-o", Path(scratch, "a.parquet")),
                "frequency": ("prices", "frequency", "--by", "all", "-o", found),
                "index": ("prices", "index", "--by", "category", "-o", Path(scratch, "a.csv")),
                "report": ("prices", "-o", Path(scratch, "a.html")),
                "export": ("export", "prices", "-o", Path(scratch, "b.parquet")),
            }.items():
                seconds, peak = measure(*words, "--store", store)
                print(f"  {name}: {seconds:.1f} s, {peak:.0f} MB", flush=True)
            print(f"  changes a day: {json.loads(found.read_bytes())[0]['daily_percent']}%")


if __name__ == "__main__":
    main()
