"""Real crawls of shops whose tiles may stand in for their pages, or that have two languages."""

import json
import time
from decimal import Decimal

import pytest

from shopsift.store.folder import Store
from shopsift.store.known_pages import read_habits, write_habits
from tests.shops import Shop, anchor, page
from tests.source_nights import let_nights_pass, night, prices, slowly, source_of
from tests.support import IN_TURN, Reply, crawl, json_ld, rows, shopsift, sitemap, verdict


class Tiled(Shop):
    """Tiles show the price and the stock. `tile_prices` overrides a price in the tile alone."""

    size = 100

    def __init__(self):
        super().__init__()
        self.tile_prices, self.sold_out = {}, set()

    @property
    def truth(self):
        return {self.name(number): Decimal(price) for number, price in self.prices.items()}

    def stock_note(self, number):
        return f"<span>{'Otsas' if number in self.sold_out else 'Laos'}</span>"

    def tile(self, number, category):
        price = self.tile_prices.get(number, self.prices[number]).replace(".", ",")
        link = super().tile(number, category)
        return f'<div class="tile">{link}<b>{price} €</b>{self.stock_note(number)}</div>'

    def product(self, number, main="", head=""):
        stock = "OutOfStock" if number in self.sold_out else "InStock"
        offer = {"price": self.prices[number], "priceCurrency": "EUR", "availability": stock}
        data = {"@type": "Product", "name": self.name(number), "sku": f"K{number}", "offers": offer}
        return page(self.name(number), main + json_ld(data), self.menu(), head)


def fetched(site):
    return {int(path.rpartition("/")[2]) for path in site.paths if "/p/" in path}


def test_pages_are_fetched_for_tiles_that_are_new_changed_or_missing(serve):
    site = serve(shop := Tiled())
    night(site)
    ids = {row["name"]: row["offer_id"] for row in rows("offers")}
    shop.prices |= {7: "1.00", 100: "2.00"}
    shop.sold_out.add(8)
    del shop.prices[9]
    night(site)
    assert prices() == shop.truth
    assert fetched(site) >= {7, 8, 9, 100}
    assert len(fetched(site)) <= 35
    assert source_of(site, "listings")["offers"] >= 65
    assert (verdict(site)["offers"], verdict(site)["gone_offers"]) == (100, 1)
    offers = {row["name"]: row for row in rows("offers")}
    assert offers["Toode 8"]["availability"] == "OutOfStock"
    assert {name: offers[name]["offer_id"] for name in ids} == ids


def test_each_page_is_fetched_within_fourteen_nights(serve):
    site = serve(Tiled())
    night(site)
    let_nights_pass(site, 13)
    night(site)
    first = fetched(site)
    assert len(first) == 30
    let_nights_pass(site, 1)
    night(site)
    assert first | fetched(site) == set(range(100))


def test_one_stale_tile_in_the_sample_sends_the_shop_back_to_its_pages(serve):
    site = serve(shop := Tiled())
    night(site)
    shop.tile_prices = dict(shop.prices)

    def reprice_the_first_sampled():
        if "/p/" in site.paths[-1] and shop.prices == shop.tile_prices:
            shop.prices[int(site.paths[-1][3:])] = "0.10"

    site.on_visit = reprice_the_first_sampled
    night(site, *IN_TURN)
    assert fetched(site) == set(range(100))
    assert prices() == shop.truth
    assert "stale on 1 " in source_of(site, "listings")["note"]


def test_a_tile_that_has_ever_disagreed_is_not_used(serve):
    site = serve(shop := Tiled())
    shop.tile_prices = {5: "77.00"}
    night(site)
    shop.tile_prices = {}
    for _ in range(3):
        night(site)
        assert 5 in fetched(site)
    assert source_of(site, "listings")["offers"] > 60


class Cached(Tiled):
    def listing(self, category):
        return Reply(200, super().listing(category), {"Age": "80000"})


class WithoutStock(Tiled):
    def stock_note(self, number):
        return ""


@pytest.mark.parametrize("kind", [Cached, WithoutStock])
def test_tiles_that_are_old_or_show_less_are_not_used(serve, kind):
    site = serve(kind())
    night(site)
    night(site)
    assert fetched(site) == set(range(100))


class OwnWordForStock(Tiled):
    def stock_note(self, number):
        return "<span>Tuleb kevadel</span>" * (number in self.sold_out)


def test_a_shops_own_mark_of_stock_is_learned(serve):
    site = serve(shop := OwnWordForStock())
    shop.sold_out = {3, 40, 41}
    night(site)
    shop.sold_out = {3, 41, 50}
    night(site)
    assert source_of(site, "listings")["offers"] > 60
    sold_out = {row["name"] for row in rows("offers") if row["availability"] == "OutOfStock"}
    assert sold_out == {"Toode 3", "Toode 41", "Toode 50"}


def after_a_slow_night(serve, kind, size):
    """Crawl a shop that has one listing, and make it seem too slow for any later night."""
    site = serve(shop := type("Large", (kind,), {"size": size, "categories": 1})())
    shop.has_next = lambda number, members: False
    shop.listing = lambda category: page("Kõik", "".join(shop.tile(n, 0) for n in shop.prices))
    night(site, *IN_TURN)
    store = Store("shopsift-data")
    habits = read_habits(store, site.shop)
    habits.seconds_per_request *= 1000
    write_habits(store, site.shop, habits)
    return site, shop


