"""A small market for the morning report's tests, and ways to give it more nights."""

import json
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path

from click.testing import CliRunner

from shopsift.cli import shopsift
from shopsift.records import Verdict
from shopsift.store.folder import Store, file_name
from shopsift.store.segments.segment_files import Segment
from shopsift.store.verdicts import write_verdict
from tests.support import dedup

MINE = "minu.ee"
FIRST_DAY = datetime(2026, 3, 2, 10, tzinfo=UTC)
KETTLE, PAN, BEER = "Veekeetja Aurik 1,7 l", "Malmpann Sepikoda 24 cm", "Õlu Šaakal žüriiöö 0,5 l"
FORMULA, TOWEL, MILL = '=HYPERLINK("x") <b>Kruus</b>', "Linane rätik Tõnn", "Kohviveski Tõru"
BARCODES = {
    KETTLE: "4749990000015",
    PAN: "4749990000039",
    BEER: "0036000291452",
    FORMULA: "4749990000053",
    TOWEL: "4749990000060",
    MILL: "4749990000077",
}
SOLD_OUT = {"availability": "OutOfStock"}
# An offer is a price, or a price and more fields. A second offer of a product has a tuple as key.
SHOPS = {
    MINE: {KETTLE: "25.00", PAN: "30.00", BEER: "1.50", FORMULA: "5.00"},
    "a.ee": {
        KETTLE: ("24.00", {"member_price": Decimal("21.50")}),
        (KETTLE, 2): ("19.00", SOLD_OUT),
        PAN: "32.00",
        BEER: "1.50",
        TOWEL: ("7.00", {"category": "Kodu > Tekstiil"}),
        MILL: ("50.00", {"category": "Kodumasinad"}),
    },
    "b.ee": {KETTLE: "20.00", PAN: ("10.00", SOLD_OUT), BEER: "1.695", TOWEL: "6.50"},
}


def write_night(store, shop, day, offers=None, *, gone=(), hour=0, **verdict):
    """Store a shop's offers on a day from 0, as a crawl's or, for the own shop, as a list's."""
    time = FIRST_DAY + timedelta(days=day, hours=hour)
    crawl_id, source = f"{time:%Y%m%dT%H%M%S%f}Z-000000", "list:hinnad" if shop == MINE else "pages"
    offers = SHOPS[shop] | (offers or {}) if shop in SHOPS else offers

    def common(key):
        number = list(BARCODES).index(key if isinstance(key, str) else key[0])
        code = f"{number}-{1 if isinstance(key, str) else key[1]}"
        return {"offer_id": f"{shop}-{code}", "shop": shop, "source": source, "sku": str(number)}

    def observation(key, offer):
        name = key if isinstance(key, str) else key[0]
        price, fields = offer if isinstance(offer, tuple) else (offer, {})
        url = None if shop == MINE else f"https://{shop}/{common(key)['offer_id'][-3:]}"
        described = {"name": name, "gtin": BARCODES[name], "url": url, "currency": "EUR"}
        return common(key) | described | {"price": price and Decimal(price), "revision": 0} | fields

    tables = {
        "observations": [observation(*each) for each in offers.items() if each[0] not in gone],
        "absences": [common(key) | {"reason": "not_listed"} for key in gone],
    }
    when = {"observed_at": time, "crawl_id": crawl_id}
    tables = {name: [row | when for row in rows] for name, rows in tables.items() if rows}
    Segment(store, f"{file_name(shop)}/{crawl_id}-00001").commit(tables, 1)
    if shop != MINE:
        count = len(tables.get("observations", ()))
        write_verdict(
            store,
            crawl_id,
            Verdict(shop=shop, complete=True, offers=count, pages=1, **verdict),
            ended_at=time,
        )


def fail_night(store, shop, day):
    time = FIRST_DAY + timedelta(days=day)
    verdict = Verdict(shop=shop, problem="unreachable")
    write_verdict(store, f"{time:%Y%m%dT%H%M%S%f}Z-000000", verdict, ended_at=time)


@cache
def _matched():
    folder = tempfile.TemporaryDirectory()
    store = Store(Path(folder.name, "store"), create=True)
    # Two offers of one shop are matched only while they look the same.
    for shop in SHOPS:
        write_night(store, shop, 0, {(KETTLE, 2): "24.00"} if shop == "a.ee" else {}, hour=-1)
    dedup(store)
    write_night(store, "a.ee", 0)
    return folder


def stock_market(store):
    """Give an empty store day 0 of `SHOPS`. It is matched only once in a process."""
    shutil.copytree(Path(_matched().name, "store"), store.root, dirs_exist_ok=True)
    return store


def command(*words, expect=0):
    done = CliRunner().invoke(shopsift, list(map(str, words)))
    assert done.exit_code == expect, done.output
    return done


def report_rows(part="products", *words):
    done = command("report", "--mine", MINE, "--json", "--part", part, *words)
    return [json.loads(line) for line in done.stdout.splitlines()]
