"""The job's first step, which finds each offer's latest observation and whether it has changed."""

from collections import deque
from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Ints
from shopsift.records import Role, fields_with
from shopsift.spark_batch.engines.arrow_columns import (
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
from shopsift.store.schemas import OBSERVATIONS, OFFERS, RUN_OFFERS, TEXT
from shopsift.store.segments.segment_files import Segment, files_of, not_among, rows_of

# In these rows, `product_id`, `is_listed` and `is_retired` are still the last run's.
TRACKED = RUN_OFFERS.append(pa.field("change", pa.int8()))
_KNOWN = OFFERS.append(RUN_OFFERS.field("is_imported"))
_SEEN = pa.schema([*_KNOWN, *map(OBSERVATIONS.field, ("crawl_id", "revision"))])
# A price that moves by no more than this factor says nothing of the article: a sale does as much.
_SALE_FACTOR = 2
# Observations are read this many groups at a time, or twice as many as there are offers.
_GROUPS_AT_ONCE = 20


class Change(IntEnum):
    """How an offer has changed since the last run, in the fields that matching reads."""

    NONE = 0
    REPRICED = 1
    # The offer is new, altered, retired or listed again.
    CHANGED = 2


def read_offers(flow: Flow, segments: list[Segment], last: Run | None, *, full: bool) -> Dataset:
    """Return each offer as it was last seen, as `TRACKED` rows.

    Unless `full`, the segments that the last run read are skipped, and its offers are used instead.
    """
    if last and not full:
        segments = not_among(segments, last.manifest()["segments"])
    known = flow.engine.read(last.files("offers") if last else [], RUN_OFFERS)
    count = last.manifest()["counts"].get("offers", 0) if last else 0
    waiting = deque(zip(segments, rows_of(segments, "observations"), strict=True))
    seen, held = flow.engine.read([], _SEEN), 0
    # Years of observations in one shuffle would take time quadratic in their number.
    while True:
        most = max(_GROUPS_AT_ONCE * flow.sizes.group, 2 * count, 2 * held)
        batch, rows = _take_batch(waiting, most)
        observations = flow.engine.read(files_of(batch, "observations"), OBSERVATIONS)
        inputs = [flow.map(observations, _as_seen, _SEEN), seen]
        flow = flow.sized(max(count, held + rows))
        if not waiting:
            return flow.by("offer_id", [*inputs, known], partial(_up_to_date, full), TRACKED)
        seen = flow.keep(flow.by("offer_id", inputs, _latest, _SEEN))
        held = flow.count(seen)


def _take_batch(waiting: deque[tuple[Segment, int]], most: int) -> tuple[list[Segment], int]:
    """Take segments from the queue until they have `most` rows, and return them and the count."""
    batch, rows = [], 0
    while waiting and rows < most:
        segment, size = waiting.popleft()
        batch.append(segment)
        rows += size
    return batch, rows


def _as_seen(observations: pa.Table) -> pa.Table:
    time = observations["observed_at"]
    return with_columns(
        observations,
        _SEEN,
        product_id=pa.nulls(len(time), TEXT),
        first_seen=time,
        last_seen=time,
        is_imported=observations["page_url"].is_null(),
    )


def _up_to_date(full: bool, new: pa.Table, seen: pa.Table, known: pa.Table) -> pa.Table:
    offers = _latest(new, seen, *([] if full else [known.select(_KNOWN.names)]))
    before = looked_up(offers["offer_id"], known, "offer_id")
    kept = {name: before[name] for name in ("product_id", "is_listed", "is_retired")}
    return with_columns(offers, TRACKED, **kept, change=_changes(before, offers))


def _latest(new: pa.Table, *earlier: pa.Table) -> pa.Table:
    """Return each offer's latest row, with the earliest `first_seen` of all its rows."""
    seen = pa.concat_tables([new, *filter(len, earlier)], promote_options="default")
    offer = codes(seen["offer_id"])
    count = offer.max(initial=-1) + 1
    if count == len(seen):
        return seen
    # The last run's rows have no crawl, and give way to an observation of the same time.
    timed = pa.table(
        {
            "time": seen["last_seen"],
            "crawl": seen["crawl_id"].fill_null(""),
            "revision": seen["revision"].fill_null(-1),
        }
    )
    order = values(pc.sort_indices(timed, [(name, "ascending") for name in timed.column_names]))
    last = np.zeros(count, np.int64)
    np.maximum.at(last, offer[order], np.arange(len(order)))
    first_seen = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(first_seen, offer, values(seen["first_seen"].cast(pa.int64())))
    return with_columns(seen.take(order[last]), _SEEN, first_seen=pa.array(first_seen))


def _changes(before: pa.Table, offers: pa.Table) -> Ints:
    """Return each offer's `Change`. `before` has its row in the last run, or nulls."""
    kept = flags(before["offer_id"].is_valid())
    if not kept.any():
        return np.full(len(kept), Change.CHANGED, np.int8)
    for name in (*fields_with(Role.MATCHED), "is_variant"):
        kept = kept & same(before[name], offers[name])
    kept &= same(*(pc.binary_join(each["other_names"], "\n") for each in (before, offers)))
    old, new = (values(each["price"].cast(pa.float64())) for each in (before, offers))
    is_slight = np.maximum(old, new) <= _SALE_FACTOR * np.minimum(old, new)
    found = [kept & same(before["price"], offers["price"]), kept & is_slight]
    return np.select(found, [Change.NONE, Change.REPRICED], Change.CHANGED).astype(np.int8)
