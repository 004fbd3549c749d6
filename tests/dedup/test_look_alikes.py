"""Products whose names differ in one telling thing, in stores of every size."""

import random

import pytest

from shopsift.dedup.products.record import Listing
from tests.dedup.test_three_answers import BARCODE, answer, matcher_of, offers

TWO_MAKERS = [
    ("MSI GeForce RTX4060 8GB", "Asus GeForce RTX4060 8GB"),
    ("Sapphire Radeon RX7600 Pulse", "PowerColor Radeon RX7600 Fighter"),
    ("Videokaart Palit GeForce RTX3050", "Gainward GeForce RTX3050 videokaart"),
    ("Видеокарта Zotac GeForce RTX4070", "Видеокарта Inno GeForce RTX4070"),
    ("Космос CR2032 батарейка", "Фотон CR2032 батарейка"),
    ("Patarei CR2450, VARTA", "Patarei CR2450, RENATA"),
    ("kingston fury ddr4-3200 16gb", "crucial ddr4-3200 16gb"),
]
UNCLEAR_PACKS = [
    ("Marabou šokolaad 100 g", "Marabou šokolaad 100 g 5 tk"),
    ("Mars batoon 51 g", "Mars batoon 4 tk 51 g"),
    ("Корм Kitekat 85 г", "Корм Kitekat 24 шт по 85 г"),
    ("Lux soap 90 g", "Lux soap 90 g, pack of 12"),
    ("Patarei Energizer AAA", "Patarei Energizer AAA 4 tk"),
]
SWAPPED_ROLES = [
    ("Piimašokolaad Laima 200 g", "Šokolaadipiim Laima 200 g"),
    ("Kalasupp Rannarootsi 530 g", "Supikala Rannarootsi 530 g"),
    ("Šokolaad piimaga Tupla 50 g", "Piim šokolaadiga Tupla 50 g"),
    ("Молочный шоколад Победа 220 г", "Шоколадное молоко Победа 220 г"),
    ("Кофе с молоком Рогачев 380 г", "Молоко с кофе Рогачев 380 г"),
    ("Cadbury milk chocolate 250 g", "Chocolate milk Cadbury 250 g"),
    ("Hershey Milk Chocolate 300 g", "Hershey Chocolate Milk 300 g"),
    ("Petromax lamp oil", "Petromax oil lamp"),
]
RARE_WORDS = [
    ("Nintendo Switch konsool", "Konsool Nintendo Switch OLED"),
    ("Amazon Kindle Paperwhite", "Amazon Kindle Paperwhite Signature"),
    ("Activia jogurt 120 g", "Activia jogurt astelpaju 120 g"),
    ("Сырок Свитлогорье 45 г", "Сырок Свитлогорье с халвой 45 г"),
    ("Walkers crisps 175 g", "Walkers crisps vinegar 175 g"),
]
DIFFERENT = [*TWO_MAKERS, *UNCLEAR_PACKS, *SWAPPED_ROLES, *RARE_WORDS]
SAME = [
    ("Külmik Liebherr CND5203", "Fridge Liebherr CND5203"),
    ("Холодильник Gorenje NRK6192", "Gorenje NRK6192 fridge"),
    ("Ahmad tee 20 pk 40 g", "Ahmad tee 40 g"),
    ("Hautatud veiseliha Frank 240 g", "Veiseliha hautatud Frank 240 g"),
    ("Ploomimoos Rõngu 400 g", "Moos ploomi Rõngu 400 g"),
    ("Горький шоколад Бабаевский 95 г", "Шоколад горький Бабаевский 95 г"),
    ("Kohv Jacobs Krönung 500 g", "Krönung Jacobs kohv 500 g"),
]


