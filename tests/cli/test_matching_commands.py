"""`shopsift dedup`, `explain`, `match`, `evaluate` and `train`."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

from shopsift.errors import InputError
from shopsift.importers.match_labels import read_truth
from shopsift.store.model_files import SHIPPED, read_model
from tests.support import offer, record_night, rows, shopsift
from training.markets import market


def write(path, table):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(table)


@pytest.fixture
def juices(store):
    record_night(
        store,
        offer("Aura apelsinimahl 1L", "2.00", shop="a.ee", url="/1", brand="Aura"),
        offer("AURA APELSINIMAHL 1000 ML", "2.10", shop="b.ee", url="/2", brand="Hulgi AS"),
        offer("Apelsinimahl Aura 1 l, 100%", "2.20", shop="c.ee", url="/3", brand="Hulgi AS"),
        offer("Aura õunamahl 1L", "2.00", shop="c.ee", url="/4"),
    )
    shopsift("dedup")


def test_a_product_is_named_as_most_shops_name_it(juices):
    orange, apple = rows("products")
    assert (orange["name"], orange["brand"]) == ("Aura apelsinimahl 1L", "Aura")
    assert (orange["offer_count"], apple["confidence"]) == (3, None)
    assert 0.5 <= orange["confidence"] < 1


def test_explain_gives_the_reasons_for_a_product_id_offer_id_or_url(juices):
    orange = rows("products")[0]
    shown = shopsift("explain", orange["product_id"]).stdout
    assert "same size 1l" in shown
    assert "only one says 100%" in shown
    assert shopsift("explain", "https://b.ee/2?utm_source=x").stdout == shown
    lines = shopsift("explain", orange["offers"][0]["offer_id"], "--json").stdout.splitlines()
    assert min(json.loads(line)["confidence"] for line in lines) == orange["confidence"]
    assert "has no product, offer or address p0" in shopsift("explain", "p0", expect=1).stderr


def test_explain_says_what_kept_offers_apart(store):
    name = "Makita akutrell DDF484"
    record_night(store, offer(name, shop="a.ee", gtin="4006381333931"))
    record_night(store, offer(name, shop="b.ee", gtin="4006381333948"))
    shopsift("dedup")
    assert "another barcode" in shopsift("explain", rows("offers")[0]["offer_id"]).stdout


def matched(*table):
    write("a.csv", table)
    shopsift("match", "a.csv", "-o", "out.json")
    return json.loads(Path("out.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("field", ["brand", "description", "image_url", "mpn"])
def test_a_listing_that_says_little_does_not_join_two_that_differ(field):
    values = ["https://a.ee/1.jpg", "", "http://a.ee/2.jpg"]
    first, _, last = matched(
        ("shop", "name", "price", field), *(("a.ee", "Piim 1 l", 1, each) for each in values)
    )
    assert first["product_id"] != last["product_id"]


def test_one_name_at_a_fraction_of_the_price_is_another_product():
    table = [(f"{price}.ee", "Samsung Galaxy A55", price) for price in (9, 399, 389)]
    case, one, other = (row["product_id"] for row in matched(("shop", "name", "price"), *table))
    assert case != one == other


def test_a_barcode_that_the_names_contradict_is_flagged():
    table = [(f"{colour}.ee", f"Pusa {colour}", "4006381333931") for colour in ("must", "hall")]
    row = matched(("shop", "name", "gtin"), *table)[0]
    assert row["confidence"] == 0.5
    assert row["reasons"] == "same barcode, but colour black against grey"


def test_an_id_that_rows_share_is_shown_with_its_file_and_line():
    found = matched(("id", "shop", "name"), (7, "a.ee", "Kann Nero"), (7, "b.ee", "Kann Nero"))
    assert found[0]["matched_to"] == "7 (a.csv, line 3)"


def test_match_does_not_overwrite_its_model():
    write("a.csv", [("name",), ("Kann",), ("Tass",)])
    Path("m.json").write_bytes(SHIPPED.read_bytes())
    said = shopsift("match", "a.csv", "--model", "m.json", "-o", "m.json", expect=2).stderr
    assert "m.json is one of the files to read" in said
    assert Path("m.json").read_bytes() == SHIPPED.read_bytes()


def test_match_reports_rows_without_a_shop():
    write("a.csv", [("name",), ("Kann",), ("Tass",)])
    assert "\n2 rows name no shop" in shopsift("match", "a.csv", "-o", "b.csv").stderr


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (("--sweep", "--window", "9"), "--sweep runs snm with settings of its own"),
        (("--store", "x"), "give files or --store, not both"),
    ],
)
def test_evaluate_refuses_an_option_that_it_would_ignore(more, cause):
    write("a.csv", [("id", "name", "cluster"), (1, "Kann", 1)])
    assert cause in shopsift("evaluate", "a.csv", "--truth", "a.csv", *more, expect=2).stderr


def test_evaluate_on_a_store_changes_nothing_in_it(juices, store):
    write(
        "t.csv",
        [("id", "cluster"), *((o["offer_id"], o["shop"] == "a.ee") for o in rows("offers"))],
    )
    before = sorted(store.runs.iterdir())
    result = json.loads(shopsift("evaluate", "--truth", "t.csv", "--json").stdout)
    assert result["pairs"] == {"precision": 33.3, "recall": 33.3, "f1": 33.3}
    assert sorted(store.runs.iterdir()) == before


def test_the_sweep_shows_where_a_window_is_too_small():
    stem = "x" * 30
    names = [f"{stem} a", f"{stem} b", f"{stem} c", f"{stem} aa"]
    table = [(n, name, n + 1, f"https://a.ee/{n % 3}.jpg") for n, name in enumerate(names)]
    write("a.csv", [("id", "name", "price", "image"), *table])
    write("t.csv", [("left_id", "right_id", "label"), (0, 3, 1), (0, 1, 0)])
    lines = shopsift(
        "evaluate", "a.csv", "--truth", "t.csv", "--sweep", "--json"
    ).stdout.splitlines()
    missed = [
        (r["key_length"], r["window"]) for r in map(json.loads, lines) if not r["pairs"]["f1"]
    ]
    assert (len(lines), missed) == (16, [(10, 3), (20, 3), (30, 3)])


def test_a_trained_model_does_better_on_offers_without_labels():
    listings, truth = market(5000, 1000)
    copies = {n for n, each in enumerate(listings) if each.shop != listings[0].shop and n % 5 < 2}
    names = [(n, e.shop, e.name + " replica" * (n in copies)) for n, e in enumerate(listings)]
    write("a.csv", [("id", "shop", "name"), *names])
    labels = [(n, f"copy {n}" if n in copies else product) for n, product in enumerate(truth)]
    for half in (0, 1):
        write(f"{half}.csv", [("id", "cluster"), *(r for r in labels if truth[r[0]] % 2 == half)])
    shopsift("train", "a.csv", "--labels", "0.csv", "-o", "own.json")
    before, after = (
        json.loads(shopsift("evaluate", "a.csv", "--truth", "1.csv", "--json", *more).stdout)
        for more in ((), ("--model", "own.json"))
    )
    assert after["pairs"]["f1"] > before["pairs"]["f1"] + 5


@pytest.mark.parametrize(
    ("offers", "labels", "message"),
    [
        ("1,a,Kann\n2,b,Kannu", "1,2,1", "too few labels"),
        ("1,a,Kann\n1,b,Kann\n2,b,Tass", "1,2,1", "several rows have the id 1:"),
        ("1,a,Kann", "7,8,1", "no offer has any of the labels' ids"),
    ],
)
def test_labels_that_cannot_be_learned_from(offers, labels, message):
    Path("a.csv").write_text(f"id,shop,name\n{offers}")
    Path("t.csv").write_text(f"left_id,right_id,label\n{labels}")
    assert (
        message in shopsift("train", "a.csv", "--labels", "t.csv", "-o", "m.json", expect=1).stderr
    )
    assert not Path("m.json").exists()


def test_labels_are_read_from_untidy_spreadsheets():
    table = [["Meie paarid"], [], ["Label", "Left ID", "Right ID"], ["JAH", 2, 1], [], [0, 1, "õ"]]
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save("t.xlsx")
    lines = [";".join(map(str, row)) for row in [*table, ["maybe", 3, 4], [0, 1, 2]]]
    Path("t.csv").write_bytes("\r\n".join(lines).encode("cp1257"))
    complaints = []
    for name in ("t.xlsx", "t.csv"):
        truth = read_truth([Path(name)], complaints.append)
        assert truth.pairs == {("1", "2"): True, ("1", "õ"): False}
    assert [each.split(":")[0] for each in complaints] == ["t.csv, line 7", "t.csv, line 8"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-9], "no whole JSON"),
        (lambda text: "[" * 100_000, "no whole JSON"),
        (lambda text: "{}", "not one that `shopsift train` wrote"),
        (lambda text: text.replace('model":2', 'model":3'), "newer shopsift"),
        (lambda text: text.replace('"letters"', '"vowels"'), "damaged"),
        (lambda text: text.replace('"threshold":0.5', '"threshold":"x"'), "damaged"),
    ],
)
def test_a_bad_model_is_refused(change, cause):
    Path("m.json").write_text(change(SHIPPED.read_text()))
    with pytest.raises(InputError, match=cause):
        read_model(Path("m.json"))
