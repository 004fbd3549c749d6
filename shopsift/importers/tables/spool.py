"""Keeps rows in a temporary file, for a table that must be seen whole before it is read."""

import io
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any, TypeVar

from shopsift.errors import InputError
from shopsift.importers.opening import Source
from shopsift.store.fs.atomic import scratch_errors

T = TypeVar("T")
_ROWS_IN_A_BLOCK = 64


class Spool:
    """Holds the rows of any number of tables. Reading them moves the progress of their `source`."""

    def __init__(self, file: IO[bytes], source: Source | None) -> None:
        self._file, self._source = file, source

    def kept(self, rows: Iterator[T]) -> Iterator[T]:
        """Take all the rows now, and give them lazily. An `InputError` waits for its place."""
        blocks: list[tuple[int, int]] = []
        failure = None
        while not failure:
            block: list[T] = []
            try:
                block.extend(islice(rows, _ROWS_IN_A_BLOCK))
            except InputError as error:
                failure = error
            if not block:
                break
            with scratch_errors():
                offset = self._file.seek(0, io.SEEK_END)
                # Pickle is safe here: the file is private to this process, and ends with it.
                self._file.write(pickle.dumps(block))
                self._file.flush()
            blocks.append((offset, self._source.position if self._source else 0))
        return self._rows(blocks, failure)

    def _rows(self, blocks: list[tuple[int, int]], failure: InputError | None) -> Iterator[Any]:
        for offset, position in blocks:
            if self._source:
                self._source.position = position
            self._file.seek(offset)
            yield from pickle.load(self._file)
        if failure:
            raise failure


@contextmanager
def spooling(source: Source | None = None) -> Iterator[Spool]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file, source)
