"""The `shopsift remove` and `shopsift restore` commands, for shops and imports."""

import shlex

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import options, store_option
from shopsift.cli.shops import json_option, print_json
from shopsift.records import Row
from shopsift.store.folder import Store
from shopsift.text import printable

_naming_options = options(
    click.argument("shops", metavar="SHOP...", nargs=-1),
    click.option(
        "--import",
        "imports",
        metavar="FILE",
        multiple=True,
        help="This file's latest import, or the import of this id. May be repeated.",
    ),
)


@click.command(cls=Command)
@_naming_options
@click.option("--purge", is_flag=True, help="Delete for good, so that nothing can be restored.")
@json_option
@store_option()
def remove(
    shops: tuple[str, ...], imports: tuple[str, ...], purge: bool, as_json: bool, store: str
) -> None:
    """Take shops or imports out of every result, at once.

    Nothing is deleted without --purge, and `shopsift restore` puts them back.
    """
    _check_named(shops, imports)
    from shopsift.spark_batch import removal

    _report(removal.remove(Store(store), shops=shops, imports=imports, purge=purge), as_json)
    if not (purge or as_json):
        words = [*shops, *(word for each in imports for word in ("--import", each))]
        say(printable(f"Nothing was deleted. To undo this: shopsift restore {shlex.join(words)}"))


@click.command(cls=Command)
@_naming_options
@json_option
@store_option()
def restore(shops: tuple[str, ...], imports: tuple[str, ...], as_json: bool, store: str) -> None:
    """Put removed shops or imports back, with their history and ids."""
    _check_named(shops, imports)
    from shopsift.spark_batch import removal

    _report(removal.restore(Store(store), shops=shops, imports=imports), as_json)


def _check_named(shops: tuple[str, ...], imports: tuple[str, ...]) -> None:
    if not (shops or imports):
        raise click.UsageError("name a shop, or a file with --import; `shopsift shops` lists them")


def _report(rows: list[Row], as_json: bool) -> None:
    if as_json:
        print_json(rows)
    for row in () if as_json else rows:
        what = row.get("shop") or f"{row['file']} (import {row['import_id']})"
        say(printable(f"{what}: {row['action']}"))
