"""Parsing product titles, and the conflicts between two of them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.dedup.offers.image_keys import picture_of
from shopsift.dedup.products.parsing.conflicts import conflicts
from shopsift.dedup.products.parsing.fragments import trigrams
from shopsift.dedup.products.parsing.term_matching import required_fragments
from shopsift.dedup.products.parsing.title import parse_title


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Õlu 6x0,33 l", "330ml 1.98l 6pcs"),
        ("Вода 0,5 л х 12 шт", "500ml 6l 12pcs"),
        ("Мука 500 г", "500g"),
        ("Jahu 0.5KG", "500g"),
        ("Kruvid 200 tk", "200pcs"),
        ("Vein 75 cl 12,5%vol", "750ml 12.5%"),
        ("Rätik 50×70 cm", "500mm 700mm"),
        ("Kurk 680/360 g", "680g 360g"),
        ("Lighter, pack of 3", "3pcs"),
        ("SSD 1 TB", "1tb"),
        ("Mahl 1 000 ml", "1l"),
        ("Akupank 20 000 mAh", "20000mah"),
        ("Suhkur 1,000 kg", "1kg"),
        ("Mahl 1,000 ml", "1l"),
        ("Särk Basic XL", "XL"),
        ("Saapad, suurus 42", "42"),
        ("Phone 4G", ""),
        ("Sharp EL-334TB", ""),
        ("Kann 1 tk", ""),
    ],
)
def test_quantities(name, expected):
    assert {each.in_words() for each in parse_title(name).quantities} == set(expected.split())


@pytest.mark.parametrize(
    "name", ["Canon HF S100", "Canon HF-S100", "CANON HFS100", "Canon НF S100"]
)
def test_a_code_however_it_is_spaced(name):
    assert parse_title(name).codes == ("hfs100",)


@pytest.mark.parametrize(
    "name",
    [
        "Hahnel HL-XF51 7.2V 680mAh for Sony NP-FF51",
        "Aku Hahnel HL-XF51, Sony NP-FF51 jaoks",
        "Аккумулятор для Sony NP-FF51 (Hahnel HL-XF51)",
    ],
)
def test_the_code_of_what_it_fits_is_not_its_own(name):
    title = parse_title(name)
    assert (title.codes, title.fitted_codes) == (("hlxf51",), ("npff51",))


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Apelsini mahl 1000 ml", "Apelsinimahl 1 l"),
        ("Prosept Ultra", "Просепт Ультра"),
        ("Siider prk", "Siider, purk"),
        ("valg. oad, külmut.", "Valged oad, külmutatud"),
        ("Särk must", "Särk чёрная"),
        ("gx 6801 tvs", "GX6801TVS"),
        ("Тонер CE285A", "Тонер СЕ285А"),
        ("очистки Splash", "очисткиSplash"),
    ],
)
def test_a_name_is_matched_by_another_spelling(name, other):
    def pieces(fragments):
        return {*trigrams(fragments.letters), *(f" {each}" for each in fragments.tokens.split())}

    given = pieces(parse_title(other).fragments)
    assert [e for e in parse_title(name).terms if not given >= pieces(required_fragments(e))] == []


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("Mahl 1 l", "Mahl 1,5 l", "size"),
        ("Õlu 0,33 l", "Õlu 6x0,33 l", "size"),
        ("Õlu 6x0,33 l", "Õlu 12x0,33 l", "size"),
        ("Piim 2,5% 1 l", "Piim 3,5% 1 l", "strength"),
        ("Särk M", "Särk L", "size"),
        ("Phone 4 GB 64 GB", "Phone 4 GB 128 GB", "size"),
        ("Termos must", "Термос зелёный", "colour"),
        ("Canon HF S10", "Canon HF S100", "code"),
        ("iPhone 7", "iPhone 8", "model"),
        ("Galaxy S9", "Galaxy S9+", "edition"),
        ("PlayStation 5 Digital", "PlayStation 5", "edition"),
        ("Jalatsid meestele", "Jalatsid naistele", "variant"),
        ("iPhone MPUF3PX/A", "iPhone MPUF3PX/A kasutatud", "condition"),
        ("Müts tumesinine", "Шапка голубая", "variant"),
        ("Läätsed -2.00", "Läätsed +2,0", "variant"),
        ("Oliivid kivideta", "Oliivid kividega", "variant"),
        ("Unsalted butter", "Salted butter", "variant"),
        ("Вода негазированная", "Вода газированная", "variant"),
        ("Adapter HDMI to VGA", "Adapter VGA to HDMI", "variant"),
        ("Juuksevärv 7/1", "Juuksevärv 7/7", "variant"),
        ("Maasikamoos", "Moos mustika", "variant"),
        ("Maasikamoos", "Strawberry jam", None),
        ("Müts tumesinine", "Müts sinine", None),
        ("Nonstick pan", "Non stick pan", None),
        ("Speakers that may be used to replace others", "Speakers", None),
        ("Jogurt 4x100 g", "Jogurt 400 g", None),
        ("Õlu 6x0,33 l", "Õlu 330 ml 6 tk", None),
        ("Termos must", "Termos", None),
        ("Bosch Serie 6 ahi", "Bosch ahi, must", None),
        ("Termos must", "Термос серый", "colour"),
        ("PlayStation 5 Digital Edition", "PlayStation 5", "edition"),
        ("Canon DC320 Digital Camcorder", "Canon DC320", None),
        ("Pixel 6 XL phone", "Pixel 6 XL", None),
        ("Washer 7/4 kg", "Washer 7 kg", None),
        ("Canon FS11 2685B001", "Canon FS11", None),
        ("Washer BHWD129/1", "Washer BHWD129", None),
    ],
)
def test_conflicts(one, other, kind):
    for pair in ((one, other), (other, one)):
        kinds = [each.kind for each in conflicts(*map(parse_title, pair))]
        assert kinds[:1] == ([kind] if kind else [])


def test_a_supplier_is_no_other_brand():
    felix, alma = parse_title("Felix ketšup", "Felix"), parse_title("Ketšup", "Alma")
    assert not any(conflicts(felix, parse_title("Ketšup, FELIX", "Orkla Eesti AS")))
    assert list(map(str, conflicts(felix, alma))) == ["brand felix against alma"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a.ee/uploads/kann.jpg", "www.a.ee/uploads/kann-300x300.jpg"),
        ("a.ee/image/catalog/kann.jpg", "a.ee/image/cache/catalog/kann-500x500.jpg"),
        ("a.ee/12-home_default/kann.jpg", "a.ee/12-large_default/kann.jpg"),
        ("a.ee/product/k/a/kann.jpg", f"a.ee/product/cache/1/image/265x/{'0f' * 16}/k/a/kann.jpg"),
        ("cdn.ee/files/kann.png", "cdn.ee/files/kann_1024x1024@2x.png.webp"),
        ("cdn.ee/upload/kann.jpg", "cdn.ee/upload/w_400,h_300,c_fill/kann.jpg"),
    ],
)
def test_one_picture_at_two_sizes(one, other):
    assert picture_of(one) == picture_of(other) != picture_of(one.replace("kann", "kann-30x40"))


PIECES = st.lists(st.sampled_from([*'0123456789xX .,/-%"+²٣İßёСм', "kg", " l", "for ", "tk", " M"]))


@given(st.lists(st.text() | PIECES.map("".join), min_size=4, max_size=4))
def test_any_text_is_parsed_and_agrees_with_itself(texts):
    title, other = parse_title(*texts), parse_title(texts[1], texts[0])
    assert all(title.terms)
    assert not any(conflicts(title, title))
    assert any(conflicts(title, other)) == any(conflicts(other, title))
