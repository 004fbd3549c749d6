"""What the commands that read users' files share: options, progress and complaints."""

import codecs
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import language_option, options, rules_option, say
from shopsift.errors import EngineError, InputError
from shopsift.records import plural, printable

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry, ReadOptions
    from shopsift.spark_batch.engines.spark.page_extraction import Extractor

MOST_COMPLAINTS = 100


def _encoding(context: click.Context, _: click.Parameter, name: str | None) -> str | None:
    try:
        b"".decode(codecs.lookup(name or "utf-8").name)
    except LookupError as error:
        raise click.BadParameter(str(error)) from error
    return name


encoding_option = click.option(
    "--encoding", metavar="NAME", callback=_encoding, help="Of text files.  [default: detected]"
)
files_argument = click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
reading_options = options(
    click.option("--shop", metavar="NAME", help="Whose offers they are, whatever the file says."),
    click.option(
        "--column",
        "columns",
        metavar="FIELD=HEADING",
        multiple=True,
        help="The column that holds a field, as in price=Müügihind. May be repeated.",
    ),
    click.option("--currency", metavar="CODE", help="For prices that name none."),
    click.option(
        "--decimal",
        type=click.Choice([",", "."]),
        metavar="CHAR",
        help="The decimal mark, for a file whose prices leave it open, as 1,299 does.",
    ),
    encoding_option,
    language_option,
    rules_option,
)
file_options = options(files_argument, reading_options)


def files_to_read(paths: tuple[Path, ...], *, quietly: bool = False) -> list[Path]:
    from shopsift.importers.formats import files_in

    files, beside_pages = files_in(paths)
    for path in () if quietly else beside_pages[:5]:
        say(printable(f"{path} lies beside saved pages, and is not read unless it is named"))
    return files


def read_options_from(
    *, columns: tuple[str, ...] = (), currency: str | None = None, **given: Any
) -> "ReadOptions":
    """Turn a command's options into read options. A bad one is a usage error."""
    from shopsift.extract.values.prices import read_currency
    from shopsift.importers.read_options import checked_read_options

    if currency and not read_currency(currency):
        raise click.BadParameter(f"{currency} is no code such as EUR", param_hint="--currency")
    return checked_read_options(columns=dict(map(_column, columns)), currency=currency, **given)


def _column(pair: str) -> tuple[str, str]:
    from shopsift.importers.tables.columns import USER_FIELDS

    left, _, right = map(str.strip, pair.partition("="))
    # It may be written either way round, since only one side can be a field.
    for field, heading in ((left, right), (right, left)):
        if heading and field in USER_FIELDS:
            return field, heading
    message = f"{pair!r} is not FIELD=HEADING; the fields are {', '.join(USER_FIELDS)}"
    raise click.BadParameter(message, param_hint="--column")


class FileReader:
    """Reads files one after another, reporting bad rows as it goes. A bad file stops no other."""

    def __init__(
        self, read_options: "ReadOptions", stack: ExitStack, master: str | None = None
    ) -> None:
        from dataclasses import replace

        spread = self._spread if master else read_options.spread
        self.read_options = replace(read_options, spread=spread, read_pairs=self._read_pairs)
        self.counts: Counter[str] = Counter()
        self.failures = 0
        self.status = ("", 0.0)
        self._stack, self._master = stack, master
        self._spark: Any = None

    def entries(self, path: Path, *, whole_pages: bool = False) -> Iterator["Entry"]:
        from shopsift.importers.formats import read_entries
        from shopsift.importers.opening import Source

        source, complaints = Source(path), 0
        try:
            size = max(path.stat().st_size, 1) if path.is_file() else 1
            for number, entry in enumerate(
                read_entries(source, self.read_options, whole_pages=whole_pages)
            ):
                self.status = (f"{path.name}: read {number:,}", source.position / size)
                entry.shop = self.read_options.shop or entry.shop
                if entry.note:
                    say(f"{path}: {entry.note}")
                if entry.problem:
                    complaints += 1
                    is_kept = entry.offers or entry.page
                    self.counts["flawed" if is_kept else "skipped"] += 1
                    if complaints <= MOST_COMPLAINTS:
                        ending = "" if is_kept else "; skipped"
                        say(printable(f"{path}, {entry.place}: {entry.problem}{ending}"))
                self.counts["offers"] += len(entry.offers)
                yield entry
        except InputError as error:
            self.fail(path, error)
        if complaints > MOST_COMPLAINTS:
            say(f"{path}: and {plural(complaints - MOST_COMPLAINTS, 'more such complaint')}")

    def fail(self, path: Path, error: Exception | str) -> None:
        say(printable(f"Error: cannot read {path}: {error}"))
        self.failures += 1

    def spark(self) -> Any:
        """Started when it is first needed, and kept."""
        from shopsift.spark_batch.engines.factory import spark_module

        if self._spark is None:
            engine = spark_module().spark_engine(self._master or "local[*]")
            self._spark = self._stack.enter_context(engine)
        return self._spark

    def _extractor(self) -> "Extractor":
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
            # Nobody asked for Spark, and the other files can be read without it.
            raise InputError(str(error)) from error
        return extractor.read_pairs(path, step)
