"""Recognising columns by their headings' words and by their values."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.importers.tables.columns import recognise
from tests.importers.test_tables import entries, problems, read

HEADINGS = {
    "name": """name; Product Name; Title; item name; Kauba nimi; Tootenimetus; NIMETUS; Pealkiri;
        Наименование товара; Номенклатура; Товар; productName; PRODUCTNAME; Preces nosaukums;
        Prekės pavadinimas; Tuotteen nimi; Tuotenimi; Artikelbezeichnung; Nazwa towaru; Toode;
        Název produktu; Name (EN); Toote nimi eesti keeles; item""",
    "price": """price; Jaehind km-ga; Price (tax incl.); Оптовая цена; PRICE_VAT; @price; Hind;
        prices.retail; Müügihind (€); Hind koos käibemaksuga; цена с НДС,руб; Цена, р.; Стоимость;
        Цена за шт.; Hind/tk; Unit price; Cena ar PVN; Kaina su PVM; Myyntihinta sis. alv; Preis;
        Verkaufspreis inkl. MwSt.; Cena brutto; Cena s DPH; priceWithVat; Hind km-ga 24%; Prix TTC;
        Розница; Selling price; product price; Variant Price; Bruttopreis; Hinta; Jaemüügihind""",
    "net_price": """Hind KM-ta; km-ta hind; Price (tax excl.); цена без НДС,руб; Netohind; Prix HT;
        Cena bez PVN; Kaina be PVM; Hinta alv 0%; Nettopreis; Cena netto; price ex VAT; net_price;
        Hind ilma käibemaksuta; Hind käibemaksuta; Preis zzgl. MwSt; Price w/o VAT""",
    "sale_price": """sale_price; Soodushind; Kampaaniahind; Цена со скидкой; Цена по акции;
        Акционная цена; discounted price; discount price; special_price; Angebotspreis;
        Cena promocyjna; Akční cena; Tarjoushinta; Akcijas cena; Цена распродажи""",
    "regular_price": """Tavahind; Vana hind; oldprice; Compare-at price; RRP; Старая цена; РРЦ;
        Цена до скидки; Täishind; Regulärer Preis; list price; Базовая цена; Soovituslik jaehind""",
    "member_price": """Kliendihind; Kliendikaardi hind; Hind kliendikaardiga; Püsikliendi hind;
        Цена по карте; Клубная цена; loyalty price; member_price""",
    "gtin": """EAN-kood; attrs.EAN; EAN13; Triipkood; Штрих-код; ШК; Svītrkods; Brūkšninis kodas;
        Kod kreskowy; Čárový kód; GTIN, UPC, EAN, or ISBN; eankood; Bar code; Viivakoodi""",
    "sku": """SKU; Kauba kood; Tootekood; Артикул; Код товара; Artikelnummer; Art.-Nr.; Preces kods;
        Tuotekoodi; Kod produktu; item number; Reference; Artikli nr; Kood; Variant SKU""",
    "mpn": "MPN; Tootja kood; Артикул производителя; Manufacturer part number; Kod producenta",
    "brand": "Brand; brand.name; Kaubamärk; Bränd; Tootja; Торговая марка; Hersteller; Vendor",
    "category": "Category; category.name; Tootegrupp; Kategooriad; Группа; CATEGORYTEXT; Раздел",
    "availability": "Laoseis; Saadavus; In stock?; Остаток; В наличии; Lagerbestand; stock_status",
    "url": "link; Toote link; Ссылка на товар; productUrl; page url; Aadress",
    "image_url": "IMGURL; imgs.main.@url; Pildi link; image_link; Фото; Pildid; Image Src",
    "currency": "Valuuta; currencyId; priceCurrency; Валюта; currency code",
    "sale_start": "Date sale price starts; special_from_date; Soodushinna alguskuupäev",
    "sale_end": "sale_end; Soodushinna lõpukuupäev; Дата окончания скидки; special_price_to_date",
    None: """Sisseostuhind; Ostuhind km-ta; Omahind; Cost per item; Cost price; Закупочная цена;
        Einkaufspreis; Cena zakupu; delivery.price; DELIVERY_PRICE; shipping.price; Tarnehind;
        Стоимость доставки; Versandkosten; Price per kg; Kilohind; Hind €/kg; Цена за кг; Grundpreis;
        Allahindlus; Скидка, %; Discount amount; KM summa; Сумма НДС; VAT amount; Pant; Pandi hind;
        Kogus; Weight; Вес, кг; Summa; Total price; Hinnang; Hinnakiri; price_type; category_id;
        categoryId; category_link; DELIVERY_DATE; availability_date; created_at; pubDate; brand.id;
        images.name; store_name; filename; product_id; Meta title; Monthly price; Hinnaklass""",
}


@pytest.mark.parametrize("field", HEADINGS)
def test_a_heading_is_known_by_its_words(field):
    headings = [" ".join(each.split()) for each in HEADINGS[field].split(";")]
    wrong = {it: list(recognise([it], {})) for it in headings}
    assert {it: found for it, found in wrong.items() if found != [field] * bool(field)} == {}


@pytest.mark.parametrize(
    ("headings", "cells", "price"),
    [
        ("Ostuhind;Hulgihind;Jaehind", "5;7;9", "9.00"),
        ("Hind km-ta;KM;Hind km-ga", "10;2,40;12,40", "12.40"),
        ("Оптовая цена;Розничная цена", "200;300", "300.00"),
        ("Оптовая цена;РРЦ", "200;300", "300.00"),
        ("Закупочная цена;Оптовая цена", "100;200", "200.00"),
        ("Цена от 10 шт;Цена", "90;100", "100.00"),
        ("Hind €/kg;Hind;Pant", "4;2;0,10", "2.00"),
        ("Цена от 10 шт;Цена до 10 шт", "90;100", "100.00"),
        ("Hind km-ta;Neto;Bruto", "10;0,25;0,40", "12.40"),
        ("Nettohinta;Ovh alv 25,5%", "10;25,10", "25.10"),
        ("Unit price;Price", "4;2", "2.00"),
        ("Hulgihind km-ga;Jaehind km-ta", "8;10", "12.40"),
        ("Hind km-ta;Soovituslik jaehind", "5;9,90", "9.90"),
        ("PRICE;PRICE_VAT", "100;121", "121.00"),
        ("Hind 1;Hind 2", "10;12,40", "12.40"),
        ("Hind 1;Hind 2", "10;11", None),
        ("Цена, руб;Цена, USD", "900;10", "900.00"),
        ("Hind km-ta;KM %", "10;9", "10.90"),
        ("Hind km-ta;Soodushind km-ta;Hind km-ga", "10;5;12,40", "6.20"),
        ("price_cents", "1250", "12.50"),
        ("Kogus;EUR", "3;12", "12.00"),
        ("Sisseostuhind;Kaal", "3,50;0,25", None),
        ("Hind;Soodushind;Soodushind alates kuupäevast", "10;5;01.01.2099", "10.00"),
        ("Hind;Soodushind;Soodushind kuni", "10;5;01.01.2020", "10.00"),
        ("Hind;Soodushind;Soodushind kuni", "10;5;01.01.2099", "5.00"),
        ("Hind;Soodushind;Kampaania periood", "10;5;01.01.2020 - 31.01.2020", "10.00"),
    ],
)
def test_the_price_is_the_retail_one_with_vat(headings, cells, price):
    assert read(f"Nimetus;{headings}\nKann;{cells}", fields=["price"]) == [(price,)]


def test_the_order_of_columns_does_not_choose_the_price():
    kinds = {"Ostuhind": "1", "Hulgihind": "2", "Hind km-ta": "5", "Jaehind": "6,20", "Pant": "3"}

    @given(st.permutations([*kinds.items(), ("Kauba nimi", "Kann")]))
    def check(pairs):
        headings, cells = zip(*pairs, strict=True)
        assert headings[recognise(headings, {}, [cells])["price"][0]] == "Jaehind"

    check()


@given(
    st.lists(st.text(max_size=20), max_size=5), st.lists(st.lists(st.text(max_size=8)), max_size=3)
)
def test_no_column_has_two_fields(headings, sample):
    positions = [at for each in recognise(headings, {}, sample).values() for at in each]
    assert len(positions) == len(set(positions))
    assert all(at < len(headings) for at in positions)


ROWS = """\
1;Savist kann 1 l;4740000000018;12,50;EUR;in stock;https://a.ee/kann;https://a.ee/1.jpg
2;Malmpann 28 cm;4006381333931;34,90;EUR;out of stock;https://a.ee/pann;https://a.ee/2.jpg
"""


@pytest.mark.parametrize("headings", ["", "Sıra;Açıklama;Çizgi;Tutar;Birim;Durum;Sayfa;Resim\n"])
def test_values_tell_what_headings_do_not(headings):
    fields = ("name", "gtin", "price", "currency", "availability", "url", "image_url")
    assert [";".join(each) for each in read(headings + ROWS, fields=fields)] == [
        "Savist kann 1 l;4740000000018;12.50;EUR;InStock;https://a.ee/kann;https://a.ee/1.jpg",
        "Malmpann 28 cm;4006381333931;34.90;EUR;OutOfStock;https://a.ee/pann;https://a.ee/2.jpg",
    ]


@pytest.mark.parametrize("headings", ["Item;Description;Price", "Code;Artikel;Preis"])
def test_a_description_or_an_article_may_be_the_name(headings):
    table = f"{headings}\nK-1;Clay jug 1 l;5\nP-28;Iron pan 28 cm;7"
    assert read(table, fields=("sku", "name")) == [
        ("K-1", "Clay jug 1 l"),
        ("P-28", "Iron pan 28 cm"),
    ]


def offers(table, *fields, **options):
    found = (offer for entry in entries(table, **options) for offer in entry.offers)
    return [tuple(getattr(offer, field) for field in fields) for offer in found]


@pytest.mark.parametrize(
    "table",
    [
        "Kood;Nimetus;Hind\n;Köök;\nK1;Kann;5\n;Aed ja õu:;\nR1;Reha;7\n;Kokku km-ga;12\n",
        "Kood;Nimetus;Hind\n1. Köök;;\nK1;Kann;5\nVahesumma:;;5\nKood;Nimetus;Hind\n2. Aed ja õu\nR1;Reha;7\n",
        "Nimetus;Hind\nKöök\nKann;5\nИтого по разделу Köök;5\nAed ja õu\nReha;7\nGrand total;12\n",
        "Kood;Nimetus;Hind\nKöök;Köök;Köök\nK1;Kann;5\nAed ja õu;Aed ja õu;Aed ja õu\nR1;Reha;7\n",
    ],
)
def test_a_sections_title_is_a_category_and_no_offer(table):
    assert offers(table, "name", "category") == [("Kann", "Köök"), ("Reha", "Aed ja õu")]
    assert {problem for _, problem, _ in problems(table)} == {"it looks like a section's title"}


def test_an_offer_without_a_price_is_neither_a_title_nor_a_sum():
    table = "Nimetus;Hind\nKann;5\nPuulusikas;\nTotal Quartz 5W-40;30\nVAT 69;9\nKM 24%;2\n"
    assert offers(table, "name") == [
        ("Kann",),
        ("Puulusikas",),
        ("Total Quartz 5W-40",),
        ("VAT 69",),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "Наименование;Цена, руб;\n;опт;розница\nЧайник;700;900\n",
        'Наименование;"Цена\nопт, руб";"Цена\nрозница, руб"\nЧайник;700;900\n',
        "Прайс-лист\nЦены указаны в рублях\nНаименование;Цена\nЧайник;900\n",
    ],
)
def test_headings_of_two_lines_and_a_titles_currency(table):
    assert read(table, fields=("price", "currency")) == [("900.00", "RUB")]


def test_headings_of_two_rows_may_be_repeated():
    page = "Наименование;Цена;\n;опт;розница\nЧайник;700;900\n"
    assert read(page * 2, fields=["price"]) == [("900.00",)] * 2


def test_a_title_may_say_that_prices_lack_vat():
    table = "Hinnad ei sisalda käibemaksu\nNimetus;Hind\nKann;10"
    assert offers(table, "price", "net_price") == [(Decimal("12.40"), 10)]
    table = "Hinnad sisaldavad käibemaksu\nNimetus;Hind\nKann;10"
    assert offers(table, "price", "net_price") == [(10, None)]


def test_a_key_that_comes_late_in_a_feed_is_read():
    lines = ['{"name": "Kann", "price": 5}'] * 300
    lines += ['{"name": "Tass", "price": 5, "soodushind": 4, "cost": 1, "ean": "4006381333931"}']
    assert read("\n".join(lines), "a.jsonl")[-1] == ("Tass", "4.00", "4006381333931")


def test_a_variants_row_takes_the_name_above_it():
    table = "Title,Option Name 1,Option Value 1,Price\nShirt,Size,S,10\n,Size,M,11\n,Size,L,12\n"
    assert [name for name, *_ in read(table)] == ["Shirt - S", "Shirt - M", "Shirt - L"]
    assert problems("Name;Size;Price\nJug;;5\n;M;11\n") == [("line 3", "it has no name", 0)]


def test_tables_may_stand_side_by_side():
    table = "Nimetus;Hind;;Nimetus;Hind\nKann;1;;Pann;2\nTass;3;;;\n"
    assert offers(table, "name", "price") == [("Kann", 1), ("Pann", 2), ("Tass", 3)]


def test_an_unquoted_decimal_comma_is_found_before_an_empty_cell():
    [(place, problem, count)] = problems("Name,Price,Stock\nKann,12,50,\nPann,7,10\n")
    assert (place, "decimal comma" in problem, count) == ("line 2", True, 0)
