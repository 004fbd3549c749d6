"""A later crawl starts from the shop's previous offers, and reports what has changed."""

import zlib

from tests import shops
from tests.support import IN_TURN, Reply, crawl, rows, verdict


class Validating(shops.Shop):
    """A shop that answers conditional requests. Set its `site`, where it reads their headers."""

    header, condition = "ETag", "If-None-Match"

    def version(self, html):
        return f'"{zlib.crc32(html.encode())}"'

    def get(self, target, missing):
        if (html := super().get(target, None)) is None:
            return missing
        asked = next(v for v in reversed(self.site.visits) if v.path == target).headers
        version = self.version(html)
        is_fresh = asked.get(self.condition) == version
        return Reply(304 if is_fresh else 200, "" if is_fresh else html, {self.header: version})


class Lying(Validating):
    """A shop whose `Last-Modified` stays the same when its pages change."""

    header, condition = "Last-Modified", "If-Modified-Since"

    def version(self, html):
        return "Thu, 01 Jan 2026 00:00:00 GMT"


def changes(site):
    return [verdict(site)[f"{what}_offers"] for what in ("new", "gone", "repriced")]


def test_new_gone_and_repriced(serve):
    shop = Validating()
    site = shop.site = serve(shop)
    crawl(site.url)
    assert changes(site) == [None] * 3
    shop.prices |= {3: "0.99", 4: "0.99", 5: "0.99", 40: "7.00"}
    del shop.prices[7], shop.prices[8]
    stderr = crawl(site.url, *IN_TURN).stderr
    assert "since the last crawl: 1 new, 2 gone, 3 repriced" in stderr
    assert "warning" not in stderr
    assert verdict(site)["not_modified"] > 15
    observed = rows("prices")
    assert len(observed) == 40 + 39
    assert sum(f"{row['price']:.2f}" == "0.99" for row in observed) == 3


def test_a_shop_whose_validators_lie(serve):
    shop = Lying()
    site = shop.site = serve(shop)
    crawl(site.url)
    shop.prices = dict.fromkeys(shop.prices, "0.99")
    assert "without saying so" in crawl(site.url).stderr
    assert changes(site) == [0, 0, 40]


def test_a_listings_date_is_not_believed(serve):
    shop = Lying()
    site = shop.site = serve(shop)
    crawl(site.url)
    shop.prices[40] = "7.00"
    crawl(site.url, *IN_TURN)
    assert changes(site) == [1, 0, 0]
    assert verdict(site)["not_modified"] > 15


def test_a_known_product_is_observed_although_nothing_links_to_it(serve):
    site = serve(shop := shops.Shop())
    crawl(site.url)
    shop.members = lambda category: []
    crawl(site.url)
    assert (verdict(site)["offers"], changes(site)) == (40, [0, 0, 0])


def test_an_offer_is_gone_only_after_a_complete_crawl(serve):
    site = serve(shop := shops.Shop())
    crawl(site.url)
    crawl(site.url, "--max-pages", 10)
    assert changes(site) == [0, None, 0]
    assert not verdict(site)["warning"]
    shop.prices = dict(list(shop.prices.items())[:10])
    assert "warning: offers fell from 40 to 10" in crawl(site.url).stderr
    assert changes(site) == [0, 30, 0]


def test_sitemaps_are_not_guessed_at_every_night(serve):
    site = serve(shops.Shop())
    crawl(site.url)
    crawl(site.url)
    assert (site.paths.count("/sitemap.xml"), site.paths.count("/wp-sitemap.xml")) == (2, 1)
