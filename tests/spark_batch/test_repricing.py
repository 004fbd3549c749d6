"""Nights on which only prices change: most match nothing, and the rest decide as a full run."""

from dataclasses import replace
from decimal import Decimal

import pytest

from shopsift.spark_batch.engines.operations import Sizes
from shopsift.spark_batch.matching import previous_run
from tests.spark_batch.markets import dedup, members
from tests.support import offer, record_night

# Each case has two offers' shops and names, the second one's price on each night beside the first
# one's 10, and whether the two are one product then.
CASES = {
    "sale": ("a", "Tere piim 1 l", "b", "Tere piim 1 l", {10: True, 6: True}),
    "far": ("a", "Aurik kann K700", "b", "Aurik kann K700", {70: True, 90: False, 75: True}),
    "leap": ("a", "Norma lamp L21", "b", "Norma lamp L21", {10: True, 1000: False, 11: True}),
    "repeat": ("a", "Sinine padi", "a", "Sinine padi", {10: True, 9: False, "10": True}),
    "reworded": ("a", "Saku mahl 0,5 l", "a", "Mahl Saku 500 ml", {9: False, 10: True}),
    "pack": ("a", "Kalev küpsis", "b", "Kalev küpsis 2 tk", {15: True, 17: False, 14: True}),
    "word": ("a", "Vichy vesi", "b", "Vichy vesi kast", {24: True, 26: False, 23: True}),
}
GTINS = {"pack": "4006381333931", "word": "4006381333948"}


@pytest.mark.parametrize("sizes", [Sizes(quick=0), Sizes(whole=0)], ids=["one task", "many"])
def test_a_price_that_joins_or_parts_two_offers_is_noticed(store, monkeypatch, sizes):
    monkeypatch.setattr(previous_run, "_MOST_DRIFT", 10)
    for night in range(3):
        offers, expected = [], {}
        for case, (shop, name, other_shop, other_name, prices) in CASES.items():
            price, expected[case] = list(prices.items())[min(night, len(prices) - 1)]
            for n, (s, words, cost) in enumerate(
                [(shop, name, 10), (other_shop, other_name, price)]
            ):
                made = offer(words, url=f"/{case}/{n}", shop=f"{s}.ee", gtin=GTINS.get(case))
                offers.append(replace(made, price=Decimal(cost)))
        record_night(store, *offers)
        counts = dedup(store, sizes=sizes)
        assert night == 0 or counts["matched"] <= len(offers) - 2
        assert joined(store) == {case for case, is_one in expected.items() if is_one}
    before = members(store)
    dedup(store, sizes=sizes, full=True)
    assert members(store) == before


def joined(store):
    return {min(urls).split("/")[3] for urls in members(store).values() if len(urls) > 1}


def test_a_sale_matches_nothing_unless_the_store_is_quickly_matched(store):
    for price, sizes, matched in ((10, Sizes(), 2), (7, Sizes(quick=0), 0), (8, Sizes(), 2)):
        sold = replace(offer("Tere piim 1 l", shop="b.ee"), price=Decimal(price))
        record_night(store, replace(sold, url="https://a.ee/1", price=Decimal(10)), sold)
        counts = dedup(store, sizes=sizes)
        assert (counts["matched"], counts["products"]) == (matched, 1)
