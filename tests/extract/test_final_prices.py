"""Tests the evidence that it takes to add VAT to a price, or to overrule its markup."""

import pytest

from shopsift.extract.explain import explain
from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.html.document import Document
from tests.extract.test_paid_price import BUY, TAXED, price, read

HUNDRED = price("100,00 €")


def footer(text):
    return f"{HUNDRED}{BUY}{'<p>Alpa</p>' * 6}<footer><p>{text}</p></footer>"


@pytest.mark.parametrize("marked_up", [None, "100.00"])
@pytest.mark.parametrize(
    "body",
    [
        price("100,00 € sis. alv 0 %"),
        price("100,00 € <small>MwSt. 0%</small>"),
        price("100,00 € (alv 0 %)") + "<p>Myydään marginaaliverotuksella</p>",
        price("100,00 € без НДС") + "<footer>Мы работаем на УСН</footer>",
        price("Waga netto: 100,00 €"),
        HUNDRED + "<p>Sisaldab km 0%</p>",
        HUNDRED + "<p>Preis ohne MwSt. (Differenzbesteuerung)</p>",
        HUNDRED + "<p>Order without VAT if you qualify</p>",
        HUNDRED + "<p>Price excludes VAT for charities</p>",
        HUNDRED + "<p>(79 € + km)</p>",
        HUNDRED + "<p>Hind 79 € + km</p>",
        HUNDRED + "<p>Rata netto</p>",
        HUNDRED + "<p>Netto-Füllmenge</p>",
        HUNDRED + "<dl><dt>Netto</dt><dd>pool kilo</dd></dl>",
        HUNDRED + "<p>Odomeeter km 0</p>",
        footer("We are not VAT registered. Prices exclude VAT."),
        footer("Hinnad on km-ta</p><p>Ettevõte pole käibemaksukohustuslane"),
        footer("Prices exclude VAT in Jersey"),
        footer("We list prices with and without VAT"),
        footer("Prices with and without VAT"),
        footer("Hinnad juriidilisele isikule km-ta"),
        footer("Wholesale prices exclude VAT"),
        footer("<b>Schools:</b> prices exclude VAT"),
        footer("Living abroad? Our prices are without VAT."),
        footer("Hinnad ärikliendile ilma käibemaksuta"),
        footer("Alle Preise ohne MwSt. bei Ausfuhr"),
    ],
)
def test_a_final_price_gets_no_vat(body, marked_up):
    assert read(body, *TAXED, marked_up=marked_up) == ("100.00", None, False)


@pytest.mark.parametrize("marked_up", [None, "100.00"])
@pytest.mark.parametrize(
    ("body", "gross"),
    [
        (HUNDRED + "<div>Impuestos excluidos</div>", "124.00"),
        (HUNDRED + "<div>Tasse escluse</div>", "124.00"),
        (HUNDRED + "<div>Netto</div>", "124.00"),
        (HUNDRED + "<p>VAT is not included in the price</p>", "124.00"),
        (HUNDRED + "<p>В цену не включен НДС</p>", "124.00"),
        (HUNDRED + "<button>Preise exkl. MwSt. zzgl. Versandkosten</button>", "124.00"),
        (footer("© 1999 Alpa Trade OÜ. Kõik hinnad on ilma käibemaksuta."), "124.00"),
        (footer("Alpa OÜ - veebilehel olevad hinnad ei sisalda käibemaksu"), "124.00"),
        (footer("Prices exclude VAT. Free delivery for orders over €50."), "124.00"),
        (
            footer(
                "* Alle Preise verstehen sich zzgl. Mehrwertsteuer und Versandkosten und ggf."
                " Nachnahmegebühren, wenn nicht anders beschrieben"
            ),
            "124.00",
        ),
        (price("100,00 € + 13% km"), "113.00"),
        (price("100,00 € + km (9%)"), "109.00"),
        (HUNDRED + "<p>Hinnale lisandub käibemaks 9%</p>", "109.00"),
        (price("100,00 € km 0%"), "124.00"),
    ],
)
def test_a_plain_statement_adds_vat_at_its_own_rate(body, gross, marked_up):
    assert read(body, *TAXED, marked_up=marked_up) == (gross, "100.00", True)


