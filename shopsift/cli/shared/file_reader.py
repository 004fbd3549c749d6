"""Reading the user's files for a command, with progress and messages about bad rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shopsift.cli.shared.messages import say
from shopsift.errors import MAX_COMPLAINTS, EngineError, InputError
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry, ReadOptions
    from shopsift.importers.pages.worker_reading import Tally
    from shopsift.spark_batch.engines.spark.page_extraction import Extractor

_MAX_TITLES = 3


class FileReader:
    """Reads files one after another, and reports bad rows as it goes. A bad file stops no other.

    `failures` counts the files that could not be read to their end. `status` is the text and the
    fraction for the progress display. With a Spark `master`, pages are extracted on its workers,
    and `stack` stops the session.
    """

    def __init__(
        self, read_options: "ReadOptions", stack: ExitStack, master: str | None = None
    ) -> None:
        spread = self._spread if master else read_options.spread
        self.read_options = replace(read_options, spread=spread, read_pairs=self._read_pairs)
        self.counts: Counter[str] = Counter()
        self.failures = 0
        self.status = ("starting", 0.0)
        self._stack, self._master = stack, master
        self._spark: Any = None

    def entries(
        self,
        path: Path,
        *,
        whole_pages: bool = False,
        settles: bool = True,
        through: Callable[[Iterator["Entry"]], Iterator["Entry"]] = iter,
    ) -> Iterator["Entry"]:
        """Yield a file's entries, and add to `counts` its offers and its flawed and skipped rows.

        With `whole_pages`, a page's entry holds the page itself as well as its offers.
        Without `settles`, the caller must pass the entries through `settling.settled`.
        `through` may add or drop entries before they are counted.
        """
        from shopsift.importers.formats import read_entries
        from shopsift.importers.opening import Source
        from shopsift.importers.row_columns import size_of, with_shops
        from shopsift.importers.tables.layout import SECTION_TITLE

        source, given, complaints, titles = Source(path), self.read_options, 0, 0
        try:
            size = max(path.stat().st_size, 1) if path.is_file() else 1
            number = 0
            read = read_entries(source, self.read_options, whole_pages=whole_pages, settles=settles)
            for entry in through(read):
                number += size_of(entry) if entry.rows else 1
                self.status = (f"{path.name}: read {number:,}", source.position / size)
                with_shops(entry, given.shop_for)
                if entry.note:
                    say(printable(f"{path}: {entry.note}"))
                if entry.problem:
                    is_kept = bool(entry.offers or entry.page)
                    self.counts["flawed" if is_kept else "skipped"] += 1
                    titles += entry.problem == SECTION_TITLE
                    if entry.problem != SECTION_TITLE or titles <= _MAX_TITLES:
                        complaints += 1
                        if complaints <= MAX_COMPLAINTS:
                            _complain(path, entry.place, entry.problem, is_kept=is_kept)
                self.counts["offers"] += size_of(entry)
                yield entry
        except InputError as error:
            self.fail(path, error)
        if titles > _MAX_TITLES:
            say(f"{path}: and {plural(titles - _MAX_TITLES, 'more section title')}")
        _count_the_rest(path, complaints)

    def report(self, path: Path, tally: "Tally") -> None:
        """Say and count what `entries` would, of a file that Spark's workers have read."""
        self.counts.update(tally.counts)
        for each in tally.first_complaints:
            _complain(path, each.place, each.problem, is_kept=each.is_kept)
        if tally.damage:
            self.fail(path, tally.damage)
        _count_the_rest(path, tally.counts["flawed"] + tally.counts["skipped"])

    def fail(self, path: Path, error: Exception | str, doing: str = "read") -> None:
        """Report and count a file that could not be read or used."""
        say(printable(f"Error: cannot {doing} {path}: {error}"))
        self.failures += 1

    def spark(self) -> Any:
        """Return the Spark engine, which starts on the first call."""
        from shopsift.spark_batch.engines.factory import spark_module

        if self._spark is None:
            engine = spark_module().spark_engine(self._master or "local[*]")
            self._spark = self._stack.enter_context(engine)
        return self._spark

    def _extractor(self) -> "Extractor":
        # Starting the engine first gives a plain error message where pyspark is not installed.
        context = self.spark().context
        from shopsift.spark_batch.engines.spark.page_extraction import Extractor

        return Extractor(context, self.read_options.signature)

    def _spread(self, step: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
        return self._extractor().spread(step, batches)

    def _read_pairs(self, path: Path, step: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
        try:
            extractor = self._extractor()
        except EngineError as error:
            if self._master:
                raise
            # The user did not ask for Spark, so only this file fails: the others do not need it.
            raise InputError(str(error)) from error
        return extractor.read_pairs(path, step)


def _complain(path: Path, place: str, problem: str, *, is_kept: bool) -> None:
    say(printable(f"{path}, {place}: {problem}{'' if is_kept else '; skipped'}"))


def _count_the_rest(path: Path, complaints: int) -> None:
    if complaints > MAX_COMPLAINTS:
        say(f"{path}: and {plural(complaints - MAX_COMPLAINTS, 'more such complaint')}")
