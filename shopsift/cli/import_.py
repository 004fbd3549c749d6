"""`shopsift import`."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import Command, say, store_option
from shopsift.cli.files import FileReader, file_options, hints_from
from shopsift.errors import InputError, first_line
from shopsift.records import plural, printable
from shopsift.store.folder import Store

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry


@click.command("import", cls=Command)
@file_options
@click.option("--date", help="When the prices held, if the file does not say.  [default: now]")
@click.option("--master", metavar="URL", help="Spark, for sequence files.  [default: local[*]]")
@store_option()
def import_(
    files: tuple[Path, ...], store: str, date: str | None, master: str | None, **given: Any
) -> None:
    """Load pages, feeds and tables into the store.

    It reads HTML, WARC, sequence files, N-Quads, CSV, TSV, xlsx, JSON, JSON Lines, Parquet and
    Google Merchant XML, and folders of them. Importing a file twice changes nothing.
    """
    from shopsift.cli.progress import showing_status
    from shopsift.importers.formats import files_in, is_html_name
    from shopsift.importers.values import read_time

    try:
        time = read_time(date) if date else None
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--date") from error
    hints = hints_from(time=time, **given)
    paths, opened = files_in(files), Store(store, create=True)
    with ExitStack() as stack:
        reader = FileReader(hints, stack, master)
        stack.enter_context(showing_status(lambda: reader.status))
        # Saved pages are one visit to their shops. Any other file is a visit of its own.
        for _, visit in groupby(paths, lambda path: is_html_name(path) or path):
            _import(opened, list(visit), reader)
    if reader.failed:
        raise click.exceptions.Exit(1)


def _import(store: Store, paths: list[Path], reader: FileReader) -> None:
    from shopsift.importers.loading import digest_of, is_imported, load

    name = printable(str(paths[0])) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    try:
        digest = digest_of(paths, reader.hints)
    except OSError as error:
        reader.fail(error.filename or paths[0], first_line(error))
        if others := [path for path in paths if str(path) != error.filename][: len(paths) - 1]:
            _import(store, others, reader)
        return
    if is_imported(store, digest):
        say(f"{name}: already imported")
        return

    def stored(share: float) -> None:
        reader.status = (f"{paths[0].name}: storing", share)

    failed_before, reader.failed = reader.failed, False
    reader.counts.clear()
    loaded = load(
        store,
        digest,
        name,
        _with_shops(paths, reader),
        reader.hints,
        stored,
        lambda: not reader.failed,
    )
    if reader.counts["skipped"] and not (reader.failed or loaded.offers or loaded.pages):
        reader.fail(paths[0], "nothing in it could be used")
    elif loaded.shops or not reader.failed:
        parts = [f"{plural(loaded.offers, 'offer')} of {plural(loaded.shops, 'shop')}"]
        repeated = reader.counts["offers"] - loaded.offers
        parts += [plural(loaded.pages, "page")] * bool(loaded.pages)
        parts += [f"{repeated:,} repeated"] * (repeated > 0)
        parts += [f"{reader.counts['skipped']:,} skipped"] * bool(reader.counts["skipped"])
        say(f"{name}: {', '.join(parts)}")
    reader.failed |= failed_before


def _with_shops(paths: list[Path], reader: FileReader) -> Iterator["Entry"]:
    """Where a file names no shop, its own name stands in; for a saved page, its folder's."""
    from shopsift.importers.formats import is_html_name

    told = False
    for path in paths:
        stem = re.sub(r"(?:\.[a-zA-Z]+)?(?:\.gz|\.xz)?$", "", path.name)
        name = (path.absolute().parent.name if is_html_name(path) else stem) or "unknown"
        for entry in reader.entries(path, whole_pages=True):
            if entry.shop is None and entry.offers:
                if not told:
                    say(printable(f"{path} names no shop, so it is {name}; --shop gives another"))
                entry.shop, told = name, True
            yield entry
