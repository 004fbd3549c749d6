"""The `shopsift evaluate` command, which scores matching against the user's labels."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from shopsift.cli.dedup import dedup_options, pop_job_options
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.labelled_offers import (
    files_or_store_options,
    labelled_offers,
    labels_option,
)
from shopsift.cli.shared.options import was_given
from shopsift.records import MAX_TEXT

# `--sweep` tries each key length with each window. `MAX_TEXT` makes the whole name the key.
_KEY_LENGTHS, _WINDOWS = (10, 20, 30, MAX_TEXT), (3, 5, 7, 9)


@click.command(cls=Command)
@labels_option("--truth")
@click.option(
    "--sweep", is_flag=True, help="Run --method snm with several key lengths and windows."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines instead of a table.")
@dedup_options
@files_or_store_options
def evaluate(
    files: tuple[Path, ...],
    labels: tuple[Path, ...],
    sweep: bool,
    as_json: bool,
    store: str,
    master: str | None,
    **arguments: Any,
) -> None:
    """Match offers, and score the result against your labels. Nothing is stored.

    The labels' ids are those of the files' rows or, without files, of the store's offers.
    """
    if sweep:
        if any(map(was_given, ("model", "extra_passes", "key_length", "window"))) or (
            was_given("method") and arguments["method"] != "snm"
        ):
            raise click.UsageError(
                "--sweep runs snm with settings of its own: leave the others out"
            )
        arguments["method"] = "snm"
    job_options, results = pop_job_options(arguments), []
    grid = [replace(job_options, key_length=n, window=w) for n in _KEY_LENGTHS for w in _WINDOWS]
    with labelled_offers(files, store, labels, arguments, master) as (evaluation, truth):
        for each in grid if sweep else [job_options]:
            settings = {"method": each.method, "key_length": each.key_length, "window": each.window}
            scores = truth.scores(evaluation.leaders(each), evaluation.shops)
            results.append(settings | {name: one.per_cent() for name, one in scores.items()})
    for line in map(json.dumps, results) if as_json else _table(results, sweep):
        print(line)


def _table(results: list[dict[str, Any]], sweep: bool) -> Iterator[str]:
    yield f"{'key length  window  ' * sweep}{'':18}  precision  recall     F1"
    for measure in (name for name, value in results[0].items() if isinstance(value, dict)):
        for result in results:
            precision, recall, f1 = result[measure].values()
            setting = f"{result['key_length']:10}  {result['window']:6}  " * sweep
            yield f"{setting}{measure.replace('_', ' '):18}  {precision:9}  {recall:6}  {f1:5}"
