"""Finding the offers that a changed one may match, or may have matched."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import places
from shopsift.spark_batch.engines.arrow_columns import (
    HASH,
    flags,
    hashes,
    mixed,
    repeated_hashes,
    values,
    whole,
    with_columns,
)
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.blocking_keys import exact_keys_of, keys_of
from shopsift.spark_batch.matching.knn import nearest
from shopsift.spark_batch.matching.nodes import NODES, is_changed
from shopsift.spark_batch.matching.tasks import Matched
from shopsift.spark_batch.steps.states import not_retired
from shopsift.store.schemas import KEYS, texts

# `is_asked` marks the offers whose neighbours are searched for. An offer that has just retired is
# one of them, since another may take its place.
_QUERY_KEYS = pa.schema([*KEYS, ("is_asked", pa.bool_()), ("is_retired", pa.bool_())])
_EXACT = pa.schema([("value", HASH), ("shop", HASH), ("node", HASH), ("is_asked", pa.bool_())])
_PAIRS = pa.schema(texts("offer_id other_offer_id"))
_ENDS = _PAIRS.names
_NEIGHBOURS = 2
# At most this many of a shop's offers with one name, barcode or picture are matched again. They are
# enough to show that the value identifies no product.
_MOST_PER_VALUE = 50


class Likely(NamedTuple):
    # Each of these is a dataset of nodes.
    found: list[Dataset]
    # These are all the offers' keys brought up to date, and the number of valid offers.
    keys: Dataset | None
    valid: int


def likely_matches(flow: Flow, offers: Dataset, last: Matched) -> Likely:
    """Return the changed offers' likely matches.

    A store that has no keys is not searched for new neighbours, so only its prices may change.
    """
    if last.keys:
        asked = flow.keep(flow.by("offer_id", [offers, last.keys], _updated_keys, _QUERY_KEYS))
        near = nearest(flow, asked, flow.count(asked), _NEIGHBOURS)
        near = flow.map(near, lambda edges: pa.table([edges["other"]], NODES), NODES)
        keys = flow.select(flow.map(asked, not_retired), *KEYS.names)
    else:
        asked, keys = flow.keep(flow.map(offers, _exact_keys, _QUERY_KEYS)), None
        near = flow.keep(rivals_of_changed(flow, offers, last.matches))
    related = _related_to_changed(flow, offers, last.relations)
    valid = flow.totals(asked, valid=lambda table: int((~flags(table["is_retired"])).sum()))
    return Likely([_sharing_exact_keys(flow, asked, near), related], keys, valid["valid"])


def _updated_keys(offers: pa.Table, keys: pa.Table) -> pa.Table:
    """Return the last run's keys, with those of the changed offers computed again."""
    changed = offers.filter(is_changed(offers))
    kept = keys.filter(~flags(pc.is_in(keys["offer_id"], whole(changed["offer_id"]))))
    both = pa.concat_tables([kept, keys_of(changed)])
    retired = whole(changed["offer_id"].filter(changed["is_retired"]))
    is_asked, is_retired = np.arange(len(both)) >= len(kept), pc.is_in(both["offer_id"], retired)
    return with_columns(both, _QUERY_KEYS, is_asked=is_asked, is_retired=is_retired)


def _exact_keys(offers: pa.Table) -> pa.Table:
    keys = exact_keys_of(offers := not_retired(offers))
    is_asked = pc.is_in(keys["offer_id"], whole(offers["offer_id"].filter(is_changed(offers))))
    return with_columns(keys, _QUERY_KEYS, is_asked=is_asked, is_retired=np.zeros(len(keys), bool))


def rivals_of_changed(flow: Flow, offers: Dataset, matches: Dataset) -> Dataset:
    """Return the nodes of the offers that are a changed one's rival, or have one as theirs."""
    return _related_to_changed(flow, offers, flow.map(matches, _rivals, _PAIRS))


def _rivals(matches: pa.Table) -> pa.Table:
    return matches.select(["offer_id", "rival"]).drop_null().rename_columns(_ENDS)


def _sharing_exact_keys(flow: Flow, keys: Dataset, near: Dataset) -> Dataset:
    """Return the changed offers' neighbours, and all that share an exact key with either.

    Rules could link those that share an exact key, or refuse a link because of them.
    """
    exact = flow.by(["offer_id", "node"], [keys, near], _exact_values, _EXACT)
    return flow.by("value", [exact], _sharing_a_value, NODES)


def _exact_values(keys: pa.Table, near: pa.Table) -> pa.Table:
    rows, node = values(pc.list_parent_indices(keys["exact"])), hashes(keys["offer_id"])
    is_asked = flags(keys["is_asked"]) | flags(pc.is_in(pa.array(node), whole(near["node"])))
    columns = (each[rows] for each in (repeated_hashes(keys["shop"]), node, is_asked))
    return pa.table([pc.list_flatten(keys["exact"]), *columns], _EXACT)


def _sharing_a_value(exact: pa.Table) -> pa.Table:
    asked = whole(exact["value"].filter(exact["is_asked"]))
    shared = exact.filter(pc.is_in(exact["value"], asked))
    shared = shared.sort_by([(name, "ascending") for name in ("value", "shop", "node")])
    place = places(mixed(values(shared["value"]), values(shared["shop"])))
    return shared.select(["node"]).filter(flags(shared["is_asked"]) | (place < _MOST_PER_VALUE))


def _related_to_changed(flow: Flow, offers: Dataset, relations: Dataset) -> Dataset:
    """Return the nodes of the offers that were related to a changed one in the last run."""

    def both_ways(pairs: pa.Table) -> pa.Table:
        return pa.concat_tables([pairs, pairs.select(_ENDS[::-1]).rename_columns(_ENDS)])

    def others(pairs: pa.Table, offers: pa.Table) -> pa.Table:
        changed = whole(offers["offer_id"].filter(is_changed(offers)))
        pairs = pairs.filter(pc.is_in(pairs["offer_id"], changed))
        return pa.table([hashes(pairs["other_offer_id"])], NODES)

    pairs = flow.map(flow.select(relations, *_ENDS), both_ways)
    return flow.by("offer_id", [pairs, flow.select(offers, "offer_id", "change")], others, NODES)
