"""`shopsift match`."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import Command, output_options, say
from shopsift.cli.dedup import dedup_options, say_counts
from shopsift.cli.files import FileReader, file_options, files_to_read, hints_from
from shopsift.errors import ShopsiftError
from shopsift.records import plural

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry


@click.command(cls=Command)
@file_options
@dedup_options
@output_options(None, "Where to write the rows.", required=True)
def match(
    files: tuple[Path, ...], output: Path, separator: str, master: str | None, **given: Any
) -> None:
    """Match the rows of tables, without a store.

    It reads what `import` does, and writes one row for each: its id, and its product's.
    """
    from shopsift.catalogue.export import check_target, write_file
    from shopsift.cli.progress import showing_status
    from shopsift.spark_batch.job import Options, open_engine
    from shopsift.spark_batch.matching import matched_rows

    check_target(output)
    chosen = Options(**{name: given.pop(name) for name in ("method", "key_length", "window")})
    hints, paths = hints_from(**given), files_to_read(files)
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise click.UsageError(f"{output} is one of the files to read: name another with -o")
    with ExitStack() as stack:
        reader = FileReader(hints, stack, master)
        engine = reader.spark() if master else stack.enter_context(open_engine(None))
        stack.enter_context(showing_status(lambda: reader.status))
        # A cluster's workers can see the output's folder, if any.
        folder = output.absolute().parent if master else None
        counts, rows = stack.enter_context(
            matched_rows(_rows(paths, reader), engine, chosen, folder)
        )
        say_counts(counts)
        say(f"Wrote {plural(write_file(rows, output, separator=separator), 'row')} to {output}")


def _rows(paths: list[Path], reader: FileReader) -> Iterator[tuple[Path, "Entry"]]:
    for path in paths:
        for entry in reader.entries(path):
            if entry.shop is None and len(paths) > 1:
                entry.shop = str(path)
            yield path, entry
    if reader.failures:
        raise ShopsiftError("nothing was matched, since not every file could be read")
    reader.status = ("matching", 1.0)
