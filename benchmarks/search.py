"""Time searches of a million generated offers and their pages, beside bare FTS5 queries.

python benchmarks/search.py FOLDER [OFFERS]

FOLDER keeps the store, which takes half an hour to make, for the next time.
"""

import random
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from benchmarks.generated_offers import Row, crawl
from benchmarks.measuring import measure_command
from shopsift.catalogue.tables import read_table
from shopsift.search.page_index import page_index
from shopsift.search.page_search import PageSearch
from shopsift.search.product_index import product_index
from shopsift.search.product_search import Filters, ProductSearch
from shopsift.search.query import Query
from shopsift.search.query_log import QueryLog
from shopsift.store.folder import Store
from shopsift.store.runs import latest_run
from shopsift.store.segments.segment_files import Segment, committed, files_of
from shopsift.web.app import make_app
from shopsift.web.site import Site

QUERIES, FAVOURED, TILES = 1000, 100, 48
SHOPSIFT = [sys.executable, "-m", "shopsift"]


def pages_of(shop: str, offers: list[Row]) -> Iterator[Row]:
    """Yield a page for each offer, a fifth of them twice, and listings in two sort orders."""

    def page(url: str, title: str, text: str, **more: list[str]) -> Row:
        time = offers[0]["last_seen"]
        row = {"shop": shop, "url": url, "key": url, "title": title, "text": text}
        return row | more | {"fetched_at": time, "crawl_id": "pages"}

    for start in range(0, len(offers), TILES):
        listed, url = offers[start : start + TILES], f"https://{shop}/?page={start}"
        tiles = [f"{each['name']} {each['price']:.2f} € Lisa korvi" for each in listed]
        links = [each["url"] for each in listed]
        yield page(url, "Tooted", " ".join(tiles), links=links)
        yield page(f"{url}&sort=desc", "Tooted", " ".join(tiles[::-1]), links=links)
        for number, (each, tile) in enumerate(zip(listed, tiles, strict=True)):
            text = f"{tile} Kood {each['sku']} {each['description'] or ''}"
            for ending in ("", "?from=list")[: 1 + (number % 5 == 0)]:
                ids = [each["offer_id"]]
                yield page(each["url"] + ending, each["name"], text, links=[url], offer_ids=ids)


def make_store(folder: Path, offers: int) -> Store:
    if not folder.exists():
        crawl(folder, offers)
    store = Store(folder)
    if latest_run(store) is None:
        measure_command([*SHOPSIFT, "dedup", "--store", folder])
    if not files_of(committed(store), "pages"):
        with read_table(store, "offers") as batches:
            rows = (row for batch in batches for row in batch.to_pylist())
            for shop, its in groupby(rows, itemgetter("shop")):
                segment = Segment(store, f"{shop}/20260105T020000000000Z-000001-00000")
                segment.commit({"pages": list(pages_of(shop, list(its)))}, 0)
    return store


def make_queries(store: Store) -> list[str]:
    """Return queries of one to three adjacent words of a name. One in ten is a SKU instead."""
    rng, run = random.Random(0), latest_run(store)
    offers = list(run.rows("offers", ["name", "sku"]))
    queries = []
    for number, offer in enumerate(rng.sample(offers, QUERIES)):
        words = [each for each in offer["name"].split() if any(map(str.isalnum, each))]
        start = rng.randrange(len(words))
        queries.append(" ".join(words[start:][: 1 + number % 3]) if number % 10 else offer["sku"])
    return queries


def compare(queries: list[str], ways: dict[str, Callable[[str], object]]) -> None:
    """Time each query in every way in turn, and print the times with ratios to the first way."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for query in queries:
        for name, way in ways.items():
            began = time.perf_counter()
            way(query)
            times[name].append(1000 * (time.perf_counter() - began))
    cuts = {name: statistics.quantiles(each, n=20) for name, each in times.items()}
    first = next(iter(cuts.values()))
    for name, its in cuts.items():
        median, high = (f"{its[at]:7.1f} ms ({its[at] / first[at]:.2f}x)" for at in (9, 18))
        print(f"  {name:32} median {median}, 95th percentile {high}", flush=True)


def bare(index: sqlite3.Connection, queries: list[str]) -> Callable[[str], object]:
    """Return the baseline: FTS5's best twenty row ids for an expression prepared in advance."""
    ready = {text: Query(text).expressions().within_words for text in queries}
    statement = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words) LIMIT 20"
    return lambda text: index.execute(statement, (ready[text],)).fetchall()


def main(folder: Path, offers: int = 1_008_000) -> None:
    store = make_store(folder, offers)
    queries, log = make_queries(store), QueryLog(store)
    products, pages = product_index(store), page_index(store)
    log.forget()
    for text in 2 * queries[:FAVOURED]:
        log.searched("pages", Query(text))
    for index, flags in ((products, []), (pages, ["--pages"])):
        index.discard()
        command = [*SHOPSIFT, "search", "x", "--no-log", "--json", *flags, "--store", folder]
        seconds, peak = measure_command([*command, "--limit", "1"])
        size = index.path.stat().st_size / 1e6
        print(f"Indexing {index.name}: {seconds:.0f} s, {peak:.0f} MB; {size:.0f} MB on disk")

    def first_products(text: str, sort: str | None = None, **filters: bool) -> object:
        with products.reading() as index:
            search = ProductSearch(index, Query(text), Filters(**filters), sort)
            return search.total(), list(search.results(0, 20))

    def first_pages(text: str, uncached: bool = True) -> object:
        with pages.reading() as index:
            search = PageSearch(index, Query(text), uncached=uncached)
            return search.total(), list(search.results(0, 20))

    client = make_app(Site(store, logs=False)).test_client()
    with products.reading() as index:
        print("Products")
        ways = {
            "bare index": bare(index, queries),
            "search": first_products,
            "in stock, cheapest first": lambda text: first_products(text, "price", in_stock=True),
            "the web page": lambda text: client.get("/products", query_string={"q": text}),
        }
        compare(queries, ways)
    with pages.reading() as index:
        print("Pages")
        compare(queries[:300], {"bare index": bare(index, queries), "search": first_pages})
        favoured = [text for text in queries[:FAVOURED] if PageSearch(index, Query(text)).is_stored]
    differing = sum(first_pages(text) != first_pages(text, False) for text in favoured)
    print(f"{len(favoured)} favoured page queries, of which {differing} have another answer stored")
    compare(favoured, {"stored": lambda text: first_pages(text, False), "folded": first_pages})


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:])) if len(sys.argv) > 1 else sys.exit(__doc__)
