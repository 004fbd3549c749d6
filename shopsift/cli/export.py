"""The `shopsift export` command, which writes one of the store's tables."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import output_options, store_option
from shopsift.text import plural

if TYPE_CHECKING:
    import pyarrow as pa


# Each table has here the noun for one of its rows.
_TABLES = {
    "offers": "offer",
    "products": "product",
    "possible-matches": "possible match",
    "packs": "pack comparison",
    "prices": "price",
    "pages": "page",
    "id-changes": "id change",
    "decisions": "decision",
}


@click.command(cls=Command)
@click.argument("table", type=click.Choice(list(_TABLES)))
@click.option(
    "--seen-only",
    is_flag=True,
    help="For prices: leave out the rows of crawls that did not see the offer.",
)
@output_options(None, "Write this file, instead of JSON Lines on stdout.")
@store_option()
def export(table: str, seen_only: bool, output: Path | None, separator: str, store: str) -> None:
    """Write one of the store's tables, such as its offers, products or prices."""
    if seen_only and table != "prices":
        raise click.UsageError("--seen-only is for prices")
    export_table(table, output, separator, store, seen_only=seen_only)


def export_table(
    table: str, output: Path | None, separator: str, store: str, *, seen_only: bool = False
) -> None:
    from shopsift.api.store_reader import open_store

    with open_store(store).batches(table, seen_only=seen_only) as batches:
        write_rows(batches, output, separator, _TABLES[table])


def write_rows(
    batches: "pa.RecordBatchReader", output: Path | None, separator: str, noun: str
) -> None:
    """Write rows to `output`, or as JSON Lines to stdout. `noun` names a row in the message."""
    from shopsift.exports.writers import rows_in, write_file, write_json_lines

    if output is None:
        write_json_lines(rows_in(batches), sys.stdout.buffer)
        sys.stdout.flush()
    else:
        count = write_file(batches, output, separator=separator)
        say(f"Wrote {plural(count, noun)} to {output}")
