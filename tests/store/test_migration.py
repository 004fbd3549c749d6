"""A store of format 1 has no absences, so they are worked out from its crawls and imports."""

import json

import pytest

from shopsift.records import Verdict
from shopsift.store.folder import FORMAT, Store
from shopsift.store.migration import migrate
from shopsift.store.segments.segment_files import committed, files_of
from shopsift.store.verdicts import verdicts_of, write_verdict
from tests.nights import crawl
from tests.support import dedup, rows

MANY = {f"list/{n}": f"Toode {n}" for n in range(20)}


@pytest.fixture
def old(store):
    crawl(store, 0, {"a/kept": "Kann", "a/left": "Padi", "a/back": "Tass"}, whole=False)
    crawl(store, 1, {"a/feed": "Saabas"}, imported=True, whole=False)
    crawl(store, 2, {"a/kept": "Kann"}, whole=False)
    crawl(store, 3, {"a/back": "Tass"}, whole=False)
    second = list(verdicts_of(store, "a"))[1]["crawl_id"]
    write_verdict(store, second, Verdict(shop="a", complete=True, offers=1))
    crawl(store, 0, MANY | {"list/dropped": "Vaas"}, imported=True, whole=False)
    crawl(store, 1, MANY, imported=True, whole=False)
    crawl(store, 2, {"list/0": "Toode 0"}, imported=True, whole=False)
    crawl(store, 3, {"list/other": "Muu"}, imported=True, whole=False)
    (store.root / "store.json").write_text('{"format": 1, "id": "old"}')
    return Store(store.root)


def gone(store):
    return {o["offer_id"]: o["gone_at"].day for o in rows("offers", store) if o["state"] == "gone"}


def test_it_reads_the_same_before_and_after(old):
    files = set(old.root.rglob("*"))
    assert gone(old) == {"a/left": 3, "list/dropped": 2}
    assert set(old.root.rglob("*")) == files
    dedup(old)
    assert gone(Store(old.root)) == {"a/left": 3, "list/dropped": 2}
    described = json.loads((old.root / "store.json").read_text())
    assert described == {"format": FORMAT, "id": "old", "time_zone": "UTC"}


def test_a_migration_that_was_killed_is_finished_without_repeats(old):
    migrate(old)
    first, second = files_of(committed(old), "absences")
    for path in second.parent.glob("*format1*"):
        path.unlink()
    (old.root / "store.json").write_text('{"format": 1}')
    migrate(Store(old.root))
    assert files_of(committed(old), "absences") == [first, second]
