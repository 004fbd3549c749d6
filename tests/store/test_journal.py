"""A journal stores each row once, and a store refuses what it cannot safely open."""

import json

import pytest

from shopsift.errors import BusyError, StoreError
from shopsift.ingest import recorder
from shopsift.store.folder import FORMAT, Store
from shopsift.store.journal import journal as journals
from shopsift.store.journal.journal import Journal
from shopsift.store.segments import segment_files
from tests.support import names, offer, page_of, record_night, rows


def opened(store):
    return Journal(store, "pood.ee", store.journals)


def record(journal, name):
    recorder.record(journal, [offer(name)], page_of(offer(name)))


def test_a_failed_transaction_leaves_nothing(store):
    journal = opened(store)

    def fail():
        with journal.transaction():
            record(journal, "Kann")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    record(journal, "Tass")
    assert journal.state.offers == 1
    journal.discard()
    assert names(store) == ["Tass"]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_crash_while_publishing_stores_each_row_once(store, monkeypatch, is_committed):
    def crash(path, content, write=segment_files.write_json):
        if is_committed:
            write(path, content)
        raise OSError("power cut")

    journal = opened(store)
    record(journal, "Kann")
    with monkeypatch.context() as patch:
        patch.setattr(segment_files, "write_json", crash)
        with pytest.raises(StoreError, match="power cut"):
            journal.publish()
    journal.close()
    assert names(store) == ["Kann"] * is_committed

    journal = opened(store)
    record(journal, "Tass")
    journal.discard()
    assert sorted(row["name"] for row in rows("prices", store)) == ["Kann", "Tass"]


def test_a_long_crawl_publishes_as_it_goes(store, monkeypatch):
    monkeypatch.setattr(journals, "_SEGMENT_BYTES", 2000)
    journal = opened(store)
    for number in range(10):
        record(journal, f"Toode {number}")
    assert len(names(store)) >= 8
    journal.discard()
    assert len(rows("prices", store)) == 10


def test_one_shop_has_one_writer(store):
    first = opened(store)
    with pytest.raises(BusyError):
        opened(store)
    first.close()
    second = opened(store)
    assert second.state.crawl_id == first.state.crawl_id
    second.close()


def test_a_newer_format_is_refused(store):
    (store.root / "store.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(StoreError, match=rf"format {FORMAT + 1}.*upgrade"):
        Store(store.root, create=True)


def test_a_folder_in_use_is_not_made_a_store(tmp_path):
    (tmp_path / "runs").mkdir()
    with pytest.raises(StoreError, match="other files"):
        Store(tmp_path, create=True)


def test_a_damaged_file_is_named(store):
    record_night(store, offer("Kann"))
    (path,) = store.segments.glob("*/*.observations.parquet")
    path.write_bytes(b"PAR1")
    with pytest.raises(StoreError, match=path.name):
        rows("offers", store)


def test_the_folder_may_have_any_name(tmp_path):
    store = Store(tmp_path / "hinnad [2026] 100% o'clock*", create=True)
    record_night(store, offer("Kann"))
    assert names(store) == ["Kann"]
