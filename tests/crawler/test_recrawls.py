"""A later crawl starts from the shop's previous offers, and reports what has changed."""

from tests import shops
from tests.support import crawl, rows, verdict


def changes(site):
    return [verdict(site)[f"{what}_offers"] for what in ("new", "gone", "repriced")]


def test_new_gone_and_repriced(serve):
    site = serve(shop := shops.Shop())
    crawl(site.url)
    assert changes(site) == [None] * 3
    shop.prices |= {3: "0.99", 4: "0.99", 5: "0.99", 40: "7.00"}
    del shop.prices[7], shop.prices[8]
    stderr = crawl(site.url).stderr
    assert "since the last crawl: 1 new, 2 gone, 3 repriced" in stderr
    assert "warning" not in stderr
    observed = rows("prices")
    assert len(observed) == 40 + 39
    assert sum(f"{row['price']:.2f}" == "0.99" for row in observed) == 3


def test_a_known_product_is_observed_although_nothing_links_to_it(serve):
    site = serve(shop := shops.Shop())
    crawl(site.url)
    shop.members = lambda category: []
    crawl(site.url)
    assert (verdict(site)["offers"], changes(site)) == (40, [0, 0, 0])


def test_a_page_budget_finds_nothing_gone_and_a_steep_fall_is_warned_of(serve):
    site = serve(shop := shops.Shop())
    crawl(site.url)
    crawl(site.url, "--max-pages", 10)
    assert changes(site) == [0, 0, 0]
    assert not verdict(site)["warning"]
    shop.prices = dict(list(shop.prices.items())[:10])
    assert "warning: offers fell from 40 to 10" in crawl(site.url).stderr
    assert changes(site) == [0, 30, 0]


def test_sitemaps_are_not_guessed_at_every_night(serve):
    site = serve(shops.Shop())
    crawl(site.url)
    crawl(site.url)
    assert (site.paths.count("/sitemap.xml"), site.paths.count("/wp-sitemap.xml")) == (2, 1)
