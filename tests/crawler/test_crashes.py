"""However a crawl stops, the same command goes on, and nothing is lost or stored twice."""

import os
import random
import signal
import subprocess
import threading

import pytest

from tests.support import SHOPSIFT, chain_of_products, crawl, names, rows, shopsift, verdict

COUNT = 150
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def start(*sites):
    words = ["crawl", "--delay", "0", *(site.url for site in sites)]
    return subprocess.Popen([*SHOPSIFT, *words], stderr=subprocess.PIPE, encoding="utf-8")


def stop_at(visits, site, process, how, lag=0):
    """Send the signal `lag` seconds after the site has had `visits` more requests."""
    due = len(site.visits) + visits
    once = threading.Lock()

    def on_visit():
        if len(site.visits) >= due and once.acquire(blocking=False):
            threading.Timer(lag, process.send_signal, [how]).start()

    site.on_visit = on_visit
    return process.communicate(timeout=120)[1]


def assert_whole(site):
    prices = [row for row in rows("prices") if row["shop"] == site.shop]
    assert sorted(row["name"] for row in prices) == sorted(f"Toode {n}" for n in range(COUNT))
    assert verdict(site).items() >= {"complete": True, "offers": COUNT}.items()


@posix_only
@pytest.mark.parametrize("seed", [1, 2])
def test_killed_at_random_points(serve, seed):
    site, generator, kills = serve(chain_of_products(COUNT)), random.Random(seed), 6
    for _ in range(kills):
        process = start(site)
        stop_at(generator.randint(1, 25), site, process, signal.SIGKILL, generator.random() / 100)
        assert process.returncode == -signal.SIGKILL
    crawl(site.url)
    assert_whole(site)
    # Each kill repeats robots.txt, and what was in flight.
    assert len(site.paths) <= len(set(site.paths)) + 5 * kills


@posix_only
def test_ctrl_c_then_the_rest_then_a_new_night(serve):
    small, site = serve(chain_of_products(1)), serve(chain_of_products(COUNT))
    process = start(small, site)
    assert "run the same command to go on" in stop_at(100, site, process, signal.SIGINT)
    assert process.returncode == 1
    assert 1 < len(names()) < COUNT

    small.visits.clear()
    crawl(small.url, site.url)
    assert small.visits == []
    assert_whole(site)

    crawl(small.url, site.url)
    assert len(rows("offers")) == COUNT + 1
    assert len(rows("prices")) == 2 * (COUNT + 1)


@posix_only
def test_a_full_disk(serve):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    site = serve(chain_of_products(COUNT))
    stderr = crawl(site.url, expect=1, preexec_fn=limit_files).stderr
    assert stderr.splitlines()[-1].startswith("Error: cannot write to ")
    crawl(site.url)
    assert_whole(site)


def test_commands_that_share_a_store(serve):
    one, other = (serve(chain_of_products(COUNT)) for _ in range(2))
    arrived, go_on = threading.Event(), threading.Event()
    one.on_visit = lambda: len(one.visits) > 20 and (arrived.set(), go_on.wait(60))
    first = start(one)
    assert arrived.wait(60)
    second = start(one, other)
    shopsift("dedup")
    assert f"{one.shop}: another command is crawling it" in second.communicate(timeout=60)[1]
    go_on.set()
    first.communicate(timeout=60)
    assert (first.returncode, second.returncode) == (0, 0)
    assert_whole(one)
    assert_whole(other)
