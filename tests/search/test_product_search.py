"""Searching products: what a query finds, and in what order."""

import json
import sqlite3
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.errors import InputError, StoreError
from shopsift.search.lookups import find_product
from shopsift.search.product_index import product_index
from shopsift.search.product_search import Filters, ProductSearch
from shopsift.search.query import Query
from shopsift.search.terms import TOKENIZER, terms_of_name
from shopsift.store.folder import Store
from shopsift.store.review_decisions import DecisionLog
from tests.support import dedup, offer, record_night, rows, shopsift

MILK = "Alma piim 2,5% 1 l"
NAMES = [
    *(MILK, "Täispiim Farmi", "Piimašokolaad Kalev 100g", "Tume šokolaad pähklitega"),
    *("Juhtmevabad kõrvaklapid", "Punane särk", "Kuivatatud kala", "Kali Linnuse"),
    *(
        "Pixel 9+",
        "Kruvid 1.000 tk",
        "Mango",
        "Lauamäng",
        "Mäng Alias",
        "Чёрный чайник электрический",
        "Running shoes",
    ),
    *("Aku Hahnel HL-XF51", "Galaxy S 21", "Coca-Cola Zero", "Tom AND Jerry (NOT near)"),
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"), create=True)
    milk = {"gtin": "4740000000018", "availability": "InStock"}
    record_night(
        store,
        offer(MILK, "1.20", **milk),
        offer("Молоко Alma 2,5% 1 л", "0.99", shop="b.ee", sku="AB/77-x", **milk),
        offer(MILK, "0.50", shop="c.ee", **milk | {"availability": "OutOfStock"}),
        *(offer(name, f"{number}.10") for number, name in enumerate(NAMES[1:], 2)),
        replace(offer("Rootsi piim", "0.10", shop="d.se"), currency="SEK"),
    )
    dedup(store)
    (made := product_index(store)).refresh()
    with made.reading() as connection:
        yield connection


def found(index, text, sort=None, **filters):
    search = ProductSearch(index, Query(text), Filters(**filters), sort)
    results = list(search.results())
    assert search.total() == len(results)
    return results


def names(index, text, **options):
    return [result["name"] for result in found(index, text, **options)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *[("piima alma", MILK), ("PIIMAGA alma", MILK), ("молока", MILK), ("moloko", MILK)],
        ("tume sokolaadi pahklid", "Tume šokolaad pähklitega"),
        ("korvaklapp", "Juhtmevabad kõrvaklapid"),
        ("klapid", "Juhtmevabad kõrvaklapid"),
        ("punase särgi", "Punane särk"),
        ("kala", "Kuivatatud kala"),
        ("черные чайники", "Чёрный чайник электрический"),
        *[("pixel 9 plus", "Pixel 9+"), ("s21+", None), ("1000 tk", "Kruvid 1.000 tk")],
        ("run shoe", "Running shoes"),
        *[(code, "Aku Hahnel HL-XF51") for code in ("hlxf51", "HL XF 51", "hl-xf51", "HLXF5")],
        *[("s21", "Galaxy S 21"), ("cocacola", "Coca-Cola Zero"), ("ab77X", MILK)],
        *[(code, MILK) for code in ("4740000000018", "04740000000018", "4 740000 000018")],
        *[("alma 2.50", MILK), ("alma 1l", MILK), ("alma 25", None), ("alma 5", None)],
        ("kalev 100 g", "Piimašokolaad Kalev 100g"),
        ('"tom" AND (jerry NOT', "Tom AND Jerry (NOT near)"),
        *[("mango OR kali", None), ("name:mango", None), ("***", None), ("-mango^", "Mango")],
    ],
)
def test_what_a_query_finds(index, text, name):
    assert names(index, text) == [name] * bool(name)


def test_whole_words_come_before_parts_of_compounds(index):
    whole, parts = names(index, "piim")[:2], names(index, "piim")[2:]
    assert sorted(whole) == [MILK, "Rootsi piim"]
    assert parts == ["Täispiim Farmi", "Piimašokolaad Kalev 100g"]
    assert names(index, "mäng")[0] == "Mäng Alias"


def test_a_product_is_one_result_with_its_cheapest_offer_first(index):
    (milk,) = found(index, "alma")
    assert [each["shop"] for each in milk["offers"]] == ["c.ee", "b.ee", "pood.ee"]
    # What is sold out sets no price.
    assert (milk["min_price"], milk["cheapest_shop"]) == (Decimal("0.99"), "b.ee")


