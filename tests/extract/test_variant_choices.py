"""Which of a page's lists and radio buttons choose an article, and what each choice costs."""

import pytest

from tests.extract.test_variants import BUY, offer, page, radios, read, select

FIELDS = ("name", "price", "is_from_price")
ONE, FROM = [("Kohv", "5.70", False)], [("Kohv", "5.70", True)]
SOLD_OUT_COLOUR = select("Värv", "Must", "<option disabled>Valge</option>", name="c")


def option(text, attributes):
    return f"<option {attributes}>{text}</option>"


@pytest.mark.parametrize(
    "control",
    [
        select("Masa", "100 g", option("200 g", "disabled"), "2 kg"),
        select("Tilavuus", option("1 l", 'data-sku="V-1"'), option("9 l", 'data-sku="V-9"')),
        select("Kaal", "väike - laos", "suur - laos"),
        select("Karp", "6 tk - laos", "24 tk - laos"),
        select("Masa", "100 g", "200 g (otsas)", "2 kg (+30,00 €)"),
        select("Masa", "100 g", "2 kg") + SOLD_OUT_COLOUR,
        select("Masa", "100 g", "2 kg") + select("Värv", "Must 5,70 €", "Valge 6,70 €", name="c"),
        select("Masa", "100 g", option("200 g (+2,00 €)", "selected")),
        select("Suurus", "S", option("XXL (+2,00 €)", "selected")),
        select("Masa", "100 g - 6,90 €", option("2 kg - 40,00 €", "selected")),
        select("Masa", "Kies maar", "200 g (+2,00 €)", "2 kg (+30,00 €)"),
        select("Maht", "5 GB 5,70 €/kuu", "50 GB 9,00 €/kuu"),
        select("Pakiranje", "Mala 5,70 €", "Velika 18,90 €"),
        '<p><button type="button">0,5 l</button><button type="button">5 l</button></p>',
    ],
)
def test_choices_whose_prices_are_unknown_leave_a_from_price(control):
    assert read(page(control), *FIELDS) == FROM


def test_a_from_price_is_not_given_to_every_size_or_colour():
    assert read(page(SOLD_OUT_COLOUR, "alates 5,70 €"), *FIELDS) == FROM
    assert read(page(SOLD_OUT_COLOUR, "5,70 € – 9,00 €"), *FIELDS) == FROM


@pytest.mark.parametrize(
    "control",
    [
        select("Platba", "Ihned 5,70 €", "3 krát 1,90 €"),
        select("Variant", "Egyben 5,70 €", "3 részlet 1,90 €", "6 részlet 0,95 €"),
        select("Variant", "Egyben 5,70 €", "Részletre 0,95 €/hó"),
        radios("Eenmalig 5,70 €", "Elke week 4,90 €"),
        radios("Uden bytte 5,70 €", "Med bytte 3,00 €"),
        select("Takuu", "Ei kiitos 5,70 €", "3 vuotta 7,70 €"),
        select("Toimitus", "Nouto 5,70 €", "Kotiin 9,70 €"),
        select("Ilość", "1 szt 5,70 €", "20 szt 5,00 €", "100 szt 4,00 €"),
        select("Pakend", "1 tk", "20 tk (-0,70 €)"),
        select("Pack", "1 box 5,70 € apiece", "4 boxes 5,20 € apiece"),
        select("Filter", option("Ohne", 'value=""'), "1 l (+2,00 €)", "2 l (+3,00 €)"),
        select("Farbe der Schleife", "Keine", "Rot (+1,00 €)", "Blau (+1,00 €)"),
        select("Kaugus", "10 km", "50 km"),
    ],
)
def test_terms_tiers_and_extras_leave_the_product_and_its_price(control):
    assert read(page(control), *FIELDS) == ONE


def test_an_extra_does_not_hide_the_variants():
    extra = select("Purk", "Ei soovi", "1 l (+2,00 €)", "2 l (+3,00 €)", name="e")
    packs = select("Karp", "6 tk 5,70 €", "24 tk 19,00 €")
    assert read(page(packs + extra)) == [("Kohv 6 tk", "5.70"), ("Kohv 24 tk", "19.00")]


@pytest.mark.parametrize(
    "control",
    [
        select("Maitse", "Ilma suhkruta 5,70 €", "Vanill 9,00 €"),
        select("X", "Pakk 250 gr 5,70 €", "Kott 1 kg 9,00 €"),
        select("X", "1-pack 5,70 €", "2-pack 9,00 €"),
        select("X", "XS/S", "M (+3,30 €)"),
        select("X", "1 l 5,70 € / laos", "2 l 9,00 € / otsas"),
    ],
)
def test_articles_that_only_look_like_terms_or_extras(control):
    assert read(page(control), "price") == [("5.70",), ("9.00",)]


def test_a_price_for_each_piece_may_be_that_of_a_size():
    sizes = select("Maht", "1 l 5,70 €/tk", "5 l 19,00 €/tk")
    assert read(page(sizes)) == [("Kohv 1 l", "5.70"), ("Kohv 5 l", "19.00")]


