"""The job's first step: from observations and the last run's offers to today's offers."""

from collections import deque
from collections.abc import Mapping
from datetime import datetime, timedelta
from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.sparse import Bools, Ints
from shopsift.spark_batch.columns import codes, flags, looked_up, same, values, with_columns
from shopsift.spark_batch.engine import Dataset
from shopsift.spark_batch.flow import Flow
from shopsift.store.runs import Run
from shopsift.store.schemas import OBSERVATIONS, OFFERS, RUN_OFFERS, TEXT, TIME
from shopsift.store.segments import Segment, files_of, not_among, rows_of

# Each shop -> when its last complete crawl began.
Crawled = Mapping[str, datetime]
# Their `product_id` is the one that the last run gave them.
TRACKED = RUN_OFFERS.append(pa.field("change", pa.int8()))
_READ = OBSERVATIONS.remove(OBSERVATIONS.get_field_index("page_url"))
_SEEN = OFFERS.append(_READ.field("crawl_id")).append(_READ.field("revision"))
_MATCHED_ON = ("name", "brand", "description", "sku", "mpn", "gtin", "currency", "image_url")
# A price that moves by no more than this factor says nothing of the article: a sale does as much.
_SALE_FACTOR = 2
# So that a feed which is imported just before the night's crawl does not count as missed by it.
_SAME_NIGHT = timedelta(hours=12)
# Observations are taken so many groups at a time, or twice as many as there are offers.
_GROUPS_AT_ONCE = 20


class Change(IntEnum):
    """Since the last run, in what matching reads."""

    NONE = 0
    REPRICED = 1
    # New, altered, retired or back.
    CHANGED = 2


def read_offers(
    flow: Flow, segments: list[Segment], crawled: Crawled, last: Run | None, *, full: bool
) -> Dataset:
    """Each offer as it was last seen. Unless `full`, the last run stands for what it had read."""
    if last and not full:
        segments = not_among(segments, last.manifest()["segments"])
    known = flow.engine.read(last.files("offers") if last else [], RUN_OFFERS)
    count = last.manifest()["counts"].get("offers", 0) if last else 0
    waiting = deque(zip(segments, rows_of(segments, "observations"), strict=True))
    seen, held = flow.engine.read([], _SEEN), 0
    # Years of nights in one shuffle would cost the square of their length.
    while True:
        most = max(_GROUPS_AT_ONCE * flow.sizes.group, 2 * count, 2 * held)
        batch, rows = _taken(waiting, most)
        inputs = [flow.engine.read(files_of(batch, "observations"), _READ), seen]
        flow = flow.sized(max(count, held + rows))
        if not waiting:
            step = partial(_up_to_date, crawled, full)
            return flow.by("offer_id", [*inputs, known], step, TRACKED)
        seen = flow.keep(flow.by("offer_id", inputs, _latest, _SEEN))
        held = flow.count(seen)


def is_missed(crawled: Crawled, offers: pa.Table, slack: timedelta = timedelta(0)) -> Bools:
    """Whether a complete crawl of its shop began after it was last seen."""
    shop = pc.index_in(offers["shop"], pa.array(list(crawled), TEXT))
    since = pa.array([began - slack for began in crawled.values()], TIME).take(shop)
    return flags(pc.less(offers["last_seen"], since))


def not_retired(table: pa.Table) -> pa.Table:
    return table.filter(~flags(table["is_retired"]))


def _taken(waiting: deque[tuple[Segment, int]], most: int) -> tuple[list[Segment], int]:
    batch, rows = [], 0
    while waiting and rows < most:
        segment, size = waiting.popleft()
        batch.append(segment)
        rows += size
    return batch, rows


def _up_to_date(
    crawled: Crawled, full: bool, observations: pa.Table, seen: pa.Table, known: pa.Table
) -> pa.Table:
    offers = _latest(observations, seen, *([] if full else [known.select(OFFERS.names)]))
    before = looked_up(offers["offer_id"], known, "offer_id")
    # Each offer is matched at least once, however old it is.
    retired = is_missed(crawled, offers, _SAME_NIGHT) & flags(before["product_id"].is_valid())
    offers = with_columns(offers, RUN_OFFERS, product_id=before["product_id"], is_retired=retired)
    return with_columns(offers, TRACKED, change=_changes(before, offers))


def _latest(observations: pa.Table, *earlier: pa.Table) -> pa.Table:
    time = observations["observed_at"]
    no_ids = pa.nulls(len(time), TEXT)
    seen = with_columns(observations, _SEEN, product_id=no_ids, first_seen=time, last_seen=time)
    seen = pa.concat_tables([seen, *filter(len, earlier)], promote_options="default")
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
    kept = flags(before["offer_id"].is_valid())
    if not kept.any():
        return np.full(len(kept), Change.CHANGED, np.int8)
    for name in (*_MATCHED_ON, "is_variant", "is_retired"):
        kept = kept & same(before[name], offers[name])
    kept &= same(*(pc.binary_join(each["other_names"], "\n") for each in (before, offers)))
    old, new = (values(each["price"].cast(pa.float64())) for each in (before, offers))
    is_slight = np.maximum(old, new) <= _SALE_FACTOR * np.minimum(old, new)
    found = [kept & same(before["price"], offers["price"]), kept & is_slight]
    return np.select(found, [Change.NONE, Change.REPRICED], Change.CHANGED).astype(np.int8)
