"""Possible matches and other packs as pairs of offers, from a task's result to a dataset."""

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.spark_batch.engines.arrow_columns import whole
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.store.schemas import MATCHES, RELATED_OFFERS

# A task returns one table, so each offer's row carries the relations that start from it.
EXPLAINED = MATCHES.append(pa.field("relations", pa.list_(pa.struct(RELATED_OFFERS))))


def matches_and_relations(flow: Flow, explained: Dataset) -> tuple[Dataset, Dataset]:
    """Split a dataset of `EXPLAINED` into one of `MATCHES` and one of `RELATED_OFFERS`."""
    explained = flow.keep(explained)
    return flow.select(explained, *MATCHES.names), flow.map(explained, _relations, RELATED_OFFERS)


def _relations(explained: pa.Table) -> pa.Table:
    return pa.table(whole(pc.list_flatten(explained["relations"])).flatten(), RELATED_OFFERS)
