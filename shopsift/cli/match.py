"""`shopsift match`."""

from pathlib import Path
from typing import Any

import click

from shopsift.cli.common import Command, output_options, say
from shopsift.cli.dedup import dedup_options, say_counts, take_options
from shopsift.cli.files import file_options
from shopsift.cli.rows import check_apart, rows_of_files
from shopsift.records import plural


@click.command(cls=Command)
@file_options
@dedup_options
@output_options(None, "Where to write the rows.", required=True)
def match(
    files: tuple[Path, ...], output: Path, separator: str, master: str | None, **given: Any
) -> None:
    """Match the rows of tables, without a store.

    It reads what `import` does, and writes one row for each: its id, its product's, and why.
    """
    from shopsift.exports.writers import check_target, write_file

    check_target(output)
    chosen = take_options(given)
    check_apart(output, (*files, chosen.model) if chosen.model else files)
    # A cluster's workers can see the output's folder, if any.
    folder = output.absolute().parent if master else None
    with rows_of_files(files, given, master, folder) as (rows, engine):
        say_counts(rows.run(engine, chosen))
        count = write_file(rows.matched(), output, separator=separator)
        say(f"Wrote {plural(count, 'row')} to {output}")
