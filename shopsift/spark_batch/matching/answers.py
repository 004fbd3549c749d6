"""Applies new and withdrawn answers to the last run's matches, in the products concerned."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.clustering.corrections import Matches, Withdrawn, corrected
from shopsift.dedup.products.clustering.review_decisions import Decisions
from shopsift.dedup.products.explanations import MatchExplanation
from shopsift.spark_batch.engines.arrow_columns import looked_up, table_of, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching import incremental
from shopsift.spark_batch.matching.nodes import among, nodes_of
from shopsift.spark_batch.matching.review_decisions import mark_reviewed
from shopsift.spark_batch.matching.tasks import Matched, Matching
from shopsift.spark_batch.steps.states import not_retired
from shopsift.store.applied_decisions import Changes
from shopsift.store.schemas import MATCHES


def apply_answers(
    flow: Flow, matching: Matching, offers: Dataset, last: Matched, review: Changes
) -> tuple[Matched, int]:
    """Return `last` as the answers correct it, and how many offers were matched again for that."""
    clustered = flow.by("offer_id", [offers, last.matches], _in_their_clusters, offers.schema)
    marked = flow.keep(mark_reviewed(flow, flow.map(clustered, not_retired), review.pairs))
    if last.keys:
        new, count = incremental.match_changes(flow, matching, marked, last)
    else:
        new = matching.match_all(flow, marked, count := flow.count(marked))
    concerned = flow.keep(incremental.with_their_products(flow, marked))
    withdrawn = [
        Withdrawn(each.left_id, each.right_id, each.were_one, each.kept, each.is_out)
        for each in review.taken_back
    ]
    tables = (flow.select(marked, "offer_id"), last.matches, new.matches)
    inputs = [among(flow, each, concerned) for each in tables]
    found = flow.together(inputs, partial(_corrected, matching.decisions, withdrawn), MATCHES)
    everyone = nodes_of(flow, marked)
    return new._replace(
        matches=incremental.updated_matches(flow, last.matches, found, concerned),
        relations=incremental.updated_relations(
            flow, last.relations, new.relations, everyone, concerned
        ),
    ), count


def _in_their_clusters(offers: pa.Table, matches: pa.Table) -> pa.Table:
    """Name each offer's product by its cluster, which this run may have changed already."""
    leaders = looked_up(offers["offer_id"], matches, "offer_id")["leader"]
    return with_columns(offers, offers.schema, product_id=pc.coalesce(leaders, offers["offer_id"]))


def _corrected(
    decisions: Decisions, withdrawn: list[Withdrawn], offers: pa.Table, old: pa.Table, new: pa.Table
) -> pa.Table:
    def by_offer(matches: pa.Table) -> Matches:
        alone = {each: MatchExplanation(each, each) for each in offers["offer_id"].to_pylist()}
        return alone | {row["offer_id"]: MatchExplanation(**row) for row in matches.to_pylist()}

    rows = corrected(by_offer(old), by_offer(new), decisions, withdrawn)
    return table_of((each[: len(MATCHES)] for each in rows), MATCHES)
