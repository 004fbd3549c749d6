"""The model's joins in the last run, on their way to the tasks that match some offers again."""

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.clustering.earlier_joins import EarlierJoins
from shopsift.dedup.products.reasons import RULES
from shopsift.spark_batch.engines.arrow_columns import flags, looked_up, whole, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.nodes import is_changed
from shopsift.spark_batch.steps.states import not_retired
from shopsift.store.schemas import MATCHES, texts

# There is a row for each unchanged offer. `matched_to` is null unless the model joined it.
# `is_intact` says that no other offer of its product has changed either.
_UNCHANGED = pa.schema([*texts("offer_id product_id"), ("is_intact", pa.bool_())])
EARLIER = pa.schema([*_UNCHANGED, *texts("matched_to"), MATCHES.field("confidence")])
_ENDS = ["left_offer_id", "right_offer_id"]


def earlier_joins(flow: Flow, offers: Dataset, matches: Dataset) -> Dataset:
    """Return the `EARLIER` rows of whole products' offers, from the last run's matches."""
    offers = flow.select(offers, "offer_id", "product_id", "change", "is_retired")
    unchanged = flow.by("product_id", [offers], _unchanged, _UNCHANGED)
    return flow.by("offer_id", [unchanged, matches], _earlier, EARLIER)


def with_earlier_joins(flow: Flow, links: Dataset, earlier: Dataset) -> Dataset:
    """Return the ends of the rules' links, and of the model's earlier joins."""

    def ends(earlier: pa.Table) -> pa.Table:
        return earlier.select(["offer_id", "matched_to"]).drop_null().rename_columns(_ENDS)

    links = flow.select(links, *_ENDS)
    return flow.union(links, flow.map(earlier, ends, links.schema), by=_ENDS[0])


def joins_in(earlier: pa.Table) -> EarlierJoins:
    products = zip(*earlier.select(["offer_id", "product_id"]).to_pydict().values(), strict=True)
    joined = earlier.select(["offer_id", "matched_to", "confidence"]).drop_null()
    joins = sorted(zip(*joined.to_pydict().values(), strict=True))
    intact = earlier["product_id"].filter(earlier["is_intact"])
    return EarlierJoins(dict(products), joins, set(intact.to_pylist()))


def _unchanged(offers: pa.Table) -> pa.Table:
    altered = whole(offers["product_id"].filter(is_changed(offers)))
    offers = not_retired(offers.filter(~is_changed(offers)))
    is_intact = ~flags(pc.is_in(offers["product_id"], altered))
    return with_columns(offers, _UNCHANGED, is_intact=is_intact)


def _earlier(offers: pa.Table, matches: pa.Table) -> pa.Table:
    found = looked_up(offers["offer_id"], matches, "offer_id")
    # Rules and reviews make their links anew, and may no longer make them.
    is_by_rule = pc.match_substring_regex(found["reasons"], f"^({'|'.join(RULES.values())})(,|$)")
    matched_to = pc.if_else(is_by_rule, None, found["matched_to"])
    return with_columns(offers, EARLIER, matched_to=matched_to, confidence=found["confidence"])
