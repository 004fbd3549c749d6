"""Jobs' outcomes, and what becomes of a job when its server ends."""

import json
import re
import subprocess
import threading
from datetime import time, timedelta
from urllib.request import urlopen

import pytest
from filelock import FileLock

from shopsift.records import now
from shopsift.store.own_shop import set_own_shop
from shopsift.web.app import make_app
from shopsift.web.jobs.job import MARK, Job
from shopsift.web.site import Site
from tests.support import (
    SHOPSIFT,
    Reply,
    chain_of_products,
    crawl,
    offer,
    record_night,
    rows,
)


def verdict(offers, problem=None):
    fields = {"shop": "a.ee", "offers": offers, "complete": not problem, "problem": problem}
    return MARK * 2 + json.dumps(fields | {"warning": None})


@pytest.mark.parametrize(
    ("lines", "has_failed", "outcome"),
    [
        ([verdict(3)], False, "done"),
        (
            [verdict(3), verdict(0, "redirects to b.ee, which is crawled in its place")],
            False,
            "done",
        ),
        ([verdict(3, "stopped at the time limit")], False, "warnings"),
        ([verdict(3), verdict(0, "unreachable")], False, "partial"),
        ([verdict(0, "no offers")], False, "failed"),
        (["a.csv: 2 offers of 1 shop, 1 repeated"], False, "done"),
        (["a.csv: 2 offers of 1 shop, 1 skipped"], False, "warnings"),
        (["a.html: 0 offers of 1 shop, 1 page"], False, "warnings"),
        (["a.csv: already imported"], False, "warnings"),
        (["a.csv: 2 offers of 1 shop", "Error: cannot read b.csv"], True, "partial"),
    ],
)
def test_only_a_job_without_fault_is_green(store, client, lines, has_failed, outcome):
    job = Job(title="Crawl a.ee", steps=[], has_failed_step=has_failed)
    for line in lines:
        job.take_line(line)
    job.outcome = job.outcome_at_the_end()
    job.save(store.server / "jobs")
    assert client.get(f"/api/jobs/{job.id}").json["outcome"] == outcome
    assert ("tag good" in client.get("/jobs").text) == (outcome == "done")
    assert ("Try again" in client.get(f"/jobs/{job.id}").text) == (outcome != "done")


def test_a_job_ends_with_its_killed_server_and_is_continued_by_the_next(store, serve):
    pages, is_reached, is_killed = chain_of_products(7), threading.Event(), threading.Event()
    held = pages["/p/2"]
    pages["/p/2"] = lambda: is_reached.set() or (is_killed.wait(200) and held)
    shop = serve(pages)
    command = [*SHOPSIFT, "serve", "--port", "0", "--delay", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            urlopen(f"{address}api/jobs/crawl", f"urls={shop.url}".encode()).close()
            assert is_reached.wait(200)
            # A second server sees the job of the first, and starts none beside it.
            other = make_app(Site(store)).test_client()
            assert other.get("/api/jobs").json["jobs"][0]["state"] == "running"
            assert other.post("/api/jobs/dedup").status_code == 409
        finally:
            server.kill()
    # The step holds this lock for as long as it lives, and it cannot finish without its page.
    with FileLock(store.server / "jobs" / "step.lock", timeout=45):
        is_killed.set()

    with Site(store, crawl_flags=["--delay=0"]) as site:
        client = make_app(site).test_client()
        (job,) = client.get("/api/jobs").json["jobs"]
        assert (job["state"], job["outcome"]) == ("stopped", "interrupted")
        assert "Continue" in client.get(f"/jobs/{job['id']}").text
        started = client.post(f"/api/jobs/{job['id']}/continue")
        site.jobs.wait()
        assert client.get(started.location).json["outcome"] == "done"
    assert len(rows("products")) == 7
    assert shop.paths.count("/p/0") == 1


def test_a_missed_night_refreshes_the_shops_once_and_sends_the_news(store, serve, monkeypatch):
    shop, hook = serve(chain_of_products(2)), serve({"/": Reply(200)})
    crawl(shop.url)
    record_night(store, offer("Kann", shop="minu.ee"))
    set_own_shop(store, "minu.ee")
    monkeypatch.setenv("SHOPSIFT_NOTIFY", f"json://{hook.shop}/")
    shop.pages.clear()
    site = Site(store)
    site.schedule.set(time(3), now() - timedelta(days=5))
    for _ in range(2):
        site.do_chores(now())
        site.jobs.wait()
    (night,) = site.jobs.recent()
    assert (night.outcome, night.shops[0]["shop"]) == ("failed", shop.shop)
    (news,) = hook.visits
    assert shop.shop in news.body.decode()


def test_a_download_is_as_new_as_the_screen(stocked, client):
    def catalogue():
        return {row["name"]: row for row in client.get("/api/catalogue.json").json}

    before = catalogue()
    record_night(stocked, offer("Mesi Taru kärjega 250 g", "4.99"), offer("Uus kann", "8.00"))
    after = catalogue()
    shown = client.get("/api/products").json["results"]
    assert {name: row["min_price"] for name, row in after.items()} == {
        row["name"]: row["min_price"] for row in shown
    }
    assert after.keys() - before.keys() == {"Uus kann"}
    assert "4.99" in {row["min_price"] for row in after.values()}
    (kettle,) = (name for name in before if "Aurik" in name)
    assert after[kettle]["confidence"] == before[kettle]["confidence"]


def test_a_bad_address_keeps_the_form(client):
    page = client.post("/jobs/crawl", data={"urls": "hea.example\nshops.txt"})
    assert (page.status_code, "hea.example\nshops.txt</textarea>" in page.text) == (400, True)
    assert "--file" not in page.text


def test_another_site_can_post_no_form(client):
    routes = client.application.url_map
    for rule in (rule for rule in routes.iter_rules() if "POST" in rule.methods):
        path = routes.bind("").build(rule.endpoint, dict.fromkeys(rule.arguments, "x"), "POST")
        for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Host": "pood.example"}):
            assert client.post(path, headers=headers).status_code == 403, path
