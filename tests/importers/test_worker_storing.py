"""The steps that Spark's workers take in an import, run here as a cluster might run them."""

import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from shopsift import cli
from shopsift.errors import StoreError
from shopsift.importers.entries import ReadOptions
from shopsift.importers.import_notes import ImportNotes
from shopsift.importers.loading import Loader
from shopsift.importers.opening import Source
from shopsift.importers.pages import settling
from shopsift.importers.pages.worker_reading import Tally, cut_warc, read_warc
from shopsift.importers.pages.worker_storing import ReadArchive
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import listing
from shopsift.store.journal import drafts, journal
from shopsift.store.segments.segment_files import listings
from tests.spark_batch.stored_rows import stored_rows
from tests.support import json_ld, warc

PATH = Path("pages.warc")


def write_archive(seed=0):
    """Write three shops' pages in a random order. Views in dollars wait for their plain pages."""

    def page(shop, n, currency):
        offer = {"@type": "Offer", "price": f"{n + len(currency)}.50", "priceCurrency": currency}
        markup = json_ld({"@type": "Product", "name": f"Kann {n}", "offers": offer})
        query = "?currency=USD" * (currency == "USD")
        return warc(f"https://{shop}.ee/{n}{query}", f"<h1>Kann {n}</h1>{markup}")

    pages = [page(s, n, c) for s in "abc" for n in range(8) for c in ("EUR", "USD")]
    random.Random(seed).shuffle(pages)
    PATH.write_bytes(b"".join(pages))


def import_plainly(store):
    done = CliRunner().invoke(cli.shopsift, ["import", str(PATH), "--store", str(store.root)])
    assert done.exit_code == 0, done.stderr
    return done.stderr


def import_on_workers(store, run_task=lambda task: list(task())):
    options = ReadOptions()
    pages = (page for _, page in cut_warc(Source(PATH), options, 1000, is_alone=True))
    *found, tally = read_warc(pages, options)

    def by_shop(groups, step):
        # A shuffle keeps no order.
        parts = ([each for each in reversed(found) if groups[each.shop] == n] for n in range(2))
        return [result for part in parts for result in run_task(lambda its=part: step(its))]

    with ReadArchive(tally, by_shop, 2).staging(str) as staged:
        return Loader(
            store=store,
            staged=staged,
            notes=ImportNotes(store, [PATH], options),
            read_options=options,
            source="list:pages",
            is_whole=True,
            report_progress=print,
        ).load()


@pytest.fixture
def plain():
    write_archive()
    message = import_plainly(store := Store("plain", create=True))
    return message, stored_rows(store)


@pytest.mark.parametrize(("seed", "lookahead"), [(1, 1), (2, 5), (3, 12)])
def test_shops_are_settled_apart_as_they_would_be_together(store, monkeypatch, seed, lookahead):
    monkeypatch.setattr(settling, "_LOOKAHEAD", lookahead)
    # Each transaction now ends in a piece of the draft.
    monkeypatch.setattr(journal, "_SEGMENT_BYTES", 0)
    write_archive(seed)
    import_plainly(together := Store("plain", create=True))
    import_on_workers(store)
    assert stored_rows(store) == stored_rows(together)


def test_only_one_attempt_of_a_task_counts(any_store, plain):
    def three_attempts(task):
        next(task())
        taken, _ = list(task()), list(task())
        assert not any(stored_rows(any_store).values())
        return taken

    assert import_on_workers(any_store, three_attempts).pages == 48
    assert stored_rows(any_store) == plain[1]
    assert len({path.name.partition(".")[0] for path in listing(any_store.segments, "*/*")}) == 3


@pytest.mark.parametrize("resume", [import_plainly, import_on_workers])
def test_an_import_that_is_killed_between_shops_is_resumed(store, plain, monkeypatch, resume):
    def kill(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        # Every shop has two drafts, and the kill comes just after the first commit file.
        patch.setattr(drafts, "discard_drafts", kill)
        with pytest.raises(KeyboardInterrupt):
            import_on_workers(store, lambda task: list(task()) and list(task()))
    assert len(stored_rows(store)["pages"]) == 16
    said = resume(store)
    assert said == plain[0] if resume is import_plainly else said.pages == 48
    assert stored_rows(store) == plain[1]
    assert "already imported" in import_plainly(store)
    left = [each for shop in listings(store).values() for each in shop.found]
    assert [each.has_commit_file for each in left] == [True] * 3


def test_files_that_never_reached_the_store_are_not_committed(store, plain):
    def on_another_disk(task):
        written = list(task())
        for path in store.segments.rglob("*.pages.parquet"):
            path.unlink()
        return written

    with pytest.raises(StoreError, match="all must share one store"):
        import_on_workers(store, on_another_disk)
    assert not any(stored_rows(store).values())


def test_a_revisit_that_another_archive_may_answer_is_left_to_the_driver():
    headers = b"Type: revisit\r\nWARC-Refers-To: <urn:uuid:1>"
    PATH.write_bytes(warc("https://a.ee/1", "").replace(b"Type: response", headers))
    (alone,), (among,) = (
        cut_warc(Source(PATH), ReadOptions(), 1000, is_alone=each) for each in (True, False)
    )
    assert "no imported archive has" in alone[1][1].problem
    assert among == (0, Tally(needs_driver=True))
