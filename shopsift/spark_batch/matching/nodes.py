"""Sets of offers as datasets of nodes, which are the hashes of their ids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Bools
from shopsift.spark_batch.engines.arrow_columns import (
    HASH,
    flags,
    hashes,
    values,
    whole,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.steps.latest_offers import Change

NODES = pa.schema([("node", HASH)])


def nodes_of(flow: Flow, offers: Dataset) -> Dataset:
    return flow.map(offers, lambda each: pa.table([hashes(each["offer_id"])], NODES), NODES)


def is_changed(offers: pa.Table) -> Bools:
    return np.asarray(values(offers["change"]) == Change.CHANGED)


def is_among(table: pa.Table, nodes: pa.Table, column: str = "offer_id") -> Bools:
    return flags(pc.is_in(pa.array(hashes(table[column])), whole(nodes["node"])))


def among(flow: Flow, dataset: Dataset, nodes: Dataset) -> Dataset:
    """Return the rows of the offers whose hashed ids are among `nodes`."""

    def step(table: pa.Table, nodes: pa.Table) -> pa.Table:
        return table.filter(is_among(table, nodes))

    return flow.by(["offer_id", "node"], [dataset, nodes], step, dataset.schema)
