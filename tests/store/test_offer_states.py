"""An offer's state, as the nightly job and the exports between two runs decide it."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from shopsift.store import calendar
from shopsift.store.folder import Store
from shopsift.store.runs import latest_run
from shopsift.store.segments.merging import merge
from shopsift.store.segments.segment_files import Segment, committed
from tests.nights import FIRST_DAY, crawl
from tests.support import dedup, rows

GTIN = "4006381333931"


def states(store):
    """Return each offer's state, which must be the same before and after a run."""

    def of(offers):
        return {o["offer_id"]: (o["state"], o["price"], o["gone_at"]) for o in offers}

    before = of(rows("offers", store))
    dedup(store)
    assert of(latest_run(store).rows("offers")) == of(rows("offers", store)) == before
    return {offer_id: state for offer_id, (state, *_) in before.items()}


def cheapest(store):
    dedup(store)
    (product,) = (each for each in rows("products", store) if each["name"] == "Kann")
    return product["min_price"], product["currency"], product["state"]


@pytest.fixture
def set_day(monkeypatch):
    return lambda day: monkeypatch.setattr(calendar, "now", lambda: FIRST_DAY + timedelta(day))


@pytest.mark.parametrize(("imported", "days"), [(False, 7), (True, 35)])
def test_an_offer_goes_stale_by_the_stores_latest_day(store, imported, days):
    crawl(store, 0, {"a/1": "Kann"}, imported=imported)
    crawl(store, days, {"b/1": "Padi"})
    assert states(store)["a/1"] == "current"
    crawl(store, days + 1, {"b/1": "Padi"})
    assert states(store)["a/1"] == "stale"


def test_an_offer_is_gone_until_it_is_seen_again(store):
    both = {"a/1": "Kann", "a/2": "Padi"}
    for day, (names, state) in enumerate(
        [(both, "current"), ({"a/2": "Padi"}, "gone"), ({"a/2": "Padi"}, "gone"), (both, "current")]
    ):
        crawl(store, day, names)
        assert states(store)["a/1"] == state


def test_a_source_speaks_only_for_its_own_offers(store):
    crawl(store, 0, {"a/page": "Kann", "a/both": "Tass"})
    crawl(store, 1, {"a/list": "Padi", "a/both": "Tass"}, imported=True)
    crawl(store, 2, {"a/page": "Kann"})
    assert set(states(store).values()) == {"current"}


def test_a_stale_price_is_the_cheapest_only_where_there_is_no_current_one(store):
    crawl(store, 0, {"old/1": "Kann"}, gtin=GTIN)
    crawl(store, 30, {"other/1": "Padi"})
    assert cheapest(store) == (20, None, "stale")
    crawl(store, 30, {"new/1": "Kann"}, gtin=GTIN, availability="OutOfStock")
    assert cheapest(store) == (50, None, "current")


def test_a_product_that_is_gone_has_no_price(store):
    crawl(store, 0, {"a/1": "Kann"})
    crawl(store, 1, {"a/2": "Padi"})
    assert cheapest(store) == (None, None, "gone")


def test_the_cheapest_is_in_the_stores_commonest_currency(store):
    crawl(store, 0, {f"a/{n}": f"Padi {n}" for n in range(3)}, currency="EUR")
    crawl(store, 1, {"a/9": "Kann"}, whole=False, gtin=GTIN, currency="EUR", price=Decimal(90))
    crawl(store, 1, {"b/1": "Kann", "c/1": "Kann"}, gtin=GTIN, currency="GBP")
    assert cheapest(store) == (90, "EUR", "current")


def test_a_price_dated_ahead_counts_from_its_day(store, set_day):
    set_day(0)
    crawl(store, 0, {"a/1": "Kann", "a/dropped": "Tass"}, imported=True)
    crawl(store, 30, {"a/1": "Kann", "a/new": "Padi"}, imported=True)
    for day in (0, 29):
        set_day(day)
        assert states(store) == {"a/1": "current", "a/dropped": "current", "a/new": "upcoming"}
        assert cheapest(store)[0] == 20
    set_day(30)
    assert states(store) == {"a/1": "current", "a/dropped": "gone", "a/new": "current"}
    assert cheapest(store)[0] == 50


@settings(max_examples=8, deadline=None, phases=[Phase.generate])
@given(
    st.lists(
        st.tuples(st.integers(0, 45), st.sets(st.sampled_from("123"), min_size=1), st.booleans()),
        min_size=2,
        max_size=5,
        unique_by=lambda night: night[0],
    )
)
def test_nights_in_any_order_of_the_clock_give_what_a_full_run_gives(tmp_path_factory, nights):
    store = Store(tmp_path_factory.mktemp("store"), create=True)
    with pytest.MonkeyPatch.context() as patch:
        for day, offers, imported in nights:
            patch.setattr(calendar, "now", lambda day=day: FIRST_DAY + timedelta(day))
            crawl(store, day, {f"a/{n}": f"Toode {n}" for n in offers}, imported=imported)
            found = states(store)
        dedup(store, full=True)
        assert {o["offer_id"]: o["state"] for o in latest_run(store).rows("offers")} == found


def test_days_are_those_of_the_stores_time_zone(store):
    description = store.root / "store.json"
    zone = {"time_zone": "Europe/Tallinn"}
    description.write_text(json.dumps(json.loads(description.read_text()) | zone))
    store = Store(store.root)
    assert store.calendar.day_of(datetime(2027, 12, 31, 23, 30, tzinfo=UTC)).year == 2028
    # This is 01:00 on the ninth in Tallinn, and still the eighth in UTC.
    crawl(store, 0, {"a/1": "Kann"})
    crawl(store, 7 + 11 / 24, {"b/1": "Padi"}, price=None)
    assert states(store)["a/1"] == "stale"


def test_a_page_from_a_clock_that_was_ahead_hides_no_later_one(store, set_day):
    for day, title in ((365, "ahead"), (1, "old"), (2, "new")):
        page = {
            "key": "k",
            "title": title,
            "fetched_at": FIRST_DAY + timedelta(day),
            "crawl_id": "",
        }
        Segment(store, f"a/{title}-00001").commit({"pages": [page]}, 0)
    set_day(2)
    assert [page["title"] for page in rows("pages", store)] == ["new"]
    merge(committed(store), [])
    assert [page["title"] for page in rows("pages", store)] == ["new"]
