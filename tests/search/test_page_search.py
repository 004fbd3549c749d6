"""Searching pages: which are collapsed, which leads, and the stored answers and query log."""

import json
import random
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.dedup.arrays.sparse import pairs_from
from shopsift.ingest.recorder import record
from shopsift.records import Page, now
from shopsift.search.collapse import find_duplicates, text_features
from shopsift.search.page_index import page_index
from shopsift.search.page_search import PageSearch
from shopsift.search.pagerank import pagerank
from shopsift.search.query import Query
from shopsift.search.query_clusters import LoggedQuery, assign_clusters, favoured
from shopsift.search.query_log import NO_LOG_VARIABLE, QueryLog
from shopsift.search.terms import stems_of
from shopsift.store.journal.journal import Journal
from tests.support import dedup, offer, shopsift


def prose(seed, count=100):
    """Return random words that share no stem with another seed's."""
    rng = random.Random(seed)
    return ["".join(rng.choices("bcdfghjkmnpr", k=7)) + "o" for _ in range(count)]


def document(title, text, linked=()):
    return text_features(title, text, stems_of(text), linked)


def duplicates_among(*texts):
    return find_duplicates([document("", " ".join(words)) for words in texts])


def add_pages(store, *pages):
    """Store pages, each given as its path, text, offer's name or None, and links' paths."""
    journal = Journal(store, "pood.ee", store.journals)
    for path, text, name, *links in pages:
        url, keys = f"https://pood.ee{path}", [f"https://pood.ee{each}" for each in links]
        page = Page(url=url, key=url, title=name or "Pood", text=text, links=keys)
        record(journal, [offer(name, sku=name)] if name else [], page)
    journal.discard()


def groups(store, text):
    """Return the paths in each result of `shopsift search --pages`, the leader's first."""
    lines = shopsift("search", "--pages", "--json", text, "--store", store.root).stdout
    results = map(json.loads, lines.splitlines())
    return sorted([page["url"][15:] for page in (each, *each["duplicates"])] for each in results)


def test_resemblance_containment_and_cosine_each_find_a_duplicate():
    words = prose(1)
    assert duplicates_among(words, words[:90] + prose(2, 10)) == {1: (0, "resemblance 0.81")}
    assert duplicates_among(words, words[20:40]) == {1: (0, "containment")}
    assert duplicates_among(words, sorted(words)) == {1: (0, "cosine 1.00")}
    assert duplicates_among(words, words[:80] + prose(2, 20), words[:4], [], []) == {}


def test_resemblance_must_pass_three_quarters():
    # Repeats keep the cosine low, and change no shingle.
    shared, ours, theirs = prose(1, 26), ["x"] * 9000, ["y"] * 9000
    assert duplicates_among([*shared, "a", *ours], [*shared, "b", *theirs]) == {}
    assert duplicates_among(["c", *shared, "a", *ours], ["c", *shared, "b", *theirs]).keys() == {1}


def test_no_chain_joins_dissimilar_pages():
    words = prose(1, 120)
    assert duplicates_among(words[:100], words[8:108], words[16:116]).keys() == {1}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("Särk", "punane 9,90 €"), ("Särk", "sinine 9,90 €")),
        (("Särk S", "9,90 €"), ("Särk M", "9,90 €")),
        (("Särk sinine", ""), ("Särk punane", "")),
        (("Galaxy S21", "a"), ("Galaxy S21+ Ultra", "b")),
        (("Diivan", "riidest EUR 499"), ("Diivan", "nahast EUR 899")),
        (("Puur 6 mm", ""), ("Puur 8 mm", "")),
        (("Telefon 12", "12"), ("Telefon 13", "13")),
        (("Särgid", "", {"a", "b"}), ("Särgid", "", {"a", "c"})),
    ],
)
def test_pages_that_may_show_different_products_stay_apart(one, other):
    text = " ".join(prose(1))
    pages = [document(t, f"{text} {end}", *links) for t, end, *links in (one, other)]
    assert find_duplicates(pages) == {}
    assert find_duplicates([pages[0], pages[0]]).keys() == {1}


@given(st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6))))
def test_pagerank_solves_its_equation(links):
    moves = np.zeros((7, 7))
    for left, right in links:
        moves[right, left] = left != right
    moves[:, moves.sum(0) == 0] = 1
    exact = np.linalg.solve(np.eye(7) - 0.85 * moves / moves.sum(0), np.full(7, 0.15))
    assert pagerank(7, pairs_from(links)) == pytest.approx(exact, abs=1e-5)


