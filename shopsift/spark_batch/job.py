"""The nightly job: observations -> offers -> records -> links -> products."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from types import ModuleType

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products import joins
from shopsift.dedup.products.clusters import cluster
from shopsift.dedup.products.neighbourhood import CAREFUL_PASSES, THESIS_PASSES
from shopsift.dedup.products.record import Link, Record
from shopsift.errors import EngineError
from shopsift.records import as_row, as_text, now
from shopsift.spark_batch import offers as offer_steps
from shopsift.spark_batch import products as product_steps
from shopsift.spark_batch.embedded import embedded_engine
from shopsift.spark_batch.engine import TABLE_ROWS, Dataset, Engine
from shopsift.spark_batch.tables import (
    LEADERS,
    LINKS,
    RECORDS,
    by_hash,
    links_of,
    links_table,
    records_of,
    table_of,
    together,
)
from shopsift.spark_batch.windows import link_in_windows
from shopsift.store.folder import Store
from shopsift.store.runs import new_run
from shopsift.store.schemas import OBSERVATIONS, OFFERS, PRODUCTS
from shopsift.store.segments import committed, files_of
from shopsift.store.verdicts import last_complete_crawls

_COUNT = pa.schema([("count", pa.int64())])


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = "default"
    key_length: int = 30
    window: int = 3


def check_master(master: str | None) -> None:
    """Refuse, without starting it, a Spark that could not run."""
    if master is not None:
        spark_module().check_master(master)


def open_engine(master: str | None) -> AbstractContextManager[Engine]:
    engine: AbstractContextManager[Engine]
    engine = embedded_engine() if master is None else spark_module().spark_engine(master)
    return engine


def spark_module() -> ModuleType:
    try:
        from shopsift.spark_batch import spark
    except ModuleNotFoundError as error:
        raise EngineError("this needs PySpark: install shopsift's extra `spark`") from error
    return spark


def run_job(
    store: Store, engine: Engine, options: Options, *, group_rows: int = TABLE_ROWS
) -> dict[str, int]:
    """Write a new run, and return its counts. `group_rows` sizes the tasks, not the result."""
    started = now()
    # Pinned here: what crawlers commit from now on is for the next run.
    # Verdicts first, so that a complete crawl's segments are all among these.
    crawled = last_complete_crawls(store)
    segments = committed(store)
    with new_run(store) as run:
        observations = engine.read(files_of(segments, "observations"), OBSERVATIONS)
        groups = sum(each.rows("observations") for each in segments) // group_rows + 1
        offers = engine.by_key(
            [(observations, by_hash("offer_id", groups))],
            offer_steps.latest_offers,
            offer_steps.UNMATCHED,
        )
        offer_count = _count(engine, offers)
        groups = offer_count // group_rows + 1
        records = engine.map(
            offers, partial(offer_steps.valid_records, options.method == "snm"), RECORDS
        )
        leaders = _match(engine, offers, records, options, groups)

        by_offer = by_hash("offer_id", groups)
        led = engine.by_key(
            [(offers, by_offer), (leaders, by_offer)], product_steps.with_leaders, product_steps.LED
        )
        matched = engine.by_key(
            [(led, by_hash("leader", groups))], product_steps.with_product_ids, OFFERS
        )
        products = engine.map(matched, partial(product_steps.products_of, crawled), PRODUCTS)
        counts = {
            "offers": offer_count,
            "invalid": offer_count - _count(engine, records),
            "products": _count(engine, products),
            "in_several_shops": _count(engine, products, _in_several_shops),
        }
        results = {"offers": matched, "products": products}
        run.commit(
            {
                "started_at": as_text(started),
                "options": as_row(options),
                "counts": counts,
                "files": {name: engine.write(d, run.folder / name) for name, d in results.items()},
                "segments": [segment.name for segment in segments],
            }
        )
    return counts


def _match(
    engine: Engine, offers: Dataset, records: Dataset, options: Options, groups: int
) -> Dataset:
    """The leader of each offer that is linked to another."""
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
    # One task sees all the links, though none of the offers that have no link.
    return engine.by_key([(each, together) for each in links], partial(_leaders, careful), LEADERS)


def _own_images(table: pa.Table) -> pa.Table:
    return table_of(joins.without_shared_images(records_of(table)), RECORDS)


def _joined(join: Callable[[list[Record]], Iterable[Link]], *tables: pa.Table) -> pa.Table:
    return links_table(join([record for table in tables for record in records_of(table)]))


def _leaders(careful: bool, *tables: pa.Table) -> pa.Table:
    links = [link for table in tables for link in links_of(table)]
    return table_of(cluster(links, careful=careful).items(), LEADERS)


def _in_several_shops(products: pa.Table) -> int:
    return len(products.filter(pc.field("shop_count") > 1))


def _count(engine: Engine, dataset: Dataset, count: Callable[[pa.Table], int] = len) -> int:
    counts = engine.map(dataset, lambda table: table_of([(count(table),)], _COUNT), _COUNT)
    return sum(engine.collect(counts)["count"].to_pylist())
