"""Card prices, promotions, unit prices, and prices that name no currency."""

import json
from decimal import Decimal

import pytest

from shopsift.catalogue.unit_prices import content_of
from tests.nights import crawl
from tests.support import dedup, rows, shopsift

GTIN = "4006381333931"


def prices(*words):
    return [json.loads(line) for line in shopsift("prices", *words, "--json").stdout.splitlines()]


def test_card_prices_and_promotions_have_events_and_a_history(store):
    nights = [(None, None), (8, "2 = 1"), (7, "3 = 2"), (7, "3 = 2"), (None, None)]
    for day, (card, promotion) in enumerate(nights):
        other = {"member_price": card and Decimal(card), "promotion": promotion}
        crawl(store, day, {"a/1": "Kohv"}, price=Decimal(10), **other)
    fields = ("day", "event", "old_price", "price", "promotion")
    assert [tuple(map(row.get, fields)) for row in prices("changes")] == [
        ("2026-01-02", "member_price_start", None, "8.00", None),
        ("2026-01-02", "promotion_start", None, "10.00", "2 = 1"),
        ("2026-01-03", "member_price_change", "8.00", "7.00", None),
        ("2026-01-03", "promotion_start", None, "10.00", "3 = 2"),
        ("2026-01-05", "member_price_end", "7.00", None, None),
        ("2026-01-05", "promotion_end", None, "10.00", "3 = 2"),
    ]
    assert [(row["member_price"], row["promotion"]) for row in rows("prices", store)] == nights


def test_a_unit_price_is_the_shops_own_and_none_for_a_from_price(store):
    crawl(store, 0, {"a/1": "Oliivid 300 g"}, unit_price=Decimal(125), unit="kg")
    crawl(store, 0, {"b/1": "Kohv 1 kg"}, is_from_price=True)
    crawl(store, 0, {"c/1": "Jahu 2 kg"})
    found = {row["name"]: row["unit_price"] for row in prices()}
    assert found == {"Oliivid 300 g": "125.00", "Kohv 1 kg": None, "Jahu 2 kg": "10.00"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Teekotid25x2g", (0.05, "kg")),
        ("Чай чёрный100х2г", (0.2, "kg")),
        ("Rukkileib500g", (0.5, "kg")),
        ("Vitamiin B12 100 g", (0.1, "kg")),
        ("Pesupulber 2 250 g", (2.25, "kg")),
        ("Mahl 1\N{NO-BREAK SPACE}890 ml", (1.89, "l")),
        ("Piimasegu Aptamil 1 800 g", None),
        ("Spagetid nr 5 500 g", None),
    ],
)
def test_amounts_as_grocers_write_them(name, content):
    assert content_of(name) == content


@pytest.mark.parametrize(("others", "cheapest"), [({}, 5), ({"c/1": "Padi"}, 9)])
def test_a_price_without_a_currency_is_in_the_stores_only_one(store, others, cheapest):
    crawl(store, 0, {"a/1": "Kann"}, gtin=GTIN, price=Decimal(9), currency="EUR")
    crawl(store, 0, {"b/1": "Kann"}, gtin=GTIN, price=Decimal(5))
    crawl(store, 0, others, currency="SEK")
    dedup(store)
    assert rows("products", store)[0]["min_price"] == cheapest
    assert Decimal(prices("--name", "kann")[0]["min_price"]) == cheapest