def joined_among(count):
    """Return the pairs above that are joined in two shops with `count` other, reworded, goods."""
    rng, pairs = random.Random(0), [*DIFFERENT, *SAME]
    for _ in range(count):
        brand = "".join(rng.choice("bdklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()
        kind, size = rng.choice(["keefir", "sinep", "leib", "mesi"]), rng.randrange(100, 900, 10)
        extra = rng.choice(["", "pakis", "klassikaline", "eestimaine"])
        pairs.append((f"{brand} {kind} {size} g", f"{kind.title()} {extra} {brand} {size}g"))
    listings = [
        Listing(f"{shop}{number}", shop, name)
        for number, pair in enumerate(pairs)
        for shop, name in zip("ab", pair, strict=True)
    ]
    leaders = matcher_of(listings).run().leaders()
    return {pair for number, pair in enumerate(pairs) if leaders.get(f"b{number}") == f"a{number}"}


@pytest.mark.parametrize("kind", [TWO_MAKERS, UNCLEAR_PACKS, SWAPPED_ROLES, RARE_WORDS])
def test_look_alikes_by_themselves_are_a_possible_match(kind):
    assert answer(offers(*kind[0])) == "possible"


@pytest.mark.parametrize("count", [0, 150, 500])
def test_a_store_of_any_size_joins_only_other_wordings(count):
    joined = joined_among(count)
    assert [pair for pair in DIFFERENT if pair in joined] == []
    assert [pair for pair in SAME if pair not in joined] == []
    assert len(joined) >= 0.95 * count


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Fiskars kann must", "Fiskars pann must", False),
        ("Puma socks red", "Puma locks red", False),
        ("Ложка Tescoma", "Ножка Tescoma", False),
        ("Ekstra batter 1 kg", "Ekstra butter 1 kg", False),
        ("Alpro yoghurt 400 g", "Alpro joghurt 400 g", True),
        ("Heinz ketchup 500 g", "Heinz ketchupp 500 g", True),
    ],
)
def test_a_short_word_that_begins_differently_is_no_misspelling(one, other, is_same):
    assert (answer(offers(one, other)) == "same") == is_same


def test_swapped_words_are_no_repeat_in_one_shop():
    names = [name for pair in SWAPPED_ROLES for name in pair]
    assert matcher_of([Listing(name, "a", name, price=2) for name in names]).run().leaders() == {}


@pytest.mark.parametrize(
    "pair",
    [
        ("Lõhnaküünal vanilje suur", "Koerarihm nahast suur"),
        ("Suur küünal", "Suur koerarihm"),
        ("Suur maasikamoos", "Suur ämber"),
        ("Большая свеча", "Большая миска"),
        ("Elektriline hambahari", "Электрический чайник"),
        ("Wooden toy", "Wooden garden chair"),
        ("Scented Candle Large", "Dog Leash Large"),
        ("Stainless steel electric kettle", "Stainless steel dog bowl"),
        ("Küünal 2 tk", "Sokid 2 tk"),
        *UNCLEAR_PACKS,
    ],
)
def test_a_barcode_with_weak_evidence_is_a_possible_match(pair):
    assert answer(offers(*pair, gtin=BARCODE)) == "possible"


@pytest.mark.parametrize(
    "pair",
    [
        ("Veekeetja Aurik", "Aurik kettle"),
        ("Tefal pann", "сковорода tefal"),
        ("Küünal", "Suur lõhnav küünal"),
        ("Ariel kapslid", "Ariel kapslid 30 tk"),
    ],
)
def test_a_barcode_with_a_proper_name_or_a_whole_name_in_common(pair):
    assert answer(offers(*pair, gtin=BARCODE)) == "same"


@pytest.mark.parametrize(
    ("one", "other", "price", "expected"),
    [
        ("Snickers batoon", "Snickers šokolaad pähklitega", 1.1, "same"),
        ("Чистин средство для труб", "Чистин гель от засоров", 0.9, "same"),
        ("Suur küünal", "Suur koerarihm", 1.5, "possible"),
        ("Большая свеча", "Большая миска", 1.0, "possible"),
    ],
)
def test_a_barcode_with_a_first_word_in_common_needs_a_close_price(one, other, price, expected):
    assert answer(offers((one, 1.0), (other, price), gtin=BARCODE)) == expected


