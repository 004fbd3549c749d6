"""Every expected figure here is worked out in the comment beside it."""

import pytest

from shopsift.catalogue.unit_prices import content_of
from shopsift.prices import history, observation_spill
from tests.prices.histories import call, match_by_name, prices, write_shop


@pytest.fixture
def four_shops(store):
    write_shop(
        store, "a.ee", {"Kohv 500 g": "9 8", "Kohv 500 g#2": "9 9", "Tee": "2 2", "Mesi": "1 -"}
    )
    write_shop(store, "b.ee", {"Kohv 500 g": "10 -", "Tee": "3 -", "Mesi": "5 -"}, "cf")
    write_shop(store, "c.ee", {"Kohv 500 g": "7 7!", "Tee": "2 2"}, category="Joogid")
    write_shop(store, "d.se", {"Kohv 500 g": "1 1"}, currency="SEK")
    match_by_name(store)


def test_cheapest(four_shops):
    # Gone and sold-out offers are out, and a failed crawl leaves yesterday's price.
    columns = "name currency shop_count min_price max_price spread_percent shop"
    columns += " unit_price unit seen_on"
    assert prices("cheapest", columns) == [
        ("Kohv 500 g", "EUR", 2, "8.00", "10.00", 25, "a.ee", "16.00", "kg", "2026-01-06"),
        ("Kohv 500 g", "SEK", 1, "1.00", "1.00", None, "d.se", "2.00", "kg", "2026-01-06"),
        ("Mesi", "EUR", 1, "5.00", "5.00", None, "b.ee", None, None, "2026-01-05"),
        ("Tee", "EUR", 3, "2.00", "3.00", 50, "a.ee", None, None, "2026-01-06"),
    ]
    assert prices("--until 2026-01-05 --name KOHV", "min_price") == [("7.00",), ("1.00",)]
    assert prices("--max-age 0 --product a.ee/Tee", "shop_count max_price") == [(2, "2.00")]
    assert "Stale: 3 offers of b.ee" in call("prices", "--max-age", "0").stderr


def test_cheapest_by_shop_and_category(four_shops):
    columns = "prices compared cheapest mean_premium_percent mean_spread_percent"
    # b.ee asks 25% more for the coffee, and 50% for the tea.
    assert prices("--by shop", columns) == [
        (2, 2, 2, 0, 37.5),
        (3, 2, 0, 37.5, 37.5),
        (1, 1, 1, 0, 50),
        (1, 0, 0, None, None),
    ]
    # Five prices have premiums of 75% in all, but there are only two spreads.
    assert prices("--by all", columns) == [(7, 5, 3, 15, 37.5)]
    assert prices("--by category", "category prices") == [("Joogid", 3), (None, 4)]
    assert prices("--category joo", "name shop_count") == [("Tee", 3)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Õlu 6x0,33 l", (1.98, "l")),
        ("Сахар 1,5 кг", (1.5, "kg")),
        ("Munad 10 tk", (10, "piece")),
        ("Munad 10 tk 600 g", (10, "piece")),
        ("Kurk 680/360 g", None),
        ("Jäätis 1 l 480 g", None),
        ("Vesi 0 ml", None),
        ("Pann 24 cm", None),
        ("Veekeetja Aurik 1,7 l", None),
        ("Philips HD9350 1,7 l 2200 W", None),
        ("Tefal SUPIPOTT 5 l", None),
        ("Кастрюля эмалированная 3 л", None),
        ("Stainless steel saucepan 2 l", None),
        ("Joogipudel 750 ml", None),
        ("Prügikott 10 x 60 l", (10, "piece")),
        ("Potimuld 10 l", (10, "l")),
        ("Mootoriõli 10W-40 4 l, kanister", (4, "l")),
        ("Õlu 24x330 ml kohver", (7.92, "l")),
        ("Средство для чайников 0,5 л", (0.5, "l")),
    ],
)
def test_contents(name, content):
    assert content_of(name) == content


def test_changes(store):
    offers = {
        "A": "10 11 - 12 12",
        "B": "10 8/10 - 10 9",
        "C": "5 5! - 5! 6",
        "D": "- 3 - - 3",
        "E": "4 4 - 4 4",
    }
    write_shop(store, "a.ee", offers, "ccfcc")
    assert prices("changes", "name day event old_price price change_percent") == [
        ("A", "2026-01-06", "rise", "10.00", "11.00", 10),
        ("A", "2026-01-08", "rise", "11.00", "12.00", 9.09),
        ("B", "2026-01-06", "sale_start", "10.00", "8.00", -20),
        ("B", "2026-01-08", "sale_end", "8.00", "10.00", 25),
        ("B", "2026-01-09", "fall", "10.00", "9.00", -10),
        ("C", "2026-01-06", "sold_out", "5.00", "5.00", 0),
        ("C", "2026-01-09", "back", "5.00", "6.00", 20),
        ("D", "2026-01-06", "new", None, "3.00", None),
        ("D", "2026-01-08", "gone", "3.00", None, None),
        ("D", "2026-01-09", "back", "3.00", "3.00", 0),
    ]
    assert prices("--since 8.01.2026 --name A", "earlier_day") == [("2026-01-06",)]
    assert prices("--since 2026-01-09 --by shop", "back fall rise new") == [(2, 1, 0, 0)]


