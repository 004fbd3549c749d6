"""One pass of sorted neighbourhood over records that do not fit in one place."""

from functools import partial

import pyarrow as pa

from shopsift.dedup.products.neighbourhood import Pass, link_neighbours
from shopsift.spark_batch.engine import Dataset, Engine
from shopsift.spark_batch.tables import LINKS, RECORDS, by_range, links_table, records_of, together
from shopsift.store.schemas import TEXT

_KEYED = RECORDS.append(pa.field("key", TEXT))
_RIMS = _KEYED.append(pa.field("after_gap", pa.bool_()))
_SAMPLE = pa.schema([("key", TEXT)])
_SAMPLES_PER_TABLE = 256


def link_in_windows(
    engine: Engine, records: Dataset, each: Pass, *, key_length: int, window: int, groups: int
) -> list[Dataset]:
    """The links inside each sorted range, and those of the windows that cross between ranges."""
    keyed = engine.map(records, partial(_with_keys, each, key_length), _KEYED)
    bounds = _bounds(engine, keyed, groups) if groups > 1 else []
    ranges = engine.by_key([(keyed, by_range("key", bounds))], _sorted, _KEYED)
    inside = engine.map(ranges, partial(_links_inside, each, window), LINKS)
    if not bounds:
        return [inside]
    rims = engine.map(ranges, partial(_rims, window), _RIMS)
    return [inside, engine.by_key([(rims, together)], partial(_links_across, each, window), LINKS)]


def _with_keys(each: Pass, key_length: int, table: pa.Table) -> pa.Table:
    keys = pa.array([each.sort_key(record, key_length) for record in records_of(table)], TEXT)
    return table.append_column("key", keys).filter(keys.is_valid())


def _bounds(engine: Engine, keyed: Dataset, groups: int) -> list[str]:
    """Keys that part the records evenly. They change where the work is done, never the result."""
    sample = sorted(engine.collect(engine.map(keyed, _sample, _SAMPLE))["key"].to_pylist())
    return [sample[len(sample) * number // groups] for number in range(1, groups) if sample]


def _sample(table: pa.Table) -> pa.Table:
    rows = range(0, len(table), len(table) // _SAMPLES_PER_TABLE + 1)
    return table.select(["key"]).take(pa.array(rows, pa.int64()))


def _sorted(table: pa.Table) -> pa.Table:
    return table.sort_by("key")


def _links_inside(each: Pass, window: int, table: pa.Table) -> pa.Table:
    return links_table(link_neighbours(records_of(table), window, each.rule))


def _rims(window: int, table: pa.Table) -> pa.Table:
    """A range's first and last rows: all that a window from outside it can reach."""
    reach = window - 1
    tail = len(table) - reach
    rows = list(range(len(table))) if tail <= reach else [*range(reach), *range(tail, len(table))]
    after_gap = pa.array([row == tail > reach for row in rows], pa.bool_())
    return table.take(pa.array(rows, pa.int64())).append_column("after_gap", after_gap)


def _links_across(each: Pass, window: int, rims: pa.Table) -> pa.Table:
    """Windows slide over each stretch of rows that are neighbours in the whole order.

    Some pairs were already linked inside their range. A repeated link changes nothing.
    """
    rims = _sorted(rims)
    records = records_of(rims)
    gaps = [row for row, gap in enumerate(rims["after_gap"].to_pylist()) if gap]
    stretches = zip([0, *gaps], [*gaps, len(records)], strict=True)
    return links_table(
        link
        for start, end in stretches
        for link in link_neighbours(records[start:end], window, each.rule)
    )
