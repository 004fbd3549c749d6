"""The rows of files as offers, without a store: what `match`, `train` and `evaluate` read."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import say
from shopsift.cli.files import (
    FileReader,
    files_to_read,
    read_options_from,
)
from shopsift.errors import ShopsiftError

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry
    from shopsift.spark_batch.engines.protocol import Engine
    from shopsift.spark_batch.table_job import TableJob


def check_apart(output: Path, inputs: tuple[Path, ...]) -> None:
    paths = files_to_read(inputs, quietly=True)
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise click.UsageError(f"{output} is one of the files to read: name another with -o")


@contextmanager
def rows_of_files(
    files: tuple[Path, ...], given: dict[str, Any], master: str | None, folder: Path | None
) -> Iterator[tuple["TableJob", "Engine"]]:
    """`given` are the options for reading. The scratch store is made in `folder`."""
    from shopsift.cli.progress import showing_status
    from shopsift.spark_batch.engines.factory import open_engine
    from shopsift.spark_batch.table_job import open_table_job

    read_options, paths = read_options_from(**given), files_to_read(files)
    with ExitStack() as stack:
        reader = FileReader(read_options, stack, master)
        engine = reader.spark() if master else stack.enter_context(open_engine(None))
        stack.enter_context(showing_status(lambda: reader.status))
        yield stack.enter_context(open_table_job(_entries(paths, reader), folder)), engine


def _entries(paths: list[Path], reader: FileReader) -> Iterator[tuple[str, "Entry"]]:
    unknown = 0
    for path in paths:
        for entry in reader.entries(path):
            if entry.shop is None and len(paths) > 1:
                entry.shop = str(path)
            unknown += entry.shop is None and bool(entry.offers)
            yield str(path), entry
    if reader.failures:
        raise ShopsiftError("nothing was matched, since not every file could be read")
    if unknown > 1:
        say(f"{unknown:,} rows name no shop, and count as different shops'. If not, give --shop")
    reader.status = ("matching", 1.0)
