"""A pack that changes its size at one address: its event, its index and its exported history."""

from datetime import timedelta
from pathlib import Path

import pytest

from shopsift.prices.pack_sizes import resizing
from tests.prices.histories import START, call, json_rows, prices, write_shop

HERE = {"url": "https://a.ee/voi"}
SIZES = "event old_quantity quantity unit old_price price change_percent"


def levels(words=""):
    return [level for (level,) in prices(f"index {words}", "geks_jevons")]


@pytest.mark.parametrize(
    ("old", "new", "sizes"),
    [
        ("Alma või 82% 200 g", "Alma või 82% 180g UUS", (0.2, 0.18, "kg")),
        ("Mahl 1 l", "Mahl 900 ml", (1, 0.9, "l")),
        ("Õlu 6 x 0,5 l", "Õlu 6x0,44 l", (3, 2.64, "l")),
        ("Õlu 6 x 0,5 l", "Õlu 4 x 0,5 l", (3, 2, "l")),
        ("Масло сливочное 180 г", "Масло сливочное 200 г", (0.18, 0.2, "kg")),
        ("Rukkileib500g", "Rukkileib450g", (0.5, 0.45, "kg")),
        ("Mähkmed 52 tk", "Mähkmed 48 tk", (52, 48, "piece")),
        ("Munad 10 tk 600 g", "Munad 10 tk 550 g", (0.6, 0.55, "kg")),
        ("Mahl 1 l", "Mahl 1000 ml", None),
        ("Piim 2,5% 1 l", "Piim 3,5% 0,9 l", None),
        ("Alma või 200 g", "Tere juust 180 g", None),
        ("Jäätis 1 l", "Jäätis 480 g", None),
        ("Veekeetja 1,7 l", "Veekeetja 1,5 l", None),
        ("Jahu 1 kg", "Jahu 25 kg", None),
    ],
)
def test_two_sizes_of_one_article(old, new, sizes):
    assert resizing(old, new) == sizes


def test_a_pack_shrinks_twice_and_the_index_follows_its_unit_price(store):
    packs = {"Või 200 g": "2 2 - - -", "Või 160 g": "- - 2 2 -", "Või 100 g": "- - - - 1.5"}
    write_shop(store, "a.ee", packs, **HERE)
    assert prices("changes", SIZES) == [
        ("size_change", 0.16, 0.1, "kg", "2.00", "1.50", 20.0),
        ("size_change", 0.2, 0.16, "kg", "2.00", "2.00", 25.0),
    ]
    assert prices("changes --by all", "size_change new gone") == [(2, 0, 0)]
    assert prices("changes --since 2026-01-09", "old_offer_id") == [("a.ee/Või 160 g",)]
    assert "0.2 to 0.16 kg" in call("prices", "changes").stdout
    for words in ("", "--by product", "--name 200", "--name 160", "--name 100"):
        assert levels(words) == [100, 100, 125, 125, 150]
    assert prices("changes --name 200", "event") == [("size_change",)]
    exported = json_rows("export", "prices", "--seen-only")
    assert {(row["quantity"], row["unit"], row["unit_price"]) for row in exported} == {
        (0.2, "kg", "10.00"),
        (0.16, "kg", "12.50"),
        (0.1, "kg", "15.00"),
    }


def test_a_bonus_pack_comes_and_goes_beside_another_size(store):
    packs = {"Kohv 500 g": "6 - - 6", "Kohv 600 g": "- 6 6 -", "Kohv 1 kg": "9 9 9 9"}
    write_shop(store, "a.ee", packs, **HERE)
    found = sorted(prices("changes", "day event quantity"))
    assert found == [("2026-01-06", "size_change", 0.6), ("2026-01-08", "size_change", 0.5)]
    assert levels() == [100, 91.29, 91.29, 100]


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [("2 2 - -", "- 2 2 2", HERE), ("2 2 - 2", "2 - 2 -", HERE), ("2 2 - -", "- - 2 2", {})],
)
def test_sizes_sold_side_by_side_or_elsewhere_are_no_change(store, old, new, fields):
    write_shop(store, "a.ee", {"Või 200 g": old, "Või 180 g": new, "Piim": "1 1 1 1"}, **fields)
    assert ("size_change",) not in prices("changes", "event")
    assert levels() == [100] * 4


def test_two_sources_that_show_two_sizes_every_day_are_no_change(store):
    write_shop(store, "a.ee", {"Või 200 g": "2 2"}, **HERE)
    later = START + timedelta(hours=1)
    write_shop(store, "a.ee", {"Või 180 g": "2 2"}, source="list", start=later, **HERE)
    assert prices("changes", "event") == []


def test_the_old_pack_may_be_missed_or_found_gone_only_later(store):
    write_shop(store, "a.ee", {"Või 200 g": "2 - - -", "Või 160 g": "- - 2 2"}, "cfpc", **HERE)
    assert prices("changes", "event day earlier_day") == [
        ("size_change", "2026-01-07", "2026-01-05")
    ]
    assert levels() == [100, 125, 125]


def test_imported_lists_whatever_becomes_of_the_codes(store):
    nights = {
        "2026-01-05": "Või 200 g;V;;/v|Mahl 1 l;M;4740000000018;/m|Õlu 0,5 l;B;;/b|Tee 50 g;T;;",
        "2026-01-06": "Või 180 g;W;;/v|Mahl 0,9 l;M;4740000000018;/m|Õlu 2 x 0,5 l;B;;/b|Tee 40 g;T;;",
    }
    for day, rows in nights.items():
        lines = [f"2.50;{row.replace(';/', ';https://a.ee/')}" for row in rows.split("|")]
        Path("a.csv").write_text("\n".join(["price;name;sku;gtin;url", *lines]), encoding="utf-8")
        call("import", "a.csv", "--shop", "a.ee", "--currency", "EUR", "--date", day)
    found = prices("changes", "event change_percent")
    assert found == [("size_change", percent) for percent in (11.11, 25, 11.11, -50)]