def test_one_offer_must_fit_all_filters(index):
    def shops(**filters):
        return [o["shop"] for each in found(index, "alma", **filters) for o in each["offers"]]

    assert shops(in_stock=True) == ["b.ee", "pood.ee"]
    assert shops(min_price=Decimal("0.99"), max_price=Decimal("0.99")) == ["b.ee"]
    assert shops(shop="pood.ee", max_price=Decimal(1)) == shops(max_price=Decimal(0)) == []
    assert names(index, "", currency="sek") == ["Rootsi piim"]
    with pytest.raises(InputError, match="no offers of the shop x"):
        shops(shop="x")


def test_prices_are_sorted_within_their_currency(index):
    expected = [MILK, "Täispiim Farmi", "Piimašokolaad Kalev 100g", "Rootsi piim"]
    assert names(index, "piim", sort="price") == expected


@given(st.sampled_from(["", "piim"]), st.sampled_from([None, "price"]), st.integers(1, 5))
def test_pages_of_results_add_up(index, text, sort, size):
    search = ProductSearch(index, Query(text), Filters(), sort)
    paged = [each for start in range(0, 25, size) for each in search.results(start, size)]
    assert paged == list(search.results())


@given(
    st.lists(
        st.text(max_size=6) | st.sampled_from([*"\"'*^:(){}+-,._\0\ud800", "NEAR", "OR"]),
        max_size=6,
    )
)
def test_no_query_is_syntax(index, pieces):
    results = found(index, "".join(pieces))
    assert len({each["product_id"] for each in results}) == len(results)


def test_every_compound_is_found_however_many_there_are(store):
    soups = [f"{one}{other}{third}supp" for one in "bdfgh" for other in "aeiou" for third in "lmn"]
    others = ["Forellisupp", "Kalasupid", "Öösupp"]
    record_night(store, *(offer(name, "2.00") for name in (*soups, *others, "Supilusikas", "Upp")))
    (made := product_index(store)).refresh()
    with made.reading() as index:
        assert set(names(index, "supp")) == {*soups, *others}


@given(st.text(st.characters(categories=["L", "N", "P", "Zs", "M"]), min_size=1, max_size=20))
def test_any_name_finds_itself(name):
    index = sqlite3.connect(":memory:")
    index.execute(f'CREATE VIRTUAL TABLE words USING fts5(name, tokenize="{TOKENIZER}")')
    index.execute("INSERT INTO words VALUES (?)", (" ".join(terms_of_name(name)),))
    query = Query(name)
    hits = index.execute("SELECT count(*) FROM words(?)", (query.expressions().as_typed,))
    assert hits.fetchone()[0] == bool(query.words)


def test_the_index_follows_the_store(any_store):
    def search():
        lines = shopsift("search", "kann", "--json", "--store", any_store.root).stdout
        return [json.loads(line) for line in lines.splitlines()]

    ids = record_night(any_store, offer("Kann üks"), offer("Teine kann", "5", shop="b.ee"))
    assert [each["offer_count"] for each in search()] == [1, 1]
    dedup(any_store)
    before = [row["product_id"] for row in rows("products", any_store)]
    DecisionLog(any_store).add(*ids, True)
    dedup(any_store)
    (both,) = search()
    assert (both["min_price"], both["offer_count"]) == ("5.00", 2)
    with product_index(any_store).reading() as index:
        assert {find_product(index, each)["product_id"] for each in (*ids, *before)} == {
            both["product_id"]
        }


@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_index_is_rebuilt(store, start):
    record_night(store, offer("Kann"))
    (index := product_index(store)).refresh()
    content = bytearray(index.path.read_bytes())
    content[start : start + 8192] = b"\xff" * 8192
    index.path.write_bytes(content)
    with pytest.raises(StoreError, match="made anew"), index.reading() as connection:
        names(connection, "kann")
    assert "Kann" in shopsift("search", "kann").stdout


def test_the_command_prints_and_exports_a_shops_text_safely(store):
    record_night(store, *(offer(f"=Kann \x1b[2J{n}", f"{n}.50") for n in range(25)))
    done = shopsift("search", "kannud", "--sort", "price", "--min-price", "1,5 €")
    assert done.stdout.splitlines()[1].split()[:3] == ["1.50", "EUR", "pood.ee"]
    assert (len(done.stdout.splitlines()), "\x1b" in done.stdout) == (40, False)
    assert done.stderr == "24 products found; --limit shows more\n"
    shopsift("search", "", "-o", "all.csv")
    assert Path("all.csv").read_text(encoding="utf-8-sig").count(",'=Kann") == 25


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give a query"),
        (["x" * 301], "at most 300 characters"),
        (["a", "--max-price", "nan"], "'nan' is not a price"),
        (["a", "--pages", "--in-stock"], "pages have only --shop"),
    ],
)
def test_usage_errors_name_their_cause(store, words, cause):
    assert cause in shopsift("search", *words, expect=2).stderr.splitlines()[-1]