@pytest.mark.parametrize(
    "prompt",
    [
        option("Pasirinkite", 'value="0"'),
        option("Kies", "disabled selected"),
        "Pasirinkite dydį",
        "— rinktis —",
    ],
)
def test_a_prompt_in_any_language_is_no_variant(prompt):
    sizes = select("Dydis", prompt, "M", "XL (+1,00 €)")
    assert read(page(sizes)) == [("Kohv M", "5.70"), ("Kohv XL", "6.70")]


def test_surcharges_are_added_to_the_price_that_they_belong_to():
    chosen = select("Masa", "100 g", option("2 kg (+30,00 €)", "selected"))
    assert read(page(chosen)) == [("Kohv 2 kg", "35.70"), ("Kohv 100 g", "5.70")]
    colours = select("Värv", "Must", "Valge (+1,00 €)", name="c")
    assert read(page(select("Masa", "100 g 5,70 €", "2 kg 40,00 €") + colours)) == [
        ("Kohv 100 g Must", "5.70"), ("Kohv 100 g Valge", "6.70"),
        ("Kohv 2 kg Must", "40.00"), ("Kohv 2 kg Valge", "41.00"),
    ]  # fmt: skip
    every = select("Värv", "Must (+1,00 €)", "Valge (+2,00 €)")
    assert read(page(every), *FIELDS) == FROM
    assert read(page(every.replace("<select", "<select required")), "price") == [
        ("6.70",), ("7.70",)
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("control", "shown", "names"),
    [
        (radios("<b>36</b> <b>110,00 €</b>", "<b>46</b> <b>120,00 €</b>"), "", ("36", "46")),
        (select("", "EU 36 110,00 €", "EU 46 120,00 €"), "110,00 €", ("EU 36", "EU 46")),
        (select("", "80x190 110,00 €", "90x200 120,00 €"), "", ("80x190", "90x200")),
    ],
)
def test_a_size_is_not_the_thousands_of_its_price(control, shown, names):
    shop = f'<h1>Uisk</h1><p class="price">{shown}</p><p>Suurus:</p>{control}{BUY}'
    assert read(shop) == [(f"Uisk {names[0]}", "110.00"), (f"Uisk {names[1]}", "120.00")]


@pytest.mark.parametrize(
    ("shown", "price"),
    [
        ("Suurus 44 139,00 €", "139.00"),
        ("Размер: 38 990 €", "990.00"),
        ("Suurus 44 1 139,00 €", "1139.00"),
        ("King size 12 990,00 €", "12990.00"),
    ],
)
def test_a_size_before_the_only_price_is_not_its_thousands(shown, price):
    html = f'<html lang="et"><main><h1>Saabas</h1><p class="price">{shown}</p>{BUY}</main>'
    assert read(html, "price") == [(price,)]


def test_thousands_stay_with_their_price():
    shop = "<h1>Diivan</h1><p>999,00 €</p>" + select("Suurus", "M 999,00 €", "L 1 299,00 €") + BUY
    assert read(shop, "price") == [("999.00",), ("1299.00",)]


def test_choices_that_say_that_their_prices_lack_vat():
    shop = "<h1>Liim</h1>" + select("Maht", "1 l 20,00 € + km", "5 l 50,00 € + km") + BUY
    assert read(shop, "price", "net_price") == [("24.80", "20.00"), ("62.00", "50.00")]


def test_a_table_of_amounts_and_prices_gives_variants():
    row = '<tr><td>{}</td><td class="price">{} €</td></tr>'
    table = f"<table>{row.format('1 l', '8,00')}{row.format('5 l', '31,00')}</table>"
    assert sorted(read(f"<h1>Liim</h1>{table}{BUY}")) == [
        ("Liim 1 l", "8.00"),
        ("Liim 5 l", "31.00"),
    ]
    assert read(page(table), *FIELDS) == ONE


def test_each_variant_has_the_condition_that_is_chosen():
    choices = select("Zustand", "Gebraucht 5,70 €", "Neu 9,00 €")
    assert read(page(choices), "price", "condition") == [("5.70", "Used"), ("9.00", "New")]


def test_the_page_overrules_the_marked_up_price_of_the_variant_that_it_shows():
    offers = [offer("5.70", name="250 g"), offer("18.90", name="1 kg")]
    fields = ("price", "regular_price", "member_price")
    assert read(page(shown="<s>18,90 €</s> 15,00 €", offers=offers), *fields) == [
        ("15.00", "18.90", None), ("5.70", None, None)
    ]  # fmt: skip
    card = 'Hind 6,90 €</p><p class="price">Kliendikaardiga 5,70 €'
    assert read(page(shown=card, offers=offers), *fields) == [
        ("6.90", None, "5.70"), (None, None, "18.90")
    ]  # fmt: skip


def test_a_range_of_sellers_prices_for_one_article_is_no_from_price():
    sellers = {"@type": "AggregateOffer", "lowPrice": "5.70", "highPrice": "6.90"}
    shop = page(name="Kohv 250 g", gtin="4006381333931", offers=sellers)
    assert read(shop, "price", "is_from_price") == [("5.70", False)]
