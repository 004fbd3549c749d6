"""Each offer's keys as a TF-IDF vector, and the blocks in which it is compared with others."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import places
from shopsift.dedup.arrays.sparse import Ints
from shopsift.spark_batch.engines.arrow_columns import (
    HASH,
    flags,
    hashes,
    lists,
    looked_up,
    repeated_hashes,
    values,
    whole,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset, Router

VECTORS = pa.schema(
    [
        # These are hashes of the offer's id, of its shop, and of all its keys together.
        *((name, HASH) for name in ("node", "shop", "wording")),
        # This says whether the offer's neighbours are searched for. Any offer may be found.
        ("is_asked", pa.bool_()),
        ("keys", pa.list_(pa.uint32())),
        # Weights are integers, so their sums do not depend on order. A vector's length is 1,000.
        ("weights", pa.list_(pa.int16())),
        ("blocks", pa.list_(HASH)),
    ]
)
# A row says how many of one group's offers have a key, and their lowest and highest shop hash.
_USES = pa.schema(
    [("key", HASH), ("group", pa.int32()), ("offers", pa.int32()), ("low", HASH), ("high", HASH)]
)
_TOTALS = pa.schema([*list(_USES)[:3], ("in_two_shops", pa.bool_())])
_MOST_BLOCKS = 5
# A key that more offers than this have makes a block only together with another key.
_RARE = 300


def sketches(flow: Flow, keys: Dataset, count: int) -> Dataset:
    """Return the `VECTORS` of a kept dataset of `count` offers' `KEYS`.

    If the dataset has a column `is_asked`, it is passed on. Otherwise all offers are queries.
    """
    uses = flow.map(keys, partial(_uses, flow.groups), _USES)
    totals = flow.by("key", [uses], _totals, _TOTALS)
    back = Router(flow.groups, lambda table: values(table["group"]))
    inputs = [(keys, flow.router("offer_id")), (totals, back)]
    return flow.keep(flow.engine.by_key(inputs, partial(_vectorise, count), VECTORS))


def _flatten(keys: pa.Table) -> tuple[Ints, Ints, Ints]:
    """Return the row and the key's number for each use of a key, and the hash of each key."""
    encoded = whole(pc.list_flatten(keys["keys"])).dictionary_encode()
    rows = values(pc.list_parent_indices(keys["keys"]))
    return rows, values(encoded.indices), hashes(encoded.dictionary)


def _uses(groups: int, keys: pa.Table) -> pa.Table:
    rows, numbers, hashed = _flatten(keys)
    group = (hashes(keys["offer_id"]) % np.uint64(groups)).astype(np.int32)
    uses = pa.table(
        {"key": hashed[numbers], "group": group[rows], "shop": repeated_hashes(keys["shop"])[rows]}
    )
    figures = [([], "count_all"), ("shop", "min"), ("shop", "max")]
    counted = uses.group_by(["key", "group"], use_threads=False).aggregate(figures)
    return counted.rename_columns(_USES.names).cast(_USES)


def _totals(uses: pa.Table) -> pa.Table:
    figures = [("offers", "sum"), ("low", "min"), ("high", "max")]
    totals = uses.group_by("key", use_threads=False).aggregate(figures)
    # Most keys are used once, and those need not be sent back to their group.
    uses = uses.join(totals.filter(pc.field("offers_sum") > 1), "key", join_type="inner")
    in_two_shops = pc.not_equal(uses["low_min"], uses["high_max"])
    return pa.table([uses["key"], uses["group"], uses["offers_sum"], in_two_shops], _TOTALS)


def _vectorise(count: int, keys: pa.Table, totals: pa.Table) -> pa.Table:
    rows, numbers, hashed = _flatten(keys)
    known = looked_up(pa.array(hashed), totals, "key")
    key, uses = hashed[numbers], values(known["offers"].fill_null(1))[numbers]
    weights = np.log((count + 100) / uses)
    weights *= 1000 / np.sqrt(np.bincount(rows, weights**2))[rows]
    wording = np.zeros(len(keys), np.uint64)
    np.add.at(wording, rows, key)
    shared, across = uses > 1, flags(known["in_two_shops"])[numbers]
    asked = keys["is_asked"] if "is_asked" in keys.column_names else np.ones(len(keys), bool)
    columns = [
        *(hashes(keys["offer_id"]), repeated_hashes(keys["shop"]), wording, asked),
        lists(rows[shared], key[shared].astype(np.uint32), len(keys)),
        lists(rows[shared], weights[shared].round().astype(np.int16), len(keys)),
        lists(*_blocks(rows[across], key[across], uses[across], wording), len(keys)),
    ]
    return pa.table(columns, VECTORS)


def _blocks(rows: Ints, key: Ints, uses: Ints, wording: Ints) -> tuple[Ints, Ints]:
    """Return rows and their blocks: an offer's rarest keys, then pairs of its next three."""
    order = np.argsort(rows << 32 | uses, kind="stable")
    rows, key, uses = rows[order], key[order], uses[order]
    is_alone = np.bincount(rows)[rows] == 1
    single = (uses <= _RARE) | is_alone
    found = [(rows[single], key[single])]
    rows, key = rows[~single], key[~single]
    place = places(rows)
    for first, second in ((0, 1), (0, 2), (1, 2)):
        at = np.flatnonzero(place == second)
        found.append((rows[at], key[at] + key[at - second + first]))
    # An offer that shares no key with another shop may still be repeated in its own.
    lone = np.setdiff1d(np.arange(len(wording)), np.concatenate([each for each, _ in found]))
    rows, blocks = map(np.concatenate, zip(*found, (lone, wording[lone]), strict=True))
    order = np.argsort(rows, kind="stable")
    order = order[places(rows[order]) < _MOST_BLOCKS]
    return rows[order], blocks[order]
