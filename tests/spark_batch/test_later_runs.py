"""What a night of changes decides, beside what a full run would."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from shopsift.errors import StoreError
from shopsift.records import Verdict
from shopsift.spark_batch.flow import Sizes
from shopsift.spark_batch.matching import reuse
from shopsift.store.runs import latest_run
from shopsift.store.segments import Segment
from shopsift.store.verdicts import write_verdict
from tests.spark_batch.markets import dedup, members
from tests.support import rows, shopsift

GTIN = "4006381333931"
BY_NEIGHBOURHOODS = Sizes(whole=0)


@pytest.fixture(autouse=True)
def _any_drift(monkeypatch):
    monkeypatch.setattr(reuse, "_MOST_DRIFT", 10)


def crawl(store, day, names, **fields):
    """A complete one of each shop. An id's first part is the shop, and it is its own SKU."""
    time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day)
    crawl_id = f"{time:%Y%m%dT%H%M%S%f}Z-000000"
    seen = {"observed_at": time, "crawl_id": crawl_id, "revision": 0, "price": Decimal(day + 20)}
    for shop in {key.split("/")[0] for key in names}:
        found = [
            {"offer_id": key, "url": key, "sku": key, "shop": shop, "name": name, **seen, **fields}
            for key, name in names.items()
            if key.startswith(f"{shop}/")
        ]
        Segment(store, f"{shop}/{crawl_id}-00001").commit({"observations": found}, 0)
        write_verdict(store, crawl_id, Verdict(shop=shop, complete=True, offers=len(found)))


def groups(store):
    return sorted(sorted(urls) for urls in members(store).values() if len(urls) > 1)


def two_nights(store, first, added):
    crawl(store, 0, first)
    dedup(store, sizes=BY_NEIGHBOURHOODS)
    crawl(store, 1, first | added)
    assert dedup(store, sizes=BY_NEIGHBOURHOODS)["changed"] == len(added)
    night = groups(store)
    dedup(store, sizes=BY_NEIGHBOURHOODS, full=True)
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


@pytest.mark.parametrize("sizes", [Sizes(), BY_NEIGHBOURHOODS], ids=["few", "many"])
def test_an_offer_that_has_left_stays_in_its_product_and_bars_no_other(store, sizes):
    def night(day, names, **options):
        crawl(store, day, names, gtin=GTIN)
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


def test_a_run_from_a_fast_clock_is_named(store):
    dedup(store)
    latest_run(store).folder.rename(store.runs / "29990101T000000000000Z-000000")
    with pytest.raises(StoreError, match="dated after this machine's clock"):
        dedup(store)
