"""Matching the rows of a Spark DataFrame in its own session, which is left as it was."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import accumulate
from typing import Any

import pyarrow as pa
from pyspark.sql import Window
from pyspark.sql import functions as sql

from shopsift.errors import EngineError
from shopsift.records import Row
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.engines.spark.diskless_engine import DisklessEngine
from shopsift.spark_batch.engines.spark.failures import SPARK_ERRORS, cause_of
from shopsift.spark_batch.engines.spark.frame_rows import ROWS, ReadRows, only_offers, read_frame
from shopsift.spark_batch.engines.spark.session import check_version
from shopsift.spark_batch.engines.spark.settings import has_executors
from shopsift.spark_batch.engines.spark.worker_checks import check_workers
from shopsift.spark_batch.job import run_job
from shopsift.spark_batch.options import Options
from shopsift.spark_batch.table_job import NO_OFFER, NOT_MATCHED, possible_matches
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import scratch_errors, write_json
from shopsift.store.runs import latest_run
from shopsift.store.schemas import RUN_TABLES
from shopsift.store.segments.segment_files import Segment

# `monotonically_increasing_id` has a row's place in its partition in this many of its lowest bits.
_PLACE_BITS = 33
_PLACED = ("row_id", "offer_id", "problem")
_PLACES = "row_id long, offer_id string, problem string, position long"
_PRODUCTS = "offer_id string, product_id string"
_MATCHES = "offer_id string, matched_to string, confidence double, reasons string"
_POSSIBLE = (
    "product_id string, possible_id string, possible_confidence double, possible_reason string"
)


def match_frame(
    frame: Any, read_rows: ReadRows, options: Options, kept_names: list[str], added: list[str]
) -> Any:
    """Return a frame with its columns under `kept_names`, and after them those that are `added`.

    The result is computed before it is returned, and the executors keep it.
    """
    context, names = frame.sparkSession.sparkContext, frame.columns
    check_version(context.version)
    # The user's names may have dots in them, or be those of the columns that are joined.
    own = [f"own_{at}" for at in range(len(names))]
    try:
        if has_executors(context.master):
            check_workers(context)
        # A frame that was computed again might give its rows in another order.
        frame = frame.toDF(*own).withColumn("row_id", sql.monotonically_increasing_id())
        frame = frame.localCheckpoint()
        with ExitStack() as held:
            found = _matched(DisklessEngine(context, held), frame, names, read_rows, options)
            whole = frame.join(found, "row_id", "left").orderBy("row_id")
            whole = whole.withColumn("reasons", _reasons()).select(*own, *added)
            return whole.localCheckpoint().toDF(*kept_names, *added)
    except SPARK_ERRORS as error:
        raise EngineError(f"Spark failed: {cause_of(error)}") from error


def _reasons() -> Any:
    why_not = sql.concat(sql.lit(NOT_MATCHED), sql.coalesce("problem", sql.lit(NO_OFFER)))
    return sql.when(sql.col("offer_id").isNull(), why_not).otherwise(sql.col("reasons"))


def _matched(
    engine: DisklessEngine, frame: Any, names: list[str], read_rows: ReadRows, options: Options
) -> Any:
    """Return a frame with the id and the added columns of each row that was meant as an offer."""
    sizes = dict(frame.groupBy(sql.shiftright("row_id", _PLACE_BITS)).count().collect())
    starts = [0, *accumulate(sizes.get(each, 0) for each in range(max(sizes, default=0)))]
    rows, count = engine.read([], ROWS), 0
    if sizes:
        rows, count = read_frame(engine, frame, names, read_rows)
    tables, spark = _run_tables(engine, rows, count, options), frame.sparkSession

    def placed(row: Row) -> list[Any]:
        partition, place = divmod(row["row_id"], 1 << _PLACE_BITS)
        return [(*row.values(), starts[partition] + place)]

    found = places = _frame_of(spark, Flow(engine).select(rows, *_PLACED), _PLACES, placed)
    for name, columns in (("offers", _PRODUCTS), ("matches", _MATCHES)):
        found = found.join(_frame_of(spark, tables[name], columns), "offer_id", "left")
    possible = _frame_of(spark, tables["relations"], _POSSIBLE, possible_matches)
    # A product keeps only its likeliest possible match, and of equally likely ones the first row.
    order = Window.partitionBy("product_id").orderBy(sql.desc("possible_confidence"), "possible_id")
    possible = possible.withColumn("rank", sql.row_number().over(order)).where("rank = 1")
    found = found.join(possible, "product_id", "left").withColumnRenamed("matched_to", "matched_id")
    for offer_id, position in (("matched_id", "matched_to"), ("possible_id", "possible_match")):
        positions = places.select("offer_id", "position").toDF(offer_id, position)
        found = found.join(positions, offer_id, "left")
    return found


def _frame_of(
    spark: Any, dataset: Dataset, columns: str, step: Callable[[Row], Iterable[Any]] | None = None
) -> Any:
    """Return these columns of a dataset as a frame, or else the tuples that `step` makes of it."""
    names = [each.split()[0] for each in columns.split(",")]

    def tuples(table: pa.Table) -> Iterator[Any]:
        if step is None:
            return zip(*table.select(names).to_pydict().values(), strict=True)
        return (each for row in table.to_pylist() for each in step(row))

    return spark.createDataFrame(dataset.tables.flatMap(tuples), columns)


def _run_tables(
    engine: DisklessEngine, rows: Dataset, count: int, options: Options
) -> dict[str, Dataset]:
    """Run the job on a scratch store whose one segment stands for the offers among the rows."""
    with scratch_errors(), tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        store = Store(scratch, create=True)
        segment = Segment(store, "rows/all")
        segment.marker.parent.mkdir(parents=True)
        write_json(segment.marker, {"rows": {"observations": count}, "last_row": 0})
        engine.files[segment.file("observations")] = engine.map(rows, only_offers, ROWS)
        run = latest_run(store) if count and run_job(store, engine, options) else None
        return {
            name: engine.read(run.files(name) if run else [], RUN_TABLES[name])
            for name in ("offers", "matches", "relations")
        }
