"""The code paths that a large store takes, tried on a small one."""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopsift.dedup.products.blocking.block_split import assigned, match_tasks
from shopsift.spark_batch.engines import embedded
from shopsift.spark_batch.engines.arrow_columns import hashes, table_of
from shopsift.spark_batch.engines.factory import open_engine
from shopsift.spark_batch.engines.operations import Flow, Sizes
from shopsift.spark_batch.matching import incremental
from shopsift.spark_batch.matching.blocks import in_blocks
from shopsift.spark_batch.matching.connected_components import EDGES, components
from shopsift.spark_batch.matching.tfidf import VECTORS
from shopsift.spark_batch.steps.latest_offers import Change
from shopsift.store.folder import Store
from tests.spark_batch.markets import LEARNING, SMALL, dedup, market_offers, members, pairs
from tests.support import offer, record_night, rows


def loads(costs, nodes):
    return sorted(np.bincount(assigned(costs, nodes), costs))


def test_block_split_on_the_papers_example():
    """Three MP3 players and six phones, on two nodes."""
    players = [task.pairs for task in match_tasks([3])]
    whole, split = ([task.pairs for task in match_tasks(sizes)] for sizes in ([6], [4, 2]))
    assert loads(players + whole, 2) == [3, 15]
    assert sorted(split) == [1, 6, 8]
    assert loads(players + split, 2) == [9, 9]


def dataset(engine, table, folder):
    pq.write_table(table, path := folder / "rows.parquet")
    return engine.read([path], table.schema)


def test_a_giant_block_is_shared_out_evenly(tmp_path):
    blocks = [0] * 3000 + [1 + n // 7 for n in range(7000)]
    ids = np.random.default_rng(1).integers(2**63, size=len(blocks)).tolist()
    vectors = [(ids[n], 0, 0, True, [], [], [ids[block]]) for n, block in enumerate(blocks)]
    work = pa.schema([("pairs", pa.int64())])

    def compared(placed):
        sizes = Counter(placed["home"].to_pylist())
        return table_of([[sum(sizes[away] for away in placed["away"].to_pylist())]], work)

    def busiest(sub_block):
        with open_engine(None) as engine:
            flow = Flow(engine, Sizes(sub_block=sub_block), groups=4)
            given = dataset(engine, table_of(vectors, VECTORS), tmp_path)
            done = engine.collect(in_blocks(flow, given, compared, work))["pairs"].to_numpy()
        return done.max() / done.mean()

    assert busiest(100) < 1.2 < 7 < busiest(5000)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 80), st.integers(0, 80)), max_size=120), st.integers(1, 3))
def test_components_in_any_number_of_groups(tmp_path_factory, edges, group):
    lowest = {node: node for edge in edges for node in edge}
    for _ in lowest:
        for one, other in edges:
            lowest[one] = lowest[other] = min(lowest[one], lowest[other])
    with open_engine(None) as engine:
        given = dataset(engine, table_of(edges, EDGES), tmp_path_factory.mktemp("edges"))
        stars = engine.collect(components(Flow(engine, Sizes(group=group)), given))
    found = sorted(zip(*stars.to_pydict().values(), strict=True))
    assert found == sorted((node, low) for node, low in lowest.items() if node != low)


def test_a_long_chain_is_one_component(tmp_path):
    nodes = random.Random(1).sample(range(10**6), 2000)
    with open_engine(None) as engine:
        given = dataset(engine, table_of(pairwise(nodes), EDGES), tmp_path)
        stars = engine.collect(components(Flow(engine, Sizes(group=10)), given))
    assert stars["other"].to_pylist() == [min(nodes)] * 1999


@pytest.fixture(scope="module")
def offers():
    return market_offers(60_007, 500)


def stored(offers):
    store = Store("shopsift-data", create=True)
    record_night(store, *offers)
    return store


def f1(found, true):
    return 2 * len(found & true) / (len(found) + len(true))


