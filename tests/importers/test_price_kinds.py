"""Suggested prices beside the one that is paid, and prices that are for many pieces."""

from decimal import Decimal

import pytest

from tests.feed_support import entries, read


def prices(headings, *rows):
    table = f"Name;{headings}\n" + "".join(f"Kann {n};{row}\n" for n, row in enumerate(rows))
    return read(table, "price", "regular_price", shop="a.ee")


@pytest.mark.parametrize(
    ("headings", "cells", "price", "regular"),
    [
        ("price;retail_price", "10;15", "10.00", "15.00"),
        ("Price;Cost Price;Retail Price;Sale Price", "10;4;15;0.00", "10.00", "15.00"),
        ("Price;Cost Price;Retail Price;Sale Price", "10;4;0.00;8", "8.00", "10.00"),
        ("Cost Price;Retail Price;Calculated Price", "4;15;10", "10.00", "15.00"),
        ("price;retail_price;sale_price;calculated_price;map_price", "10;0;8;8;7", "8.00", "10.00"),
        ("Price;Retail Price", "10;", "10.00", None),
        ("Our price;Retail price", "10;15", "10.00", "15.00"),
        ("Meie hind;Jaehind", "10;15", "10.00", "15.00"),
        ("Ostuhind;Hind;Jaehind", "4;10;15", "10.00", "15.00"),
        ("Цена на сайте;Розничная цена", "10;15", "10.00", "15.00"),
        ("Preis;Ladenpreis;Link", "10;15;https://a.ee/1", "10.00", "15.00"),
        ("Preis;Unverbindliche Preisempfehlung", "10;15", "10.00", "15.00"),
        ("Tavahind;Soovituslik jaehind", "10;15", "10.00", None),
        ("Price excl. VAT;RRP;URL", "10;15;https://a.ee/1", "12.40", None),
        ("Price;MSRP", ";15", None, None),
        ("Hind;Tavahind", ";15", "15.00", None),
        ("Price;Regular retail price", ";15", "15.00", None),
        # In a supplier's list, the plain price is the dealer's.
        ("Hind;Jaehind", "10,37;15", "15.00", None),
        ("Цена;Розничная цена", "10;15", "15.00", None),
        ("Ostuhind;Hind;Jaehind", "4;10;12,40", "12.40", None),
        ("Ostuhind;Hind;Müügihind", "4;10;15", "15.00", None),
        ("price;retail_price", "0;15", "15.00", None),
    ],
)
def test_a_suggested_price_is_not_what_is_paid(headings, cells, price, regular):
    assert prices(headings, cells) == [(price, regular)]


@pytest.mark.parametrize(
    "rows", [["9,99;12", "14,90;20", "49;60"], ["5;5", "7;7", "8;11"], ["5;", "7;0", "8;11"]]
)
def test_amounts_show_that_a_plain_price_is_a_shops(rows):
    found = [Decimal(price) for price, _ in prices("Price;Retail price", *rows)]
    assert found == [Decimal(row.split(";")[0].replace(",", ".")) for row in rows]


def paid(table, **options):
    found = [it.price for entry in entries(table, shop="a.ee", **options) for it in entry.offers]
    return " ".join(f"{each.normalize():f}" for each in found)


