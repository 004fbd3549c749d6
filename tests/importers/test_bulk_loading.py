"""Rows that are stored in bulk get just what the rules of identity would have given them."""

import random
from collections import deque
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from shopsift.importers import row_recorder
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.row_recorder import RowRecorder
from shopsift.importers.staging import staging
from shopsift.records import Offer, now
from shopsift.store.folder import Store
from shopsift.store.journal import journal as journals
from shopsift.store.journal.journal import Journal
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import committed, files_of

FIELDS = {
    "url": "https://a.ee/p/{}",
    "sku": "K{}",
    "gtin": "474000000{:04}",
    "image_url": "https://a.ee/{}.jpg",
    "description": "Tekst {}",
    "id": "{}",
}


def untidy_lists(seed, size=30):
    """Return three versions of a list whose values are now and then shared, missing or changed."""
    chance = random.Random(seed)
    fields = [field for field in FIELDS if chance.random() < 0.55]
    noise, days = chance.choice([0.03, 0.1, 0.25]), chance.choice([[None], [None], [1, 2]])
    languages = chance.choice([[None], [None], ["et"], ["et", "et", "en", None]])

    def row(number, day):
        def varied():
            return chance.choice([0, 1, number + 1]) if chance.random() < noise else number

        values = {f: FIELDS[f].format(varied()) for f in fields if chance.random() > noise / 2}
        size = chance.choice("SM") if chance.random() < noise else None
        name = f"Toode {varied()} piim" + "a" * (chance.random() < noise) + f" {size or ''}"
        row_id, price = values.pop("id", None), Decimal(varied() + 1)
        offer = Offer(**{"url": None, **values}, name=name.strip(), price=price, currency="EUR")
        offer = replace(offer, language=chance.choice(languages), options=size and {"Suurus": size})
        time = day and datetime(2026, 1, day, tzinfo=UTC)
        marks = {"digest": repr(offer), "traits": f"{name} {varied() % 2}"}
        return Entry(place="", offers=[offer], shop="a", id=row_id, time=time, is_row=True, **marks)

    return [
        [row(n, day) for n in range(first, first + size) for day in days * chance.choice(times)]
        for first, times in ((0, [1] * 9 + [2]), (2, [1]), (3, [0, 1, 1, 1, 1, 1, 2]))
    ]


def load(store, number, entries, *, in_bulk=True, steps=None):
    """Import entries, and stop after so many steps."""
    import_id = f"{now():%Y%m%d}T00000{number}000000Z-000000"
    recorder = RowRecorder(import_id, "list", ReadOptions())
    folder = store.journals / import_id
    with (
        staging(entries, store.calendar) as staged,
        closing(Journal(store, "a", folder, reads_aliases=False)) as journal,
    ):
        journal.state.crawl_id = import_id
        progress = recorder.load_shop(journal, dict(staged.shops())["a"], in_bulk=in_bulk)
        deque(progress if steps is None else zip(range(steps), progress, strict=False), 0)
        return journal.state.offers


def stored(store):
    """Return the aliases and the last revision of each observation."""
    aliases, observations = (
        [r for p in files_of(committed(store), t) for b in read_batches(p) for r in b.to_pylist()]
        for t in ("aliases", "observations")
    )
    revised = {(row["offer_id"], row["crawl_id"], row["revision"]) for row in observations}
    last = [
        o for o in observations if (o["offer_id"], o["crawl_id"], o["revision"] + 1) not in revised
    ]
    return aliases, sorted(map(repr, last))


@pytest.mark.parametrize("seed", range(10))
def test_bulk_gives_what_the_rules_give(tmp_path, seed):
    bulk, single = (Store(tmp_path / name, create=True) for name in ("bulk", "single"))
    for number, entries in enumerate(untidy_lists(seed)):
        assert load(bulk, number, entries) == load(single, number, entries, in_bulk=False)
    assert stored(bulk) == stored(single)


@pytest.mark.parametrize("segment_bytes", [1, 10**9])
def test_an_import_that_is_stopped_at_every_step_stores_the_same(
    tmp_path, monkeypatch, segment_bytes
):
    whole, stopped = (Store(tmp_path / name, create=True) for name in ("whole", "stopped"))
    lists = list(enumerate(untidy_lists(3)[:2]))
    counts = [load(whole, *each) for each in lists]
    monkeypatch.setattr(row_recorder, "_ROWS_IN_A_TRANSACTION", 11)
    monkeypatch.setattr(journals, "_SEGMENT_BYTES", segment_bytes)
    for each, count in zip(lists, counts, strict=True):
        for steps in (1, 2, 3):
            load(stopped, *each, steps=steps)
        assert load(stopped, *each) == count
    assert stored(stopped) == stored(whole)


def test_the_rules_see_only_the_rows_that_may_be_taken_for_another(store, monkeypatch):
    def rows(*names):
        offers = [Offer(url=None, name=name, sku=f"K{n}") for n, name in enumerate(names)]
        return [Entry(place="", offers=[each], shop="a", is_row=True) for each in offers]

    seen, record = [], row_recorder.record

    def watched(journal, offers, *more, **options):
        seen.extend(offer.name for offer in offers)
        return record(journal, offers, *more, **options)

    monkeypatch.setattr(row_recorder, "record", watched)
    load(store, 0, rows("Piim", "Piim", "Kohvioad"))
    load(store, 1, rows("Piim", "Piim", "Kohvi oad", "Tee"))
    assert seen == ["Kohvi oad"]
