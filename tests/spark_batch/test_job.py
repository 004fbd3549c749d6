"""The nightly job on small stores: which offers it joins, and what it says of a product."""

import random
from dataclasses import replace
from decimal import Decimal

import pytest

from shopsift.errors import StoreError
from shopsift.spark_batch.engines.operations import Sizes
from shopsift.spark_batch.steps import products
from tests.spark_batch import markets
from tests.support import offer, record_night, rows

GTIN, OTHER_GTIN, IN_STORE_GTIN = "4006381333931", "4006381333948", "2000000000015"
PICTURE = "https://cdn.ee/kann.jpg"


def dedup(store, *, group_rows=100_000, **options):
    return markets.dedup(store, sizes=Sizes(group=group_rows), **options)


def groups(store, *offers, **options):
    """Run the job on the offers, and return the products as strings of the offers' positions."""
    placed = [replace(each, url=f"{each.url}/{n}") for n, each in enumerate(offers)]
    record_night(store, *placed)
    dedup(store, **options)
    found = ([each["url"][-1] for each in row["offers"]] for row in rows("products", store))
    return sorted("".join(sorted(positions)) for positions in found)


def a(name="Kann", price="9.90", **fields):
    return offer(name, price, shop="a.ee", **fields)


def b(name="Kann", price="8.00", **fields):
    return offer(name, price, shop="b.ee", **fields)


def c(name="Kann", price="7.00", **fields):
    return offer(name, price, shop="c.ee", **fields)


CASES = {
    "one name, price and shop": ([a(), a("KANN ")], ["01"]),
    "one name at two prices": ([a(), a(price="5")], ["0", "1"]),
    "two brands in a shop": ([a(brand="Alma"), a(brand="Tere")], ["0", "1"]),
    "a GTIN at a hundred times the price": (
        [a(gtin=GTIN), b("Niiduk", "999", gtin=GTIN)],
        ["0", "1"],
    ),
    "two SKUs": ([a(sku="1"), a(sku="2")], ["0", "1"]),
    "two SKUs and an offer with none": ([a(sku="1"), a(), a(sku="2")], ["01", "2"]),
    "two pictures": ([a(image_url=PICTURE), a(image_url=PICTURE + "2")], ["0", "1"]),
    "respelt, one picture": (
        [a("Kohvikann", image_url=PICTURE), a("Kohvi kann", image_url=PICTURE)],
        ["01"],
    ),
    "a placeholder": (
        [
            a("Kohvikann", image_url=PICTURE),
            a("Kohvi kann", image_url=PICTURE),
            a("Tass", image_url=PICTURE),
        ],
        ["0", "1", "2"],
    ),
    "one GTIN": ([a("Kann Aurik", gtin=GTIN), b("Чайник Aurik", gtin="0" + GTIN)], ["01"]),
    "one name, two GTINs": ([a(gtin=GTIN), b(gtin=OTHER_GTIN), c()], ["0", "1", "2"]),
    "a GTIN that a shop reuses": (
        [a(gtin=GTIN), a("Tass", gtin=GTIN), b("Pott", gtin=GTIN)],
        ["0", "1", "2"],
    ),
    "an in-store code": ([a(gtin=IN_STORE_GTIN), b("Hakkliha", gtin=IN_STORE_GTIN)], ["0", "1"]),
    "a GTIN and then a name": (
        [a("Kann Aurik", gtin=GTIN), b("Чайник Aurik", gtin=GTIN), c("чайник aurik")],
        ["012"],
    ),
    "two of a shop by way of another": (
        [a("Kruus Aurik", gtin=GTIN), a("Tass Aurik"), b("Tass Aurik", gtin=GTIN)],
        ["02", "1"],
    ),
    "a name that a shop has twice": ([a(sku="1"), a(sku="2"), b(), c()], ["0", "1", "23"]),
    "one name, two brands": ([a(brand="Alma"), b(brand="Tere"), c(brand="Tere AS")], ["0", "12"]),
}


@pytest.mark.parametrize(("offers", "expected"), CASES.values(), ids=CASES)
def test_the_default_method(store, offers, expected):
    assert groups(store, *offers) == expected


