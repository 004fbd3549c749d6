"""Time a product's page beside a search, and `report --mine` beside `export offers`.

python benchmarks/morning.py FOLDER [OFFERS]

FOLDER keeps the store for the next time. Its nights and its run are written directly, with each
offer's true product, so no matching is needed. Needs POSIX.
"""

import random
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.generated_offers import TRADE_OFFERS, Trade
from benchmarks.measuring import usage_of
from benchmarks.search import SHOPSIFT, compare, make_queries
from shopsift.prices.panel import as_prices, millionths
from shopsift.records import LIST_SOURCE, PAGES_SOURCE, Verdict, now
from shopsift.reports.prices.history_index import history_index
from shopsift.search.product_index import product_index
from shopsift.store import schemas
from shopsift.store.folder import Store
from shopsift.store.own_shop import set_own_shop
from shopsift.store.runs import latest_run, new_run, write_table
from shopsift.store.segments.segment_files import Segment, committed
from shopsift.store.verdicts import write_verdict
from shopsift.text import as_text
from shopsift.web.app import make_app
from shopsift.web.site import Site

NIGHTS, CHANGING, OWN_SHOP, OWN_PRODUCTS, PAGES = 30, 0.03, "minu.ee", 10_000, 300
SCHEMA = schemas.OBSERVATIONS.append(pa.field("product_id", pa.string()))


def generated(offers: int) -> Iterator[pa.Table]:
    """Yield the trades' offers, and an offer of one's own for each of the first products."""
    own = {}
    for number in range(max(round(offers / TRADE_OFFERS), 1)):
        rows = Trade(number, 0).offers
        for row in rows:
            product_id = "p" + row["category"].replace("/", "-")
            row |= {"product_id": product_id, "category": f"Rühm {number}", "source": PAGES_SOURCE}
            if len(own) < min(OWN_PRODUCTS, offers // 100):
                mine = {"shop": OWN_SHOP, "source": LIST_SOURCE, "url": None, "page_url": None}
                own.setdefault(product_id, row | mine | {"offer_id": f"own-{product_id}"})
        yield pa.Table.from_pylist(rows, SCHEMA)
    yield pa.Table.from_pylist(list(own.values()), SCHEMA)


def shaped(table: pa.Table, schema: pa.Schema, **columns: object) -> pa.Table:
    """Return the table in another schema, with these columns or constants in place of its own."""
    own = dict(zip(table.schema.names, table.columns, strict=True)) | columns
    found = (own.get(field.name) for field in schema)
    arrays = [
        each if isinstance(each, pa.Array | pa.ChunkedArray) else pa.repeat(each, len(table))
        for each in found
    ]
    return pa.table(arrays, schema.names).cast(schema)


def write_nights(store: Store, offers: pa.Table, rng: np.random.Generator) -> pa.Table:
    """Store one shop's nights up to today, and return its offers as the run has them."""
    shop, cents = offers["shop"][0].as_py(), millionths(offers["price"]) // 10_000
    times = [now() - timedelta(days) for days in reversed(range(NIGHTS))]
    for when in times:
        moves = rng.uniform(-0.2, 0.2, len(cents)) * (rng.random(len(cents)) < CHANGING)
        cents, crawl_id = np.round(cents * np.exp(moves)), f"{when:%Y%m%dT%H%M%S%f}Z-000000"
        seen = {"price": as_prices(cents * 10_000), "observed_at": when.replace(microsecond=0)}
        table = shaped(offers, schemas.OBSERVATIONS, **seen, crawl_id=crawl_id, revision=0)
        Segment(store, f"{shop}/{crawl_id}-00001").commit({"observations": table}, 0)
        if shop != OWN_SHOP:
            verdict = Verdict(shop=shop, complete=True, offers=len(table), pages=len(table))
            write_verdict(store, crawl_id, verdict)
    seen |= {"first_seen": times[0].replace(microsecond=0), "last_seen": seen["observed_at"]}
    return shaped(offers, schemas.RUN_OFFERS, **seen, state="current", is_retired=False)


def fill(folder: Path, size: int) -> None:
    store, rng = Store(folder, create=True), np.random.default_rng(1)
    found = pa.concat_tables(generated(size))
    shops = (found.filter(pc.field("shop") == shop) for shop in found["shop"].unique())
    offers = pa.concat_tables(write_nights(store, each, rng) for each in shops)
    leaders = offers.take(pc.index_in(offers["product_id"], offers["product_id"]))["offer_id"]
    why = {"leader": leaders, "matched_to": leaders, "confidence": 0.99, "reasons": "same barcode"}
    firsts = offers.filter(pc.equal(offers["offer_id"], leaders))
    tables = {
        "offers": offers,
        "matches": shaped(offers, schemas.MATCHES, **why),
        "products": shaped(firsts, schemas.PRODUCTS, confidence=0.99),
    }
    with new_run(store) as run:
        files = {name: [write_table(it, run.folder / name, "0")] for name, it in tables.items()}
        manifest = {"files": files, "counts": {}, "cutoff": as_text(store.calendar.cutoff())}
        run.commit(manifest | {"segments": [segment.name for segment in committed(store)]})
    set_own_shop(store, OWN_SHOP)


def time_pages(store: Store) -> None:
    for index in (product_index(store), history_index(store)):
        began = time.monotonic()
        index.refresh()
        seconds, size = time.monotonic() - began, index.path.stat().st_size / 1e6
        print(f"The index of {index.name}: {seconds:.0f} s, {size:.0f} MB on disk", flush=True)
    queries = make_queries(store)[:PAGES]
    # Products are drawn by their offers, so those that many shops sell come up most.
    ids = [row["product_id"] for row in latest_run(store).rows("offers", ["product_id"])]
    products = dict(zip(queries, random.Random(0).sample(ids, PAGES), strict=True))
    client = make_app(Site(store, logs=False)).test_client()

    def get(path: str, mark: str, **arguments: str) -> None:
        answer = client.get(path, query_string=arguments)
        assert mark in answer.text, answer.text

    def product_page(query: str) -> None:
        get(f"/products/{products[query]}", 'class="offers"')
        get(f"/products/{products[query]}/prices", "<svg")

    ways = {"a search": lambda query: get("/products", 'class="results"', q=query)}
    compare(queries, ways | {"a product's page with its chart": product_page})


def time_reports(folder: Path) -> None:
    """Time the commands, each with its ratios to the first in wall-clock and in CPU seconds."""
    export, report, times = ["export", "offers"], ["report", "--mine", OWN_SHOP], []
    runs = [(export, "jsonl"), (report, "jsonl"), (report, "xlsx"), (export, "parquet")]
    with tempfile.TemporaryDirectory() as scratch:
        for words, ending in runs:
            target, began = (
                ["-o", Path(scratch, f"a.{ending}"), "--store", folder],
                time.monotonic(),
            )
            used = usage_of([*SHOPSIFT, *words, *target])
            assert not used.status, used.said
            times.append((time.monotonic() - began, used.cpu_seconds))
            wall, cpu = (
                f"{a:.1f} s ({a / b:.2f}x)" for a, b in zip(times[-1], times[0], strict=True)
            )
            name = " ".join(words[:2])
            print(f"  {name} to {ending}: {wall}, CPU {cpu}, {used.megabytes:.0f} MB", flush=True)


def main(folder: Path, offers: int = 1_000_000) -> None:
    if not folder.exists():
        # The store is made in another process, which gives its memory back.
        making = get_context("spawn").Process(target=fill, args=(folder, offers))
        making.start()
        making.join()
    time_pages(Store(folder))
    time_reports(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:])) if len(sys.argv) > 1 else sys.exit(__doc__)
