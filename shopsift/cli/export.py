"""`shopsift export`."""

import sys
from pathlib import Path

import click

from shopsift.cli.common import Command, output_options, say, store_option
from shopsift.records import plural
from shopsift.store.folder import Store


@click.command(cls=Command)
@click.argument("table", type=click.Choice(["offers", "products", "prices", "pages"]))
@output_options(None, "Write this file, instead of JSON Lines on stdout.")
@store_option()
def export(table: str, output: Path | None, separator: str, store: str) -> None:
    """Write the store's offers, products, prices or pages."""
    export_table(table, output, separator, store)


def export_table(table: str, output: Path | None, separator: str, store: str) -> None:
    opened = Store(store)

    from shopsift.catalogue.export import write_file, write_json_lines
    from shopsift.catalogue.tables import read_table

    with read_table(opened, table) as batches:
        if output is None:
            rows = (row for batch in batches for row in batch.to_pylist())
            write_json_lines(rows, sys.stdout.buffer)
            sys.stdout.flush()
        else:
            count = write_file(batches, output, separator=separator)
            say(f"Wrote {plural(count, table.removesuffix('s'))} to {output}")
