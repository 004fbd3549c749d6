"""Possible matches and other packs, as exports, `explain`, `match` and prices show them."""

import csv
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

import shopsift
from tests.prices.histories import call, json_rows
from tests.support import BEER, SIX_PACK, TWIN, dedup, record_night, related_offers, rows


@pytest.fixture
def related(store):
    record_night(store, *related_offers())
    dedup(store)
    return shopsift.open_store(store.root)


def test_each_pair_is_exported_once_and_shown_with_both_products(related):
    possible = related.possible_matches().to_pylist()
    assert [{row["shop"], row["other_shop"]} for row in possible] == [{"pood.ee", "b.ee"}] * 2
    assert all(row["reason"] and 0 < row["confidence"] <= 1 for row in possible)
    products = related.products().to_pylist()
    listed = [(p["product_id"], m["product_id"]) for p in products for m in p["possible_matches"]]
    pairs = [(row["product_id"], row["other_product_id"]) for row in possible]
    assert sorted(listed) == sorted([*pairs, *(pair[::-1] for pair in pairs)])
    packs = {p["name"]: [each["name"] for each in p["other_packs"]] for p in products}
    assert packs == {TWIN: [], BEER: [SIX_PACK], SIX_PACK: [BEER]}


def test_packs_are_compared_by_unit_price(related):
    (row,) = related.packs().to_pylist()
    prices = {row[f"{side}name"]: row[f"{side}unit_price"] for side in ("", "other_")}
    assert prices == {BEER: Decimal("3.00"), SIX_PACK: Decimal("2.40")}
    assert (row["unit"], row["other_unit"]) == ("l", "l")
    assert row["unit_gap_percent"] == (-20 if row["name"] == BEER else 25)


def test_related_products_enter_no_price_comparison(related):
    own_prices = sorted(each.price for each in related_offers())
    cheapest = json_rows("prices", "--json")
    searched = [row for word in ("Alma", "Saku") for row in json_rows("search", word, "--json")]
    for found in (rows("products"), cheapest, searched):
        assert sorted(Decimal(row["min_price"]) for row in found) == own_prices
        assert {row["shop_count"] for row in found} == {1}
    assert {row["compared"] for row in json_rows("prices", "--by", "shop", "--json")} == {0}
    assert {row["spread_percent"] for row in cheapest} == {None}


def test_spreadsheets_keep_the_names_as_text(related):
    for table in ("products", "possible-matches", "packs"):
        for ending in ("csv", "xlsx", "parquet", "json"):
            call("export", table, "-o", f"{table}.{ending}")
        sheet = openpyxl.load_workbook(f"{table}.xlsx").active
        assert "f" not in {cell.data_type for row in sheet.rows for cell in row}
    pairs, products = (
        list(csv.DictReader(Path(name).read_text(encoding="utf-8-sig").splitlines()))
        for name in ("possible-matches.csv", "products.csv")
    )
    assert pairs[0]["name"] == pairs[0]["other_name"] == f"'{TWIN}"
    cell = next(row for row in products if row["product_id"] == pairs[0]["product_id"])
    assert f"{pairs[0]['other_product_id']} {TWIN} (" in cell["possible_matches"]


def test_explain_and_dedup_name_them(related):
    assert "\n2 possible matches" in call("dedup").stderr
    twin, beer = "https://b.ee/kann", "https://pood.ee/olu"
    said = call("explain", twin, beer).stdout
    assert said.count(f"possibly the same as pood.ee: {TWIN}") == 2
    assert f"another pack of b.ee: {SIX_PACK}" in said
    assert "not to" not in said
    row = json.loads(call("explain", twin, "--json").stdout)
    assert (len(row["possible_matches"]), row["other_packs"]) == (2, [])


def test_matched_rows_name_their_possible_match():
    first, second, third, *packs = shopsift.match_offers(related_offers())
    assert [row["possible_match"] for row in (first, second, *packs)] == [2, 2, None, None]
    assert third["possible_match"] in (0, 1)
    assert third["possible_reason"]
    assert (third["matched_to"], third["confidence"]) == (None, None)
