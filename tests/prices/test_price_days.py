"""The day on which a price counts, and the states that decide the cheapest offer."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from shopsift.store import calendar
from shopsift.store.folder import Store
from shopsift.web.app import make_app
from shopsift.web.site import Site
from tests.prices.histories import START, call, match_by_name, prices, write_shop


def in_zone(store, zone):
    description = store.root / "store.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"time_zone": zone}))
    return Store(store.root)


@pytest.mark.parametrize(
    ("zone", "hour", "day"),
    [("Europe/Tallinn", 23, "2026-01-07"), ("America/New_York", 2, "2026-01-05")],
)
def test_days_are_those_of_the_stores_time_zone(store, zone, hour, day):
    start = datetime(2026, 1, 5, hour, 30, tzinfo=UTC)
    write_shop(in_zone(store, zone), "a.ee", {"A": "1 2 2", "B": "- 5 5"}, start=start)
    assert prices(f"changes --since {day} --until {day}", "day event") == [
        (day, "rise"),
        (day, "new"),
    ]
    assert prices(f"--until {day}", "min_price seen_on") == [("2.00", day), ("5.00", day)]


def test_a_price_has_the_day_on_which_it_was_read(store):
    offers = {"A": "1 - 2 -", "B": "- 3 - 3", "C": "- - 4 4"}
    write_shop(store, "a.ee", offers, "sscp", hours=24 * 4)
    assert prices("cheapest", "name min_price seen_on") == [
        ("A", "2.00", "2026-01-13"),
        ("B", "3.00", "2026-01-17"),
        ("C", "4.00", "2026-01-17"),
    ]
    # What the first crawl found on its later nights is not new.
    assert prices("--since 2026-01-01", "name day event") == [("A", "2026-01-13", "rise")]
    assert "Of 2 crawls, 0 failed and 1 saw" in call("prices", "index").stderr


def test_a_crawl_that_runs_past_midnight_misses_nothing(store):
    for week in range(3):
        start = START + timedelta(days=7 * week, hours=21)
        write_shop(store, "a.ee", {"A": f"{week + 1} -", "B": "- 5"}, "sc", start=start, hours=2)
    assert prices("frequency", "comparisons after_gap changes") == [(4, 0, 2)]


def test_an_offer_is_gone_by_its_own_page_though_no_crawl_is_complete(store):
    write_shop(store, "a.ee", {"A": "1 x - 2", "B": "3 - - -", "C": "4 4 4 4"}, "pppp")
    assert prices("changes", "name day event") == [
        ("A", "2026-01-06", "gone"),
        ("A", "2026-01-08", "back"),
    ]
    assert prices("--until 2026-01-07", "name") == [("B",), ("C",)]


def test_an_offer_is_back_however_long_it_was_gone(store):
    write_shop(store, "a.ee", {"A": "1 - - - 1", "B": "2 2 2 2 2"}, hours=24 * 50)
    assert prices("changes", "name event earlier_day") == [("A", "back", "2026-06-04")]


def test_prices_dated_ahead_count_from_their_day_or_when_asked_for(store, monkeypatch):
    write_shop(store, "a.ee", {"A": "10 14", "B": "1 -", "C": "- 2"}, hours=24 * 30, source="list")
    write_shop(store, "b.ee", {"D": "5"})
    monkeypatch.setattr(calendar, "now", lambda: START)
    assert prices("cheapest", "name min_price") == [("A", "10.00"), ("B", "1.00"), ("D", "5.00")]
    assert prices("changes", "event") == []
    assert "Prices from 2026-02-04 on do not count yet" in call("prices", "index").stderr
    ahead = [("A", "14.00", "current"), ("C", "2.00", "current"), ("D", "5.00", "stale")]
    assert prices("--until 9999-12-31", "name min_price state") == ahead
    assert prices("changes --until 2026-02-04", "event") == [("rise",), ("gone",), ("new",)]
    monkeypatch.setattr(calendar, "now", lambda: START + timedelta(days=30))
    assert prices("cheapest", "name min_price state") == ahead


def test_a_stale_price_is_marked_and_never_beats_a_current_one(store):
    write_shop(store, "old.ee", {"A": "1", "B": "1", "C": "1", "D": "1:SEK"})
    write_shop(store, "list.ee", {"E": "1"}, source="list:a")
    later = START + timedelta(days=20)
    write_shop(store, "new.ee", {"A": "9", "C": "9!", "D": "9"}, start=later)
    match_by_name(store)
    assert prices("cheapest", "name min_price shop_count state seen_on") == [
        ("A", "9.00", 1, "current", "2026-01-25"),
        ("B", "1.00", 1, "stale", "2026-01-05"),
        ("D", "9.00", 1, "current", "2026-01-25"),
        ("E", "1.00", 1, "current", "2026-01-05"),
    ]
    assert call("prices").stdout.splitlines()[-1].split()[-3:] == ["old.ee", "2026-01-05", "stale"]
    assert "Cheapest offers on 2026-01-25" in call("prices", "--shop", "old.ee").stderr
    assert prices("--by shop", "shop prices") == [("list.ee", 1), ("new.ee", 2), ("old.ee", 0)]
    assert prices("--max-age 20 --name A", "min_price state") == [("1.00", "current")]
    assert prices("--max-age 19 --name E", "state") == [("stale",)]


def test_a_products_first_row_is_in_the_stores_commonest_currency(store):
    write_shop(store, "a.se", {"Kann": "900", "Tass": "50"}, currency="SEK")
    write_shop(store, "b.ee", {"Kann": "95", "Pott": "1", "Pann": "2"})
    match_by_name(store)
    # The euro is the store's commonest currency, whichever offers are asked for.
    assert prices("--name Kann", "currency") == [("EUR",), ("SEK",)]


def test_a_products_page_charts_only_the_prices_that_count(store, monkeypatch):
    write_shop(store, "a.ee", {"Kann": "10 14"}, hours=24 * 30, source="list")
    write_shop(store, "b.ee", {"Tass": "5"}, start=START + timedelta(days=30), source="list")
    monkeypatch.setattr(calendar, "now", lambda: START)
    match_by_name(store)
    with Site(store) as site:
        client = make_app(site).test_client()
        kettle, cup = (client.get(f"/api/products/{name}/prices").json for name in ("Kann", "Tass"))
    assert [each["prices"] for each in kettle["offers"]] == [{"2026-01-05": "10.00"}]
    assert cup["offers"] == []
