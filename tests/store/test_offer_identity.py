"""One article keeps one id, and two articles never share one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.store.folder import Store
from tests.support import offer, record_night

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
