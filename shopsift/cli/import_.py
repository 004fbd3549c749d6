"""The `shopsift import` command, which loads pages, feeds and tables into the store."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.bulk_work import bulk_work
from shopsift.cli.shared.file_options import file_options, files_to_read, read_options_from
from shopsift.cli.shared.file_reader import FileReader
from shopsift.cli.shared.messages import STARTS_ANEW, say
from shopsift.cli.shared.options import signature_from, signature_options, store_option
from shopsift.errors import InputError, first_line
from shopsift.records import LIST_SOURCE, now
from shopsift.store.folder import Store
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.extract.template.learner import Template
    from shopsift.importers.import_notes import ImportNotes
    from shopsift.importers.loading import Loaded
    from shopsift.importers.pages.worker_storing import ReadArchive
    from shopsift.importers.table_import import TableImport


@click.command("import", cls=Command)
@file_options
@click.option("--default-shop", metavar="NAME", help="The shop of the offers that name none.")
@click.option(
    "--date",
    help="When the prices were seen, if the rows do not say.  [default: by file name, or now]",
)
@click.option("--no-prices", is_flag=True, help="Import a list even if it has no prices.")
@click.option(
    "--master", metavar="URL", help="Import WARC, sequence files and N-Quads on this Spark master."
)
@signature_options
@store_option()
@bulk_work()
def import_(
    files: tuple[Path, ...],
    store: str,
    date: str | None,
    no_prices: bool,
    master: str | None,
    **arguments: Any,
) -> None:
    """Load pages, feeds and tables into the store.

    It reads CSV, TSV, xlsx, xls, ods, Parquet, XML and JSON feeds, shop platforms' exports, HTML,
    WARC, sequence files and N-Quads, and folders of them. Columns chosen with --column are
    remembered for the shop's next file. Importing a file twice in a day changes nothing.
    """
    from shopsift.cli.shared.progress import showing_status
    from shopsift.importers.formats import is_html_name
    from shopsift.importers.lists.file_names import list_names
    from shopsift.importers.pages.revisits import Originals
    from shopsift.importers.tables.times import read_sighting
    from shopsift.store.migration import migrate
    from shopsift.store.shop_names import Spelling

    try:
        if date:
            read_sighting(date)
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--date") from error
    signature = signature_from(arguments.pop("signature"), arguments.pop("distance"))
    read_options = read_options_from(signature=signature, **arguments)
    if master:
        from shopsift.spark_batch.engines.factory import check_master

        check_master(master)
    paths, opened = files_to_read(files), Store(store, create=True)
    names, zone = list_names(paths), opened.calendar.zone
    time = read_sighting(date, zone=zone) if date else None
    migrate(opened)
    spell = Spelling(opened)
    read_options = replace(
        read_options,
        shop=read_options.shop and spell(read_options.shop),
        default_shop=read_options.default_shop and spell(read_options.default_shop),
        time=time,
        zone=zone,
        in_columns=True,
        originals=Originals(paths),
    )
    with ExitStack() as stack:
        reader = FileReader(read_options, stack, master)
        stack.enter_context(showing_status(lambda: reader.status))
        # Consecutive HTML files are imported together, as one crawl. Any other file is its own.
        readable = (path for path in paths if _is_readable(path, reader))
        groups = (list(each) for _, each in groupby(readable, lambda it: is_html_name(it) or it))
        import_files = partial(_import, opened, names, needs_prices=not no_prices)
        if master:
            from shopsift.cli.shared.archive_imports import ArchiveImports

            ArchiveImports(opened, paths, reader).run(groups, import_files)
        else:
            for group in groups:
                import_files(group, reader, None)
    if reader.failures:
        raise click.exceptions.Exit(1)


def _import(
    store: Store,
    names: dict[Path, str],
    paths: list[Path],
    reader: FileReader,
    archive: "ReadArchive | None",
    *,
    needs_prices: bool,
) -> None:
    """Load files as one import, unless the store has it already, and print a summary."""
    from shopsift.importers.import_notes import ImportNotes
    from shopsift.importers.table_import import TableImport

    given, failures, list_name = reader.read_options, reader.failures, names[paths[0]]
    try:
        tables = TableImport(store, paths[0], list_name, given, needs_prices=needs_prices)
    except InputError as error:
        reader.fail(paths[0], error, doing="import")
        return
    notes = ImportNotes(store, paths, tables.read_options)
    name, loaded = notes.name, None
    if not notes.is_imported():
        time = _time_of(store, paths[0], given.time, notes)
        reader.read_options = replace(tables.options_for_reading(), time=time)
        loaded = _load(store, paths, list_name, reader, notes, tables, archive)
        reader.read_options = given
    if loaded.offers if loaded else given.columns:
        tables.remember()
    if loaded is None:
        say(f"{name}: already imported; to record the same prices for another day, give --date")
    elif loaded.shops or (reader.failures == failures and not reader.counts["skipped"]):
        parts = [f"{plural(loaded.offers, 'offer')} of {plural(loaded.shops, 'shop')}"]
        repeated = reader.counts["offers"] - loaded.offers
        parts += [plural(loaded.pages, "page")] * bool(loaded.pages)
        parts += [plural(loaded.duplicate_pages, "duplicate page")] * bool(loaded.duplicate_pages)
        parts += [f"{repeated:,} repeated"] * (repeated > 0)
        parts += [f"{reader.counts['skipped']:,} skipped"] * bool(reader.counts["skipped"])
        say(f"{name}: {', '.join(parts)}")
    elif reader.failures == failures:
        reader.fail(paths[0], "nothing in it could be used")


def _time_of(
    store: Store, path: Path, given: datetime | None, notes: "ImportNotes"
) -> datetime | None:
    """Return the time of a file's undated rows, or None for the time of the import."""
    from shopsift.importers.formats import is_html_name
    from shopsift.importers.lists.file_names import has_date, stem_of
    from shopsift.importers.lists.name_dates import time_by_name

    calendar, stem, present = store.calendar, stem_of(path), now().replace(microsecond=0)
    if given:
        # Today's date means now, or a correction would lose to what was imported earlier today.
        return None if given == calendar.start_of(calendar.today()) else given
    if has_date(stem) and not is_html_name(path):
        notes.held_at = time_by_name(stem, notes.versions(), calendar, present)
    return notes.held_at