def test_one_translated_adjective_does_not_vouch_for_a_barcode():
    taught = []
    for number, brand in enumerate(("Aurik", "Tefal")):
        own = Listing(f"t{number}", "c.test", f"Suur {brand}")
        taught += own, own._replace(name=f"Большой {brand}", is_translation=True)
    assert answer(offers("Suur küünal", "Большой поводок", gtin=BARCODE) + taught) == "possible"


def test_an_ordinary_first_word_in_the_brand_field_is_no_brand():
    one, other = offers("Pasta Reggia Ditalini 500 g", "Reggia Ditalini pasta 500 g")
    pair = [one._replace(brand="Pasta"), other._replace(brand="Hulgi OÜ")]
    assert answer(pair) == "same"


@pytest.mark.parametrize(
    "pair",
    [
        ("Puidukruvi Essve 4x40 200 tk", "Essve puidukruvi 4x50, 200 tk"),
        ("LED pirn Osram E27 9W", "Osram LED pirn 13 W E27"),
        ("Пауэрбанк Anker 10000 мАч", "Пауэрбанк Anker 20000 мАч"),
        ("Apple iPhone 13 128GB", "Nutitelefon Apple iPhone 14 128 GB"),
        ("Rehv Nokian Hakka 205/55 R16", "Rehv Nokian Hakka 205/55 R17"),
        ("Rehv Nokian Hakka 205/55 R16", "Rehv Nokian Hakka 205/60 R16"),
        ("Подгузники Pampers Premium 4, 52 шт", "Подгузники Pampers Premium 5, 52 шт"),
        ("Castrol Edge 5W-30 4 l", "Mootoriõli Castrol Edge 5W-40 4 l"),
        ("Nivea Sun SPF 30 200 ml", "Nivea Sun SPF 50 200 ml"),
        ("Klaasipesuvedelik Alaska -20°C 4 l", "Alaska klaasipesuvedelik 4 l (-25 °C)"),
        ("T-särk Nike Park must", "Футболка Nike Park красная"),
        ("Used Pixel 8, grade A", "Used Pixel 8, grade B"),
    ],
)
def test_variants_under_one_barcode_are_a_possible_match(pair):
    assert answer(offers(*pair, gtin=BARCODE)) == "possible"
    assert answer(offers(*pair[::-1], gtin=BARCODE)) == "possible"


@pytest.mark.parametrize(
    "pair",
    [
        ("Canon PowerShot 14.7 MP", "Canon PowerShot 14 MP"),
        ("LED pirn Osram 9W (60W)", "LED pirn Osram 9 W"),
        ("Veekeetja Aurik hõbedane", "Veekeetja Aurik hall"),
        ("Pesumasin Bosch WAN28108GB 1400 rpm", "Pesumasin Bosch WAN28108GB 1200 rpm"),
        ("Antiseptik Prosept 5 l 004-5", "Antiseptik Prosept 12 kuud 5 l"),
        ("Magamiskott Coleman -5°C", "Magamiskott Coleman -5°C ... +10°C"),
        ("Fluke T110", "Fluke T110 tester"),
    ],
)
def test_other_figures_and_colours_under_one_barcode_may_be_wording(pair):
    assert answer(offers(*pair, gtin=BARCODE)) == "same"


def test_a_scents_tester_is_another_product():
    pair = "Chanel Bleu EDP 100 ml", "Chanel Bleu EDP 100 ml TESTER"
    assert answer(offers(*pair, gtin=BARCODE)) == "different"


def test_a_temperature_keeps_its_sign():
    assert answer(offers("Vedelik Alaska -20°C 4 l", "Vedelik Alaska +20°C 4 l")) == "different"


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("Nintendo Switch HEG-001", "Zelda bundle"),
        ("Sony ILCE-7M3 kaamera", "objektiiviga"),
        ("Makita DDF484Z drill", "with battery"),
        ("Фотоаппарат Nikon VOA100AE", "с объективом"),
        ("Kärcher SC3500EF", "stardikomplekt"),
    ],
)
def test_a_kit_is_not_the_article_whose_code_it_has(name, added):
    assert answer(offers((name, 100), (f"{name} {added}", 120))) != "same"