def test_tiles_that_show_less_are_used_when_time_is_short(serve):
    site, shop = after_a_slow_night(serve, WithoutStock, 300)
    shop.prices[150] = "0.15"
    night(site, *IN_TURN, "--max-time", "60s")
    assert prices() == shop.truth
    assert source_of(site, "listings")["offers"] > 200
    from_tiles = [row for row in rows("offers") if row["price_source"] == "tile"]
    assert {row["availability"] for row in from_tiles} == {None}


def test_tiles_that_come_after_half_the_time_still_spare_their_pages(serve):
    site, shop = after_a_slow_night(serve, Tiled, 100)
    shop.prices[99] = "0.15"
    # The first answer takes half of the time, so neither the sample nor a tile is read by then.
    site.on_visit = lambda: time.sleep(9 * (len(site.visits) == 1))
    night(site, *IN_TURN, "--max-time", "20s")
    assert prices() == shop.truth
    assert len(fetched(site)) <= 35


def test_short_nights_reach_every_product_and_say_how_fresh_the_shop_is(serve):
    site = serve(shop := type("Plain", (Shop,), {"size": 60})())
    slowly(site, 0.1)
    nights = []
    while len(prices() if nights else ()) < 60:
        night(site, *IN_TURN, "--max-time", "4s")
        assert site.visits[-1].time - site.visits[0].time < 4
        nights.append(fetched(site))
        assert len(nights) < 12
    assert len(nights) > 1
    assert nights[0].isdisjoint(nights[1]) or len(nights) == 2
    said = night(site, *IN_TURN, "--max-time", "3s")
    assert fetched(site) & nights[0]
    assert "not read in time" in said.stderr
    assert verdict(site)["unrefreshed"] == 60 - verdict(site)["offers"] > 0
    assert not [row for row in rows("offers") if row["state"] == "gone"]
    assert shop.names == sorted(prices())


def test_with_little_time_named_and_often_changing_offers_come_first(serve):
    site = serve(shop := Shop())
    night(site)
    shop.prices[17] = "0.17"
    night(site)
    night(site, *IN_TURN, "--max-time", "1h", paths=("/", "/p/33"))
    assert [path for path in site.paths if "/p/" in path][:2] == ["/p/33", "/p/17"]


def test_a_shop_that_asks_for_a_wait_does_not_outlast_the_time_limit(serve):
    site = serve({"/": Reply(503, headers={"Retry-After": "600"})})
    began = time.monotonic()
    said = crawl(site.url, "--max-time", "2s", expect=1)
    assert time.monotonic() - began < 60
    assert "time limit" in said.stderr


@pytest.mark.parametrize("text", ["10", "0s", "h", "1x", "-5m", "1h 2"])
def test_a_bad_duration_is_refused(text):
    said = shopsift("crawl", "http://127.0.0.1:9", "--max-time", text, expect=2)
    assert "is not a duration" in said.stderr


class Bilingual(Shop):
    """Each page has a Russian one under `/ru`, and the sitemap lists the products in both."""

    only_russian = ()

    def get(self, target, missing):
        self.prefix = "/ru" * target.startswith("/ru/")
        if target == "/sitemap.xml":
            urls = (f"{prefix}/p/{n}" for prefix in ("", "/ru") for n in self.prices)
            return sitemap(*urls)
        if not self.prefix and target in (f"/p/{n}" for n in self.only_russian):
            return missing
        html = super().get(target.removeprefix(self.prefix), missing)
        language = self.prefix[1:] or "et"
        return html if html is missing else html.replace("<html>", f'<html lang="{language}">')

    def link(self, href):
        return self.prefix + href

    def front(self):
        return anchor("/ru/", "RU")

    def name(self, number):
        return f"{'Товар' if self.prefix else 'Toode'} {number}"

    def product(self, number):
        return (
            super()
            .product(number)
            .replace(f'"sku": {json.dumps(self.name(number))}', f'"sku": "K{number}"')
        )


def test_a_product_that_only_its_translation_still_has_is_kept_without_a_sitemap(serve):
    shop = Bilingual()
    site = serve(shop)
    get = shop.get
    shop.get = lambda target, missing: missing if target == "/sitemap.xml" else get(target, missing)
    night(site)
    shop.only_russian = [5]
    night(site)
    offers = {row["sku"]: row for row in rows("offers") if row["state"] == "current"}
    assert (len(offers), offers["K3"]["other_names"]) == (40, ["Товар 3"])


def test_translations_are_fetched_once_and_their_names_stay(serve):
    site = serve(shop := Bilingual())
    night(site)
    shop.prices |= {3: "0.30", 40: "4.00"}
    shop.only_russian = [5]
    night(site)
    assert {path for path in site.paths if path.startswith("/ru/")} == {"/ru/p/40", "/ru/p/5"}
    offers = {row["sku"]: row for row in rows("offers") if row["state"] == "current"}
    assert len(offers) == 41
    assert (offers["K3"]["price"], offers["K3"]["other_names"]) == (Decimal("0.3"), ["Товар 3"])
    assert offers["K5"]["name"] == "Товар 5"
    let_nights_pass(site, 60)
    night(site)
    assert len([path for path in site.paths if path.startswith("/ru/p/")]) == 41
