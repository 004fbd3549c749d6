"""Categories, the user's own classes, and their weights."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from shopsift.prices.weighted_index import weighted_levels
from tests.prices.histories import START, call, json_rows, match_by_name, prices, write_shop

BARCODE = "4740000000018"


@pytest.fixture
def shops(store):
    """Milk doubles in two shops that file it differently, and bread and soap stay as they were."""
    offers = [
        ("a.ee", "Piim", "1 2", {"category": "Toit > Piimatooted", "gtin": BARCODE}),
        ("a.ee", "Leib", "1 1", {"category": "Toit > Leivad"}),
        ("a.ee", "Seep", "3 3", {"category": "Kodu"}),
        ("b.ee", "Piim", "2 4", {"category": "Joogid"}),
    ]
    for number, (shop, name, history, fields) in enumerate(offers):
        start = START + timedelta(minutes=number)
        write_shop(store, shop, {name: history}, source=f"list:{name}", start=start, **fields)
    match_by_name(store)
    return store


def table(name, *lines, encoding="utf-8"):
    Path(name).write_text("\r\n".join(lines), encoding=encoding)


def last_levels(words, group="group"):
    return dict(prices(f"index {words}", f"{group} geks_jevons"))


def test_within_one_shop_an_offer_stays_in_its_category(shops):
    assert last_levels("--by category", "category")["Joogid"] == 200
    own = {"Kodu": 100, "Toit > Leivad": 100, "Toit > Piimatooted": 200}
    assert last_levels("--by category --shop A.ee", "category") == own
    assert prices("--shop a.ee --category piima --category KODU", "name") == [("Piim",), ("Seep",)]
    found = {(row["shop"], row["category"]) for row in json_rows("export", "prices")}
    assert found == {("b.ee", "Joogid"), *(("a.ee", category) for category in own)}


def test_classes_by_categories_and_products_with_their_weights(shops):
    rows = [
        "A.ee;toit;;01.1.1",
        "",
        "a.ee;Toit>Piimatooted;;01.1.4",
        "c.ee;Kodu;;05",
        ";;4,74E+12;9",
    ]
    table("k.csv", "Klassid 2026", "Pood;Kategooria;Ribakood;Klass", *rows, encoding="cp1257")
    table("w.csv", "KLASS;Kaal (‰)", "01.1.1;75,0", "01.1.4;25 ‰", "07;10", encoding="utf-16")
    assert last_levels("--classes k.csv --by class", "class") == {"01.1.1": 100, "01.1.4": 200}
    assert last_levels("--classes k.csv") == {"all": 158.74}
    assert last_levels("--classes k.csv --weights w.csv") == {"all": 125}
    by_shop = last_levels("--classes k.csv --weights w.csv --by shop", "shop")
    assert by_shop == {"a.ee": 125, "b.ee": 200}
    said = call("prices", "index", "--classes", "k.csv", "--weights", "w.csv").stderr
    for words in ("k.csv, line 7: ", "class: 1 offer.", "no offer fits kodu", "No offers in 07"):
        assert words in said
    call("prices", "-o", "a.html", "--by", "class", "--classes", "k.csv", "--weights", "w.csv")
    assert "weighted by class" in Path("a.html").read_text(encoding="utf-8")


def test_one_workbook_has_classes_of_products_and_their_weights(shops):
    book = openpyxl.Workbook()
    for row in [("EAN", "Name", "Class"), (int(BARCODE), "", 1), (None, "LEIB", 2)]:
        book.active.append(row)
    weights = book.create_sheet()
    for row in [("Class", "Weight"), (1, 0.125), (2, 0.375)]:
        weights.append(row)
    book.save("k.xlsx")
    assert prices("index --classes k.xlsx --weights k.xlsx", "offers jevons")[-1] == (3, 125)


def test_categories_have_weights_where_there_are_no_classes(shops):
    table("w.csv", "category,weight", "joogid,1.125", "Kodu,4.500")
    done = call("prices", "index", "--weights", "w.csv")
    assert "120.00" in done.stdout
    assert "for want of a weight: Toit > Leivad." in done.stderr


def test_a_class_without_an_index_moves_with_the_others():
    levels = np.array([[1, 1.1, 1.21, 1.21], [1, 2, np.nan, 2], [np.nan, np.nan, 1, 1]])
    assert weighted_levels(np.ones(2), levels[:2]) == pytest.approx([1, 1.55, 1.705, 1.605])
    assert weighted_levels(np.ones(2), levels[::2]) == pytest.approx(levels[0])


@pytest.mark.parametrize(
    ("words", "lines", "cause"),
    [
        ("--classes", ["a;b", "1;2"], "with the columns class and one of offer_id"),
        ("--classes", ["name;class", "Kala;1"], "a class to none of these offers"),
        ("--weights", ["category;weight", "Kodu;-1"], "line 2: the weight -1 is not"),
        (
            "--weights",
            ["category;weight", "Kodu;1,250", "Joogid;80"],
            "line 2: the weight 1,250 is not",
        ),
        ("--weights", ["category;weight", "Kodu;1", "kodu;2"], "line 3: an earlier row"),
        ("--weights", ["category;weight", "Aed;1"], "no category of these offers has a weight"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(shops, words, lines, cause):
    table("t.csv", *lines)
    assert cause in call("prices", "index", words, "t.csv", expect=1).stderr.splitlines()[-1]
