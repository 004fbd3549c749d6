"""Tests which of a page's amounts is the price, and what becomes of the others."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.html.document import Document
from shopsift.extract.selectors import read_rules

BUY = '<form action="/cart/add"><button>&#128722;</button></form>'


def offers(body, marked_up=None, *, host="pood.ee", language="et", head="", rules=None):
    if marked_up is not None:
        offer = {"price": marked_up} if isinstance(marked_up, str) else marked_up
        product = {"@type": "Product", "name": "Alpa 15", "offers": offer}
        head += f'<script type="application/ld+json">{json.dumps(product)}</script>'
    page = f'<html lang="{language}"><title>Alpa 15</title>{head}<h1>Alpa 15</h1>{body}</html>'
    return OfferExtractor(Document(f"https://{host}/p/alpa", page.encode()), rules).offers()


def read(body, *fields, marked_up=None, buy=BUY, **page):
    """Return some fields of the page's one offer, with amounts as text in whole cents."""
    (offer,) = offers(body + buy, marked_up, **page)
    values = [getattr(offer, field) for field in fields]
    values = [f"{each:.2f}" if isinstance(each, Decimal) else each for each in values]
    return values[0] if len(values) == 1 else tuple(values)


def price(text):
    return f'<p class="price">{text}</p>'


TAXED = ("price", "net_price", "is_vat_computed")


@pytest.mark.parametrize("marked_up", [None, "100.00"])
@pytest.mark.parametrize(
    ("host", "language", "body", "gross"),
    [
        ("pood.ee", "et", price("100,00 € <small>+ km</small>"), "124.00"),
        ("pood.com", "et", price("100,00 € + 24% KM"), "124.00"),
        ("pood.ee", "ru", price("Цена без учёта НДС: 100,00 €"), "124.00"),
        ("pood.ee", "et", price("100 €") + "<p>Hinnale lisandub käibemaks</p>", "124.00"),
        (
            "pood.ee",
            "et",
            price("100 €") + "<footer>Hinnad ei sisalda käibemaksu</footer>",
            "124.00",
        ),
        ("pood.ee", "et", price("100,00 € – 120,00 € + km"), "124.00"),
        ("pood.ee", "et", price("Hind km-ta: 100,00 € – 110,00 €"), "124.00"),
        ("laden.de", "de", price("100,00 € zzgl. 19% MwSt., zzgl. Versand"), "119.00"),
        ("kauppa.fi", "fi", price("100,00 € (alv 0 %)"), "125.50"),
        ("veikals.lv", "lv", price("<b>100,00 €</b> <span>bez PVN</span>"), "121.00"),
        ("trgovina.si", "sl", price("100,00 € brez DDV"), "122.00"),
        ("trade.com", "en", price("£100.00 ex. VAT"), "120.00"),
        ("boutique.fr", "fr", price("100,00 € HT"), "120.00"),
    ],
)
def test_a_net_only_shop_gets_its_countrys_vat(host, language, body, gross, marked_up):
    found = read(body, *TAXED, host=host, language=language, marked_up=marked_up)
    assert found == (gross, "100.00", True)


@pytest.mark.parametrize("marked_up", [None, "100.00"])
def test_a_net_amount_of_an_unknown_country_is_no_price(marked_up):
    found = read(price("€100 + VAT"), *TAXED, host="b2b.com", language="en", marked_up=marked_up)
    assert found == (None, "100.00", False)


@pytest.mark.parametrize("marked_up", [None, "100.00"])
@pytest.mark.parametrize(
    "body",
    [
        price("100,00 € excl. shipping"),
        price("100,00 € inkl. MwSt., zzgl. Versand"),
        price("100,00 € sh km"),
        price("100,00 € <span>kuni 40 + km</span>"),
        price("Netto 500 g: 100,00 €"),
        price("100,00 €") + "<p>Ex Tax: 100,00 €</p>",
        price("100,00 €") + "<p>Tarne 4,00 € + km</p>",
        price("100,00 €") + "<p>Transpordile lisandub käibemaks</p>",
        price("100,00 €") + '<a href="?km=0">Hinnad ilma käibemaksuta</a>',
        price("100,00 €") + "<footer><p>Show prices without VAT</p></footer>",
        price("100,00 €") + "<footer><p>Preise ohne MwSt. gemäß §19</p></footer>",
    ],
)
def test_no_vat_is_added_for_words_about_something_else(body, marked_up):
    assert read(body, *TAXED, marked_up=marked_up) == ("100.00", None, False)


