"""The job's middle: from offers and their records to each offer's account of its matching."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa

from shopsift.dedup.products import joins
from shopsift.dedup.products.accounts import accounts
from shopsift.dedup.products.candidates.passes import DEFAULT_PASSES
from shopsift.dedup.products.clusters import Clusters
from shopsift.dedup.products.matcher import Matcher
from shopsift.dedup.products.neighbourhood import CAREFUL_PASSES, THESIS_PASSES
from shopsift.dedup.products.reasons import RULES
from shopsift.dedup.products.record import Link, Record
from shopsift.dedup.products.scoring.model import Model
from shopsift.spark_batch import offers as offer_steps
from shopsift.spark_batch.engine import Dataset, Engine
from shopsift.spark_batch.tables import (
    LINKS,
    LISTINGS,
    RECORDS,
    by_hash,
    links_of,
    links_table,
    listings_in,
    records_of,
    table_of,
    together,
)
from shopsift.spark_batch.windows import link_in_windows
from shopsift.store.models import read_model
from shopsift.store.schemas import MATCHES


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = "default"
    key_length: int = 30
    window: int = 3
    # None is the shipped one.
    model: Path | None = None
    extra_passes: tuple[str, ...] = ()


def match_offers(
    engine: Engine, offers: Dataset, records: Dataset, options: Options, groups: int
) -> Dataset:
    """One task sees all the links and, for the model, all the offers."""
    links = rule_links(engine, offers, records, options, groups)
    if options.method == "snm":
        return engine.by_key([(each, together) for each in links], _by_links, MATCHES)
    listings = engine.map(offers, offer_steps.listings, LISTINGS)
    step = partial(_by_model, read_model(options.model), (*DEFAULT_PASSES, *options.extra_passes))
    return engine.by_key([(each, together) for each in (listings, *links)], step, MATCHES)


def rule_links(
    engine: Engine, offers: Dataset, records: Dataset, options: Options, groups: int
) -> list[Dataset]:
    careful = options.method != "snm"
    links = []
    if careful:
        records = engine.by_key([(records, by_hash("image", groups))], _own_images, RECORDS)
        translated = engine.map(offers, offer_steps.translated_records, RECORDS)
        for column, join, inputs in (
            ("gtin", joins.link_gtins, [records]),
            ("name", joins.link_names, [records, translated]),
        ):
            routed = [(each, by_hash(column, groups)) for each in inputs]
            links.append(engine.by_key(routed, partial(_joined, join), LINKS))
    sizes = {"key_length": options.key_length, "window": options.window, "groups": groups}
    for each in CAREFUL_PASSES if careful else THESIS_PASSES:
        links += link_in_windows(engine, records, each, **sizes)
    return links


def _own_images(table: pa.Table) -> pa.Table:
    return table_of(joins.without_shared_images(records_of(table)), RECORDS)


def _joined(join: Callable[[list[Record]], Iterable[Link]], *tables: pa.Table) -> pa.Table:
    return links_table(join([record for table in tables for record in records_of(table)]))


def _by_links(*tables: pa.Table) -> pa.Table:
    clusters = Clusters()
    clusters.join_certain((link for table in tables for link in links_of(table)), careful=False)
    return table_of(accounts(clusters, lambda edge: RULES[edge.reason]), MATCHES)


def _by_model(
    model: Model, passes: Sequence[str], listings: pa.Table, *tables: pa.Table
) -> pa.Table:
    links = (link for table in tables for link in links_of(table))
    matcher = Matcher(listings_in(listings), links, model, passes)
    return table_of(accounts(matcher.run(), matcher.reasons), MATCHES)
