"""The links that rules make: on one exact value, and between neighbours in a sorted order."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyarrow as pa

from shopsift.dedup.products import joins
from shopsift.dedup.products.decisions import Decisions
from shopsift.dedup.products.neighbourhood import CAREFUL_PASSES, THESIS_PASS
from shopsift.dedup.products.record import Link, Record
from shopsift.dedup.sparse import Bools
from shopsift.spark_batch.columns import codes, table_of
from shopsift.spark_batch.engine import Dataset
from shopsift.spark_batch.flow import Flow
from shopsift.spark_batch.matching.records import (
    LINKS,
    RECORDS,
    links_table,
    records_in,
    thesis_records,
    translated_records,
    valid_records,
)
from shopsift.spark_batch.matching.reviewed import review_links
from shopsift.spark_batch.matching.windows import link_in_windows
from shopsift.spark_batch.options import Options


def rule_links(
    flow: Flow, offers: Dataset, options: Options, decisions: Decisions
) -> tuple[Dataset, int]:
    """With those that reviews make. And the number of valid offers."""
    if options.method == "snm":
        records = flow.keep(flow.map(offers, thesis_records, RECORDS))
        links = link_in_windows(flow, records, THESIS_PASS, options)
    else:
        records = flow.map(offers, valid_records, RECORDS)
        records = flow.keep(flow.by("image", [records], _own_images, RECORDS))
        named = [records, flow.map(offers, translated_records, RECORDS)]
        links = [
            flow.by("gtin", [records], partial(_joined, "gtin", joins.link_gtins), LINKS),
            flow.by("name", named, partial(_joined, "name", joins.link_names), LINKS),
        ]
        for each in CAREFUL_PASSES:
            links += link_in_windows(flow, records, each, options)
    links += review_links(flow, records, decisions)
    return flow.keep(flow.union(*links, by="left_offer_id")), flow.count(records)


def _own_images(records: pa.Table) -> pa.Table:
    shared = _is_repeated(records, "image")
    checked = joins.without_shared_images(records_in(records.filter(shared)))
    return pa.concat_tables([records.filter(~shared), table_of(checked, RECORDS)])


def _joined(
    column: str, join: Callable[[list[Record]], Iterable[Link]], *tables: pa.Table
) -> pa.Table:
    records = pa.concat_tables(tables)
    return links_table(join(records_in(records.filter(_is_repeated(records, column)))))


def _is_repeated(records: pa.Table, column: str) -> Bools:
    value = codes(records[column]) + 1
    return np.asarray((value > 0) & (np.bincount(value)[value] > 1))
