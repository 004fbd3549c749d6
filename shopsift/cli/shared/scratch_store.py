"""Loading files into a temporary store, on which `match`, `train` and `evaluate` run the job."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shopsift.cli.shared.file_options import files_to_read, read_options_from
from shopsift.cli.shared.file_reader import FileReader
from shopsift.cli.shared.messages import say
from shopsift.errors import ShopsiftError

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry
    from shopsift.spark_batch.engines.protocol import Engine
    from shopsift.spark_batch.table_job import TableJob

_ONE_SHOP = "and by their SKUs count as one shop's list. If not, give --column shop=HEADING"
_MANY = "and count as different shops'. If not, give --shop"


@contextmanager
def open_scratch_store(
    files: tuple[Path, ...], file_settings: dict[str, Any], master: str | None, folder: Path | None
) -> Iterator[tuple["TableJob", "Engine"]]:
    """Load the files' rows as offers, and yield the job on them and an engine that can run it.

    `file_settings` are the command's options for reading files. The store is made in `folder`, or
    in the system's temporary folder if that is None.
    """
    from shopsift.cli.shared.progress import showing_status
    from shopsift.spark_batch.engines.factory import open_engine
    from shopsift.spark_batch.table_job import open_table_job

    read_options, paths = read_options_from(**file_settings), files_to_read(files)
    with ExitStack() as stack:
        reader = FileReader(read_options, stack, master)
        engine = reader.spark() if master else stack.enter_context(open_engine(None))
        stack.enter_context(showing_status(lambda: reader.status))
        job = stack.enter_context(open_table_job(_entries(paths, reader), folder))
        if job.without_shop > 1:
            say(
                f"{job.without_shop:,} rows name no shop, {_ONE_SHOP if job.is_one_shop else _MANY}"
            )
        yield job, engine


def _entries(paths: list[Path], reader: FileReader) -> Iterator[tuple[str, "Entry"]]:
    """Yield each entry with its file's name. Of several files, each is a shop by default."""
    for path in paths:
        for entry in reader.entries(path):
            if entry.shop is None and len(paths) > 1:
                entry.shop = str(path)
            yield str(path), entry
    if reader.failures:
        raise ShopsiftError("nothing was matched, since not every file could be read")
    reader.status = ("matching", 1.0)
