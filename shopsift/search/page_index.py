"""Builds the index of pages: their terms, products and PageRank, and the stored answers."""

import sqlite3
from array import array
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
from xxhash import xxh3_64_hexdigest

from shopsift.catalogue.tables import read_table
from shopsift.dedup.arrays.sparse import Pairs, Vocabulary
from shopsift.records import Row
from shopsift.search.collapse import TextFeatures, text_features
from shopsift.search.index_file import Index
from shopsift.search.page_search import Hit, store_answers, text_of
from shopsift.search.pagerank import pagerank
from shopsift.search.query_log import QueryLog
from shopsift.search.terms import TOKENIZER, stems_of, terms_of, terms_of_name
from shopsift.store.folder import Store
from shopsift.store.runs import Run

_MAX_STORED_QUERIES = 500
# Texts have a table of their own, so that `pages` is fast to read. Pages with one digest share a
# row of `documents`, and `shops` has the range of each shop's page numbers.
_TABLES = f"""
    CREATE VIRTUAL TABLE words USING fts5(title, text, content='', tokenize="{TOKENIZER}");
    CREATE TABLE pages (number INTEGER PRIMARY KEY, shop, url, title, products, digest, pagerank);
    CREATE TABLE texts (number INTEGER PRIMARY KEY, text);
    CREATE TABLE documents (page_digest PRIMARY KEY, {", ".join(TextFeatures._fields)});
    CREATE TABLE shops (shop PRIMARY KEY, first, last);
    CREATE TEMP TABLE owners (offer_id TEXT PRIMARY KEY, product_id) WITHOUT ROWID"""


def page_index(store: Store) -> Index:
    return Index(store, "pages", _fill)


def _fill(index: sqlite3.Connection, store: Store, run: Run | None) -> None:
    index.executescript(_TABLES)
    owners = run.rows("offers", ["offer_id", "product_id"]) if run else ()
    index.executemany("INSERT INTO owners VALUES (:offer_id, :product_id)", owners)
    count = 0
    with read_table(store, "pages") as batches:
        rows = (row for batch in batches for row in batch.to_pylist())
        for shop, pages in groupby(rows, itemgetter("shop")):
            first, count = count, count + _add_shop(index, pages, count)
            index.execute("INSERT INTO shops VALUES (?, ?, ?)", (shop, first, count - 1))
    index.execute("INSERT INTO words (words) VALUES ('optimize')")
    popular = QueryLog(store).popularity("pages")
    store_answers(index, [each.query for each in popular if each.favoured][:_MAX_STORED_QUERIES])


def _add_shop(index: sqlite3.Connection, pages: Iterator[Row], first: int) -> int:
    """Index one shop's pages, numbered from `first`, and return how many there were."""
    keys = Vocabulary()
    own, targets, counts = array("i"), array("i"), array("i")
    hits = []
    for number, page in enumerate(pages, first):
        title, text = page["title"] or "", page["text"] or ""
        words = (number, " ".join(terms_of_name(title)), " ".join(terms_of(text)))
        index.execute("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", words)
        index.execute("INSERT INTO texts VALUES (?, ?)", (number, text))
        products = sorted({_product_of(index, each) for each in page["offer_ids"] or ()})
        digest = xxh3_64_hexdigest(f"{title} {text}".encode())
        hits.append(Hit(number, page["shop"], page["url"], title, " ".join(products), digest))
        links = dict.fromkeys(page["links"] or ())
        own.append(keys.numbers[page["key"]])
        targets.extend(map(keys.numbers.__getitem__, links))
        counts.append(len(links))
    # Links to pages that were not fetched are left out of the graph.
    place = np.full(len(keys), -1, np.int32)
    place[own] = np.arange(len(own))
    graph = Pairs(np.repeat(np.arange(len(own), dtype=np.int32), counts), place[targets])
    graph = graph.take(graph.right >= 0)
    linked = _linked_products([each.products for each in hits], graph)
    ranks = pagerank(len(own), graph).tolist()
    for each, its_links, rank in zip(hits, linked, ranks, strict=True):
        digest = xxh3_64_hexdigest(f"{each.digest} {its_links}".encode())
        row = each._replace(digest=digest, pagerank=rank)
        index.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        if not row.products:
            _add_document(index, row, its_links.split())
    return len(own)


def _add_document(index: sqlite3.Connection, page: Hit, linked: list[str]) -> None:
    """Store the page's text features, unless an exact copy has stored them already."""
    query = "SELECT 1 FROM documents WHERE page_digest = ?"
    if not index.execute(query, (page.digest,)).fetchone():
        text = text_of(index, page)
        row = page.digest, *text_features(page.title, text, stems_of(text), linked)
        index.execute(f"INSERT INTO documents VALUES (?{', ?' * len(TextFeatures._fields)})", row)


def _linked_products(products: list[str], graph: Pairs) -> Iterator[str]:
    """Yield the ids of the products that each page links to. A page with offers gets ""."""
    bounds = np.searchsorted(graph.left, np.arange(len(products) + 1)).tolist()
    for page, sold in enumerate(products):
        targets = [] if sold else graph.right[bounds[page] : bounds[page + 1]].tolist()
        yield " ".join(sorted({each for target in targets for each in products[target].split()}))


def _product_of(index: sqlite3.Connection, offer_id: str) -> str:
    """Return the offer's product id, or its own id if no run has matched it yet."""
    found = index.execute("SELECT product_id FROM owners WHERE offer_id = ?", (offer_id,))
    return str((found.fetchone() or [offer_id])[0])
