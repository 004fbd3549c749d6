"""`shopsift prices`: its table on the screen, its files, its HTML report and its errors."""

import re
from pathlib import Path

import lxml.html
import pyarrow.parquet as pq
import pytest

from shopsift.demo.history import NIGHTS, make_up_history
from shopsift.prices.history import open_history
from shopsift.prices.query import PriceQuery
from shopsift.reports.prices.charts import charts_of
from tests.prices.histories import call, json_rows, match_by_name, prices, write_shop

HOSTILE = "=1+1 <script>x</script> [red]\x1b[2J'"


@pytest.fixture
def filled(store):
    write_shop(store, "a.ee", {HOSTILE: "10 - 20 20", "Tass": "1 - 1 1"}, "cfcc")
    write_shop(store, "b.ee", {HOSTILE: "15 15 15 15"})
    match_by_name(store)
    return store


def test_the_table_shows_text_as_text(filled):
    done = call("prices", "--limit", "1")
    assert done.stdout.splitlines()[-1].split() == [
        *("=1+1", "<script>x</script>", "[red]?[2J'"),
        *("2", "15.00", "20.00", "EUR", "33.33", "b.ee"),
    ]
    assert re.search(r"\b1 of 2 rows", done.stderr)


def test_files_escape_formulas_and_keep_their_columns_when_empty(filled):
    call("prices", "-o", "a.csv", "--separator", ";", "--name", HOSTILE)
    row = Path("a.csv").read_text(encoding="utf-8").splitlines()[1].split(";")
    assert (row[1], row[4], row[7]) == ("'" + HOSTILE, "15,00", "33,33")
    call("prices", "changes", "--shop", "b.ee", "-o", "a.parquet")
    assert pq.read_table("a.parquet")["event"].to_pylist() == []


@pytest.mark.parametrize("by", ["shop", "category", "product"])
def test_the_report_has_warnings_charts_and_no_script(filled, by):
    call("prices", "-o", "a.html", "--by", by)
    page = lxml.html.parse("a.html")
    assert not page.xpath("//script")
    assert re.search(r"\b1 failed", page.xpath("string(//p[@class='example bad'])"))
    assert f"{HOSTILE}, EUR" in [each.text for each in page.iter("figcaption")]
    assert "33.33" in page.xpath("//td/text()")


@pytest.mark.parametrize("history", ["5", "?", "5! -"])
def test_a_report_of_one_unmatched_offer(store, history):
    write_shop(store, "a.ee", {"A": history})
    call("prices", "-o", "a.html")
    assert "Run `shopsift dedup`" in Path("a.html").read_text(encoding="utf-8")


def test_a_products_chart_breaks_at_a_gap(filled):
    with open_history(filled, PriceQuery(products=(HOSTILE,))) as history:
        history.load(history.first_day)
        (panel,) = history.panels(history.first_day)
        (chart,) = charts_of(panel, 0)
    # Four days span 48 to 392, and the prices from 10 to 20 span 150 to 10. The cheaper is first.
    assert chart.paths == [
        ("b.ee", "M48.0 80.0h0H162.7V80.0H277.3V80.0H392.0V80.0"),
        ("a.ee", "M48.0 150.0h0M277.3 10.0h0H392.0V10.0"),
    ]


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("--shop c.ee", 1, "no offers of the shop c.ee"),
        ("--product p1 --name kann", 1, "fits products 'p1' and name 'kann'"),
        ("--since eile", 2, "not a date"),
        ("--since 2030-01-01", 1, "the last prices are from 2026-01-08"),
        ("--until 2020-01-01", 1, "no prices on or before 2020-01-01"),
        ("--since 2026-01-07 --until 2026-01-06", 2, "after --until"),
        ("cheapest --since 2026-01-06", 2, "not --since"),
        ("-o a.doc", 1, ".html"),
        ("-o a.csv --json", 2, "--json prints"),
        ("-o a.csv --limit 3", 2, "every row"),
    ],
)
def test_errors_name_their_cause(filled, words, code, cause):
    assert cause in call("prices", *words.split(), expect=code).stderr.splitlines()[-1]


def test_an_empty_store_and_a_damaged_one(store):
    assert "no offers yet" in call("prices", expect=1).stderr
    assert json_rows("export", "prices") == []
    write_shop(store, "a.ee", {"A": "1"})
    next(store.segments.glob("*/*.parquet")).write_text("damaged")
    for words in (["prices"], ["export", "prices"]):
        (line,) = call(*words, expect=1).stderr.splitlines()
        assert line.startswith(f"Error: cannot read {store.segments}")


def test_the_demos_history_is_made_once(store):
    write_shop(store, "a.ee", {"Kann": "20", "Tass": "5", "Pott": "30"})
    make_up_history(store, ["a.ee"])
    once = json_rows("export", "prices")
    assert len(prices("index", "period")) == NIGHTS + 1
    assert prices("cheapest --name Kann", "min_price") == [("20.00",)]
    write_shop(store, "b.ee", {"Kann": "20"})
    segments = {path: path.stat().st_ino for path in store.segments.glob("a.ee/*")}
    make_up_history(store, ["a.ee", "b.ee"])
    assert {path: path.stat().st_ino for path in store.segments.glob("a.ee/*")} == segments
    assert [row for row in json_rows("export", "prices") if row["shop"] == "a.ee"] == once
