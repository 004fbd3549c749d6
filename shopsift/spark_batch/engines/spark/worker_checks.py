"""Making sure that a cluster has workers, and that they run the driver's own code."""

import hashlib
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata, resources
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from typing import Any

from pyspark import SparkContext, cloudpickle

from shopsift.errors import EngineError
from shopsift.spark_batch.engines.spark.failures import SHIP_IT, SPARK_ERRORS
from shopsift.spark_batch.engines.spark.settings import WAIT

# These libraries' objects are sent pickled, which works only within a major version.
_PICKLED = ("numpy", "pyarrow")


def check_workers(context: SparkContext) -> None:
    """Raise `EngineError` if an executor lacks a library, or has other code than the driver.

    Other code would quietly give another catalogue. Only the executors that are up by now are
    asked.
    """
    # The check is pickled by value, since it must run on a worker that has no shopsift.
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # type: ignore[no-untyped-call]
    libraries = _libraries()
    ours, asked = _installed(libraries), 0
    # One task for each core reaches them all. More may have come meanwhile.
    while (cores := context.defaultParallelism) > asked:
        tasks = context.parallelize(range(cores), cores)
        for host, theirs in tasks.map(lambda _: (_host(), _installed(libraries))).collect():
            if difference := _difference(ours, theirs):
                raise EngineError(f"the worker on {host} has {difference}: {SHIP_IT}")
        asked = cores


def _libraries() -> list[str]:
    try:
        needed = metadata.requires("shopsift") or []
    except metadata.PackageNotFoundError:
        return list(_PICKLED)
    return [re.split(r"[^\w.-]", each)[0] for each in needed if ";" not in each]


def _installed(libraries: list[str]) -> dict[str, str]:
    """Return the installed libraries' versions by name. That of shopsift is a source digest."""
    found = {}
    if find_spec("shopsift"):
        found["shopsift"] = _source_digest()[:8]
    for name in libraries:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _source_digest(folder: Traversable | None = None) -> str:
    """Return a digest of every Python and JSON file of the package, or of one of its folders.

    Workers extract pages as well as match offers, so they must agree on all of it.
    """
    digest = hashlib.sha256()
    entries = (folder or resources.files("shopsift")).iterdir()
    for each in sorted(entries, key=lambda each: each.name):
        if each.is_dir() and each.joinpath("__init__.py").is_file():
            digest.update(_source_digest(each).encode())
        elif each.name.endswith((".py", ".json")):
            digest.update(each.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _host() -> str:
    import socket

    return socket.gethostname()


def _difference(ours: dict[str, str], theirs: dict[str, str]) -> str | None:
    for name, version in ours.items():
        if name not in theirs:
            return f"no {name}"
        if name in ("shopsift", *_PICKLED) and theirs[name].split(".")[0] != version.split(".")[0]:
            return f"another version of {name} ({theirs[name]}) than the driver ({version})"
    return None


@contextmanager
def needing_executors(context: SparkContext) -> Iterator[None]:
    """Fail a job that has no executor, at its start or later. Spark would wait for ever."""
    written: Any = context.getConf().get(WAIT)
    if not written.isdecimal():
        raise EngineError(f"{WAIT} must be a number of seconds, not {written}")
    ended, starved = threading.Event(), threading.Event()

    def watch() -> None:
        # Python's own tracker does not tell of executors in Spark 3.5.
        tracker, last_had_executor = context._jsc.sc().statusTracker(), time.monotonic()
        with suppress(*SPARK_ERRORS, OSError):  # The job itself reports a Spark that has died.
            while not ended.wait(1):
                # The driver counts as an executor.
                if not len(tracker.getActiveJobIds()) or len(tracker.getExecutorInfos()) > 1:
                    last_had_executor = time.monotonic()
                if starved.is_set() or time.monotonic() - last_had_executor > int(written):
                    starved.set()
                    context.cancelAllJobs()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except SPARK_ERRORS as error:
        if not starved.is_set():
            raise
        memory = context.getConf().get("spark.executor.memory")
        raise EngineError(
            f"{context.master} gave no executor in {written} s: it needs a worker with a free core "
            f"and {memory} of memory that can reach this machine"
        ) from error
    finally:
        ended.set()
        watcher.join()
