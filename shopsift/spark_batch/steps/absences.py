"""Finding the offers that have left their shops: a later complete crawl or import lacks them."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.dedup.arrays.sparse import Bools
from shopsift.spark_batch.engines.arrow_columns import codes, flags, table_of, values, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.steps.latest_offers import TRACKED, Change
from shopsift.store.schemas import TEXT, TIME
from shopsift.store.verdicts import has_fallen

# This maps each shop to the time when all its offers were last read.
_Times = Mapping[str, datetime]
_SPANS = pa.schema([("shop", TEXT), ("first", TIME), ("last", TIME), ("offers", pa.int64())])
_DAYS = pa.schema([("shop", TEXT), ("day", TIME)])
# A feed may have offers that the site has not, so a crawl overrules only an old import.
_IMPORT_GRACE = timedelta(days=7)


def with_absences(flow: Flow, offers: Dataset, crawled: _Times) -> Dataset:
    """Return the offers with `is_listed` and `is_retired` brought up to date.

    `offers` is a kept dataset with the last run's values. `crawled` says when each shop's last
    complete crawl began. A retired offer is an unlisted one that takes no more part in matching.
    """
    spans = flow.map(offers, _import_spans, _SPANS)
    days = flow.engine.collect(flow.by("shop", [spans], _last_complete_imports, _DAYS))
    imported = {row["shop"]: row["day"] for row in days.to_pylist()}
    for shop, began in crawled.items():
        imported[shop] = max(imported.get(shop, began - _IMPORT_GRACE), began - _IMPORT_GRACE)
    return flow.map(offers, partial(_marked, crawled, imported))


def not_retired(table: pa.Table) -> pa.Table:
    return table.filter(~flags(table["is_retired"]))


def _import_spans(offers: pa.Table) -> pa.Table:
    """Count each shop's imported offers by the days on which they were first and last seen."""
    names = ("first_seen", "last_seen")
    imported = offers.select(["shop", *names]).filter(offers["is_imported"])
    days = [pc.floor_temporal(imported[name], unit="day") for name in names]
    spans = pa.table([imported["shop"], *days], _SPANS.names[:3])
    counted = spans.group_by(spans.column_names, use_threads=False).aggregate([([], "count_all")])
    return counted.rename_columns(_SPANS.names).cast(_SPANS)


def _last_complete_imports(spans: pa.Table) -> pa.Table:
    spans = spans.sort_by("shop")
    edges = [*np.flatnonzero(starts(codes(spans["shop"]))), len(spans)]
    rows = [
        (spans["shop"][start].as_py(), _last_complete_day(spans[start:end]))
        for start, end in pairwise(edges)
    ]
    return table_of(rows, _DAYS)


def _last_complete_day(spans: pa.Table) -> datetime:
    """Return the last day whose imports are taken to hold all of a shop's offers.

    A day does not count if too many offers would leave at once. New offers make up for those once
    they have been seen twice, which shows that a feed has changed its URLs.
    """
    first, last = (values(spans[name].cast(pa.int64())) for name in ("first", "last"))
    offers, complete = values(spans["offers"]), last.min()
    for day in np.unique(last):
        is_successor = (last >= day) & (complete < first) & (first < last)
        if not has_fallen(
            offers[(last >= complete) & ~is_successor].sum(), offers[last >= day].sum()
        ):
            complete = day
    found: datetime = pa.scalar(int(complete), TIME).as_py()
    return found


def _marked(crawled: _Times, imported: _Times, offers: pa.Table) -> pa.Table:
    missed = _is_missed(imported, offers), _is_missed(crawled, offers)
    is_missed = np.where(flags(offers["is_imported"]), *missed)
    # Each offer is matched at least once, however old it is.
    is_retired = is_missed & flags(offers["product_id"].is_valid())
    has_changed = is_retired != flags(offers["is_retired"])
    change = np.where(has_changed, Change.CHANGED, values(offers["change"])).astype(np.int8)
    return with_columns(offers, TRACKED, is_listed=~is_missed, is_retired=is_retired, change=change)


def _is_missed(times: _Times, offers: pa.Table) -> Bools:
    """Return whether each offer was last seen before its shop's time in `times`."""
    shop = pc.index_in(offers["shop"], pa.array(list(times), TEXT))
    return flags(pc.less(offers["last_seen"], pa.array(list(times.values()), TIME).take(shop)))
