"""The counts of a run, which its manifest keeps."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.record import Relation
from shopsift.spark_batch.engines.arrow_columns import flags
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.steps.latest_offers import Change
from shopsift.store.fs.atomic import StorePath
from shopsift.store.schemas import PRODUCTS


def count_offers(flow: Flow, offers: Dataset) -> dict[str, int]:
    return flow.totals(
        offers,
        offers=len,
        unlisted=partial(_count_equal, "has_left", True),
        retired=partial(_count_equal, "is_retired", True),
        changed=partial(_count_equal, "change", Change.CHANGED.value),
        repriced=partial(_count_equal, "change", Change.REPRICED.value),
    )


def count_changed(flow: Flow, offers: Dataset) -> int:
    return flow.totals(offers, n=partial(_count_equal, "change", Change.CHANGED.value))["n"]


def count_products(flow: Flow, files: list[StorePath], relations: Dataset) -> dict[str, int]:
    counts = flow.totals(
        flow.engine.read(files, pa.schema([PRODUCTS.field("shop_count")])),
        products=len,
        in_several_shops=lambda table: len(table) - _count_equal("shop_count", 1, table),
    )
    possible = partial(_count_equal, "relation", Relation.POSSIBLE.value)
    return counts | flow.totals(relations, possible=possible)


def count_id_changes(flow: Flow, changes: Dataset) -> dict[str, int]:
    kinds = {kind: partial(_count_equal, "change", kind) for kind in ("merged", "split")}
    return flow.totals(changes, **kinds)


def _count_equal(column: str, value: object, table: pa.Table) -> int:
    return int(flags(pc.equal(table[column], value)).sum())
