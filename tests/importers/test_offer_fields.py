"""A list's net prices, card prices, condition and variants."""

from pathlib import Path

import pytest

from shopsift.store.moves import Move, write_move
from tests.importers.test_tables import read
from tests.support import rows, shopsift

PRICES = ("price", "net_price", "is_vat_computed", "currency")


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("Nimetus;Hind km-ta\nKann;10,00", {}, ("12.40", "10.00", True, None)),
        ("name;Price excl. VAT\nKann;10,00", {"shop": "a.lv"}, ("12.10", "10.00", True, "EUR")),
        ("name;Net price\nKann;10,00", {"shop": "a.com"}, (None, "10.00", False, None)),
        ("Nimetus;Hind km-ta;Hind\nKann;10,00;10,90", {}, ("10.90", "10.00", False, None)),
        ("Nimetus;Hind km-ta;Hind\nKann;10,00;", {}, ("12.40", "10.00", True, None)),
        ("Nimetus;Netohind;Soodushind\nKann;10,00;5,00", {}, ("6.20", "5.00", True, None)),
        (
            "Nimetus;Hind km-ta (€)\nKann;10,00",
            {"columns": {"price": "Hind km-ta (€)"}},
            ("12.40", "10.00", True, "EUR"),
        ),
        ("Nimetus;Hind\nKann;10,00", {"shop": "minu.ee"}, ("10.00", None, False, "EUR")),
    ],
)
def test_a_net_price_never_stands_as_the_price(table, options, expected):
    assert read(table, fields=PRICES, **options) == [expected]


def test_a_card_price_and_a_condition_are_read():
    table = "Nimetus;Hind;Kliendihind;Seisukord\nKann;10,00;9,00;kasutatud"
    assert read(table, fields=("price", "member_price", "condition")) == [("10.00", "9.00", "Used")]


def test_variants_have_their_options_and_their_group():
    shopify = (
        "Handle,Title,Option1 Name,Option1 Value,Variant Price\n"
        "varv,Värv,Maht,1 l,5\nvarv,,,3 l,12\nkann,Kann,Title,Default Title,9"
    )
    assert read(shopify, fields=("name", "group_id", "options")) == [
        ("Värv - 1 l", "varv", {"Maht": "1 l"}),
        ("Värv - 3 l", "varv", {"Maht": "3 l"}),
        ("Kann", None, None),
    ]
    feed = "title,price,size,item_group_id\nSärk,5,XL,S1"
    assert read(feed, fields=("group_id", "options")) == [("S1", {"size": "XL"})]


def test_a_feed_at_a_shops_new_host_is_that_shops(store):
    write_move(store, Move("vana.ee", "https://uus.ee", ["uus.ee"]))
    Path("feed.csv").write_text("name,price,url\nKann,5,https://uus.ee/kann\n")
    shopsift("import", "feed.csv")
    assert [offer["shop"] for offer in rows("offers")] == ["vana.ee"]
