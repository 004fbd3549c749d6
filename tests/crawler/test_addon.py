"""The add-on, in a project made by `scrapy startproject`."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests import shops
from tests.support import SCRAPY, json_ld, links, names, product, redirect, run, shopsift

SPIDER = """
import json
import time
import scrapy

class Fingerprinter:
    def fingerprint(self, request):
        return request.url.encode() + (request.headers.get("X-Region") or b"")

class Filter(scrapy.dupefilters.RFPDupeFilter):
    pass

class Pipeline:
    def process_item(self, item):
        return {**item, "piped": True}

class Theirs(scrapy.Spider):
    name = "theirs"
    requests = "[]"

    async def start(self):
        if self.settings.getint("CONCURRENT_REQUESTS") == 1:
            # An old Scrapy sleeps this long at each step, which adds up when nothing overlaps.
            scrapy.utils.defer._DEFER_DELAY = 0
        for url in self.url.split():
            yield scrapy.Request(url)
        for options in json.loads(self.requests):
            yield scrapy.Request(self.url + options.pop("path"), **options)
        if hasattr(self, "failing"):
            yield scrapy.Request(self.url + self.failing, self.fail)

    def parse(self, response):
        yield {"url": response.url, "page": response.meta.get("shopsift_page")}
        yield from response.follow_all(css="a")

    def fail(self, response):
        raise KeyError

    def closed(self, reason):
        with open("stats.json", "w") as file:
            json.dump(self.crawler.stats.get_stats(), file, default=str)

class Products(Theirs):
    name = "products"

    def parse(self, response):
        for text in response.css("script::text").getall():
            yield {"name": json.loads(text)["name"], "url": response.url, "at": time.time()}
        yield from response.follow_all(css="a")

class Careful(Theirs):
    name = "careful"

    def parse(self, response, source=None):
        yield {"url": response.url}
        yield from response.follow_all(css="a", errback=self.failed, cb_kwargs={"source": 1})

    def failed(self, failure):
        yield {"failed": failure.request.url}
