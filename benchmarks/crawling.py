"""Measure a crawl's CPU time, beside a stock CrawlSpider's in the same run. Needs POSIX.

python benchmarks/crawling.py [DATA]
"""

import compileall
import json
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from benchmarks.replay import replayed

PAGES, FEW_PAGES, ROUNDS = 700, 200, 3
STOCK = [sys.executable, str(Path(__file__).with_name("stock_spider.py"))]
_rng = random.Random(1)
WORDS = ["".join(_rng.choices("aeiouõäklmnprstv", k=_rng.randint(3, 9))) for _ in range(5000)]


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


# As in shops' themes, most of the bytes are the menu's classes, and styles and scripts.
MENU = "".join(
    f'<li id="menu-item-{n}" class="menu-item menu-item-type-taxonomy menu-item-object-category '
    f'menu-item-{n}"><a class="nav-link" '
    f'href="/toode/{n}"><span>{words(_rng, 2)}</span></a></li>'
    for n in range(285)
)
HEAD = "<style>" + "".join(f".{w}{{margin:0 auto;color:#123456}}" for w in WORDS[:650]) + "</style>"
HEAD += f"<script>var settings = {json.dumps({w: w.upper() for w in WORDS[:850]})};</script>"


def page(n: int) -> bytes:
    """Return a page of about 100 KB with 300 links: the menu, and 15 products, two of them new."""
    rng = random.Random(n)
    name, price = f"{words(rng, 3)} {n}", f"{n % 500 + 1}.90"
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR", "availability": "InStock"}
    product = {"@context": "https://schema.org", "@type": "Product", "name": name, "sku": f"K{n}"}
    product |= {"image": f"/pildid/{n}.jpg", "description": words(rng, 30), "offers": offer}
    others = [2 * n + 1, 2 * n + 2, *(rng.randrange(2 * n + 1) for _ in range(13))]
    tiles = "".join(
        f'<li class="product"><a href="/toode/{other}"><img src="/pildid/{other}.jpg" alt="">'
        f'<h3>{words(rng, 3)}</h3></a><span class="price">{other % 500 + 1},90 €</span></li>'
        for other in others
    )
    return f"""<!doctype html><html lang="et"><head><title>{name}</title>{HEAD}
        <meta property="og:title" content="{name}"></head><body><header><nav><ul>{MENU}</ul></nav>
        </header><main><h1>{name}</h1><p class="price">{price.replace(".", ",")} €</p>
        <button>Lisa korvi</button><div class="description"><p>{words(rng, 400)}</p></div>
        <section class="related"><ul>{tiles}</ul></section></main><footer>{words(_rng, 60)}
        </footer><script type="application/ld+json">{json.dumps(product)}</script>""".encode()


class Shop(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    pages = 0

    def do_GET(self) -> None:
        is_page = self.path == "/" or self.path.startswith("/toode/")
        body = page(int(self.path[7:] or 0)) if is_page else b""
        Shop.pages += is_page
        self.send_response(200 if is_page else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # A crawler hangs up at its page limit.
            super().handle()

    def log_message(self, *args: object) -> None:
        pass


def cpu_seconds(command: list[str]) -> float:
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime


def stock(url: str, pages: int) -> float:
    return cpu_seconds([*STOCK, url, str(pages)])


def shopsift(url: str, pages: int) -> float:
    with tempfile.TemporaryDirectory() as store:
        options = ["--delay", "0", "--max-pages", str(pages), "--store", store]
        return cpu_seconds([sys.executable, "-m", "shopsift", "crawl", url, *options])


def medians(*measures: Callable[[], float]) -> list[float]:
    """Run the measurements in turn for `ROUNDS` rounds, and return the median of each."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [median(each) for each in zip(*rounds, strict=True)]


def pages_a_second() -> None:
    """Print each crawler's rate, from a long crawl less a short one to leave out start-up."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def rate(crawler: Callable[[str, int], float]) -> float:
        runs = []
        for budget in (FEW_PAGES, PAGES):
            Shop.pages = 0
            runs.append((crawler(f"http://127.0.0.1:{server.server_port}/", budget), Shop.pages))
        (short, few), (long, many) = runs
        return (many - few) / (long - short)

    rates = medians(lambda: rate(stock), lambda: rate(shopsift))
    print(f"{len(page(7)) // 1000} KB pages a CPU second: stock {rates[0]:.1f}, ", end="")
    print(f"shopsift {rates[1]:.1f}; {rates[1] / rates[0]:.1f} times as many")


def whole_shop(data: Path) -> None:
    with replayed(data, "woocommerce") as origin:
        url = origin + "/"
        theirs, ours = medians(lambda: stock(url, 10**6), lambda: shopsift(url, 10**6))
    print(
        f"CPU seconds for the WooCommerce shop: stock {theirs:.1f}, shopsift {ours:.1f}; ", end=""
    )
    print(f"{theirs / ours:.1f} times less")


if __name__ == "__main__":
    # Bytecode is compiled first, so that neither crawler pays for compiling its libraries.
    for folder in (sysconfig.get_path("purelib"), Path(__file__).parent.parent / "shopsift"):
        compileall.compile_dir(folder, quiet=2)
    pages_a_second()
    if len(sys.argv) > 1:
        whole_shop(Path(sys.argv[1]))
