"""Packs a small store of today's format, with what it exports: python -m tests.store.formats.make

The store has every kind of file that docs/store.md lists, so this needs faketime, Java and a
browser. Its nights are in the past, since what is dated after the clock does not count.
"""

import io
import os
import re
import signal
import subprocess
import sys
import tarfile
import tempfile
from datetime import UTC, datetime, time
from pathlib import Path

from shopsift.records import now
from shopsift.spark_batch.engines.operations import Sizes
from shopsift.store.folder import FORMAT, Store
from shopsift.store.segments.compaction import compact
from shopsift.store.url_rules import read_learned_rules
from tests.store.formats.inputs import (
    CUT_OFF,
    DOMAINS,
    FEED,
    FEED_URL,
    OWN_LIST,
    SHOP,
    Web,
    pages_of,
)
from tests.support import (
    SHOPSIFT,
    Site,
    dedup,
    rows,
)

ROOT = Path(__file__).resolve().parents[3]
STORE = "shopsift-data"
TABLES = ("offers", "products", "prices", "pages", "id-changes", "decisions")
# The output of each of these commands is saved beside the store, unless its release lacked it.
OUTPUTS = {
    **{table: ("export", table) for table in (*TABLES, "packs")},
    "rules": ("rules", "--json"),
    "shops": ("shops", "--json"),
    "imports": ("shops", "--imports", "--json"),
    "removed": ("shops", "--removed", "--json"),
    "removed-imports": ("shops", "--removed", "--imports", "--json"),
    "watched": ("watch", "--json"),
}
# Java and Chromium spin under a false clock, so this command keeps it from its children.
_UNSHARED = "import os; del os.environ['LD_PRELOAD']; from shopsift.cli import main; main()"
_PROGRAM = (sys.executable, "-c", _UNSHARED)


def archive_of(version):
    return ROOT / "tests/store/formats" / f"{version}.tar.xz"


def unpack(version):
    """Unpack the store of a format, and its exports, into the working folder."""
    with tarfile.open(archive_of(version)) as archive:
        archive.extractall(filter="data")


def through(site):
    """Return an environment in which the site is the HTTP proxy."""
    return os.environ | {"http_proxy": site.url, "no_proxy": ""}


def start(day, *words, **options):
    """Start a command with its clock set to a day of January 2025."""
    return subprocess.Popen(["faketime", "-m", f"2025-01-{day:02} 12:00", *words], **options)


def on(day, *words, program=_PROGRAM, code=0, **options):
    """Run a shopsift command on a day of January 2025, and give that date to what it wrote."""
    assert start(day, *program, *words, **options).wait() == code
    noon = datetime(2025, 1, day, 12, tzinfo=UTC).timestamp()
    for path in Path().rglob("*"):
        if path.stat().st_mtime > noon:
            os.utime(path, (noon, noon))


def call(day, function):
    """Call a function of this module on such a day."""
    code = f"from tests.store.formats import make; make.{function.__name__}()"
    on(day, "-c", code, program=[sys.executable])


def import_file(day, name, content, *words, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    on(day, "import", name, *words, **options)
    Path(name).unlink()


def import_lists_and_archives():
    for day in range(1, 10):
        import_file(day, "vale.csv" if day == 5 else "feed.csv", FEED.format(price=20 + day))
    own = ("--shop", "minu.ee", "--currency", "EUR")
    import_file(9, "hinnakiri.csv", OWN_LIST, *own, "--column", "price=Letil")
    import_file(10, "hinnakiri.csv", OWN_LIST.partition("Pajulabidas")[0], *own)
    whole = pages_of("kobar.ee", "75.00", "Jahusõel", "Leivaastja")
    import_file(10, "kobar.warc", whole, "--master", "local[1]")
    import_file(10, "pooleli.warc", CUT_OFF, code=1)


def use_the_web_page():
    from shopsift.web.jobs.job import Job
    from shopsift.web.site import Site as Page

    page = Page(Store(STORE))
    page.decisions.add(*(r["offer_id"] for r in rows("offers") if r["price"] in (11, 12)), True)
    page.schedule.set(time(3, 30), now())
    page.uploads.add([("ootel.csv", io.BytesIO(OWN_LIST.encode()))], {"shop": "ootel.ee"})
    page.jobs.start(Job(title="Update the catalogue", steps=[["dedup"]]))
    page.jobs.wait()


def match_as_a_large_store():
    """Only a store that is matched in several tasks keeps its offers' keys."""
    dedup(Store(STORE), sizes=Sizes(whole=10), full=True)


def settle_merges():
    compact(Store(STORE))


def crawl_and_report(site, web):
    proxy = {"env": through(site)}
    crawl = ("crawl", "--delay", "0")
    on(11, *crawl, "http://vana.test", "http://app.test", FEED_URL, **proxy)
    web.hosts["uus.test"] = web.hosts["vana.test"]
    on(12, *crawl, SHOP, "http://vana.test", **proxy)
    Path("zone.txt").write_text("".join(f"http://{each}\n" for each in DOMAINS))
    on(12, "discover", "zone.txt", "--add", "--delay", "0", "--contact", "me@firma.test", **proxy)
    Path("zone.txt").unlink()
    call(13, match_as_a_large_store)
    kettle = next(row["product_id"] for row in rows("offers") if row["gtin"])
    on(13, "watch", kettle, "--category", "Köök")
    on(13, "report", "--mine", "minu.ee", "--notify", f"json://{site.shop}/news")
    on(13, "search", "veekeetja")
    on(13, "search", "--pages", "vokk")
    on(13, "rules", "pin", read_learned_rules(Store(STORE), "pood.test").rules[0].id)
    on(13, "remove", "kobar.ee")
    on(13, "remove", "--import", "vale.csv")
    due = len(site.visits) + 20
    killed = start(14, *SHOPSIFT, *crawl, SHOP, start_new_session=True, **proxy)
    site.on_visit = lambda: len(site.visits) == due and os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()


def fill():
    import_lists_and_archives()
    on(10, "dedup")
    call(10, use_the_web_page)
    with Site(web := Web()) as site:
        crawl_and_report(site, web)
    call(15, settle_merges)
    save_outputs()


def save_outputs():
    for name, words in OUTPUTS.items():
        with Path(f"{name}.jsonl").open("wb") as file:
            on(15, *words, stdout=file)


def missing_kinds():
    """Return the paths in the table of docs/store.md that the store has no file for."""
    text = (ROOT / "docs/store.md").read_text(encoding="utf-8")
    table = text.partition("## The files")[2].partition("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`.+?) \|", table, re.MULTILINE))
    paths = (re.sub(r"^\.", "segments/*/*.", each) for each in re.findall("`(.+?)`", cells))
    return [each for each in paths if not any(Path(STORE).glob(re.sub("[A-Z]+", "*", each)))]


def files_naming(*texts):
    files = (each for each in Path().rglob("*") if each.is_file())
    return [each for each in files if any(text.encode() in each.read_bytes() for text in texts)]


def pack():
    assert not missing_kinds(), missing_kinds()
    private = files_naming(f"{tempfile.gettempdir()}/", str(ROOT), sys.prefix)
    assert not private, private
    with tarfile.open(archive_of(FORMAT), "x:xz") as archive:
        nobody = {"uid": 0, "gid": 0, "uname": "", "gname": ""}
        archive.add(".", filter=lambda each: each.replace(**nobody, deep=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as state:
        os.environ.update(
            PYTHONPATH=str(ROOT), XDG_STATE_HOME=state, TZ="Europe/Tallinn", NO_FAKE_STAT="1"
        )
        os.chdir(folder)
        fill()
        pack()
