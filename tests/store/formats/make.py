"""Packs a small store of today's format, with what it exports: python -m tests.store.formats.make

Its nights are in the past, since what is dated after the clock does not count.
"""

import os
import signal
import subprocess
import tarfile
import tempfile
from pathlib import Path

from shopsift.store.folder import FORMAT
from tests import shops
from tests.support import SHOPSIFT, Site, rows

TABLES = ("offers", "products", "prices", "pages", "id-changes", "decisions")
FEED = """shop,name,price,gtin
a.ee,"Veekeetja Aurik 1,7 l",{price}.90,4740000000018
b.ee,"Чайник Aurik 1,7 л",22.50,4740000000018
a.ee,Savist kann,12.00,
b.ee,Керамический кувшин,11.00,
"""
SHOP = "http://pood.test"
_DECIDE = """import sys
from shopsift.store.review_decisions import DecisionLog
from shopsift.store.folder import Store
DecisionLog(Store("shopsift-data")).add(*sys.argv[1:], True)"""


class Proxied(shops.Referring):
    """A shop that is served as the crawler's proxy, so that the shop's name has no port."""

    def get(self, target, missing):
        return super().get(target.removeprefix(SHOP), missing)


def archive_of(version):
    return Path(__file__).with_name(f"{version}.tar.xz").absolute()


def unpack(version):
    """Unpack the store of a format, and its exports, into the working folder."""
    with tarfile.open(archive_of(version)) as archive:
        archive.extractall(filter="data")


def through(site):
    """Return an environment in which the site is the HTTP proxy."""
    return os.environ | {"http_proxy": site.url, "no_proxy": ""}


def start(day, *words, **options):
    """Start a command with its clock set to a day of January 2025."""
    return subprocess.Popen(["faketime", "-m", f"2025-01-{day:02}", *words], **options)


def on(day, *words, **options):
    """Run a shopsift command on a day of January 2025."""
    assert not start(day, *SHOPSIFT, *words, **options).wait()


def fill():
    """Make a store with imports, a merge, a review decision, a crawl and a killed crawl."""
    for day in range(1, 10):
        Path("feed.csv").write_text(FEED.format(price=20 + day), encoding="utf-8")
        on(day, "import", "feed.csv")
    on(10, "dedup")
    jugs = [row["offer_id"] for row in rows("offers") if not row["gtin"]]
    start(11, SHOPSIFT[0], "-c", _DECIDE, *jugs).wait()
    with Site(Proxied()) as site:
        crawl = ("crawl", SHOP, "--delay", "0")
        on(12, *crawl, env=through(site))
        on(13, "dedup")
        due = len(site.visits) + 20
        killed = start(14, *SHOPSIFT, *crawl, env=through(site), start_new_session=True)
        site.on_visit = lambda: len(site.visits) == due and os.killpg(killed.pid, signal.SIGKILL)
        killed.wait()
    for table in TABLES:
        on(15, "export", table, "-o", f"{table}.jsonl")
    with Path("rules.jsonl").open("wb") as file:
        on(15, "rules", "--json", stdout=file)
    Path("feed.csv").unlink()


if __name__ == "__main__":
    target = archive_of(FORMAT)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        fill()
        with tarfile.open(target, "x:xz") as archive:
            nobody = {"uid": 0, "gid": 0, "uname": "", "gname": ""}
            archive.add(".", filter=lambda each: each.replace(**nobody, deep=False))