def test_crawls_of_one_day_are_listed_apart_and_counted_as_the_last(store):
    write_shop(store, "a.ee", {"A": "10 12 10 10", "B": "1 - 1 1"}, hours=12)
    assert prices("changes --name A", "price") == [("12.00",), ("10.00",)]
    assert prices("spells --by offer", "name price first_day") == [
        ("A", "12.00", "2026-01-05"),
        ("A", "10.00", "2026-01-06"),
        ("B", "1.00", "2026-01-06"),
    ]


def test_a_seldom_seen_shop_is_compared_with_its_last_crawl(store):
    write_shop(store, "a.ee", {"A": "10 12"}, hours=24 * 100)
    assert prices("changes", "old_price price") == [("10.00", "12.00")]
    assert prices("frequency", "comparisons daily_percent") == [(0, None)]
    assert prices("frequency --max-gap 100", "comparisons daily_percent") == [(1, 100)]


def test_spells(store):
    offers = {"A": "1 2 2 - 2 3 3 4", "B": "5 5 6 - 7 7! 7 7"}
    write_shop(store, "a.ee", offers, "cccfcccc")
    assert prices("spells --by offer", "price days censored uncertain") == [
        ("1.00", 1, "left", False),
        ("2.00", 4, None, False),
        ("3.00", 2, None, False),
        ("4.00", 1, "right", False),
        ("5.00", 2, "left", False),
        ("6.00", 2, None, True),
        ("7.00", 1, "right", True),
        ("7.00", 2, "both", False),
    ]
    counts = "spells complete left_censored right_censored both_censored uncertain"
    assert prices("spells", f"{counts} mean_days median_days") == [(8, 3, 2, 2, 1, 2, 2.67, 2)]


def test_the_survival_median_counts_spells_that_go_on(store):
    # Complete spells of 1, 2 and 4 days, and open ones of 5 and 4.
    # Surviving: 4/5 after 1 day, 3/5 after 2, and 3/5 * 1/2 after 4.
    write_shop(store, "a.ee", {"A": "1 2 3 3 4 4 4 4 4", "B": "1 2 2 2 2 3 3 3 3"})
    # One ends after a day and two go on: 2/3 survive, so there is no median.
    write_shop(store, "b.ee", {"A": "1 2 3 3 3 3 3 3 3", "B": "1 2 2 2 2 2 2 2 2"})
    assert prices("spells", "median_days survival_median_days") == [(2, 4), (1, None)]


def test_frequency(store):
    # 3 changes in 10 comparisons, of which a sale's start and end are 2.
    write_shop(store, "a.ee", {"A": "10 10 8 10 10 10", "B": "5 5 5 5 6 6"})
    # Every other night fails, and 3 of 4 prices change over two days: (1 - f)^2 = 1/4.
    write_shop(store, "b.ee", {"A": "1 - 2 - 3", "B": "1 - 1 - 2"}, "cfcfc")
    # With q = 1 - f, the likelihood is q^2 (1 - q^2), greatest at q^2 = 1/2.
    write_shop(store, "c.ee", {"A": "1 1 1 - 2"}, "cccfc")
    columns = "comparisons after_gap changes sale_changes daily_percent regular_daily_percent"
    assert prices("frequency", f"{columns} implied_days") == [
        (10, 0, 3, 2, 30, 10, 3.33),
        (4, 4, 3, 0, 50, 50, 2),
        (3, 1, 1, 0, 29.29, 29.29, 3.41),
    ]
    assert "Of 16 crawls, 3 failed" in call("prices", "frequency").stderr
    assert prices("frequency --since 2026-01-08 --shop a.ee", "comparisons changes") == [(4, 1)]


@pytest.mark.parametrize(
    ("history", "sale_changes"),
    [
        ("10 8 8 8 10", 2),
        ("10 8 8 8 8 10", 0),
        ("10 8 7 10", 3),
        ("10 8 11", 0),
        ("10 12 10", 0),
        ("10 8 8! 8 10", 0),
        ("10 8/10 7/10 7/10 7/10 7/10 11", 3),
        ("8/10 9/11", 0),
        ("8 9/12", 0),
    ],
)
def test_sales(store, history, sale_changes):
    write_shop(store, "a.ee", {"A": history})
    assert prices("frequency --sale-days 3", "sale_changes") == [(sale_changes,)]


@pytest.mark.parametrize("history", ["10 8 8 10 11", "10 8/10 8/10 10 11"])
def test_the_end_of_a_sale_that_began_before_the_first_day_is_no_regular_rise(store, history):
    write_shop(store, "a.ee", {"A": history})
    assert prices("frequency --since 2026-01-07", "comparisons changes sale_changes") == [(2, 2, 1)]
    assert prices("sizes --since 2026-01-07", "kind rises falls") == [
        ("regular", 1, 0),
        ("sale", 1, 0),
    ]


