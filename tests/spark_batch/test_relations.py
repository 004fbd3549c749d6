"""Possible matches and other packs in a run, on the first night and on later ones."""

import pytest

from shopsift.spark_batch.engines.operations import Sizes
from shopsift.spark_batch.matching import previous_run
from shopsift.store.review_decisions import DecisionLog
from shopsift.store.runs import latest_run
from tests.nights import crawl
from tests.spark_batch.markets import dedup
from tests.support import rows

pytestmark = pytest.mark.parametrize(
    "sizes", [Sizes(), Sizes(whole=0, group=2)], ids=["few", "many"]
)
# The shop `a` has two articles of this name, and the one in `b` may be either.
TIED = dict.fromkeys(["a/1", "a/2", "b/1"], "Alma kohvikann K700") | {"c/1": "Saapad"}
BOTH = [["a/1", "b/1"], ["a/2", "b/1"]]


@pytest.fixture(autouse=True)
def _any_drift(monkeypatch):
    monkeypatch.setattr(previous_run, "_MOST_DRIFT", 10)


def night(store, day, names, sizes):
    """Crawl and match, and return the pairs of offers that are possible matches."""
    crawl(store, day, names)
    count = dedup(store, sizes=sizes)["possible"]
    found = rows("possible-matches", store)
    products = {row["offer_id"]: row["product_id"] for row in latest_run(store).rows("offers")}
    assert len(found) == count
    for row in found:
        assert products[row["offer_id"]] == row["product_id"]
        assert products[row["other_offer_id"]] == row["other_product_id"] > row["product_id"]
    return sorted(sorted([row["offer_id"], row["other_offer_id"]]) for row in found)


def test_possible_matches_last_until_one_of_their_offers_changes(store, sizes):
    assert night(store, 0, TIED, sizes) == BOTH
    assert night(store, 1, TIED | {"c/2": "Padi"}, sizes) == BOTH
    assert night(store, 2, TIED | {"c/2": "Padi", "b/1": "Vihmavari must"}, sizes) == []


def test_a_retired_offer_is_no_possible_match_until_it_is_back(store, sizes):
    night(store, 0, TIED, sizes)
    without = {key: name for key, name in TIED.items() if key != "b/1"} | {"b/2": "Padi"}
    assert night(store, 1, without, sizes) == []
    assert night(store, 2, TIED, sizes) == BOTH


def test_a_review_tells_whole_products_apart_and_can_be_undone(store, sizes):
    names, log = TIED | {"c/1": "Vana hea kann"}, DecisionLog(store)
    log.add("b/1", "c/1", True)
    log.add("a/1", "c/1", False)
    assert not any("a/1" in pair for pair in night(store, 0, names, sizes))
    log.add("a/1", "c/1", None)
    assert night(store, 1, names, sizes) == BOTH
