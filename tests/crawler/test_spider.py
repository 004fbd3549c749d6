"""Where the `shops` spider goes, and where it does not."""

import gzip
import json
import re
import time
from pathlib import Path

from tests.support import (
    SCRAPY,
    Reply,
    crawl,
    links,
    names,
    product,
    redirect,
    rows,
    run,
    shopsift,
    sitemap,
    verdict,
)

PROJECT = Path(__file__).parents[2]


def test_each_page_is_fetched_once_under_the_url_given(serve):
    site = serve(
        {
            "/": links("/kann?z=1&a=2", "/kann?a=2&z=1&utm_source=x#top", "/nõud/kann", "/vana"),
            "/kann?z=1&a=2": product("Kann", "5", "/", sku="K"),
            "/n%C3%B5ud/kann": product("Kann", "5", "/", sku="K"),
        }
    )
    crawl(site.url)
    assert len(site.paths) == len(set(site.paths))
    assert [path for path in site.paths if path.startswith("/kann")] == ["/kann?z=1&a=2"]
    assert names() == ["Kann"]
    expected = {"complete": True, "pages": 3, "duplicate_pages": 1, "offers": 1, "gone": 1}
    assert verdict(site).items() >= expected.items()
    home, first, second = rows("pages")
    assert f"{site.url}/kann?a=2&z=1" in home["links"]
    assert first["links"] == [site.url + "/"]
    assert (first["md5"], first["simhash"]) == (second["md5"], second["simhash"])
    assert [first["duplicate_of"], second["duplicate_of"]].count(None) == 1


def test_scrapy_crawl_and_then_dedup(serve, tmp_path):
    sites = [serve({"/": product("Kann", price)}) for price in "56"]
    Path("shops.txt").write_text(sites[1].url)
    settings = ["-s", f"SHOPSIFT_STORE={tmp_path / 'shopsift-data'}", "-s", "DOWNLOAD_DELAY=0"]
    arguments = ["-a", f"url={sites[0].url}", "-a", f"file={tmp_path / 'shops.txt'}"]
    feed = tmp_path / "offers.jsonl"
    log = run(*SCRAPY, "crawl", "shops", *arguments, *settings, "-O", feed, cwd=PROJECT).stderr
    assert f"{sites[0].shop}: complete, 1 offer on 1 page" in log
    assert "elnet console" not in log
    assert sorted(json.loads(line)["price"] for line in feed.read_text().splitlines()) == [
        "5.00",
        "6.00",
    ]
    shopsift("dedup")
    assert [product["shop_count"] for product in rows("products")] == [2]


def test_sitemaps(serve):
    site = serve({f"/{n}": product(f"Toode {n}") for n in "1234"} | {"/": links()})
    site.pages |= {
        "/robots.txt": f"Sitemap: {site.url}/index.xml",
        "/index.xml": sitemap(f"{site.url}/a.xml.gz", "/b.txt", "/index.xml", index=True),
        "/a.xml.gz": gzip.compress(sitemap(f"{site.url}/1").encode()),
        "/b.txt": f"{site.url}/2\r\n{site.url}/3\r\n",
        "/sitemap.xml": "\nWarning: deprecated\n"
        + sitemap(f"<![CDATA[{site.url}/4]]>", "/5?a=1&b=2"),
        "/5?a=1&b=2": product("Toode 5"),
    }
    crawl(site.url)
    assert names() == [f"Toode {n}" for n in "12345"]
    assert "/wp-sitemap.xml" not in site.paths


def test_a_link_to_a_sitemap_does_not_hide_it(serve):
    site = serve(
        {"/": links("/sitemap.xml", "/kaart.xml"), "/1": product("Kann"), "/2": product("Tass")}
    )
    site.pages |= {"/sitemap.xml": sitemap("/1"), "/kaart.xml": sitemap("/2")}
    crawl(site.url)
    assert names() == ["Kann", "Tass"]


