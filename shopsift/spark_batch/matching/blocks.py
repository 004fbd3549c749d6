"""Blocks as match tasks, spread evenly over the groups."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Ints
from shopsift.dedup.products.blocking.block_split import assigned, match_tasks
from shopsift.spark_batch.engines.arrow_columns import HASH, mixed, table_of, values, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset, Router, Step
from shopsift.spark_batch.matching.tfidf import SKETCHES

# An offer is found by those whose `away` is its `home`. Inside one sub-block the two are equal.
_PLACE = [("home", HASH), ("away", HASH), ("group", pa.int32())]
PLACED = pa.schema([*_PLACE, *list(SKETCHES)[:-1]])
_SIZES = pa.schema([("block", HASH), ("offers", pa.int64())])
# Where each sub-block's offers go.
_PLACES = pa.schema([("sub_block", HASH), *_PLACE])


class _Plan(NamedTuple):
    groups: int
    # The large blocks, and the number of sub-blocks of each.
    blocks: pa.Array
    splits: Ints
    places: pa.Table


def in_blocks(flow: Flow, sketches: Dataset, step: Step, to: pa.Schema) -> Dataset:
    """`step` gets the `PLACED` offers of some match tasks."""
    counted = flow.map(sketches, _sizes, _SIZES)
    sub_block = flow.sizes.sub_block
    large = flow.engine.collect(flow.by("block", [counted], partial(_over, sub_block), _SIZES))
    # An offer is in several blocks.
    plan = _plan(large.sort_by("block"), sub_block, 2 * flow.groups)
    placed = flow.map(sketches, partial(_placed, plan), PLACED)
    router = Router(plan.groups, lambda table: values(table["group"]))
    return flow.engine.by_key([(placed, router)], step, to)


def _sizes(sketches: pa.Table) -> pa.Table:
    counts = pc.value_counts(pc.list_flatten(sketches["blocks"]))
    return pa.table(counts.flatten(), _SIZES)


def _over(most: int, sizes: pa.Table) -> pa.Table:
    totals = sizes.group_by("block", use_threads=False).aggregate([("offers", "sum")])
    return totals.rename_columns(_SIZES.names).filter(pc.field("offers") > most)


def _plan(large: pa.Table, sub_block: int, groups: int) -> _Plan:
    """Small blocks are many, so their hashes spread them. This shares out the large ones."""
    sizes = values(large["offers"])
    splits = -(-sizes // sub_block)
    tasks = [
        (mixed(block, np.arange(split)).tolist(), list(match_tasks([size // split] * split)))
        for block, size, split in zip(values(large["block"]), sizes, splits, strict=True)
    ]
    chosen = iter(assigned([task.pairs for _, its in tasks for task in its], groups))
    places = defaultdict(list)
    for names, its in tasks:
        for one, other, _ in its:
            group = next(chosen)
            for own, far in {(one, other), (other, one)}:
                places[names[own]].append((names[own] ^ far, names[far] ^ own, group))
    rows = ((name, *place) for name, its in places.items() for place in its)
    return _Plan(groups, large["block"].combine_chunks(), splits, table_of(rows, _PLACES))


def _placed(plan: _Plan, sketches: pa.Table) -> pa.Table:
    rows = values(pc.list_parent_indices(sketches["blocks"]))
    blocks = pc.list_flatten(sketches["blocks"])
    large = values(pc.index_in(blocks, plan.blocks).fill_null(-1))
    blocks, is_split = values(blocks), large >= 0
    own = blocks[~is_split]
    group = (own % np.uint64(plan.groups)).astype(np.int32)
    small = pa.table({"home": own, "away": own, "group": group, "row": rows[~is_split]})

    rows, blocks, splits = rows[is_split], blocks[is_split], plan.splits[large[is_split]]
    number = mixed(values(sketches["node"])[rows], blocks) % splits.astype(np.uint64)
    split = pa.table({"sub_block": mixed(blocks, number), "row": rows})
    split = split.join(plan.places, "sub_block", use_threads=False).select(small.column_names)
    places = pa.concat_tables([small, split])
    offers = sketches.drop_columns("blocks").take(places["row"])
    return with_columns(offers, PLACED, **{name: places[name] for name, _ in _PLACE})
