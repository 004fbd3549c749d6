"""Product ids through merges, splits and full runs."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopsift.errors import BusyError
from shopsift.spark_batch.engines.operations import Sizes
from shopsift.spark_batch.steps import products
from shopsift.store.folder import Store
from shopsift.store.model_files import SHIPPED
from shopsift.store.runs import latest_run
from tests.spark_batch.markets import dedup, members
from tests.support import offer, record_night, rows, shopsift

NAMES = {"k": "Kohvikann", "m": "Muruniiduk", "s": "Saapad", "p": "Padi"}


def night(store, letters, **options):
    """Let shop n name its article by letter n, run the job, and return each shop's product id."""
    record_night(
        store,
        *(
            offer(NAMES[letter], url="/1", shop=f"{number}.ee", sku="A1")
            for number, letter in enumerate(letters)
        ),
    )
    dedup(store, **options)
    return [row["product_id"] for row in rows("offers", store)]


def changes(store):
    fields = ("product_id", "change", "new_product_id", "offer_count")
    return [tuple(row[name] for name in fields) for row in rows("id-changes", store)]


def test_the_greatest_overlap_inherits_and_a_merge_leaves_a_redirect(store):
    old, large, _ = night(store, "kmm")
    assert night(store, "mmm") == [large] * 3
    assert changes(store) == [(old, "merged", large, 1)]

    larger = night(store, "mmmssss")[-1]
    assert night(store, "sssssss") == [larger] * 7
    assert shopsift("explain", old).stdout.startswith(f"{larger}: 7 offers")
    assert larger in shopsift("prices", "--product", old, "--json").stdout
    exported = map(json.loads, shopsift("export", "id-changes").stdout.splitlines())
    redirects = {row["product_id"]: row["new_product_id"] for row in exported}
    assert redirects == {old: large, large: larger}


def test_a_split_is_logged_and_its_founder_gets_a_new_id(store):
    (old,) = night(store, "k")
    night(store, "kkk")
    founder, *rest = night(store, "mkk")
    assert rest == [old, old]
    assert changes(store) == [(old, "split", founder, 1)]


def test_ids_outlive_a_full_run_another_method_and_a_new_model(store, tmp_path):
    night(store, "km")
    ids = night(store, "kmkms")
    model = shutil.copy(SHIPPED, tmp_path / "model.json")
    assert night(store, "kmkms", full=True) == night(store, "kmkms", model=model) == ids
    assert set(night(store, "kmkms", method="snm")) > set(ids)
    assert night(store, "kmkms") == ids


@settings(max_examples=6)
@given(st.lists(st.text("kms", min_size=5, max_size=5), min_size=4, max_size=5), st.booleans())
def test_any_nights_reuse_no_id_and_lose_none(tmp_path_factory, nights, full):
    store = Store(tmp_path_factory.mktemp("store"), create=True)
    before, retired = {}, set()
    for letters in nights:
        night(store, letters, full=full, sizes=Sizes(group=3))
        today = members(store)
        assert len(today) == len(set(letters))
        assert retired.isdisjoint(today)
        retired |= before.keys() - today.keys()
        assert sorted(retired) == sorted(old for old, how, *_ in changes(store) if how == "merged")
        for product, urls in before.items():
            assert urls not in today.values() or today[product] == urls
            if product in today:
                assert len(urls & today[product]) == max(len(urls & its) for its in today.values())
        before = today


def test_of_two_runs_at_once_only_one_counts(store, monkeypatch):
    night(store, "k")

    def overtaken(*given):
        monkeypatch.undo()
        night(store, "kms")
        return products.products_of(*given)

    monkeypatch.setattr(products, "products_of", overtaken)
    with pytest.raises(BusyError):
        night(store, "km")
    assert len(rows("products", store)) == 3


def test_a_damaged_run_names_the_way_out(store):
    ids = night(store, "km")
    night(store, "kmk")
    run = latest_run(store)
    run.files("offers")[0].write_bytes(b"PAR1")
    (line,) = shopsift("dedup", expect=1).stderr.splitlines()
    assert f"delete {run.folder} " in line
    shutil.rmtree(run.folder)
    assert night(store, "kmk") == [*ids, ids[0]]


def test_dedup_says_what_changed_and_compacts(store):
    night(store, "km")
    # The price stays on the night of the new name, or the offer would count as other goods.
    for cents in range(90, 99):
        record_night(store, offer(NAMES["k"], f"9.{cents}", "/1", "1.ee", sku="A1"))
    assert "\n1 merge of products" in shopsift("dedup").stderr
    assert list(store.segments.glob("1.ee/*-merged.commit.json"))
    assert "\n0 new, changed or gone" in shopsift("dedup").stderr
    assert "the options" in shopsift("dedup", "--window", "4").stderr
    assert "matched" not in shopsift("dedup", "--window", "4", "--full").stderr
    assert len(rows("prices", store)) == 11
