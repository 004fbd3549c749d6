"""Cutting a file's content into pieces of work, which other machines may do."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from shopsift.records import MEGABYTE

Item = TypeVar("Item")
# Of HTML, this is about half a second's work: much less would be lost in a task's own cost.
BATCH_BYTES = 4 * MEGABYTE

# Works as `map` does: lazily, in order, and with an error of its input after the results before it.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
# Gives a step the keys and values of each split of a Hadoop sequence file, and yields its results.
ReadPairs = Callable[[Path, Callable[[Iterable[tuple[Any, Any]]], Iterable[Any]]], Iterator[Any]]


def in_batches(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """An error in reading the items is raised after the batch of those that came before it."""
    batch: list[Item] = []
    size = 0
    try:
        for item in items:
            batch.append(item)
            size += size_of(item)
            if size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