@pytest.mark.parametrize("marked_up", [None, "100.00", "124.00"])
@pytest.mark.parametrize(
    "body",
    [
        price("100,00 € km-ta 124,00 € km-ga"),
        price("124,00 € (km-ta 100,00 €)"),
        price("100,00 € + km") + "<p>Koos käibemaksuga 124,00 €</p>",
        price("100,00 €") + "<p>124,00 € sisaldab käibemaksu</p>",
        price("100,00 €") + "<p>Lõplik summa 124,00 €</p>",
    ],
)
def test_the_shown_gross_amount_beats_the_net_one(body, marked_up):
    assert read(body, *TAXED, marked_up=marked_up) == ("124.00", "100.00", False)


def test_markup_with_vat_needs_none_added():
    assert read(price("100 € + km"), *TAXED, marked_up="124") == ("124.00", "100.00", False)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (price("124,00 €"), ("124.00", "100.00", False)),
        (price("100,00 €"), ("100.00", None, False)),
        ("", ("124.00", "100.00", True)),
    ],
)
def test_markup_flagged_as_net(body, expected):
    flagged = {"priceSpecification": {"price": "100", "valueAddedTaxIncluded": False}}
    assert read(body, *TAXED, marked_up=flagged) == expected


def test_a_net_sale_has_vat_on_both_prices():
    body = price("<del>120,00 €</del> <ins>100,00 €</ins> + km")
    assert read(body, "price", "regular_price") == ("124.00", "148.80")


@pytest.mark.parametrize("shown", ["10,00 € + km", "12,40 €"])
def test_every_variant_gets_vat(shown):
    variants = [{"sku": "S1", "price": "10"}, {"sku": "L2", "price": "20"}]
    found = [(each.price, each.net_price) for each in offers(price(shown) + BUY, variants)]
    assert found == [(Decimal("12.40"), 10), (Decimal("24.80"), 20)]


@pytest.mark.parametrize(
    ("rule", "body", "gross"),
    [
        ("vat_rate = 9", price("100 € + km"), "109.00"),
        ('net_price = "p"', price("100 €"), "124.00"),
    ],
)
def test_rules_for_a_net_only_shop(tmp_path, rule, body, gross):
    (path := tmp_path / "rules.toml").write_text(f'["pood.ee"]\n{rule}')
    assert read(body, *TAXED, rules=read_rules(path)) == (gross, "100.00", True)


@pytest.mark.parametrize("marked_up", [None, "12.50", "9.99"])
@pytest.mark.parametrize(
    "body",
    [
        price("12,50 €") + "<p>Kliendikaardiga <b>9,99 €</b></p>",
        "<p>Цена по карте: 9,99 €</p>" + price("12,50 €"),
        price("<s>12,50 €</s>") + '<p class="loyalty-price">9,99 €</p>',
        "<p>Cena za člane kluba <b>9,99 €</b></p><p>Redna cena 12,50 €</p>",
        price("12,50 €") + "<p>9,99 € <small>Partnerkaardiga</small></p>",
        price("12,50 €") + f"<div>{price('9,99 €')}<p>Säästukaardiga</p></div>",
        f'<div><img alt="Ar karti">{price("9,99 €")}</div>' + price("<s>12,50 €</s>"),
    ],
)
def test_a_card_price_is_kept_beside_the_price(body, marked_up):
    found = read(body, "price", "member_price", "regular_price", marked_up=marked_up)
    assert found == ("12.50", "9.99", None)


@pytest.mark.parametrize("marked_up", [None, "9.99"])
def test_a_card_price_alone_is_not_the_price(marked_up):
    found = read(price("Kliendikaardiga 9,99 €"), "price", "member_price", marked_up=marked_up)
    assert found == (None, "9.99")


def test_a_bonus_on_the_card_is_no_card_price():
    assert read(price("12,50 €") + "<p>Kliendikaardile kogud 0,25 €</p>", "member_price") is None


@pytest.mark.parametrize("body", ["", price("<s>12,50 €</s> 9,99 €")])
@pytest.mark.parametrize(
    ("kind", "expected"), [("LOYALTY_PRICE", ("12.50", "9.99")), ("DISCOUNT", ("9.99", None))]
)
def test_data_whose_price_needs_a_card(body, kind, expected):
    data = {"title": "Alpa 15", "price": 9.99, "promotion": {"type": kind, "oldPrice": 12.5}}
    head = f"<script>window.product = {json.dumps(data)};</script>"
    assert read(body, "price", "member_price", head=head) == expected


@pytest.mark.parametrize("flag", ["loyaltyCardRequired", "clubCardRequired", "membersOnly"])
def test_markup_whose_price_needs_a_card_by_the_pages_data(flag):
    data = {"title": "Alpa 15", "price": 9.99, "oldPrice": 12.5, flag: True}
    head = f"<script>window.product = {json.dumps(data)};</script>"
    found = read("", "price", "member_price", head=head, marked_up={"price": "9.99"})
    assert found == ("12.50", "9.99")