def test_each_product_once_and_the_most_linked_page_leads(store):
    text, terms = "kann " + " ".join(prose(1)), "kannu tarne " + " ".join(prose(2))
    add_pages(
        store,
        ("/", "avaleht", None, "/kannud/must", "/info/tarne", "/mujal"),
        ("/must", text, "Kann must"),
        ("/kannud/must", "kann, in other words", "Kann must"),
        ("/valge", text, "Kann valge"),
        ("/tarne", terms, None),
        ("/tarne2", terms, None),
        ("/info/tarne", terms + " uus", None),
    )
    expected = [["/info/tarne", "/tarne", "/tarne2"], ["/kannud/must", "/must"], ["/valge"]]
    assert groups(store, "kann") == expected
    dedup(store)
    assert groups(store, "kann") == expected


def test_a_favoured_answer_is_stored_the_same_and_never_stale(store):
    add_pages(store, *((f"/{n}", f"kann {n}", f"Kann {n // 2}") for n in range(240)))
    before = groups(store, "Kann")
    assert (groups(store, " kann"), len(before)) == (before, 120)
    groups(store, "seldom")
    shopsift("dedup")
    with page_index(store).reading() as index:
        stored, uncached = (PageSearch(index, Query("KANN"), uncached=it) for it in (False, True))
        assert (stored.is_stored, PageSearch(index, Query("seldom")).is_stored) == (True, False)
        for span in ((0, 20), (90, 10), (90, 20), (200, 5), (0, None)):
            assert list(stored.results(*span)) == list(uncached.results(*span))
    add_pages(store, ("/uus", "uus kann", "Kann uus"))
    assert groups(store, "kann") == sorted([*before, ["/uus"]])


def test_a_search_says_when_a_limit_cut_its_hits_off(store, monkeypatch):
    add_pages(store, *((f"/{n}", f"kann {n}", None) for n in range(5)))
    (made := page_index(store)).refresh()
    with made.reading() as index:
        assert PageSearch(index, Query("kann")).is_whole()
        monkeypatch.setattr("shopsift.search.page_search.MAX_TEXTS", 4)
        assert not PageSearch(index, Query("kann")).is_whole()


def logged(text, *clicks, cluster=None):
    return LoggedQuery(text, frozenset(text.split()), frozenset(clicks), cluster)


def test_queries_join_by_words_or_by_clicks_and_old_ones_stay():
    old = [logged("must kann", "k", cluster="must kann"), logged("kann", cluster="other")]
    new = [logged("suur must kann"), logged("чайник", "k"), logged("must särk"), logged("särk")]
    assert assign_clusters([*new, *old]) == {
        "suur must kann": "must kann",
        "чайник": "must kann",
        "must särk": "must särk",
        "särk": "must särk",
    }


def test_favoured_queries_have_much_of_their_cluster():
    counts = {"a": 50, "b": 30, "c": 10, "once": 1, "twice": 2}
    assert favoured(counts, dict(zip(counts, "xxxyz", strict=True))) == ["a", "b", "twice"]


def test_a_click_moves_a_query_into_a_cluster(store):
    log, queries = QueryLog(store), [Query("kann"), Query("чайник")]
    for query in queries:
        log.searched("pages", query)
    assert len({each.cluster for each in log.popularity("pages")}) == 2
    for query in queries:
        log.clicked("pages", query, "https://pood.ee/kann")
    assert [each.cluster for each in log.popularity("pages")] == ["kann", "kann"]


def test_old_queries_leave_the_log(store, monkeypatch):
    QueryLog(store).searched("products", Query("salajane"))
    assert b"salajane" in (store.indexes / "log.sqlite").read_bytes()
    monkeypatch.setattr("shopsift.search.query_log.now", lambda: now() + timedelta(92))
    QueryLog(store).searched("products", Query("kann"))
    assert b"salajane" not in (store.indexes / "log.sqlite").read_bytes()


def test_the_log_can_be_turned_off_and_deleted(store, monkeypatch):
    add_pages(store, ("/", "kann", None))
    shopsift("search", "--pages", "--no-log", "salajane")
    with monkeypatch.context() as patch:
        patch.setenv(NO_LOG_VARIABLE, "1")
        shopsift("search", "salajane")
    assert not (store.indexes / "log.sqlite").exists()
    (store.indexes / "log.sqlite").write_text("damaged" * 100)
    for _ in range(3):
        shopsift("search", "--pages", "salajane")
    assert shopsift("search", "--pages", "--popular").stdout.split() == [
        "2",
        "salajane",
        "favoured",
    ]
    shopsift("dedup")
    assert b"salajane" in page_index(store).path.read_bytes()
    assert "is deleted" in shopsift("search", "--forget").stderr
    assert not any(b"salajane" in path.read_bytes() for path in store.indexes.glob("*.sqlite"))
