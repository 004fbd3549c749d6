"""The morning report's figures and changes."""

from decimal import Decimal

import pytest

from shopsift.reports.morning.standings import _confidence
from shopsift.store.own_shop import own_shop
from shopsift.store.review_decisions import DecisionLog
from tests.mornings import (
    BEER,
    FORMULA,
    KETTLE,
    MILL,
    MINE,
    PAN,
    SOLD_OUT,
    TOWEL,
    command,
    report_rows,
    stock_market,
    write_night,
)
from tests.support import dedup, offer, record_night, related_offers

pytestmark = pytest.mark.xdist_group("morning report")


@pytest.fixture
def market(store):
    return stock_market(store)


def products():
    return {row["name"]: row for row in report_rows()}


def figures(row):
    return tuple(
        row[name] for name in ("my_price", "best_price", "best_shop", "gap_percent", "rank")
    )


def changes(*words):
    names = ("name", "shop", "event", "old_price", "new_price")
    return [tuple(row[name] for name in names) for row in report_rows("changes", *words)]


def test_each_own_product_has_its_gap_and_rank_and_the_dearest_comes_first(market):
    rows = products()
    assert {name: figures(row) for name, row in rows.items()} == {
        KETTLE: ("25.00", "20.00", "b.ee", 25.0, 3),
        BEER: ("1.50", "1.50", "a.ee", 0.0, 1),
        PAN: ("30.00", "32.00", "a.ee", -6.25, 1),
        FORMULA: ("5.00", None, None, None, 1),
    }
    assert list(rows) == [KETTLE, BEER, PAN, FORMULA]
    # Neither a shop's sold-out second offer nor its card price is its price.
    assert rows[KETTLE]["prices"] == {"a.ee": "24.00", "b.ee": "20.00"}
    assert (rows[KETTLE]["member_prices"], rows[KETTLE]["confidence"]) == ({"a.ee": "21.50"}, 1)
    assert [(o["shop"], o["left_out"]) for o in rows[PAN]["offers"]] == [
        ("a.ee", None),
        ("b.ee", "sold_out"),
    ]
    missing = [(r["name"], r["shop_count"], r["best_price"]) for r in report_rows("missing")]
    assert missing == [(TOWEL, 2, "6.50"), (MILL, 1, "50.00")]


@pytest.mark.parametrize(
    ("kettle", "reason"),
    [
        (("2.00", {"currency": "USD"}), "other_currency"),
        (("2.00", {"is_from_price": True}), "from_price"),
        ((None, {"member_price": Decimal(2)}), "no_price"),
    ],
)
def test_a_price_of_another_kind_is_shown_but_not_compared(market, kettle, reason):
    write_night(market, "b.ee", 1, {KETTLE: kettle})
    row = products()[KETTLE]
    assert (*figures(row), row["prices"]) == ("25.00", "24.00", "a.ee", 4.17, 2, {"a.ee": "24.00"})
    assert row["offers"][-1]["left_out"] == reason
    assert {(c["event"], c["change_percent"]) for c in row["changes"]} >= {("other_price", None)}


def test_prices_are_compared_in_the_own_currency_even_if_it_is_the_rarer(market):
    in_dollars = {"currency": "USD"}
    write_night(
        market, MINE, 1, {KETTLE: ("25.00", in_dollars), PAN: ("1.00", {"is_from_price": True})}
    )
    write_night(market, "a.ee", 1, {(KETTLE, 2): ("50.00", in_dollars)})
    rows = products()
    assert figures(rows[KETTLE]) == ("25.00", "50.00", "a.ee", -50.0, 1)
    assert figures(rows[PAN]) == ("1.00", "32.00", "a.ee", None, None)


def test_a_price_without_a_currency_is_compared_only_where_the_store_has_one(market):
    write_night(market, MINE, 1, {KETTLE: ("25.00", {"currency": None})})
    assert figures(products()[KETTLE]) == ("25.00", "20.00", "b.ee", 25.0, 3)
    write_night(market, "b.ee", 1, {TOWEL: ("6.50", {"currency": "USD"})})
    assert products()[KETTLE]["prices"] == {}
    assert "My prices name no currency" in command("report").stderr


def test_the_own_list_holds_while_a_rivals_price_ages(market):
    write_night(market, "a.ee", 100)
    row = products()[KETTLE]
    assert figures(row) == ("25.00", "24.00", "a.ee", 4.17, 2)
    assert (row["offers"][1]["left_out"], row["changes"]) == ("stale", [])
    write_night(market, MINE, 101, gone=[KETTLE])
    assert KETTLE not in products()
    assert KETTLE in [row["name"] for row in report_rows("missing")]


