"""Searches the index of pages with BM25, and collapses duplicate results.

The answers to favoured queries are worked out ahead of time, and stored in the index.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import pyarrow as pa

from shopsift.errors import InputError
from shopsift.records import Row
from shopsift.search.collapse import TextFeatures, find_duplicates
from shopsift.search.lookups import spelt_as_in
from shopsift.search.query import Query
from shopsift.store.schemas import TEXT, texts

# Only the best hits are collapsed. The second and third limits are on the pages without offers,
# whose texts must be compared.
MAX_HITS, MAX_TEXTS, _MAX_SHINGLES = 5000, 500, 1_000_000
_STORED_RESULTS, _SNIPPET_WORDS, _WORDS_BEFORE = 100, 32, 6
_PAGE = [*texts("url title shop"), pa.field("pagerank", pa.float64())]
_RESULTS = pa.schema(
    [
        *_PAGE,
        *texts("snippet"),
        pa.field("product_ids", pa.list_(TEXT)),
        pa.field("duplicates", pa.list_(pa.struct([*_PAGE, *texts("reason")]))),
    ]
)
_HITS = """
    SELECT pages.* FROM (
        SELECT rowid AS number, bm25(words, 5, 1) AS score FROM words
        WHERE words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY 2, 1 LIMIT ?
    ) JOIN pages USING (number) ORDER BY score, number"""
_ANSWERS = """
    CREATE TABLE answers (query PRIMARY KEY, total, is_whole);
    CREATE TABLE results (query, place, result, PRIMARY KEY (query, place))"""


class Hit(NamedTuple):
    """A row of the index's `pages` table."""

    number: int
    shop: str
    url: str
    title: str
    # The ids of the products that the page sells, separated by spaces.
    products: str
    # The hash of its title, its text and the products that it links to.
    digest: str
    pagerank: float = 1

    def precedence(self) -> tuple[float, int, str]:
        """Return a sort key that puts a group's leader first: highest PageRank, shortest URL."""
        return -self.pagerank, len(self.url), self.url

    def row(self) -> Row:
        return {field.name: getattr(self, field.name) for field in _PAGE}


# A group of duplicates has its leader first. Each page comes with the reason why it is there.
_Group = list[tuple[Hit, str]]


