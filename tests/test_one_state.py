"""Every command, the Python API and the web page agree on the states and on the cheapest offer."""

import json
from decimal import Decimal

import pytest

from shopsift import open_store
from shopsift.web.app import make_app
from shopsift.web.site import Site
from tests.nights import crawl
from tests.support import shopsift

BARCODES = {
    "Kann": "4006381333931",
    "Padi": "4006381333948",
    "Tass": "4006381333955",
    "Veski": "4006381333962",
    "Saabas": "4006381333979",
    "Kohv": "4006381333986",
    "Tee": "4006381333993",
}
# Each offer has the day on which it was last seen, its price, and any other fields.
OFFERS = {
    "silent-Kann": (0, 10, {}),
    "a-Kann": (39, 30, {}),
    "b-Kann": (40, 5, {}),
    "silent-Padi": (0, 11, {}),
    "b-Tass": (40, 6, {}),
    "a-Veski": (39, 90, {}),
    "c-Veski": (41, 70, {"currency": "GBP"}),
    "d-Veski": (41, 60, {"currency": "GBP"}),
    "a-Kohv": (39, 18, {"member_price": Decimal(15), "promotion": "Osta 3, maksa 2"}),
    "e-Kohv": (41, 6, {"is_from_price": True}),
    "e-Tee": (41, 33, {"is_from_price": True}),
    "list-Saabas": (10, 50, {"imported": True}),
    "a-Saabas": (39, 40, {"availability": "OutOfStock"}),
}
STATES = dict.fromkeys([*OFFERS, "b-Muu"], "current") | {
    "silent-Kann": "stale",
    "silent-Padi": "stale",
    "b-Kann": "gone",
    "b-Tass": "gone",
}
CHEAPEST = {
    "Kann": ("30.00", "EUR", "current"),
    "Padi": ("11.00", "EUR", "stale"),
    "Tass": (None, None, "gone"),
    "Veski": ("90.00", "EUR", "current"),
    "Saabas": ("50.00", "EUR", "current"),
    "Kohv": ("18.00", "EUR", "current"),
    "Tee": ("33.00", "EUR", "current"),
    "Muu": ("61.00", "EUR", "current"),
}


@pytest.fixture
def client(store):
    for number, (key, (day, price, fields)) in enumerate(OFFERS.items()):
        shop, name = key.split("-")
        fields = {"currency": "EUR", "gtin": BARCODES[name], "price": Decimal(price)} | fields
        crawl(
            store, day + number / 100, {f"{shop}/{name}": name}, offer_id=key, whole=False, **fields
        )
    crawl(store, 41, {"b/Muu": "Muu"}, offer_id="b-Muu", currency="EUR")
    shopsift("dedup")
    with Site(store) as site:
        yield make_app(site).test_client()


def printed(*words):
    return [json.loads(line) for line in shopsift(*words).stdout.splitlines()]


def cheapest(products):
    return {
        each["name"]: (
            each["min_price"] and f"{Decimal(each['min_price']):.2f}",
            each["currency"],
            each["state"],
        )
        for each in products
    }


def states(offers):
    return {each["offer_id"]: each["state"] for each in offers}


def test_they_agree(client):
    found = client.get("/api/products").json["results"]
    for products in (
        printed("export", "products"),
        printed("search", "", "--json"),
        open_store().products().to_pylist(),
        found,
        [client.get(f"/api/products/{each['product_id']}").json for each in found],
    ):
        assert cheapest(products) == CHEAPEST
        assert states(offer for each in products for offer in each["offers"]) == STATES
    # `prices` has a row for each currency, and none for a product that cannot be bought.
    compared = cheapest(reversed(printed("prices", "--json")))
    assert compared == {name: each for name, each in CHEAPEST.items() if each[0]}
    for offers in (
        printed("export", "offers"),
        printed("explain", *STATES, "--json"),
        open_store().offers().to_pylist(),
    ):
        assert states(offers) == STATES


def test_a_price_that_is_not_todays_is_shown_with_its_date(client):
    (pillow,) = client.get("/api/products?q=padi").json["results"]
    for page in ("/products?q=padi", f"/products/{pillow['product_id']}"):
        assert "Last seen 2026-01-01" in client.get(page).text
    assert "No longer listed, last seen 2026-02-10" in client.get("/products?q=tass").text
    assert "(last seen 2026-01-01)" in shopsift("search", "kann").stdout


def test_a_price_limit_is_in_one_currency_and_ignores_prices_that_are_outdated(client):
    def names(*limits):
        return sorted(each["name"] for each in printed("search", "", "--json", *limits))

    assert names("--max-price", "15") == ["Padi"]
    assert names("--min-price", "65", "--max-price", "75") == []
    assert names("--min-price", "65", "--currency", "GBP") == ["Veski"]
    assert names("--min-price", "65", "--shop", "c") == ["Veski"]


def test_a_price_says_what_kind_it_is(client):
    for products in printed("export", "products"), printed("search", "", "--json"):
        assert [each["name"] for each in products if each["is_from_price"]] == ["Tee"]
    for shown in client.get("/products?q=kohv").text, shopsift("search", "kohv").stdout:
        for note in ("15.00 with a card", "Osta 3, maksa 2", "lowest of several variants"):
            assert note in shown
