"""`shopsift export prices`: the status that each crawl or import gives an offer."""

from pathlib import Path

from tests.prices.histories import call, json_rows, match_by_name, write_shop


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


def test_imports_are_one_crawl_a_day_and_whole_unless_much_smaller():
    days = {1: "ABCDEF", 2: "BCD", 3: "B", 4: "BCDEF"}
    lines = [f"{name},{day},2026-01-0{day}" for day, names in days.items() for name in names]
    Path("a.csv").write_text("\n".join(["name,price,date", *lines]))
    Path("b.csv").write_text("name,price\nE,2\nF,2")
    call("import", "a.csv", "--shop", "pood")
    call("import", "b.csv", "--shop", "pood", "--date", "2026-01-02")
    assert timeline("A") == [(1, "seen", "1.00"), (2, "not_seen", None)]
    assert [status for _, status, _ in timeline("E")] == ["seen", "seen", "crawl_partial", "seen"]
    # Five offers are down to two, however often those two are imported.
    for hour in ("08", "20"):
        call("import", "b.csv", "--shop", "pood", "--date", f"2026-01-05T{hour}:00")
    assert timeline("B")[-1] == (5, "crawl_partial", None)
