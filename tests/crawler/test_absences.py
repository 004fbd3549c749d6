"""What a crawl takes for evidence that an offer is gone, and what proves nothing."""

import pyarrow.parquet as pq
import pytest

from shopsift.store.folder import Store
from shopsift.store.segments.segment_files import committed, files_of
from tests.support import IN_TURN, Reply, crawl, links, product, redirect, rows, verdict

NOTICE = "<title>Hooldus</title><h1>Oleme varsti tagasi</h1>"
ONCE = ("-s", "RETRY_TIMES=1")


def shop(size, price="9.90"):
    pages = {f"/p/{n}": product(f"Toode {n}", price, "/", sku=f"K{n}") for n in range(size)}
    return pages | {"/": links("/kat"), "/kat": links(*pages) + "<h1>Kõik tooted</h1>"}


def absences():
    """Return the reason of each absence in the store, by the offer's name."""
    names = {row["offer_id"]: row["name"] for row in rows("offers")}
    files = files_of(committed(Store("shopsift-data")), "absences")
    found = (row for path in files for row in pq.read_table(path).to_pylist())
    return {names[row["offer_id"]]: row["reason"] for row in found}


def close_for(site, requests, reply):
    """Give one reply to the requests with these numbers, whatever they ask for."""
    pages = site.pages

    class Closing:
        def get(self, path, missing):
            if len(site.visits) not in requests:
                return pages.get(path, missing)
            return NOTICE if path == "/hooldus" else reply

    site.visits.clear()
    site.pages = Closing()


def test_each_offer_is_judged_by_its_own_page_whatever_else_fails(serve):
    site, other = serve(shop(16)), serve()
    crawl(site.url)
    site.pages |= {
        "/": links("/kat", "/blogi", "/uus/6", "/uus/7"),
        "/blogi": Reply(500),
        "/p/0": Reply(404),
        "/p/1": Reply(410),
        "/p/2": redirect("/"),
        "/p/3": redirect("/kat"),
        "/p/4": product("Aiavoolik", sku="V"),
        "/p/5": "<title>Страница не найдена</title>",
        # These have moved.
        "/p/6": Reply(404),
        "/uus/6": site.pages["/p/6"],
        "/p/7": redirect("/uus/7"),
        "/uus/7": site.pages["/p/7"],
        # These prove nothing.
        "/p/8": Reply(500),
        "/p/9": NOTICE,
        "/p/10": redirect("/vanus?tagasi=%2Fp%2F10"),
        "/p/11": redirect("/login"),
        "/p/12": [redirect("/hooldus"), site.pages["/p/12"]],
        "/hooldus": NOTICE,
        "/p/13": redirect(other.url, 301),
    }
    crawl(site.url, *ONCE)
    assert absences() == {
        **{f"Toode {n}": "not_found" for n in (0, 1, 5)},
        **{f"Toode {n}": "replaced" for n in (2, 3, 4, 13)},
    }
    assert verdict(site).items() >= {"complete": False, "gone_offers": 7, "failed": 4}.items()


def test_a_crawl_that_ends_at_its_budget_records_what_it_has_found_gone(serve):
    site = serve(shop(4))
    crawl(site.url)
    site.pages |= {"/": product("Kann", "5", *range(9)), "/p/1": Reply(404)}
    crawl(site.url, "--max-pages", 5)
    assert verdict(site)["pending"]
    assert absences() == {"Toode 1": "not_found"}


def test_an_offer_whose_page_is_not_asked_is_gone_after_a_complete_crawl(serve, tmp_path):
    site = serve(shop(3))
    crawl(site.url)
    (tmp_path / "rules.toml").write_text(f'["{site.shop}"]\nskip_urls = ["/p/1"]')
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /p/2"
    crawl(site.url, "--rules", tmp_path / "rules.toml")
    assert absences() == {"Toode 1": "not_listed"}


def test_a_front_page_that_features_another_product_withdraws_nothing(serve):
    site = serve({"/": product("Kann", "5", "/kat"), "/kat": links("/kann")})
    site.pages["/kann"] = product("Kann", "5", "/")
    crawl(site.url)
    site.pages |= {"/": product("Tass", "7", "/kat"), "/kat": Reply(500)}
    crawl(site.url, *ONCE)
    assert absences() == {}


def test_a_shop_that_has_withdrawn_everything(serve):
    site = serve(shop(8))
    crawl(site.url)
    site.pages = shop(0)
    crawl(site.url)
    assert len(absences()) == verdict(site)["gone_offers"] == 8
    assert not verdict(site)["complete"]


@pytest.mark.parametrize("reply", [NOTICE, Reply(404), redirect("/hooldus", 301)])
@pytest.mark.parametrize("first", [1, 4, 9])
def test_a_closed_shop_proves_nothing(serve, reply, first):
    site = serve(shop(14))
    crawl(site.url)
    close_for(site, range(first, 1000), reply)
    crawl(site.url, *ONCE, expect=first == 1 and reply == Reply(404))
    assert absences() == {}
    assert verdict(site).items() >= {"complete": False, "gone_offers": 0}.items()


@pytest.mark.parametrize("reply", [NOTICE, Reply(404), redirect("/hooldus")])
@pytest.mark.parametrize("first", [4, 7])
def test_what_was_asked_while_the_shop_was_closed_is_asked_again(serve, reply, first):
    site = serve(shop(20))
    crawl(site.url)
    site.pages = shop(20, "5.00")
    close_for(site, range(first, first + 9), reply)
    crawl(site.url, *IN_TURN)
    assert absences() == {}
    assert verdict(site).items() >= {"complete": True, "repriced_offers": 20}.items()


def test_a_first_crawl_is_not_complete_if_the_shop_closes_in_the_middle(serve):
    site = serve(shop(20))
    close_for(site, range(9, 1000), NOTICE)
    crawl(site.url, *ONCE)
    assert not verdict(site)["complete"]