@pytest.mark.parametrize(
    ("heading", "cells", "wanted"),
    [
        ("Preiseinheit", "1|100|1.000|", "50 0.5 0.05 50"),
        ("PE", "1,00|10|per 100 Stk.|100 m|100 g|kg|m2", "50 5 0.5 0.5 50 50 50"),
        ("Preiseinheit", "0|1|2|3", "50 5 0.5 0.05"),
        ("Preiseinheit (Stk)", "1,000|100,000|0,75 l", "50 0.5 50"),
        ("Preiseinheit", "1 Stk|10 Stk|100 Stk", "50 5 0.5"),
        ("Per", "E|C|M", "50 0.5 0.05"),
        ("Price unit", "each|1,000 pcs", "50 0.05"),
        ("Hinnaühik", "tk|100 tk|1000tk", "50 0.5 0.05"),
        ("Цена за", "1 шт|100 шт.|тыс. шт", "50 0.5 0.05"),
        ("Ед. изм.", "шт|тыс. шт|упак", "50 0.05 50"),
        ("Ühik", "tk|100 tk|500 g", "50 0.5 50"),
        # These are the sizes of packs.
        ("Unit", "100 pcs|20 pcs|each", "50 50 50"),
        ("VPE", "1|100", "50 50"),
        ("Ühik", "pakk|100 tk|karp", "50 50 50"),
        ("Müügiühik", "tk|100 tk", "50 50"),
        ("Unit", "each|100", "50 50"),
        ("Ед. в упак.", "1 шт|100 шт", "50 50"),
        ("Цена за", "10 шт|кг|100 г", "50 50 50"),
        ("Price per", "6 pcs|12 pcs|each", "50 50 50"),
        ("Hinnaühik", "€/100 g|0,5 liitrit|pakk 6 tk", "50 50 50"),
    ],
)
def test_a_column_says_how_many_pieces_a_price_is_for(heading, cells, wanted):
    rows = "".join(f"Kruvi M{n};50,00;{cell}\n" for n, cell in enumerate(cells.split("|")))
    assert paid(f"Name;Preis;{heading}\n{rows}") == wanted


@pytest.mark.parametrize(
    ("table", "wanted"),
    [
        ("Name;Preis\nSchraube;50 €/100 Stk\nEier;3 €/10 Stk\nKäse;2 €/100 g\n", "0.5 3 2"),
        ("Name;Preis\nSchraube;50\nAlle Preise je 100 Stück\n", "0.5"),
        ("Code;Name;Price\nScrews (price per 100)\nB1;Screw;5\nTools\nC1;Saw;7\n", "0.05 7"),
        ("Code;Name;Price\nC1;Saw;7\nScrews (price per 100)\nB1;Screw;5\n", "7 0.05"),
        ("Name;Price\nJug;10\nEngraving price per 100 pcs on request\n", "10"),
        ("Hinnad 1000 tk kohta\nNimetus;Hind\nKruvi;50\n", "0.05"),
        ("Name;Preis;PE\nSchrauben, 100 Stk;50;100\nSchraube 100 mm;50;100\n", "50 0.5"),
        ("Name;Nettopreis;Aktionspreis netto;PE\nSchraube;2;1;1000\n", "0.00124"),
        ("name,price_unit\nScrew,12.50\n", "12.5"),
        ("<r><p><name>Screw</name><price>5</price><price_quantity>100</price_quantity></p></r>", "0.05"),
    ],
)  # fmt: skip
def test_a_price_is_that_of_one_article(table, wanted):
    assert paid(table) == wanted


def test_a_name_may_count_the_contents_in_other_words():
    packs = ["N100", "№100", "(100)", "x100", "100 paari", "100 tbl", "100/box", "4x40,100tk"]
    sizes = ["4x100", "4 x 100", "DN100", "100 mm", "0,100 m"]
    rows = "".join(f"Toode {each};50;100\n" for each in (*packs, *sizes))
    assert paid(f"Name;Preis;PE\n{rows}").split() == ["50"] * len(packs) + ["0.5"] * len(sizes)


def test_the_user_may_choose_the_quantity():
    table = "Name;Preis;PE;Basis;Preis je 100\nSchraube;50;100;10;7\n"
    assert paid(table, columns={"price_quantity": ""}) == "50"
    assert paid(table, columns={"price_quantity": "Basis"}) == "5"
    assert paid(table, columns={"price_quantity": "", "price": "Preis je 100"}) == "0.07"


def test_a_price_for_an_unknown_quantity_is_refused():
    [entry] = entries("Name;Preis;Preiseinheit\nSchraube;50;Karton à 4 x 25\n")
    assert (entry.offers, "no number of pieces" in entry.problem) == ([], True)
