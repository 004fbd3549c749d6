"""A shop that moves to another host stays one shop."""

import time
from pathlib import Path

import pytest

from tests.support import crawl, links, product, redirect, rows, verdict


def shop(price, name="Toode"):
    # Without codes, only its path says which offer a page shows.
    pages = {f"/p/{n}": product(f"{name} {n}", price, "/") for n in range(6)}
    return pages | {"/": links(*pages)}


def offers():
    return {row["offer_id"]: (row["shop"], row["price"]) for row in rows("offers")}


def move(old, new, *, keeps_paths=True, status=301):
    old.pages = {p: redirect(new.url + (p if keeps_paths else "/"), status) for p in old.pages}
    time.sleep(1)  # Times are kept to the second.


@pytest.mark.parametrize("keeps_paths", [True, False])
def test_a_shop_keeps_its_name_and_ids_under_either_address(serve, keeps_paths):
    old, new = serve(shop("9")), serve(shop("8"))
    crawl(old.url)
    ids = offers().keys()
    move(old, new, keeps_paths=keeps_paths)
    assert f"redirects to: {new.url}/" in crawl(old.url).stderr
    assert offers() == dict.fromkeys(ids, (old.shop, 8))
    assert verdict(old).items() >= {"complete": True, "gone_offers": 0}.items()
    old.visits.clear()
    for price, urls in (("7", [new.url]), ("6", [old.url]), ("5", [old.url, new.url])):
        new.pages = shop(price)
        crawl(*urls)
        assert offers() == dict.fromkeys(ids, (old.shop, int(price)))
    assert old.paths == []


@pytest.mark.parametrize("redirects_each_page", [True, False])
def test_a_shop_that_takes_new_paths_too(serve, redirects_each_page):
    pages = {f"/uus{path}": page for path, page in shop("8").items() if path != "/"}
    old, new = serve(shop("9")), serve(pages | {"/": links(*pages)})
    crawl(old.url)
    ids = offers().keys()
    move(old, new, keeps_paths=False)
    if redirects_each_page:
        old.pages |= {path[4:]: redirect(new.url + path) for path in pages}
    crawl(old.url)
    crawl(new.url)
    assert {shop for shop, _ in offers().values()} == {old.shop}
    assert offers().keys() == ids or not redirects_each_page


def test_both_addresses_on_the_night_of_the_move(serve):
    old, new = serve(shop("9")), serve(shop("8"))
    crawl(old.url)
    move(old, new)
    crawl(new.url, old.url)
    assert list(offers().values()) == [(old.shop, 8)] * 6


def test_the_users_rules_move_with_the_shop(serve):
    old, new = (serve({"/": f"<p class=n>Kann</p><p class=h>{price}</p>"}) for price in (95, 85))
    Path("rules.toml").write_text(f'["{old.shop}"]\nname = ".n"\nprice = ".h"')
    crawl(old.url, "--rules", "rules.toml")
    move(old, new)
    for _ in range(2):
        crawl(old.url, "--rules", "rules.toml")
        assert verdict(old)["offers"] == 1
    assert list(offers().values()) == [(old.shop, 85)]


def test_a_shop_does_not_take_over_one_that_the_store_knows(serve):
    closed, buyer = serve(shop("9")), serve(shop("8"))
    crawl(closed.url, buyer.url)
    before = offers()
    move(closed, buyer)
    crawl(closed.url)
    assert offers() == before
    assert verdict(closed)["gone_offers"] == 6


@pytest.mark.parametrize("keeps_paths", [True, False])
def test_a_temporary_redirect_is_a_move_only_if_it_leads_to_the_shops_goods(serve, keeps_paths):
    site, sister, new = serve(shop("9")), serve(shop("499", "Diivan")), serve(shop("8"))
    crawl(site.url)
    before = offers()
    move(site, sister, keeps_paths=keeps_paths, status=302)
    assert "sells other goods" in crawl(site.url).stderr
    assert offers() == before
    assert verdict(site).items() >= {"complete": False, "gone_offers": 0}.items()
    move(site, new, keeps_paths=keeps_paths, status=302)
    crawl(site.url)
    assert offers() == dict.fromkeys(before, (site.shop, 8))
    assert verdict(site)["complete"]


def test_a_redirect_to_a_notice_for_one_night_is_no_move(serve):
    site = serve(pages := shop("9"))
    notice = serve({"/": links("/ajalugu") + "<h1>Hooldus</h1>", "/ajalugu": "<h1>Ajalugu</h1>"})
    crawl(site.url)
    move(site, notice)
    crawl(site.url)
    assert verdict(site)["gone_offers"] == 0
    site.pages = pages
    crawl(site.url)
    assert verdict(site).items() >= {"complete": True, "offers": 6, "new_offers": 0}.items()