def test_markup_with_vat_may_be_rounded_to_whole_units():
    page = {"host": "butik.se", "language": "sv", "marked_up": "499"}
    assert read(price("399 kr exkl. moms"), *TAXED, **page) == ("499.00", "399.00", False)


@pytest.mark.parametrize("marked_up", [None, "9.99", "12.50"])
@pytest.mark.parametrize(
    ("card", "everyone"),
    [
        ("Su kortele 9,99 €", "Be lojalumo kortelės 12,50 €"),
        ("K-kortilla 9,99 €", "Ilman K-korttia 12,50 €"),
        ("Kliendikaardiga 9,99 €", "Kliendikaardita 12,50 €"),
        ("Members 9,99 €", "Non-members 12,50 €"),
        ("9,99 € avec la carte", "12,50 € sans la carte"),
        ("9,99 €", "Bez kartes 12,50 €"),
    ],
)
def test_the_price_without_a_card_is_the_price(card, everyone, marked_up):
    for body in (price(card) + price(everyone), price(everyone) + price(card)):
        assert read(body, "price", "member_price", marked_up=marked_up) == ("12.50", "9.99")


@pytest.mark.parametrize(
    ("marked_up", "body", "paid"),
    [
        ("3.20", '<div class="price-total">19,20 €</div>', "3.20"),
        ("3.20", "<p>Vähemalt 6 tk</p>" + price("19,20 €"), "3.20"),
        ("300", f'<div class="combo-offer">{price("380,00 €")}</div>', "300.00"),
        ("4.50", price("89,00 €"), "89.00"),
        ("28.66", price("19,90 €") + "<p>ruutmeetri hind</p>", "28.66"),
        ("28.66", price("19,90 €") + "<p>за квадратный метр</p>", "28.66"),
        ("100", price("20,00 €") + "<b>−80%</b>", "20.00"),
        ("100", price("20,00 €") + "<b>−10%</b>", "100.00"),
        ("18", price("4,50 €") + "<p>18,00 €/kg</p>", "4.50"),
        ("18", price("18,00 €/kg") + "<p>Keskmine tükk 4,50 €</p>", "18.00"),
    ],
)
def test_only_the_articles_own_price_beats_markup(marked_up, body, paid):
    assert read(body, "price", marked_up=marked_up) == paid


@pytest.mark.parametrize(
    ("dates", "kind", "body", "expected"),
    [
        ({"priceValidUntil": "2001-01-31"}, "StrikethroughPrice", "", ("20.00", None)),
        ({"validFrom": "2991-01-01"}, "StrikethroughPrice", "", ("20.00", None)),
        ({"priceValidUntil": "2991-01-31"}, "StrikethroughPrice", "", ("12.00", "20.00")),
        ({"validThrough": "2001-01-31"}, "StrikethroughPrice", price("12 €"), ("12.00", "20.00")),
        ({"priceValidUntil": "2001-01-31"}, "MSRP", "", ("12.00", "20.00")),
    ],
)
def test_an_offers_own_dates_limit_a_sale_that_the_page_does_not_show(dates, kind, body, expected):
    offer = {"price": "12", "priceSpecification": {"price": "20", "priceType": kind}, **dates}
    assert read(body, "price", "regular_price", marked_up=offer) == expected


def test_explain_stars_the_price_with_vat():
    page = f"<h1>Alpa 15</h1>{price('100,00 € + km')}{BUY}"
    lines = list(explain(OfferExtractor(Document("https://pood.ee/p/alpa", page.encode()))))
    at = next(number for number, line in enumerate(lines) if line.startswith("price "))
    assert lines[at].split() == ["price", "*", "124.00", "VAT", "added"]
    assert lines[at + 1].split()[0] == "100.00"
    assert lines[at + 1].endswith("(without VAT)")