class PageSearch:
    schema = _RESULTS

    def __init__(
        self,
        index: sqlite3.Connection,
        query: Query,
        shop: str | None = None,
        *,
        uncached: bool = False,
    ) -> None:
        """With `uncached`, a stored answer is ignored. A search of one shop never has one."""
        self._index, self._query = index, query
        shop = shop and spelt_as_in(shops_with_pages(index), shop)
        bounds = "SELECT min(first), max(last) FROM shops WHERE shop = coalesce(?, shop)"
        self._bounds = tuple(index.execute(bounds, (shop,)).fetchone())
        if shop and None in self._bounds:
            raise InputError(f"the store has no pages of the shop {shop[:200]}")
        self._answer = None
        if not (shop or uncached):
            answer = "SELECT total, is_whole FROM answers WHERE query = ?"
            self._answer = index.execute(answer, (query.text,)).fetchone()

    @property
    def is_stored(self) -> bool:
        return self._answer is not None

    def total(self) -> int:
        return int(self._answer[0]) if self._answer else len(self._collapsed[0])

    def is_whole(self) -> bool:
        """Return whether every matching page is in the results, and none was cut off by a limit."""
        return bool(self._answer[1]) if self._answer else self._collapsed[1]

    def results(self, start: int = 0, count: int | None = None) -> Iterator[Row]:
        end = min(self.total(), MAX_HITS if count is None else start + count)
        if self._answer and end <= _STORED_RESULTS:
            stored = "SELECT result FROM results WHERE query = ? AND place >= ? AND place < ?"
            rows = self._index.execute(f"{stored} ORDER BY place", (self._query.text, start, end))
            return (json.loads(result) for (result,) in rows)
        return map(self._result, self._collapsed[0][start:end])

    @cached_property
    def _collapsed(self) -> tuple[list[_Group], bool]:
        """Return the groups in the order of their best hits, and whether they hold every hit."""
        tiers = self._query.expressions().tiers
        rows = (self._index.execute(_HITS, (t, *self._bounds, MAX_HITS + 1)) for t in tiers)
        found = list(map(Hit._make, islice(chain.from_iterable(rows), MAX_HITS + 1)))
        hits = found[:MAX_HITS]
        by_products, copies = defaultdict[str, list[Hit]](list), defaultdict[str, list[Hit]](list)
        for hit in hits:
            (by_products[hit.products] if hit.products else copies[hit.digest]).append(hit)
        for pages in (*by_products.values(), *copies.values()):
            pages.sort(key=Hit.precedence)
        groups = [[(hit, "same product") for hit in pages] for pages in by_products.values()]
        groups += self._by_text(list(copies.values()))
        places = {hit.number: place for place, hit in enumerate(hits)}
        groups.sort(key=lambda group: min(places[hit.number] for hit, _ in group))
        return groups, sum(map(len, groups)) == len(found)

    def _by_text(self, copies: list[list[Hit]]) -> Iterable[_Group]:
        """Group pages without offers by similar text.

        Each list in `copies` has exact copies, of which only the first is compared.
        """
        documents, size = {}, 0
        for hit, *_ in copies[:MAX_TEXTS]:
            query = "SELECT * FROM documents WHERE page_digest = ?"
            found = self._index.execute(query, (hit.digest,))
            documents[hit] = TextFeatures(*found.fetchone()[1:])
            if (size := size + len(documents[hit].shingles) // 4) > _MAX_SHINGLES:
                break
        copies = sorted(copies[: len(documents)], key=lambda pages: pages[0].precedence())
        duplicates = find_duplicates([documents[pages[0]] for pages in copies])
        groups = defaultdict[int, _Group](list)
        for place, pages in enumerate(copies):
            leader, reason = duplicates.get(place, (place, "same text"))
            groups[leader] += ((hit, reason) for hit in pages)
        return groups.values()

    def _result(self, group: _Group) -> Row:
        (leader, _), *others = group
        return leader.row() | {
            "snippet": _snippet(text_of(self._index, leader), self._query),
            "product_ids": leader.products.split(),
            "duplicates": [hit.row() | {"reason": reason} for hit, reason in others],
        }


def text_of(index: sqlite3.Connection, page: Hit) -> str:
    return str(
        index.execute("SELECT text FROM texts WHERE number = ?", (page.number,)).fetchone()[0]
    )


def store_answers(index: sqlite3.Connection, queries: Iterable[str]) -> None:
    """Store each query's first results in the index, where they can go stale only with it."""
    index.executescript(_ANSWERS)
    for text in queries:
        with suppress(InputError):  # Case folding can make a query too long.
            search = PageSearch(index, Query(text), uncached=True)
            answer = (text, search.total(), search.is_whole())
            index.execute("INSERT INTO answers VALUES (?, ?, ?)", answer)
            results = enumerate(search.results(0, _STORED_RESULTS))
            rows = [(text, place, json.dumps(result)) for place, result in results]
            index.executemany("INSERT INTO results VALUES (?, ?, ?)", rows)


def shops_with_pages(index: sqlite3.Connection) -> list[str]:
    return [shop for (shop,) in index.execute("SELECT shop FROM shops ORDER BY shop")]


def _snippet(text: str, query: Query) -> str:
    """Return a few words of the text, from just before the first that matches the query."""
    words = text.split()
    found = next((at for at, word in enumerate(words) if query.matches(word)), 0)
    start = max(min(found - _WORDS_BEFORE, len(words) - _SNIPPET_WORDS), 0)
    end = start + _SNIPPET_WORDS
    return "… " * (start > 0) + " ".join(words[start:end])[:500] + " …" * (end < len(words))
