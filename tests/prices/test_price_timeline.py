"""`shopsift export prices`: the status that each crawl or import gives an offer."""

from datetime import timedelta

from tests.prices.histories import START, json_rows, match_by_name, prices, write_shop


def timeline(name, *words):
    """Return the day of the month, the status and the price of each of the offer's rows."""
    rows = json_rows("export", "prices", *words)
    return [
        (int(r["observed_at"][8:10]), r["status"], r["price"]) for r in rows if r["name"] == name
    ]


def test_not_seen_sold_out_and_failed_are_told_apart(store):
    offers = {
        "Kann": "5 5! - - - - - 6 -",
        "Tass": "1 1 - 1 1 1 - 1 1",
        "Pott": "- - - - - - - 9 9",
    }
    write_shop(store, "a.ee", offers, "ccfpccfcr")
    match_by_name(store)
    assert timeline("Kann") == [
        (5, "seen", "5.00"),
        (6, "sold_out", "5.00"),
        (7, "crawl_failed", None),
        (8, "crawl_partial", None),
        (9, "not_seen", None),
        (12, "seen", "6.00"),
        (13, "crawl_partial", None),
    ]
    assert [day for day, status, _ in timeline("Tass") if status != "seen"] == [7, 11]
    assert timeline("Pott") == [(12, "seen", "9.00"), (13, "seen", "9.00")]
    assert [day for day, *_ in timeline("Kann", "--seen-only")] == [5, 6, 12]
    assert all(row["product_id"] == row["name"] for row in json_rows("export", "prices"))


def test_a_complete_crawl_without_offers_has_failed(store):
    write_shop(store, "a.ee", {"Kann": "5 -"})
    write_shop(store, "b.ee", {"Tass": "1 1"})
    assert timeline("Kann")[1] == (6, "crawl_failed", None)
    assert [status for _, status, _ in timeline("Tass")] == ["seen", "seen"]


def statuses(name):
    return [(day, status) for day, status, _ in timeline(name)]


def test_an_offer_is_not_seen_only_on_evidence_and_then_has_no_gaps(store):
    write_shop(store, "a.ee", {"Kann": "5 - x x - 6 -", "Tass": "1 1 1 1 - 1 1"}, "cpppfpp")
    assert statuses("Kann") == [
        (5, "seen"),
        (6, "crawl_partial"),
        (7, "not_seen"),
        (10, "seen"),
        (11, "crawl_partial"),
    ]


def test_a_crawl_and_a_list_of_one_shop_never_mark_each_other(store):
    write_shop(store, "a.ee", {"Kann": "5 5 - 5"}, "ccfc")
    later = START + timedelta(hours=1)
    write_shop(store, "a.ee", {"Tass": "1 1 1 1", "Pott": "2 2 2 -"}, source="list:a", start=later)
    assert statuses("Kann") == [(5, "seen"), (6, "seen"), (7, "crawl_failed"), (8, "seen")]
    assert {status for _, status in statuses("Tass")} == {"seen"}
    assert statuses("Pott") == [(5, "seen"), (6, "seen"), (7, "seen"), (8, "not_seen")]
    sources = {(row["name"], row["source"]) for row in json_rows("export", "prices")}
    assert sources == {("Kann", "pages"), ("Tass", "list:a"), ("Pott", "list:a")}
    assert prices("changes", "name event") == [("Pott", "gone")]
    assert prices("frequency --by product", "name after_gap") == [
        ("Kann", 1),
        ("Pott", 0),
        ("Tass", 0),
    ]


def test_a_crawl_of_several_nights_has_a_row_for_each_reading(store):
    write_shop(store, "a.ee", {"Kann": "5 - 6", "Tass": "- 1 -"}, "ssc", hours=24 * 5)
    assert timeline("Kann") == [(5, "seen", "5.00"), (15, "seen", "6.00")]
    assert timeline("Tass") == [(10, "seen", "1.00")]


def test_a_list_that_lacks_much_and_finds_nothing_gone_is_partial(store):
    offers = dict.fromkeys("ABCD", "1 - 1") | {"E": "1 1 1"}
    write_shop(store, "a.ee", offers, "cpc", source="list")
    assert statuses("A") == [(5, "seen"), (6, "crawl_partial"), (7, "seen")]