def test_changes_are_since_the_last_report_that_had_older_prices(market):
    assert changes() == []
    write_night(market, "a.ee", 1, {PAN: "31.00"})
    write_night(market, "a.ee", 2, {PAN: "29.00", KETTLE: "24.00", TOWEL: "1.00"}, gone=[BEER])
    write_night(market, "b.ee", 2, {PAN: "40.00", KETTLE: ("20.00", SOLD_OUT)})
    assert (
        changes()
        == changes()
        == [
            (PAN, "a.ee", "fall", "32.00", "29.00"),
            (PAN, "b.ee", "back", "10.00", "40.00"),
            (KETTLE, "a.ee", "member_price_change", "21.50", None),
            (KETTLE, "b.ee", "sold_out", "20.00", "20.00"),
            (BEER, "a.ee", "gone", "1.50", None),
        ]
    )
    write_night(market, "a.ee", 2, {PAN: "29.50", KETTLE: "24.00"}, hour=1)
    assert changes() == [
        (PAN, "a.ee", "rise", "29.00", "29.50"),
        (BEER, "a.ee", "back", None, "1.50"),
    ]
    assert (PAN, "a.ee", "fall", "31.00", "29.50") in changes("--since", "4.3.2026")
    assert "new" not in [event for _, _, event, *_ in changes("--since", "2020-01-01")]


def test_a_slow_shops_change_is_not_lost_behind_a_quick_shops_later_prices(market):
    write_night(market, "a.ee", 1, hour=5)
    assert changes() == []
    write_night(market, "b.ee", 1, {KETTLE: "18.00"})
    assert changes() == [(KETTLE, "b.ee", "fall", "20.00", "18.00")]


def test_a_removed_shop_leaves_the_figures_and_the_changes(market):
    write_night(market, "b.ee", 1, {KETTLE: "18.00"})
    assert changes()
    command("remove", "b.ee")
    assert (products()[KETTLE]["prices"], changes()) == ({"a.ee": "24.00"}, [])


def test_what_is_watched_has_its_changes_listed(market):
    assert "category: kodu" in command("watch", "--category", "kodu").stdout
    write_night(market, "a.ee", 1, {MILL: "40.00"})
    write_night(market, "b.ee", 1, {TOWEL: "6.00"})
    assert changes() == [(TOWEL, "b.ee", "fall", "6.50", "6.00")]
    mill = next(row["product_id"] for row in report_rows("missing") if row["name"] == MILL)
    command("watch", mill)
    command("watch", "--stop", "--category", "KODU")
    assert [(row["name"], row["best_price"]) for row in report_rows("watched")] == [(MILL, "40.00")]
    assert changes() == [(MILL, "a.ee", "fall", "50.00", "40.00")]
    assert "no product p1" in command("watch", "p1", expect=1).stderr


def test_possible_matches_other_packs_and_unmatched_offers_enter_no_comparison(store):
    record_night(store, *related_offers())
    dedup(store)
    record_night(store, offer("Uus toode", shop="c.ee"))
    done = command("report", "--mine", "B.EE", "--json")
    assert "not compared until the catalogue is updated: 1" in done.stderr
    rows = report_rows("products", "--mine", "b.ee")
    assert sorted((r["prices"] == {}, r["possible_matches"]) for r in rows) == [
        (True, 0),
        (True, 2),
    ]
    missing = report_rows("missing", "--mine", "b.ee")
    assert sorted(row["may_be_mine"] for row in missing) == [False, True, True]


@pytest.mark.parametrize("sold_out", [KETTLE, (KETTLE, 2)])
def test_both_of_a_rivals_listings_under_one_barcode_count_until_one_is_taken_out(store, sold_out):
    write_night(store, MINE, 0)
    kettles = {KETTLE: "24.00", (KETTLE, 2): "24.00", sold_out: ("19.00", SOLD_OUT)}
    write_night(store, "c.ee", 0, kettles | {(KETTLE, 3): "4.00"})
    dedup(store)
    assert figures(products()[KETTLE]) == ("25.00", "24.00", "c.ee", 4.17, 2)
    assert [row["best_price"] for row in report_rows("missing")] == ["4.00"]
    DecisionLog(store).add(f"{MINE}-0-1", products()[KETTLE]["offers"][0]["offer_id"], False)
    dedup(store)
    assert products()[KETTLE]["prices"] == {}


def test_confidence_is_that_of_the_weakest_match_between_the_two_offers():
    links = {"mine": ("a", 0.9), "a": ("root", 0.5), "b": ("a", 0.95), "c": ("root", 1.0)}
    links["root"] = ("c", 1.0)
    sure = [_confidence({"offer_id": "mine"}, {"offer_id": each}, links) for each in "abc"]
    assert sure == [0.9, 0.9, 0.5]


def test_every_rivals_offer_says_how_sure_its_match_is(market):
    assert {offer["confidence"] for row in report_rows() for offer in row["offers"]} == {1.0}


def test_a_second_crawl_on_a_shops_first_day_has_changes(market):
    write_night(market, "b.ee", 0, {KETTLE: "18.00"}, hour=2)
    assert changes() == [(KETTLE, "b.ee", "fall", "20.00", "18.00")]


def test_the_first_own_shop_is_remembered(market):
    assert "name your own shop with --mine" in command("report", expect=1).stderr
    assert "do you mean minu.ee?" in command("report", "--mine", "minuu.ee", expect=1).stderr
    command("report", "--mine", "MINU.ee")
    command("report", "--mine", "a.ee")
    assert "minu.ee, 4 products: dearer on 1, cheapest on 2" in command("report").stdout
    command("report", "--mine", "a.ee", "--remember")
    assert own_shop(market) == "a.ee"
