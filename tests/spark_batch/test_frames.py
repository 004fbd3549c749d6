"""`match_offers` on a Spark DataFrame."""

import warnings

import pytest

from shopsift import ShopsiftError, match_offers
from shopsift.importers.tables.rows import SAMPLE_ROWS
from shopsift.spark_batch.engines.factory import open_engine

pytestmark = pytest.mark.xdist_group("spark")
COLUMNS = "shop string, name string, price string, `my.note` array<int>, Reasons string"


def test_a_spark_frame_is_matched_as_a_list_is(spark_settings):
    from pyspark.sql import SparkSession

    # Only the first partition shows that the decimal mark is a comma.
    first = [("a.ee", f"Alma kohvikann K{n} {n + 1}00 ml", "12,90") for n in range(6)]
    last = [("b.ee", f"KOHVIKANN Alma K{n} {n + 1}00ml", "13,000") for n in range(5)]
    last += [(None, "Alma kohvikann K5", "12,90"), ("b.ee", "Alma kohvikann 600 ml", "30")]
    rows = [*first, *[("a.ee", None, None)] * SAMPLE_ROWS, *last]
    rows = [(*row, [n], "mine") for n, row in enumerate(rows)]
    spark_settings["spark.sql.shuffle.partitions"] = "2"
    with open_engine("local[1]") as engine, warnings.catch_warnings(action="ignore"):
        spark = SparkSession(engine.context)
        frame = spark.createDataFrame(engine.context.parallelize(rows, 2), COLUMNS)
        settings = spark.sql("SET").collect()
        result = match_offers(frame)
        found = [row.asDict() for row in result.collect()]
        assert spark.sql("SET").collect() == settings
        assert result.sparkSession is spark
        with pytest.raises(ShopsiftError, match="is a stream"):
            match_offers(spark.readStream.format("rate").load())

    names = ["shop", "name", "price", "my.note", "reasons"]
    expected = match_offers([dict(zip(names, row, strict=True)) for row in rows])
    assert [list(row.items()) for row in found] == [list(row.items()) for row in expected]
    assert found[0]["matched_to"] == SAMPLE_ROWS + 6
    assert any(row["possible_match"] for row in found)


def test_spark_connect_is_refused():
    # The real class cannot be imported without gRPC.
    frame = type("DataFrame", (), {"__module__": "pyspark.sql.connect.dataframe"})()
    with pytest.raises(ShopsiftError, match="use a classic Spark session"):
        match_offers(frame)
