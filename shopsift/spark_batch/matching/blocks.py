"""BlockSplit on an engine: blocks are cut into match tasks, and those spread over the groups."""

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
from shopsift.spark_batch.matching.tfidf import VECTORS

# A row is found by the rows whose `away` is its `home`. The two are equal in a task that compares a
# block or sub-block with itself.
_PLACE = [("home", HASH), ("away", HASH), ("group", pa.int32())]
PLACED = pa.schema([*_PLACE, *list(VECTORS)[:-1]])
_SIZES = pa.schema([("block", HASH), ("offers", pa.int64())])
# A sub-block has a row here for each match task that it takes part in.
_PLACES = pa.schema([("sub_block", HASH), *_PLACE])


class _Plan(NamedTuple):
    groups: int
    # These are the large blocks, and the number of sub-blocks of each.
    blocks: pa.Array
    splits: Ints
    places: pa.Table


def in_blocks(flow: Flow, vectors: Dataset, step: Step, to: pa.Schema) -> Dataset:
    """Call `step` on each group's share of the match tasks, as a table of `PLACED` rows."""
    counted = flow.map(vectors, _block_sizes, _SIZES)
    sub_block = flow.sizes.sub_block
    large = flow.engine.collect(
        flow.by("block", [counted], partial(_larger_than, sub_block), _SIZES)
    )
    # An offer is in several blocks, so the rows need more groups than the offers do.
    plan = _plan(large.sort_by("block"), sub_block, 2 * flow.groups)
    placed = flow.map(vectors, partial(_place, plan), PLACED)
    router = Router(plan.groups, lambda table: values(table["group"]))
    return flow.engine.by_key([(placed, router)], step, to)


def _block_sizes(vectors: pa.Table) -> pa.Table:
    counts = pc.value_counts(pc.list_flatten(vectors["blocks"]))
    return pa.table(counts.flatten(), _SIZES)


def _larger_than(most: int, sizes: pa.Table) -> pa.Table:
    totals = sizes.group_by("block", use_threads=False).aggregate([("offers", "sum")])
    return totals.rename_columns(_SIZES.names).filter(pc.field("offers") > most)


def _plan(large: pa.Table, sub_block: int, groups: int) -> _Plan:
    """Share out the large blocks' match tasks. Small blocks are many, so hashing spreads them."""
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


def _place(plan: _Plan, vectors: pa.Table) -> pa.Table:
    """Return a copy of each offer's vector for each match task that it takes part in."""
    rows = values(pc.list_parent_indices(vectors["blocks"]))
    blocks = pc.list_flatten(vectors["blocks"])
    large = values(pc.index_in(blocks, plan.blocks).fill_null(-1))
    blocks, is_split = values(blocks), large >= 0
    own = blocks[~is_split]
    group = (own % np.uint64(plan.groups)).astype(np.int32)
    small = pa.table({"home": own, "away": own, "group": group, "row": rows[~is_split]})

    rows, blocks, splits = rows[is_split], blocks[is_split], plan.splits[large[is_split]]
    number = mixed(values(vectors["node"])[rows], blocks) % splits.astype(np.uint64)
    split = pa.table({"sub_block": mixed(blocks, number), "row": rows})
    split = split.join(plan.places, "sub_block", use_threads=False).select(small.column_names)
    places = pa.concat_tables([small, split])
    offers = vectors.drop_columns("blocks").take(places["row"])
    return with_columns(offers, PLACED, **{name: places[name] for name, _ in _PLACE})
