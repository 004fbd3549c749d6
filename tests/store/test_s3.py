"""A store on S3 behaves as one on a disk does. These tests run against SeaweedFS."""

import json
import pickle
import signal
import threading
from pathlib import Path

import pyarrow as pa
import pytest

from shopsift.errors import StoreError
from shopsift.ingest import recorder
from shopsift.store import runs
from shopsift.store.folder import Store
from shopsift.store.fs import s3
from shopsift.store.fs.atomic import listing, read_json, replacing, write_json
from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.runs import latest_run, new_run, write_table
from shopsift.store.segments.segment_files import Segment, committed, files_of, rows_of
from tests.seaweed import BUCKET, free_ports
from tests.support import (
    SCRAPY,
    chain_of_products,
    names,
    offer,
    page_of,
    run,
    shopsift,
)

SPIDER = """
import scrapy

class Mine(scrapy.Spider):
    name = "mine"
    custom_settings = {{
        "ADDONS": {{"shopsift.Addon": 500}},
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }}
    start_urls = [{url!r}]

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def test_the_commands_work_on_s3(s3_url, serve):
    site, store = serve(chain_of_products(3)), ("--store", s3_url)
    Path("muu.csv").write_text("name,price\nTeekann,3.50\n")
    shopsift("import", "muu.csv", "--shop", "muu.ee", *store)
    shopsift("run", site.url, "--delay", "0", "--method", "snm", "-o", "out.csv", *store)
    assert "Toode 2" in Path("out.csv").read_text(encoding="utf-8")
    offers = list(map(json.loads, shopsift("export", "offers", *store).stdout.splitlines()))
    assert len({each["product_id"] for each in offers} - {None}) == len(offers) == 4
    assert "fetched" in shopsift("url", "--explain", f"{site.url}/p/1", *store).stdout.lower()
    assert shopsift("check", *store).stderr == "The store is whole\n"
    assert shopsift("rules", site.url, "--json", *store).stdout == ""
    assert {path.name for path in Path().iterdir()} == {"muu.csv", "out.csv", "state"}


def test_the_addon_stores_on_s3(s3_url, serve):
    Path("mine.py").write_text(SPIDER.format(url=serve(chain_of_products(2)).url))
    run(*SCRAPY, "runspider", "mine.py", "-s", f"SHOPSIFT_STORE={s3_url}")
    assert names(s3_url) == ["Toode 0", "Toode 1"]


def test_paths_behave_alike_and_can_be_sent_to_workers(any_store):
    folder = pickle.loads(pickle.dumps(any_store.root / "pood.ee+8080"))
    name = write_table(pa.table({"n": [1, 2]}), folder, "ä b")
    write_json(folder / "x.json", {"a": 1})
    assert [batch["n"].to_pylist() for batch in read_batches(folder / name)] == [[1, 2]]
    assert read_json(folder / "x.json") == {"a": 1}
    assert [(folder / each).exists() for each in ("x.json", "x")] == [True, False]
    root = any_store.root
    assert list(root.glob("*/")) == [folder]
    assert list(root.glob("*.json")) == [root / "store.json"]
    assert list(root.glob("*/*.json")) == list(root.glob("pood.ee+8080/x*")) == [folder / "x.json"]
    assert not list((root / "absent").glob("*/*"))
    with pytest.raises(StoreError, match=r"y\.json: No such file"):
        read_json(folder / "y.json")


def test_a_file_of_several_parts_is_uploaded_whole(s3_url):
    content, path = bytes(range(256)) * 50_000, Store(s3_url, create=True).root / "large"
    path.write_bytes(content)
    assert path.read_bytes() == content


def test_a_writer_that_fails_halfway_leaves_the_old_file(any_store):
    def fail_halfway(path):
        with replacing(path) as draft:
            draft.write_text("{")
            raise KeyError

    write_json(path := any_store.root / "x.json", {"a": 1})
    with pytest.raises(KeyError):
        fail_halfway(path)
    assert read_json(path) == {"a": 1}
    assert listing(any_store.root, hidden=True) == [any_store.root / "store.json", path]


def test_a_listed_file_knows_its_size_without_a_request(s3_url, monkeypatch):
    root = Store(s3_url, create=True).root
    (root / "large").write_bytes(bytes(1234))
    (listed,) = root.glob("large")
    assert pickle.loads(pickle.dumps(listed)).stat().st_size == 1234
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert listed.stat().st_size == 1234


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_publishes_no_empty_file(s3_url, monkeypatch):
    def interrupted(*settings, connect=s3._connection):
        class System:
            def open_output_stream(self, *args):
                stream = connect(*settings).open_output_stream(*args)
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                return stream

        return System()

    path = Store(s3_url, create=True).root / "x.json"
    before = set(threading.enumerate())
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(s3, "_connection", interrupted)
            with pytest.raises(KeyboardInterrupt):
                write_json(path, {"a": 1})
    finally:
        signal.signal(signal.SIGINT, handler)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert read_json(path) == {"a": 1}


def test_finding_the_files_reads_no_commit_file(s3_url, monkeypatch):
    store = Store(s3_url, create=True)
    for number in range(6):
        Segment(store, f"{number % 2}.ee/{number}-00001").commit({"observations": [{}] * 2}, 1)
    calls = []
    monkeypatch.setattr(s3, "_connection", lambda *a, f=s3._connection: calls.append(1) or f(*a))
    found = committed(store)
    # One request is the listing, and the other looks for removals.
    assert (len(files_of(found, "observations")), len(calls)) == (6, 2)
    assert sum(rows_of(found, "observations")) == 12


def test_a_failed_upload_loses_nothing(s3_url, monkeypatch):
    store = Store(s3_url, create=True)
    journal = Journal(store, "pood.ee", store.journals)
    recorder.record(journal, [offer("Kann")], page_of(offer("Kann")))
    with monkeypatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(StoreError, match="access is denied"):
            write_json(store.root / "x.json", {})
        with pytest.raises(StoreError, match="access is denied"):
            journal.discard()
    Journal(store, "pood.ee", Store(s3_url).journals).discard()
    assert names(store) == ["Kann"]


def test_a_store_made_anew_has_none_of_the_old_journals(s3_url):
    old = Store(s3_url, create=True)
    old.root.remove_tree()
    assert Store(s3_url, create=True).journals != old.journals


@pytest.mark.parametrize("create", [False, True])
def test_what_keeps_a_store_from_opening_is_named(s3_url, monkeypatch, create):
    with pytest.raises(StoreError, match=r"^there is no bucket s3://absent$"):
        Store(s3_url.replace(BUCKET, "absent"), create=create)
    monkeypatch.setattr(s3, "_ATTEMPTS", 1)
    endpoint = f"http://127.0.0.1:{free_ports(1)[0]}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    with pytest.raises(StoreError, match=f"no answer from {endpoint}"):
        Store(s3_url, create=create)


def test_wrong_credentials_end_a_crawl_with_one_line_before_any_request(s3_url, serve, monkeypatch):
    site = serve(chain_of_products(1))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    (line,) = shopsift("crawl", site.url, "--store", s3_url, expect=1).stderr.splitlines()
    assert "access is denied" in line
    assert not site.visits


@pytest.mark.parametrize("url", ["s3://", "s3://key:secret@bucket/a", "s3://b/a/../c", "gs://b/a"])
def test_other_urls_are_refused(url):
    with pytest.raises(StoreError, match="s3://bucket/prefix") as caught:
        Store(url, create=True)
    assert "secret" not in str(caught.value)


def night(store, number, fail=False):
    with new_run(store) as nightly:
        name = write_table(pa.table({"n": [number]}), nightly.folder / "offers", "0")
        if fail:
            raise KeyError
        nightly.commit({"segments": [], "counts": {}, "files": {"offers": [name]}})


def test_a_failed_or_killed_run_leaves_the_last_one_whole(any_store, monkeypatch):
    def folders():
        return {path.parent.parent.name for path in any_store.runs.glob("*/offers/*")}

    night(any_store, 1)
    with pytest.raises(KeyError):
        night(any_store, 2, fail=True)
    assert len(folders()) == 1
    with monkeypatch.context() as patch:
        patch.setattr(runs, "_remove", lambda folder: None)  # A killed job tidies nothing.
        with pytest.raises(KeyError):
            night(any_store, 3, fail=True)
    assert list(latest_run(any_store).rows("offers")) == [{"n": 1}]

    for number in 4, 5, 6:
        night(any_store, number)
    assert len(folders()) == 4  # The killed run's folder stays, since it might still be running.
    monkeypatch.setattr(runs, "_ABANDONED_AFTER", -runs._ABANDONED_AFTER)
    night(any_store, 7)
    assert len(folders()) == 3
    assert list(latest_run(any_store).rows("offers")) == [{"n": 7}]
