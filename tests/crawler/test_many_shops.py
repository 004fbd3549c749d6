"""One command crawls many shops, in turns and in shards."""

import subprocess

import pytest

from tests import shops
from tests.support import SHOPSIFT, crawl, links, names, product, shopsift, verdict


def test_shards_share_the_shops_and_a_store(serve):
    sites = [serve({"/": links("/p"), "/p": product(f"Toode {n}")}) for n in range(12)]
    command = [*SHOPSIFT, "crawl", *(site.url for site in sites), "--delay", "0", "--shard"]
    processes = [subprocess.Popen([*command, f"{number}/3"]) for number in (1, 2, 3)]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert len(names()) == 12
    assert all(site.paths.count("/p") == 1 for site in sites)


def test_a_shard_out_of_range_is_refused():
    assert "I from 1 to N" in shopsift("crawl", "pood.ee", "--shard", "0/3", expect=2).stderr


def test_a_large_shop_keeps_no_small_one_waiting(serve):
    large = [serve(shops.DeepPages()) for _ in range(2)]
    small = [serve({"/": links("/p"), "/p": product("Kann")}) for _ in range(3)]
    crawl(
        *(site.url for site in large + small),
        "-s",
        "SHOPSIFT_ACTIVE_SHOPS=2",
        "-s",
        "SHOPSIFT_TURN_SECONDS=0.3",
    )
    assert max(site.visits[-1].time for site in small) < min(site.visits[-1].time for site in large)
    assert all(verdict(site)["offers"] == 201 and verdict(site)["complete"] for site in large)
    assert all(site.paths.count("/p/7") == 1 for site in large)


def test_finished_shops_hold_no_files_open(serve):
    resource = pytest.importorskip("resource")
    sites = [serve({"/": product(f"Toode {n}")}) for n in range(60)]
    crawl(
        *(site.url for site in sites),
        *("-s", "SHOPSIFT_ACTIVE_SHOPS=2"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (60, 60)),
    )
    assert len(names()) == 60
