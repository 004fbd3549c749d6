"""Which offers have left their shops."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.sparse import Bools
from shopsift.spark_batch.columns import flags, values, with_columns
from shopsift.spark_batch.engine import Dataset
from shopsift.spark_batch.flow import Flow
from shopsift.spark_batch.offers import TRACKED, Change
from shopsift.store.schemas import TEXT, TIME
from shopsift.store.verdicts import has_fallen

# Each shop -> when it was last seen whole.
_Times = Mapping[str, datetime]
_DAYS = pa.schema([("shop", TEXT), ("day", TIME), ("offers", pa.int64())])
# A feed may have offers that the site has not, so a crawl overrules only an old import.
_IMPORT_HOLDS = timedelta(days=7)


def with_absences(flow: Flow, offers: Dataset, crawled: _Times) -> Dataset:
    """From kept offers that have the last run's `is_listed` and `is_retired`."""
    imported = _whole_imports(flow.engine.collect(flow.map(offers, _import_days, _DAYS)))
    for shop, began in crawled.items():
        imported[shop] = max(imported.get(shop, began - _IMPORT_HOLDS), began - _IMPORT_HOLDS)
    return flow.map(offers, partial(_marked, crawled, imported))


def not_retired(table: pa.Table) -> pa.Table:
    return table.filter(~flags(table["is_retired"]))


def _import_days(offers: pa.Table) -> pa.Table:
    imported = offers.select(["shop", "last_seen"]).filter(offers["is_imported"])
    day = pc.floor_temporal(imported["last_seen"], unit="day")
    counted = imported.append_column("day", day).group_by(["shop", "day"], use_threads=False)
    return counted.aggregate([([], "count_all")]).rename_columns(_DAYS.names).cast(_DAYS)


def _whole_imports(days: pa.Table) -> dict[str, datetime]:
    """A day's imports are taken for the whole shop, unless too many offers would leave at once."""
    days = days.group_by(["shop", "day"]).aggregate([("offers", "sum")])
    rows = days.sort_by([("shop", "ascending"), ("day", "ascending")]).to_pylist()
    found = {}
    for shop, group in groupby(rows, itemgetter("shop")):
        its_days = list(group)
        standing = since = sum(each["offers_sum"] for each in its_days)
        for each in its_days:
            if not has_fallen(standing, since):
                found[shop], standing = each["day"], since
            since -= each["offers_sum"]
    return found


def _marked(crawled: _Times, imported: _Times, offers: pa.Table) -> pa.Table:
    missed = _is_missed(imported, offers), _is_missed(crawled, offers)
    is_missed = np.where(flags(offers["is_imported"]), *missed)
    # Each offer is matched at least once, however old it is.
    is_retired = is_missed & flags(offers["product_id"].is_valid())
    has_turned = is_retired != flags(offers["is_retired"])
    change = np.where(has_turned, Change.CHANGED, values(offers["change"])).astype(np.int8)
    return with_columns(offers, TRACKED, is_listed=~is_missed, is_retired=is_retired, change=change)


def _is_missed(times: _Times, offers: pa.Table) -> Bools:
    shop = pc.index_in(offers["shop"], pa.array(list(times), TEXT))
    return flags(pc.less(offers["last_seen"], pa.array(list(times.values()), TIME).take(shop)))
