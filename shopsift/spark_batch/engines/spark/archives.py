"""Importing archives on Spark. The driver sends a file as it is on disk, and sees no page of it."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from pyspark import SparkContext, StorageLevel

from shopsift.errors import InputError, StoreError
from shopsift.importers import batches
from shopsift.importers.entries import ReadOptions
from shopsift.importers.opening import Source
from shopsift.importers.pages import worker_reading
from shopsift.importers.pages.worker_reading import Found, Tally
from shopsift.importers.pages.worker_storing import ReadArchive, Step
from shopsift.records import MEGABYTE
from shopsift.spark_batch.engines.spark.failures import SPARK_ERRORS
from shopsift.spark_batch.engines.spark.page_extraction import (
    as_hadoop_reads,
    is_hadoops,
    send_class_of,
)
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, scratch_errors

_CHUNK_BYTES, _SAMPLE_BYTES = 32 * MEGABYTE, 2 * MEGABYTE
# A task here passes through several Python processes, so it must be larger to be worth its cost.
_BATCHES_IN_A_TASK = 4
_MOST_TASKS = 10_000


def workers_share(context: SparkContext, store: Store) -> bool:
    """Return whether the executors that are up can open the store and write to it."""
    cores = context.defaultParallelism
    has_store = partial(_has_store, store.root, store.id)
    return all(context.parallelize(range(cores), cores).map(lambda _: has_store()).collect())


def _has_store(root: StorePath, store_id: str) -> bool:
    try:
        is_same = Store(root).id == store_id
    except StoreError:
        return False
    return is_same and (not isinstance(root, Path) or os.access(root, os.W_OK))


def read_archive(
    context: SparkContext,
    path: Path,
    kind: str,
    read_options: ReadOptions,
    held: ExitStack,
    *,
    is_alone: bool,
) -> ReadArchive | None:
    """Have the workers read a file, and keep its entries until `held` is closed.

    Return None if only the driver can read it. `is_alone` says that the command has no other WARC.
    """
    send_class_of(read_options.signature)
    tally = Tally()
    try:
        tasks = _tasks_for(path)
        if kind == "sequence":
            address = held.enter_context(as_hadoop_reads(context, path))
            pairs: Any = context.sequenceFile(address, minSplits=tasks)
            read = pairs.mapPartitionsWithIndex(
                lambda split, its: worker_reading.read_split(split, its, read_options)
            )
        else:
            chunks = _sent(context, path, held)
            read = _read(chunks, kind, read_options, tasks, is_alone=is_alone)
        held.callback(read.persist(StorageLevel.DISK_ONLY).unpersist)
        for each in read.filter(lambda item: isinstance(item, Tally)).collect():
            tally.add(each)
    except (InputError, OSError):
        # The driver's own reading will say what is wrong, after the pages that come before it.
        return None
    except SPARK_ERRORS as error:
        if kind == "sequence" and is_hadoops(error):
            return None
        raise
    if tally.needs_driver:
        return None
    return ReadArchive(tally, partial(_by_shop, read), 2 * context.defaultParallelism)


def _read(chunks: Any, kind: str, options: ReadOptions, tasks: int, *, is_alone: bool) -> Any:
    size = batches.BATCH_BYTES

    def shuffled(keyed: Any, step: Callable[[Iterable[Any]], Iterable[Any]]) -> Any:
        return keyed.partitionBy(tasks, int).values().mapPartitions(step)

    def cut_by(cut: Callable[..., Iterator[Any]]) -> Any:
        return chunks.mapPartitions(partial(_cut, lambda source: cut(source, options, size)))

    if kind == "warc":
        pages = cut_by(partial(worker_reading.cut_warc, is_alone=is_alone))
        return shuffled(pages, lambda items: worker_reading.read_warc(items, options))
    quads = shuffled(cut_by(worker_reading.cut_quads), worker_reading.quads_by_page)
    return shuffled(quads, lambda items: worker_reading.read_quads(items, options))


def _tasks_for(path: Path) -> int:
    """Return a number of tasks for a file, by how well its start is compressed."""
    source, task_bytes = Source(path), _BATCHES_IN_A_TASK * batches.BATCH_BYTES
    unpacked = len(source.start(_SAMPLE_BYTES)) * source.size // max(source.position, 1)
    return min(max(unpacked, source.size) // task_bytes + 1, _MOST_TASKS)


def _sent(context: SparkContext, path: Path, held: ExitStack) -> Any:
    """Return an RDD of one partition with a file's numbered chunks. The workers need not have it.

    The chunks are broadcast, since those of `parallelize` would stay in the JVM's heap. Each has an
    RDD of its own, or a worker would hold them all in memory.
    """
    parts = []
    with path.open("rb") as file:
        for number, content in enumerate(iter(partial(file.read, _CHUNK_BYTES), b"")):
            chunk = context.broadcast(content)
            held.callback(chunk.destroy)
            parts.append(context.parallelize([number], 1).map(partial(_numbered, chunk)))
    return context.union(parts).coalesce(1)


def _numbered(chunk: Any, number: int) -> tuple[int, bytes]:
    return number, chunk.value


def _cut(cut: Callable[[Source], Iterator[Any]], chunks: Iterable[Any]) -> Iterator[Any]:
    """Put the file together on this worker's disk, since a reader may go through it twice."""
    with scratch_errors(), tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        path = Path(scratch, "archive")
        with path.open("wb") as file:
            for expected, (number, content) in enumerate(chunks):
                assert number == expected, "Spark did not keep the chunks in order"
                file.write(content)
        yield from cut(Source(path))


def _by_shop(read: Any, groups: Mapping[str, int], step: Step) -> list[Any]:
    found = read.filter(lambda item: isinstance(item, Found))
    routed = found.map(lambda each: (groups[each.shop], each))
    shuffled = routed.partitionBy(max(groups.values()) + 1, int).map(itemgetter(1))
    return list(shuffled.mapPartitions(step).collect())
