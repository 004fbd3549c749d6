"""Measure the dupefilter's and the frontier's memory and time with a million URLs. Needs Linux.

python benchmarks/million.py
"""

import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from http.server import ThreadingHTTPServer
from multiprocessing import get_context
from pathlib import Path

from scrapy import Request
from scrapy.dupefilters import RFPDupeFilter
from scrapy.utils.test import get_crawler

from benchmarks.crawling import Shop, medians
from shopsift.crawler.addon.dupefilter import DupeFilter
from shopsift.crawler.shops.frontier import Frontier, FrontierItem, ItemKind
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.store.journal.kv import connect

URLS, SITEMAP_URLS, TIMED_PAGES = 1_000_000, 50_000, 1000


def scrapy_dupefilter(folder: Path) -> Callable[[str], object]:
    seen = RFPDupeFilter()
    return lambda url: seen.request_seen(Request(url))


def addon_dupefilter(folder: Path) -> Callable[[str], object]:
    seen = DupeFilter(get_crawler(settings_dict={"TWISTED_REACTOR_ENABLED": False}))
    return lambda url: seen.request_seen(Request(url))


def frontier(folder: Path) -> Callable[[str], object]:
    queue = Frontier(connect(folder / "frontier.sqlite"))
    return lambda url: (
        queue.is_new(key := canonical_key(url)) and queue.add(FrontierItem(key, url, ItemKind.PAGE))
    )


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def megabytes(make: Callable[[Path], Callable[[str], object]]) -> float:
    """Return how much this process grows while it records `URLS` URLs."""
    with tempfile.TemporaryDirectory() as folder:
        record, before = make(Path(folder)), resident_megabytes()
        for number in range(URLS):
            record(f"https://pood.ee/kategooria-{number % 997}/toode-{number}")
        return resident_megabytes() - before


class ListedShop(Shop):
    """A shop whose sitemaps list `size` products, and which notes when each is requested."""

    size = 0
    times: list[float]

    def do_GET(self) -> None:  # noqa: N802 - the server's name for it
        if not self.path.startswith("/sitemap"):
            ListedShop.times += [time.monotonic()] * self.path.startswith("/toode")
            return super().do_GET()
        if start := self.path.partition("?")[2]:
            numbers = range(int(start), min(int(start) + SITEMAP_URLS, self.size))
            body = (
                f"<urlset>{''.join(f'<url><loc>/toode/{n}</loc></url>' for n in numbers)}</urlset>"
            )
        else:
            starts = range(0, self.size, SITEMAP_URLS)
            parts = "".join(f"<sitemap><loc>/sitemap.xml?{n}</loc></sitemap>" for n in starts)
            body = f"<sitemapindex>{parts}</sitemapindex>"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())
        return None


def milliseconds_a_page(port: int, size: int) -> float:
    ListedShop.size, ListedShop.times = size, []
    with tempfile.TemporaryDirectory() as store:
        options = ["--delay", "0", "--max-pages", str(TIMED_PAGES), "--store", store]
        command = [sys.executable, "-m", "shopsift", "crawl", f"http://127.0.0.1:{port}/", *options]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    # The first pages are asked for while the last sitemaps are being read.
    times = ListedShop.times[100:]
    return 1000 * (times[-1] - times[0]) / len(times)


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        theirs, add_on, spider = pool.map(
            megabytes, (scrapy_dupefilter, addon_dupefilter, frontier)
        )
    print(f"MB for {URLS:,} URLs: Scrapy's dupefilter {theirs:.0f}; ", end="")
    print(f"the add-on's {add_on:.1f} (1/{theirs / add_on:.1f}); ", end="")
    print(f"the spider's filter and queue {spider:.1f} (1/{theirs / spider:.1f})")
    server = ThreadingHTTPServer(("127.0.0.1", 0), ListedShop)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    few, many = medians(
        *(lambda n=n: milliseconds_a_page(server.server_port, n) for n in (10_000, URLS))
    )
    print(f"ms a page: {few:.1f} with 10,000 URLs queued, {many:.1f} with {URLS:,}")


if __name__ == "__main__":
    main()