def _load(
    store: Store,
    paths: list[Path],
    list_name: str,
    reader: FileReader,
    notes: "ImportNotes",
    tables: "TableImport",
    archive: "ReadArchive | None",
) -> "Loaded | None":
    """Read the files and store their entries. Return None if the store has them already."""
    from shopsift.importers.lists.file_shops import shops_of_file
    from shopsift.importers.lists.former_shops import retire
    from shopsift.importers.loading import Loaded, Loader
    from shopsift.importers.pages.settling import settled
    from shopsift.importers.row_columns import with_shops
    from shopsift.importers.staging import Staged, staging
    from shopsift.store.moves import read_moves, shops_by_host
    from shopsift.store.shop_names import Spelling

    def show_progress(share: float) -> None:
        reader.status = (f"{paths[0].name}: storing", share)

    failures = reader.failures
    reader.counts.clear()
    entries = (
        entry
        for path in paths
        for entry in reader.entries(path, whole_pages=True, settles=False, through=tables.checked)
    )
    # Saved pages come in many files, and must correct each other all the same.
    options = replace(reader.read_options, template_of=partial(_template_of, store))
    moved, spell = shops_by_host(read_moves(store).values()), Spelling(store)
    shop_for = partial(_stored_name, moved, spell)
    named = (with_shops(entry, shop_for) for entry in settled(entries, options))
    if archive:
        reader.report(paths[0], archive.tally)
    with archive.staging(shop_for) if archive else staging(named, store.calendar) as staged:
        if tables.refusal:
            reader.fail(paths[0], tables.refusal, doing="import")
        if tables.refusal or not staged.total:
            return Loaded()
        former: list[str] = []
        if isinstance(staged, Staged) and staged.without_shop:
            try:
                shop, *former = map(spell, shops_of_file(store, paths[0], list_name, staged))
            except InputError as error:
                reader.fail(paths[0], error, doing="import")
                return Loaded()
            say(printable(f"{paths[0]} names no shop, so it is {shop}; --shop gives another"))
            staged.give_shop(shop)
        day = store.calendar.day_of(notes.held_at) if notes.held_at else None
        if staged.lacks_dates and day not in (None, store.calendar.today()):
            say(printable(f"{paths[0]} is dated {day} by its name; --date gives another day"))
        _mind_removed(store, staged.shop_names())
        loaded = Loader(
            store=store,
            staged=staged,
            notes=notes,
            read_options=reader.read_options,
            source=f"{LIST_SOURCE}:{list_name}",
            is_whole=reader.failures == failures,
            report_progress=show_progress,
        ).load()
        if loaded and isinstance(staged, Staged) and reader.failures == failures:
            time = reader.read_options.time or now()
            for each in filter(lambda each: each != shop, former):
                retire(store, each, staged.names_of(shop), time, loaded.import_id)
        return loaded


def _stored_name(moved: dict[str, str], spell: Callable[[str], str], shop: Any) -> Any:
    return shop and spell(moved.get(shop, shop))


def _mind_removed(store: Store, shops: list[str]) -> None:
    """Start a file's shops anew if all of them are removed. Among others, one stays removed."""
    from shopsift.store.hiding import start_anew
    from shopsift.store.removals import read_removals

    removed, note = list(filter(read_removals(store).has_shop, shops)), STARTS_ANEW
    if not start_anew(store, shops):
        note = "is removed, so its offers are stored but not shown; `shopsift restore` shows them"
    for shop in removed:
        say(printable(f"{shop} {note}"))


def _template_of(store: Store, shop: str) -> "Template":
    from shopsift.store.templates import read_template  # Only pages need it.

    return read_template(store, shop)


def _is_readable(path: Path, reader: FileReader) -> bool:
    try:
        path.open("rb").close()
    except OSError as error:
        reader.fail(path, first_line(error))
        return False
    return True
