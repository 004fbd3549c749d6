"""A damaged file is named, and `check` says what is still whole."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.errors import StoreError
from shopsift.records import Verdict
from shopsift.store.folder import Store, file_name, new_id
from shopsift.store.integrity import examine
from shopsift.store.parquet import read_batches
from shopsift.store.review_decisions import DecisionLog
from shopsift.store.runs import latest_run
from shopsift.store.segments import compaction
from shopsift.store.verdicts import write_verdict
from tests.support import crawl, dedup, names, offer, product, record_night, rows, shopsift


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
    assert "observations: 3 of 3 whole" in shopsift("check").stdout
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


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_any_lost_verdict_is_named_even_after_later_crawls(store, lost):
    for _ in range(3):
        write_verdict(store, new_id(), Verdict(shop="a.ee"))
    (path := sorted(store.verdicts.glob("a.ee/*.json"))[lost]).unlink()
    write_verdict(store, new_id(), Verdict(shop="a.ee"))
    (found,) = (each for each in examine(store) if each.damage)
    assert found.damage == f"{path} is gone"
    Path(found.remedy.partition("delete ")[2]).unlink()
    write_verdict(store, new_id(), Verdict(shop="a.ee"))
    assert not any(each.damage for each in examine(store))


def test_lost_folders_of_verdicts_and_runs_are_named(whole):
    store = Store(shutil.copytree(whole.root, "shopsift-data"))
    manifest = latest_run(store).manifest_path
    shutil.rmtree(store.verdicts)
    shutil.rmtree(store.runs)
    said = shopsift("check", expect=1).stdout
    assert all(f"{each}: 0 of 1 whole" in said for each in ("runs", "verdicts"))
    assert f"{manifest} is gone" in said
    dedup(store)
    assert [each.kind for each in examine(store) if each.damage] == ["verdicts"]


def test_a_lost_run_is_told_from_pruned_and_killed_ones(whole):
    store = Store(shutil.copytree(whole.root, "shopsift-data"))
    for _ in range(4):
        dedup(store, full=True)
    last = latest_run(store)
    # One run was killed before its manifest, and one crawl before its verdict.
    killed = shutil.copytree(last.folder, store.runs / new_id())
    (killed / "manifest.json").unlink()
    record_night(store, offer("Kruus", shop="b.ee"))
    assert not any(each.damage for each in examine(store))
    last.manifest_path.unlink()
    assert [each.damage for each in examine(store) if each.damage] == [
        f"{last.manifest_path} is gone"
    ]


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


def write_as_advised(marker):
    (damaged,) = json.loads(shopsift("check", "--json", expect=1).stdout)["damaged"]
    assert str(marker) in damaged["damage"]
    marker.write_text(damaged["remedy"].partition("in it: ")[2])
    assert shopsift("check").stderr == "The store is whole\n"


def test_a_lost_commit_file_stops_the_night_and_can_be_written_again(whole):
    store = Store(shutil.copytree(whole.root, "shopsift-data"))
    history = rows("prices")
    (marker := min(store.segments.glob("b.ee/*.commit.json"))).unlink()
    assert f"{marker} is gone" in shopsift("dedup", expect=1).stderr
    write_as_advised(marker)
    dedup(store, full=True)
    assert rows("prices") == history


def test_a_full_run_goes_on_without_a_deleted_shop(whole):
    store = Store(shutil.copytree(whole.root, "shopsift-data"))
    shutil.rmtree(store.segments / "b.ee")
    assert "--full" in shopsift("dedup", expect=1).stderr
    assert dedup(store, full=True)["offers"] == dedup(store)["offers"] == 1


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("")])
def test_a_settled_merge_survives_the_loss_of_its_commit_file(store, monkeypatch, damage):
    monkeypatch.setattr(compaction, "GRACE_SECONDS", -1)
    for price in range(1, 11):
        record_night(store, offer("Kann", str(price)))
    for _ in range(2):
        dedup(store)
        compaction.compact(store)
    history = rows("prices")
    (marker,) = store.segments.glob("*/*-merged.commit.json")
    damage(marker)
    with pytest.raises(StoreError, match=marker.name):
        compaction.compact(store)
    assert "observations: 1 of 1 whole" in shopsift("check", expect=1).stdout
    write_as_advised(marker)
    dedup(store)
    compaction.compact(store)
    dedup(store, full=True)
    assert (rows("prices"), len(history)) == (history, 10)


def test_a_lost_import_can_be_made_again(store):
    Path("a.csv").write_text("shop,name,price\na.ee,Kann,1.10\nb.ee,Kruus,2.20\n")
    shopsift("import", "a.csv", "--date", "2025-01-01")
    dedup(store)
    offers = rows("offers")
    for path in store.segments.glob("a.ee/*"):
        path.unlink()
    (note,) = store.imports.iterdir()
    assert f"delete {note} and import a.csv again" in shopsift("check", expect=1).stdout
    note.unlink()
    shopsift("import", "a.csv", "--date", "2025-01-01")
    dedup(store, full=True)
    assert rows("offers") == offers


def test_a_damaged_run_loses_its_ids_only_if_its_offers_are_damaged(whole):
    run = latest_run(Store(shutil.copytree(whole.root, "shopsift-data")))
    for table, remedy in (("products", "dedup --full"), ("offers", "lose the product ids")):
        (path,) = run.files(table)[:1]
        pq.write_table(pa.table({"other": [1]}), path)
        assert remedy in shopsift("check", expect=1).stdout


def test_hidden_files_are_ignored(whole):
    store = Store(shutil.copytree(whole.root, "shopsift-data"))
    history = rows("prices")
    before = [shopsift(command) for command in ("check", "rules")]
    for path in list(store.root.glob("*/**/*.*")):
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
    after = [shopsift(command) for command in ("check", "rules")]
    assert [(r.stdout, r.stderr) for r in after] == [(r.stdout, r.stderr) for r in before]
    assert dedup(store, full=True)["offers"] == 2
    assert rows("prices") == history


@pytest.mark.parametrize("name", ["rules/{}/learned.json", "journals/shops/{}.sqlite"])
def test_one_shops_damage_does_not_stop_the_other_shops_crawls(store, serve, name):
    sites = [serve({"/": product(each)}) for each in ("Kann", "Kruus", "Padi")]
    path = store.root / name.format(file_name(sites[1].url.split("/")[2]))
    path.parent.mkdir(parents=True)
    path.write_text("x" * 1000)
    assert str(path) in crawl(*(site.url for site in sites), expect=1).stderr
    assert names() == ["Kann", "Padi"]
    path.unlink()
    crawl(sites[1].url)
    assert names() == ["Kann", "Kruus", "Padi"]
