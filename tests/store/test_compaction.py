"""Compaction loses and repeats no row, whenever it is killed and whatever runs beside it."""

import json
import os
import re
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopsift.crawler.shops.previous_offers import PreviousOffers
from shopsift.errors import StoreError
from shopsift.ingest import recorder
from shopsift.store.folder import Store, new_id
from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.runs import new_run
from shopsift.store.segments import compaction, merging, segment_files
from shopsift.store.segments.compaction import compact
from shopsift.store.segments.segment_files import Segment, committed, files_of, not_among
from tests.support import offer, page_of, record_night, rows


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def _small_tiers(monkeypatch):
    monkeypatch.setattr(compaction, "_FAN_IN", 2)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


def add_night(store, shop="pood.ee"):
    """Write a segment of one observation, and return its offer's id."""
    name = new_id()
    Segment(store, f"{shop}/{name}-00001").commit({"observations": [{"offer_id": name}]}, 1)
    return name


def ids_in(paths):
    batches = (batch for path in paths for batch in read_batches(path, columns=["offer_id"]))
    return sorted(each for batch in batches for each in batch["offer_id"].to_pylist())


def stored(store):
    return ids_in(files_of(committed(store), "observations"))


def a_day_passes(store):
    for path in store.segments.glob("*/*"):
        os.utime(path, (0, time.time() - 24 * 3600))


def finish_run(store):
    read = [each.name for each in committed(store)]
    with new_run(store) as run:
        run.commit({"segments": read, "files": {}, "counts": {}})
    return read


def strays(store):
    """Return the files that belong to no current segment."""
    wanted = {path for each in committed(store) for path in each.listed.values()}
    return set(store.segments.glob("*/*")) - wanted


def test_merging_changes_no_export_and_no_id(any_store, monkeypatch):
    store = any_store
    ids = record_night(store, offer("Kann", "1"), offer("Tass"), offer("Pann", shop="muu.ee"))
    for price in "234":
        record_night(store, offer("Kann", price))
    tables = {name: rows(name, store) for name in ("offers", "prices", "pages")}

    assert compact(store) == 3
    assert len(committed(store)) == 3
    assert {name: rows(name, store) for name in tables} == tables
    # Of four versions of the kettle's page, only the newest crawl's is left.
    assert sum(each.rows("pages") for each in committed(store, "pood.ee")) == 2

    assert len(list(store.segments.glob("*/*.commit.json"))) == 6
    monkeypatch.setattr(compaction, "GRACE_SECONDS", -60)
    assert compact(store) == 0
    assert not strays(store)
    assert {name: rows(name, store) for name in tables} == tables
    assert record_night(store, offer("Tass", url="/Tass", sku="7")) == [ids[1]]


def test_a_reader_keeps_the_files_that_it_listed_through_the_grace_period(store):
    ids = [add_night(store) for _ in range(4)]
    a_day_passes(store)
    listed = files_of(committed(store), "observations")
    assert (compact(store), compact(store)) == (3, 0)
    assert ids_in(listed) == ids
    a_day_passes(store)
    compact(store)
    assert [path.exists() for path in listed] == [False, False, False, True]


def test_the_docs_query_reads_no_row_twice(store):
    for price in "123":
        record_night(store, offer("Kann", price))
    assert compact(store) == 2
    docs = (Path(__file__).parents[2] / "docs" / "store.md").read_text(encoding="utf-8")
    found = duckdb.sql(re.search(r"```sql(.*?)```", docs, re.DOTALL)[1]).select("price").fetchall()
    assert sorted(price for (price,) in found) == [1, 2, 3]


def test_years_of_nights_leave_few_segments_and_rewrite_a_row_a_few_times(store, monkeypatch):
    monkeypatch.setattr(compaction, "_FAN_IN", 3)
    rewrites, ids = Counter(), []

    def counting(sources, newer):
        rewrites.update(stem for each in sources for stem in each.stems)
        merging.merge(sources, newer)

    monkeypatch.setattr(compaction, "merge", counting)
    for _ in range(90):
        ids.append(add_night(store))
        compact(store)
        a_day_passes(store)
        assert len(committed(store)) <= 10
    assert stored(store) == ids
    assert max(rewrites.values()) == 4


def test_a_backlog_is_spread_over_nights_and_full_segments_stay(store, monkeypatch):
    monkeypatch.setattr(compaction, "_MAX_MERGES", 2)
    monkeypatch.setattr(compaction, "_MAX_SOURCES", 3)
    ids = [add_night(store) for _ in range(10)]
    assert compact(store) == 6
    assert stored(store) == ids
    a_day_passes(store)
    monkeypatch.setattr(compaction, "_FULL_BYTES", 100)
    assert compact(store) == 0


