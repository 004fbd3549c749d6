"""Runs after the first: incremental matching against a full run, and offers that leave."""

import pytest

from shopsift.dedup.products.clustering.clusters import Clusters
from shopsift.spark_batch.engines.operations import Sizes
from shopsift.spark_batch.matching import previous_run
from shopsift.store.runs import latest_run
from tests.nights import crawl
from tests.spark_batch.markets import dedup, members
from tests.support import rows, shopsift

GTIN, OTHER_GTIN = "4006381333931", "4006381333948"
BY_PARTITIONS = Sizes(whole=0)


@pytest.fixture(autouse=True)
def _any_drift(monkeypatch):
    monkeypatch.setattr(previous_run, "_MOST_DRIFT", 10)


def groups(store):
    return sorted(sorted(urls) for urls in members(store).values() if len(urls) > 1)


def two_nights(store, first, added):
    crawl(store, 0, first)
    dedup(store, sizes=BY_PARTITIONS)
    crawl(store, 1, first | added)
    assert dedup(store, sizes=BY_PARTITIONS)["changed"] == len(added)
    night = groups(store)
    dedup(store, sizes=BY_PARTITIONS, full=True)
    assert night == groups(store)
    return night


def test_a_new_offer_finds_one_with_its_words_in_another_order(store):
    words = ["piim", "keefir", "koor", "jogurt", "kohupiim", "juust", "pett", "kohuke"]
    first = {f"a/{word}": f"Tere {word} Farmi 500 g" for word in words}
    added = {f"b/{word}": f"{word} Farmi Tere 500g" for word in words}
    assert len(two_nights(store, first, added)) == len(words)


def test_a_name_that_many_shops_have_twice_joins_nothing(store):
    first = {f"shop{shop}/{n}": "Kinkekaart" for shop in range(60) for n in (1, 2)}
    assert two_nights(store, first, {"new/1": "Kinkekaart"}) == []


def test_a_new_offer_meets_both_of_two_that_fit_it(store):
    first = {"a/1": "Alma kohvikann K700", "a/2": "Alma kohvikann K700", "a/3": "Saapad"}
    assert two_nights(store, first, {"b/1": "Kohvikann Alma K700 uus"}) == []


def test_an_earlier_join_stands_until_an_offer_of_the_same_shop_contests_it(store):
    def night(day, names):
        crawl(store, day, names)
        dedup(store, sizes=BY_PARTITIONS)
        return {row["offer_id"]: row["confidence"] for row in latest_run(store).rows("matches")}

    names = {"a/1": "Alma kohvikann K700", "b/1": "Kohvikann Alma K700 uus"}
    before = night(0, names)["b/1"]
    names |= {"c/1": "K700 kohvikann, Alma"}
    assert 0.5 < night(1, names)["b/1"] == before < 1
    assert groups(store) == [[*names]]
    night(2, names | {"b/2": names["b/1"]})
    assert groups(store) == [["a/1", "c/1"]]


def test_a_night_joins_no_two_products_in_which_nothing_has_changed(store, monkeypatch):
    names = {"a/1": "Alma kohvikann K700 must", "b/1": "Kohvikann Alma K700 must, uus"}
    crawl(store, 0, names)
    with monkeypatch.context() as first_run:
        # This stands for a first run whose other offers made it judge the pair differently.
        first_run.setattr(Clusters, "join_by_probability", lambda *_: None)
        dedup(store, sizes=BY_PARTITIONS)
    crawl(store, 1, names | {"c/1": "Alma kohvikann K700 valge"})
    assert dedup(store, sizes=BY_PARTITIONS)["matched"] == 3
    assert groups(store) == []
    dedup(store, sizes=BY_PARTITIONS, full=True)
    assert groups(store) == [["a/1", "b/1"]]


@pytest.mark.parametrize("sizes", [Sizes(), BY_PARTITIONS], ids=["few", "many"])
@pytest.mark.parametrize("imported", [False, True], ids=["crawled", "imported"])
def test_an_offer_that_has_left_stays_in_its_product_and_bars_no_other(store, sizes, imported):
    def night(day, names, **options):
        crawl(store, day, names, gtin=GTIN, imported=imported)
        dedup(store, sizes=sizes, **options)
        return members(store)

    ((product, _),) = night(0, {"a/old": "Kann", "b/1": "Kann"}).items()
    relisted = {"a/new": "Kann", "b/1": "Kann"}
    assert night(1, relisted) == night(2, relisted, full=True) == {product: {"a/old", *relisted}}
    assert "no longer listed" in shopsift("explain", "a/old").stdout

    # Both are listed now, so they are two products.
    assert len(night(3, relisted | {"a/old": "Kann"})) > 1


