"""Gives each limit an input far past it, and fails unless that is refused by name, and cheaply.

python -m benchmarks.limits

Needs Linux. The caps are on a command's CPU time, and on its memory at the peak.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from tests.support import SHOPSIFT, Reply, Site, json_ld, links, redirect, warc

MOST_SECONDS, MOST_MEGABYTES = 30, 1024
MB = 1024**2
PARENT = f"""import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_CPU, ({MOST_SECONDS}, {MOST_SECONDS}))
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"""
# A name, the command's words, and what it must say.
Case = tuple[str, list[str], str]


def bomb(start: bytes, piece: bytes) -> bytes:
    """Gzip files may follow one another, so this is quick to make."""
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
    yield "Retry-After", behind(Reply(429, "", {"Retry-After": "99999"})), "asks crawlers to wait"


def is_refused(folder: Path, name: str, words: list[str], said: str) -> bool:
    command = [sys.executable, "-c", PARENT, *SHOPSIFT, *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds, megabytes = map(float, done.stdout.split())
    is_named = said in done.stderr and "a fault in shopsift" not in done.stderr
    print(f"{name}: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
    if not is_named:
        print(f"  MISSED: it said {done.stderr[-300:]!r}")
    return is_named and seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        results = [is_refused(folder, *case) for case in files(folder)]
        for name, pages, said in shops():
            with Site(pages) as site:
                results.append(is_refused(folder, name, ["crawl", site.url, "--delay=0"], said))
    print(f"{sum(results)} of {len(results)} are refused within the caps")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
