"""Starting Spark, and naming the cause when it fails."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException

from shopsift.errors import EngineError, first_line
from shopsift.spark_batch.spark_engine import SparkEngine

_MASTER = re.compile(r"local(?:\[(?:\*|[1-9]\d*)(?:,\d+)?\])?|yarn|(?:spark|k8s)://\S+")


def check_master(master: str) -> None:
    if not _MASTER.fullmatch(master):
        raise EngineError(f"{master!r} is no Spark master, such as local[*] or spark://host:7077")
    if not os.environ.get("JAVA_HOME") and not shutil.which("java"):
        raise EngineError("Spark needs Java 17 or later: install it")


@contextmanager
def spark_engine(master: str) -> Iterator[SparkEngine]:
    check_master(master)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
    }
    if master.startswith("local"):
        # Nothing but this machine has any business with a local job.
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    conf = SparkConf().setMaster(master).setAppName("shopsift").setAll(list(settings.items()))
    try:
        with SparkContext(conf=conf) as context:
            yield SparkEngine(context)
    except (Py4JError, PySparkException, FileNotFoundError) as error:
        raise EngineError(f"Spark failed: {_cause(error)}") from error


def read_pairs(engine: SparkEngine, path: Path) -> Iterator[tuple[Any, Any]]:
    """A Hadoop sequence file's keys and values, brought here one split at a time."""
    # Hadoop takes these characters in a path for a pattern or a list, and skips hidden files.
    with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        if re.search(r"[][{}*?,\\:]", str(path.resolve())[2:]) or path.name[0] in "._":
            Path(scratch, "pages").symlink_to(path.resolve())
            path = Path(scratch, "pages")
        try:
            pairs: Any = engine.context.sequenceFile(f"file://{path.absolute().as_posix()}")
            yield from pairs.toLocalIterator()
        except (Py4JError, PySparkException) as error:
            raise EngineError(f"Spark failed: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    """The line that names the failure, out of Spark's pages of Python and Java stack."""
    lines = re.findall(r"^[:\s]*[\w.]+(?:Error|Exception): (.+)$", str(error), re.MULTILINE)
    ours = re.findall(r"shopsift\.errors\.\w+: (.+)", str(error))
    return str((ours or lines[-1:] or [first_line(error)])[0][:300])
