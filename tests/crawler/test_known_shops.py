"""The store keeps its shops' addresses and options, so that a crawl needs none."""

import json
import shutil
import stat
import tarfile
from pathlib import Path

from shopsift.crawler.known_shops import Batch, add_shops, plan_night
from shopsift.spark_batch.removal import remove, restore
from shopsift.store.folder import Store
from shopsift.store.shop_addresses import crawlable_shops
from shopsift.store.verdicts import last_verdicts
from tests.support import IN_TURN, Reply, crawl, links, names, product, shopsift

KEY = "s3cr3tT0ken99"


def shop_pages(*names):
    pages = {f"/p/{name}": product(name) for name in names}
    return {"/": links(*pages), **pages}


def test_the_night_takes_each_shop_as_it_was_added_and_leaves_out_a_removed_one(serve, store):
    whole, watched = serve(shop_pages("Kann", "Tass")), serve(shop_pages("Pann", "Pott"))
    feed = f"name,price,url\nSool,0.50,{whole.url}/p/Sool\n".encode()
    files = serve({f"/feed.csv?key={KEY}": Reply(200, feed, {"Content-Type": "text/csv"})})
    crawl(whole.url, f"{files.url}/feed.csv?key={KEY}", "--contact", "mina@firma.ee", *IN_TURN)
    add_shops(store, [f"{watched.url}/p/Pann"], {"delay": 0}, only=True)
    for site in (whole, files):
        site.visits.clear()

    shopsift("run")
    assert names() == ["Kann", "Pann", "Sool", "Tass"]
    assert f"/feed.csv?key={KEY}" in files.paths
    assert {"mina@" in visit.headers["User-Agent"] for visit in whole.visits} == {True}
    assert {"mina@" in visit.headers["User-Agent"] for visit in watched.visits} == {False}
    printed = shopsift("shops", "--json").stdout
    listed = {row["shop"]: row for row in map(json.loads, printed.splitlines())}
    assert {shop: row["offers"] for shop, row in listed.items()} == {whole.shop: 3, watched.shop: 1}
    assert [each.partition(":")[0] for each in listed[whole.shop]["sources"]] == ["feed", "pages"]
    assert listed[watched.shop]["verdict"]["complete"]
    stored = b"".join(path.read_bytes() for path in store.root.rglob("*") if path.is_file())
    assert KEY not in printed + stored.decode(errors="replace")

    remove(store, shops=[whole.shop])
    assert plan_night(store, {})[0] == [
        Batch({"delay": 0, "settings": {}}, True, [f"{watched.url}/p/Pann"])
    ]
    add_shops(store, [whole.url, "muu.example"])
    assert whole.shop not in crawlable_shops(store)
    assert "starts anew" in crawl(whole.url).stderr
    assert names() == ["Kann", "Pann", "Tass"]
    restore(store, shops=[whole.shop])
    assert "Sool" in names()

    crawl(f"{whole.url}/viga", "--only", expect=1)
    assert crawlable_shops(store)[whole.shop].addresses == [whole.url]


def test_flags_override_what_is_kept_and_a_commands_own_are_not_kept(store):
    settings = {"DOWNLOAD_TIMEOUT": "90", "LOG_FILE": "crawl.log"}
    add_shops(store, ["a.ee", "www.b.ee"], {"delay": 5, "max_pages": 9, "settings": settings})
    add_shops(store, ["https://a.ee/", "a.ee/feed.xml", "c.ee"])
    kept = {"delay": 1, "max_pages": 9, "settings": {"DOWNLOAD_TIMEOUT": "90"}}
    assert plan_night(store, {"delay": 1}) == (
        [
            Batch(kept, False, ["https://a.ee/", "a.ee/feed.xml", "www.b.ee"]),
            Batch({"delay": 1, "settings": {}}, False, ["c.ee"]),
        ],
        [],
    )
    assert [batch.urls for batch in plan_night(store, {}, ["C.EE"])[0]] == [["c.ee"]]


def test_only_adds_up_until_the_whole_shop_is_added(store):
    for url in ("a.ee/p?id=1", "a.ee/p?id=2"):
        add_shops(store, [url], only=True)
    assert crawlable_shops(store)["a.ee"].addresses == ["a.ee/p?id=1", "a.ee/p?id=2"]
    add_shops(store, ["a.ee"])
    add_shops(store, ["a.ee/p?id=3"], only=True)
    assert plan_night(store, {})[0] == [Batch({"settings": {}}, False, ["a.ee"])]


def test_secrets_stay_on_this_machine_and_follow_a_moved_store(store):
    proxy = {"PROXY": f"http://mina:{KEY}@proxy.example"}
    add_shops(store, ["a.ee"], {"settings": proxy})
    add_shops(store, [feed := f"https://b.ee/{KEY}/feed.xml", "c.ee"])
    assert not [path for path in store.shops.iterdir() if KEY in path.read_text("utf-8")]
    store = Store(store.root.rename("moved"))
    batches, _ = plan_night(store, {})
    assert [(b.options["settings"], b.urls) for b in batches] == [
        (proxy, ["a.ee"]),
        ({}, [feed, "c.ee"]),
    ]
    assert {stat.S_IMODE(p.stat().st_mode) & 0o77 for p in store.secrets.glob("*/*")} == {0}

    shutil.rmtree(store.secrets)
    batches, left_out = plan_night(store, {})
    assert [batch.urls for batch in batches] == [["c.ee"]]
    assert [(v.shop, "not on this machine" in v.problem) for v in left_out] == [
        ("a.ee", True),
        ("b.ee", True),
    ]
    add_shops(store, [feed])
    assert plan_night(store, {}, ["b.ee"]) == ([Batch({"settings": {}}, False, [feed])], [])


def test_a_machine_that_cannot_keep_secrets_still_adds_the_shop(store, monkeypatch, caplog):
    monkeypatch.setenv("XDG_STATE_HOME", str(store.root / "store.json"))
    assert add_shops(store, [f"a.ee/feed.xml?key={KEY}"]) == ["a.ee"]
    assert "not kept" in caplog.text
    assert KEY not in caplog.text


def test_the_shops_of_an_old_store_are_known():
    with tarfile.open(Path(__file__).parents[1] / "store" / "formats" / "1.tar.xz") as archive:
        archive.extractall(filter="data")
    store = Store(next(Path().rglob("store.json")).parent)
    crawled = sorted(last_verdicts(store))
    assert crawled
    assert plan_night(store, {})[0][0].urls == [f"http://{shop}/" for shop in crawled]
