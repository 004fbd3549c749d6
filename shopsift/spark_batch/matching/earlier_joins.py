"""The model's joins in the last run, on their way to the tasks that match some offers again."""

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.clustering.earlier_joins import EarlierJoins
from shopsift.dedup.products.reasons import RULES
from shopsift.spark_batch.engines.arrow_columns import looked_up, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.steps.latest_offers import Change
from shopsift.store.schemas import MATCHES, texts

# There is a row for each unchanged offer. `matched_to` is null unless the model joined it.
EARLIER = pa.schema([*texts("offer_id product_id matched_to"), MATCHES.field("confidence")])
_ENDS = ["left_offer_id", "right_offer_id"]


def earlier_joins(flow: Flow, offers: Dataset, matches: Dataset) -> Dataset:
    """Return the `EARLIER` rows of the offers, from the last run's matches."""
    return flow.by("offer_id", [offers, matches], _earlier, EARLIER)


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
    return EarlierJoins(dict(products), joins)


def _earlier(offers: pa.Table, matches: pa.Table) -> pa.Table:
    offers = offers.filter(pc.field("change") != Change.CHANGED.value)
    found = looked_up(offers["offer_id"], matches, "offer_id")
    # Rules and reviews make their links anew, and may no longer make them.
    is_by_rule = pc.match_substring_regex(found["reasons"], f"^({'|'.join(RULES.values())})(,|$)")
    matched_to = pc.if_else(is_by_rule, None, found["matched_to"])
    return with_columns(offers, EARLIER, matched_to=matched_to, confidence=found["confidence"])
