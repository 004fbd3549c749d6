"""One article keeps one id, and two articles never share one."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.store.folder import Store
from tests.support import offer, record_night, rows

GTIN, OTHER_GTIN = "4006381333931", "4006381333948"
PICTURE, OTHER_PICTURE = "https://pood.ee/a.jpg", "https://pood.ee/b.jpg"


@pytest.mark.parametrize("evidence", [{"sku": "K"}, {"gtin": GTIN}, {"image_url": PICTURE}])
def test_one_article_at_two_urls(store, evidence):
    pages = offer("Kann", url="/a", **evidence), offer("Kann", url="/b", **evidence)
    assert len(record_night(store, *pages)) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"sku": "1"}, {"sku": "2"}),
        ({"sku": "1", "gtin": GTIN}, {"sku": "1", "gtin": OTHER_GTIN}),
        ({"sku": "1"}, {"sku": "1", "name": "Kann XL"}),
        ({"sku": "1"}, {"sku": "1", "price": "11"}),
        ({"sku": "1", "image_url": PICTURE}, {"sku": "1", "image_url": OTHER_PICTURE}),
        ({"gtin": GTIN}, {"gtin": GTIN, "name": "Tass"}),
        ({}, {}),
        ({"sku": "1", "description": "punane"}, {"sku": "1", "description": "sinine"}),
        ({"description": "Osta!"}, {"description": "Osta!"}),
        ({"image_url": PICTURE, "brand": "Alma"}, {"image_url": PICTURE, "brand": "Tere"}),
        ({"image_url": PICTURE, "mpn": "1"}, {"image_url": PICTURE, "mpn": "2"}),
    ],
)
def test_two_articles_keep_their_own_ids_in_any_order(store, one, other):
    pages = (
        offer(**{"name": "Kann", "url": "/a"} | one),
        offer(**{"name": "Kann", "url": "/b"} | other),
    )
    first, second = record_night(store, *pages)
    assert record_night(store, *reversed(pages)) == [second, first]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"price": "5"}),
        ({}, {"sku": "1", "image_url": PICTURE}),
        ({}, {"name": "Kann (uus)"}),
        ({"sku": "1"}, {"sku": "1", "name": "Savinõu"}),
        ({"sku": "1"}, {"sku": "1", "url": "/b", "price": "5", "image_url": PICTURE}),
        ({"sku": "1"}, {"sku": "1", "url": "/b", "name": "Savist kann"}),
    ],
)
def test_an_article_that_changes_keeps_its_id(store, before, after):
    ids = record_night(store, offer("Kann", url="/a", **before))
    assert record_night(store, offer(**{"name": "Kann", "url": "/a"} | after)) == ids


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"name": "Tass"}),
        *(({}, {"name": f"Kann {word}"}) for word in ("Pro", "Mini", "Zero", "kasutatud", "чехол")),
        ({"sku": "1"}, {"sku": "2"}),
        ({"sku": "1"}, {"sku": "1", "url": "/b", "name": "Tass"}),
    ],
)
def test_another_article_inherits_no_id(store, before, after):
    ids = record_night(store, offer("Kann", url="/a", **before))
    assert record_night(store, offer(**{"name": "Kann", "url": "/a"} | after)) != ids


def keeps_its_id(store, old, new, price, **more):
    ids = record_night(store, offer(old, "10", "/a", sku="1", **more))
    return record_night(store, offer(new, price, "/a", sku="1", **more)) == ids


@pytest.mark.parametrize(
    ("old", "new", "price"),
    [
        ("Puidukruvi 4x20 mm", "Kruvi puidule 4x20mm, tsingitud", "5"),
        ("Puidukruvi 4x20 mm", "Wood screw 4x20 mm", "12"),
        ("Puidukruvi 4x20 mm", "Шуруп по дереву 4х20 мм", "6"),
        ("Savist kann", "Глиняный кувшин", "11"),
        ("Alma piim 1 l", "Piim Alma 2,5% 1000 ml", "11"),
        ("Paulig kohv", "Paulig coffee", "11"),
        ("Kann", "Kann SOODUS", "1"),
        ("Juhtmevaba hiir Logitech M185", "Traadita arvutihiir Logitech M185", "7"),
        ("Kohvioad Lavazza Oro 1 kg", "Кофе в зернах Lavazza Oro 1 кг", "7"),
        ("Кофе в зернах Lavazza Oro 1 кг", "Lavazza Qualita Oro, зерновой кофе, 1 кг", "13"),
        ("Jahvatatud kohv Paulig 500 g", "Paulig ground coffee 500 g", "10"),
    ],
)
def test_a_renamed_or_translated_article_keeps_its_id(store, old, new, price):
    assert keeps_its_id(store, old, new, price)


@pytest.mark.parametrize(
    ("old", "new", "price"),
    [
        ("Puidukruvi 4x20 mm", "Töökindad nitriil", "10"),
        ("Puidukruvi 4x20 mm", "Aiavoolik 25 m", "10"),
        ("Puidukruvi 4x20 mm", "Puidukruvi 6x80 mm", "10"),
        ("Savist kann", "Lumelabidas", "12"),
        ("Savist kann", "Дрель аккумуляторная", "199"),
        ("Fiskars labidas", "Fiskars kirves", "19"),
        ("Särk punane", "Särk sinine", "10"),
        ("Särk S", "Särk M", "10"),
        ("iPhone 15", "iPhone 15 Pro", "12"),
        ("Kohviuba Lavazza 1 kg", "Suhkur Dansukker 1 kg", "9"),
        ("Šampoon Nivea 400 ml", "Dušigeel Dove 400 ml", "11"),
        ("Šampoon Nivea 400 ml", "Гель для душа Dove 400 мл", "11"),
        ("Kaffeemaschine Melitta Look", "Wasserkocher Melitta Prime", "11"),
        ("Кофе в зернах Lavazza Oro 1 кг", "Кофе в зернах Paulig Mokka 1 кг", "10"),
        ("Jahvatatud kohv Lavazza 500 g", "Jahvatatud kohv Paulig 500 g", "14"),
        ("Aiavoolik 25 m", "Pikendusjuhe 25 m", "12"),
        ("Õlu Saku 6 x 0,5 l", "Vesi Värska 6 x 0,5 l", "8"),
    ],
)
def test_other_goods_under_an_old_address_and_sku_are_a_new_offer(store, old, new, price):
    assert not keeps_its_id(store, old, new, price)


def test_a_copied_barcode_and_picture_do_not_outweigh_a_far_price(store):
    assert not keeps_its_id(store, "Kann", "Akutrell", "199", gtin=GTIN, image_url=PICTURE)


def test_other_goods_are_no_translation_of_the_old_ones(store):
    def night(price, **names):
        pages = (offer(n, price, f"/{at}/a", sku="1", language=at) for at, n in names.items())
        return record_night(store, *pages)

    old = night("10", et="Kann", ru="Кувшин")
    (new,) = night("199", et="Akutrell", ru="Дрель")
    assert [new] != old
    assert night("199", ru="Дрель", et="Akutrell") == [new]


def kann(url, price, **fields):
    return offer("Kann", price, url, sku="1", **fields)


@pytest.mark.parametrize(
    "later",
    [kann("/p/7", "5"), kann("/brand/7", "5"), kann("/p/7?b=2", "5", regular_price=Decimal(10))],
)
def test_a_sale_that_starts_in_mid_crawl_is_no_new_offer(store, later):
    record_night(store, kann("/p/7", "10"), later, kann("/sale/7", "5"))
    assert [each["price"] for each in rows("offers", store)] == [5]


def test_a_sale_reaches_an_offers_known_pages_in_any_language(store):
    pages = {"/a": ("Kann", "et"), "/ru/b": ("Кувшин", "ru"), "/c": ("Kann", "et")}
    for prices in (("10", "10", "10"), ("10", "5", "5")):
        shown = zip(pages.items(), prices, strict=True)
        record_night(store, *(offer(n, p, u, sku="1", language=at) for (u, (n, at)), p in shown))
    assert [(each["name"], each["price"]) for each in rows("offers", store)] == [("Kann", 5)]


@pytest.mark.parametrize("url", ["/p/7?size=2", "/p/7/xl", "/p/7-xl"])
def test_a_variant_at_another_price_is_no_sale(store, url):
    assert len(record_night(store, kann("/p/7", "10"), kann(url, "15"))) == 2


def test_two_pages_that_differ_in_price_for_good_become_two_offers(store):
    for _ in range(3):
        record_night(store, kann("/p/7", "10"), kann("/outlet/7", "5"))
    assert sorted(each["price"] for each in rows("offers", store)) == [5, 10]


def test_a_new_variant_does_not_take_its_siblings_id(store):
    old = offer("Kann", url="/a", sku="1")
    (old_id,) = record_night(store, old)
    new_id, same_id = record_night(store, [offer("Kann XL", url="/a", sku="1"), old])
    assert same_id == old_id != new_id


def test_a_picture_that_others_have_too_is_no_evidence(store):
    named = (("Tass", "/t"), ("Kann", "/a"), ("Kann", "/b"))
    assert len(record_night(store, *(offer(n, url=u, image_url=PICTURE) for n, u in named))) == 3


def test_a_pictures_version_is_not_another_picture(store):
    pages = (offer("Kann", url=f"/{n}", sku="1", image_url=f"{PICTURE}?v={n}") for n in "12")
    assert len(record_night(store, *pages)) == 1


def test_an_sku_means_nothing_in_another_shop(store):
    ids = record_night(store, offer("Kann", sku="1"), offer("Kann", sku="1", shop="teine.ee"))
    assert len(set(ids)) == 2


ARTICLES = st.tuples(
    st.sampled_from(["Kann", "Kann XL"]), st.sampled_from("12"), st.sampled_from([None, "A", "B"])
)


@given(nights=st.lists(st.lists(ARTICLES, max_size=5), max_size=3))
def test_no_night_loses_an_article(tmp_path_factory, nights):
    store = Store(tmp_path_factory.mktemp("store"), create=True)
    for articles in nights:
        pages = [
            offer(name, price, f"/{n}", sku=sku) for n, (name, price, sku) in enumerate(articles)
        ]
        ids = record_night(store, *pages)
        assert len(set(ids)) == len(ids) >= len(set(articles))
