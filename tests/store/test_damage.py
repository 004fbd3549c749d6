"""A damaged file is named, and `check` says what is still whole."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.errors import StoreError
from shopsift.records import Verdict
from shopsift.store.decisions import DecisionLog
from shopsift.store.folder import Store, new_id
from shopsift.store.health import examine
from shopsift.store.segments import read_batches
from shopsift.store.verdicts import write_verdict
from tests.support import dedup, offer, record_night, rows, shopsift


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("whole"), create=True)
    for price in ("1.10", "1.20"):
        ids = record_night(store, offer("Kann", price), offer("Kruus", price, shop="b.ee"))
    write_verdict(store, new_id(), Verdict(shop="b.ee"))
    DecisionLog(store).add(*ids, False)
    dedup(store)
    return store


@pytest.mark.parametrize("damage", [lambda content: content[: len(content) // 2], lambda _: b"[]"])
def test_each_file_is_named_and_no_other(whole, damage):
    store = Store(shutil.copytree(whole.root, "copy"))
    paths = [p for p in store.root.glob("*/**/*.*") if p.suffix in (".json", ".parquet")]
    assert len(paths) > 15
    for path in paths:
        content = path.read_bytes()
        path.write_bytes(damage(content))
        (found,) = (each for each in examine(store) if each.damage)
        assert str(path) in found.damage
        path.write_bytes(content)


def test_the_remedy_keeps_all_else(whole):
    store = Store(shutil.copytree(whole.root, "shopsift-data"))
    assert shopsift("check").stderr == "The store is whole\n"
    ids = {row["product_id"] for row in rows("products")}
    path = min(store.segments.glob("b.ee/*.observations.parquet"))
    path.write_bytes(b"")
    assert path.name in shopsift("export", "prices", expect=1).stderr
    assert "observations: 3 of 4 whole, with 3 of 4 rows" in shopsift("check", expect=1).stdout
    (damaged,) = json.loads(shopsift("check", "--json", expect=1).stdout)["damaged"]
    marker = path.with_name(path.name.replace("observations.parquet", "commit.json"))
    assert f'set "observations" to 0 in {marker.name}' in damaged["remedy"]

    path.unlink()
    marker.write_text(marker.read_text().replace('"observations": 1', '"observations": 0'))
    shopsift("check")
    dedup(store, full=True)
    assert (len(rows("prices")), {row["product_id"] for row in rows("products")}) == (3, ids)


def test_a_file_that_is_gone_is_named(whole):
    store = Store(shutil.copytree(whole.root, "shopsift-data"))
    (marker := min(store.segments.glob("b.ee/*.commit.json"))).unlink()
    assert f"{marker} is gone" in shopsift("check", expect=1).stdout
    description = store.root / "store.json"
    for damage in (lambda: description.write_text("{"), description.unlink):
        damage()
        with pytest.raises(StoreError, match="restore it, or write"):
            Store(store.root, create=True)
    description.write_text('{"format": 1}')
    assert len(rows("prices")) == 3


@given(st.data())
def test_a_flipped_bit_is_never_another_price(whole, tmp_path_factory, data):
    source = min(whole.segments.glob("b.ee/*.observations.parquet"))
    content, path = bytearray(source.read_bytes()), tmp_path_factory.getbasetemp() / "flipped"
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    content[data.draw(st.integers(0, footer - 1))] ^= 1 << data.draw(st.integers(0, 7))
    path.write_bytes(content)
    try:
        prices = [batch["price"].to_pylist() for batch in read_batches(path)]
    except StoreError:
        return
    assert prices == [batch["price"].to_pylist() for batch in read_batches(source)]
