"""Four weeks of made-up nights before the demo's crawl, so that `shopsift prices` has a history."""

from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from shopsift.records import Row, Verdict
from shopsift.store.folder import Store, file_name, time_of
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import Segment, committed, files_of
from shopsift.store.verdicts import verdicts_of, write_verdict

NIGHTS = 28
# The id of a made-up crawl ends with this.
_ID_SUFFIX = "-madeup"
# These map a shop's position among the three to how many nights ago its crawl failed or was cut
# short.
_FAILED = {1: (16, 15)}
_PARTIAL = {2: (9,)}
# This was the price of one shop's kettle until last night, so that the report has an undercut.
_BEFORE_THE_CUT = {(1, "Veekeetja Aurik 1,7 l"): Decimal("26.90")}
# This many nights ago, most prices changed at once.
_GENERAL_PRICE_CHANGE = 12


def make_up_history(store: Store, shops: list[str]) -> None:
    """Write made-up earlier nights for each of the shops that has been crawled and has none yet."""
    for position, shop in enumerate(shops):
        ids = [verdict["crawl_id"] for verdict in verdicts_of(store, shop)]
        if ids and not any(each.endswith(_ID_SUFFIX) for each in ids):
            _make_up(store, shop, position, min(ids))


def _make_up(store: Store, shop: str, position: int, first_crawl: str) -> None:
    files = files_of(committed(store, shop), "observations")
    rows = [row for path in files for batch in read_batches(path) for row in batch.to_pylist()]
    offers = sorted({row["offer_id"]: row for row in rows}.values(), key=lambda row: row["name"])
    offers = [o | {"price": _BEFORE_THE_CUT.get((position, o["name"]), o["price"])} for o in offers]
    pasts = [_past(row, Random(f"{position} {row['name']}")) for row in offers]
    for ago in range(1, NIGHTS + 1):
        time = time_of(first_crawl) - timedelta(days=ago)
        found = [past[ago] for past in pasts if ago in past]
        verdict = Verdict(shop=shop, complete=True)
        if ago in _FAILED.get(position, ()):
            found, verdict = [], Verdict(shop=shop, problem="made up: unreachable")
        elif ago in _PARTIAL.get(position, ()):
            found, verdict = found[::2], Verdict(shop=shop, problem="made up: stopped halfway")
        verdict.offers = verdict.pages = len(found)
        _write_night(store, time, found, verdict)


def _past(row: Row, rng: Random) -> dict[int, Row]:
    """Return an offer's observations by how many nights ago they were.

    The price walks back at random from the real one, and may have a sale and a shortage.
    """
    sale, shortage = rng.randint(2, 40), rng.randint(2, 90)
    age, price, past = rng.randint(3, 6 * NIGHTS), row["price"], {}
    for ago in range(1, min(age, NIGHTS) + 1):
        if rng.random() < (0.6 if ago == _GENERAL_PRICE_CHANGE else 0.05):
            price = _times(price, rng.choice(["0.93", "0.95", "0.97", "0.98", "1.04"]))
        past[ago] = row | {"price": price}
        if sale <= ago < sale + 5:
            past[ago] |= {"price": _times(price, "0.8"), "regular_price": price}
        if shortage <= ago < shortage + 3:
            past[ago] |= {"availability": "OutOfStock"}
    return past


def _times(price: Decimal, factor: str) -> Decimal:
    return round(price * Decimal(factor), 1)


def _write_night(store: Store, time: datetime, found: list[Row], verdict: Verdict) -> None:
    crawl_id = f"{time:%Y%m%dT%H%M%S%f}Z{_ID_SUFFIX}"
    if found:
        rows = [row | {"observed_at": time, "crawl_id": crawl_id} for row in found]
        segment = Segment(store, f"{file_name(verdict.shop)}/{crawl_id}-00001")
        segment.commit({"observations": rows}, len(rows))
    write_verdict(store, crawl_id, verdict, ended_at=time)
