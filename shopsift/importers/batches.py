"""Cuts a file's content into batches of work, which other machines may do."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from shopsift.records import MEGABYTE

Item = TypeVar("Item")
# This much HTML is about half a second's work. A much smaller batch would cost less than its task.
BATCH_BYTES = 4 * MEGABYTE

# Such a function works as `map` does: lazily and in order. An error in its input is raised after
# the results before it.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
# Such a function calls a step with the (key, value) pairs of each split of a Hadoop sequence file,
# and yields the step's results.
ReadPairs = Callable[[Path, Callable[[Iterable[tuple[Any, Any]]], Iterable[Any]]], Iterator[Any]]


def in_batches(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Yield the items in lists of about `BATCH_BYTES`, as `size_of` measures them.

    An error in reading the items is raised after the batch of those that came before it.
    """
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
