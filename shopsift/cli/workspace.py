"""What `match`, `train` and `evaluate` work on: the rows of files, or a store, and their labels."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import Decorator, options, say, store_option
from shopsift.cli.files import (
    MOST_COMPLAINTS,
    FileReader,
    files_to_read,
    hints_from,
    reading_options,
)
from shopsift.errors import InputError, ShopsiftError
from shopsift.records import plural, printable
from shopsift.store.folder import Store

if TYPE_CHECKING:
    from shopsift.dedup.products.truth import Truth
    from shopsift.importers.entries import Entry
    from shopsift.spark_batch.engine import Engine
    from shopsift.spark_batch.matching import LooseRows
    from shopsift.spark_batch.trials import Trials

files_or_store = options(
    click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path)),
    reading_options,
    store_option(),
)


def labels_option(name: str) -> Decorator:
    return click.option(
        name,
        "labels",
        metavar="FILE",
        type=click.Path(dir_okay=False, path_type=Path),
        multiple=True,
        required=True,
        help="CSV or xlsx, with the columns left_id,right_id,label or id,cluster. May be repeated.",
    )


def check_apart(output: Path, inputs: tuple[Path, ...]) -> None:
    paths = files_to_read(inputs, quietly=True)
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise click.UsageError(f"{output} is one of the files to read: name another with -o")


@contextmanager
def rows_of_files(
    files: tuple[Path, ...], given: dict[str, Any], master: str | None, folder: Path | None
) -> Iterator[tuple["LooseRows", "Engine"]]:
    """`given` are the options for reading. The scratch store is made in `folder`."""
    from shopsift.cli.progress import showing_status
    from shopsift.spark_batch.job import open_engine
    from shopsift.spark_batch.matching import loose_rows

    hints, paths = hints_from(**given), files_to_read(files)
    with ExitStack() as stack:
        reader = FileReader(hints, stack, master)
        engine = reader.spark() if master else stack.enter_context(open_engine(None))
        stack.enter_context(showing_status(lambda: reader.status))
        yield stack.enter_context(loose_rows(_entries(paths, reader), folder)), engine


def _entries(paths: list[Path], reader: FileReader) -> Iterator[tuple[Path, "Entry"]]:
    for path in paths:
        for entry in reader.entries(path):
            if entry.shop is None and len(paths) > 1:
                entry.shop = str(path)
            yield path, entry
    if reader.failures:
        raise ShopsiftError("nothing was matched, since not every file could be read")
    reader.status = ("matching", 1.0)


def _read_labels(paths: Iterable[Path]) -> "Truth":
    from shopsift.importers.labels import read_truth

    complaints = count(1)

    def complain(message: str) -> None:
        if next(complaints) <= MOST_COMPLAINTS:
            say(printable(message))

    truth = read_truth(paths, complain)
    if (more := next(complaints) - 1 - MOST_COMPLAINTS) > 0:
        say(f"and {plural(more, 'more such complaint')}")
    if not truth.ids():
        raise InputError("there are no labels under the headings")
    return truth


@contextmanager
def labelled_offers(
    files: tuple[Path, ...],
    store: str,
    labels: Iterable[Path],
    given: dict[str, Any],
    master: str | None,
) -> Iterator[tuple["Trials", "Truth"]]:
    """The files' rows or, if there are none, the store's offers; and their labels."""
    from shopsift.spark_batch.job import open_engine
    from shopsift.spark_batch.trials import Trials

    truth = _read_labels(labels)
    if files:
        with rows_of_files(files, given, master, Path.cwd() if master else None) as (rows, engine):
            yield Trials(rows.store, engine), _in_offer_ids(truth, rows.ids())
    else:
        opened = Store(store)
        with open_engine(master) as engine:
            trials = Trials(opened, engine)
            yield trials, _in_offer_ids(truth, ((each, each) for each in trials.shops))


def _in_offer_ids(truth: "Truth", ids: Iterable[tuple[str, str]]) -> "Truth":
    """`ids` are each offer's id in the labels, and its own."""
    labelled = truth.ids()
    found = [pair for pair in ids if pair[0] in labelled]
    for repeated, _ in (Counter(own for own, _ in found) - Counter(labelled)).most_common(1):
        raise InputError(f"several rows have the id {repeated[:40]}, so its labels are ambiguous")
    if missing := sorted(labelled - dict(found).keys()):
        example = printable(missing[0][:40])
        if not found:
            raise InputError(f"no offer has any of the labels' ids, such as {example}")
        say(f"Left out: {plural(len(missing), 'labelled id')} that no offer has, such as {example}")
    return truth.renamed(dict(found))