def test_merged_rows_are_not_new_to_the_job(store):
    for _ in range(3):
        add_night(store)
    first = finish_run(store)
    unread = [add_night(store) for _ in range(3)]
    assert compact(store) == 3
    assert ids_in(files_of(not_among(committed(store), first), "observations")) == unread

    second = finish_run(store)
    for merged in 2, 2:
        a_day_passes(store)
        assert compact(store) == merged
        assert not not_among(committed(store), second)
    assert len(not_among(committed(store), first)) == 2


def test_a_journal_that_died_after_its_commit_file_finds_its_segment_in_a_merge(store, monkeypatch):
    def record(journal, name):
        recorder.record(journal, [offer(name)], page_of(offer(name)))

    def dying(path, content, write=segment_files.write_json):
        write(path, content)
        raise Killed

    journal = Journal(store, "pood.ee", store.journals / "other")
    record(journal, "Kann")
    with monkeypatch.context() as patch, suppress(Killed):
        patch.setattr(segment_files, "write_json", dying)
        journal.publish()
    journal.close()
    (first,) = committed(store)
    for _ in range(6):
        add_night(store)
        compact(store)
        a_day_passes(store)
    assert not first.marker.exists()

    journal = Journal(store, "pood.ee", store.journals / "other")
    record(journal, "Tass")
    journal.discard()
    assert len(stored(store)) == len(set(stored(store))) == 8


def test_a_crawl_finds_the_previous_offers_inside_a_merge(store):
    for name in "Kann", "Tass", "Pann":
        record_night(store, offer(name))
    assert compact(store) == 2
    journal = Journal(store, "pood.ee", store.journals)
    with journal.transaction():
        urls = sorted(PreviousOffers(journal).page_urls())
    journal.close()
    assert urls == [f"https://pood.ee/{name}" for name in ("Kann", "Pann", "Tass")]


def test_a_damaged_segment_is_named_and_other_shops_are_compacted(store):
    for shop in ["a.ee", "b.ee"] * 3:
        add_night(store, shop)
    marker = committed(store)[0].marker
    marker.write_text(json.dumps({"rows": {"observations": 2}, "last_row": 1}))
    with pytest.raises(StoreError, match=r"a\.ee.*is damaged"):
        compact(store)
    assert [len(committed(store, shop)) for shop in ("a.ee", "b.ee")] == [3, 2]


def test_the_sources_of_a_damaged_merge_are_kept(store):
    ids = [add_night(store) for _ in range(3)]
    compact(store)
    merged = committed(store)[0]
    merged.file("observations").write_bytes(b"PAR1")
    a_day_passes(store)
    with pytest.raises(StoreError, match=merged.stem):
        compact(store)
    merged.marker.unlink()
    assert stored(store) == ids


def compact_with_pause(store, step, meanwhile):
    """Compact, calling `meanwhile` before that write or deletion. Return whether it was called."""
    steps, paused = count(), []

    def pausing(action):
        def act(path, *args, **options):
            if next(steps) == step:
                paused.append(True)
                meanwhile()
            return action(path, *args, **options)

        return act

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", pausing(Path.replace))
        patch.setattr(Path, "unlink", pausing(Path.unlink))
        try:
            compact(store)
        except Killed:
            pass
        except StoreError:  # It slept through the grace period, and its sources or drafts are gone.
            assert paused
    return bool(paused)


def kill():
    raise Killed


@pytest.mark.parametrize("days", [None, 0, 1, 3], ids=["killed", "rival", "slow", "asleep"])
def test_a_compaction_may_stop_at_any_point(tmp_path, days):
    for step in count():
        store = Store(tmp_path / str(step), create=True)
        ids = [add_night(store) for _ in range(3)]
        compact(store)
        ids += [add_night(store) for _ in range(2)]
        a_day_passes(store)

        def rival(store=store, ids=ids):
            ids.append(add_night(store))
            compact(store)
            for _ in range(days):
                assert stored(store) == ids
                a_day_passes(store)
                compact(store)

        has_paused = compact_with_pause(store, step, kill if days is None else rival)
        for _ in range(4):
            assert stored(store) == ids
            a_day_passes(store)
            compact(store)
        assert not strays(store)
        if not has_paused:
            assert step > 8
            break


_PLAIN = st.sampled_from(["crawl", "crawl", "day", "compact"])
_PAUSE = st.tuples(st.integers(0, 9), st.lists(_PLAIN | st.just("kill"), min_size=1, max_size=6))


@settings(max_examples=15)
@given(events=st.lists(_PLAIN | _PAUSE, min_size=12, max_size=24))
def test_every_observation_is_read_once_whatever_happens(tmp_path_factory, events):
    store = Store(tmp_path_factory.mktemp("store"), create=True)
    ids = [add_night(store) for _ in range(3)]
    actions = {
        "crawl": lambda: ids.append(add_night(store)),
        "day": lambda: a_day_passes(store),
        "compact": lambda: compact(store),
        "kill": kill,
    }

    def play(events):
        for event in events:
            if isinstance(event, str):
                actions[event]()
            else:
                compact_with_pause(store, event[0], lambda inner=event[1]: play(inner))
            assert stored(store) == ids

    play(events)
