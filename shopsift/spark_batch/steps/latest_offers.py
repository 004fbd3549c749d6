"""The job's first step, which finds each offer's latest observation and whether it has changed."""

from collections import deque
from collections.abc import Callable
from datetime import datetime
from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Ints
from shopsift.records import Role, fields_with
from shopsift.spark_batch.engines.arrow_columns import (
    Column,
    codes,
    flags,
    looked_up,
    same,
    values,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.store.runs import Run
from shopsift.store.schemas import ABSENCES, OBSERVATIONS, OFFERS, PRICE, RUN_OFFERS, TIME
from shopsift.store.segments.segment_files import Segment, files_of, not_among, rows_of

# In these rows, `product_id`, `state` and `is_retired` are still the last run's. `due_at` is the
# earliest time of what is known about the offer but does not count yet. `old_price` is the price in
# the last run.
TRACKED = pa.schema([*RUN_OFFERS, ("change", pa.int8()), ("due_at", TIME), ("old_price", PRICE)])
_SEEN = pa.schema([*OFFERS, *map(OBSERVATIONS.field, ("crawl_id", "revision")), ("due_at", TIME)])
# Observations are read this many groups at a time, or twice as many as there are offers.
_GROUPS_AT_ONCE = 20


class Change(IntEnum):
    """How an offer has changed since the last run, in the fields that matching reads."""

    NONE = 0
    REPRICED = 1
    # The offer is new, altered, retired or listed again.
    CHANGED = 2


def read_offers(
    flow: Flow, segments: list[Segment], last: Run | None, cutoff: datetime, *, full: bool
) -> Dataset:
    """Return each offer as it was last seen before `cutoff`, as `TRACKED` rows.

    An offer that has no observation by then is given by its earliest one. Unless `full`, the
    segments that the last run read are skipped, and its offers are used instead.
    """
    if last and not full:
        segments = not_among(segments, last.manifest()["segments"])
    absences = flow.engine.read(files_of(segments, "absences"), ABSENCES)
    end = pa.scalar(cutoff, TIME)
    known = flow.engine.read(last.files("offers") if last else [], RUN_OFFERS)
    count = last.manifest()["counts"].get("offers", 0) if last else 0
    waiting = deque(zip(segments, rows_of(segments, "observations"), strict=True))
    seen, held = flow.engine.read([], _SEEN), 0
    # Years of observations in one shuffle would take time quadratic in their number.
    while True:
        most = max(_GROUPS_AT_ONCE * flow.sizes.group, 2 * count, 2 * held)
        batch, rows = _take_batch(waiting, most)
        observations = flow.engine.read(files_of(batch, "observations"), OBSERVATIONS)
        inputs = [flow.map(observations, partial(_as_seen, end), _SEEN), seen]
        flow = flow.sized(max(count, held + rows))
        if not waiting:
            step = partial(_up_to_date, end, full)
            return flow.by("offer_id", [*inputs, known, absences], step, TRACKED)
        seen = flow.keep(flow.by("offer_id", inputs, partial(_latest, end), _SEEN))
        held = flow.count(seen)


def _take_batch(waiting: deque[tuple[Segment, int]], most: int) -> tuple[list[Segment], int]:
    """Take segments from the queue until they have `most` rows, and return them and the count."""
    batch, rows = [], 0
    while waiting and rows < most:
        segment, size = waiting.popleft()
        batch.append(segment)
        rows += size
    return batch, rows


def _as_seen(cutoff: pa.Scalar, observations: pa.Table) -> pa.Table:
    time = observations["observed_at"]
    return with_columns(
        observations,
        _SEEN,
        **{n: pa.nulls(len(time), _SEEN.field(n).type) for n in ("product_id", "state", "gone_at")},
        first_seen=time,
        last_seen=time,
        due_at=pc.if_else(pc.less(time, cutoff), None, time),
    )


def _up_to_date(
    cutoff: pa.Scalar,
    full: bool,
    new: pa.Table,
    seen: pa.Table,
    known: pa.Table,
    absences: pa.Table,
) -> pa.Table:
    offers = _latest(cutoff, new, seen, *([] if full else [known.select(OFFERS.names)]))
    before = looked_up(offers["offer_id"], known, "offer_id")
    is_due = flags(pc.less(absences["observed_at"], cutoff))
    to_come = absences.filter(~is_due).sort_by("observed_at")
    next_absence = looked_up(offers["offer_id"], to_come, "offer_id")["observed_at"]
    return with_columns(
        offers,
        TRACKED,
        **{name: before[name] for name in ("product_id", "state", "is_retired")},
        gone_at=_gone_at(offers, before["gone_at"], absences.filter(is_due), full=full),
        due_at=_of_times(pc.min_element_wise, offers["due_at"], next_absence),
        change=_changes(before, offers),
        old_price=before["price"],
    )


def _latest(cutoff: pa.Scalar, new: pa.Table, *earlier: pa.Table) -> pa.Table:
    """Return each offer's latest row that counts, with the earliest times of all its rows."""
    seen = pa.concat_tables([new, *filter(len, earlier)], promote_options="default")
    offer = codes(seen["offer_id"])
    count = offer.max(initial=-1) + 1
    if count == len(seen):
        return seen
    time = values(seen["last_seen"].cast(pa.int64()))
    # Any row that counts beats those to come, and of those the nearest wins. The last run's rows
    # have no crawl, and give way to an observation of the same time.
    timed = pa.table(
        {
            "counts": time < cutoff.value,
            "time": np.where(time < cutoff.value, time, -time),
            "crawl": seen["crawl_id"].fill_null(""),
            "revision": seen["revision"].fill_null(-1),
        }
    )
    order = values(pc.sort_indices(timed, [(name, "ascending") for name in timed.column_names]))
    last = np.zeros(count, np.int64)
    np.maximum.at(last, offer[order], np.arange(len(order)))
    earliest = {name: _earliest(seen[name], offer, count) for name in ("first_seen", "due_at")}
    return with_columns(seen.take(order[last]), _SEEN, **earliest)


def _earliest(times: Column, offer: Ints, count: int) -> pa.Array:
    """Return the earliest of each offer's times, or null if it has none."""
    never = np.iinfo(np.int64).max
    found = np.full(count, never)
    np.minimum.at(found, offer, values(times.cast(pa.int64()).fill_null(never)))
    return pa.array(found, TIME, mask=found == never)


def _gone_at(offers: pa.Table, known: Column, absences: pa.Table, *, full: bool) -> Column:
    """Return the time of each offer's latest absence, where no observation has followed it.

    `known` has the times that the last run found.
    """
    newest_first = absences.sort_by([("observed_at", "descending"), ("crawl_id", "descending")])
    absence = looked_up(offers["offer_id"], newest_first, "offer_id")
    time, seen = absence["observed_at"], offers["last_seen"]
    is_later_crawl = flags(pc.greater(absence["crawl_id"], offers["crawl_id"].fill_null("")))
    is_later = flags(pc.greater(time, seen)) | (flags(pc.equal(time, seen)) & is_later_crawl)
    # A row without a crawl is the last run's own, so nothing has been seen of the offer since.
    stands = flags(pc.greater(known, seen)) | flags(offers["crawl_id"].is_null())
    times = pc.if_else(is_later, time, None), pc.if_else(stands & (not full), known, None)
    return _of_times(pc.max_element_wise, *times)


def _of_times(function: Callable[..., Column], *times: Column) -> Column:
    """Apply one of Arrow's functions that take numbers but no times with a zone."""
    return function(*(each.cast(pa.int64()) for each in times)).cast(TIME)


def _changes(before: pa.Table, offers: pa.Table) -> Ints:
    """Return each offer's `Change`. `before` has its row in the last run, or nulls."""
    kept = flags(before["offer_id"].is_valid())
    if not kept.any():
        return np.full(len(kept), Change.CHANGED, np.int8)
    for name in (*fields_with(Role.MATCHED), "is_variant"):
        kept = kept & same(before[name], offers[name])
    kept &= same(*(pc.binary_join(each["other_names"], "\n") for each in (before, offers)))
    found = [kept & same(before["price"], offers["price"]), kept]
    return np.select(found, [Change.NONE, Change.REPRICED], Change.CHANGED).astype(np.int8)
