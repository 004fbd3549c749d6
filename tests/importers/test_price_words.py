"""The words that say what an amount is: in its heading, in its cell, or in a note."""

import pytest

from tests.feed_support import entries, read


def prices(table):
    return [price for (price,) in read(table, "price", shop="a.ee")]


def problems(table):
    return [entry.problem for entry in entries(table) if entry.problem]


NET = """Hind + KM|Price plus VAT|Price before tax|Price (no VAT)|Price pre-tax|Цена б/НДС
    |Preis o. MwSt.|Hinta alv 0|Hinta (0% alv)|Hinta ilman alv|Hinta ei sis. alv|Hind + km 24%
    |Cena (PVN nav iekļauts)|Hind (lisandub km)|Preis zuzüglich MwSt"""
GROSS = "Hind sis.km|Preis inkl.MwSt|Hinta sis. alv 10%|Price VAT 20%|Цена (НДС не облагается)"


@pytest.mark.parametrize(("headings", "price"), [(NET, "12.40"), (GROSS, "10.00")])
def test_a_heading_says_whether_a_price_has_vat(headings, price):
    found = {it: prices(f"Name;{it.strip()}\nKann;10\n") for it in headings.split("|")}
    assert {it: each for it, each in found.items() if each != [price]} == {}


@pytest.mark.parametrize(
    ("headings", "cells", "price"),
    [
        ("Hind;Hind + KM", "10;12,40", "12.40"),
        ("Hind ilma KM;Hind + KM", "10;12,40", "12.40"),
        ("Price;Price VAT", "12,40;2,40", "12.40"),
        ("Price;Tax included", "10;no", "12.40"),
        ("Price;Price includes tax", "10;yes", "10.00"),
        ("Цена за 1000 шт;Цена за шт", "90;0,10", "0.10"),
        ("Preis je 100 Stk", "12,50", None),
        ("Цена, тыс. руб", "1,50", None),
    ],
)
def test_columns_that_only_look_like_the_price(headings, cells, price):
    assert prices(f"Name;{headings}\nKann;{cells}\n") == [price]


@pytest.mark.parametrize(
    ("note", "price"),
    [
        ("Hindadele lisandub käibemaks 24%", "12.40"),
        ("* Prices exclude VAT and delivery", "12.40"),
        ("Prices are subject to VAT", "12.40"),
        ("Alle Preise zuzüglich Mehrwertsteuer", "12.40"),
        ("Prices include VAT without exception", "10.00"),
        ("Minimum order 100 € excl. VAT", "10.00"),
        ("Delivery price 5 € + VAT", "10.00"),
        ("Paigalduse hind 20 € + km", "10.00"),
        ("Hinnakiri 2026 EUR, hinnad km-ta", "12.40"),
    ],
)
@pytest.mark.parametrize("heading", ["Hind", "Müügihind", "Tavahind"])
def test_a_note_above_or_below_says_that_prices_lack_vat(note, heading, price):
    table = f"Kood;Nimetus;{heading}\nK1;Kann;10\n"
    for text in (f"{note}\n{table}", f"{table}\n{note}\n"):
        found = [o for entry in entries(text, shop="a.ee") for o in entry.offers]
        assert [f"{each.price:.2f}" for each in found] == [price]


@pytest.mark.parametrize(
    ("cell", "price", "is_from_price"),
    [
        ("10 € + km", "12.40", False),
        ("10 EUR без НДС", "12.40", False),
        ("10 € + 24% VAT", "12.40", False),
        ("12,40 € (10 € km-ta)", "12.40", False),
        ("10-15 €", "10.00", True),
        ("€10 - €15", "10.00", True),
        ("alates 5 €", "5.00", True),
        ("12 руб. 50 коп.", "12.50", False),
        ("1 299,- €", "1299.00", False),
        ("5,90 € / 0,5 l", "5.90", False),
        ("₹1,29,999", "129999.00", False),
        ("5 €/m²", "5.00", False),
    ],
)
def test_words_in_a_prices_cell(cell, price, is_from_price):
    table = f"Nimetus;Hind\nKann;{cell}\n"
    assert read(table, "price", "is_from_price", shop="a.ee") == [(price, is_from_price)]


@pytest.mark.parametrize("cell", ["2 tk 5 €", "12,90 € 9,90 €", "1,5 тыс.", "50 senti"])
def test_a_cell_that_may_mean_another_amount_is_refused(cell):
    assert len(problems(f"Nimetus;Hind\nKann;{cell}\n")) == 1


@pytest.mark.parametrize(
    ("content", "price"),
    [
        ('<r><p><name>Kann</name><price vat="24">10</price></p></r>', "10.00"),
        ('<r><p><name>Kann</name><price vat="false">10</price></p></r>', "12.40"),
        ('<r><p><name>Kann</name><price vat="true">10</price></p></r>', "10.00"),
        ([{"name": "Kann", "price": {"net": 10, "tax": 0.9, "gross": 10.9}}], "10.90"),
        ([{"name": "Kann", "price": {"amount": 10, "includesTax": False}}], "12.40"),
    ],
)
def test_a_nested_vat_is_not_the_price(content, price):
    assert prices(content) == [price]
