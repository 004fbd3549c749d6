"""What `train` and `evaluate` work on: offers, and their labels."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import FILE, Decorator, is_typed, options, say, store_option
from shopsift.cli.files import (
    MOST_COMPLAINTS,
    reading_options,
)
from shopsift.cli.rows import rows_of_files
from shopsift.errors import InputError
from shopsift.records import plural, printable
from shopsift.store.folder import Store

if TYPE_CHECKING:
    from shopsift.dedup.products.evaluation.ground_truth import Truth
    from shopsift.spark_batch.evaluation import Evaluation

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
        type=FILE,
        multiple=True,
        required=True,
        help="CSV or xlsx, with the columns left_id,right_id,label or id,cluster. May be repeated.",
    )


def _read_labels(paths: Iterable[Path]) -> "Truth":
    from shopsift.importers.match_labels import read_truth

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
) -> Iterator[tuple["Evaluation", "Truth"]]:
    """The files' rows or, if there are none, the store's offers; and their labels."""
    from shopsift.spark_batch.engines.factory import open_engine
    from shopsift.spark_batch.evaluation import Evaluation

    if files and is_typed("store"):
        raise click.UsageError("give files or --store, not both")
    truth = _read_labels(labels)
    if files:
        with rows_of_files(files, given, master, Path.cwd() if master else None) as (rows, engine):
            yield Evaluation(rows.store, engine), _in_offer_ids(truth, rows.ids())
    else:
        opened = Store(store)
        with open_engine(master) as engine:
            trials = Evaluation(opened, engine)
            yield trials, _in_offer_ids(truth, ((each, each) for each in trials.shops))


def _in_offer_ids(truth: "Truth", ids: Iterable[tuple[str, str]]) -> "Truth":
    """`ids` are each offer's id in the labels, and its own."""
    labelled = truth.ids()
    found = [pair for pair in ids if pair[0] in labelled]
    for repeated, _ in (Counter(own for own, _ in found) - Counter(labelled)).most_common(1):
        raise InputError(
            f"several rows have the id {repeated[:40]}: give each row its own, in all the files"
        )
    if missing := sorted(labelled - dict(found).keys()):
        example = printable(missing[0][:40])
        if not found:
            raise InputError(f"no offer has any of the labels' ids, such as {example}")
        say(f"Left out: {plural(len(missing), 'labelled id')} that no offer has, such as {example}")
    truth = truth.renamed(dict(found))
    if truth.pairs and not any(truth.pairs.values()):
        say("No labelled pair is a match, so every score is 0")
    return truth
