"""The spider's politeness, and what it reports of shops that refuse it."""

import socket
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.support import (
    IN_TURN,
    Reply,
    crawl,
    links,
    names,
    product,
    redirect,
    shopsift,
    sitemap,
    verdict,
)

SHOP = {
    "/": links("/a", "/b"),
    "/a": product("Kann"),
    "/b": product("Tass"),
    "/sitemap.xml": sitemap(),
}
CHALLENGE = "<html><title>Just a moment...</title><p>Checking</p>"


def gaps(site):
    return [later.time - earlier.time for earlier, later in pairwise(site.visits)]


def test_robots_rules(serve):
    rules = (
        "\ufeffUser-agent: ShopSift\nDisallow: /\nAllow: /$\nAllow: /a\n\nUser-agent: *\nAllow: /"
    )
    site = serve(SHOP | {"/robots.txt": redirect("/rules.txt"), "/rules.txt": rules})
    assert "blocked by robots.txt: 1" in crawl(site.url).stderr
    assert site.paths == ["/robots.txt", "/rules.txt", "/", "/a"]
    assert verdict(site)["robots_blocked_urls"] == [site.url + "/b"]


def test_a_robots_group_is_for_the_whole_token(serve):
    others = serve(SHOP | {"/robots.txt": "User-agent: shop\nDisallow: /"})
    ours = serve(SHOP | {"/robots.txt": "User-agent: shopsift/0.1\nDisallow: /"})
    slow = serve(SHOP | {"/robots.txt": "User-agent: *\nCrawl-delay: 5000"})
    assert "asks for 5000 s between requests" in crawl(others.url, ours.url, slow.url).stderr
    assert (len(others.paths), ours.paths) == (5, ["/robots.txt"])


def test_a_refused_robots_file_allows_all_and_a_failing_one_nothing(serve):
    refused, failing = (serve(SHOP | {"/robots.txt": Reply(status)}) for status in (403, 503))
    stderr = crawl(refused.url, failing.url).stderr
    assert names() == ["Kann", "Tass"]
    assert set(failing.paths) == {"/robots.txt"}
    assert f"{failing.shop}: unreachable (robots.txt: HTTP 503)" in stderr


def test_crawl_delay_holds_even_with_our_own_throttle_off(serve):
    site = serve(SHOP | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.5"})
    crawl(site.url)
    assert len(site.visits) == 5
    assert min(gaps(site)) >= 0.5


def test_throttling_is_on_by_default_and_follows_a_slow_shop(serve):
    def slowly():
        time.sleep(0.7)
        return SHOP["/"]

    site = serve(SHOP | {"/": slowly})
    shopsift("crawl", site.url, "--contact", "mari@example.org\r\nX-Other: 1")
    assert sum(gaps(site)) >= 1.4
    assert "X-Other" not in site.visits[0].headers
    agents = {visit.headers["User-Agent"] for visit in site.visits}
    assert [agent.startswith("shopsift/") and "mari@example.org" in agent for agent in agents] == [
        True
    ]


def test_a_rate_limit_pauses_the_whole_shop(serve):
    site = serve(SHOP | {"/a": [Reply(429, headers={"Retry-After": "2"}), SHOP["/a"]]})
    crawl(site.url, *IN_TURN)
    assert gaps(site)[site.paths.index("/a")] >= 1.9
    assert names() == ["Kann", "Tass"]
    assert verdict(site)["complete"]


def test_retry_after_pauses_the_whole_shop_if_a_page_that_worked_asks_for_it_too(serve):
    def busy():
        return Reply(503, headers={"Retry-After": formatdate(time.time() + 3, usegmt=True)})

    site = serve(SHOP | {path: [busy, SHOP[path]] for path in ("/a", "/")})
    site.pages["/"].insert(0, SHOP["/"])
    crawl(site.url, *IN_TURN)
    control = site.paths.index("/a") + 1
    assert site.paths[control] == "/"
    assert gaps(site)[control] >= 1.9
    assert names() == ["Kann", "Tass"]
    assert verdict(site)["complete"]


@pytest.mark.parametrize(
    ("status", "wait", "size"), [(503, "", 12), (503, "600", 12), (429, "3600", 2)]
)
def test_a_section_that_is_down_stops_nothing_else(serve, status, wait, size):
    down = {f"/blogi/{n}": Reply(status, headers={"Retry-After": wait}) for n in range(size)}
    site = serve(SHOP | down | {"/": links(*down, "/a", "/b")})
    crawl(site.url, "-s", "RETRY_TIMES=0")
    assert names() == ["Kann", "Tass"]
    assert verdict(site).items() >= {"failed": size, "pending": 0, "problem": None}.items()
    assert site.paths.count("/blogi/0") == 1


def test_a_rate_limit_that_many_pages_meet_is_obeyed_although_the_front_page_works(serve):
    limited = {f"/{n}": Reply(429, headers={"Retry-After": "3600"}) for n in range(12)}
    site = serve(limited | {"/": links(*limited)})
    assert "asks crawlers to wait until" in crawl(site.url, *IN_TURN).stderr
    assert sum(path in limited for path in site.paths) == 4


def test_a_long_wait_is_left_to_a_later_command_which_keeps_it_too(serve):
    limited = Reply(429, headers={"Retry-After": "7200"})
    site = serve(SHOP | {"/a": [SHOP["/a"], limited], "/b": limited})
    assert "asks crawlers to wait until" in crawl(site.url, *IN_TURN).stderr
    assert site.paths[-2:] == ["/b", "/a"]
    site.visits.clear()
    assert "asks crawlers to wait until" in crawl(site.url).stderr
    assert site.paths == []


def test_each_bad_shop_gets_one_line_and_stops_no_other(serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{closed.getsockname()[1]}"
        expected = {
            serve({"/": Reply(403, CHALLENGE)}).shop: "shows a bot check; ask",
            serve({"/": CHALLENGE}).shop: "shows a bot check; ask",
            serve({"/": Reply(403)}).shop: "refuses the crawler (HTTP 403)",
            serve({"/robots.txt": "User-agent: *\nDisallow: /"}).shop: "its robots.txt forbids",
            serve().shop: "has no page at that address",
            dead: "unreachable (connection refused); check",
        }
        lines = crawl(serve(SHOP).url, *(f"http://{shop}" for shop in expected)).stderr.splitlines()
        (line,) = crawl(dead, expect=1).stderr.splitlines()
        assert "unreachable (connection refused)" in line
    for shop, words in expected.items():
        assert [line.startswith(f"{shop}: {words}") for line in lines if shop in line] == [True]
    assert names() == ["Kann", "Tass"]


def test_a_shop_that_begins_to_refuse_is_suspended_and_resumed_later(serve):
    pages = {"/": links(*range(40))} | {f"/{n}": product(f"Toode {n}") for n in range(40)}
    site = serve(pages)

    def begin_to_refuse():
        if len(site.visits) > 8:
            site.pages = dict.fromkeys(pages, Reply(403, CHALLENGE))

    site.on_visit = begin_to_refuse
    assert "began to show a bot check" in crawl(site.url).stderr
    assert len(site.visits) < 25
    site.pages, site.on_visit = pages, lambda: None
    crawl(site.url)
    assert len(names()) == 40
    assert verdict(site)["complete"]
