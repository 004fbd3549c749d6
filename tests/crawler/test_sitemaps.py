"""Sitemaps that are feeds, and sitemaps that robots.txt names on another host."""

import gzip
import os
import socket

import pytest

from shopsift.crawler.shops.sitemaps import NotASitemapError, read_sitemap
from shopsift.errors import PageError
from tests.support import Reply, crawl, links, names, product, redirect, sitemap, verdict

RSS = """<?xml version="1.0" encoding="windows-1257"?>
<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0">
<channel><link>https://pood.ee/</link><atom:link rel="self" href="https://pood.ee/rss"/>
<item><title>Õun&nbsp;& pirn</title><link> https://pood.ee/õun?a=1&b=2 </link><guid>https://pood.ee/?p=1</guid></item>
<item><g:link><![CDATA[https://pood.ee/2]]></g:link><description><![CDATA[<link>x</link>]]></description></item>
<item><link/><guid>https://pood.ee/3</guid></item>
<item><guid isPermaLink="false">https://pood.ee/?p=4</guid></item><item><guid>5</guid></item>
</channel></rss>""".encode("cp1257")
ATOM = """Warning: deprecated
<feed xmlns="http://www.w3.org/2005/Atom"><link href="https://pood.ee/"/>
<entry><link rel="enclosure" href="https://pood.ee/1.jpg"/><link href="https://pood.ee/õun?a=1&amp;b=2"/></entry>
<entry><link rel="alternate" href="https://pood.ee/2"/><link rel="edit" href="https://pood.ee/edit"/></entry>
<entry><link href="https://pood.ee/3"/></entry></feed>""".encode()
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
<item><link>https://pood.ee/õun?a=1&amp;b=2</link></item><item><link>https://pood.ee/2</link></item>
<item><link>https://pood.ee/3</link></item></rdf:RDF>""".encode()


@pytest.mark.parametrize("body", [RSS, ATOM, RDF, gzip.compress(RSS, mtime=0)], ids="1234")
def test_a_feed_gives_the_pages_of_its_entries(body):
    urls = [url.removeprefix("https://pood.ee/") for url, _ in read_sitemap(body)]
    assert urls == ["õun?a=1&b=2", "2", "3"]


@pytest.mark.parametrize("body", [RSS, ATOM, RDF], ids="123")
def test_a_feed_that_is_cut_off_anywhere_says_so(body):
    for length in range(len(body)):
        with pytest.raises(PageError):
            list(read_sitemap(body[:length]))


def test_a_page_with_rdf_in_it_is_no_sitemap():
    with pytest.raises(NotASitemapError):
        read_sitemap(b"<!DOCTYPE html><html><!-- " + RDF + b" -->")


def shop_naming(serve, *sitemaps):
    pages = {"/": links(), "/1": product("Kann"), "/2": product("Tass")}
    return serve(pages | {"/robots.txt": "".join(f"Sitemap: {url}\n" for url in sitemaps)})


def test_only_the_shops_urls_count_in_a_sitemap_on_another_host(serve):
    cdn, mirror, third = serve({"/": product("Võõras")}), serve({}), serve({})
    site = shop_naming(serve, f"{cdn.url}/index.xml")
    cdn.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /secret.xml",
        "/index.xml": sitemap("/a.rss", "/b.xml", "/secret.xml", third.url + "/c", index=True),
        "/a.rss": f"<rss><channel><item><link>{site.url}/1</link></item></channel></rss>",
        "/b.xml": redirect(f"{mirror.url}/b.xml"),
    }
    mirror.pages["/b.xml"] = sitemap(f"{site.url}/2", cdn.url, "/")
    crawl(site.url)
    assert names() == ["Kann", "Tass"]
    assert sorted(cdn.paths) == ["/a.rss", "/b.xml", "/index.xml", "/robots.txt"]
    assert (mirror.paths, third.paths) == (["/robots.txt", "/b.xml"], [])
    assert "/wp-sitemap.xml" not in site.paths
    assert verdict(site)["complete"]


def test_the_trouble_of_another_host_does_not_stop_the_shop(serve):
    busy = serve({"/s.xml": Reply(503, headers={"Retry-After": "3600"})})
    slow = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 3600"})
    site = shop_naming(serve, f"{busy.url}/s.xml", f"{slow.url}/s.xml")
    site.pages["/"] = links("/1", "/2")
    crawl(site.url)
    assert names() == ["Kann", "Tass"]
    assert (busy.paths, slow.paths) == (["/robots.txt", "/s.xml"], ["/robots.txt"])
    assert verdict(site)["failed_urls"] == {f"{busy.url}/s.xml": "HTTP 503"}


def test_the_sitemap_of_a_former_domain_is_neither_a_failure_nor_the_shops(serve):
    other = serve({"/s.xml": sitemap("/1")})
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{deaf.getsockname()[1]}/s.xml"
        site = shop_naming(serve, dead, f"{other.url}/s.xml")
        site.pages["/wp-sitemap.xml"] = sitemap("/1")
        crawl(site.url, "-s", "RETRY_TIMES=0")
    assert names() == ["Kann"]
    assert verdict(site)["complete"]
    assert verdict(site)["skipped"]["unreachable sitemaps on other sites"] == 1


def test_a_public_shop_cannot_name_a_sitemap_in_the_users_network(serve):
    inside = serve({"/s.xml": sitemap()})
    proxy = serve(
        {
            "http://pood.test/robots.txt": f"Sitemap: {inside.url}/s.xml\nSitemap: http://cdn.test/s.xml",
            "http://pood.test/": product("Kann"),
            "http://cdn.test/s.xml": redirect(f"{inside.url}/moved.xml"),
        }
    )
    env = {name: value for name, value in os.environ.items() if "_proxy" not in name.lower()}
    crawl("http://pood.test/", env=env | {"http_proxy": proxy.url})
    assert "http://cdn.test/s.xml" in proxy.paths
    assert not inside.paths
    assert not any(inside.shop in path for path in proxy.paths)
