"""Measure the time and memory of crawl, import and export at two sizes. Needs POSIX.

python benchmarks/growth.py
"""

import json
import tempfile
import threading
from collections.abc import Iterator
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.measuring import measure

PAGES, ROWS, OFFERS = 2_000, 50_000, 100_000
MENU = "".join(f'<a href="/p/{number}">Kategooria {number}</a>' for number in range(50))


class Shop(BaseHTTPRequestHandler):
    """Product n links to a menu and to products 2n+1 and 2n+2, without end."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        n = int(self.path[3:]) if self.path.startswith("/p/") else 0
        product = {"@type": "Product", "name": f"Toode {n}", "sku": n, "offers": {"price": n + 1}}
        body = f"""<nav>{MENU}</nav><h1>Toode {n}</h1><a href="/p/{2 * n + 1}">a</a>
            <a href="/p/{2 * n + 2}">b</a><p>{"Kirjeldus. " * 200}</p>
            <script type="application/ld+json">{json.dumps(product)}</script>""".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        pass


def fill(folder: Path, count: int) -> None:
    """Store `count` offers of twenty shops. Half of the products are sold by three shops."""
    from shopsift.records import now
    from shopsift.store.folder import Store
    from shopsift.store.segments.segment_files import Segment

    def observations(shop: int) -> Iterator[dict[str, object]]:
        for n in range(shop, count, 20):
            product = n // 3 if n < count * 3 // 4 else n
            yield {
                "offer_id": f"{n:020x}",
                "shop": f"pood{shop}.ee",
                "url": f"https://pood{shop}.ee/toode/{n}",
                "name": f"Toode {product * 7919 % 10_000_019} must 0,5 l",
                "description": "Kirjeldus. " * 20,
                "sku": str(n),
                "price": Decimal(n % 5000 + 1) / 100,
                "currency": "EUR",
                "image_url": f"https://pood{shop}.ee/{n}.jpg",
                "observed_at": now(),
                "crawl_id": "1",
            }

    store = Store(folder, create=True)
    for shop in range(20):
        Segment(store, f"pood{shop}.ee/1").commit({"observations": list(observations(shop))}, 1)


def write_table(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("shop;name;price;sku;url\n")
        for n in range(count):
            file.write(f"pood{n % 5}.ee;Toode {n} must;{n % 5000},99;K{n};https://pood.ee/{n}\n")


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/p/0"
    results: dict[str, list[tuple[float, float]]] = {}
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            crawled, filled = Path(scratch, "crawled"), Path(scratch, "filled")
            fill(filled, OFFERS * scale)
            crawl = ("crawl", url, "--delay", 0, "--max-pages", PAGES * scale, "--store", crawled)
            write_table(table := Path(scratch, "rows.csv"), ROWS * scale)
            export = ("export", "offers", "-o", Path(scratch, "a.csv"), "--store", filled)
            for name, words in {
                f"crawl, {PAGES:,} pages": crawl,
                f"import, {ROWS:,} rows": ("import", table, "--store", Path(scratch, "imported")),
                f"export, {OFFERS:,} offers": export,
            }.items():
                results.setdefault(name, []).append(measure(*words))
    for name, ((seconds, peak), (long, high)) in results.items():
        print(f"{name}: {seconds:.1f} s, {peak:.0f} MB; at ten times the size: ", end="")
        print(f"{long / seconds:.1f} times the time, {high / peak:.1f} times the memory")


if __name__ == "__main__":
    main()