def test_a_failing_or_cut_off_sitemap_makes_a_crawl_incomplete(serve):
    failing = serve({"/": product("Kann"), "/sitemap.xml": Reply(500)})
    cut_off = serve(
        {"/": links(), "/1": product("Tass"), "/sitemap.xml": sitemap("/1", "/2")[:-25]}
    )
    crawl(failing.url, cut_off.url)
    assert names() == ["Kann", "Tass"]
    assert list(verdict(failing)["failed_urls"].values()) == ["HTTP 500"]
    assert list(verdict(cut_off)["failed_urls"].values()) == ["cut off"]


def test_an_offer_that_a_complete_crawl_missed_sets_no_price(serve):
    cheap, dear = (serve({"/": links("/a"), "/a": product("Kann", price)}) for price in "59")
    crawl(cheap.url, dear.url)
    cheap.pages = {"/": product("Tass")}
    time.sleep(1)  # Times are kept to the second.
    crawl(cheap.url)
    shopsift("dedup")
    kann = rows("products")[0]
    assert (kann["min_price"], [each["listed"] for each in kann["offers"]]) == (9, [False, True])


def test_scrapy_crawl_fails_when_the_crawl_does(tmp_path):
    store = f"SHOPSIFT_STORE={tmp_path / 'data'}"
    log = run(*SCRAPY, "crawl", "shops", "-s", store, cwd=PROJECT, expect=1).stderr
    assert "name a shop" in log
    assert "'finish_reason': 'failed'" in log


def test_scrapys_components_are_off_unless_the_user_has_set_them(serve, tmp_path):
    own = json.dumps({"scrapy.downloadermiddlewares.retry.RetryMiddleware": 550})
    words = ["-a", f"url={serve({'/': product('Kann')}).url}", "-s", "DOWNLOAD_DELAY=0"]
    words += ["-s", f"SHOPSIFT_STORE={tmp_path / 'data'}", "-s", f"DOWNLOADER_MIDDLEWARES={own}"]
    log = run(*SCRAPY, "crawl", "shops", *words, cwd=PROJECT).stderr
    enabled = log[log.index("Enabled downloader middlewares") : log.index("Spider opened")]
    assert "RetryMiddleware" in enabled
    assert not re.findall("RedirectMiddleware|RobotsTxtMiddleware|DepthMiddleware", enabled)


def test_a_users_rules(serve):
    pages = {f"/{n}": f"<p class=n>Toode {n}</p><p class=h>{n}5</p>" for n in ("t1", "t2", "x3")}
    site = serve({"/": links("/t1", "/t2", "/x3", "/t1?sort=a"), **pages})
    rules = 'name = ".n"\nprice = ".h"\nproduct_urls = ["/t*"]\nskip_urls = ["*?sort=*"]'
    Path("rules.toml").write_text(f'["{site.shop}"]\n{rules}')
    assert "by skip_urls 1" in crawl(site.url, "--rules", "rules.toml").stderr
    assert names() == ["Toode t1", "Toode t2"]


def test_a_sitemap_at_a_less_common_path_is_found(serve):
    site = serve({"/": links(), "/sitemap.xml": links(), "/sitemap.xml.gz": Reply(403)})
    site.pages |= {"/sitemap_index.xml": sitemap(f"{site.url}/1"), "/1": product("Kann")}
    crawl(site.url)
    assert names() == ["Kann"]
    assert verdict(site).items() >= {"complete": True, "gone": 0}.items()


def test_no_request_leaves_the_shop(serve):
    other = serve({"/": product("Võõras")})
    site = serve(
        {
            "/": links(
                other.url,
                "/out",
                "/refresh",
                "/ostukorv/lisa/1",
                "/?add-to-cart=1",
                "/in",
                "/a.pdf",
            ),
            "/out": redirect(other.url + "/a"),
            "/in": redirect("/login"),
            "/refresh": f'<meta http-equiv="refresh" content="0;url={other.url}/b">',
            "/robots.txt": redirect(other.url + "/robots.txt"),
            "/sitemap.xml": sitemap(other.url + "/s.xml", "/moved.xml", "/pages.xml", index=True),
            "/moved.xml": redirect(other.url + "/moved.xml"),
            "/pages.xml": sitemap(other.url + "/c", "file:///etc/hostname"),
        }
    )
    assert "no offers" in crawl(site.url).stderr
    assert other.paths == []
    assert not {"/ostukorv/lisa/1", "/?add-to-cart=1", "/login", "/a.pdf"} & set(site.paths)
    assert verdict(site)["skipped"] == {"other sites": 6, "cart and account": 3, "files": 1}


