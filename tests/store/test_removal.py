"""Removing, restoring and purging shops and imports."""

import json
import os
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from filelock import FileLock

from shopsift.catalogue.shop_list import list_shops
from shopsift.cli import shopsift
from shopsift.errors import BusyError, InputError
from shopsift.records import Verdict
from shopsift.spark_batch import job, removal, revision
from shopsift.spark_batch.engines.factory import open_engine
from shopsift.spark_batch.engines.operations import Flow, Sizes
from shopsift.spark_batch.options import Options
from shopsift.spark_batch.removal import remove, restore
from shopsift.store import purging
from shopsift.store.folder import Store, new_id
from shopsift.store.import_list import list_imports
from shopsift.store.integrity import examine
from shopsift.store.journal.journal import Journal
from shopsift.store.own_shop import own_shop, set_own_shop
from shopsift.store.parquet import read_batches
from shopsift.store.runs import latest_run
from shopsift.store.segments import compaction
from shopsift.store.shop_names import shop_names
from shopsift.store.verdicts import last_verdicts, write_verdict
from tests.support import dedup, offer, record_night, related_offers, rows

TABLES = ("offers", "products", "prices", "pages", "possible-matches", "packs", "id-changes")
RIGHT = {"Rukkileib": "0.95", "Piim": "1.10", "Kohv": "5.00", "Tee": "2.00"}
WRONG = {"Rukkileib": "95.0", "Piim": "1.10", "Kohv": "5.00", "Eksitus": "7.00"}


