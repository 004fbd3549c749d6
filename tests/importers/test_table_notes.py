"""Notes that say what a list's prices are, wherever they stand."""

import openpyxl
import pytest

from shopsift.errors import InputError
from tests.importers.test_tables import entries

HEADINGS = "Kood;Nimetus;Hind\n"
KANN, PANN, TASS = "K1;Kann;10\n", "P1;Pann;10\n", "T1;Tass;10\n"


def prices(table, name="a.csv", **options):
    found = entries(table, name, shop="a.ee", **options)
    return [f"{offer.price:.2f}" for entry in found for offer in entry.offers if offer.price]


@pytest.mark.parametrize(
    "footer",
    [
        "Hinnad km-ta",
        "Hinnad km-ta\nSoovituslik jaehind sisaldab käibemaksu",
        ";;\n*;Hindadele lisandub käibemaks;\nTelefon;5551234;",
        "Примечание:;все цены указаны без НДС",
        "Prices exclude VAT; delivery is extra",
        "Kokku;;2500\n1) Alle Preise verstehen sich zzgl. gesetzlicher MwSt.",
    ],
)
def test_a_footnote_is_about_a_long_list_too(footer):
    assert prices(f"{HEADINGS}{KANN * 250}{footer}\n") == ["12.40"] * 250


@pytest.mark.parametrize(
    ("parts", "taxed"),
    [
        ([KANN, "NB! Kõik hinnad on käibemaksuta\n", PANN], "++"),
        ([KANN, "Цены без НДС\n", HEADINGS, PANN], "++"),
        ([KANN, "Teenused (hinnad km-ta)\n", PANN, "Nõud\n", TASS], "-+-"),
        (["Services (prices excl. VAT)\n", PANN, "Tools\n", TASS], "+-"),
        ([KANN, "Цены на услуги без НДС\n", HEADINGS, PANN], "-+"),
        (["Preise zzgl. MwSt\n", KANN, "Bücher (Preise inkl. MwSt)\n", PANN], "+-"),
        (["Prices include VAT\n", KANN, "Prices exclude VAT\n", PANN, "Cups\n", TASS], "-++"),
        (["Prices include VAT\n", KANN, "Fitting prices exclude VAT\n"], "-"),
        ([KANN, "X1;Mosquito net, price on request\n", PANN], "- -"),
        ([KANN, "X1;Tass;Hind km-ta küsimisel\n"], "- "),
    ],
)
def test_a_note_is_about_the_list_or_about_its_section(parts, taxed):
    found = entries(HEADINGS + "".join(parts), shop="a.ee")
    signs = {None: " ", 10: "-"}
    assert "".join(signs.get(it.price, "+") for each in found for it in each.offers) == taxed


@pytest.mark.parametrize(
    ("footer", "price"),
    [
        ("Prices without VAT are available on request", "10.00"),
        ("Käibemaksuta hindu küsi müügiosakonnast", "10.00"),
        ("Возможна оплата без НДС", "10.00"),
        ("Businesses with a VAT number pay no VAT", "10.00"),
        ("Цены за 1000 шт уточняйте у менеджера", "10.00"),
        ("Price per 100 pcs on request", "10.00"),
        ("Prices may change without notice, VAT 24%", "10.00"),
        ("Prices valid until June, payment net 30", "10.00"),
        ("Hind on netokaalu kohta", "10.00"),
        ("Hinnad: www.pood.net", "10.00"),
        ("Работаем без НДС", "10.00"),
        ("Alle Preise ohne MwSt gemäß §19 UStG", "10.00"),
        ("Transpordi hind ei sisalda käibemaksu", "10.00"),
        ("Installation prices exclude VAT", "10.00"),
        (";Võrk 1 km ilma postideta", "10.00"),
        ("Prices excl. VAT, discounts on request", "12.40"),
        ("Prices exclude VAT and may change without notice", "12.40"),
        ("Prices do not include VAT (samples on request)", "12.40"),
        ("Kõikidele toodetele lisandub käibemaks", "12.40"),
        ("Hinnad ei sisalda käibemaksu ja soodustust küsige eraldi", "12.40"),
        ("Prices are net", "12.40"),
    ],
)
def test_words_in_passing_change_no_price(footer, price):
    assert prices(f"{HEADINGS}{KANN}{footer}\n") == [price]


def test_a_note_about_other_prices_changes_nothing():
    table = "Nimetus;Hulgihind;Hind\nKann;5;10\nHulgihinnad ei sisalda käibemaksu\n"
    assert prices(table) == ["10.00"]


def test_a_note_of_unclear_reach_stops_the_reading():
    table = f"{HEADINGS}{KANN}Prices include VAT\n{PANN}Prices exclude VAT\n"
    with pytest.raises(InputError, match=r"line 5 says that prices lack VAT.*net_price=HEADING"):
        prices(table)
    assert prices(table, columns={"net_price": ""}) == ["10.00"] * 2
    assert prices(table, columns={"net_price": "Hind"}) == ["12.40"] * 2


@pytest.mark.parametrize("place", [0, 1])
def test_a_sheet_of_terms_is_about_the_others(place):
    book = openpyxl.Workbook()
    for row in (["Nimetus", "Hind"], *[["Kann", 10]] * 250):
        book.active.append(row)
    terms = book.create_sheet("Tingimused", place)
    for line in ("Müügitingimused", "Kõik hinnad on eurodes ja ei sisalda käibemaksu"):
        terms.append([line])
    book.save("a.xlsx")
    assert prices(None, "a.xlsx") == ["12.40"] * 250


def test_a_sheet_of_delivery_fees_keeps_its_note_to_itself():
    book = openpyxl.Workbook()
    fees = book.create_sheet("Transport")
    for row in (["Nimetus", "Hind"], ["Kann", 10]):
        book.active.append(row)
    for row in (["Hinnad ei sisalda käibemaksu"], ["Tsoon", "Tasu"], ["Tallinn", 5]):
        fees.append(row)
    book.save("a.xlsx")
    assert prices(None, "a.xlsx") == ["10.00"]
