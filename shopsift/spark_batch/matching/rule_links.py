"""The links that rules make: on one exact value, and between neighbours in a sorted order."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyarrow as pa

from shopsift.dedup.arrays.sparse import Bools
from shopsift.dedup.products.blocking.sorted_neighbourhood import CAREFUL_PASSES, THESIS_PASS
from shopsift.dedup.products.clustering.review_decisions import Decisions
from shopsift.dedup.products.record import Link, Record
from shopsift.dedup.products.rules import exact_match
from shopsift.spark_batch.engines.arrow_columns import codes, table_of
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.matching.records import (
    LINKS,
    RECORDS,
    links_table,
    records_in,
    thesis_records,
    translated_records,
    valid_records,
)
from shopsift.spark_batch.matching.review_decisions import review_links
from shopsift.spark_batch.matching.sorted_neighbourhood import link_in_windows
from shopsift.spark_batch.options import Options


def rule_links(
    flow: Flow, offers: Dataset, options: Options, decisions: Decisions
) -> tuple[Dataset, int]:
    """Return the links made by rules and by reviews, and the number of valid offers."""
    if options.method == "snm":
        records = flow.keep(flow.map(offers, thesis_records, RECORDS))
        links = link_in_windows(flow, records, THESIS_PASS, options)
    else:
        records = flow.map(offers, valid_records, RECORDS)
        records = flow.keep(flow.by("image", [records], _without_shared_images, RECORDS))
        named = [records, flow.map(offers, translated_records, RECORDS)]
        links = [
            flow.by("gtin", [records], partial(_link_on, "gtin", exact_match.link_gtins), LINKS),
            flow.by("name", named, partial(_link_on, "name", exact_match.link_names), LINKS),
        ]
        for each in CAREFUL_PASSES:
            links += link_in_windows(flow, records, each, options)
    links += review_links(flow, records, decisions)
    return flow.keep(flow.union(*links, by="left_offer_id")), flow.count(records)


def _without_shared_images(records: pa.Table) -> pa.Table:
    shared = _is_repeated(records, "image")
    checked = exact_match.without_shared_images(records_in(records.filter(shared)))
    return pa.concat_tables([records.filter(~shared), table_of(checked, RECORDS)])


def _link_on(
    column: str, join: Callable[[list[Record]], Iterable[Link]], *tables: pa.Table
) -> pa.Table:
    records = pa.concat_tables(tables)
    return links_table(join(records_in(records.filter(_is_repeated(records, column)))))


def _is_repeated(records: pa.Table, column: str) -> Bools:
    """Return whether each record shares its value in the column with another."""
    value = codes(records[column]) + 1
    return np.asarray((value > 0) & (np.bincount(value)[value] > 1))