@pytest.fixture(autouse=True)
def _no_sync(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


def command(store, *words, expect=0):
    done = CliRunner().invoke(shopsift, [*words, "--store", str(store.root)])
    assert done.exit_code == expect, done.output
    return done.output


def load(store, name, prices, day=None, shop="minu.ee"):
    lines = [f"{product};{price};EUR\n" for product, price in prices.items()]
    Path(name).write_text("".join(["name;price;currency\n", *lines]), encoding="utf-8")
    date = ["--date", f"2026-01-{day:02}" if isinstance(day, int) else day] if day else []
    return command(store, "import", name, "--shop", shop, *date)


def everything(store):
    return {name: rows(name, store) for name in TABLES}


def current(store):
    return {
        o["name"]: f"{o['price']:.2f}" for o in rows("offers", store) if o["state"] == "current"
    }


def ids(store):
    return {each["offer_id"]: each["product_id"] for each in rows("offers", store)}


def mentions(store, text):
    """Return the store's files that have the text in their paths or their contents."""

    def content(path):
        if path.suffix == ".parquet":
            return repr([batch.to_pylist() for batch in read_batches(path)])
        return path.read_bytes().decode(errors="replace")

    files = (each for each in store.root.rglob("*") if each.is_file() and each.suffix != ".lock")
    return [each for each in files if text in f"{each.relative_to(store.root)} {content(each)}"]


def is_whole(store):
    return not [each.damage for each in examine(store) if each.damage]


def stock(store):
    record_night(store, *related_offers(), offer("Tass Moomin 3 dl", "9.90"))
    record_night(store, offer("Tass Moomin 3 dl", "4.00", shop="b.ee"))
    write_verdict(store, new_id(), Verdict(shop="b.ee", complete=True, pages=3, offers=3))
    dedup(store)
    return store


def merge_all(store, monkeypatch):
    monkeypatch.setattr(compaction, "_FAN_IN", 2)
    assert compaction.compact(store) >= 2


def test_a_shop_leaves_every_result_at_once_and_comes_back_as_it_was(any_store):
    store = stock(any_store)
    before, matches = everything(store), list(latest_run(store).rows("matches"))
    assert before["possible-matches"]
    assert json.loads(command(store, "remove", "https://www.B.ee/", "--json")) == {
        "shop": "b.ee",
        "action": "removed",
    }
    left = everything(store)
    assert "b.ee" not in repr([left, last_verdicts(store), list_shops(store)])
    cup = next(each for each in left["products"] if "Tass" in each["name"])
    assert (f"{cup['min_price']:.2f}", cup["shop_count"]) == ("9.90", 1)
    assert [each.shop for each in list_shops(store, removed=True)] == ["b.ee"]
    restore(store, shops=["b.ee"])
    assert everything(store) == before
    assert sorted(map(repr, latest_run(store).rows("matches"))) == sorted(map(repr, matches))

    remove(store, shops=["b.ee", "pood.ee"], purge=True)
    assert not any(everything(store).values())
    assert (shop_names(store), is_whole(store)) == ([], True)


def test_search_forgets_a_removed_shop(store):
    stock(store)
    assert "b.ee" in command(store, "search", "tass", "--json")
    remove(store, shops=["b.ee"])
    assert "b.ee" not in command(store, "search", "tass", "--json")
    assert "b.ee" not in command(store, "explain", *set(ids(store).values()), "--json")


def test_product_ids_outlast_the_jobs_between_removing_and_restoring(store, monkeypatch):
    # The offers are spread over several groups, as those of a large store are.
    sizes = Sizes(group=2)
    monkeypatch.setattr(revision, "Flow", partial(Flow, sizes=sizes))
    before = ids(stock(store))
    remove(store, shops=["b.ee"])
    dedup(store, sizes=sizes)
    dedup(store)
    assert "b.ee" not in repr(everything(store))
    restore(store, shops=["b.ee"])
    assert ids(store) == before
    dedup(store)
    assert (ids(store), rows("id-changes", store)) == (before, [])


def test_only_a_purge_deletes_and_it_leaves_nothing(store):
    load(store, "hinnad.csv", RIGHT, shop="b.ee")
    set_own_shop(stock(store), "b.ee")
    command(store, "search", "tass")
    files = {each for each in store.root.rglob("*") if "runs" not in each.parts}
    remove(store, shops=["b.ee"])
    assert all(map(Path.exists, files))
    with closing(Journal(store, "b.ee", store.journals / "shops")), pytest.raises(BusyError):
        remove(store, shops=["b.ee"], purge=True)
    remove(store, shops=["b.ee"], purge=True)
    assert (mentions(store, "b.ee"), own_shop(store), is_whole(store)) == ([], None, True)
    with pytest.raises(InputError, match="has no shop"):
        restore(store, shops=["b.ee"])
    assert "4 offers" in load(store, "hinnad.csv", RIGHT, shop="b.ee")
    assert dedup(store)["offers"] == 8


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_wrong_file_is_taken_back_even_from_a_merged_segment(store, monkeypatch, is_merged):
    load(store, "ladu.csv", RIGHT, 1)
    dedup(store)
    right = everything(store)
    load(store, "ladu.csv", WRONG, 2)
    load(store, "muu.csv", {"Sool": "0.50"}, 3)
    dedup(store)
    wrong = everything(store)
    if is_merged:
        merge_all(store, monkeypatch)
    assert "Tee" not in current(store)

    def without_salt():
        return {
            n: [r for r in its if r.get("name") != "Sool"] for n, its in everything(store).items()
        }

    remove(store, imports=["ladu.csv"])
    remove(store, imports=["ladu.csv"])
    assert without_salt() == right
    assert [len(list_imports(store, removed=each)) for each in (False, True)] == [2, 1]
    restore(store, imports=["ladu.csv"])
    assert everything(store) == wrong
    assert not mentions(store, "remainders")

    remove(store, imports=["ladu.csv"], purge=True)
    assert (mentions(store, "Eksitus"), is_whole(store)) == ([], True)
    dedup(store)
    assert without_salt() == right


def test_removed_rows_stay_out_and_can_be_restored_after_compactions(store, monkeypatch):
    for day, prices in enumerate([RIGHT, WRONG, RIGHT, RIGHT, RIGHT], 1):
        load(store, "ladu.csv", prices, day)
    dedup(store)
    before = rows("prices", store)
    remove(store, imports=[wrong := list_imports(store)[3].import_id])
    dedup(store)
    merge_all(store, monkeypatch)
    for path in store.segments.glob("*/*"):
        os.utime(path, (0, time.time() - 24 * 3600))
    compaction.compact(store)
    assert len(rows("prices", store)) == 16
    restore(store, imports=[wrong])
    assert rows("prices", store) == before


def test_the_next_version_of_a_list_still_says_what_is_gone(store):
    shorter = {name: price for name, price in RIGHT.items() if name != "Tee"}
    for day, prices in enumerate([RIGHT, WRONG, shorter], 1):
        load(store, "ladu.csv", prices, day)
    before = rows("offers", store)
    remove(store, imports=[wrong := list_imports(store)[1].import_id])
    assert current(store) == shorter
    assert [each["gone_at"].day for each in rows("offers", store) if each["gone_at"]] == [3]
    restore(store, imports=[wrong])
    assert rows("offers", store) == before


def test_what_a_wrong_file_made_gone_is_back_though_the_earlier_list_came_later(store):
    load(store, "ladu.csv", WRONG, 2)
    load(store, "ladu.csv", RIGHT, 1)
    assert "Tee" not in current(store)
    remove(store, imports=[list_imports(store)[1].import_id])
    assert current(store) == RIGHT


def test_offers_keep_their_ids_when_the_import_that_named_them_is_removed(store):
    Path("ladu.csv").write_text("name;price;sku\nKann;1.00;K1\nTass;2.00;T1\n")
    command(store, "import", "ladu.csv", "--currency", "EUR", "--date", "2026-01-01")
    command(store, "import", "ladu.csv", "--currency", "EUR", "--date", "2026-01-02")
    before = ids(store)
    remove(store, imports=[list_imports(store)[1].import_id], purge=True)
    Path("ladu.csv").write_text("name;price;sku\nKann;1.00;K1\nTass, valge;2.00;T1\n")
    command(store, "import", "ladu.csv", "--currency", "EUR", "--date", "2026-01-03")
    assert ids(store) == before


def test_a_removed_file_can_be_imported_again_and_both_are_listed(store):
    load(store, "ladu.csv", RIGHT)
    assert "already imported" in load(store, "ladu.csv", RIGHT)
    remove(store, imports=["ladu.csv"])
    assert shop_names(store) == []
    assert "4 offers" in load(store, "ladu.csv", RIGHT)
    assert "already imported" in load(store, "ladu.csv", RIGHT)
    restore(store, imports=["ladu.csv"])
    assert command(store, "shops", "--imports").count("ladu.csv") == 2


def test_a_removed_shop_starts_anew_by_its_own_file_but_not_by_a_shared_one(store):
    load(store, "vale.csv", WRONG, 1)
    dedup(store)
    remove(store, shops=["minu.ee"])
    Path("turg.csv").write_text("name;price;shop\nSool;0.50;minu.ee\nSool;0.60;muu.ee\n")
    assert "minu.ee is removed" in command(store, "import", "turg.csv")
    assert shop_names(store) == ["muu.ee"]
    assert "starts anew" in load(store, "ladu.csv", RIGHT, 2)
    dedup(store)
    assert len(rows("prices", store)) == 5
    restore(store, shops=["minu.ee"])
    assert len(rows("prices", store)) == 10


def test_what_a_running_crawl_stores_is_removed_too(store):
    record_night(store, offer("Kann"))
    remove(store, shops=["pood.ee"])
    record_night(store, offer("Tass"))
    assert rows("offers", store) == []


@pytest.mark.parametrize("has_run", [False, True])
def test_a_job_that_is_running_meanwhile_ends_without_the_shop(store, monkeypatch, has_run):
    record_night(store, offer("Kann"), offer("Tass", shop="b.ee"))
    if has_run:
        dedup(store)
    note_obeyed = job.note_obeyed

    def removing(*arguments):
        remove(store, shops=["b.ee"])
        note_obeyed(*arguments)

    monkeypatch.setattr(job, "note_obeyed", removing)
    with open_engine(None) as engine:
        job.run_night(store, engine, Options())
    assert [each["name"] for each in rows("products", store)] == ["Kann"]


@pytest.mark.parametrize("step", [(removal, "revise"), (purging, "remove_tree")])
def test_a_purge_that_was_killed_shows_nothing_and_is_finished(store, monkeypatch, step):
    stock(store)

    def killed(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(*step, killed)
        with pytest.raises(KeyboardInterrupt):
            remove(store, shops=["b.ee"], purge=True)
    assert "b.ee" not in repr([rows("offers", store), rows("prices", store)])
    dedup(store)
    assert "b.ee" not in repr(everything(store))
    with pytest.raises(InputError, match="purge"):
        restore(store, shops=["b.ee"])
    remove(store, shops=["b.ee"], purge=True)
    assert mentions(store, "b.ee") == []


def test_a_wrong_name_changes_nothing(store):
    for folder in "ab":
        Path(folder).mkdir()
        load(store, f"{folder}/ladu.csv", RIGHT, shop=f"{folder}.ee")
    for words, problem in {
        ("remove", "a.ee", "bb.ee"): "no shop bb.ee: do you mean b.ee?",
        ("remove", "a.ee", "--import", "muu.csv"): "no import of muu.csv",
        ("remove", "--import", "ladu.csv"): "give its path",
        ("restore", "a.ee"): "not removed",
        ("restore", "--import", "a/ladu.csv"): "not removed",
    }.items():
        assert problem in command(store, *words, expect=1)
    assert "name a shop" in command(store, "remove", expect=2)
    with FileLock(store.import_lock(list_imports(store)[0].note.stem)):
        assert "being imported" in command(store, "remove", "--import", "b/ladu.csv", expect=1)
    assert shop_names(store) == ["a.ee", "b.ee"]


def test_names_that_differ_in_case_are_one_shop(store):
    load(store, "ladu.csv", RIGHT, 1, shop="Õuna Pood")
    load(store, "ladu.csv", WRONG, 2, shop="ÕUNA POOD")
    Path("turg.csv").write_text("name;price;shop\nA;1;õuna pood\nB;2;Uus\nC;3;UUS\n", "utf-8")
    command(store, "import", "turg.csv", "--currency", "EUR")
    assert [(each.shop, each.offers) for each in list_shops(store)] == [
        ("Uus", 2),
        ("Õuna Pood", 5),
    ]
    remove(store, shops=["õuna pood"])
    assert shop_names(store) == ["Uus"]


def test_an_old_store_has_its_spellings_united_and_loses_no_price(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("shopsift.store.shop_names.Spelling.__call__", lambda self, shop: shop)
        load(store, "ladu.csv", RIGHT, 1, shop="RIMI")
        load(store, "ladu.csv", WRONG, 2, shop="Rimi")
    (store.root / "store.json").write_text('{"format": 1}')
    dedup(store := Store(store.root))
    assert [(each["shop"], each["name"]) for each in rows("offers", store)] == [
        ("Rimi", name) for name in sorted(RIGHT | WRONG)
    ]
    assert (len(rows("prices", store)), shop_names(store)) == (8, ["Rimi"])
    remove(store, imports=["ladu.csv"])
    assert current(store) == RIGHT
    remove(store, shops=["rimi"], purge=True)
    assert mentions(store, "Rukkileib") == []


def test_ones_own_list_holds_until_it_is_replaced(store):
    load(store, "ladu.csv", RIGHT, 1)
    load(store, "hulgi.csv", {"Sool": "0.50"}, 1, shop="hulgi.ee")
    load(store, "parandus.csv", {"Piim": "1.20"}, "2026-06-01")
    assert current(store) == {"Piim": "1.20"}
    set_own_shop(store, "minu.ee")
    assert current(store) == RIGHT | {"Piim": "1.20"}
    dedup(store)
    assert dedup(store)["retired"] == 0
    assert {p["name"] for p in rows("products", store) if p["state"] == "current"} == set(RIGHT)
    load(store, "ladu.csv", {"Kohv": "6.00", "Mesi": "8.00"}, "2026-09-01")
    assert current(store) == {"Kohv": "6.00", "Mesi": "8.00"}
