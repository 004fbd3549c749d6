"""What is learned about words from a store's own names."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from shopsift.dedup.products.blocking.passes import candidates
from shopsift.dedup.products.matcher import Matcher
from shopsift.dedup.products.parsing.conflicts import conflicts
from shopsift.dedup.products.parsing.sounds import sound_of, sounds_of
from shopsift.dedup.products.parsing.title import parse_title
from shopsift.dedup.products.parsing.transliteration import plain
from shopsift.dedup.products.record import Listing
from shopsift.dedup.products.rules import exact_match
from shopsift.dedup.products.words.compounds import Splitter
from shopsift.dedup.products.words.translations import learn_translations
from shopsift.store.model_files import read_model
from training.labelled import corpus_of

MODEL = read_model(None)


def listed(*rows):
    return [Listing(f"{n:03}", *row.split(": ")) for n, row in enumerate(rows)]


@pytest.mark.parametrize(
    "words", ["borsh borš борщ", "Philips Филипс", "püree пюре", "Nescafe Нескафе", "Lux Люкс"]
)
def test_spellings_of_one_sound(words):
    assert len({sound_of(plain(word)).replace("k", "s") for word in words.split()}) == 1


def test_compounds_split_into_the_stores_own_words():
    splitter = Splitter({"mahl": 5, "porgand": 2, "jook": 3, "apelsini": 9, "sini": 1})
    assert splitter.parts("porgandimahl") == ("porgandi", "mahl")
    assert splitter.parts("mahlajook") == ("mahla", "jook")
    assert splitter.parts("apelsini") == ("apelsini",)


@given(st.dictionaries(st.text("abk", min_size=1, max_size=12), st.integers(1, 9)), st.text("abk"))
def test_any_word_is_its_parts(uses, word):
    assert "".join(Splitter(uses).parts(word)) == word


def test_a_shops_siblings_show_what_tells_products_apart():
    flavours = ("kirsi", "virsiku", "mustika", "vanilli")
    corpus = corpus_of(listed(*(f"a: Alma jogurt {each} topsis 380 g" for each in flavours)))
    stem = {w: corpus.words.stems.numbers_of([w])[0] for w in ("virsiku", "topsis")}
    assert corpus.words.contrasts.of_stem[stem["virsiku"]] > 0.4
    assert corpus.words.contrasts.of_stem[stem["topsis"]] == 0


def test_an_own_brand_is_a_name_that_one_shop_has_on_many_goods():
    goods = ("riis", "suhkur", "sool", "jahu", "tatar", "manna", "tee", "kohv")
    rows = [
        f"{shop}: Hea {each} {brand} 1 kg"
        for each in goods
        for shop, brand in (("a", "Xtra"), ("a", "Baltix"), ("b", "Baltix"), ("c", "Baltix"))
    ]
    corpus = corpus_of(listed(*rows))
    own = corpus.words.brand_likeness * corpus.words.exclusiveness
    found = {corpus.words.stems.stems[number] for number in np.flatnonzero(own > 0.5)}
    assert found == set(corpus.words.stems.of_word("xtra"))


def test_a_pair_does_not_confirm_its_own_translation():
    """Stems 0 and 1 face each other in three pairs, and 2 and 3 in one."""
    ours, theirs = (csr_array(np.eye(4)[rows]) for rows in ([0, 0, 0, 2], [1, 1, 1, 3]))
    weights = np.ones(4)
    strength = learn_translations(ours, theirs, weights).translated(ours, theirs, weights)
    assert strength.tolist() == [1, 1, 1, 0]


def test_candidates_are_found_by_ear():
    corpus = corpus_of(
        listed("a: Schöfferhofer Hefeweizen", "a: Tass", "b: Шефферхофер Хефевайцен")
    )
    assert list(zip(*candidates(corpus), strict=True)) == [(0, 2)]


FRUITS = {"Pirni": "грушевый", "Ploomi": "сливовый", "Jõhvika": "клюквенный", "Õuna": "яблочный"}


@pytest.mark.parametrize("teacher", ["translations", "barcodes", None])
def test_the_stem_table_tells_siblings_apart_across_languages(teacher):
    """Nothing but the words for the fruits says which of the Cido juices are the same."""
    listings = []
    for fruit, russian in FRUITS.items():
        listings += (
            Listing(f"a{fruit}", "a", f"{fruit} mahl Cido 1 l"),
            Listing(f"b{fruit}", "b", f"Сок {russian} Cido 1 л"),
        )
        for size, brand in enumerate(
            ("Aura", "Gutta", "Rynkeby", "Pfanner", "Granini", "Limpa", "Semu", "Rauch"), 2
        ):
            own = Listing(
                f"c{fruit}{brand}", "c", f"{fruit} mahl {brand} {size}00 ml", gtin=f"{fruit}{brand}"
            )
            other = own._replace(name=f"Сок {russian} {brand} {size}00 мл")
            if teacher == "translations":
                listings += own, other._replace(is_translation=True)
            elif teacher == "barcodes":
                listings += own, other._replace(offer_id=f"d{fruit}{brand}", shop="d")
    links = exact_match.link_gtins(each.record for each in listings if not each.is_translation)
    leaders = Matcher(listings, list(links), MODEL).run().leaders()
    expected = {f"b{fruit}": f"a{fruit}" for fruit in FRUITS if teacher}
    assert {key: leader for key, leader in leaders.items() if key.startswith("b")} == expected


@pytest.mark.parametrize(
    ("one", "other", "is_conflict"),
    [
        ("Beko fridge 1 86m", "Beko fridge 186 cm", False),
        ("Suhkur 1 500 g", "Suhkur 1,5 kg", False),
        ("Beko fridge 1 86m", "Beko fridge 152 cm", True),
        ("Liebherr CNEF4315 321 l", "Liebherr CNEF4315 350 l", False),
        ("Bosch KGN39VLEB 2 03m", "Bosch KGN39VLEB 60cm", False),
        ("Hotpoint WDAL 8640G", "Hotpoint WDAL8640G 8kg", False),
        ("Värv RAL9010 1 l", "Värv RAL9010 5 l", True),
        ("Kaabel HDMI2100 1 m", "Kaabel HDMI2100 2 m", True),
        ("Samsung SM-G991B 128GB", "Samsung SM-G991B 256GB", True),
    ],
)
def test_sizes_that_are_misread_or_outweighed(one, other, is_conflict):
    assert any(conflicts(parse_title(one), parse_title(other))) == is_conflict


def test_no_words_sound_depends_on_the_word_before_it():
    words = ["kit", "suss", "sak", "iuli", "", "pjuree"]
    assert sounds_of(words) == list(map(sound_of, words))
