"""Helpers that write a price history into a store, and call `shopsift` in this process."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
from click.testing import CliRunner

from shopsift.cli import shopsift
from shopsift.records import PAGES_SOURCE, Verdict
from shopsift.store import schemas
from shopsift.store.folder import file_name
from shopsift.store.runs import new_run, write_table
from shopsift.store.segments.segment_files import Segment, committed
from shopsift.store.verdicts import write_verdict

# A Monday.
START = datetime(2026, 1, 5, 2, tzinfo=UTC)


def write_shop(
    store, shop, offers, crawls=None, *, hours=24, start=START, source=PAGES_SOURCE, **fields
):
    """Write the history of one source of a shop, all in one segment, as after compaction.

    `offers` has a cell for each night, as in `{name: "10 8/10 10! - x ?"}`. Those are a price, a
    price with a regular price, a sold-out offer, one that was not found, one whose page answered
    404, and one without a price. `10:SEK` sets the currency, and `name#2` is a second offer of that
    name.

    `crawls` has a letter for each night: `c`omplete, `p`artial, `f`ailed, `n`one, still `r`unning,
    or `s`topped and resumed the next night. A complete crawl finds what it is without to be gone.
    """
    nights = list(zip(*map(str.split, offers.values()), strict=True))
    rows, absences, listed, found, crawl_id = [], [], set(), set(), None
    for number, (cells, kind) in enumerate(zip(nights, crawls or "c" * len(nights), strict=True)):
        time = start + timedelta(hours=hours * number)
        crawl_id = crawl_id or f"{time:%Y%m%dT%H%M%S%f}Z-000000"
        when = {"shop": shop, "crawl_id": crawl_id, "observed_at": time, "source": source}
        common = when | {"currency": "EUR", "revision": 0, "page_url": f"https://{shop}/"} | fields
        tonight = dict(zip(offers, cells, strict=True))
        seen = [name for name, cell in tonight.items() if cell not in ("-", "x")]
        rows += [
            common | {"offer_id": f"{shop}/{n}", "name": n.partition("#")[0], **_read(tonight[n])}
            for n in seen
        ]
        found.update(seen)
        gone = {name for name, cell in tonight.items() if cell == "x"}
        gone |= listed - found if kind == "c" and found else set()
        absences += [when | {"offer_id": f"{shop}/{name}"} for name in gone]
        listed = (listed | found) - gone
        if kind in "cpf" and source == PAGES_SOURCE:
            verdict = Verdict(shop=shop, complete=kind == "c", offers=len(found))
            write_verdict(store, crawl_id, verdict)
        if kind != "s":
            found, crawl_id = set(), None
    tables = {"observations": rows[::-1]} | ({"absences": absences} if absences else {})
    stem = f"{start:%Y%m%dT%H%M%S%f}Z-{file_name(source)}-00001"
    Segment(store, f"{file_name(shop)}/{stem}").commit(tables, 0)


def _read(cell):
    cell, _, currency = cell.partition(":")
    price, _, regular = cell.rstrip("!?").partition("/")
    return {
        "price": Decimal(price) if price else None,
        "regular_price": Decimal(regular) if regular else None,
        "availability": "OutOfStock" if cell.endswith("!") else None,
    } | ({"currency": currency} if currency else {})


def match_by_name(store):
    """Commit a run in which offers of one name are one product, whose id is that name."""
    offers = [
        row | {"product_id": row["name"]} | dict.fromkeys(["first_seen", "last_seen"], START)
        for row in _text_rows("export", "offers")
    ]
    products = {row["name"]: row for row in offers}.values()
    tables = {"offers": (offers, schemas.OFFERS), "products": (list(products), schemas.PRODUCTS)}
    with new_run(store) as run:
        files = {
            name: [write_table(pa.Table.from_pylist(*table), run.folder / name, "0")]
            for name, table in tables.items()
        }
        run.commit({"segments": [s.name for s in committed(store)], "files": files, "counts": {}})


def _text_rows(*words):
    names = ("offer_id", "shop", "name", "category")
    return [{name: row[name] for name in names} for row in json_rows(*words)]


def call(*words, expect=0):
    done = CliRunner().invoke(shopsift, list(words), catch_exceptions=False)
    assert done.exit_code == expect, done.stderr
    return done


def json_rows(*words):
    return [json.loads(line) for line in call(*words).stdout.splitlines()]


def prices(words, columns):
    """Return the named columns of `shopsift prices WORDS --json`, as a tuple for each row."""
    rows = json_rows("prices", *words.split(), "--json")
    return [tuple(row[name] for name in columns.split()) for row in rows]
