"""Reading the offers and the ground-truth labels that `train` and `evaluate` work on."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.shared.file_options import reading_options
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import FILE_PATH, Decorator, options, store_option, was_given
from shopsift.cli.shared.scratch_store import open_scratch_store
from shopsift.errors import MAX_COMPLAINTS, InputError
from shopsift.store.folder import Store
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.dedup.products.evaluation.ground_truth import Truth
    from shopsift.spark_batch.evaluation import Evaluation

files_or_store_options = options(
    click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path)),
    reading_options,
    store_option(),
)


def labels_option(name: str) -> Decorator:
    return click.option(
        name,
        "labels",
        metavar="FILE",
        type=FILE_PATH,
        multiple=True,
        required=True,
        help="CSV or xlsx, with the columns left_id,right_id,label or id,cluster. May be repeated.",
    )


def _read_labels(paths: Iterable[Path]) -> "Truth":
    from shopsift.importers.match_labels import read_truth

    complaints = count(1)

    def complain(message: str) -> None:
        if next(complaints) <= MAX_COMPLAINTS:
            say(printable(message))

    truth = read_truth(paths, complain)
    if (more := next(complaints) - 1 - MAX_COMPLAINTS) > 0:
        say(f"and {plural(more, 'more such complaint')}")
    if not truth.ids():
        raise InputError("there are no labels under the headings")
    return truth


@contextmanager
def labelled_offers(
    files: tuple[Path, ...],
    store: str,
    labels: Iterable[Path],
    file_settings: dict[str, Any],
    master: str | None,
) -> Iterator[tuple["Evaluation", "Truth"]]:
    """Yield an `Evaluation` of the offers, and their labels keyed by offer id.

    The offers are the rows of `files` or, if there are none, the store's. `file_settings` are the
    command's options for reading files.
    """
    from shopsift.spark_batch.engines.factory import open_engine
    from shopsift.spark_batch.evaluation import Evaluation

    if files and was_given("store"):
        raise click.UsageError("give files or --store, not both")
    truth = _read_labels(labels)
    if files:
        with open_scratch_store(files, file_settings, master, Path.cwd() if master else None) as (
            job,
            engine,
        ):
            yield Evaluation(job.store, engine), _in_offer_ids(truth, job.ids())
    else:
        opened = Store(store)
        with open_engine(master) as engine:
            evaluation = Evaluation(opened, engine)
            yield evaluation, _in_offer_ids(truth, ((each, each) for each in evaluation.shops))


def _in_offer_ids(truth: "Truth", ids: Iterable[tuple[str, str]]) -> "Truth":
    """Return the labels with their ids replaced by offer ids, without those of unknown offers.

    `ids` pairs the id by which the labels know each offer with its offer id.
    """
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