def test_sizes(store):
    write_shop(store, "a.ee", {"A": "100 101 101 202", "B": "10 11 12.1 6.05", "C": "10 8 10 10"})
    columns = "kind rises falls median_rise_percent median_fall_percent mean_log_points"
    # Rises of 1, 10, 10 and 100%, and a fall of 50%: (ln 1.01 + 2 ln 1.1 + 2 ln 2) / 5 = 0.31737.
    assert prices("sizes", columns) == [
        ("regular", 4, 1, 10, 50, 31.74),
        ("sale", 1, 1, 25, 20, 22.31),
    ]
    assert prices("sizes", "fall_50_up fall_20_50 rise_0_2 rise_10_20 rise_20_50 rise_50_up") == [
        (1, 0, 1, 2, 0, 1),
        (0, 1, 0, 0, 1, 0),
    ]
    assert prices("sizes --by product --name A", "median_rise_percent") == [(50.5,)]


def test_a_new_currency_is_no_change_of_price(store):
    write_shop(store, "a.ee", {"A": "156:EEK 160:EEK 10 11 ?"})
    assert prices("changes", "old_price price currency") == [("10.00", "11.00", "EUR")]
    assert prices("index", "geks_jevons") == [(100,), (110,)]


def test_synchronisation(store):
    write_shop(store, "a.ee", {"A": "1 2 2 3 3", "A#2": "1 2 2 2 2", "B": "1 2 3 4 5"})
    write_shop(store, "b.ee", {"A": "1 2 2 2 2"})
    write_shop(store, "c.ee", {"A": "1 1 - 2 2"}, "ccfcc")
    match_by_name(store)
    # a.ee's first change has two rivals, of which b.ee changes too. Its second has only b.ee, as
    # c.ee's change has no sure day. Their rates of change are 2/4, 1/4 and 0/2.
    assert prices("sync", "changes rivals together_percent chance_percent") == [
        (2, 3, 33.33, 16.67),
        (1, 2, 50, 25),
        (0, 0, None, None),
    ]


def test_sales_are_left_out_of_regular_synchronisation(store):
    write_shop(store, "a.ee", {"A": "9 8 9 10"})
    write_shop(store, "b.ee", {"A": "9 7 9 9"})
    match_by_name(store)
    # Four of five changes are shared, but not the one regular change.
    assert prices("sync --by all", "together_percent regular_together_percent") == [(80, 0)]


INDICES = "offers matched jevons chained_jevons geks_jevons"


def test_indices(store):
    write_shop(store, "a.ee", {"A": "1 2 4", "B": "1 8 -", "C": "- 1 8"})
    # P01 = sqrt(2 * 8) = 4, P12 = sqrt(2 * 8) = 4, P02 = 4.
    # GEKS1 = (4 * 4 * 4/4)^(1/3) = 2.5198, and GEKS2 = (4 * 16 * 4)^(1/3) = 6.3496.
    assert prices("index", INDICES) == [
        (2, 2, 100, 100, 100),
        (3, 2, 400, 400, 251.98),
        (2, 1, 400, 1600, 634.96),
    ]


def test_geks_links_periods_that_share_no_offer(store):
    write_shop(store, "a.ee", {"A": "1 2 - -", "B": "- 5 15 -", "C": "- - - 7"})
    assert prices("index", INDICES)[2:] == [(1, 0, None, 600, 600), (1, 0, None, None, None)]


def test_a_failed_crawl_is_no_change_in_the_index(store):
    write_shop(store, "a.ee", {"A": "1 1 1"})
    write_shop(store, "b.ee", {"A": "100 - 100"}, "cfc")
    assert prices("index", "offers geks_jevons") == [(2, 100), (1, 100), (2, 100)]


def test_a_period_has_the_geometric_mean_of_its_days(store):
    write_shop(store, "a.ee", {"A": "1 4 6 - - 8"}, "cccnnc", hours=6 * 24)
    write_shop(store, "b.ee", {"A": "3!"})
    assert prices("index --period week --by shop", "shop period jevons") == [
        ("a.ee", "2026-01-05", 100),
        ("a.ee", "2026-01-12", 300),
        ("a.ee", "2026-02-02", 400),
    ]
    # 8 / (1 * 4 * 6)^(1/3) = 2.77345
    assert prices("index --period month", "period jevons")[1] == ("2026-02-01", 277.34)


@pytest.mark.parametrize(
    "view", ["cheapest", "changes", "spells", "frequency", "sizes", "sync", "index"]
)
def test_the_size_of_a_panel_changes_nothing(four_shops, monkeypatch, view):
    def answers():
        return [call("prices", view, "--by", by, "--json").stdout for by in ("shop", "product")]

    whole = answers()
    monkeypatch.setattr(history, "_PANEL_CELLS", 1)
    monkeypatch.setattr(observation_spill, "_BUFFER_ROWS", 3)
    assert answers() == whole
    assert all(whole)
