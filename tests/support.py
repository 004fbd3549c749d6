"""Helpers for tests: a shop on loopback, pages for it, and running commands and reading stores."""

import json
import subprocess
import sys
import threading
import time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from shopsift.catalogue.tables import read_table
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.ingest.recorder import record
from shopsift.records import Offer, Page
from shopsift.spark_batch.engines.factory import open_engine
from shopsift.spark_batch.engines.operations import SIZES
from shopsift.spark_batch.job import run_job
from shopsift.spark_batch.options import Options
from shopsift.store.folder import Store
from shopsift.store.journal.journal import Journal
from tests import forks

SHOPSIFT = [sys.executable, "-m", "shopsift"]
SCRAPY = [sys.executable, "-m", "scrapy"]
# How many requests a crawl makes depends on the order of the responses. A test that counts them
# passes these options, which send one request at a time.
IN_TURN = ("-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1")
# These are the names of `related_offers`. The first looks like a formula and like HTML.
TWIN = "=Alma <b>kohvikann</b> K700"
BEER, SIX_PACK = "Saku Originaal õlu 0,5 l", "Saku Originaal õlu 6 x 0,5 l"


class Reply(NamedTuple):
    status: int = 200
    body: str | bytes = ""
    headers: dict = {}  # noqa: RUF012


class Visit(NamedTuple):
    """A request that a `Site` has received."""

    path: str
    time: float
    headers: dict
    body: bytes


class QuietServer(ThreadingHTTPServer):
    """Ignores clients that hang up, and stops at the end of a `with` block."""

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class Site(QuietServer):
    """A shop that is served on loopback, and records its requests in `visits`.

    `pages` maps a path to text, a `Reply`, a function that returns either, or a list of these. A
    list is served in order, and its last item repeats.
    """

    request_queue_size = 64

    def __init__(self, pages, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages, self.visits, self.lock = pages, [], threading.Lock()
        self.on_visit = lambda: None
        self.shop = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.shop}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def paths(self):
        return [visit.path for visit in self.visits]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.visits.append(Visit(self.path, time.time(), dict(self.headers), sent))
        self.server.on_visit()
        with self.server.lock:  # A generated shop keeps the request in its attributes.
            reply = self.server.pages.get(self.path, Reply(404))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = reply() if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(200, reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": "text/html", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *args):
        pass


def links(*hrefs):
    """Return the HTML of a page that links to each of `hrefs`."""
    return "<html><body>" + "".join(f'<a href="{href}">link</a>' for href in hrefs)


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def product(name, price="9.90", *hrefs, **fields):
    """Return the HTML of a product's page, with JSON-LD markup and links to `hrefs`."""
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    markup = json_ld({"@type": "Product", "name": name, "offers": offer, **fields})
    return f"{links(*hrefs)}<h1>{name}</h1>{markup}"


def redirect(location, status=302):
    return Reply(status, headers={"Location": location})


def sitemap(*urls, index=False):
    root, tag = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{tag}><loc>{url}</loc></{tag}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def chain_of_products(count):
    """Return a shop's pages, linked as a binary tree so that a lost link loses products."""
    pages = {
        f"/p/{n}": product(
            f"Toode {n}", f"{n + 1}.50", f"/p/{2 * n + 1}", f"/p/{2 * n + 2}", sku=n + 1
        )
        for n in range(count)
    }
    return {"/": links("/p/0"), **pages}


def run(*words, expect=0, **options):
    """Run a command, and assert that it exits with the code `expect` and prints no traceback.

    shopsift and Scrapy run in a fork, which is quicker, unless an option such as `env` needs a new
    interpreter.
    """
    command = list(map(str, words))
    if forks.ENABLED and command[:3] in (SHOPSIFT, SCRAPY) and options.keys() <= {"input", "cwd"}:
        done = forks.run_module(command, timeout=240, **options)
    else:
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=240, **options
        )
    assert done.returncode == expect, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def shopsift(*words, **options):
    return run(*SHOPSIFT, *words, **options)


def crawl(*words, **options):
    return shopsift("crawl", "--delay", "0", *words, **options)


def dedup(store, *, sizes=SIZES, full=False, **options):
    with open_engine(None) as engine:
        return run_job(store, engine, Options(**options), sizes=sizes, full=full)


def warc(url, body, status=200, date="2026-01-01T00:00:00Z"):
    """Return the bytes of one WARC response record."""
    block = f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\n\r\n{body}".encode()
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n"
    head += f"Content-Type: application/http\r\nContent-Length: {len(block)}\r\n\r\n"
    return head.encode() + block + b"\r\n\r\n"


def rows(table, store="shopsift-data"):
    with read_table(store if isinstance(store, Store) else Store(store), table) as batches:
        return batches.read_all().to_pylist()


def names(store="shopsift-data"):
    """Return the sorted names of the store's offers."""
    return sorted(offer["name"] for offer in rows("offers", store))


def verdict(site):
    """Return the verdict of the site's latest crawl."""
    folder = Store("shopsift-data").verdicts / site.shop.replace(":", "+")
    return json.loads(max(folder.glob("*.json")).read_text(encoding="utf-8"))


def offer(name, price="9.90", url=None, shop="pood.ee", **fields):
    url = f"https://{shop}{url or '/' + name.replace(' ', '-')}"
    return Offer(url=url, name=name, price=price and Decimal(price), currency="EUR", **fields)


def related_offers():
    """Return two namesakes of one shop, another shop's offer that may be either, and two packs."""
    barcode = "4740019000016"
    return [
        offer(TWIN, "12.00", "/kann-1", sku="K1"),
        offer(TWIN, "12.00", "/kann-2", sku="K2"),
        offer(TWIN, "9.00", "/kann", shop="b.ee"),
        offer(BEER, "1.50", "/olu", gtin=barcode),
        offer(SIX_PACK, "7.20", "/olu", shop="b.ee", gtin=barcode),
    ]


def page_of(offer):
    key = canonical_key(offer.url)
    return Page(url=offer.url, key=key, title=None, text=offer.url, links=[])


def record_night(store, *pages):
    """Put a crawl in the store, and return its offer ids. A page is an offer or a list of them."""
    journals, ids = {}, []
    for each in pages:
        offers = each if isinstance(each, list) else [each]
        shop = offers[0].url.split("/")[2]
        journals[shop] = journals.get(shop) or Journal(store, shop, store.journals)
        ids += [offer_id for offer_id, _ in record(journals[shop], offers, page_of(offers[0]))]
    for journal in journals.values():
        journal.discard()
    return ids
