"""Finds what offers were like at an earlier moment, reading as little history as it can.

The past is read from the observations, and is not copied from report to report. So a removed import
leaves no old price behind, and two products that were joined since show no false change.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.records import Row
from shopsift.reports.morning.market import PRICE_COLUMNS
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath
from shopsift.store.migration import stream_absences
from shopsift.store.offer_states import State
from shopsift.store.parquet import read_batches
from shopsift.store.schemas import TEXT, TIME
from shopsift.store.scratch_database import scratch_database
from shopsift.store.segments.segment_files import Segment, committed, files_of

_ORDER = ["observed_at", "crawl_id", "revision"]
_ABSENCES = """
    SELECT offer_id, max(epoch_ms(observed_at)) FROM absences JOIN wanted USING (offer_id)
    WHERE observed_at <= until GROUP BY offer_id"""


def earlier_offers(store: Store, offers: Sequence[Row], times: Mapping[str, datetime]) -> list[Row]:
    """Return the offers as they were at their shops' `times`, without those that came later."""
    same, changed = [], defaultdict[str, dict[str, Row]](dict)
    for offer in offers:
        time = times[offer["shop"]]
        if max(offer["last_seen"], offer["gone_at"] or time) <= time:
            same.append(offer)
        elif offer["first_seen"] <= time:
            changed[offer["shop"]][offer["offer_id"]] = offer
    segments = {shop: committed(store, shop) for shop in changed}
    until = {offer_id: times[shop] for shop in changed for offer_id in changed[shop]}
    absent = _last_absences(store, [each for some in segments.values() for each in some], until)
    for shop, by_id in changed.items():
        files = files_of(segments[shop], "observations")
        for offer_id, seen in _last_observations(files, set(by_id), times[shop]).items():
            is_gone = absent.get(offer_id, 0) > seen["observed_at"]
            state = State.GONE if is_gone else State.CURRENT
            same.append(by_id[offer_id] | seen | {"state": state})
    return same


def _last_absences(
    store: Store, segments: list[Segment], until: Mapping[str, datetime]
) -> dict[str, int]:
    if not until:
        return {}
    with scratch_database("absences") as database:
        stream_absences(database, store, segments)
        wanted = {"offer_id": list(until), "until": pa.array(until.values(), TIME)}
        database.connection.register("wanted", pa.table(wanted))
        return dict(database.connection.execute(_ABSENCES).fetchall())


def _last_observations(files: list[StorePath], ids: set[str], until: datetime) -> dict[str, Row]:
    """Return each offer's last observation by that time, with `observed_at` in milliseconds.

    Files are read newest first, until none that is left can have a later observation.
    """
    end, found = int(until.timestamp() * 1000), dict[str, Row]()
    latest = {path: _latest_time(path, end) for path in files}
    for path in sorted(filter(latest.get, files), key=latest.__getitem__, reverse=True):
        ids = {each for each in ids if each not in found or _order(found[each])[0] <= latest[path]}
        if not ids:
            break
        for row in _last_rows(path, pa.array(ids, TEXT), end):
            found[row["offer_id"]] = max(row, found.get(row["offer_id"], row), key=_order)
    return found


def _latest_time(path: StorePath, end: int) -> int:
    """Return the time of the file's last observation by `end`, or 0 if it has none."""
    columns = (batch[0].cast(pa.int64()) for batch in read_batches(path, columns=["observed_at"]))
    return max((pc.max(c.filter(pc.less_equal(c, end))).as_py() or 0 for c in columns), default=0)


def _last_rows(path: StorePath, ids: pa.Array, end: int) -> list[Row]:
    batches = read_batches(path, columns=["offer_id", *_ORDER, *PRICE_COLUMNS])
    table = pa.Table.from_batches(b.filter(pc.is_in(b["offer_id"], ids)) for b in batches)
    times = table["observed_at"].cast(pa.int64())
    table = table.drop_columns("observed_at").append_column("observed_at", times)
    table = table.filter(pc.less_equal(times, end)).sort_by([(n, "descending") for n in _ORDER])
    first = pc.index_in(pc.unique(table["offer_id"]), table["offer_id"].combine_chunks())
    return list(table.take(first).to_pylist())


def _order(row: Row) -> tuple[int, str, int]:
    return row["observed_at"], row["crawl_id"], row["revision"] or 0