"""
READERS = ("SHOPSIFT_FINGERPRINTS", "SHOPSIFT_URL_RULES", "SHOPSIFT_GIVE_UP_BARREN")
# How much is saved depends on the order of the responses, and on how many of them still wait for
# their callback. With these settings, no request is sent until the last response has been read.
IN_TURN = {"CONCURRENT_REQUESTS": 1, "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 0}
MODULE = "theirs.spiders.theirs"
SHOP = {
    "/": links("/a", "/a?utm_source=x", "/b?gclid=1", "/copy"),
    "/a": product("Kann", sku="K"),
    "/a?utm_source=x": product("Kann", sku="K"),
    "/copy": product("Kann", sku="K"),
    "/b?gclid=1": redirect("/b"),
    "/b": product("Tass"),
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    run(*SCRAPY, "startproject", "theirs", folder)
    (folder / "theirs/spiders/theirs.py").write_text("import scrapy.dupefilters" + SPIDER)
    with (folder / "theirs/settings.py").open("a") as settings:
        settings.write('ADDONS = {"shopsift.Addon": 100}\nDOWNLOAD_DELAY = 0\n')
        settings.write(f'ITEM_PIPELINES = {{"{MODULE}.Pipeline": 1}}\n')
    return folder


@pytest.fixture
def crawl(template, tmp_path):
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)

    def crawl(url, requests=(), spider="theirs", **settings):
        words = ["-a", f"url={url}", "-a", f"requests={json.dumps(requests)}", "-O", "items.json"]
        words += [word for pair in settings.items() for word in ("-s", "{}={}".format(*pair))]
        run(*SCRAPY, "crawl", spider, *words)
        return [json.loads(Path(name).read_bytes()) for name in ("items.json", "stats.json")]

    return crawl


def test_a_misspelt_setting_is_named(serve, crawl):
    crawl(serve(SHOP).url, SHOPSIFT_STORES="data", LOG_FILE="log.txt")
    assert "shopsift has no setting SHOPSIFT_STORES" in Path("log.txt").read_text()


def test_the_defaults_drop_duplicate_requests_and_mark_duplicate_pages(serve, crawl):
    site = serve(SHOP)
    items, stats = crawl(site.url)
    assert sum(path.startswith("/a") for path in site.paths) == 1
    assert "/b" in site.paths
    assert site.visits[0].headers["User-Agent"].startswith("Scrapy/")
    assert len(items) == stats["item_scraped_count"] == stats["shopsift/pages"] == 4
    assert all(item["piped"] and len(item["page"]["simhash"]) == 16 for item in items)
    assert sum(item["page"]["duplicate_of"] is not None for item in items) == 1
    assert (stats["shopsift/urls/known"], stats["shopsift/pages/duplicates"]) == (1, 1)
    assert not {"item_dropped_count", "log_count/WARNING", "log_count/ERROR"} & stats.keys()
    assert not Path("shopsift-data").exists()


def test_post_bodies_and_dont_filter_work_as_in_scrapy(serve, crawl):
    site = serve({"/": links(), "/api": "{}"})
    posts = [{"path": "/api", "method": "POST", "body": body} for body in "112"]
    crawl(site.url, [*posts, {"path": "/", "dont_filter": True}, {"path": "/?utm_term=a"}])
    assert sorted(visit.body for visit in site.visits if visit.path == "/api") == [b"1", b"2"]
    assert [path for path in site.paths if path[:2] in ("/", "/?")] == ["/", "/"]


def test_their_fingerprinter_decides(serve, crawl):
    site = serve({"/": links()})
    requests = [{"path": "/a", "headers": {"X-Region": region}} for region in ("ee", "lv", "lv")]
    requests += [{"path": path} for path in ("/b#1", "/b#2", "/b?fbclid=x#2")]
    crawl(site.url, requests, REQUEST_FINGERPRINTER_CLASS=f"{MODULE}.Fingerprinter")
    assert sorted(site.paths) == ["/", "/a", "/a", "/b", "/b", "/robots.txt"]


@pytest.mark.parametrize(
    ("settings", "fetches", "stat", "counted"),
    [
        ({"DUPEFILTER_CLASS": f"{MODULE}.Filter"}, 2, "shopsift/urls/new", False),
        ({"SHOPSIFT_CANONICAL_KEYS": False}, 2, "shopsift/urls/false_hits", True),
        ({"SHOPSIFT_BLOOM_FILTER": False}, 1, "shopsift/urls/false_hits", False),
        ({"SHOPSIFT_FINGERPRINTS": False}, 1, "shopsift/pages/duplicates", False),
        (dict.fromkeys(READERS, False), 1, "shopsift/pages", False),
    ],
)
def test_each_part_can_be_turned_off(serve, crawl, settings, fetches, stat, counted):
    site = serve(SHOP)
    _, stats = crawl(site.url, **settings)
    assert sum(path.startswith("/a") for path in site.paths) == fetches
    assert (stat in stats) == counted


def test_extraction_on_request(serve, crawl):
    items, _ = crawl(serve(SHOP).url, SHOPSIFT_EXTRACT=True, HTTPCACHE_ENABLED=True)
    offers = sorted((item["name"], item["price"]) for item in items if "name" in item)
    assert offers == [("Kann", "9.90"), ("Kann", "9.90"), ("Tass", "9.90")]


def test_a_failing_callback_keeps_its_offer_and_its_error(serve, crawl):
    words = ["-a", f"url={serve({'/': links(), '/a': SHOP['/a']}).url}", "-a", "failing=/a"]
    words += ["-s", "SHOPSIFT_EXTRACT=1", "-O", "items.json", "--nolog"]
    run(*SCRAPY, "crawl", "theirs", *words)
    assert "Kann" in Path("items.json").read_text()
    assert json.loads(Path("stats.json").read_bytes())["spider_exceptions/KeyError"] == 1


def test_the_store_on_request(serve, crawl):
    urls = " ".join(serve(SHOP).url for _ in range(3))
    items, _ = crawl(urls, SHOPSIFT_STORE="data", SHOPSIFT_ACTIVE_SHOPS=2)
    assert names("data") == ["Kann"] * 3 + ["Tass"] * 3
    assert not any("name" in item for item in items)


def test_seen_requests_outlive_a_pause(serve, crawl):
    site = serve(SHOP)
    crawl(site.url, JOBDIR="job")
    site.visits.clear()
    crawl(site.url, [{"path": "/uus"}], JOBDIR="job")
    assert site.paths == ["/robots.txt", "/uus"]


def test_a_killed_crawl_repeats_no_request_that_it_had_sent(serve, crawl):
    paths = [f"/{number}" for number in range(20)]
    site = serve({"/": links(*paths)} | {path: product(path) for path in paths})
    words = ["crawl", "theirs", "-a", f"url={site.url}", "-s", "JOBDIR=job", "--nolog"]
    process = subprocess.Popen([*SCRAPY, *words])
    site.on_visit = lambda: len(site.visits) == 10 and process.kill()
    process.wait(120)
    sent = set(site.paths) & set(paths)
    assert 0 < len(sent) < len(paths)
    site.visits.clear()
    crawl(site.url, [{"path": path} for path in [*paths, "/uus"]], JOBDIR="job")
    assert "/uus" in site.paths
    assert not sent & set(site.paths)


def copies(count):
    """Return a shop with one product under several URLs, and another product."""
    pages = {f"/{letter}": product("Kann", sku="K") for letter in "abcdef"[:count]}
    return pages | {"/tass": product("Tass"), "/": links(*pages, "/tass")}


def test_a_dropped_duplicate_reaches_neither_callback_nor_errback(serve, crawl):
    site = serve(copies(3))
    settings = {"SHOPSIFT_DROP_DUPLICATES": True, "LOG_LEVEL": "INFO", "LOG_FILE": "log.txt"}
    items, stats = crawl(site.url, spider="careful", **settings)
    assert {"/a", "/b", "/c"} <= set(site.paths)
    assert ["url" in item for item in items] == [True] * 3
    assert f"{site.url}/tass" in [item["url"] for item in items]
    assert stats["shopsift/pages/dropped"] == 2
    assert not {"log_count/WARNING", "log_count/ERROR"} & stats.keys()
    assert Path("log.txt").read_text().count(f", a duplicate of {site.url}/") == 1


def test_a_dropped_duplicate_gives_no_offer(serve, crawl):
    items, _ = crawl(serve(copies(3)).url, SHOPSIFT_DROP_DUPLICATES=True, SHOPSIFT_EXTRACT=True)
    assert sorted(item["name"] for item in items if "name" in item) == ["Kann", "Tass"]


def test_a_page_with_the_same_text_and_another_price_is_not_dropped(serve, crawl):
    site = serve(copies(2) | {"/b": product("Kann", "12.90", sku="K")})
    items, stats = crawl(site.url, SHOPSIFT_DROP_DUPLICATES=True)
    assert len(items) == 4
    assert "shopsift/pages/dropped" not in stats


def test_a_page_whose_data_is_in_a_script_is_dropped_only_if_that_repeats_too(serve, crawl):
    pages = {
        f"/{path}": shops.page("Toode", f"<p>Laadin andmeid.</p><script>show({number})</script>")
        for path, number in {"a": 1, "b": 2, "c": 3, "d": 3}.items()
    }
    items, stats = crawl(serve(pages | {"/": links(*pages)}).url, SHOPSIFT_DROP_DUPLICATES=True)
    assert (len(items), stats["shopsift/pages/dropped"]) == (4, 1)


def test_shopsift_skip_exempts_a_duplicate(serve, crawl):
    site = serve(copies(2) | {"/own": product("Kann", sku="K")})
    exempt = {"path": "/own", "meta": {"shopsift_skip": True}, "priority": -100}
    items, stats = crawl(site.url, [exempt], SHOPSIFT_DROP_DUPLICATES=True, **IN_TURN)
    assert f"{site.url}/own" in [item["url"] for item in items]
    assert (len(items), stats["shopsift/pages/dropped"]) == (4, 1)


def test_dropping_duplicates_is_refused_without_fingerprints(serve, crawl):
    settings = {"SHOPSIFT_DROP_DUPLICATES": True, "SHOPSIFT_FINGERPRINTS": False}
    items, _ = crawl(serve(copies(2)).url, LOG_LEVEL="ERROR", LOG_FILE="log.txt", **settings)
    (line,) = Path("log.txt").read_text().splitlines()
    assert "SHOPSIFT_DROP_DUPLICATES needs SHOPSIFT_FINGERPRINTS" in line
    assert len(items) == 4


def test_dropped_duplicates_are_evidence_for_a_url_rule(serve, crawl):
    site = serve(shop := shops.Referring())
    items, stats = crawl(site.url, spider="products", SHOPSIFT_DROP_DUPLICATES=True, **IN_TURN)
    assert sorted(item["name"] for item in items) == shop.names
    assert stats["shopsift/urls/skipped/by URL rules"] > 30


def test_dropping_duplicates_loses_no_product_to_a_wrong_rule(serve, crawl):
    site = serve(shop := shops.SometimesMatters())
    items, _ = crawl(site.url, spider="products", SHOPSIFT_DROP_DUPLICATES=True, **IN_TURN)
    assert sorted(item["name"] for item in items) == shop.names


def shop_items(items):
    return sorted({item["name"] for item in items if "name" in item})


@pytest.mark.parametrize(
    ("kind", "most"),
    [
        (shops.Referring, 160),  # Of 194.
        (shops.Filtered, 200),
        (shops.Calendar, 110),
        (shops.Sessions, 200),
        (shops.SometimesMatters, 200),
        (shops.DeepPages, 290),
    ],
)
def test_their_own_items_count_as_what_is_new(serve, crawl, kind, most):
    site = serve(shop := kind())
    settings = {"SHOPSIFT_GIVE_UP_BARREN": True, "CLOSESPIDER_PAGECOUNT": 1000}
    items, _ = crawl(site.url, spider="products", **settings, **IN_TURN)
    assert shop_items(items) == shop.names
    assert len(site.visits) <= most


def test_by_default_no_pattern_is_given_up(serve, crawl):
    def listing(number):
        markup = json_ld({"name": f"Soodus {number}"}) * (number in (1, 25, 30))
        return shops.page("Kõik", markup + shops.anchor(f"/?page={number + 1}") * (number < 30))

    site = serve({"/": listing(1)} | {f"/?page={n}": listing(n) for n in range(2, 31)})
    items, _ = crawl(site.url, spider="products")
    assert shop_items(items) == ["Soodus 1", "Soodus 25", "Soodus 30"]


@pytest.mark.parametrize(
    "onward",
    [
        '<a href="/p/{}?from=0">Edasi</a>',
        '<a rel="next" href="/p/{0}?from=0">Edasi</a> <a href="/abi/{0}">Abi</a>',
        '<a href="/p/{0}?from=0">Edasi</a> <a href="/abi/{0}">Abi</a>',
    ],
)
def test_no_url_rule_cuts_the_only_way_onward(serve, crawl, onward):
    """A tour leads through the listed products under other URLs, and ends in an unlisted one."""

    class Toured(shops.Shop):
        categories, size = 1, 21

        def members(self, category):
            return range(20)

        def controls(self, category):
            return shops.anchor("/p/0?from=0") * (self.query.get("page") == "4")

        def product(self, number):
            return super().product(number) + f"<footer>{onward.format(number + 1)}</footer>" * (
                "from" in self.query
            )

    site = serve(shop := Toured())
    items, _ = crawl(
        site.url, spider="products", SHOPSIFT_EXTRACT=True, DEPTH_PRIORITY=1, **IN_TURN
    )
    assert shop_items(items) == shop.names


def test_a_proved_rule_does_not_skip_a_pages_only_new_link(serve, crawl):
    class Toured(shops.Referring):
        size = 41

        def members(self, category):
            return range(40)

        def product(self, number):
            is_on_tour = self.query["from"] == "tuur"
            onward = shops.anchor(f"/p/{number + 1}?from=tuur", f"Toode {number + 1}")
            return super().product(number, onward * is_on_tour)

    site = serve(shop := Toured())
    crawl(site.url, spider="products", SHOPSIFT_STORE="data", **IN_TURN)
    (rule,) = json.loads(next(Path("data/rules").glob("*/learned.json")).read_bytes())["rules"]
    assert rule["is_proved"]
    start = {"path": "/p/30?from=tuur", "priority": -1000}
    items, _ = crawl(site.url, [start], spider="products", SHOPSIFT_STORE="data", **IN_TURN)
    assert shop_items(items) == shop.names


def test_rules_are_kept_in_the_store(serve, crawl):
    site = serve(shops.Referring())
    _, first = crawl(site.url, spider="products", SHOPSIFT_STORE="data", **IN_TURN)
    _, second = crawl(site.url, spider="products", SHOPSIFT_STORE="data", **IN_TURN)
    skipped = "shopsift/urls/skipped/by URL rules"
    assert min(first[skipped], second[skipped]) > 80
    # The second crawl checks some links that the first one skipped.
    assert len(set(site.paths)) >= first["downloader/request_count"] + 15
    assert "the parameter from means nothing" in shopsift("rules", "--store", "data").stdout


def test_a_mirror_hosts_pages_are_skipped(serve, crawl):
    mirror = serve(shops.Shop())
    site = serve(shop := shops.Shop())
    shop.front = lambda: shops.anchor(mirror.url)
    items, _ = crawl(site.url, spider="products", **IN_TURN)
    assert shop_items(items) == shop.names
    assert sum(path.startswith("/p/") for path in site.paths + mirror.paths) <= 65


def test_pages_that_differ_only_in_what_the_spider_reads_are_all_fetched(serve, crawl):
    class Scripted(shops.Referring):
        def product(self, number):
            name = f"Toode {number} {self.query['from']}"
            return shops.page(f"Toode {number}", json_ld({"name": name}))

    items, _ = crawl(serve(Scripted()).url, spider="products")
    assert len(shop_items(items)) == 160
