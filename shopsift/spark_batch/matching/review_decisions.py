"""Review decisions in the job. They are made by hand, so few enough to send to every task."""

from collections.abc import Collection
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Bools
from shopsift.dedup.products.clustering.review_decisions import Decisions, decided_links, offers_in
from shopsift.spark_batch.engines.arrow_columns import HASH, flags, values, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.records import LINKS, links_table, records_in
from shopsift.spark_batch.steps.latest_offers import Change
from shopsift.store.schemas import TEXT

_SIZES = pa.schema([("partition", HASH), ("offers", pa.int64()), ("decided", pa.int64())])


def mark_reviewed(flow: Flow, offers: Dataset, pairs: Collection[tuple[str, str]]) -> Dataset:
    """Mark as changed only the offers of `pairs`, whose decisions differ from the last run's."""
    ids = offers_in(pairs)

    def marked(offers: pa.Table) -> pa.Table:
        change = np.where(_is_among(ids, offers), Change.CHANGED, Change.NONE)
        return with_columns(offers, offers.schema, change=change.astype(np.int8))

    return flow.map(offers, marked)


def review_links(flow: Flow, records: Dataset, decisions: Decisions) -> list[Dataset]:
    """Return the links of the must-link decisions, as a list of one dataset or none."""
    ids = offers_in(pair for pair, same in decisions.items() if same)
    if not ids:
        return []
    decided = flow.map(records, lambda table: table.filter(_is_among(ids, table)))
    return [flow.together([decided], partial(_links, decisions), LINKS)]


def reviewed_partitions(flow: Flow, listings: Dataset, decisions: Decisions) -> list[int]:
    """Return the partitions with the greatest share of reviewed offers, up to two tasks' worth."""
    if not decisions:
        return []
    sizes = flow.select(listings, "offer_id", "partition")
    sizes = flow.by("partition", [sizes], partial(_sizes, offers_in(decisions)), _SIZES)
    found = flow.engine.collect(sizes)
    names, offers, decided = (values(column) for column in found.columns)
    order = np.lexsort((names, offers / decided))
    return list(names[order][np.cumsum(offers[order]) <= 2 * flow.sizes.task].tolist())


def _is_among(ids: list[str], table: pa.Table) -> Bools:
    return flags(pc.is_in(table["offer_id"], pa.array(ids, TEXT)))


def _links(decisions: Decisions, records: pa.Table) -> pa.Table:
    return links_table(decided_links(decisions, records_in(records)))


def _sizes(ids: list[str], listings: pa.Table) -> pa.Table:
    listings = listings.append_column("decided", [_is_among(ids, listings).astype(np.int64)])
    sizes = listings.group_by("partition").aggregate([([], "count_all"), ("decided", "sum")])
    return sizes.rename_columns(_SIZES.names).filter(pc.field("decided") > 0)
