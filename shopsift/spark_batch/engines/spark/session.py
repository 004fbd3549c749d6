"""Starting Spark, by itself or under spark-submit."""

import logging
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any
from urllib.parse import urlsplit

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway

from shopsift.errors import EngineError, first_line
from shopsift.spark_batch.engines.spark.engine import SparkEngine
from shopsift.spark_batch.engines.spark.failures import SPARK_ERRORS, cause_of
from shopsift.spark_batch.engines.spark.settings import (
    default_settings,
    driver_memory,
    has_executors,
    is_local,
    is_submitted,
)
from shopsift.spark_batch.engines.spark.worker_checks import check_workers, needing_executors

# Every Spark takes these masters, so none has to be started to ask.
_USUAL = re.compile(
    r"local(?:\[(?:\*|[1-9]\d*)(?:,\d+)?\])?|local-cluster\[[1-9]\d*,[1-9]\d*,\d+\]"
    r"|yarn|(?:spark|k8s)://\S+"
)
_OLDEST_SPARK = (3, 5)
_NO_START = "Spark did not start on the master {!r}"
_CONNECT_SECONDS = 5
_LOG_BYTES = 20_000


def check_master(master: str) -> None:
    """Raise `EngineError` if the master is refused or unreachable, or if Java is missing."""
    _check_setup(master)
    if not (is_submitted() or _USUAL.fullmatch(master)):
        _started(master).stop()


def check_version(version: str) -> None:
    """Raise `EngineError` if that version of Spark is too old."""
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_SPARK:
        oldest = ".".join(map(str, _OLDEST_SPARK))
        raise EngineError(f"this needs Spark {oldest} or later, not {version}")


def _check_setup(master: str) -> None:
    check_version(pyspark.__version__)
    if is_submitted():
        if master != submitted_master():
            raise EngineError(f"spark-submit's master is {submitted_master()}, not {master}")
    elif not os.environ.get("JAVA_HOME") and not shutil.which("java"):
        raise EngineError("Spark needs Java: install Java 17")
    if master.startswith("spark://"):
        _reach(master)


def submitted_master() -> str:
    """Return the master that spark-submit was given."""
    return str(SparkConf(_jvm=_JVM.gateway(None).jvm).get("spark.master"))


@contextmanager
def spark_engine(master: str) -> Iterator[SparkEngine]:
    """Start Spark and check its workers. Spark's errors become an `EngineError` of one line."""
    _check_setup(master)
    # PySpark says this wherever pandas 3 is installed, but the job gives it no pandas frames.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
    logging.root.addFilter(_is_not_py4js)
    with _in_one_line("Spark failed"), _started(master) as context, ExitStack() as stack:
        if has_executors(master):
            stack.enter_context(needing_executors(context))
            # Before the engine counts the cores.
            check_workers(context)
        yield SparkEngine(context)


def _is_not_py4js(record: logging.LogRecord) -> bool:
    """Py4J logs a traceback when Ctrl-C interrupts one of its calls, and raises it as well."""
    return record.module != "java_gateway"


@contextmanager
def _in_one_line(start: str) -> Iterator[None]:
    try:
        yield
    except SPARK_ERRORS as error:
        error.add_note(f"Spark's log ends:\n{_JVM.log()}")
        raise EngineError(f"{start}: {cause_of(error)}") from error


def _reach(master: str) -> None:
    """Raise `EngineError` unless the master, or one of its standbys, accepts a connection.

    Spark itself would go on trying for a minute.
    """
    for address in master.removeprefix("spark://").split(","):
        try:
            parts = urlsplit(f"//{address}")
            if not parts.hostname or not parts.port:
                raise ValueError("it must be written as spark://host:7077")
            socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
            return
        except (OSError, ValueError) as error:
            cause = first_line(error)
    raise EngineError(f"cannot reach the Spark master {master}: {cause}")


def _started(master: str) -> SparkContext:
    gateway = _JVM.gateway(master)
    # A configuration that is made in the JVM has the user's own settings.
    conf = SparkConf(_jvm=gateway.jvm).setMaster(master)
    for name, value in default_settings(master).items():
        conf.setIfMissing(name, value)
    if conf.get("spark.app.name") in ("pyspark-shell", "submit.py"):
        conf.setAppName("shopsift")
    # PySpark reads only the variable, and would take whatever `python3` a worker has.
    python = conf.get("spark.pyspark.python") or os.environ.get("PYSPARK_PYTHON") or sys.executable
    with _in_one_line(_NO_START.format(master)):
        context = SparkContext(conf=conf, gateway=gateway)
    context.pythonExec = python
    return context


class _Jvm:
    """The driver's JVM. PySpark has one for a process, however many contexts follow each other."""

    def __init__(self) -> None:
        self._gateway: Any = None
        self._log: IO[bytes] | None = None

    def gateway(self, master: str | None) -> Any:
        self._gateway = self._gateway or (
            launch_gateway() if master is None or is_submitted() else self._launch(master)  # type: ignore[no-untyped-call]
        )
        return self._gateway

    def log(self) -> str:
        """Return the end of the JVM's output, if this process started it."""
        if self._log is None:
            return ""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_BYTES))
        return self._log.read().decode(errors="replace")

    def _launch(self, master: str) -> Any:
        if is_local(master):
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        # Spark ranks this variable below the setting, as a default should be.
        os.environ.setdefault("SPARK_DRIVER_MEMORY", driver_memory(master))
        # The JVM's output goes to a file, or its warnings and stack traces would bury our message.
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - it lasts as long as the JVM
        output = {"stdout": self._log, "stderr": subprocess.STDOUT}
        try:
            return launch_gateway(SparkConf().setMaster(master), output)  # type: ignore[no-untyped-call]
        except (*SPARK_ERRORS, OSError) as error:
            cause = cause_of(self.log() or error)
            raise EngineError(f"{_NO_START.format(master)}: {cause}") from error


_JVM = _Jvm()
