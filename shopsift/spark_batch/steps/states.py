"""Giving each offer its state, and retiring those that their shops no longer show."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.spark_batch.engines.arrow_columns import Column, flags, values, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.steps.latest_offers import TRACKED, Change
from shopsift.store.offer_states import State, Today, currency_order
from shopsift.store.schemas import TEXT, TIME, texts

# An offer has left if it is gone, or stale although its shop has been read since. The offers of a
# shop that is merely silent have not left, and are still matched.
WITH_STATES = TRACKED.append(pa.field("has_left", pa.bool_()))
_TOTALS = pa.schema(
    [*texts("shop currency own_list"), ("latest", TIME), ("due_at", TIME), ("prices", pa.int64())]
)


class Survey(NamedTuple):
    """What the states and the cheapest offers depend on, of the store as a whole."""

    # This maps each shop to the time of its latest observation that counts.
    latest: Mapping[str, datetime]
    # This does the same for each of `Today.own_lists`.
    latest_of_lists: Mapping[str, datetime]
    currencies: list[str | None]
    # This is the earliest time of anything that does not count yet.
    next_due: datetime | None


def survey(flow: Flow, offers: Dataset, today: Today) -> Survey:
    rows = flow.engine.collect(flow.map(offers, partial(_totals, today), _TOTALS)).to_pylist()
    latest: dict[str, datetime] = {}
    of_lists: dict[str, datetime] = {}
    prices = Counter[str | None]()
    for row in rows:
        prices[row["currency"]] += row["prices"]
        if time := row["latest"]:
            latest[row["shop"]] = max(time, latest.get(row["shop"], time))
            if own_list := row["own_list"]:
                of_lists[own_list] = max(time, of_lists.get(own_list, time))
    next_due = min((row["due_at"] for row in rows if row["due_at"]), default=None)
    return Survey(latest, of_lists, currency_order(prices), next_due)


def with_states(flow: Flow, offers: Dataset, today: Today, found: Survey) -> Dataset:
    """Return the offers with `state` and `is_retired` brought up to date.

    A retired offer is one that has left, and takes no more part in matching.
    """
    return flow.map(offers, partial(_with_states, today, found), WITH_STATES)


def not_retired(table: pa.Table) -> pa.Table:
    return table.filter(~flags(table["is_retired"]))


def _totals(today: Today, offers: pa.Table) -> pa.Table:
    counts = pc.less(offers["last_seen"], pa.scalar(today.cutoff, TIME))
    table = offers.select(["shop", "currency", "due_at", "price"])
    table = table.append_column("seen", pc.if_else(counts, offers["last_seen"], None))
    table = table.append_column("own_list", today.own_lists(offers["shop"], offers["source"]))
    totals = table.group_by(["shop", "currency", "own_list"], use_threads=False).aggregate(
        [("seen", "max"), ("due_at", "min"), ("price", "count")]
    )
    return totals.rename_columns(_TOTALS.names).cast(_TOTALS)


def _looked_up(latest: Mapping[str, datetime], keys: Column) -> Column:
    times = pa.array(list(latest.values()), TIME)
    return times.take(pc.index_in(keys, pa.array(list(latest), TEXT)))


def _with_states(today: Today, found: Survey, offers: pa.Table) -> pa.Table:
    of_list = _looked_up(found.latest_of_lists, today.own_lists(offers["shop"], offers["source"]))

    def states_at(latest: Column) -> pa.Array:
        is_gone, latest = offers["gone_at"].is_valid(), pc.coalesce(of_list, latest)
        return today.states(offers["last_seen"], is_gone, offers["source"], latest)

    in_its_shop = states_at(_looked_up(found.latest, offers["shop"]))
    has_left = flags(pc.is_in(in_its_shop, pa.array([State.GONE.value, State.STALE.value])))
    # Each offer is matched at least once, however old it is.
    is_retired = has_left & flags(offers["product_id"].is_valid())
    has_changed = is_retired != flags(offers["is_retired"])
    return with_columns(
        offers,
        WITH_STATES,
        state=states_at(pa.scalar(max(found.latest.values(), default=None), TIME)),
        has_left=has_left,
        is_retired=is_retired,
        change=np.where(has_changed, Change.CHANGED, values(offers["change"])).astype(np.int8),
    )
