"""The commands from end to end: what they print and write, and how they fail."""

import csv
import gzip
import json
import lzma
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import SHOPSIFT, chain_of_products, links, product, rows, run, shopsift, warc


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_demo_writes_a_catalogue_and_a_price_history_and_ends_on_the_report():
    said = shopsift("demo").stderr
    assert "34 offers -> 14 products, 9 sold by several shops" in said.splitlines()
    with Path("demo-catalogue.csv").open(encoding="utf-8-sig") as file:
        catalogue = {row["name"]: row for row in csv.DictReader(file)}
    kettle = catalogue["Veekeetja Aurik 1,7 l"]
    assert (kettle["shop_count"], kettle["min_price"], kettle["max_price"]) == (
        "4",
        "22.99",
        "26.50",
    )
    assert catalogue["Самовар электрический 3 л"]["min_price"] == "1049.00"
    assert "made-up prices" in said
    assert "minu-pood.example, 8 products: dearer on 4, cheapest on 4" in said
    assert "kodupood.example: price fell, 26.90 EUR → 22.99 EUR" in said
    sizes = json_lines(
        shopsift("prices", "sizes", "--by", "all", "--json", "--store", "shopsift-demo")
    )
    assert [row["kind"] for row in sizes] == ["regular", "sale"]


def test_run_crawls_merges_and_exports(serve):
    site = serve(chain_of_products(3))
    done = shopsift("run", site.url, "--delay", 0)
    assert done.stdout == ""
    assert done.stderr.endswith("Wrote 3 products to catalogue.csv\n")
    assert all(offer["product_id"] for offer in rows("offers"))


def test_run_without_offers_fails(serve):
    assert "no offers" in shopsift("run", serve({"/": links()}).url, "--delay", 0, expect=1).stderr
    assert not Path("catalogue.csv").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_progress_is_live_on_a_terminal(serve):
    ours, theirs = os.openpty()
    words = ["crawl", serve(chain_of_products(3)).url, "--delay", "0.1"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen([*SHOPSIFT, *words], stderr=theirs, env=environment):
        shown = b""
        while b"complete, 3 offers" not in shown and b"Error" not in shown:
            shown += os.read(ours, 65536)
    assert b"to fetch" in shown
    assert re.search(rb"(?<!\d)0 of 1 shops done", shown)


def test_url_prints_a_line_for_each_line_of_input():
    done = shopsift("url", input="\ufeffhttp://A.ee:80/?b=1&a=2\r\npood\n\nhttp://b.ee\n", expect=1)
    assert done.stdout == "http://a.ee/?a=2&b=1\n\n\nhttp://b.ee/\n"
    assert "line 2: 'pood' is not a web address" in done.stderr


@pytest.mark.parametrize("name", ["learn", "show", "ban"])
def test_a_store_may_have_the_name_of_a_subcommand_of_rules(name):
    pages = ((n, source) for n in range(12) for source in range(4))
    records = (warc(f"https://a.ee/p/{n}?from={s}", product(f"Kann {n}")) for n, s in pages)
    Path("a.warc").write_bytes(b"".join(records))
    shopsift("rules", "--store", name, "learn", "a.warc")
    (rule,) = json_lines(shopsift("rules", "--json", "--store", name))
    assert rule["shop"] == "a.ee"
    said = shopsift("rules", "--store", name, "ban", rule["id"]).stderr
    assert said.startswith("a.ee: banned: ")


def test_extract_takes_a_pages_url_from_the_option_or_the_canonical_link():
    Path("a.html").write_text(product("Kann", image="/a.jpg"))
    Path("b.html").write_text('<link rel="canonical" href="https://www.b.ee/t">' + product("Tass"))
    kann, tass = json_lines(shopsift("extract", "a.html", "b.html"))
    assert (kann["page_url"], kann["image_url"], tass["shop"]) == (None, "/a.jpg", "b.ee")
    (kann,) = json_lines(shopsift("extract", "a.html", "--url", "https://a.ee/k"))
    assert (kann["page_url"], kann["image_url"]) == ("https://a.ee/k", "https://a.ee/a.jpg")


def test_extract_reads_a_warc_file_up_to_any_damage():
    records = [
        warc("http://a.ee/1", product("Kann")),
        warc("http://a.ee/2", "<div>" * 3000),
        warc("http://a.ee/3", product("Kadunud"), 404),
        warc("http://a.ee/4", product("Tass")),
    ]
    files = {
        "a.warc": b"".join(records),
        "a.warc.gz": b"".join(map(gzip.compress, records)),
        "a.warc.xz": lzma.compress(b"".join(records)),
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    done = shopsift("extract", *files)
    assert [row["page_url"] for row in json_lines(done)] == ["http://a.ee/1", "http://a.ee/4"] * 3
    assert done.stderr.count("http://a.ee/2: nested") == 3

    for name, content in files.items():
        Path(name).write_bytes(content[:-40])
    done = shopsift("extract", *files, expect=1)
    assert [row["name"] for row in json_lines(done)] == ["Kann"] * 3
    assert done.stderr.count("Error: cannot read") == 3


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("crawl", 2, "name a shop"),
        ("crawl pood", 2, "not a shop's address"),
        ("crawl 127.0.0.1:1 -s DOWNLOAD_DELAY", 2, "SETTING=VALUE"),
        ("crawl 127.0.0.1:1 -s DOWNLOAD_DELAY=x", 1, "DOWNLOAD_DELAY"),
        ("crawl 127.0.0.1:1 -s SHOPSIFT_MAX_PAGES=x", 1, "SHOPSIFT_MAX_PAGES"),
        ("crawl 127.0.0.1:1 -s SHOPSIFT_WARC=no/a.warc", 1, "cannot write to no/a.warc"),
        ("crawl --file nothing.txt", 1, "cannot read nothing.txt"),
        ("run 127.0.0.1:1 -o a.doc", 1, "format of a.doc"),
        ("dedup --store nowhere", 1, "no store at nowhere"),
        ("dedup --window 1", 2, "--window"),
        ("rules --rules pin learn a.warc", 1, "rules in pin"),
        ("rules -- learn", 2, "not a shop's address"),
        ("export products", 1, "run `shopsift dedup` first"),
        ("import a.csv --column hind", 2, "FIELD=HEADING"),
        ("import a.csv --date eile", 2, "not a date"),
        ("import nothing.csv", 1, "cannot read nothing.csv"),
        ("match a.csv", 2, "--output"),
        ("crawl 127.0.0.1:1 --rules nothing.toml", 1, "rules in nothing.toml"),
        ("extract nothing.html", 1, "cannot read nothing.html"),
    ],
)
def test_errors_name_their_cause(store, words, code, cause):
    done = shopsift(*words.split(), expect=code)
    assert cause in done.stderr.splitlines()[-1]
    assert done.stdout == ""


def test_help_imports_nothing_heavy():
    imported = run(sys.executable, "-X", "importtime", "-m", "shopsift", "--help").stderr
    modules = {line.split("|")[-1].strip() for line in imported.splitlines()}
    assert "click" in modules
    heavy = "duckdb flask lxml numba numpy pyarrow pyspark rich scipy scrapy sklearn twisted"
    assert modules.isdisjoint(heavy.split())
