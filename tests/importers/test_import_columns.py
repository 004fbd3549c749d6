"""What `import` says of a file's columns and currency, remembers of them, and refuses."""

from pathlib import Path

import openpyxl
import pytest

from shopsift.importers.entries import ReadOptions
from shopsift.importers.tables.preview import preview
from tests.importers.test_lists import run
from tests.support import rows


def imported(table, *options, name="a.csv", shop="hulgi", expect=0):
    Path(name).write_text(table, encoding="utf-8")
    return run(name, "--shop", shop, *options, expect=expect)


def prices(shop="hulgi"):
    offers = (each for each in rows("offers") if each["shop"] == shop)
    return {each["name"]: (each["price"], each["currency"]) for each in offers}


def test_import_says_which_columns_it_took():
    said = imported("Kauba nimi;Ostuhind;Jaehind km-ga\nKann;3;5\n")
    assert "a.csv: columns name=Kauba nimi, price=Jaehind km-ga\n" in said


def test_a_preview_has_the_headings_the_first_rows_and_the_columns():
    Path("a.csv").write_text("Hinnakiri\nKauba nimi;Ostuhind\nKann;3\n", encoding="utf-8")
    table = preview(Path("a.csv"), ReadOptions())
    assert (table.headings, table.rows) == (("Kauba nimi", "Ostuhind"), [["Kann", "3"]])
    assert (table.columns, table.price_candidates) == ({"name": "Kauba nimi"}, ["Ostuhind"])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("Nimetus;Hind A;Hind B\nKann;5;7\n", "it may be Hind A, Hind B"),
        ("Nimetus;Ostuhind;Kogus\nKann;5;7\n", "it may be Ostuhind, Kogus"),
        ("Nimetus;Hind\nKann;\n", "none of its rows has a price"),
        ("Nimetus\nKann\n", "--no-prices"),
    ],
)
def test_a_file_without_a_price_is_stored_only_on_request(table, cause):
    assert cause in imported(table, expect=1)
    assert not list(Path().rglob("*.parquet"))
    imported(table, "--no-prices")
    assert prices() == {"Kann": (None, None)}


def test_a_shops_choice_holds_for_its_next_file_while_the_column_is_there():
    imported("Nimetus;Hind;Meie\nKann;5;7\n", "--column", "price=Meie")
    assert "already imported" in imported("Nimetus;Hind;Meie\nKann;5;7\n")
    said = imported("MEIE;Nimetus;Hind;Kogus\n8;Tass;6;1\n", name="b.csv")
    assert '--column "price=Meie", as last time' in said
    said = imported("Nimetus;Hind;Oma;Kogus\nPann;5;7;1\n", name="b.csv", expect=1)
    assert "no column Meie, which held the price last time" in said
    imported("Nimetus;Hind;Meie\nKann;5;7\n", shop="teine")
    assert prices() == {"Kann": (7, None), "Tass": (8, None)}
    assert prices("teine") == {"Kann": (5, None)}


def test_a_choice_can_be_undone():
    imported("Nimetus;Hind;Riiul\nKann;5;A1\n", "--column", "sku=Riiul")
    imported("Nimetus;Hind;Riiul\nTass;5;A2\n", "--column", "sku=")
    imported("Nimetus;Hind;Riiul\nPann;5;A3\n")
    assert [each["name"] for each in rows("offers") if each["sku"]] == ["Kann"]


def test_a_price_that_its_cents_told_is_remembered():
    imported("Nimetus;Raha\nKann;5,90\n")
    imported("Nimetus;Raha\nKann;6\n")
    assert prices() == {"Kann": (6, None)}


def test_a_list_without_a_currency_takes_its_countrys_or_the_stores():
    table = "name,price\nKann,5\n"
    assert "it is SEK, by the shop's country" in imported(table, shop="a.se")
    assert "it is SEK, like the store's other prices" in imported(table)
    imported(table, shop="a.ee")
    assert "currency" not in imported(table, shop="kolmas")
    assert [prices(shop)["Kann"][1] for shop in ("hulgi", "kolmas")] == ["SEK", None]


def test_a_sheet_without_prices_is_left_out():
    book = openpyxl.Workbook()
    for row in (["Nimi", "Telefon"], ["Mari Maasikas", "+372 555 1234"]):
        book.active.append(row)
    sheet = book.create_sheet("Hinnad")
    for row in (["Nimetus", "Hind"], ["Kann", 5]):
        sheet.append(row)
    book.save("a.xlsx")
    said = run("a.xlsx", "--shop", "hulgi")
    assert "sheet Sheet: no column holds prices; skipped" in said
    assert prices() == {"Kann": (5, None)}