@pytest.fixture(scope="module")
def after_nights(tmp_path_factory):
    """Return the pairs after two nights, after a full run and in one task, and the true ones."""
    offers = market_offers(60_007, 1200)
    random.Random(1).shuffle(offers)
    store = Store(tmp_path_factory.mktemp("nights"), create=True)
    record_night(store, *offers[30:])
    dedup(store, sizes=LEARNING)
    for start in (0, 15):
        record_night(store, *offers[start : start + 15])
        assert dedup(store, sizes=LEARNING)["matched"] < len(offers) / 5
    found = {"true": pairs(store, "category"), "nights": pairs(store)}
    for name, sizes in (("full", LEARNING), ("whole", Sizes())):
        assert dedup(store, sizes=sizes, full=True)["matched"] == len(offers)
        found[name] = pairs(store)
    return found


def test_partitions_match_as_one_task_does(after_nights):
    full, whole = (f1(after_nights[name], after_nights["true"]) for name in ("full", "whole"))
    assert full > whole - 0.03 > 0.7


def test_nights_stay_near_a_full_run(after_nights):
    nights, full, true = (after_nights[name] for name in ("nights", "full", "true"))
    # Two full runs that divide the offers otherwise differ too: see `benchmarks/partitions.py`.
    assert f1(nights, full) > 0.93
    assert f1(nights, true) > f1(full, true) - 0.01


def test_groups_and_processes_change_nothing(offers, monkeypatch):
    store = stored(offers)
    dedup(store)
    expected = rows("offers", store), rows("products", store)
    monkeypatch.setattr(embedded, "_ALONE_BYTES", 0)
    dedup(store, sizes=replace(SMALL, group=300), full=True)
    assert (rows("offers", store), rows("products", store)) == expected


def test_a_generic_name_is_neither_lost_nor_merged(store):
    cards = [
        offer(f"Kinkekaart nr{n * 7919}", url=f"/{n}", shop=f"{'abc'[n % 3]}.ee")
        for n in range(300)
    ]
    record_night(store, *cards)
    assert dedup(store)["products"] == 300


def test_a_night_matches_only_what_changed(offers):
    store = stored(offers)
    dedup(store)
    before = members(store)
    by_url = {each.url: each for each in offers}
    shared = [sorted(urls) for urls in before.values() if len(urls) > 1]
    model, repriced = (by_url[urls[0]] for urls in shared[:2])
    stranger = offer("Hoopis muu asi", shop="uus.ee")
    newcomer = replace(model, url="https://uus.ee/1", name=f"{model.name} uus")
    repriced = replace(repriced, price=repriced.price * 9 / 10)
    tonight = by_url | {each.url: each for each in (newcomer, repriced)}
    record_night(store, *tonight.values(), stranger)

    counts = dedup(store)
    assert (counts["changed"], counts["repriced"]) == (2, 1)
    assert 2 < counts["matched"] < counts["offers"] / 10
    after = members(store)
    assert {product: after[product] - {newcomer.url} for product in before} == before
    assert {newcomer.url, *shared[0]} in after.values()
    assert repriced.price in [each["price"] for each in rows("offers", store)]

    record_night(store, *tonight.values())
    assert dedup(store)["matched"] == 0
    assert members(store) == after


def test_all_is_matched_anew_after_much_drift_or_with_other_options(offers):
    store = stored(offers[:200])
    dedup(store)
    matched = []
    for end in (215, 230):
        record_night(store, *offers[:end])
        matched.append(dedup(store)["matched"])
    assert matched[0] < 215
    assert matched[1] == dedup(store, window=4)["matched"] == 230


def test_a_chain_of_moves_stops_before_an_untouched_product(tmp_path):
    """The new c takes b from a. What is left, a, would join the product of d and e."""
    old = {"a": "p1", "b": "p1", "c": None, "d": "p2", "e": "p2"}
    change = pa.array([Change.NONE if each else Change.CHANGED for each in old.values()], "int8")
    offers = pa.table({"offer_id": list(old), "product_id": list(old.values()), "change": change})
    tonight = pa.table({"offer_id": list("abcde"), "leader": list("abbaa")})
    (tmp_path / "other").mkdir()
    with open_engine(None) as engine:
        given = dataset(engine, offers, tmp_path), dataset(engine, tonight, tmp_path / "other")
        touched = engine.collect(incremental._touched(Flow(engine, groups=2), *given))
    assert set(touched["node"].to_pylist()) == set(hashes(pa.array(["a", "b", "c"])).tolist())