def test_a_seed_that_redirects_to_another_host_moves_the_crawl_there(serve):
    real = serve({"/et/": links("/kann"), "/kann": product("Kann")})
    old = serve({path: redirect(real.url + "/et/", 301) for path in ("/", "/robots.txt")})
    assert f"{old.shop}: redirects to {real.url}/et/" in crawl(old.shop).stderr
    assert [offer["shop"] for offer in rows("offers")] == [real.shop]
    assert old.paths == ["/robots.txt", "/"]


def test_redirects(serve):
    site = serve(
        {
            "/": links("/a?utm_source=x", "/b", "/loop", "/vana-a"),
            "/a?utm_source=x": redirect("/a"),
            "/a": product("Kann"),
            "/b": [redirect("/hello"), product("Tass")],
            "/hello": redirect("/b"),
            "/vana-a": redirect("/a", 301),
            "/loop": redirect("/loop"),
        }
    )
    crawl(site.url)
    assert names() == ["Kann", "Tass"]
    assert site.paths.count("/a") == 1
    assert verdict(site)["failed_urls"] == {site.url + "/loop": "endless redirects"}


def test_a_seed_that_is_gone_still_leads_to_the_front_page(serve):
    site = serve({"/": links("/kann"), "/kann": product("Kann")})
    crawl(site.url + "/vana")
    assert names() == ["Kann"]


def test_the_page_budget_is_for_each_shop(serve):
    pages = {"/": links(*range(20))} | {f"/{n}": product(f"Toode {n}") for n in range(20)}
    sites = [serve(pages) for _ in range(3)]
    done = crawl(*(site.url for site in sites), "--max-pages", 5, "-s", "SHOPSIFT_ACTIVE_SHOPS=2")
    assert done.stderr.count("raise --max-pages") == 3
    for site in sites:
        assert verdict(site).items() >= {"pages": 5, "pending": 16, "complete": False}.items()


def test_what_is_too_large_or_broken_is_counted_and_the_rest_is_crawled(serve):
    large = b"<html>" + b" " * (10 * 1024 * 1024)
    site = serve(
        {
            "/": links("/large", "/packed", "/deep", "/error", "/video", "/kann"),
            "/large": large,
            "/packed": Reply(200, gzip.compress(large), {"Content-Encoding": "gzip"}),
            "/deep": "<div>" * 3000,
            "/error": Reply(500),
            "/video": Reply(200, large, {"Content-Type": "video/mp4"}),
            "/kann": product("Kann"),
            "/sitemap.xml": sitemap("/bomb.xml.gz", "/long.xml", index=True),
            "/bomb.xml.gz": gzip.compress(b" " * (51 * 1024 * 1024), 1),
            "/long.xml": sitemap("/tass") + " " * len(large),
            "/tass": product("Tass"),
        }
    )
    assert f"{site.url}/error (HTTP 500)" in crawl(site.url).stderr
    assert names() == ["Kann", "Tass"]
    assert not verdict(site)["complete"]
    assert {
        url.removeprefix(site.url): why for url, why in verdict(site)["failed_urls"].items()
    } == {
        "/large": "larger than 10 MB",
        "/packed": "larger than 10 MB",
        "/deep": "nested more than 2048 elements deep",
        "/error": "HTTP 500",
        "/bomb.xml.gz": "larger than 50 MB unpacked",
    }
    assert site.paths.count("/error") == 3
