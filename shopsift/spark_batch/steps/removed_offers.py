"""Keeping the product ids of removed offers from run to run, and giving them back."""

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.spark_batch.engines.arrow_columns import flags, looked_up, whole, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.store.runs import Run
from shopsift.store.schemas import MATCHES, OFFERS, REMOVED_OFFERS

_IDS = pa.schema(map(OFFERS.field, ("offer_id", "product_id", "shop")))
_CONFIDENCES = pa.schema(map(MATCHES.field, ("offer_id", "confidence")))


def every_id(flow: Flow, run: Run) -> Dataset:
    """Return a row of `REMOVED_OFFERS` for each of a run's offers, be it removed or not."""
    inputs = [
        flow.engine.read(run.files("offers"), _IDS),
        flow.engine.read(run.files("matches"), _CONFIDENCES),
        flow.engine.read(run.files("removed_offers"), REMOVED_OFFERS),
    ]
    return flow.keep(flow.by("offer_id", inputs, _every_id, REMOVED_OFFERS))


def with_former_ids(flow: Flow, offers: Dataset, ids: Dataset) -> Dataset:
    """Return the offers, each with the product id that it has in `ids`, or with none."""
    return flow.by("offer_id", [offers, ids], _with_former_ids, offers.schema)


def left_out(flow: Flow, ids: Dataset, offers: Dataset) -> Dataset:
    """Return those rows of `ids` that are about none of the offers."""
    return flow.by("offer_id", [ids, flow.select(offers, "offer_id")], _left_out, REMOVED_OFFERS)


def following_merges(flow: Flow, ids: Dataset, changes: Dataset) -> Dataset:
    """Return `ids` with each merged product's replaced, since that is never used again."""
    return flow.by("product_id", [ids, changes], _following_merges, REMOVED_OFFERS)


def _every_id(offers: pa.Table, matches: pa.Table, removed: pa.Table) -> pa.Table:
    confidence = looked_up(offers["offer_id"], matches, "offer_id")["confidence"]
    return pa.concat_tables([with_columns(offers, REMOVED_OFFERS, confidence=confidence), removed])


def _with_former_ids(offers: pa.Table, ids: pa.Table) -> pa.Table:
    former = looked_up(offers["offer_id"], ids, "offer_id")["product_id"]
    return with_columns(offers, offers.schema, product_id=former)


def _left_out(ids: pa.Table, offers: pa.Table) -> pa.Table:
    return ids.filter(~flags(pc.is_in(ids["offer_id"], whole(offers["offer_id"]))))


def _following_merges(ids: pa.Table, changes: pa.Table) -> pa.Table:
    merges = changes.filter(pc.field("change") == "merged")
    new = looked_up(ids["product_id"], merges, "product_id")["new_product_id"]
    return with_columns(ids, REMOVED_OFFERS, product_id=pc.coalesce(new, ids["product_id"]))