def test_markup_gives_a_members_price_and_a_unit_price():
    member = {"price": "9.99", "validForMemberTier": {"name": "Gold"}}
    per_unit = {"price": "2.50", "referenceQuantity": {"value": "100", "unitCode": "GRM"}}
    offer = {"price": "12.50", "priceSpecification": [member, per_unit]}
    found = read("", "price", "member_price", "unit_price", "unit", marked_up=offer)
    assert found == ("12.50", "9.99", "25.00", "kg")


@pytest.mark.parametrize(
    "words",
    [
        "Osta 3, maksa 2",
        "Osta 2 tk <b>20,00 €</b> eest",
        "2 tk = 20,00 €",
        "3 for 2",
        "1+1",
        "2 + 1 gratis",
        "3 по цене 2",
        "При покупке 2 шт. скидка 20%",
        "Buy one, get one free",
        "买二送一",
    ],
)
def test_a_multi_buy_offer_is_kept_in_the_shops_words(words):
    found = read(f'<div class="tag">{words}</div>' + price("12,50 €"), "price", "promotion")
    assert found == ("12.50", words.replace("<b>", "").replace("</b>", ""))


@pytest.mark.parametrize(
    "words",
    [
        "Kõlarid 2+1 süsteem",
        "Купить в 1 клик",
        "Osta 50 € eest, tarne tasuta",
        "Osta 3 osas, 0% intress",
    ],
)
def test_other_words_are_no_promotion(words):
    assert read(price("12,50 €") + f"<p>{words}</p>", "promotion") is None


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("<p>25,00 €/kg</p>", ("25.00", "kg")),
        ("<p>(2,50 € / 100 ml)</p>", ("25.00", "l")),
        ("<p>1 kg = 25,00 €</p>", ("25.00", "kg")),
        ("<p>Liitrihind: 25,00 €</p>", ("25.00", "l")),
        ("<p>25,00 € за м²</p>", ("25.00", "m2")),
        ("<p>Kliendikaardiga 9,99 €</p><p>19,98 €/kg</p>", (None, None)),
        ('<p>500 g <span class="per-unit">25,00 €</span></p>', (None, None)),
        ("<p>$2.00 per oz</p>", (None, None)),
    ],
)
def test_the_shops_own_unit_price(shown, expected):
    assert read(price("12,50 €") + shown, "unit_price", "unit") == expected


@pytest.mark.parametrize(
    ("marked_up", "body", "paid"),
    [
        (
            "20",
            price('<del>20 €</del> <span class="x">Sākotnējā: 20 €</span> <ins>15 €</ins>'),
            "15.00",
        ),
        ("20", price("<span>20,00 €</span> <span>15,00 €</span> <i>-25%</i>"), "15.00"),
        ("15", price("20,00 €"), "20.00"),
        ("5.70", price("19,90 €") + "<select><option>250 g 5,70 €</option></select>", "19.90"),
        ("10", price("20,00 €") + '<p class="price" hidden>10,00 €</p>', "20.00"),
        # The page's amount is misread, is in another currency, or is no price.
        ("12.99", price("1299"), "12.99"),
        ("12.99", price("12 €"), "12.99"),
        ({"price": "20", "priceCurrency": "USD"}, price("18,00 €"), "20.00"),
        ("219", price("7,30 €"), "219.00"),
        ("20", "<p>Graveerimine 15,00 €</p>", "20.00"),
    ],
)
def test_the_plainly_shown_price_beats_markup(marked_up, body, paid):
    assert read(body, "price", marked_up=marked_up) == paid


@pytest.mark.parametrize(
    ("start", "end", "paid"),
    [("2001-01-01", "2001-01-31", 20), ("2991-01-01", "", 20), ("2001-01-01", "2991-01-31", 10)],
)
def test_a_sale_counts_only_within_its_dates(start, end, paid):
    sale = {"price": "10", "priceType": "SalePrice", "validFrom": start, "validThrough": end}
    assert offers("", {"price": "20", "priceSpecification": sale})[0].price == paid
    tags = {"price:amount": 20, "sale_price:amount": 10}
    tags |= {"sale_price_dates:start": start, "sale_price_dates:end": end}
    head = "".join(f'<meta property="product:{k}" content="{v}">' for k, v in tags.items())
    assert offers("", head=head)[0].price == paid


