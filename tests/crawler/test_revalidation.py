"""A 304 is believed only where a new price has changed the validator, and never failed to."""

import sqlite3
import time
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from scrapy.http import Response

from shopsift.crawler.http.cache import HttpCache
from shopsift.crawler.http.revalidation import Revalidator
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.opening import Source
from tests import shops
from tests.support import IN_TURN, Reply, crawl, verdict

DAY = 24 * 3600


class Validating(shops.Shop):
    """A shop that answers conditional requests. Set its `site`, where it reads their headers."""

    is_lazy = False

    def get(self, target, missing):
        if (html := super().get(target, None)) is None:
            return missing
        asked = next(v for v in reversed(self.site.visits) if v.path == target).headers
        is_listing = "application/ld+json" not in html
        etag = '"1"' if self.is_lazy or is_listing else f'"{zlib.crc32(html.encode())}"'
        is_fresh = asked.get("If-None-Match") == etag
        return Reply(304 if is_fresh else 200, "" if is_fresh else html, {"ETag": etag})


def test_an_honest_shop_is_revalidated_after_its_first_new_price(serve):
    shop = Validating()
    site = shop.site = serve(shop)
    crawl(site.url)
    shop.prices[3] = "0.99"
    crawl(site.url)
    assert (verdict(site)["not_modified"], verdict(site)["repriced_offers"]) == (0, 1)
    shop.prices |= {4: "0.99", 5: "0.99", 40: "7.00"}
    crawl(site.url, *IN_TURN, "-s", "SHOPSIFT_WARC=a.warc.gz")
    assert verdict(site)["not_modified"] > 15
    archived = read_entries(Source(Path("a.warc.gz")), ReadOptions(), whole_pages=False)
    assert len({offer.name for entry in archived for offer in entry.offers}) == 41
    # The new product shows that a listing's validator was not believed.
    assert [verdict(site)[f"{each}offers"] for each in ("", "new_", "repriced_")] == [41, 1, 2]


def test_one_new_price_is_found_on_a_shop_with_lazy_validators(serve):
    shop = Validating()
    site = shop.site = serve(shop)
    shop.is_lazy = True
    crawl(site.url)
    shop.prices[33] = "0.99"
    crawl(site.url)
    assert (verdict(site)["not_modified"], verdict(site)["repriced_offers"]) == (0, 1)


class Nights:
    """Thirty product pages, which one `Revalidator` after another fetches without a network."""

    def __init__(self, path):
        self.path, self.reader = path, "0.1"
        self.pages = [
            {"price": "990", "text": "kruvi", "ETag": "a", "Last-Modified": "a"} for _ in range(30)
        ]

    def change(self, *numbers, **fields):
        for number in numbers or range(30):
            self.pages[number] |= fields

    def crawl(self):
        """Return the conditional headers of each request that had some. All are answered 200."""
        sent = []
        with closing(Revalidator("pood.ee", HttpCache(self.path))) as revalidator:
            for number, page in enumerate(self.pages):
                url = f"https://pood.ee/{number}"
                item = FrontierItem(url, url, ItemKind.PAGE)
                sent.append(revalidator.conditional_headers(item))
                body = f"<p>{page['text']}<p>{page['price']}".encode()
                response = Response(url, headers=page, body=body)
                revalidator.cached_page(item, response)
                offers = [f"{page['price']} {page['text']} {self.reader}"]
                summary = PageSummary(True, "", "", item_digests=offers, prices=[page["price"]])
                revalidator.store(item, response, summary)
        return [set(headers) for headers in sent if headers]

    def reprice(self, number, price, **more):
        self.change(number, price=price, **{"ETag": price, "Last-Modified": price}, **more)


@pytest.fixture
def nights(tmp_path):
    nights = Nights(tmp_path / "pood.copies")
    nights.crawl()
    return nights


@pytest.fixture
def trusted(nights):
    nights.reprice(20, "500")
    assert nights.crawl() == []
    return nights


def later(monkeypatch, days):
    now = time.time() + days * DAY
    monkeypatch.setattr(time, "time", lambda: now)


def test_steady_prices_earn_no_trust(nights):
    assert nights.crawl() == nights.crawl() == []


def test_trust_lasts_and_a_sample_is_fetched_in_full_every_night(trusted):
    assert trusted.crawl() == trusted.crawl() == [{"If-None-Match", "If-Modified-Since"}] * 25


def test_each_validator_earns_its_own_trust(nights):
    nights.change(20, price="500", ETag="b")
    nights.crawl()
    assert nights.crawl() == [{"If-None-Match"}] * 25


def test_a_price_that_changes_with_the_text_proves_nothing(nights):
    nights.reprice(20, "500", text="parem kruvi")
    assert nights.crawl() == nights.crawl() == []


def test_a_price_that_changes_with_every_validator_proves_nothing(nights):
    nights.change(**{"ETag": "b", "Last-Modified": "b"})
    nights.change(0, price="500")
    assert nights.crawl() == nights.crawl() == []


def test_one_hidden_price_outweighs_any_number_of_announced_ones(nights):
    for number in range(29):
        nights.reprice(number, "500")
    nights.change(29, price="500")
    assert nights.crawl() == nights.crawl() == []


def test_the_sample_ends_the_trust_at_once_and_for_good(trusted, monkeypatch):
    trusted.change(4, price="100")
    assert trusted.crawl() == []
    later(monkeypatch, 400)
    trusted.crawl()
    trusted.reprice(20, "400")
    assert trusted.crawl() == trusted.crawl() == []


def test_a_page_that_is_read_in_a_new_way_is_no_evidence(trusted):
    trusted.reader = "0.2"
    assert len(trusted.crawl()) == len(trusted.crawl()) == 25


@pytest.mark.parametrize("days", [8, -8])
def test_an_old_copy_is_not_used_but_still_tests_the_validators(trusted, monkeypatch, days):
    later(monkeypatch, days)
    trusted.change(29, price="100")
    assert trusted.crawl() == trusted.crawl() == []


def test_a_shop_that_version_0_1_distrusted_stays_so(tmp_path):
    nights = Nights(tmp_path / "pood.copies")
    with closing(sqlite3.connect(nights.path, isolation_level=None)) as database:
        database.execute("CREATE TABLE copies (key, expires, etag, modified, type, digest, body)")
        database.execute("INSERT INTO copies VALUES ('distrust', 0, '', '', '', '', x'')")
    nights.crawl()
    nights.reprice(20, "500")
    assert nights.crawl() == nights.crawl() == []


def test_a_damaged_cache_is_replaced_and_trust_is_earned_again(trusted):
    trusted.path.write_bytes(b"not a database" * 99)
    assert trusted.crawl() == trusted.crawl() == trusted.crawl() == []
    trusted.reprice(20, "400")
    trusted.crawl()
    assert len(trusted.crawl()) == 25
