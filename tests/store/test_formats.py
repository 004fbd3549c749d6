"""A store of every released format opens whole, and can take another night."""

import json
import math
from contextlib import closing
from datetime import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from shopsift.cli import shopsift as command_line
from shopsift.crawler.discovery.findings import open_findings
from shopsift.crawler.http import cache
from shopsift.store.feed_notes import feed_source, read_feed_note
from shopsift.store.folder import FORMAT, Store
from shopsift.store.known_pages import read_habits, read_known_pages
from shopsift.store.moves import read_moves
from shopsift.store.report_marks import read_marks, read_news_marks
from shopsift.store.templates import read_template
from shopsift.web.jobs.job import saved_jobs
from shopsift.web.jobs.schedule import Schedule
from shopsift.web.uploads.upload import Uploads
from tests.store.formats import inputs
from tests.store.formats.inputs import FEED, SHOP, Proxied
from tests.store.formats.make import OUTPUTS, STORE, TABLES, through, unpack
from tests.support import crawl, rows

every_format = pytest.mark.parametrize("version", range(1, FORMAT + 1))
since_format_2 = pytest.mark.parametrize("version", range(2, FORMAT + 1))


@pytest.fixture(autouse=True)
def _unpacked(version, _in_a_scratch_folder):
    unpack(version)


def shopsift(*words):
    done = CliRunner().invoke(command_line, words, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done


def cut_to(then, now):
    """Return `now` without the fields, at any depth, that `then` does not have."""
    if isinstance(then, dict):
        return {name: cut_to(value, now[name]) for name, value in then.items()}
    if isinstance(then, list):
        return [cut_to(*pair) for pair in zip(then, now, strict=True)]
    return now


def assert_as_saved(name, text):
    """Compare an export with the one that its release made. It may have gained fields."""
    saved = Path(f"{name}.jsonl").read_bytes().splitlines()
    assert saved
    for then, now in zip(saved, text.splitlines(), strict=True):
        assert cut_to(json.loads(then), json.loads(now)) == json.loads(then)


@every_format
def test_it_exports_what_its_release_exported(version):
    assert "is whole" in shopsift("check").stderr
    for name in OUTPUTS if version > 1 else (*TABLES, "rules"):
        assert_as_saved(name, shopsift(*OUTPUTS[name]).stdout)


@every_format
def test_another_night_keeps_its_ids_and_history(serve):
    ids = {row["offer_id"]: row["product_id"] for row in rows("offers")}
    history = {(row["offer_id"], row["observed_at"], row["price"]) for row in rows("prices")}
    site = serve(Proxied())
    # The killed crawl is too old to go on with, but the offers in its journal must not be lost.
    assert "starting anew" in crawl(SHOP, env=through(site)).stderr
    Path("feed.csv").write_text(FEED.format(price=19), encoding="utf-8")
    shopsift("import", "feed.csv")
    shopsift("dedup")
    assert {row["offer_id"]: row["product_id"] for row in rows("offers")} == ids
    now = {(row["offer_id"], row["observed_at"], row["price"]) for row in rows("prices")}
    assert history < now
    in_the_journal = {each for each in now - history if each[1].year == 2025}
    assert in_the_journal
    refreshed = {
        r["offer_id"] for r in rows("offers") if r["shop"] in ("a.ee", "b.ee", "pood.test")
    }
    assert sorted(each[0] for each in now - history - in_the_journal) == sorted(refreshed)


@since_format_2
def test_what_was_removed_comes_back():
    count = len(rows("prices"))
    shopsift("restore", "--import", "vale.csv")
    shopsift("restore", "kobar.ee")
    assert len(rows("prices")) == count + 6
    restored = [row["product_id"] for row in rows("offers") if row["shop"] == "kobar.ee"]
    assert len(restored) == 2
    assert all(restored)


@since_format_2
def test_the_users_choices_are_remembered():
    store = Store(STORE)
    Path("hinnakiri.csv").write_text(inputs.OWN_LIST.replace("25,90", "24,40"), encoding="utf-8")
    said = shopsift("import", "hinnakiri.csv", "--shop", "minu.ee").stderr
    assert '"price=Letil", as last time' in said
    assert read_marks(store, "minu.ee").until.times["a.ee"].day == 9
    (news,) = Path(STORE, "report/marks").glob("news-*")
    assert read_news_marks(store, "minu.ee", news.name.split("-")[1]).until.times["a.ee"].day == 9
    assert shopsift("report").stdout.startswith("minu.ee, ")
    assert "Чайник" in shopsift("search", "veekeetja").stdout
    assert "Vokk" in shopsift("search", "--pages", "vokk").stdout
    assert Schedule(store).at == time(3, 30)
    assert [job.outcome for job in saved_jobs(store.server / "jobs")] == ["done"]
    (upload,) = Uploads(store.server / "uploads").all()
    assert (upload.names, upload.parts[0].shop) == (["ootel.csv"], "ootel.ee")


@since_format_2
def test_an_import_that_was_read_in_part_stores_nothing_twice():
    before = rows("prices")
    Path("pooleli.warc").write_bytes(inputs.CUT_OFF)
    assert "1 offer of 1 shop" in CliRunner().invoke(command_line, "import pooleli.warc").stderr
    assert rows("prices") == before


@since_format_2
def test_what_crawls_and_discover_have_learned_is_read(monkeypatch):
    """Most of these readers take a file that they cannot read for an empty one."""
    store = Store(STORE)
    assert read_moves(store)["vana.test"].hosts == ["uus.test"]
    assert read_template(store, "vana.test").price_slots == ["p.price"]
    assert read_habits(store, "app.test").script_signs
    assert sum(each.summary is not None for each in read_known_pages(store, "pood.test")) >= 40
    assert "/api/list" in shopsift("rules", "app.test").stdout
    assert "fetched" in shopsift("url", "--explain", f"{SHOP}/c/0").stdout
    assert read_feed_note(store, feed_source(inputs.FEED_URL)).rows == 2
    monkeypatch.setattr(cache, "_KEPT_SECONDS", math.inf)
    with closing(cache.HttpCache(store.journals / "shops/vana.test.copies")) as copies:
        assert b"Vokk" in copies.get("http://uus.test/p/0").body
    with open_findings(store.journals / "discover", None) as findings:
        findings.begin(((each, each) for each in inputs.DOMAINS), again=False)
        assert [each.is_shop for each in findings] == [True, False]