@pytest.mark.parametrize(
    ("body", "availability"),
    [
        ('<p class="stock">Нет в наличии</p>', "OutOfStock"),
        ('<button class="add-to-cart" disabled>Sold out</button>', "OutOfStock"),
        ("<p>Tartu: otsas</p>" + BUY, "InStock"),
        ('<p class="stock" hidden>Laost otsas</p>', "InStock"),
    ],
)
def test_a_sold_out_page_beats_markup(body, availability):
    offer = {"price": "20", "availability": "InStock"}
    assert read(price("20 €") + body, "availability", marked_up=offer, buy="") == availability


@pytest.mark.parametrize(
    ("host", "language", "body", "paid", "currency"),
    [
        ("a.si", "sl", "<p>Že od 9,10 € na 24 delov</p>" + price("1.219,00 €"), "1219.00", "EUR"),
        ("a.hr", "hr", price("1.299,00 HRK"), "1299.00", "HRK"),
        (
            "a.hr",
            "hr",
            price("Najniža cijena u 30 dana: 9,00 €") + price("12,00 €"),
            "12.00",
            "EUR",
        ),
        ("a.gr", "el", price("18,25 € ανά μήνα") + price("219,00 €"), "219.00", "EUR"),
        ("a.si", "sl", price("<i>89,00 €</i> <b>69,00 €</b>"), "69.00", "EUR"),
        ("a.hr", "hr", price("Vaša cijena: 69,00 €") + price("519,88 kn"), "69.00", "EUR"),
        ("a.rs", "sr", price("1.299 din."), "1299.00", "RSD"),
        ("a.com", "en", '<p class="price--withoutTax">$24.00</p>', "24.00", "USD"),
        ("a.ba", "bs", price("25,90 KM"), "25.90", "BAM"),
        ("a.hu", "hu", price("Törzsvásárlói ár 900 Ft") + price("1 290 Ft"), "1290.00", "HUF"),
        ("a.ru", "ru", price("90 р."), "90.00", "RUB"),
        ("a.ru", "ru", "<p>Цена: <b>1 290</b></p>", "1290.00", None),
        ("a.by", "ru", price("35,50 руб."), "35.50", "BYN"),
        ("a.com", "zh", "<p>市场价：￥399</p><p>售价：￥299.00</p>", "299.00", "CNY"),
        ("a.com.tw", "zh", "<p>原價NT$1,500</p><p>特價NT$1,299</p>", "1299.00", "TWD"),
        ("a.com", "ja", price("¥1,980"), "1980.00", "JPY"),
        ("a.com", "sv", price("1 299 kr"), "1299.00", "SEK"),
        ("a.com", "en", price("2,190.00 ARS"), "2190.00", "ARS"),
        ("a.co.id", "id", price("Rp 150.000"), "150000.00", "IDR"),
        ("a.ch", "de", price("CHF 1’299.–"), "1299.00", "CHF"),
        ("a.de", "de", price(",79 €"), "0.79", "EUR"),
    ],
)
def test_prices_in_other_languages(host, language, body, paid, currency):
    assert read(body, "price", "currency", host=host, language=language) == (paid, currency)


def test_a_price_attribute_outside_any_item():
    tags = '<meta itemprop="price" content="259.99"><meta itemprop="priceCurrency" content="PLN">'
    assert read(tags + "<p>SKU: AB-1001</p>", "price", "currency") == ("259.99", "PLN")


def test_a_price_that_the_summary_repeats_shows_a_product():
    head = '<meta name="description" content="Alpa 15 po ceni 120,00 €">'
    assert read(price("120,00 €"), "price", head=head, buy="") == "120.00"
    assert not offers(price("120,00 €"))


LINES = st.builds(
    str.format,
    st.sampled_from(["<p>{} {} {}</p>", '<p class="price">{}<b>{}</b>{}</p>', "{}<s>{}</s>{}"]),
    st.sampled_from(["", "Hind:", "Klubihind", "km-ta", "–", "-20%", "Tavahind", "1 kg ="]),
    st.sampled_from(["10 €", "12,40 €", "8,00 €", ",79 €", "0,000001 €", "999999999990 €", "10"]),
    st.sampled_from(["", "+ km", "km-ga", "/kg", "/0 g", "/1 g", "kuus", "Osta 3, maksa 2"]),
)


@given(st.lists(LINES, max_size=4), st.sampled_from([None, "10", "12.40"]))
def test_the_prices_of_any_page_go_together(lines, marked_up):
    for offer in offers("".join(lines) + BUY, marked_up):
        assert not offer.is_vat_computed or offer.net_price <= offer.price
        assert (offer.unit is None) == (offer.unit_price is None)
        if offer.price:
            assert (offer.member_price or 0) < offer.price < (offer.regular_price or 10**12)
            assert (offer.net_price or 0) <= offer.price
