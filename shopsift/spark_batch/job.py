"""The nightly job: observations -> offers -> records -> links -> products."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from types import ModuleType

import pyarrow as pa
import pyarrow.compute as pc

from shopsift.errors import EngineError
from shopsift.records import as_row, as_text, now
from shopsift.spark_batch import offers as offer_steps
from shopsift.spark_batch import products as product_steps
from shopsift.spark_batch.embedded import embedded_engine
from shopsift.spark_batch.engine import TABLE_ROWS, Dataset, Engine
from shopsift.spark_batch.linking import Options, match_offers
from shopsift.spark_batch.tables import (
    RECORDS,
    by_hash,
    table_of,
)
from shopsift.store.folder import Store
from shopsift.store.runs import new_run
from shopsift.store.schemas import OBSERVATIONS, OFFERS, PRODUCTS
from shopsift.store.segments import Segment, committed, files_of
from shopsift.store.verdicts import last_complete_crawls

_COUNT = pa.schema([("count", pa.int64())])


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
        offers = read_offers(engine, segments, group_rows)
        offer_count = _count(engine, offers)
        groups = offer_count // group_rows + 1
        records = engine.map(
            offers, partial(offer_steps.valid_records, options.method == "snm"), RECORDS
        )
        matches = match_offers(engine, offers, records, options, groups)

        by_offer = by_hash("offer_id", groups)
        led = engine.by_key(
            [(offers, by_offer), (matches, by_offer)], product_steps.with_leaders, product_steps.LED
        )
        matched = engine.by_key(
            [(led, by_hash("leader", groups))],
            product_steps.with_product_ids,
            product_steps.MATCHED,
        )
        products = engine.map(matched, partial(product_steps.products_of, crawled), PRODUCTS)
        counts = {
            "offers": offer_count,
            "invalid": offer_count - _count(engine, records),
            "products": _count(engine, products),
            "in_several_shops": _count(engine, products, _in_several_shops),
        }
        plain = engine.map(matched, lambda table: table.select(OFFERS.names), OFFERS)
        results = {"offers": plain, "products": products, "matches": matches}
        run.commit(
            {
                "started_at": as_text(started),
                "options": as_row(options) | {"model": options.model and str(options.model)},
                "counts": counts,
                "files": {name: engine.write(d, run.folder / name) for name, d in results.items()},
                "segments": [segment.name for segment in segments],
            }
        )
    return counts


def read_offers(engine: Engine, segments: list[Segment], group_rows: int = TABLE_ROWS) -> Dataset:
    """Each offer as it was last seen."""
    observations = engine.read(files_of(segments, "observations"), OBSERVATIONS)
    groups = sum(each.rows("observations") for each in segments) // group_rows + 1
    routed = [(observations, by_hash("offer_id", groups))]
    return engine.by_key(routed, offer_steps.latest_offers, offer_steps.UNMATCHED)


def _in_several_shops(products: pa.Table) -> int:
    return len(products.filter(pc.field("shop_count") > 1))


def _count(engine: Engine, dataset: Dataset, count: Callable[[pa.Table], int] = len) -> int:
    counts = engine.map(dataset, lambda table: table_of([(count(table),)], _COUNT), _COUNT)
    return sum(engine.collect(counts)["count"].to_pylist())
