from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.extract.values.codes import read_availability, read_gtin
from shopsift.extract.values.prices import has_price, read_amount, read_currency, shown_numbers


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("1\u202f299,00\xa0€", "1299"),
        ("€1,299.50", "1299.5"),
        ("1.299 €", "1299"),
        ("0,085 €", "0.085"),
        ("2 tk 15,- €", "15"),
        ("6 x 0,33 l € 7.20", "7.2"),
        ("12€50", "12.5"),
        ("€ 8. 94", "8.94"),
        ("alates 26 kuni 50 €", "26"),
        ("Enne 20 € nüüd 15 €", "15"),
        ("1.234,567 €", "1234.567"),
        ("10,00 € – 20,00 €", "10"),
    ],
)
def test_amounts(text, amount):
    assert read_amount(text) == Decimal(amount)


@pytest.mark.parametrize("text", ["Hind 5 €", "$5", " 1 299,00 "])
def test_a_text_that_has_a_price(text):
    assert has_price(text)


@pytest.mark.parametrize("text", ["Kaal 1,25 kg", "1299", "Hinnad on eurodes (€)"])
def test_a_text_that_has_no_price(text):
    assert not has_price(text)


def test_three_decimals_follow_the_language():
    assert read_amount("1,599 €", language="et") == Decimal("1.599")
    assert read_amount("€1,599", language="en") == 1599


@given(
    st.integers(1, 10**9),
    st.sampled_from([" ,", "\xa0,", ".,", ",.", " ."]),
    st.sampled_from(["{} €", "€{}", "{} руб."]),
)
def test_any_price_is_read_back(cents, marks, form):
    amount = Decimal(cents) / 100
    text = form.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks)))
    assert read_amount(text) == amount
    assert amount in shown_numbers(" ".join(text.split()))


@given(st.text("0123456789 .,'€$-e", max_size=40), st.booleans())
def test_any_text_gives_a_storable_price_or_none(text, machine):
    amount = read_amount(text, machine=machine)
    assert amount is None or 0 < amount < 10**12


@given(st.text("0123456789 .,'€$-e", max_size=40))
def test_a_number_at_the_end_of_any_text_is_shown(text):
    assert Decimal("12.50") in shown_numbers(f"{text} | 12,50")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("eur", "EUR"),
        ("5 €", "EUR"),
        ("129 грн", "UAH"),
        ("RUR", "RUB"),
        ("5 SEK", "SEK"),
        ("5 kr", None),
    ],
)
def test_currencies(text, code):
    assert read_currency(text) == code


@pytest.mark.parametrize(
    ("text", "gtin"),
    [
        ("EAN: 4006381333931", "4006381333931"),
        ("0-306-40615-2", "9780306406157"),
        ("4006381333932", None),
        ("0000000000000", None),
        ("1234567890128", None),
    ],
)
def test_barcodes(text, gtin):
    assert read_gtin(text) == gtin


def test_availability():
    words = ["in stock", "schema:SoldOut", "Laost otsas", "homme"]
    assert list(map(read_availability, words)) == ["InStock", "SoldOut", "OutOfStock", None]


def test_a_number_with_its_marks_in_disorder_is_no_price():
    assert read_amount("422.501,422.50") is None