def test_a_product_that_has_left_every_shop_keeps_its_id(store):
    crawl(store, 0, {"a/1": "Kann", "b/1": "Kann"})
    dedup(store)
    before = members(store)
    crawl(store, 1, {"a/2": "Saapad", "b/2": "Padi"})
    counts = dedup(store)
    assert (counts["retired"], counts["matched"], counts["invalid"]) == (2, 2, 0)
    assert before.items() < members(store).items()


@pytest.mark.parametrize(("gtin", "products"), [(GTIN, 1), ("2000000000015", 2)])
def test_a_later_listing_inherits_a_gone_product_by_its_barcode(store, gtin, products):
    crawl(store, 0, {"a/old": "Kann"}, gtin=gtin)
    dedup(store)
    (product,) = members(store)
    for day in (1, 2):
        crawl(store, day, {"a/new": "Kohvikann"}, gtin=gtin)
        assert dedup(store)["products"] == products
        assert "a/old" in members(store)[product]


def test_an_offer_that_has_left_follows_none_to_another_barcode(store):
    crawl(store, 0, {"a/old": "Rukkileib"}, gtin=GTIN)
    crawl(store, 0, {"b/1": "Rukkileib"})
    assert dedup(store)["products"] == 1
    crawl(store, 1, {"a/2": "Padi"})
    crawl(store, 1, {"b/1": "Seemneleib", "c/1": "Seemneleib"}, gtin=OTHER_GTIN)
    dedup(store)
    assert groups(store) == [["b/1", "c/1"]]
    assert [row["change"] for row in rows("id-changes", store)] == ["split"]


def test_a_listing_that_no_run_saw_does_not_bar_its_successor(store):
    crawl(store, 0, {"a/old": "Kann", "b/1": "Kann"})
    crawl(store, 1, {"a/new": "Kann", "b/1": "Kann"})
    shopsift("dedup")
    products = members(store)
    assert any(urls >= {"a/new", "b/1"} for urls in products.values())
    dedup(store, full=True)
    assert members(store) == products


def test_a_long_history_is_read_a_part_at_a_time(store):
    for day in range(30):
        crawl(store, day, {"a/1": f"Kann {day}", "a/2": "Padi", "b/1": "Padi"})
    dedup(store)
    expected = rows("offers", store)
    dedup(store, sizes=Sizes(group=1), full=True)
    assert rows("offers", store) == expected
    assert (expected[0]["name"], expected[0]["first_seen"].day) == ("Kann 29", 1)


def test_damaged_matches_are_worked_out_again(store):
    crawl(store, 0, {"a/1": "Kann", "b/1": "Kann"})
    dedup(store)
    before = members(store)
    latest_run(store).files("matches")[0].unlink()
    assert dedup(store)["matched"] == 2
    assert members(store) == before


def test_a_run_from_a_fast_clock_is_succeeded(store):
    crawl(store, 0, {"a/1": "Kann"})
    dedup(store)
    latest_run(store).folder.rename(store.runs / "29990101T000000000000Z-000000")
    for day in (1, 2):
        crawl(store, day, {"a/1": "Kann"})
        dedup(store)
        assert [row["min_price"] for row in rows("products", store)] == [20 + day]


def test_an_offer_is_retired_once_stale_in_its_own_shop_but_not_while_its_shop_is_silent(store):
    crawl(store, 0, {"a/1": "Kann", "a/2": "Padi", "silent/1": "Kann"})
    dedup(store)
    crawl(store, 8, {"a/1": "Kann"}, whole=False)
    dedup(store)
    offers = latest_run(store).rows("offers")
    assert {row["offer_id"]: (row["state"], row["is_retired"]) for row in offers} == {
        "a/1": ("current", False),
        "a/2": ("stale", True),
        "silent/1": ("stale", False),
    }


@pytest.mark.parametrize("gtin", [GTIN, None])
def test_second_hand_goods_are_another_product(store, gtin):
    conditions = {"a": None, "b": "New", "c": "Used", "d": "Used", "e": "Refurbished"}
    for shop, condition in conditions.items():
        crawl(store, 0, {f"{shop}/1": "Apple iPhone 13 128 GB"}, gtin=gtin, condition=condition)
    dedup(store)
    new, second_hand = groups(store)
    assert new == ["a/1", "b/1"]
    assert second_hand[:2] == ["c/1", "d/1"]
