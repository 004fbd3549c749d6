"""The `shopsift import` command, which loads pages, feeds and tables into the store."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.file_options import file_options, files_to_read, read_options_from
from shopsift.cli.shared.file_reader import FileReader
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import signature_from, signature_options, store_option
from shopsift.errors import InputError, first_line
from shopsift.store.folder import Store
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.importers.entries import Entry


@click.command("import", cls=Command)
@file_options
@click.option("--date", help="When the prices were seen, if the file does not say.  [default: now]")
@click.option(
    "--master", metavar="URL", help="Extract WARC, sequence files and N-Quads on this Spark master."
)
@signature_options
@store_option()
def import_(
    files: tuple[Path, ...], store: str, date: str | None, master: str | None, **arguments: Any
) -> None:
    """Load pages, feeds and tables into the store.

    It reads HTML, WARC, sequence files, N-Quads, CSV, TSV, xlsx, JSON, JSON Lines, Parquet and
    Google Merchant XML, and folders of them. Importing a file twice changes nothing.
    """
    from shopsift.cli.shared.progress import showing_status
    from shopsift.importers.formats import is_html_name
    from shopsift.importers.tables.values import read_sighting

    try:
        time = read_sighting(date) if date else None
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--date") from error
    signature = signature_from(arguments.pop("signature"), arguments.pop("distance"))
    read_options = read_options_from(time=time, signature=signature, **arguments)
    if master:
        from shopsift.spark_batch.engines.factory import check_master

        check_master(master)
    paths, opened = files_to_read(files), Store(store, create=True)
    with ExitStack() as stack:
        reader = FileReader(read_options, stack, master)
        stack.enter_context(showing_status(lambda: reader.status))
        # Consecutive HTML files are imported together, as one crawl. Any other file is its own.
        for _, group in groupby(
            (path for path in paths if _is_readable(path, reader)),
            lambda path: is_html_name(path) or path,
        ):
            _import(opened, list(group), reader)
    if reader.failures:
        raise click.exceptions.Exit(1)


def _import(store: Store, paths: list[Path], reader: FileReader) -> None:
    """Load files as one import, unless the store has it already, and print a summary."""
    from shopsift.importers.formats import stand_in_shop
    from shopsift.importers.loading import digest_of, is_imported, load

    name = printable(str(paths[0])) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    # The file's name is part of the digest only if it names the shop, which reading will show.
    content_digest, named_digest = (
        digest_of(paths, reader.read_options, n) for n in (None, stand_in_shop(paths[0]))
    )
    if is_imported(store, content_digest) or is_imported(store, named_digest):
        say(f"{name}: already imported; to record the same prices for another day, give --date")
        return
    failures = reader.failures
    reader.counts.clear()

    def digest() -> str:
        return named_digest if reader.counts["unnamed"] else content_digest

    def show_progress(share: float) -> None:
        reader.status = (f"{paths[0].name}: storing", share)

    entries = _with_shops(paths, reader)
    loaded = load(
        store,
        digest,
        name,
        entries,
        reader.read_options,
        show_progress,
        lambda: reader.failures == failures,
    )
    if loaded.shops or (reader.failures == failures and not reader.counts["skipped"]):
        parts = [f"{plural(loaded.offers, 'offer')} of {plural(loaded.shops, 'shop')}"]
        repeated = reader.counts["offers"] - loaded.offers
        parts += [plural(loaded.pages, "page")] * bool(loaded.pages)
        parts += [plural(loaded.duplicate_pages, "duplicate page")] * bool(loaded.duplicate_pages)
        parts += [f"{repeated:,} repeated"] * (repeated > 0)
        parts += [f"{reader.counts['skipped']:,} skipped"] * bool(reader.counts["skipped"])
        say(f"{name}: {', '.join(parts)}")
    elif reader.failures == failures:
        reader.fail(paths[0], "nothing in it could be used")


def _is_readable(path: Path, reader: FileReader) -> bool:
    try:
        path.open("rb").close()
    except OSError as error:
        reader.fail(path, first_line(error))
        return False
    return True


def _with_shops(paths: list[Path], reader: FileReader) -> Iterator["Entry"]:
    """Yield the files' entries. Offers that name no shop get one from the file's name."""
    from shopsift.importers.formats import stand_in_shop

    for path in paths:
        name = stand_in_shop(path)
        for entry in reader.entries(path, whole_pages=True):
            if entry.shop is None and entry.offers:
                if not reader.counts["unnamed"]:
                    say(printable(f"{path} names no shop, so it is {name}; --shop gives another"))
                entry.shop = name
                reader.counts["unnamed"] += 1
            yield entry
