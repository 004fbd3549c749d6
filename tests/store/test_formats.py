"""A store of every released format opens whole, and can take another night."""

import json
from pathlib import Path

import pytest

from shopsift.store.folder import FORMAT
from tests.store.formats.make import FEED, SHOP, TABLES, Proxied, through, unpack
from tests.support import crawl, rows, shopsift


@pytest.fixture(params=range(1, FORMAT + 1), autouse=True)
def _unpacked(request, _in_a_scratch_folder):
    unpack(request.param)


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


def test_it_exports_what_its_release_exported():
    assert "is whole" in shopsift("check").stderr
    for table in TABLES:
        assert_as_saved(table, shopsift("export", table).stdout)
    assert_as_saved("rules", shopsift("rules", "--json").stdout)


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
    assert len(now - history - in_the_journal) == len(ids)
