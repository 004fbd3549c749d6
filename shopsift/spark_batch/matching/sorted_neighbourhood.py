"""One pass of sorted neighbourhood over records that do not fit in one place."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Ints
from shopsift.dedup.products.blocking.sorted_neighbourhood import Pass, link_pairs
from shopsift.spark_batch.engines.arrow_columns import Column, flags, values, whole
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset, Router
from shopsift.spark_batch.matching.records import LINKS, RECORDS, links_table, records_in
from shopsift.spark_batch.options import Options
from shopsift.store.schemas import TEXT

# `after_gap` marks a row before which the middle of its range was left out.
_BOUNDARY_ROWS = RECORDS.append(pa.field("after_gap", pa.bool_()))
_SAMPLE = pa.schema([("key", TEXT)])
_SAMPLES_PER_TABLE = 256


def link_in_windows(flow: Flow, records: Dataset, pass_: Pass, options: Options) -> list[Dataset]:
    """Return the links inside each sorted range, and those of the windows that cross ranges."""
    windows = _Windows(pass_, options.key_length, options.window)
    if pass_.needs:
        records = flow.map(records, windows.eligible)
    if flow.groups == 1:
        return [flow.together([records], lambda table: windows.links(windows.sort(table)), LINKS)]
    # The bounds change where the work is done, never the result.
    sample = sorted(values(flow.engine.collect(flow.map(records, windows.sample, _SAMPLE))["key"]))
    bounds = [sample[len(sample) * n // flow.groups] for n in range(1, flow.groups) if sample]
    router = Router(flow.groups, partial(windows.ranges, bounds))
    ranges = flow.keep(flow.engine.by_key([(records, router)], windows.sort, RECORDS))
    boundaries = flow.map(ranges, windows.boundaries, _BOUNDARY_ROWS)
    return [
        flow.map(ranges, windows.links, LINKS),
        flow.together([boundaries], windows.links_across_ranges, LINKS),
    ]


class _Windows:
    """The steps of one pass, each of which works on one table of records."""

    def __init__(self, pass_: Pass, key_length: int, window: int) -> None:
        self._pass, self._key_length, self._reach = pass_, key_length, window - 1

    def eligible(self, records: pa.Table) -> pa.Table:
        return records.filter(pc.field(self._pass.needs) != "")

    def sample(self, records: pa.Table) -> pa.Table:
        rows = np.arange(0, len(records), len(records) // _SAMPLES_PER_TABLE + 1)
        return pa.table([self._keys(records.take(rows))], schema=_SAMPLE)

    def ranges(self, bounds: Sequence[str], records: pa.Table) -> Ints:
        """Return the number of the range that each record's key falls in."""
        keys = values(self._keys(records))
        return np.asarray(np.searchsorted(np.array(bounds, object), keys, "right"))

    def sort(self, records: pa.Table) -> pa.Table:
        return records.take(pc.sort_indices(self._keys(records)))

    def links(self, records: pa.Table, runs: Ints | None = None) -> pa.Table:
        """Return the links among sorted records. If `runs` is given, no window crosses two runs."""
        found = [np.empty((2, 0), np.int64)]
        for gap in range(1, min(self._reach + 1, len(records))):
            left, right = records.slice(0, len(records) - gap), records.slice(gap)
            # The rule is asked only about the few pairs that it could link.
            equal = (pc.equal(left[name], right[name]) for name in ("shop", "name", "image"))
            shop, name, image = map(flags, equal)
            near = True if runs is None else runs[gap:] == runs[:-gap]
            rows = np.flatnonzero((shop & name | image) & near)
            found.append(np.stack([rows, rows + gap]))
        sides = (records_in(records.take(rows)) for rows in np.hstack(found))
        return links_table(link_pairs(zip(*sides, strict=True), self._pass.rule))

    def boundaries(self, records: pa.Table) -> pa.Table:
        """Return a range's first and last rows: all that a window from outside it can reach."""
        rows, tail = np.arange(len(records)), len(records) - self._reach
        rows = rows[(rows < self._reach) | (rows >= tail)]
        after_gap = pa.array((rows == tail) & (tail > self._reach))
        return records.take(rows).append_column("after_gap", after_gap)

    def links_across_ranges(self, boundaries: pa.Table) -> pa.Table:
        """Return the links among all ranges' boundary rows. A link found twice does no harm."""
        boundaries = self.sort(boundaries)
        return self.links(boundaries, np.cumsum(values(boundaries["after_gap"])))

    def _keys(self, records: pa.Table) -> Column:
        start = pc.utf8_slice_codeunits(records["name"], 0, self._key_length)
        parts = [start if name == "start" else records[name] for name in self._pass.key]
        # With the id last, the order is the same however the records are spread over machines.
        keys = pc.binary_join_element_wise(
            *parts, records["offer_id"], "\x01", null_handling="replace"
        )
        return whole(keys)
