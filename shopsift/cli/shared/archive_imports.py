"""Importing files with a Spark master, so that the cluster has several archives in hand at once.

Archives are read ahead, and those that have no shop in common are stored side by side. The store
and the messages are those of importing one file after another.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shopsift.cli.shared.file_reader import FileReader
from shopsift.cli.shared.messages import holding_messages, say
from shopsift.errors import InputError
from shopsift.importers.formats import archive_format, is_html_name
from shopsift.importers.import_notes import ImportNotes
from shopsift.importers.opening import Source
from shopsift.importers.pages.worker_storing import ReadArchive
from shopsift.records import MEGABYTE
from shopsift.store.folder import Store
from shopsift.store.moves import read_moves, shops_by_host

ImportFiles = Callable[[list[Path], FileReader, ReadArchive | None], None]
# The archives in hand are copied to the driver's disk, so this bounds their number and size.
_MOST_FILES, _MOST_BYTES = 32, 16_000 * MEGABYTE


class _Reading(NamedTuple):
    archive: Future[ReadArchive | None]
    size: int
    # Closing this frees what Spark keeps of the archive.
    held: ExitStack


class _Storing(NamedTuple):
    reading: _Reading
    shops: set[str]
    reader: FileReader
    messages: list[str]
    done: Future[None]


class ArchiveImports:
    """The imports of one command's `paths`. `reader` has its options, and starts Spark."""

    def __init__(self, store: Store, paths: Sequence[Path], reader: FileReader) -> None:
        self._store, self._reader = store, reader
        self._kinds = {path: kind for path in paths if (kind := _kind_of(path))}
        self._unread = deque(self._kinds)
        self._readings: dict[Path, _Reading] = {}
        self._storings = deque[_Storing]()
        self._threads = ThreadPoolExecutor(_MOST_FILES)
        self._most_files = 1

    def run(self, groups: Iterable[list[Path]], import_files: ImportFiles) -> None:
        """Call `import_files` for each group, with its archive if the workers have read it."""
        moved = shops_by_host(read_moves(self._store).values())
        try:
            for group in groups:
                reading = self._reading_of(group[0])
                archive = reading.archive.result() if reading else None
                # A file's name dates its pages by the files that were imported before it.
                if reading and archive and not archive.tally.lacks_dates:
                    shops = {moved.get(each, each).casefold() for each in archive.tally.shops}
                    while any(each.shops & shops for each in self._storings):
                        self._finish_oldest()
                    self._start_storing(group, reading, shops, import_files)
                    continue
                while self._storings:
                    self._finish_oldest()
                import_files(group, self._reader, archive)
                if reading:
                    reading.held.close()
            while self._storings:
                self._finish_oldest()
        finally:
            # After a failure, the threads end when Spark is stopped.
            self._threads.shutdown(wait=False, cancel_futures=True)

    def _reading_of(self, path: Path) -> _Reading | None:
        """Return the reading of a file by the workers, if any, and start those of later files."""
        while self._storings and self._storings[0].done.done():
            self._finish_oldest()
        if path not in self._kinds:
            return None
        while self._unread and (path in self._unread or self._has_room()):
            while self._storings and not self._has_room():
                self._finish_oldest()
            self._start_reading(self._unread.popleft())
        self._reader.status = (f"{path.name}: reading", self._share_before(path))
        return self._readings.pop(path, None)

    def _share_before(self, path: Path) -> float:
        return list(self._kinds).index(path) / len(self._kinds)

    def _has_room(self) -> bool:
        in_hand = [*self._readings.values(), *(each.reading for each in self._storings)]
        return len(in_hand) < self._most_files and sum(e.size for e in in_hand) < _MOST_BYTES

    def _start_reading(self, path: Path) -> None:
        options, held = self._reader.read_options, ExitStack()
        try:
            notes, size = ImportNotes(self._store, [path], options), path.stat().st_size
        except OSError:
            return  # The file's own turn will report it.
        # An import that the driver has begun can only go on from the driver's journals.
        if notes.is_imported() or notes.has_journals() or not self._do_workers_share_store:
            return
        from shopsift.spark_batch.engines.spark.archives import read_archive

        context, kind = self._reader.spark().context, self._kinds[path]
        self._most_files = min(context.defaultParallelism + 2, _MOST_FILES)
        is_alone = list(self._kinds.values()).count("warc") == 1
        archive = self._threads.submit(
            read_archive, context, path, kind, options, held, is_alone=is_alone
        )
        self._readings[path] = _Reading(archive, size, held)

    @cached_property
    def _do_workers_share_store(self) -> bool:
        context = self._reader.spark().context
        from shopsift.spark_batch.engines.spark.archives import workers_share

        if not (is_shared := workers_share(context, self._store)):
            say(f"The workers cannot write to {self._store.root}, so the driver does, more slowly.")
        return is_shared

    def _start_storing(
        self, group: list[Path], reading: _Reading, shops: set[str], import_files: ImportFiles
    ) -> None:
        reader, messages = FileReader(self._reader.read_options, reading.held), list[str]()

        def store() -> None:
            with holding_messages(messages):
                import_files(group, reader, reading.archive.result())

        done = self._threads.submit(store)
        self._storings.append(_Storing(reading, shops, reader, messages, done))

    def _finish_oldest(self) -> None:
        storing = self._storings.popleft()
        storing.done.exception()
        for message in storing.messages:
            say(message)
        storing.done.result()
        storing.reading.held.close()
        self._reader.failures += storing.reader.failures


def _kind_of(path: Path) -> str | None:
    with suppress(InputError, OSError):  # The file's own turn will report it.
        return None if is_html_name(path) else archive_format(Source(path))
    return None
