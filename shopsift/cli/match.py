"""The `shopsift match` command, which matches the rows of tables without a store."""

from pathlib import Path
from typing import Any

import click

from shopsift.cli.dedup import dedup_options, pop_job_options, say_counts
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.bulk_work import bulk_work
from shopsift.cli.shared.file_options import check_output_is_no_input, file_options
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import output_options
from shopsift.cli.shared.scratch_store import open_scratch_store
from shopsift.text import plural


@click.command(cls=Command)
@file_options
@dedup_options
@output_options(None, "Where to write the rows.", required=True)
@bulk_work()
def match(
    files: tuple[Path, ...], output: Path, separator: str, master: str | None, **arguments: Any
) -> None:
    """Match the rows of tables, without a store.

    It reads the same files as `import`, and writes each row with its product's id and the reasons
    for the match.
    """
    from shopsift.exports.writers import check_target, write_file

    check_target(output)
    job_options = pop_job_options(arguments)
    check_output_is_no_input(output, (*files, job_options.model) if job_options.model else files)
    # The scratch store goes beside the output, where a cluster's workers are likeliest to reach it.
    folder = output.absolute().parent if master else None
    with open_scratch_store(files, arguments, master, folder) as (job, engine):
        say_counts(job.run(engine, job_options))
        count = write_file(job.matched(), output, separator=separator)
        say(f"Wrote {plural(count, 'row')} to {output}")
