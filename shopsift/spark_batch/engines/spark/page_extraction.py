"""Extracting stored pages on Spark's workers, for a driver that needs each page's entry in order.

Each piece of work is a Spark job of its own, and only a few are under way at a time. So the
driver holds a few pieces however large the file is, and damage loses nothing that came before it.
"""

import copyreg
import re
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lxml.cssselect import CSSSelector
from pyspark import SparkContext, cloudpickle

from shopsift.dedup.pages.signatures.methods import Signature
from shopsift.errors import InputError
from shopsift.importers import batches
from shopsift.spark_batch.engines.spark.failures import SPARK_ERRORS, cause_of
from shopsift.spark_batch.engines.spark.settings import is_local

# The driver could not feed more jobs than this at a time.
_MOST_JOBS = 64
# Hadoop takes these characters in a path for a pattern or a list, and skips hidden files.
_MISREAD = re.compile(r"[][{}*?,:]|/[._][^/]*$")

# A user's rules hold compiled selectors, which are compiled anew on the worker.
copyreg.pickle(CSSSelector, lambda selector: (CSSSelector, (selector.css, None, "html")))


def send_class_of(signature: Signature) -> None:
    """Have a user's own class sent with the tasks, since only the driver has its file."""
    module = sys.modules[type(signature).__module__]
    if not module.__name__.startswith("shopsift."):
        cloudpickle.register_pickle_by_value(module)  # type: ignore[no-untyped-call]


def is_hadoops(error: Exception) -> bool:
    """Return whether a failure is in Hadoop's reader, and so the file's and not the cluster's."""
    return "org.apache.hadoop." in str(error)


@contextmanager
def as_hadoop_reads(context: SparkContext, path: Path) -> Iterator[str]:
    """Give a URL of the file, through a symbolic link if Hadoop would misread its path."""
    path = path.absolute()
    with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        if _MISREAD.search(path.as_posix().removeprefix(path.drive)) or "\\" in path.as_posix():
            if not is_local(str(context.master)):
                raise InputError("Hadoop takes its path for a pattern or hidden: rename it")
            Path(scratch, "pages").symlink_to(path)
            path = Path(scratch, "pages")
        yield f"file://{path.as_posix()}"


class Extractor:
    """Runs the steps of an import on Spark's workers."""

    def __init__(self, context: SparkContext, signature: Signature) -> None:
        self._context = context
        send_class_of(signature)

    def spread(self, step: Callable[[Any], Any], pieces: Iterable[Any]) -> Iterator[Any]:
        """Yield what `step` gives for each piece, in order, with each computed on a worker."""

        def job(piece: Any) -> Any:
            return self._context.parallelize([piece], 1).map(step).collect()[0]

        return self._in_order(job, pieces)

    def read_pairs(self, path: Path, step: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
        """Yield what `step` gives for each split of a sequence file, which the workers read."""

        def task(pairs: Iterable[Any]) -> Iterator[tuple[list[Any], InputError | None]]:
            results: list[Any] = []
            try:
                results.extend(step(pairs))
            except InputError as error:
                yield results, error
            else:
                yield results, None

        # The splits depend on size alone, so that a damaged file gives the same pages on any
        # cluster.
        count = path.stat().st_size // batches.BATCH_BYTES + 1
        try:
            with as_hadoop_reads(self._context, path) as address:
                pairs: Any = self._context.sequenceFile(address, minSplits=count)
                for results, damage in self._in_order(
                    lambda split: self._context.runJob(pairs, task, [split])[0],
                    range(pairs.getNumPartitions()),
                ):
                    yield from results
                    if damage:
                        raise damage
        except SPARK_ERRORS as error:
            if not is_hadoops(error):
                raise
            is_cut_off = "java.io.EOFException" in str(error)
            raise InputError("it is cut off" if is_cut_off else cause_of(error)) from error

    def _in_order(self, job: Callable[[Any], Any], pieces: Iterable[Any]) -> Iterator[Any]:
        """Yield the jobs' results in order, and only then raise any error from reading `pieces`."""
        under_way: deque[Future[Any]] = deque()
        damage = None

        def until_damage() -> Iterator[Any]:
            nonlocal damage
            try:
                yield from pieces
            except Exception as error:  # noqa: BLE001 - raised below, after what came before it
                damage = error

        with ThreadPoolExecutor(_MOST_JOBS) as threads:
            for piece in until_damage():
                under_way.append(threads.submit(job, piece))
                # Each core has two jobs, so that none idles while its next piece travels.
                while len(under_way) > min(2 * self._context.defaultParallelism, _MOST_JOBS - 1):
                    yield under_way.popleft().result()
            while under_way:
                yield under_way.popleft().result()
        if damage:
            raise damage
