"""The `shopsift train` command, which tunes the matching model on the user's labels."""

from pathlib import Path
from typing import Any

import click

from shopsift.cli.dedup import model_option
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.file_options import check_output_is_no_input
from shopsift.cli.shared.labelled_offers import (
    files_or_store_options,
    labelled_offers,
    labels_option,
)
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import OUTPUT_PATH
from shopsift.errors import ExportError


@click.command(cls=Command)
@labels_option("--labels")
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    required=True,
    help="Where to write the model, as JSON.",
)
@model_option
@files_or_store_options
def train(
    files: tuple[Path, ...],
    labels: tuple[Path, ...],
    output: Path,
    model: Path | None,
    store: str,
    **arguments: Any,
) -> None:
    """Tune a matching model on your labelled pairs, for --model.

    The labels' ids are those of the files' rows or, without files, of the store's offers.
    """
    from shopsift.store.model_files import read_model, write_model

    check_output_is_no_input(output, (*files, *labels))
    if not output.parent.is_dir():
        raise ExportError(f"cannot write {output}: there is no folder {output.parent}")
    base = read_model(model)
    with labelled_offers(files, store, labels, arguments, None) as (evaluation, truth):
        learned = evaluation.train(base, truth)
    write_model(learned.model, output)
    say(f"Learned from {learned.matches:,} matches and {learned.others:,} look-alikes that differ")
    before, after = 100 * learned.before.f1, 100 * learned.after.f1
    say(f"F1 on these labels: {before:.1f} untuned, {after:.1f} tuned (cross-validated)")
    say(f"Wrote {output}")
