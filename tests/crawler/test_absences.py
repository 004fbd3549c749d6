"""What a crawl takes for evidence that an offer is gone, and what proves nothing."""

import pyarrow.parquet as pq
import pytest

from shopsift.store.folder import Store
from shopsift.store.segments.segment_files import committed, files_of
from tests.support import IN_TURN, Reply, crawl, links, product, redirect, rows, sitemap, verdict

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


def close_for(site, requests, reply, notice=NOTICE):
    """Give one reply to the requests with these numbers, whatever they ask for."""
    pages = site.pages

    class Closing:
        def get(self, path, missing):
            if len(site.visits) not in requests:
                return pages.get(path, missing)
            return notice if path == "/hooldus" else reply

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
        "/p/2": redirect("/", 301),
        "/p/3": redirect("/p/14"),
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
    assert verdict(site).items() >= {"complete": False, "gone_offers": 7, "failed": 5}.items()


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


def test_a_temporary_redirect_proves_nothing_while_the_shop_links_the_page(serve):
    site, captcha = serve(shop(12)), serve()
    crawl(site.url)
    site.pages |= {
        "/": links("/kat", "/vein"),
        "/kat": links(*(f"/p/{n}" for n in (0, 1, 2, 3, 8, 9, 10, 11))),
        "/sitemap.xml": sitemap(f"{site.url}/p/4"),
        "/vanus": "<h1>Kas oled 18?</h1>",
        "/p/0": redirect("/vanus"),
        "/p/1": redirect(f"{captcha.url}/check?r=L3AvMQ", 303),
        "/p/2": redirect("/", 307),
        "/p/3": [redirect("/"), site.pages["/p/3"]],
        "/p/4": redirect("/kat"),
        # The listing that links this one is behind the same gate.
        "/p/5": redirect("/vanus?t=1"),
        "/vein": redirect("/vanus?t=2"),
        # Nothing links these.
        "/p/6": redirect("/"),
        "/p/7": redirect("/kat"),
    }
    crawl(site.url, *ONCE)
    assert absences() == {"Toode 6": "replaced", "Toode 7": "replaced"}
    assert verdict(site).items() >= {"complete": False, "failed": 5, "offers": 5}.items()


@pytest.mark.parametrize(("first", "redirects"), [(1, False), (7, False), (7, True)])
def test_a_notice_that_sells_a_gift_card_proves_nothing(serve, first, redirects):
    site, notice = serve(shop(8)), product("Kinkekaart", "25", "/", sku="GIFT")
    crawl(site.url)
    close_for(site, range(first, 1000), redirect("/hooldus") if redirects else notice, notice)
    crawl(site.url, *ONCE, *IN_TURN)
    assert absences() == {}
    assert not verdict(site)["complete"]


@pytest.mark.parametrize("listing_is_hidden", [False, True])
def test_a_page_without_a_product_that_nothing_links_is_withdrawn(serve, listing_is_hidden):
    site, missing = serve(shop(6)), links("/") + "<h1>Lapa nav atrasta</h1>"
    crawl(site.url)
    site.pages = shop(4) | {"/p/4": missing, "/p/5": missing}
    if listing_is_hidden:
        site.pages |= {"/": links("/kat", "/vein"), "/vein": missing}
    crawl(site.url, *ONCE)
    gone = () if listing_is_hidden else ("Toode 4", "Toode 5")
    assert absences() == dict.fromkeys(gone, "not_listed")
    assert verdict(site)["complete"] != listing_is_hidden


def test_an_offer_that_comes_back_is_not_new(serve):
    site = serve()
    for size in (3, 2, 4):
        site.pages = shop(size)
        crawl(site.url)
    assert verdict(site)["new_offers"] == 1


def test_pages_that_fail_are_no_sign_of_a_new_design(serve):
    site = serve(shop(6))
    crawl(site.url)
    site.pages |= {f"/p/{n}": Reply(500) for n in range(3)}
    crawl(site.url, *ONCE)
    assert verdict(site).items() >= {"failed": 3, "warning": None}.items()