def test_snm_is_the_plain_method(store):
    offers = [
        a(sku="1"),
        a(sku="2"),
        b(),
        a("Kohvimasin Nero", image_url=PICTURE),
        b("Kohvimasin Neron", image_url=PICTURE),
    ]
    assert groups(store, *offers, method="snm") == ["01", "2", "34"]


@pytest.mark.parametrize(
    ("options", "merged"), [({}, False), ({"window": 4}, True), ({"key_length": 40}, True)]
)
def test_key_length_and_window(store, options, merged):
    stem = "x" * 30
    twins = [a(f"{stem} a", "1", image_url=PICTURE), a(f"{stem} aa", "4", image_url=PICTURE)]
    found = groups(store, *twins, a(f"{stem} b", "2"), a(f"{stem} c", "3"), method="snm", **options)
    assert ("01" in found) == merged


def test_an_invalid_offer_is_counted_and_kept(store):
    record_night(store, a("***", url="/1"), b("***", url="/1"), a())
    counts = dedup(store)
    assert (counts["offers"], counts["invalid"], counts["products"]) == (3, 2, 3)


def test_variants_on_one_page_stay_apart(store):
    record_night(store, [a(sku="1", url=f"/kann?size={size}") for size in "SM"])
    assert dedup(store)["products"] == 2


def test_an_empty_store(store):
    assert dedup(store)["products"] == 0
    assert rows("products", store) == rows("offers", store) == []


def test_a_product_sums_up_its_offers(store):
    dollars = replace(offer("Kann", "1", shop="d.ee"), currency="USD")
    record_night(store, a(), b(), c(availability="OutOfStock"), dollars)
    dedup(store)
    (product,) = rows("products", store)
    assert (product["min_price"], product["max_price"]) == (8, Decimal("9.90"))
    assert (product["currency"], product["cheapest_shop"], product["shop_count"]) == (
        "EUR",
        "b.ee",
        4,
    )


def test_offers_are_current_between_runs(store):
    record_night(store, a())
    dedup(store)
    (before,) = rows("offers", store)
    record_night(store, a(price="5"), a("Tass"))
    kann, tass = rows("offers", store)
    assert (kann["price"], kann["product_id"]) == (5, before["product_id"])
    assert (kann["first_seen"], tass["product_id"]) == (before["first_seen"], None)
    dedup(store)
    assert rows("offers", store)[0] == kann
    assert [row["price"] for row in rows("prices", store) if row["name"] == "Kann"] == [
        before["price"],
        5,
    ]


def test_a_failed_run_leaves_the_last_one(store, monkeypatch):
    record_night(store, a())
    for _ in range(5):
        dedup(store)
    record_night(store, a("Tass"))

    def fail(*_):
        raise StoreError("no space")

    monkeypatch.setattr(products, "products_of", fail)
    with pytest.raises(StoreError):
        dedup(store)
    assert [product["name"] for product in rows("products", store)] == ["Kann"]
    assert len(list(store.runs.iterdir())) == 3


def fill(store, seed, count):
    rng, stems = random.Random(seed), ["Kohvikann", "Kohvi kann", "Чайник"]

    def some(*values):
        return rng.choice([None, None, *values])

    offers = [
        offer(
            f"{rng.choice(stems)} {(size := rng.randrange(count // 12))}",
            rng.choice("12"),
            url=f"/{number}",
            shop=rng.choice(["a.ee", "b.ee", "c.ee"]),
            sku=some(f"{size}", f"{number}"),
            gtin=some(f"{size:013}", None),
            image_url=some(f"https://cdn.ee/{size}.jpg"),
        )
        for number in range(count)
    ]
    record_night(store, *offers)
    record_night(store, *rng.sample(offers, count // 4))


def catalogue(store, **options):
    counts = dedup(store, full=True, **options)
    assert counts["products"] < counts["offers"]
    return rows("offers", store), rows("products", store)


@pytest.mark.parametrize("method", ["default", "snm"])
@pytest.mark.parametrize("window", [2, 3, 7])
def test_the_edges_of_ranges_change_nothing(store, method, window):
    fill(store, window, 120)
    whole = catalogue(store, method=method, window=window)
    for group_rows in (4, 15):
        assert catalogue(store, method=method, window=window, group_rows=group_rows) == whole
