"""Pairs that are the same, possibly the same, other packs of one article, or different."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.dedup.products.blocking.sorted_neighbourhood import careful_rule
from shopsift.dedup.products.matcher import Matcher
from shopsift.dedup.products.record import Listing, Reason, Record
from shopsift.dedup.products.rules import exact_match
from shopsift.store.model_files import read_model
from training.markets import market

MODEL = read_model(None)
BARCODE = "04740019000017"


def offers(*rows, gtin=None):
    """Return a listing in a shop of its own for each name, or tuple of a name and a price."""
    rows = [row if isinstance(row, tuple) else (row, None) for row in rows]
    return [
        Listing(f"x{n}", f"shop{n}.test", name, price=price, gtin=gtin)
        for n, (name, price) in enumerate(rows)
    ]


def matcher_of(listings):
    own = [each for each in listings if not each.is_translation]
    records = [
        e.record._replace(name=e.name.lower(), price=e.price and f"{e.price:09}") for e in own
    ]
    return Matcher(listings, list(exact_match.link_gtins(records)), MODEL)


def answer(listings, one="x0", other="x1"):
    clusters = matcher_of(listings).run()
    leaders = clusters.leaders()
    if leaders.get(one, one) == leaders.get(other, other):
        return "same"
    relations = {e.relation for e in clusters.edges if {e.left, e.right} == {one, other}}
    return min(filter(None, relations), default="different")


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (("Aiakäru Roheline", 49), ("Pesupulber Ariel 2 kg", 15), "possible"),
        (("Šampoon 250 ml", 9.9), ("Mahl 250 ml", 0.8), "possible"),
        ("Naiste sall punane", "Naiste kummikud punane", "possible"),
        ("Vihmavari", "Сковорода чугунная 28 см", "possible"),
        (("Gin Crafters 70 cl", 25), ("Gin Crafters 70 cl kast", 290), "possible"),
        ("Lamp with a shade", "Pillow with feathers", "possible"),
        ("Корзина для белья", "Корм для птиц", "possible"),
        (("Seep Orto 100 g", 1), ("Küpsis Selga 100 g", 1.2), "possible"),
        (("Õlu Alexander 0,5 l", 1.4), ("Õlu Alexander 0,5 l kohver", 9), "possible"),
        (("Šampoon Elvital 250 ml", 4), ("Šampoon Elvital 250 ml topeltpakk", 7), "possible"),
        ("Kohuke Tere vaarika 40 g", "Kohuke Tere mango 40 g", "possible"),
        ("Tüümian Meira 4g", "Tüümian Meira 14g", "possible"),
        ("Google Pixel 8", "Google Pixel 8 open-box", "different"),
        ("Телефон Nokia 3310", "Телефон Nokia 3310 (БУ)", "different"),
        (("Mahl Aura 1 l", 1), ("Mahl Aura 1 l kampaania", 1.9), "same"),
        ("Heinz ketšup 570 g", "Heinz ketšup 1 kg", "possible"),
        ("Monster Energy 0,5 l", "Monster Energy 12 x 0,5 l", "other_pack"),
        ("Вода Боржоми 0,5 л", "Вода Боржоми 0,5 л, 12 шт", "other_pack"),
        (("Kohuke Alma 40 g", 0.5), ("Kohuke Alma 40 g 10 tk", 4.5), "other_pack"),
        (("Patarei Varta AA", 0.9), ("Patarei Varta AA 4-pack", 3.2), "other_pack"),
        ("Apple iPhone 13 128GB", "Kasutatud Apple iPhone 13 128GB", "different"),
        ("Samsung Galaxy S21", "Samsung Galaxy S21 б/у", "different"),
        (("Lipton must tee 40 g", 2), ("Lipton must tee 20 pk 40 g", 2.2), "same"),
        ("Piim 2,5% 1 l", "Молоко 2,5% 1 л", "same"),
        (("Veekeetja 1,7 l", 25), ("Electric kettle 1.7 l", 29), "same"),
        ("Kohv Löfbergs", "Кофе Лефбергс молотый", "same"),
        ("Maasikamoos", "Moos maasikatest", "same"),
        ("Bosch KGN39VLEB külmik 2,03 m", "Bosch KGN39VLEB fridge 60 cm", "same"),
    ],
)
def test_a_shared_barcode(one, other, expected):
    assert answer(offers(one, other, gtin=BARCODE)) == expected
    assert answer(offers(other, one, gtin=BARCODE)) == expected


@given(st.permutations(range(5)))
def test_a_pack_among_singles_parts_none_of_them(order):
    rows = [("Saku Rock 0,5 l", 1.2), ("Õlu Rock Saku 500ml", 1.4), ("Saku Rock 6x0,5l", 7)]
    rows += [("SAKU ROCK õlu 6 x 500 ml", 7.5), ("Saku Rock 24 x 0,5 l", 8)]
    listings = [
        e._replace(offer_id=str(n)) for n, e in zip(order, offers(*rows, gtin=BARCODE), strict=True)
    ]
    leaders = matcher_of(listings).run().leaders()
    found = [leaders.get(each.offer_id, each.offer_id) for each in listings]
    assert [found.index(each) for each in found] == [0, 0, 2, 2, 4]


def test_one_wrong_barcode_parts_no_others():
    listings = offers(("Teler", 12), ("Vihmavari must", 11), ("Зонт чёрный", 14), gtin=BARCODE)
    assert matcher_of(listings).run().leaders() == {"x1": "x1", "x2": "x1"}


def test_the_offers_under_one_barcode_do_not_vouch_for_each_other():
    listings = offers("Aiakäru", "Pesupulber Ariel", "Ariel pesupulber", "Pesupulber", gtin=BARCODE)
    assert matcher_of(listings).run().leaders() == dict.fromkeys(("x1", "x2", "x3"), "x1")


def test_a_doubted_barcode_is_no_label_and_keeps_nothing_apart():
    listings = offers("Tere piim 1 l", "Tere piim 6 x 1 l", gtin=BARCODE)
    listings.append(Listing("x2", "c.test", "Piim Tere 6x1L", gtin="04740019000024"))
    assert not matcher_of(listings).barcode_labels()[0].any()
    assert answer(listings, "x1", "x2") == "same"


def test_a_shops_own_translations_vouch_for_a_barcode():
    pair = offers("Veekeetja", "Чайник", gtin=BARCODE)
    taught = []
    for number, brand in enumerate(("Aurik", "Tefal")):
        own = Listing(f"t{number}", "c.test", f"Veekeetja {brand}")
        taught += own, own._replace(name=f"Чайник {brand}", is_translation=True)
    assert (answer(pair), answer(pair + taught)) == ("possible", "same")


def test_packs_without_barcodes_are_related():
    assert answer(offers("Evian vesi 1,5 l", "Vesi Evian 6 x 1,5 l")) == "other_pack"


def test_many_wrong_barcodes_do_not_make_two_languages():
    ours, theirs = (
        "padi vaas tekk lamp peegel kardin kauss taldrik kahvel kell vaip",
        "haamer labidas ratas telk kiiver saag redel voolik pang reha kirves",
    )
    names = [
        *zip(ours.split(), theirs.split(), strict=True),
        *[(f"Alma jogurt {n}",) * 2 for n in range(20)],
    ]
    listings = [
        Listing(f"{shop}{n}", shop, name, gtin=f"0474{n:010}")
        for n, pair in enumerate(names)
        for shop, name in zip("ab", pair, strict=True)
    ]
    assert (answer(listings, "a0", "b0"), answer(listings, "a20", "b20")) == ("possible", "same")


def test_a_cheap_offer_with_an_extra_word_is_no_match_by_code():
    machine = "Nilfisk VP300HEPA", 200
    assert answer(offers(machine, ("Nilfisk VP300HEPA voolik", 40))) != "same"
    assert answer(offers(machine, ("Nilfisk VP300HEPA tolmuimeja", 190))) == "same"


@pytest.mark.parametrize(
    ("mpn", "expected"), [("DWE4157-QS", "same"), ("DWE4158-QS", "apart"), ("7311", "same")]
)
def test_two_part_numbers_of_one_series_stay_apart(mpn, expected):
    one, other = offers("DeWalt nurklihvija 900 W", "Nurklihvija DeWalt 900W")
    found = answer([one._replace(mpn="DWE4157QS"), other._replace(mpn=mpn)])
    assert (found == "same") == (expected == "same")


def test_brands_that_share_a_parts_code_stay_apart():
    one, other = offers("Radeon RX7600XT 16GB", "Videokaart Radeon RX7600XT 16GB")
    assert answer([one._replace(brand="Sapphire"), other._replace(brand="XFX")]) != "same"


LOOK_ALIKES = [
    ("Fazer šokolaad 200 g", "Сок Fazer 200 г"),
    ("Bose QC45BLK2", "Bose QC45BLK2 ümbris"),
    ("Acer Aspire i7-1255U 16GB", "Asus Vivobook i7-1255U 16GB"),
    ('Nippel 3/4"', 'Nippel 1 3/4"'),
    ("Igora Royal 6/4 60 ml", "Igora Royal 4/6 60 ml"),
    ("Majirel 8.3", "Majirel 8.30"),
    ("Sony PlayStation 5 konsool", "Sony PlayStation 5 Portal konsool"),
    ("Andrus Kivirähk Rehepapp", "Andrus Kivirähk Rehepapp näidend"),
    ("Alma jogurt 380 g", "Alma jogurt müsliga 380 g"),
    ("Шоколад Алёнка 100 г", "Шоколад Алёнка с фундуком 100 г"),
    ("Hasbro Monopoly lauamäng", "Hasbro Monopoly Fortnite lauamäng"),
    ("Apple iPhone nutitelefon", "Apple iPhone SE nutitelefon"),
    ("Kaerahelbed Xtra 500 g", "Veski Mati kaerahelbed 500 g"),
    ("Fruuti õunamahl 750ml", "Porgandi-õunamahl, FRUUTI, 750 ml"),
]


@pytest.mark.parametrize(("one", "other"), LOOK_ALIKES)
def test_a_small_store_takes_no_extra_word_for_wording(one, other):
    assert answer(offers((one, 5), (other, 5.5))) != "same"


def test_an_extra_word_leaves_a_possible_match():
    assert answer(offers(*LOOK_ALIKES[2])) == "possible"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Felix tšillikaste 350 g", "Tshillikaste, FELIX, 350g"),
        ("Tere kohupiimakreem mustika 150g", "Tere kohup.kreem mustika 150 g"),
        ("Aura multinektar 50% 1L", "Multinektar Aura 1 l"),
        ("Gloria kreekapähkliõli 0.5L", "Gloria kreeka pähkli õli 500 ml"),
        ("Martini Bianco 0,5 l", "Мартини Бьянко 500 мл"),
        ("Dilmah tee 20x1,5g", "Tee Dilmah 30 g"),
    ],
)
def test_a_small_store_joins_other_spellings(one, other):
    assert answer(offers((one, 5), (other, 5.5))) == "same"


def test_a_store_of_tidy_matches_is_careful_too():
    listings, _ = market(5002, 800)
    tidy = [
        each._replace(offer_id=f"{shop}{each.offer_id}", shop=f"shop{shop}.test")
        for each in listings
        if each.shop == listings[0].shop
        for shop in (0, 1)
    ]
    for number, pair in enumerate(LOOK_ALIKES):
        tidy += (e._replace(offer_id=f"{e.offer_id}.{number}") for e in offers(*pair))
    leaders = matcher_of(tidy).run().leaders()
    assert len(leaders) > 80
    assert [each for each in leaders if each.startswith("x")] == []


def two_shops(rng, extra):
    """Return listings of the same goods in two shops, the second of which adds a word to each."""
    names = [
        f"{''.join(rng.choices('bdkmpt', k=1))}{''.join(rng.choices('aeioulnrs', k=6))} {size} g"
        for size in range(100, 500, 10)
    ]
    return [
        Listing(f"{shop}{number}", shop, f"Farmi {name} {extra * (shop == 'b')}")
        for number, name in enumerate(names)
        for shop in "ab"
    ]


def test_sure_matches_show_which_words_are_wording():
    pair = [
        Listing("x0", "a", "Alma keefir 1 kg"),
        Listing("x1", "b", "Alma keefir 1 kg kilepakis"),
    ]
    assert answer(pair) == "possible"
    assert answer(pair + two_shops(random.Random(0), "kilepakis")) == "same"


def test_a_shops_own_name_is_a_brand_in_a_store_of_any_size():
    store = [
        e._replace(shop={"a": "maxima.test"}.get(e.shop, e.shop))
        for e in two_shops(random.Random(0), "uus")
    ]
    pair = [Listing("x0", "maxima.test", "Riis 1 kg maxima"), Listing("x1", "b", "Riis 1 kg uus")]
    assert answer(store + pair) != "same"


@pytest.mark.parametrize(("price", "reason"), [("19.00 EUR", Reason.IMAGE), ("49.00 EUR", None)])
def test_one_picture_does_not_join_a_shops_two_prices(price, reason):
    one = Record("1", "a", "sõrmus helena", "19.00 EUR", image="a/1.jpg")
    assert (
        careful_rule(one, one._replace(offer_id="2", name="sõrmus heleena", price=price)) == reason
    )
