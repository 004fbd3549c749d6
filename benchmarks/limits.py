"""Give each limit an input far past it, and fail unless it is refused cheaply, with the reason.

python -m benchmarks.limits

Needs Linux. The caps are on a command's CPU time, and on its memory at the peak.
"""

import gzip
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import Usage, usage_of
from tests.support import SHOPSIFT, Reply, Site, json_ld, links, redirect, warc

MAX_SECONDS, MAX_MEGABYTES = 30, 1024
MB = 1024**2
# A case is its name, the command's arguments, and text that the command must print.
Case = tuple[str, list[str], str]


class Request(NamedTuple):
    """A GET or, if it has a body, a POST. The body is `piece`, repeated `times` times."""

    path: str
    kind: str = ""
    piece: bytes = b""
    times: int = 0


def bomb(start: bytes, piece: bytes) -> bytes:
    """Return a gzip bomb of about 2 GB, made quickly by concatenating gzip members."""
    return gzip.compress(start) + gzip.compress(piece * (MB // len(piece))) * 2000


def files(folder: Path) -> Iterator[Case]:
    rss, quad = "<rss><channel><item>", '_:a <http://schema.org/name> "a" <http://a.ee/> .\n'
    laughs = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(12))
    item = '<i itemscope itemtype="http://schema.org/Product"></i>'
    imported = {
        "large.html": ("<p>" + "a " * 50 * MB, "larger than 10 MB"),
        "packed.html.gz": (bomb(b"<html>", b"a"), "larger than 10 MB"),
        "large.warc": (warc("http://a.ee/", "<p>" + "a" * 100 * MB), "larger than 10 MB"),
        "deep.html": ("<div>" * MB, "2048"),
        "items.html": (item * 150_000, "50"),
        "nodes.html": (json_ld([{"@type": "Product"}] * 400_000), "50"),
        "packed.csv.gz": (bomb(b"name,price\n", b" " * 65535 + b"\n"), "500 times"),
        "line.csv": ("name,price\n" + "a" * 100 * MB, "line of more than"),
        "quote.csv": ('name,price\n"a' + "\n" * 20_000, "quote is not closed"),
        "deep.json": ("[" * 10 * MB, "nested"),
        "deep.jsonl": ('{"name":' + "[" * MB, "not JSON"),
        "wide.json": ('[{"name":"a","b":[' + "0," * 20 * MB + "0]}]", "100000 values"),
        "deep.xml": (rss + "<a>" * 10 * MB, "depth"),
        "entities.xml": (f'<!DOCTYPE rss [<!ENTITY a0 "a">{laughs}]>{rss}&a12;</item>', "entit"),
        "quads.nq": (quad * 1_500_000, "500000 quads"),
    }
    for name, (content, said) in imported.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        yield name, ["import", name], said
    with zipfile.ZipFile(folder / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 300 * MB)
    yield "packed.xlsx", ["import", "packed.xlsx"], "500 times"
    large = "large.html"
    yield "addresses", ["crawl", "--file", large], "10 MB"
    yield "rules", ["extract", "deep.html", "--rules", large], "1 MB"
    (folder / "deep.toml").write_text("a = " + "[" * 900_000)
    yield "deep rules", ["extract", "deep.html", "--rules", "deep.toml"], "cannot use the rules"
    yield "model", ["dedup", "--model", large], "10 MB"
    yield "deep model", ["dedup", "--model", "deep.jsonl"], "no whole JSON"
    encode = ["link", "encode", "quote.csv", "-o", "a.link"]
    yield "secret", [*encode, "--fields", "a", "--secret-file", large], "4,096"
    yield "fields", [*encode, "--fields", ",".join(map(str, range(5000)))], "32 fields"
    yield "query", ["search", "a" * 100_000], "300 characters"
    header = {"format": "shopsift-link", "version": 1, "fields": ["a"], "bits": 64, "q": 2}
    header |= {"harden": "none", "secret_check": "", "records": 100_000}
    lines = [header, *([str(n), "//////////8="] for n in range(100_000))]
    (folder / "alike.link").write_text("\n".join(map(json.dumps, lines)))
    yield "pairs", ["link", "match", "alike.link"], "--max-pairs"


def shops() -> Iterator[tuple[str, dict[str, object], str]]:
    def behind(page: object) -> dict[str, object]:
        return {"/": links("/a"), "/a": page}

    packed = Reply(200, bomb(b"<html>", b"a"), {"Content-Encoding": "gzip"})
    sitemap = gzip.compress(b"<urlset>" + b" " * 500 * MB, 1)
    yield "a large page", behind("<p>" + "a" * 100 * MB), "larger than 10 MB"
    yield "a packed page", behind(packed), "larger than 10 MB"
    yield "a packed sitemap", {"/": links(), "/sitemap.xml": Reply(200, sitemap)}, "50 MB"
    yield "an address", {"/": links("/" + "a" * MB)}, "overlong"
    yield "redirects", behind(redirect("/a")), "endless redirects"
    yield "Crawl-delay", {"/robots.txt": "User-agent: *\nCrawl-delay: 99999"}, "between requests"
    yield "Retry-After", {"/": Reply(429, "", {"Retry-After": "99999"})}, "asks crawlers to wait"


def requests() -> Iterator[tuple[str, list[Request], str]]:
    crawl, as_json = "/api/jobs/crawl", "application/json"
    yield "a request's body", [Request(crawl, as_json, b" " * MB, 400)], "1 MB"
    yield "a deep body", [Request(crawl, as_json, b"[" * MB, 1)], "not a JSON object"
    form = "multipart/form-data; boundary=a"
    yield "an upload", [Request("/api/jobs/import", form, b" " * MB, 50_000)], "max_body"
    yield "results", [Request("/api/products?limit=999999999")], "1,000"
    yield "a query on the web", [Request(f"/api/products?q={'a' * 100_000}")], "300 characters"
    yield "jobs", [Request("/api/jobs/dedup", as_json, b"{}", 1)] * 2, "still running"


def command(folder: Path, *words: str) -> Usage:
    return usage_of([*SHOPSIFT, *words], folder, MAX_SECONDS)


def served(folder: Path, sent: list[Request]) -> Usage:
    """Send the requests to a new server. Return its last response and its resource usage."""
    words = [*SHOPSIFT, "serve", "--port", "0", "--store", "served"]
    with subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            resource.prlimit(server.pid, resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
            address = re.search("http://([^/]+)", server.stderr.readline())[1]
            *_, (status, said) = (answer(address, request) for request in sent)
            peak = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            ticks = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        finally:
            server.terminate()
    return Usage(status, said, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024)


def answer(address: str, request: Request) -> tuple[int, str]:
    size = len(request.piece) * request.times
    headers = {"Content-Type": request.kind, "Content-Length": str(size)} if size else {}
    with closing(HTTPConnection(address, timeout=MAX_SECONDS)) as connection:
        # The server may answer and hang up before all is sent.
        with suppress(ConnectionError):
            body = repeat(request.piece, request.times) if size else None
            connection.request("POST" if size else "GET", request.path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def is_refused(name: str, used: Usage, said: str) -> bool:
    is_named = said in used.said and "a fault" not in used.said
    print(f"{name}: {used.cpu_seconds:.1f} s, {used.megabytes:.0f} MB", flush=True)
    if not is_named:
        print(f"  MISSED: it said {used.said[-300:]!r}")
    return is_named and used.cpu_seconds < MAX_SECONDS and used.megabytes < MAX_MEGABYTES


def refusals(folder: Path) -> Iterator[bool]:
    for name, words, said in files(folder):
        yield is_refused(name, command(folder, *words), said)
    for name, pages, said in shops():
        with Site(pages) as site:
            yield is_refused(name, command(folder, "crawl", site.url, "--delay=0"), said)
    for name, sent, said in requests():
        yield is_refused(name, served(folder, sent), said)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        results = list(refusals(Path(scratch)))
    print(f"{sum(results)} of {len(results)} are refused within the caps")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
