"""The job's first step: from observations and the last run's offers to today's offers."""

from enum import IntEnum
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.sparse import Ints
from shopsift.spark_batch.columns import codes, flags, same, values, whole, with_columns
from shopsift.spark_batch.engine import Dataset
from shopsift.spark_batch.flow import Flow
from shopsift.store.runs import Run
from shopsift.store.schemas import OBSERVATIONS, OFFERS, TEXT
from shopsift.store.segments import Segment, files_of, not_among, rows_of

# Their `product_id` is the one that the last run gave them.
TRACKED = OFFERS.append(pa.field("change", pa.int8()))
_READ = OBSERVATIONS.remove(OBSERVATIONS.get_field_index("page_url"))
_SEEN = OFFERS.append(_READ.field("crawl_id")).append(_READ.field("revision"))
_MATCHED_ON = ("name", "brand", "description", "sku", "mpn", "gtin", "currency", "image_url")
# The most by which a price moves, as a factor, without saying anything of the article: a sale does.
_SLIGHT = 2


class Change(IntEnum):
    """Since the last run, in what matching reads."""

    NONE = 0
    REPRICED = 1
    NEW_OR_ALTERED = 2


def read_offers(flow: Flow, segments: list[Segment], last: Run | None, *, full: bool) -> Dataset:
    """Each offer as it was last seen. Unless `full`, the last run stands for what it had read."""
    if last and not full:
        segments = not_among(segments, last.manifest()["segments"])
    observations = flow.engine.read(files_of(segments, "observations"), _READ)
    known = flow.engine.read(last.files("offers") if last else [], OFFERS)
    count = last.manifest()["counts"].get("offers", 0) if last else 0
    flow = flow.sized(max(count, rows_of(segments, "observations")))
    return flow.by("offer_id", [observations, known], partial(_up_to_date, full), TRACKED)


def _up_to_date(full: bool, observations: pa.Table, known: pa.Table) -> pa.Table:
    time = observations["observed_at"]
    no_ids = pa.nulls(len(time), TEXT)
    seen = with_columns(observations, _SEEN, product_id=no_ids, first_seen=time, last_seen=time)
    if not full:
        seen = pa.concat_tables([known, seen], promote_options="default")
    offers = _latest(seen)
    before = known.take(pc.index_in(offers["offer_id"], whole(known["offer_id"])))
    change = _changes(before, offers)
    return with_columns(offers, TRACKED, product_id=before["product_id"], change=change)


def _latest(seen: pa.Table) -> pa.Table:
    offer = codes(seen["offer_id"])
    count = offer.max(initial=-1) + 1
    if count == len(seen):
        return seen
    # The last run's rows have no crawl, and give way to an observation of the same time.
    keys = [(name, "ascending") for name in ("last_seen", "crawl", "revision")]
    timed = seen.select(["last_seen", "revision"]).append_column(
        "crawl", seen["crawl_id"].fill_null("")
    )
    timed = timed.set_column(1, "revision", timed["revision"].fill_null(-1))
    order = values(pc.sort_indices(timed, keys))
    last = np.zeros(count, np.int64)
    np.maximum.at(last, offer[order], np.arange(len(order)))
    first_seen = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(first_seen, offer, values(seen["first_seen"].cast(pa.int64())))
    return with_columns(seen.take(order[last]), OFFERS, first_seen=pa.array(first_seen))


def _changes(before: pa.Table, offers: pa.Table) -> Ints:
    kept = flags(before["offer_id"].is_valid())
    if not kept.any():
        return np.full(len(kept), Change.NEW_OR_ALTERED, np.int8)
    for name in (*_MATCHED_ON, "is_variant"):
        kept = kept & same(before[name], offers[name])
    kept &= same(*(pc.binary_join(each["other_names"], "\n") for each in (before, offers)))
    old, new = (values(each["price"].cast(pa.float64())) for each in (before, offers))
    is_slight = np.maximum(old, new) <= _SLIGHT * np.minimum(old, new)
    found = [kept & same(before["price"], offers["price"]), kept & is_slight]
    return np.select(found, [Change.NONE, Change.REPRICED], Change.NEW_OR_ALTERED).astype(np.int8)
